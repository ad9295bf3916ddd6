//! The passes over the whole code, once the walk has made it.

use std::collections::BTreeMap;

use super::code::{Code, Instruction, InstructionId, Role};
use super::graph::Graph;
use super::memory::SharedLoad;
use super::prices::Mix;
use super::registers::allocate;
use super::walk::{Compiler, Conditional};
use crate::ir::Pc;

/// An arm of at most this many instructions is issued under a predicate, with no branch round it.
const MAX_PREDICATED: f64 = 7.0;

pub fn finish(compiler: Compiler) -> Code {
    let mut graph = compiler.graph;
    let live = find_live(&graph.instructions);
    for conditional in &compiler.conditionals {
        predicate_or_branch(&mut graph, conditional, &live);
    }
    let live = find_live(&graph.instructions);
    for (bytes, fewest_loads) in [(16, 3), (8, 2)] {
        join_loads(
            &mut graph,
            &compiler.shared_loads,
            &live,
            bytes,
            fewest_loads,
        );
    }
    let instructions = &graph.instructions;
    for block in &mut graph.blocks {
        let is_access = |id: InstructionId| live[id] && instructions[id].role.access().is_some();
        block.instructions.retain(|&id| live[id]);
        block.accesses.retain(|&(_, id)| is_access(id));
        block.access_instructions = block.instructions.clone();
        block.access_instructions.retain(|&id| is_access(id));
    }

    let mut deciding = compiler.addresses;
    deciding.retain(|&id| live[id]);
    for (id, instruction) in instructions.iter().enumerate() {
        if instruction.role == Role::Effect && instruction.mix.shuffles == 0.0 {
            deciding.push(id);
        }
    }
    deciding.extend(compiler.conditionals.iter().filter_map(|each| each.test));
    let allocation = allocate(&graph, &compiler.loop_blocks);
    Code {
        deciding_reads: reads_needed_by(instructions, deciding, &compiler.constant_operands),
        registers: allocation.registers,
        load_window: allocation.load_window,
        instructions: graph.instructions,
        blocks: graph.blocks,
        map: compiler.map,
    }
}

/// For each instruction, whether one of `roots` needs it.
fn needed_by(instructions: &[Instruction], mut roots: Vec<InstructionId>) -> Vec<bool> {
    let mut is_needed = vec![false; instructions.len()];
    while let Some(id) = roots.pop() {
        if !std::mem::replace(&mut is_needed[id], true) {
            roots.extend(&instructions[id].inputs);
        }
    }
    is_needed
}

fn find_live(instructions: &[Instruction]) -> Vec<bool> {
    let has_effect = |&id: &InstructionId| {
        let role = instructions[id].role;
        matches!(
            role,
            Role::Store(_) | Role::Atomic(_) | Role::Effect | Role::Barrier
        )
    };
    needed_by(
        instructions,
        (0..instructions.len()).filter(has_effect).collect(),
    )
}

fn reads_needed_by(
    instructions: &[Instruction],
    roots: Vec<InstructionId>,
    constant_operands: &[InstructionId],
) -> Vec<Pc> {
    let is_needed = needed_by(instructions, roots);
    let is_read =
        |&id: &InstructionId| matches!(instructions[id].role, Role::Load(_) | Role::Atomic(_));
    let reads = (0..instructions.len())
        .filter(is_read)
        .chain(constant_operands.iter().copied());
    reads
        .filter(|&id| is_needed[id])
        .map(|id| instructions[id].pc)
        .collect()
}

fn predicate_or_branch(graph: &mut Graph, conditional: &Conditional, live: &[bool]) {
    let head = graph.instructions[conditional.branch].block;
    let arms = head + 1..conditional.last_block + 1;
    let mut size = 0.0;
    let mut must_branch = false;
    for block in &graph.blocks[arms.clone()] {
        must_branch |= block.ends_in_branch;
        for &id in block.instructions.iter().filter(|&&id| live[id]) {
            size += graph.instructions[id].mix.issued();
            must_branch |= graph.instructions[id].role == Role::Barrier;
        }
    }
    let arm_count = if conditional.has_else { 2.0 } else { 1.0 };
    if must_branch || size > MAX_PREDICATED * arm_count {
        graph.instructions[conditional.branch].role = Role::Effect;
        graph.blocks[head].ends_in_branch = true;
        // An arm that only leaves needs nothing to bring the warp together after it.
        if size == 0.0 {
            graph.instructions[conditional.branch].mix.other = 1.0;
        }
        return;
    }
    for block in &mut graph.blocks[arms] {
        block.issued_with = head;
    }
}

/// Makes one load of `bytes` from those that fall in the same aligned piece of shared memory.
fn join_loads(
    graph: &mut Graph,
    loads: &[SharedLoad],
    live: &[bool],
    bytes: u8,
    fewest_loads: usize,
) {
    let mut straight_runs = vec![0];
    for block in &graph.blocks {
        straight_runs
            .push(straight_runs[straight_runs.len() - 1] + usize::from(block.ends_in_branch));
    }
    let mut pieces: BTreeMap<_, Vec<InstructionId>> = BTreeMap::new();
    let mut loaded_bytes: BTreeMap<_, usize> = BTreeMap::new();
    for load in loads {
        let instruction = &graph.instructions[load.id];
        let Role::Load(plan) = instruction.role else {
            continue;
        };
        if live[load.id] && plan.bytes < bytes && load.low_zero_bits >= bytes.trailing_zeros() {
            let piece = load.offset.div_euclid(bytes.into());
            let key = (straight_runs[instruction.block], load.family, piece);
            pieces.entry(key).or_default().push(load.id);
            *loaded_bytes.entry(key).or_default() += usize::from(plan.bytes);
        }
    }
    for (key, ids) in pieces {
        if loaded_bytes[&key] < 4 * fewest_loads {
            continue;
        }
        let first = &mut graph.instructions[ids[0]];
        if let Role::Load(plan) = &mut first.role {
            plan.bytes = bytes;
        }
        first.words = bytes / 4;
        for &id in &ids[1..] {
            let other = &mut graph.instructions[id];
            other.role = Role::Compute;
            other.mix = Mix::default();
            other.inputs = vec![ids[0]];
        }
    }
}
