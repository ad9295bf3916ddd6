//! Loop-invariant code motion: computes before a loop what would be the same in every iteration.

use rustc_hash::FxHashSet;

use super::graph::{FlowGraph, Instruction, pure_result};
use crate::ir::{Op, Reg};

/// Tells whether it moved anything.
pub fn move_invariants(graph: &mut FlowGraph) -> bool {
    let definition_counts = graph.definition_counts();
    let mut has_moved = false;
    for body in Vec::from_iter(graph.loops()) {
        let blocks = graph.blocks[body.clone()].iter();
        let instructions = blocks.flat_map(|block| &block.instructions);
        let mut changing: FxHashSet<Reg> = instructions.flat_map(Instruction::results).collect();

        let preheader = body.start - 1;
        for id in body {
            for instruction in std::mem::take(&mut graph.blocks[id].instructions) {
                let op = &instruction.op;
                let is_invariant = |dst: &Reg| {
                    let has_steady_operands = op.reads().iter().all(|reg| !changing.contains(reg));
                    definition_counts[dst] == 1 && has_steady_operands && can_speculate(op, graph)
                };
                let mut home = id;
                if let Some(dst) = pure_result(op).filter(is_invariant) {
                    changing.remove(&dst);
                    home = preheader;
                    has_moved = true;
                }
                graph.blocks[home].instructions.push(instruction);
            }
        }
    }
    has_moved
}

/// Whether it does no harm to run an op for threads that would never have come to it.
fn can_speculate(op: &Op, graph: &FlowGraph) -> bool {
    let is_slow = matches!(op, Op::Math { function, .. } if function.is_slow());
    !is_slow && graph.doubtful_divisor(op).is_none()
}
