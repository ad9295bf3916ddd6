//! Which buffers a race can change, so that its witness is not some other difference between two schedules.
//!
//! This is a forward data-flow analysis through registers, memory and branches. It may name too many buffers.

use std::collections::HashMap;
use std::ops::Range;

use crate::gpu::BufferId;
use crate::ir::{Op, Pc, Reg};
use crate::sim::{AllocationSet, Backing, LaunchContext};

/// All that may depend on the order of the racing accesses.
#[derive(Clone, PartialEq)]
struct Affected {
    /// By program counter.
    instructions: Vec<bool>,
    /// Registers are used again for other values, so each is affected only from some instruction on.
    registers: HashMap<Reg, usize>,
    memory: AllocationSet,
}

pub fn affected_buffers(
    context: &LaunchContext,
    racing: impl Iterator<Item = Pc>,
) -> Vec<BufferId> {
    let ops = &context.kernel.ops;
    let mut affected = Affected {
        instructions: vec![false; ops.len()],
        registers: HashMap::new(),
        memory: AllocationSet::default(),
    };
    for pc in racing {
        affected.instructions[pc as usize] = true;
    }
    let loops = loops(ops);
    loop {
        let before = affected.clone();
        affected.spread(context, &loops);
        if affected == before {
            break;
        }
    }
    let mut buffers = Vec::new();
    for (index, allocation) in context.layout.allocations.iter().enumerate() {
        if let Backing::Buffer(buffer) = allocation.backing
            && affected.memory.contains(index)
        {
            buffers.push(buffer);
        }
    }
    buffers
}

/// The instructions of each loop.
fn loops(ops: &[Op]) -> Vec<Range<usize>> {
    let mut loops = Vec::new();
    for (pc, op) in ops.iter().enumerate() {
        if let Op::Repeat { target, .. } = op {
            loops.push(*target as usize..pc);
        }
    }
    loops
}

impl Affected {
    /// Goes once through the kernel.
    fn spread(&mut self, context: &LaunchContext, loops: &[Range<usize>]) {
        // A branch that is affected decides whether anything after it runs.
        let mut follows_affected_branch = false;
        for (pc, op) in context.kernel.ops.iter().enumerate() {
            let reach = context.layout.reach[pc];
            self.instructions[pc] |= follows_affected_branch || self.reaches_input(pc, op, reach);
            if !self.instructions[pc] {
                continue;
            }
            match op {
                Op::Branch { .. } | Op::Switch { .. } => follows_affected_branch = true,
                Op::Store(_) | Op::Atomic(_) => self.memory = self.memory.union(reach),
                _ => {}
            }
            // A loop carries the result back to the instructions before it.
            let unfinished = loops.iter().filter(|body| pc < body.end);
            let from = unfinished.map(|body| body.start).fold(pc, usize::min);
            for reg in op.writes() {
                let known = self.registers.entry(reg).or_insert(from);
                *known = from.min(*known);
            }
        }
    }

    /// Whether the instruction reads a register, or memory within `reach`, that is affected.
    fn reaches_input(&self, pc: usize, op: &Op, reach: AllocationSet) -> bool {
        let is_affected = |reg: &Reg| self.registers.get(reg).is_some_and(|&from| from <= pc);
        let reads_memory = matches!(op, Op::Load(_) | Op::Atomic(_));
        op.reads().iter().any(is_affected) || (reads_memory && reach.overlaps(self.memory))
    }
}
