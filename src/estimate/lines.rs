//! Shares a launch's time among its lines: each limit takes part of the blame, and passes it to the lines that use it.

use std::collections::BTreeMap;

use super::contention::HotSpot;
use super::gpu::GpuModel;
use super::overlap::blame;
use super::waves::{Bound, LaunchTime};
use super::work::{Count, Unit, Work};
use crate::ir::Pc;
use crate::sim::LaunchContext;

#[derive(Clone, Debug)]
pub struct LineTime {
    pub file: String,
    /// It is not in the file that holds the kernel.
    pub is_in_header: bool,
    pub line: u32,
    pub text: String,
    pub microseconds: f64,
    /// The limit that gives it most of that.
    pub bound: Bound,
    pub work: Work,
}

pub fn line_times(
    gpu: &GpuModel,
    context: &LaunchContext,
    work_of_ops: &[Work],
    time: &LaunchTime,
    hot_spot: HotSpot,
) -> Vec<LineTime> {
    let place_of = |pc| place_of(context, pc);
    let mut lines: BTreeMap<(u32, u32), Work> = BTreeMap::new();
    let mut total = Work::default();
    for (pc, work) in (0..)
        .zip(work_of_ops)
        .filter(|(_, work)| work[Count::Issued] > 0.0)
    {
        lines.entry(place_of(pc)).or_default().add(work, 1.0);
        total.add(work, 1.0);
    }

    let mut limits = time.limits.clone();
    limits.retain(|limit| limit.bound != Bound::Launch);
    let shares = blame(&Vec::from_iter(
        limits.iter().map(|limit| limit.microseconds),
    ));
    let running = time.microseconds - gpu.launch_microseconds();
    let hot_microseconds = hot_spot.nanoseconds / 1000.0;
    let mut times = Vec::new();
    for ((file, line), work) in lines {
        let mut parts = Vec::new();
        for (limit, share) in limits.iter().zip(&shares) {
            let is_queue =
                limit.bound == Bound::Atomics && hot_microseconds > limit.microseconds / 2.0;
            let own_share = if is_queue {
                f64::from(place_of(hot_spot.pc) == (file, line))
            } else {
                usage(gpu, limit.bound, &work, &total)
                    / usage(gpu, limit.bound, &total, &total).max(f64::MIN_POSITIVE)
            };
            parts.push((limit.bound, running * share * own_share));
        }
        let largest = parts.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let text = context
            .sources()
            .file(file)
            .text
            .lines()
            .nth(line as usize - 1);
        times.push(LineTime {
            file: context.sources().file(file).name.clone(),
            is_in_header: file != context.launch.function().span.file,
            line,
            text: text.unwrap_or("").trim().into(),
            microseconds: parts.iter().map(|(_, part)| part).sum(),
            bound: largest.map_or(Bound::Arithmetic, |&(bound, _)| bound),
            work,
        });
    }
    times.sort_by(|a, b| b.microseconds.total_cmp(&a.microseconds));
    times
}

/// The file and line on which an op's statement starts. What comes before the first statement goes with that.
fn place_of(context: &LaunchContext, pc: Pc) -> (u32, u32) {
    let kernel = &context.kernel;
    let site = kernel.origins[pc as usize]
        .site
        .or_else(|| kernel.site_at(pc));
    let span = site.map_or(kernel.span(pc), |site| {
        context.program().sites[site as usize].span
    });
    (span.file, context.sources().line(span))
}

/// The pipe that `work` keeps busiest.
pub fn busiest_pipe(gpu: &GpuModel, work: &Work) -> Unit {
    let pipes = Unit::ARITHMETIC.into_iter().rev();
    let busiest = pipes.max_by(|&a, &b| work.cycles(a, gpu).total_cmp(&work.cycles(b, gpu)));
    busiest.unwrap_or(Unit::Issue)
}

/// How much some work, which is part of `total`, asks of what a bound names.
fn usage(gpu: &GpuModel, bound: Bound, work: &Work, total: &Work) -> f64 {
    match bound {
        Bound::Dram => work.cycles(Unit::Dram, gpu),
        Bound::L2 => work.cycles(Unit::L2, gpu),
        Bound::L1 | Bound::SharedMemory => work.cycles(Unit::Banks, gpu),
        Bound::ConstantMemory => work[Count::ConstantReads],
        Bound::Arithmetic => work.cycles(busiest_pipe(gpu, total), gpu),
        Bound::Atomics => work[Count::L2AtomicSectors] + work[Count::SharedAtomicPasses],
        Bound::Latency | Bound::TooFewBlocks | Bound::Launch => work[Count::Waiting],
    }
}
