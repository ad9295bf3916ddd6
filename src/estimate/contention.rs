//! Finds the place in global memory at which atomics queue longest.

use std::collections::BTreeMap;

use super::compiler::{Code, Role};
use super::gpu::GpuModel;
use super::record::{Access, buffer_of};
use super::sample::SampledBlock;
use crate::gpu::BufferId;
use crate::ir::Pc;

/// This many neighbouring lines lie in one slice of L2, which does atomics on one sector at a time.
const LINES_IN_SLICE: u64 = 4;
/// Blocks end before their atomics are done, so those of about this many waves are queued at once.
const WAVES_QUEUED: f64 = 2.0;
/// A place that this many of the sampled blocks use is taken to be used by those that they stand for.
const SHARING_BLOCKS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct HotSpot {
    pub nanoseconds: f64,
    /// An atomic that goes there.
    pub pc: Pc,
    /// How many atomics on global memory a warp does, if it does any.
    pub atomics_in_warp: f64,
}

#[derive(Default)]
struct Queue {
    /// Of the sampled blocks themselves, and of all that they stand for.
    sampled_nanoseconds: f64,
    weighted_nanoseconds: f64,
    blocks: usize,
    last_block: Option<u64>,
    pc: Pc,
}

pub fn hot_spot(gpu: &GpuModel, code: &Code, blocks: &[SampledBlock], waves: f64) -> HotSpot {
    let queues = queues(gpu, code, blocks);
    let mut spots = Vec::new();
    let mut unshared: BTreeMap<BufferId, Vec<(u64, &Queue)>> = BTreeMap::new();
    for (&slice, queue) in &queues {
        if queue.blocks >= SHARING_BLOCKS.min(blocks.len()) {
            spots.push((queue.weighted_nanoseconds, queue.pc));
        } else {
            spots.push((queue.sampled_nanoseconds, queue.pc));
            let buffer = buffer_of(slice * LINES_IN_SLICE);
            unshared.entry(buffer).or_default().push((slice, queue));
        }
    }
    // Where each block has its own part of a buffer, only the slices of the current waves share the work.
    for slices in unshared.values() {
        let (first, queue) = slices[0];
        let (last, _) = slices[slices.len() - 1];
        let at_once = (last - first + 1) as f64 * (WAVES_QUEUED / waves).min(1.0);
        let whole: f64 = slices
            .iter()
            .map(|(_, queue)| queue.weighted_nanoseconds)
            .sum();
        spots.push((whole / at_once.max(1.0), queue.pc));
    }
    let longest = spots.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (nanoseconds, pc) = longest.unwrap_or_default();
    let counts = blocks.iter().map(|block| most_atomics(code, block));
    HotSpot {
        nanoseconds,
        pc,
        atomics_in_warp: counts.fold(0.0, f64::max),
    }
}

/// By slice.
fn queues(gpu: &GpuModel, code: &Code, blocks: &[SampledBlock]) -> BTreeMap<u64, Queue> {
    let mut queues: BTreeMap<u64, Queue> = BTreeMap::new();
    for block in blocks {
        for access in block.record.warps.iter().flat_map(|warp| &warp.accesses) {
            let instruction = &code.instructions[access.instruction as usize];
            let (Role::Atomic(plan), Some(pattern)) = (instruction.role, access.pattern) else {
                continue;
            };
            let lines = &block.record.patterns[pattern as usize].lines;
            for request in lines {
                let passes: u8 = request.collisions.iter().sum();
                let mut nanoseconds = f64::from(passes) * gpu.nanoseconds.integer_atomic;
                // A float's sum takes longer, which shows only where the next atomic waits for it.
                let chain = request.collisions.into_iter().fold(0, u8::max);
                if plan.is_float && (chain > 1 || lines.len() == 1) {
                    nanoseconds = nanoseconds.max(f64::from(chain) * gpu.nanoseconds.float_atomic);
                }
                let line = access.line.wrapping_add_signed(request.distance);
                let queue = queues.entry(line / LINES_IN_SLICE).or_default();
                queue.sampled_nanoseconds += nanoseconds * block.scale;
                queue.weighted_nanoseconds += nanoseconds * block.scale * block.weight;
                queue.blocks +=
                    usize::from(queue.last_block.replace(block.index) != Some(block.index));
                queue.pc = instruction.pc;
            }
        }
    }
    queues
}

fn most_atomics(code: &Code, block: &SampledBlock) -> f64 {
    let is_global_atomic = |access: &&Access| {
        let pattern = access
            .pattern
            .map(|pattern| &block.record.patterns[pattern as usize]);
        let role = code.instructions[access.instruction as usize].role;
        matches!(role, Role::Atomic(_)) && pattern.is_some_and(|pattern| !pattern.lines.is_empty())
    };
    let counts = block
        .record
        .warps
        .iter()
        .map(|warp| warp.accesses.iter().filter(is_global_atomic).count());
    counts.max().unwrap_or(0) as f64 * block.scale
}
