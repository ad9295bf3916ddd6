//! Chooses the blocks that stand for a launch, and runs them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::compiler::Code;
use super::l1::{self, CacheShares, CachedBlock};
use super::record::{BlockRecord, Recorder};
use crate::sim::{BlockSampler, GlobalMemory, LaunchContext, Limits, Stop};

/// Starting a block takes about this much for each of its warps.
const WARP_EFFORT: u64 = 100;
/// If this many blocks all do nearly the same work, so do the others.
pub const EVEN_BLOCKS: usize = 8;
const EVEN_RATIO: f64 = 1.05;
const MOST_BLOCKS: usize = 256;
/// A launch that is known to do this many times the work that its sample accounts for has blocks of another kind.
const MISSED_RATIO: f64 = 1.1;
/// Multiples of these spread over the unit cube with no period, so no pattern in a grid is missed.
const SPREADING_STEPS: [f64; 3] = [0.618_033_988_7, 0.414_213_562_4, 0.732_050_807_6];

/// How much may be simulated. It is counted in the time of one op, so that the sample does not depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The first block is followed even if it takes more than this.
    launch: u64,
    block: u64,
    /// The instructions of the further blocks that are only counted, which is many times quicker.
    counting: u64,
    /// For each block that is run only to see what it shares with a neighbour.
    pub(super) probe: u64,
}

impl Effort {
    /// For an estimate that comes on top of other work.
    pub const SLIGHT: Effort = Effort {
        launch: 200_000,
        block: 2_000_000,
        counting: 0,
        probe: 10_000,
    };
}

impl Default for Effort {
    fn default() -> Effort {
        Effort {
            launch: 6_000_000,
            block: 4_000_000,
            counting: 40_000_000,
            probe: 60_000,
        }
    }
}

pub struct SampledBlock {
    pub index: u64,
    /// How many of the launch's blocks it stands for.
    pub weight: f64,
    /// More than 1 if the block was too long to follow to its end.
    pub scale: f64,
    pub record: BlockRecord,
    pub cached: CachedBlock,
    /// Why it did not end when it ran alone.
    pub stop: Option<Stop>,
}

impl SampledBlock {
    /// The simulator's own instructions in the whole block.
    pub fn ops(&self) -> f64 {
        self.record.ops as f64 * self.scale
    }
}

struct BlockSize {
    index: u64,
    ops: f64,
}

pub struct Sampler<'a> {
    pub context: &'a LaunchContext,
    code: &'a Code,
    shares: CacheShares,
    pub effort: Effort,
    limits: &'a Limits,
    unobserved: BlockSampler<'a>,
    recording: BlockSampler<'a>,
    is_full: Arc<AtomicBool>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        context: &'a LaunchContext,
        code: &'a Code,
        shares: CacheShares,
        memory: &'a GlobalMemory,
        limits: &'a Limits,
        effort: Effort,
    ) -> Self {
        let is_full = Arc::new(AtomicBool::new(false));
        let recording_limits = Limits {
            max_steps: limits.max_steps,
            cancelled: is_full.clone(),
            ..Limits::default()
        };
        Sampler {
            context,
            code,
            shares,
            effort,
            limits,
            unobserved: BlockSampler::new(context, memory, limits.clone()),
            recording: BlockSampler::new(context, memory, recording_limits),
            is_full,
        }
    }

    /// At least one block.
    pub fn sample(&self) -> Vec<SampledBlock> {
        let mut blocks: Vec<SampledBlock> = Vec::new();
        let mut sizes: Vec<BlockSize> = Vec::new();
        let mut following = 0;
        let mut counting = 0;
        for index in self.candidates() {
            if sizes.iter().any(|size| size.index == index) {
                continue;
            }
            let next_effort = following / blocks.len().max(1) as u64;
            let mut has_stopped = false;
            let ops = if following + next_effort <= self.effort.launch {
                let block = self.run_whole(index);
                let own_effort =
                    block.record.effort + WARP_EFFORT * block.record.warps.len() as u64;
                following += (own_effort as f64 * block.scale) as u64;
                has_stopped = !matches!(block.stop, None | Some(Stop::Deadlock { .. }));
                let ops = block.ops();
                blocks.push(block);
                ops
            } else if blocks[0].scale == 1.0
                && counting + blocks[0].ops() as u64 <= self.effort.counting
            {
                let ops = self.unobserved.run(index, None).totals.instructions;
                counting += ops;
                ops as f64
            } else {
                break;
            };
            sizes.push(BlockSize { index, ops });
            let is_enough =
                sizes.len() == MOST_BLOCKS || (sizes.len() >= EVEN_BLOCKS && are_even(&sizes));
            if is_enough || has_stopped || self.limits.cancelled.load(Ordering::Relaxed) {
                break;
            }
        }
        weigh(&mut blocks, &sizes, self.context.shape().grid.count());
        blocks
    }

    /// Makes `blocks` account for a launch that is known to issue `instructions`, by adding its heaviest block.
    ///
    /// Gives the instructions that no block issues when it runs alone, as when the last to end does some more.
    pub fn add_missed_work(&self, blocks: &mut Vec<SampledBlock>, instructions: u64) -> u64 {
        let sampled: f64 = blocks.iter().map(|block| block.ops() * block.weight).sum();
        if instructions as f64 <= MISSED_RATIO * sampled {
            return 0;
        }
        let count = self.context.shape().grid.count();
        let mut counted = 0;
        let mut heaviest = BlockSize { index: 0, ops: 0.0 };
        for index in 0..count {
            let ops = self.unobserved.run(index, None).totals.instructions;
            counted += ops;
            if ops as f64 > heaviest.ops {
                heaviest = BlockSize {
                    index,
                    ops: ops as f64,
                };
            }
        }
        if counted as f64 > MISSED_RATIO * sampled {
            let mut missed = self.run_whole(heaviest.index);
            missed.weight = ((counted as f64 - sampled) / heaviest.ops).max(1.0);
            for block in blocks.iter_mut() {
                block.weight *= 1.0 - missed.weight / count as f64;
            }
            blocks.push(missed);
        }
        instructions.saturating_sub(counted)
    }

    /// The middle block, the two ends, blocks spread over the grid, and then all of a small grid.
    fn candidates(&self) -> impl Iterator<Item = u64> {
        let grid = self.context.shape().grid;
        let spread = move |turn: usize| {
            let mut index = 0;
            for axis in (0..3).rev() {
                let size = u64::from(grid.0[axis]);
                let fraction = (0.5 + turn as f64 * SPREADING_STEPS[axis]).fract();
                index = index * size + (fraction * size as f64) as u64;
            }
            index
        };
        let first = [spread(0), 0, grid.count() - 1];
        let rest = 0..grid.count().min(MOST_BLOCKS as u64);
        first
            .into_iter()
            .chain((1..2 * MOST_BLOCKS).map(spread))
            .chain(rest)
    }

    /// Follows a block until it ends or `max_effort` is spent.
    pub fn run(&self, index: u64, max_effort: u64) -> SampledBlock {
        self.is_full.store(false, Ordering::Relaxed);
        let mut recorder = Recorder::new(self.context, self.code, max_effort, self.is_full.clone());
        let outcome = self.recording.run(index, Some(&mut recorder));
        let record = recorder.finish();
        SampledBlock {
            index,
            weight: 1.0,
            scale: 1.0,
            cached: l1::simulate(&record, self.code, self.shares),
            record,
            stop: outcome.stop,
        }
    }

    /// The rest of a very long block is only counted, on the fast paths, and is taken to be like its start.
    fn run_whole(&self, index: u64) -> SampledBlock {
        let mut block = self.run(index, self.effort.block);
        if self.is_full.load(Ordering::Relaxed) {
            let outcome = self.unobserved.run(index, None);
            block.scale = (outcome.totals.instructions as f64 / block.record.ops as f64).max(1.0);
            block.stop = outcome.stop;
        }
        block
    }
}

fn are_even(sizes: &[BlockSize]) -> bool {
    let ops = || sizes.iter().map(|size| size.ops);
    ops().fold(0.0, f64::max) <= EVEN_RATIO * ops().fold(f64::INFINITY, f64::min)
}

/// `sizes` starts with those of `blocks`. A block that was only counted adds its work to the one most like it.
fn weigh(blocks: &mut [SampledBlock], sizes: &[BlockSize], count: u64) {
    for block in blocks.iter_mut() {
        block.weight = 0.0;
    }
    for (place, (size, weight)) in sizes.iter().zip(weights(sizes, count)).enumerate() {
        let unlikeness = |other: usize| (sizes[other].ops / size.ops).ln().abs();
        let nearest = (0..blocks.len()).min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b)));
        let like = if place < blocks.len() {
            place
        } else {
            nearest.unwrap_or(0)
        };
        blocks[like].weight += weight * size.ops.max(1.0) / sizes[like].ops.max(1.0);
    }
}

/// How many blocks each stands for. The first and last often do something special, so they stand for no others.
fn weights(sizes: &[BlockSize], count: u64) -> Vec<f64> {
    let is_inner = |size: &BlockSize| size.index != 0 && size.index != count - 1;
    let inner = sizes.iter().filter(|size| is_inner(size)).count();
    let ends = sizes.len() - inner;
    if inner == 0 {
        return vec![count as f64 / ends as f64; ends];
    }
    let inner_weight = (count - ends as u64) as f64 / inner as f64;
    let weight = |size| if is_inner(size) { inner_weight } else { 1.0 };
    sizes.iter().map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inner_blocks_stand_for_all_but_the_two_ends() {
        let sizes = [50, 0, 99, 11].map(|index| BlockSize { index, ops: 1.0 });
        assert_eq!(weights(&sizes, 100), [49.0, 1.0, 1.0, 49.0]);
        assert_eq!(weights(&sizes[1..2], 2), [2.0]);
    }
}
