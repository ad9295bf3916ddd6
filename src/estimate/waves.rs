//! Puts the blocks' times together into the launch's: waves of resident blocks, their tail, and what they all share.

use serde::Serialize;

use super::contention::HotSpot;
use super::gpu::GpuModel;
use super::overlap::{overlapped, side_by_side};
use super::work::{Count, Unit, Work};

/// What can hold a launch back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bound {
    Dram,
    L2,
    L1,
    SharedMemory,
    ConstantMemory,
    Arithmetic,
    Latency,
    Atomics,
    TooFewBlocks,
    Launch,
}

/// How long a launch would take if nothing else held it back.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limit {
    pub bound: Bound,
    pub microseconds: f64,
}

/// A sampled block, at its full length.
pub struct TimedBlock {
    pub weight: f64,
    pub work: Work,
    pub lone_cycles: f64,
}

/// How a launch's blocks lie on the GPU.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Residency {
    pub blocks: u64,
    pub multiprocessors: u64,
    /// How many blocks one multiprocessor has room for, and the resource that allows no more.
    pub room: u64,
    pub limited_by: &'static str,
    /// The share of a multiprocessor's warps that those blocks are.
    pub occupancy: f64,
}

impl Residency {
    /// Of the multiprocessor that gets most.
    pub fn blocks_each(&self) -> f64 {
        self.blocks.div_ceil(self.multiprocessors) as f64
    }

    pub fn resident(&self) -> f64 {
        self.blocks_each().min(self.room as f64)
    }

    pub fn waves(&self) -> f64 {
        self.blocks as f64 / (self.room * self.multiprocessors) as f64
    }
}

pub struct LaunchTime {
    pub microseconds: f64,
    /// The tightest first.
    pub limits: Vec<Limit>,
}

pub fn launch_time(
    gpu: &GpuModel,
    residency: &Residency,
    blocks: &[TimedBlock],
    total: &Work,
    hot_spot: HotSpot,
) -> LaunchTime {
    let busiest = |unit: Unit| {
        if unit.is_in_multiprocessor() {
            busiest_sum(blocks, residency, residency.blocks_each(), |block| {
                block.work.cycles(unit, gpu)
            })
        } else {
            total.cycles(unit, gpu)
        }
    };
    // The issue slots count the float pipe's instructions too, and are the same limit unless that pipe is narrower.
    let [issue, float, integer, double, special] = Unit::ARITHMETIC.map(busiest);
    let arithmetic = side_by_side(&[issue.max(float), integer, double, special]);
    let l2 = busiest(Unit::L2).max(busiest(Unit::Link));
    let units = [
        (Bound::Arithmetic, arithmetic),
        (bound_of_banks(gpu, total), busiest(Unit::Banks)),
        (Bound::ConstantMemory, busiest(Unit::ConstantCache)),
        (bound_of_l2(total), l2),
        (Bound::Dram, busiest(Unit::Dram)),
    ];
    let busy = side_by_side(&units.map(|(_, cycles)| cycles));

    // Each place for a block is used by one after another.
    let turns = (residency.blocks_each() / residency.resident()).ceil();
    let start = gpu.latency_cycles.block_start;
    let waiting =
        busiest_sum(blocks, residency, turns, |block| block.lone_cycles) + start * (turns - 1.0);
    let running = overlapped(waiting, busy, residency.resident());

    // A queue of atomics drains behind the blocks' other work, except for what the last wave adds as it ends.
    let atomics = gpu.cycles(hot_spot.nanoseconds);
    let batches = turns * hot_spot.atomics_in_warp.max(1.0);
    let draining = running.max(atomics) + running.min(atomics) / batches;
    let starting = gpu.cycles(gpu.nanoseconds.block * residency.blocks as f64);
    let launch = gpu.cycles(gpu.nanoseconds.launch);
    let cycles = launch + side_by_side(&[draining, starting]);

    let mut limits: Vec<Limit> = Vec::new();
    // A block's own time includes its use of the units, which is not waiting.
    let unhidden = (waiting - busy / residency.resident()).max(0.0);
    let others = [
        (Bound::Latency, unhidden),
        (Bound::Atomics, atomics),
        (Bound::Launch, launch + starting),
    ];
    for (bound, cycles) in units.into_iter().chain(others) {
        let microseconds = gpu.microseconds(cycles);
        match limits.iter_mut().find(|limit| limit.bound == bound) {
            Some(limit) => limit.microseconds = limit.microseconds.max(microseconds),
            None => limits.push(Limit {
                bound,
                microseconds,
            }),
        }
    }
    limits.sort_by(|a, b| b.microseconds.total_cmp(&a.microseconds));
    LaunchTime {
        microseconds: gpu.microseconds(cycles),
        limits,
    }
}

fn bound_of_banks(gpu: &GpuModel, total: &Work) -> Bound {
    let half = total.cycles(Unit::Banks, gpu) / 2.0;
    if total[Count::SharedAtomicPasses] / gpu.per_cycle.shared_atomics > half {
        Bound::Atomics
    } else if total.shared_cycles(gpu) > half {
        Bound::SharedMemory
    } else {
        Bound::L1
    }
}

fn bound_of_l2(total: &Work) -> Bound {
    if total[Count::L2AtomicSectors] > total.l2_sectors() / 2.0 {
        Bound::Atomics
    } else {
        Bound::L2
    }
}

/// The cycles of the unluckiest run of `count` blocks. Work goes to whoever is free, so that is one long block more.
fn busiest_sum(
    blocks: &[TimedBlock],
    residency: &Residency,
    count: f64,
    cycles: impl Fn(&TimedBlock) -> f64,
) -> f64 {
    let weighted: f64 = blocks
        .iter()
        .map(|block| block.weight * cycles(block))
        .sum();
    let mean = weighted / residency.blocks as f64;
    let longest = blocks.iter().map(cycles).fold(0.0, f64::max);
    longest.max(count * mean + (longest - mean) / 2.0)
}
