//! Says which of two estimates is faster, and which limit makes the difference.

use super::job::Estimate;
use super::waves::Bound;
use super::work::Count;

/// The model cannot tell apart times that are closer than this.
const LEAST_RATIO: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    TooClose,
    Faster {
        /// 0 for the first, and 1 for the second.
        winner: usize,
        ratio: f64,
        reason: Reason,
    },
}

/// The limit that differs most. Each pair has the slower one's figure first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    pub bound: Bound,
    pub microseconds: [f64; 2],
    /// What is counted of that limit: see [`measure`].
    pub amounts: [f64; 2],
}

pub fn verdict(estimates: [&Estimate; 2]) -> Verdict {
    let winner = usize::from(estimates[1].microseconds < estimates[0].microseconds);
    let pair = [estimates[1 - winner], estimates[winner]];
    let ratio = pair[0].microseconds / pair[1].microseconds;
    let mut reasons = Vec::new();
    for launch in &pair[0].launches {
        for limit in &launch.limits {
            let microseconds = pair.map(|estimate| time_of(estimate, limit.bound));
            let mut bound = limit.bound;
            // Idle multiprocessors are to blame if filling them accounts for most of the difference.
            let filling = busy_multiprocessors(pair[1]) / busy_multiprocessors(pair[0]);
            if launch.bound_by == Bound::TooFewBlocks
                && filling > 1.0
                && filling.powi(2) >= microseconds[0] / microseconds[1]
            {
                bound = Bound::TooFewBlocks;
            }
            reasons.push(Reason {
                bound,
                microseconds,
                amounts: pair.map(|estimate| measure(estimate, bound)),
            });
        }
    }
    let gain = |reason: &Reason| reason.microseconds[0] - reason.microseconds[1];
    match reasons
        .into_iter()
        .max_by(|a, b| gain(a).total_cmp(&gain(b)))
    {
        Some(reason) if ratio >= LEAST_RATIO => Verdict::Faster {
            winner,
            ratio,
            reason,
        },
        _ => Verdict::TooClose,
    }
}

/// Of the launch that uses fewest.
fn busy_multiprocessors(estimate: &Estimate) -> f64 {
    let residencies = estimate.launches.iter().map(|launch| launch.residency);
    residencies
        .map(|each| each.blocks.min(each.multiprocessors))
        .min()
        .unwrap_or(1) as f64
}

/// L1 and shared memory are the same banks, so a launch has one limit for both.
fn time_of(estimate: &Estimate, bound: Bound) -> f64 {
    let is_banks = |bound| matches!(bound, Bound::L1 | Bound::SharedMemory);
    let limits = estimate.launches.iter().flat_map(|launch| &launch.limits);
    let alike =
        limits.filter(|limit| limit.bound == bound || (is_banks(limit.bound) && is_banks(bound)));
    alike.map(|limit| limit.microseconds).sum()
}

fn measure(estimate: &Estimate, bound: Bound) -> f64 {
    let mut total = 0.0;
    for launch in &estimate.launches {
        let work = &launch.work;
        total += match bound {
            Bound::Dram => work.dram_bytes(),
            Bound::L2 => work.l2_sectors(),
            Bound::L1 | Bound::SharedMemory => {
                work[Count::L1Wavefronts] + work[Count::SharedWavefronts]
            }
            Bound::ConstantMemory => work[Count::ConstantReads],
            Bound::Arithmetic => work[Count::Issued],
            Bound::Atomics => work[Count::L2AtomicSectors] + work[Count::SharedAtomicPasses],
            Bound::Latency => launch.resident_warps() / estimate.launches.len() as f64,
            Bound::TooFewBlocks | Bound::Launch => launch.residency.blocks as f64,
        };
    }
    total
}
