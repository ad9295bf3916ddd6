//! Makes an optimised copy of a kernel, for runs that nobody watches and for counting instructions as a compiler
//! would leave them.
//!
//! The copy is a [`graph`] of basic blocks with the same control flow as the kernel, so each block runs exactly as
//! often as the plain instructions that it stands for. No access to memory is added, moved or removed. The passes are:
//!
//! 1. [`webs`] gives each unrelated use of a register a register of its own, with the help of [`liveness`].
//! 2. [`numbering`] propagates copies and reuses common expressions, and has [`simplify`] fold constants.
//! 3. [`hoist`] moves invariants out of loops.
//! 4. [`dead_code`] removes what nothing uses.
//!
//! [`uniformity`] then tells which of the copy's registers hold one value for a whole block, [`strides`] which are
//! affine, and [`waiting`] which of its loops only wait.

mod dead_code;
mod graph;
mod hoist;
mod liveness;
mod numbering;
mod rename;
mod simplify;
mod strides;
mod uniformity;
mod waiting;
mod webs;

use super::kernel::Kernel;
pub use graph::{BlockId, FlowGraph, Instruction, Terminator};
pub use strides::Strides;
pub use uniformity::RegisterUse;
pub use waiting::{deciding_registers, is_endless, pure_waits};

/// A longer kernel would take more than a moment.
const MAX_OPS: usize = 20_000;

/// Gives `None` for a kernel that is too long, or that a `switch` enters in the middle of a loop.
pub fn optimize(kernel: &Kernel) -> Option<FlowGraph> {
    if kernel.ops.len() > MAX_OPS {
        return None;
    }
    let mut graph = FlowGraph::of(kernel)?;
    webs::split(&mut graph);
    numbering::reuse_values(&mut graph);
    dead_code::remove(&mut graph);
    if hoist::move_invariants(&mut graph) {
        // Invariants from different parts of a loop now stand side by side, and may be the same.
        numbering::reuse_values(&mut graph);
        dead_code::remove(&mut graph);
    }
    Some(graph)
}

#[cfg(test)]
mod tests {
    use super::graph::BasicBlock;
    use super::*;
    use crate::ir::Op;
    use crate::ir::testing::lower_body;
    use crate::lang::scalar::BinaryOp;

    fn optimized(body: &str) -> FlowGraph {
        optimize(&lower_body(body).kernel).unwrap()
    }

    fn count_in(blocks: &[BasicBlock], wanted: BinaryOp) -> usize {
        let instructions = blocks.iter().flat_map(|block| &block.instructions);
        let is_wanted =
            |each: &&Instruction| matches!(each.op, Op::Binary { op, .. } if op == wanted);
        instructions.filter(is_wanted).count()
    }

    fn products(body: &str) -> usize {
        count_in(&optimized(body).blocks, BinaryOp::Multiply)
    }

    fn count_in_first_loop(body: &str, op: BinaryOp) -> usize {
        let graph = optimized(body);
        let blocks = graph.loops().next().unwrap();
        count_in(&graph.blocks[blocks], op)
    }

    #[test]
    fn an_expression_is_computed_once_where_the_first_dominates_the_second() {
        assert_eq!(products("x[0] = i * n; if (i) x[1] = n * i;"), 1);
        assert_eq!(products("if (i) x[0] = i * n; x[1] = i * n;"), 2);
    }

    #[test]
    fn an_expression_is_computed_again_once_its_operand_has_changed() {
        let body = "int a = i; if (n) a = 3; x[0] = a * n; if (i) a++; x[1] = a * n;";
        assert_eq!(products(body), 2);
    }

    #[test]
    fn constants_are_folded_through_variables() {
        assert_eq!(
            products("int a = 3, b = a * 5; x[0] = b * a + i * (b - 14);"),
            0
        );
    }

    #[test]
    fn what_nothing_uses_is_removed_unless_it_may_divide_by_zero() {
        let graph = optimized("int a = i * n, b = i / n, c = i / 3;");
        assert_eq!(count_in(&graph.blocks, BinaryOp::Multiply), 0);
        assert_eq!(count_in(&graph.blocks, BinaryOp::Divide), 1);
    }

    #[test]
    fn only_invariants_that_cannot_fail_leave_a_loop() {
        let body = "for (int k = 0; k < n; k++) x[i * n + k * n] = i / n;";
        assert_eq!(count_in_first_loop(body, BinaryOp::Multiply), 1);
        assert_eq!(count_in_first_loop(body, BinaryOp::Divide), 1);
    }

    #[test]
    fn a_sum_of_sizes_that_is_cut_to_32_bits_is_done_in_32() {
        let graph = optimized("uint a = i; a += get_global_size(0); x[a] = 1;");
        let mut results = graph.instructions().flat_map(|each| each.op.writes());
        assert!(results.all(|reg| !reg.is_wide()));
    }
}
