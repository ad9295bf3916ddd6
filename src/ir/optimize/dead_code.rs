//! Removes the instructions whose results have no effect.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{FlowGraph, pure_result};
use crate::ir::{Op, Reg};

pub fn remove(graph: &mut FlowGraph) {
    let needed = needed_registers(graph);
    for id in 0..graph.blocks.len() {
        let mut instructions = std::mem::take(&mut graph.blocks[id].instructions);
        instructions.retain(|instruction| {
            sole_effect(&instruction.op, graph).is_none_or(|result| needed.contains(&result))
        });
        graph.blocks[id].instructions = instructions;
    }
}

/// The registers that a branch or an effect depends on.
fn needed_registers(graph: &FlowGraph) -> FxHashSet<Reg> {
    let terminators = graph.blocks.iter().map(|block| &block.terminator);
    let mut pending: Vec<Reg> = terminators.filter_map(|each| each.operand()).collect();
    let mut inputs: FxHashMap<Reg, Vec<Reg>> = FxHashMap::default();
    for instruction in graph.instructions() {
        let operands = instruction.op.reads();
        match sole_effect(&instruction.op, graph) {
            Some(result) => inputs.entry(result).or_default().extend(operands),
            None => pending.extend(operands),
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(reg) = pending.pop() {
        if needed.insert(reg) {
            pending.extend(inputs.remove(&reg).unwrap_or_default());
        }
    }
    needed
}

/// The register that an op writes, if that is all it does. A division by zero is a finding even if nothing uses it.
fn sole_effect(op: &Op, graph: &FlowGraph) -> Option<Reg> {
    match op {
        Op::Undefine(regs) => regs.first().copied(),
        _ => pure_result(op).filter(|_| graph.doubtful_divisor(op).is_none()),
    }
}
