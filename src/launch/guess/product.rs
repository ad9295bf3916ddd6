//! Recognises a matrix product that is stored transposed. In a square matrix no run can tell without its right values.

use super::inference::Inference;
use crate::launch::symbolic::{Access, Memory, Symbol, Valuation};
use crate::source::Span;

/// The axes of the grid that a matrix's rows and columns follow.
struct Axes {
    rows: Option<usize>,
    columns: Option<usize>,
}

impl Inference {
    /// The buffer, and the store, if the axis that picks the first factor's row picks the result's column, and the axis
    /// that picks the second's column picks its row. That is a transpose whether rows or columns come first in memory.
    pub fn transposed_product(&self) -> Option<(&str, Span)> {
        let valuation = self.valuation();
        let facts = &self.reading.facts;
        let accesses = facts.accesses.iter();
        let in_buffers = accesses.filter_map(|access| match access.memory? {
            Memory::Argument(buffer) => Some((buffer, access)),
            Memory::Row(_) | Memory::Variable(_) => None,
        });
        let reads = in_buffers.clone().filter(|(_, access)| access.is_read());
        let factors = Vec::from_iter(reads.filter_map(|(_, read)| factor_axes(read, &valuation)));
        let left = factors.iter().find_map(|factor| factor.rows)?;
        let right = factors.iter().find_map(|factor| factor.columns)?;
        let agrees = |factor: &Axes| factor.rows == Some(left) || factor.columns == Some(right);
        if left == right || !factors.iter().all(agrees) {
            return None;
        }
        let is_transposed = |write: &Access| {
            let [down, across] =
                [left, right].map(|axis| step(write, Symbol::Block(axis), &valuation));
            0 < down && down < across
        };
        let mut writes =
            in_buffers.filter(|(_, access)| access.is_write() && facts.has_block(&access.offset));
        let (buffer, write) = writes.clone().next()?;
        let are_all_transposed = writes.all(|(_, write)| is_transposed(write));
        are_all_transposed.then(|| (self.reading.name(buffer), write.span))
    }
}

/// `None` unless a loop walks the read along a row or a column that one axis of the grid picks.
fn factor_axes(read: &Access, valuation: &Valuation) -> Option<Axes> {
    let step_of = |symbol| step(read, symbol, valuation);
    // The outermost loop goes along the inner dimension. Any inside it only fill a tile.
    let symbols = read.offset.symbols();
    let lap = symbols
        .into_iter()
        .find(|symbol| matches!(symbol, Symbol::Lap(_)))?;
    let axes = Vec::from_iter((0..2).filter(|&axis| step_of(Symbol::Block(axis)) > 0));
    let [axis] = axes[..] else {
        return None;
    };
    let block_step = step_of(Symbol::Block(axis));
    Some(Axes {
        rows: (block_step > step_of(lap)).then_some(axis),
        columns: (block_step < step_of(lap)).then_some(axis),
    })
}

/// The bytes by which an access moves when `symbol` grows by one. It is 0 if that is not known.
fn step(access: &Access, symbol: Symbol, valuation: &Valuation) -> i64 {
    valuation
        .value(&access.offset.coefficient(symbol))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::plan;

    fn is_transposed([a, b, c]: [&str; 3]) -> bool {
        let plan = plan(&format!(
            "__global__ void k(float* a, float* b, float* c, int n) {{
                int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
                if (i >= n || j >= n) return;
                float sum = 0;
                for (int k = 0; k < n; k++) sum += a[{a}] * b[{b}];
                c[{c}] = sum;
            }}"
        ));
        let inference = plan.launches[0].inference.as_ref().unwrap();
        inference.transposed_product().is_some()
    }

    #[test]
    fn only_a_product_that_is_transposed_in_either_layout_is_found() {
        assert!(is_transposed(["i * n + k", "k * n + j", "j * n + i"]));
        assert!(is_transposed(["k * n + i", "j * n + k", "i * n + j"]));
        assert!(!is_transposed(["i * n + k", "k * n + j", "i * n + j"]));
        assert!(!is_transposed(["k * n + i", "j * n + k", "j * n + i"]));
        assert!(!is_transposed(["i * n + k", "j * n + k", "j * n + i"]));
    }
}
