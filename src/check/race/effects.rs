//! Which buffers a race can change, so that its example is not some other difference between two schedules.

use std::collections::HashMap;

use crate::ir::{Op, Pc, Reg};
use crate::sim::{AllocationSet, Backing, LaunchContext};

/// Follows the racing accesses through registers, memory and branches. It may say too much.
pub fn buffers_affected(context: &LaunchContext, racing: impl Iterator<Item = Pc>) -> Vec<usize> {
    let (ops, layout) = (&context.kernel.ops, &context.layout);
    let mut is_affected = vec![false; ops.len()];
    racing.for_each(|pc| is_affected[pc as usize] = true);
    let loops: Vec<(usize, usize)> = ops
        .iter()
        .enumerate()
        .filter_map(|(end, op)| {
            if let Op::Repeat { target, .. } = op {
                Some((*target as usize, end))
            } else {
                None
            }
        })
        .collect();
    // Registers are reused, so each is affected only from some instruction on.
    let (mut registers, mut memory) = (HashMap::<Reg, usize>::new(), AllocationSet::default());
    loop {
        let (before, mut is_steered) = ((registers.clone(), memory), false);
        for (pc, op) in ops.iter().enumerate() {
            is_affected[pc] |= is_steered
                || op
                    .reads()
                    .iter()
                    .any(|reg| registers.get(reg).is_some_and(|&from| from <= pc))
                || matches!(op, Op::Load(_) | Op::Atomic(_)) && layout.reach[pc].overlaps(memory);
            match op {
                _ if !is_affected[pc] => continue,
                Op::Branch { .. } | Op::Switch { .. } => is_steered = true,
                Op::Store(_) | Op::Atomic(_) => memory = memory.union(layout.reach[pc]),
                _ => {}
            }
            let from = loops
                .iter()
                .filter(|(_, end)| pc < *end)
                .fold(pc, |from, (start, _)| from.min(*start));
            for reg in op.writes() {
                registers
                    .entry(reg)
                    .and_modify(|known| *known = from.min(*known))
                    .or_insert(from);
            }
        }
        if before.0 == registers && before.1 == memory {
            break;
        }
    }
    let reached = layout
        .allocations
        .iter()
        .enumerate()
        .filter(|(index, _)| memory.contains(*index));
    reached
        .filter_map(|(_, allocation)| {
            if let Backing::Buffer(buffer) = allocation.backing {
                Some(buffer)
            } else {
                None
            }
        })
        .collect()
}
