//! The estimate of one launch, from its code to its time.

use std::sync::Arc;

use super::advice::{Advice, advise};
use super::block::BlockTimer;
use super::compiler::{Code, compile};
use super::contention::hot_spot;
use super::gpu::{Basis, GpuModel};
use super::l1::CacheShares;
use super::l2::{self, Capacities};
use super::lines::{LineTime, line_times};
use super::sample::{Effort, SampledBlock, Sampler};
use super::traffic::MemorySystem;
use super::waves::{Bound, Limit, Residency, TimedBlock, launch_time};
use super::work::Work;
use crate::arch::{Arch, Shape};
use crate::gpu::{BufferId, Launch};
use crate::ir::Op;
use crate::sim::{AllocationSet, Backing, GlobalMemory, LaunchContext, Limits, Stop};
use crate::source::Result;

const KIB: f64 = 1024.0;
/// However much shared memory is carved out, this much of the array is left for L1.
const LEAST_L1_KIB: f64 = 16.0;
const MOST_REGISTERS: u32 = 255;
/// With fewer blocks than this share of the multiprocessors, more blocks are the first thing to try.
const FEW_BLOCKS: f64 = 0.75;
/// The true time is most often within this factor, and within this much more for each reason to doubt.
const USUAL_ERROR: f64 = 1.3;
const FURTHER_ERROR: f64 = 1.25;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For each thread, in place of the estimate of them.
    pub registers: Option<u32>,
    pub limits: Limits,
    /// Earlier work has left the buffers in L2, as far as they fit. Otherwise the caches start empty.
    pub is_l2_warm: bool,
    /// What a whole run of the launch issued, if there has been one. No work can then escape the sample.
    pub instructions: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct LaunchEstimate {
    pub kernel: String,
    pub shape: Shape,
    pub microseconds: f64,
    /// The true time is likely to lie between these.
    pub range: (f64, f64),
    pub bound_by: Bound,
    /// The tightest first.
    pub limits: Vec<Limit>,
    /// The costliest first. They add up to the time, less that of the launch itself.
    pub lines: Vec<LineTime>,
    pub advice: Vec<Advice>,
    pub registers: u32,
    pub residency: Residency,
    pub sampled_blocks: u64,
    /// Of the whole launch.
    pub work: Work,
    pub doubts: Vec<Doubt>,
    /// The buffers whose contents may decide a path or an address, and the buffers that it may write.
    pub(super) deciding_buffers: Vec<BufferId>,
    pub(super) written_buffers: Vec<BufferId>,
    /// About how many instructions it takes to simulate the whole launch.
    pub simulated_instructions: f64,
}

/// A reason to trust an estimate less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// Only the start of some block was followed.
    LongBlocks,
    /// A block cannot end by itself.
    BlocksWait,
    /// A block stopped at a fault or at the step limit, so only its work until then is counted.
    Stopped,
    /// It multiplies matrices with `wmma`.
    TensorCores,
    /// Its paths or addresses depend on the results of a launch that was too long to run.
    EarlierLaunchSkipped,
}

impl LaunchEstimate {
    pub fn add_doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
            self.widen_range();
        }
    }

    fn widen_range(&mut self) {
        self.range = (self.range.0 / FURTHER_ERROR, self.range.1 * FURTHER_ERROR);
    }
}

/// `memory` is as it is before the launch, and stays so.
pub fn estimate_launch(
    gpu: &GpuModel,
    launch: &Launch,
    memory: &GlobalMemory,
    options: &Options,
) -> Result<LaunchEstimate> {
    estimate_with(Effort::default(), gpu, launch, memory, options)
}

/// Like [`estimate_launch`] from a smaller sample, for an estimate that comes on top of a whole run.
pub fn estimate_slightly(
    gpu: &GpuModel,
    launch: &Launch,
    memory: &GlobalMemory,
    options: &Options,
) -> Result<LaunchEstimate> {
    estimate_with(Effort::SLIGHT, gpu, launch, memory, options)
}

pub fn estimate_with(
    effort: Effort,
    gpu: &GpuModel,
    launch: &Launch,
    memory: &GlobalMemory,
    options: &Options,
) -> Result<LaunchEstimate> {
    let mut arch = gpu.machine();
    let context = LaunchContext::new(0, launch.clone(), Arc::new(arch.clone()), memory)?;
    let code = compile(&context);
    arch.registers = options
        .registers
        .unwrap_or_else(|| registers_that_fit(&code, &arch, launch));
    let residency = residency(&arch, launch);
    let capacities = capacities(gpu, &arch, launch, &residency, options);
    let shares = CacheShares::of_bytes(
        capacities.l1_bytes / residency.resident(),
        capacities.l2_bytes / capacities.blocks_in_wave,
    );

    let sampler = Sampler::new(&context, &code, shares, memory, &options.limits, effort);
    let mut blocks = sampler.sample();
    let unplaced_instructions = options
        .instructions
        .map_or(0, |all| sampler.add_missed_work(&mut blocks, all));
    let reuses = l2::reuse(&sampler, &blocks, &capacities);
    let memory_system = MemorySystem {
        gpu,
        reuses: &reuses,
        first_wave_share: 1.0 / residency.waves().max(1.0),
    };
    let op_count = context.kernel.ops.len();
    let (timed, work_of_ops) = time_blocks(
        &BlockTimer::new(&code, memory_system, op_count),
        &blocks,
        op_count,
    );
    let mut work = Work::default();
    for block in &timed {
        work.add(&block.work, block.weight);
    }
    let hot_spot = hot_spot(gpu, &code, &blocks, residency.waves());
    let mut time = launch_time(gpu, &residency, &timed, &work, hot_spot);
    // Work that waits for other blocks is taken to be one block's, at an instruction a cycle.
    time.microseconds += gpu.microseconds(unplaced_instructions as f64);

    let instructions = blocks.iter().map(|block| block.ops() * block.weight);
    let mut estimate = LaunchEstimate {
        kernel: launch.function().name.to_string(),
        shape: launch.shape,
        microseconds: time.microseconds,
        range: (
            time.microseconds / USUAL_ERROR,
            time.microseconds * USUAL_ERROR,
        ),
        bound_by: bound_by(time.limits[0].bound, &residency),
        lines: line_times(gpu, &context, &work_of_ops, &time, hot_spot),
        limits: time.limits,
        advice: Vec::new(),
        registers: arch.registers,
        residency,
        sampled_blocks: blocks.len() as u64,
        work,
        doubts: Vec::new(),

        deciding_buffers: deciding_buffers(&context, &code),
        written_buffers: context.buffers_written().collect(),
        simulated_instructions: instructions.sum(),
    };
    if gpu.basis != Basis::Checked {
        estimate.widen_range();
    }
    for doubt in blocks.iter().filter_map(doubt_about) {
        estimate.add_doubt(doubt);
    }
    if uses_tensor_cores(&context) {
        estimate.add_doubt(Doubt::TensorCores);
    }
    estimate.advice = advise(gpu, &estimate.facts());
    Ok(estimate)
}

impl LaunchEstimate {
    fn facts(&self) -> super::advice::Facts<'_> {
        super::advice::Facts {
            shape: self.shape,
            bound_by: self.bound_by,
            limits: &self.limits,
            lines: &self.lines,
            residency: &self.residency,
            work: &self.work,
        }
    }
}

/// A block that needs more registers than there are cannot start, and a programmer would then cap them.
fn registers_that_fit(code: &Code, arch: &Arch, launch: &Launch) -> u32 {
    let threads = launch
        .shape
        .block
        .count()
        .next_multiple_of(4 * u64::from(arch.warp_size));
    let most = (u64::from(arch.register_file) / threads / 8 * 8) as u32;
    code.registers.min(most).min(MOST_REGISTERS)
}

fn residency(arch: &Arch, launch: &Launch) -> Residency {
    let threads = launch.shape.block.count();
    let (room, limited_by) = arch.occupancy(threads, launch.shared_bytes());
    let room = room.max(1);
    Residency {
        blocks: launch.shape.grid.count(),
        multiprocessors: arch.multiprocessors.into(),
        room,
        limited_by,
        occupancy: (room * threads.div_ceil(arch.warp_size.into())) as f64 / f64::from(arch.warps),
    }
}

fn capacities(
    gpu: &GpuModel,
    arch: &Arch,
    launch: &Launch,
    residency: &Residency,
    options: &Options,
) -> Capacities {
    let carved_out = (residency.room * (launch.shared_bytes() + arch.reserved_shared)) as f64;
    let in_wave = residency
        .blocks
        .min(residency.room * residency.multiprocessors);
    Capacities {
        l1_bytes: (gpu.cache_kib.l1 * KIB - carved_out).max(LEAST_L1_KIB * KIB),
        l2_bytes: gpu.cache_kib.l2 * KIB,
        blocks_per_multiprocessor: residency.blocks_each(),
        blocks_in_wave: in_wave as f64,
        is_warm: options.is_l2_warm,
    }
}

/// Also gives the whole launch's work at each op.
fn time_blocks(
    timer: &BlockTimer,
    blocks: &[SampledBlock],
    op_count: usize,
) -> (Vec<TimedBlock>, Vec<Work>) {
    let mut timed = Vec::new();
    let mut work_of_ops = vec![Work::default(); op_count];
    for block in blocks {
        let time = timer.time(block);
        let mut work = Work::default();
        for (total, own) in work_of_ops.iter_mut().zip(&time.work) {
            total.add(own, block.scale * block.weight);
            work.add(own, block.scale);
        }
        timed.push(TimedBlock {
            weight: block.weight,
            work,
            lone_cycles: time.lone_cycles * block.scale,
        });
    }
    (timed, work_of_ops)
}

fn deciding_buffers(context: &LaunchContext, code: &Code) -> Vec<BufferId> {
    let layout = &context.layout;
    let reaches = code
        .deciding_reads
        .iter()
        .map(|&pc| layout.reach[pc as usize]);
    let mut deciding = reaches.fold(AllocationSet::default(), AllocationSet::union);
    let (buffers, on_chip): (Vec<usize>, Vec<usize>) = (0..layout.allocations.len())
        .partition(|&id| matches!(layout.allocations[id].backing, Backing::Buffer(_)));
    // What is read from shared or private memory may have come from any buffer.
    if on_chip.into_iter().any(|id| deciding.contains(id)) {
        deciding = layout.reached_by(&context.kernel, |op| matches!(op, Op::Load(_)));
    }
    buffers
        .into_iter()
        .filter(|&id| deciding.contains(id))
        .collect()
}

fn bound_by(tightest: Bound, residency: &Residency) -> Bound {
    let leaves_many_idle =
        (residency.blocks as f64) < FEW_BLOCKS * residency.multiprocessors as f64;
    let more_blocks_help = !matches!(tightest, Bound::Dram | Bound::Atomics | Bound::Launch);
    if leaves_many_idle && more_blocks_help {
        Bound::TooFewBlocks
    } else {
        tightest
    }
}

/// The library does `mma_sync` with ordinary instructions, so only the text tells.
fn uses_tensor_cores(context: &LaunchContext) -> bool {
    let mut spans = context.kernel.origins.iter().map(|origin| origin.span);
    spans.any(|span| context.sources().text(span).contains("mma_sync("))
}

fn doubt_about(block: &SampledBlock) -> Option<Doubt> {
    match block.stop {
        Some(Stop::Deadlock { .. }) => Some(Doubt::BlocksWait),
        Some(_) => Some(Doubt::Stopped),
        None => (block.scale > 1.0).then_some(Doubt::LongBlocks),
    }
}
