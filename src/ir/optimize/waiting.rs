//! Finds the loops that only another thread's write can end, whatever else they do meanwhile, and those
//! that nothing can.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{BasicBlock, BlockId, FlowGraph, Terminator, pure_result};
use crate::ir::{Op, Pc, Reg};

/// The back edges of the loops whose branches depend on nothing but their polled reads and invariants.
///
/// A loop that gives up after so many tries is not among them, since a branch of it depends on a counter.
pub fn pure_waits(graph: &FlowGraph) -> Vec<Pc> {
    let waits = graph
        .loops()
        .filter(|body| is_pure_wait(graph, body.clone()));
    waits
        .map(|body| graph.blocks[body.end - 1].plain.end - 1)
        .collect()
}

/// Whether a thread that has gone round the loop once will never leave it, as when its counter is never raised.
pub fn is_endless(graph: &FlowGraph, body: Range<BlockId>) -> bool {
    let blocks = &graph.blocks[body.clone()];
    let mut instructions = blocks.iter().flat_map(|block| &block.instructions);
    let has_steady_test = match blocks[0].terminator {
        Terminator::Branch { test, .. } => instructions.all(|each| !each.results().contains(&test)),
        _ => false,
    };
    let leaves = |block: &BasicBlock| {
        let targets = block.terminator.targets();
        matches!(block.terminator, Terminator::Exit)
            || targets.iter().any(|target| !body.contains(target))
    };
    // A steady test that has sent a thread on to the next block will do so again.
    let is_test_passed = has_steady_test && leaves(&blocks[0]);
    !blocks[usize::from(is_test_passed)..].iter().any(leaves)
}

/// The registers that a loop changes and its branches depend on, if nothing else can change where they lead.
pub fn deciding_registers(graph: &FlowGraph, body: Range<BlockId>) -> Option<Vec<Reg>> {
    let blocks = &graph.blocks[body];
    let mut instructions = blocks.iter().flat_map(|block| &block.instructions);
    let keeps_memory =
        instructions.all(|each| matches!(each.op, Op::Load(_)) || pure_result(&each.op).is_some());
    let repeats = |op: &Op| pure_result(op).is_some() || keeps_memory;
    Some(inputs_of_branches(blocks, repeats)?.into_keys().collect())
}

/// The registers that a loop changes and that its branches depend on, each with those that it is made from.
/// `None` unless every op that writes one `is_explained`.
fn inputs_of_branches(
    blocks: &[BasicBlock],
    is_explained: impl Fn(&Op) -> bool,
) -> Option<FxHashMap<Reg, Vec<Reg>>> {
    let mut writers: FxHashMap<Reg, Vec<&Op>> = FxHashMap::default();
    for instruction in blocks.iter().flat_map(|block| &block.instructions) {
        for reg in instruction.op.writes() {
            writers.entry(reg).or_default().push(&instruction.op);
        }
    }

    let mut inputs: FxHashMap<Reg, Vec<Reg>> = FxHashMap::default();
    let mut pending: Vec<Reg> = blocks
        .iter()
        .filter_map(|block| block.terminator.operand())
        .collect();
    while let Some(reg) = pending.pop() {
        let Some(ops) = writers.remove(&reg) else {
            continue;
        };
        if !ops.iter().all(|op| is_explained(op)) {
            return None;
        }
        let operands: Vec<Reg> = ops.iter().flat_map(|op| op.reads()).collect();
        pending.extend(&operands);
        inputs.insert(reg, operands);
    }
    Some(inputs)
}

fn is_pure_wait(graph: &FlowGraph, body: Range<BlockId>) -> bool {
    let Some(inputs) = inputs_of_branches(&graph.blocks[body], is_explained) else {
        return false;
    };
    // Registers that do not depend on themselves can all be taken away, from the loop's invariants up.
    let mut unsettled: FxHashSet<Reg> = inputs.keys().copied().collect();
    loop {
        let before = unsettled.clone();
        unsettled.retain(|reg| inputs[reg].iter().any(|input| before.contains(input)));
        if unsettled.len() == before.len() {
            return unsettled.is_empty();
        }
    }
}

/// Whether an op's result is known to repeat when its operands and the loop's polled reads do.
fn is_explained(op: &Op) -> bool {
    match op {
        Op::Load(access) => access.polled,
        Op::Atomic(atomic) => atomic.polled,
        _ => pure_result(op).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::optimize::optimize;
    use crate::ir::testing::lower_body;

    fn only_waits(body: &str) -> bool {
        !pure_waits(&optimize(&lower_body(body).kernel).unwrap()).is_empty()
    }

    #[test]
    fn a_loop_is_endless_if_its_only_way_out_is_a_test_that_never_changes() {
        let endless = |body: &str| {
            let graph = optimize(&lower_body(body).kernel).unwrap();
            is_endless(&graph, graph.loops().last().unwrap())
        };
        assert!(endless("for (int k = i; k < n; ) if (x[k]) x[k]++;"));
        assert!(endless("for (;;) for (int k = 0; k < n; k++) x[k]++;"));
        assert!(!endless("for (int k = i; k < n; k++) x[k]++;"));
        assert!(!endless("while (i < n) if (x[i]++) break;"));
        assert!(!endless("while (i < n) if (x[i]++) return;"));
    }

    #[test]
    fn a_loop_that_counts_its_tries_only_waits_unless_the_count_can_end_it() {
        assert!(only_waits(
            "int tries = 0; while (*flag != n) *x = ++tries;"
        ));
        assert!(only_waits(
            "bool done = false; while (!done) { x[i]++; done = atomic_xchg(flag, 1) == 0; }"
        ));
        assert!(!only_waits(
            "for (int tries = 0; *flag == 0 && tries < n; tries++) *x = tries;"
        ));
        assert!(!only_waits("while (*flag == 0 && *x < n) ++*x;"));
    }
}
