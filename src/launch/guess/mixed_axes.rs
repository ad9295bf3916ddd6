//! Recognises a position that takes its block from one axis and its thread from another, by a slip of copying a line.

use super::inference::Inference;
use crate::launch::symbolic::{Access, Polynomial, Symbol};
use crate::source::Span;

/// An index has `blockIdx.y * blockDim.y + threadIdx.x`, or the like for other axes.
pub struct MixedAxes {
    pub block_axis: usize,
    pub thread_axis: usize,
    pub access: Span,
}

impl Inference {
    /// A tiled transpose mixes its axes on purpose, but it asks for its thread's index along both.
    pub fn mixed_axes(&self) -> Option<MixedAxes> {
        let is_asked_for = self.reading.usage.asks_for_thread_along;
        let mut unasked = (0..3).filter(|&axis| !is_asked_for[axis]);
        unasked.find_map(|block_axis| {
            let mut accesses = self.reading.facts.accesses.iter();
            accesses.find_map(|access| mixing(access, block_axis))
        })
    }
}

fn mixing(access: &Access, block_axis: usize) -> Option<MixedAxes> {
    let offset = &access.offset;
    let step = step_of_blocks(offset, block_axis);
    if step.is_zero() || !offset.coefficient(Symbol::Thread(block_axis)).is_zero() {
        return None;
    }
    // The same index may also have the other axis's own position.
    let stands_in = |&axis: &usize| {
        let by_thread = offset.coefficient(Symbol::Thread(axis));
        by_thread.minus(&step_of_blocks(offset, axis)) == step
    };
    Some(MixedAxes {
        block_axis,
        thread_axis: (0..3).find(stands_in)?,
        access: access.span,
    })
}

/// What `blockIdx * blockDim` along an axis is multiplied by.
fn step_of_blocks(offset: &Polynomial, axis: usize) -> Polynomial {
    let by_block = offset.coefficient(Symbol::Block(axis));
    by_block.coefficient(Symbol::BlockSize(axis))
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::plan;

    fn mixed(row: &str, column: &str) -> Option<[usize; 2]> {
        let plan = plan(&format!(
            "__global__ void k(int* x, int n) {{ x[({row}) * n + {column}] = 1; }}"
        ));
        let mixed = plan.launches[0].inference.as_ref().unwrap().mixed_axes()?;
        Some([mixed.block_axis, mixed.thread_axis])
    }

    #[test]
    fn a_thread_of_the_wrong_axis_is_found_unless_both_are_swapped() {
        let position =
            |block, thread| format!("blockIdx.{block} * blockDim.{block} + threadIdx.{thread}");
        assert_eq!(
            mixed(&position('y', 'x'), &position('x', 'x')),
            Some([1, 0])
        );
        assert_eq!(
            mixed(&position('y', 'y'), &position('x', 'y')),
            Some([0, 1])
        );
        assert_eq!(mixed(&position('y', 'y'), &position('x', 'x')), None);
        assert_eq!(mixed(&position('x', 'y'), &position('y', 'x')), None);
        assert_eq!(mixed("blockIdx.y", &position('x', 'x')), None);
    }
}
