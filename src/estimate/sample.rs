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
const EVEN_BLOCKS: usize = 8;
const EVEN_RATIO: f64 = 1.05;
const MOST_BLOCKS: usize = 256;
/// Multiples of these spread over the unit cube with no period, so no pattern in a grid is missed.
const SPREADING_STEPS: [f64; 3] = [0.618_033_988_7, 0.414_213_562_4, 0.732_050_807_6];

/// How much may be simulated. It is counted in the time of one op, so that the sample does not depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The first block is followed even if it takes more than this.
    launch: u64,
    block: u64,
    /// For each block that is run only to see what it shares with a neighbour.
    pub(super) probe: u64,
}

impl Effort {
    /// For an estimate that comes on top of other work.
    pub const SLIGHT: Effort = Effort {
        launch: 200_000,
        block: 2_000_000,
        probe: 10_000,
    };
}

impl Default for Effort {
    fn default() -> Effort {
        Effort {
            launch: 6_000_000,
            block: 4_000_000,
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

pub struct Sampler<'a> {
    pub context: &'a LaunchContext,
    code: &'a Code,
    shares: CacheShares,
    pub effort: Effort,
    limits: &'a Limits,
    memory: &'a GlobalMemory,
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
            memory,
            recording: BlockSampler::new(context, memory, recording_limits),
            is_full,
        }
    }

    /// At least one block.
    pub fn sample(&self) -> Vec<SampledBlock> {
        let count = self.context.shape().grid.count();
        let mut blocks: Vec<SampledBlock> = Vec::new();
        let mut effort = 0;
        for index in self.candidates() {
            if blocks.iter().any(|block| block.index == index) {
                continue;
            }
            let block = self.run_whole(index);
            let own_effort = block.record.effort + WARP_EFFORT * block.record.warps.len() as u64;
            effort += (own_effort as f64 * block.scale) as u64;
            let has_stopped =
                block.stop.is_some() && !matches!(block.stop, Some(Stop::Deadlock { .. }));
            blocks.push(block);
            let is_enough =
                blocks.len() == MOST_BLOCKS || (blocks.len() >= EVEN_BLOCKS && are_even(&blocks));
            let next_effort = effort / blocks.len() as u64;
            let is_cancelled = self.limits.cancelled.load(Ordering::Relaxed);
            if is_enough || has_stopped || is_cancelled || effort + next_effort > self.effort.launch
            {
                break;
            }
        }
        weigh(&mut blocks, count);
        blocks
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
            let unobserved = BlockSampler::new(self.context, self.memory, self.limits.clone());
            let outcome = unobserved.run(index, None);
            block.scale = (outcome.totals.instructions as f64 / block.record.ops as f64).max(1.0);
            block.stop = outcome.stop;
        }
        block
    }
}

fn are_even(blocks: &[SampledBlock]) -> bool {
    let sizes = || blocks.iter().map(|block| block.record.ops);
    sizes().max().unwrap_or(0) as f64 <= EVEN_RATIO * sizes().min().unwrap_or(0) as f64
}

/// The first and last blocks often do something special, so they stand only for themselves.
fn weigh(blocks: &mut [SampledBlock], count: u64) {
    let is_inner = |block: &SampledBlock| block.index != 0 && block.index != count - 1;
    let inner = blocks.iter().filter(|block| is_inner(block)).count();
    let ends = blocks.len() - inner;
    for block in blocks {
        if inner == 0 {
            block.weight = count as f64 / ends as f64;
        } else if is_inner(block) {
            block.weight = (count - ends as u64) as f64 / inner as f64;
        }
    }
}
