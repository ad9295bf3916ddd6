//! Finds the registers that are affine along a *row*: neighbouring threads that differ only in their index along x.
//!
//! Such a register grows by a constant *stride* from each thread of a row to the next, with wrapping. So one value
//! stands for the whole row, and an access through it is known to be dense or a broadcast before it is made.

use rustc_hash::FxHashMap;

use super::graph::{FlowGraph, pure_result};
use super::uniformity::RegisterUse;
use crate::ir::{Op, Reg};
use crate::lang::builtins::Query;
use crate::lang::scalar::{BinaryOp, Scalar};

pub struct Strides<'a> {
    graph: &'a FlowGraph,
    usage: &'a RegisterUse,
    /// Of the registers that are not uniform. It is `None` for one that is not affine either.
    known: FxHashMap<Reg, Option<u32>>,
}

impl<'a> Strides<'a> {
    /// For a block whose threads form no rows, so that only what is uniform has a stride.
    pub fn without_rows(graph: &'a FlowGraph, usage: &'a RegisterUse) -> Strides<'a> {
        Strides {
            graph,
            usage,
            known: FxHashMap::default(),
        }
    }

    pub fn new(graph: &'a FlowGraph, usage: &'a RegisterUse) -> Strides<'a> {
        let mut strides = Strides::without_rows(graph, usage);
        let waiting_places =
            Vec::from_iter((0..graph.blocks.len()).map(|id| usage.waiting_places(id)));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (block, places) in graph.blocks.iter().zip(&waiting_places) {
                for instruction in &block.instructions {
                    let stride = strides.of_result(&instruction.op);
                    for reg in instruction.results() {
                        // Threads that wait keep an older value, and so break their row.
                        let stride = stride.filter(|_| !usage.is_live_at_any(reg, places));
                        has_changed |= strides.note_write(reg, stride);
                    }
                }
            }
        }
        strides
    }

    /// A uniform register's is 0. A wide register has no other.
    pub fn of(&self, reg: Reg) -> Option<u32> {
        if self.usage.is_uniform(reg) {
            return Some(0);
        }
        *self.known.get(&reg)?
    }

    /// Tells whether that is news.
    fn note_write(&mut self, reg: Reg, stride: Option<u32>) -> bool {
        let before = self.known.get(&reg).copied();
        let after = stride.filter(|_| before.is_none_or(|before| before == stride));
        self.known.insert(reg, after);
        before != Some(after)
    }

    fn of_result(&self, op: &Op) -> Option<u32> {
        pure_result(op)?;
        if let Op::Query { query, axis, .. } = *op {
            let is_index = matches!(query, Query::ThreadIndex | Query::GlobalIndex);
            let axis = self.graph.constant(axis)?;
            return (is_index && axis < 3).then_some(u32::from(axis == 0));
        }
        if op.reads().into_iter().all(|reg| self.of(reg) == Some(0)) {
            return Some(0);
        }
        match *op {
            Op::Move { src, .. } => self.of(src),
            Op::Binary {
                op,
                scalar: Scalar::I32 | Scalar::U32,
                a,
                b,
                ..
            } => {
                let constant = self.graph.constant(b).map(|bits| bits as u32);
                let stride = self.of(a)?;
                match op {
                    BinaryOp::Add => Some(stride.wrapping_add(self.of(b)?)),
                    BinaryOp::Subtract => Some(stride.wrapping_sub(self.of(b)?)),
                    BinaryOp::Multiply => Some(stride.wrapping_mul(constant?)),
                    BinaryOp::ShiftLeft => stride.checked_shl(constant?),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::optimize::optimize;
    use crate::ir::testing::lower_body;

    /// For each store, the stride of its value.
    fn stored_strides(body: &str) -> Vec<Option<u32>> {
        let body = format!("int col = get_global_id(0), row = get_global_id(1); {body}");
        let graph = optimize(&lower_body(&body).kernel).unwrap();
        let usage = RegisterUse::of(&graph);
        let strides = Strides::new(&graph, &usage);
        let stored = graph.instructions().filter_map(|each| match &each.op {
            Op::Store(access) => Some(access.parts[0].1),
            _ => None,
        });
        stored.map(|reg| strides.of(reg)).collect()
    }

    #[test]
    fn sums_and_constant_multiples_of_an_index_are_affine() {
        let body =
            "*x = row * n + col; *x = row / 3; *x = n - col * 2; *x = col * n; *x = col / 2;";
        assert_eq!(
            stored_strides(body),
            [Some(1), Some(0), Some(-2i32 as u32), None, None]
        );
    }

    #[test]
    fn a_counter_is_affine_unless_threads_that_left_early_read_it() {
        let counting = "int k = col; for (; k < n; k += 64) *x = k;";
        assert_eq!(stored_strides(counting), [Some(1)]);
        assert_eq!(stored_strides(&format!("{counting} *x = k;")), [None; 2]);
    }
}
