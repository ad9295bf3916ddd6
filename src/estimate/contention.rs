//! Finds the place in global memory at which atomics queue longest.

use rustc_hash::FxHashMap;

use super::compiler::{Code, Role};
use super::gpu::GpuModel;
use super::record::Access;
use super::sample::SampledBlock;
use crate::ir::Pc;

/// This many neighbouring lines lie in one slice of L2, which does one atomic request at a time.
const LINES_IN_SLICE: u64 = 8;
/// What each sector of a request after the first adds, as a share of an integer atomic.
const FURTHER_SECTOR: f64 = 0.2;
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

pub fn hot_spot(gpu: &GpuModel, code: &Code, blocks: &[SampledBlock]) -> HotSpot {
    let delays = &gpu.nanoseconds;
    let mut queues: FxHashMap<u64, Queue> = FxHashMap::default();
    for block in blocks {
        for access in block.record.warps.iter().flat_map(|warp| &warp.accesses) {
            let instruction = &code.instructions[access.instruction as usize];
            let (Role::Atomic(plan), Some(pattern)) = (instruction.role, access.pattern) else {
                continue;
            };
            let each = if plan.is_float {
                delays.float_atomic
            } else {
                delays.integer_atomic
            };
            for request in &block.record.patterns[pattern as usize].lines {
                let further = f64::from(request.words.sectors().count_ones() - 1);
                let nanoseconds = f64::from(request.collisions) * each
                    + further * FURTHER_SECTOR * delays.integer_atomic;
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
    let atomics_in_warp = blocks
        .iter()
        .map(|block| most_atomics(code, block))
        .fold(0.0, f64::max);
    let spots = queues.into_values().map(|queue| {
        let is_shared = queue.blocks >= SHARING_BLOCKS.min(blocks.len());
        HotSpot {
            nanoseconds: if is_shared {
                queue.weighted_nanoseconds
            } else {
                queue.sampled_nanoseconds
            },
            pc: queue.pc,
            atomics_in_warp,
        }
    });
    spots
        .max_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds))
        .unwrap_or_default()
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
