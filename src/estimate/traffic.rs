//! What one access moves at each level of memory, and how long its warp waits for it.

use std::collections::BTreeMap;

use super::compiler::{AccessPlan, Role};
use super::gpu::GpuModel;
use super::l1::Outcome;
use super::l2::{Reuse, Stream};
use super::pattern::{BURST_BYTES, Memory, Pattern};
use super::record::buffer_of;
use super::work::{Count, Work};
use crate::trace::SECTOR_BYTES;

/// A float atomic on shared memory is a loop of this many instructions round a compare-and-swap.
const SWAP_LOOP_INSTRUCTIONS: f64 = 6.0;
const SWAP_LOOP_PASSES: f64 = 5.0;

pub struct MemorySystem<'a> {
    pub gpu: &'a GpuModel,
    pub reuses: &'a BTreeMap<Stream, Reuse>,
    /// Blocks of the first wave find nothing in L2, and all wait for whichever asks DRAM first.
    pub first_wave_share: f64,
}

/// In cycles.
#[derive(Clone, Copy, Default)]
pub struct AccessTime {
    pub latency: f64,
    /// How long it keeps the banks or the constant cache busy.
    pub banks: f64,
    pub link: f64,
}

impl MemorySystem<'_> {
    /// Adds the access to `work`. `line` is that of its first lane.
    pub fn serve(
        &self,
        role: Role,
        pattern: &Pattern,
        line: u64,
        outcome: Outcome,
        work: &mut Work,
    ) -> AccessTime {
        let rates = &self.gpu.per_cycle;
        let latencies = &self.gpu.latency_cycles;
        let wavefronts = f64::from(pattern.wavefronts);
        let mut time = AccessTime {
            latency: latencies.shared,
            banks: wavefronts / rates.wavefronts,
            link: 0.0,
        };
        match (pattern.memory, role) {
            (Memory::Shared, Role::Atomic(plan)) => time = self.shared_atomic(plan, pattern, work),
            (Memory::Shared, _) => {
                work[Count::SharedWavefronts] += wavefronts;
                work[Count::IdealSharedWavefronts] += f64::from(pattern.ideal_wavefronts);
            }
            (Memory::Constant, _) => {
                work[Count::ConstantRequests] += 1.0;
                work[Count::ConstantReads] += wavefronts;
                time.banks = wavefronts / rates.constant_reads;
            }
            (Memory::Global | Memory::Local, _) => {
                let sectors_before = work.l2_sectors();
                time.latency = self.through_l1(role, pattern, line, outcome, work);
                time.link = (work.l2_sectors() - sectors_before) / rates.l2_sectors;
            }
        }
        if matches!(role, Role::Store(_)) {
            time.latency = 0.0;
        } else if pattern.memory == Memory::Global {
            work[Count::WaitingForMemory] += time.latency;
        }
        time
    }

    fn shared_atomic(&self, plan: AccessPlan, pattern: &Pattern, work: &mut Work) -> AccessTime {
        let latency = self.gpu.latency_cycles.shared;
        let rounds = if plan.is_increment {
            1.0
        } else {
            f64::from(pattern.collisions)
        };
        let mut passes = f64::from(pattern.wavefronts) + rounds - 1.0;
        let mut time = AccessTime {
            latency,
            ..AccessTime::default()
        };
        if plan.is_float {
            // Each round lets one lane through for each address, and reads the address again for the others.
            // Other warps make it fail about as often again.
            let rounds = 2.0 * rounds - 1.0;
            passes += SWAP_LOOP_PASSES * rounds;
            time.latency = rounds * 2.0 * latency;
            work[Count::Issued] += rounds * SWAP_LOOP_INSTRUCTIONS;
            work[Count::ThreadInstructions] += 16.0 * rounds * SWAP_LOOP_INSTRUCTIONS;
        }
        work[Count::SharedAtomicPasses] += passes;
        time.banks = passes / self.gpu.per_cycle.shared_atomics;
        time
    }

    fn reuse(&self, pattern: &Pattern, line: u64, is_write: bool) -> Reuse {
        if pattern.memory == Memory::Local {
            return Reuse::default();
        }
        let buffer = buffer_of(line);
        self.reuses
            .get(&Stream { buffer, is_write })
            .copied()
            .unwrap_or_default()
    }

    /// Gives the latency.
    fn through_l1(
        &self,
        role: Role,
        pattern: &Pattern,
        line: u64,
        outcome: Outcome,
        work: &mut Work,
    ) -> f64 {
        let latencies = &self.gpu.latency_cycles;
        let sectors = f64::from(pattern.sectors);
        work[Count::L1Wavefronts] += f64::from(pattern.wavefronts);
        work[Count::Sectors] += sectors;
        work[Count::IdealSectors] += f64::from(pattern.ideal_sectors);
        if pattern.memory == Memory::Local {
            work[Count::LocalSectors] += sectors;
        }
        if !matches!(role, Role::Load(_)) {
            self.write_back(self.reuse(pattern, line, true), outcome, work);
        }
        if matches!(role, Role::Store(_)) {
            work[Count::L1HitSectors] += sectors - f64::from(outcome.missed_sectors);
            work[Count::L2WriteLines] += pattern.lines.len() as f64;
            work[Count::L2WriteSectors] += sectors;
            return 0.0;
        }

        let reuse = self.reuse(pattern, line, false);
        let mut miss_rate = 1.0;
        if matches!(role, Role::Atomic(_)) {
            work[Count::L2AtomicSectors] += sectors;
        } else if outcome.missed_lines == 0 && !outcome.hit_in_flight {
            work[Count::L1HitSectors] += sectors;
            return latencies.l1;
        } else {
            miss_rate -= reuse.l1_inherited;
            let missed = miss_rate * f64::from(outcome.missed_sectors);
            work[Count::L1HitSectors] += sectors - missed;
            work[Count::L2ReadLines] += miss_rate * f64::from(outcome.missed_lines);
            work[Count::L2ReadSectors] += missed;
        }
        let bursts = dram_bursts(reuse, outcome);
        work[Count::DramBursts] += bursts;
        work[Count::DramReadBytes] += bursts * BURST_BYTES as f64;
        work[Count::L2MissedSectors] += (2.0 * bursts).min(outcome.missed_sectors.into());

        // The warp waits for its slowest line.
        let mut dram_rate = bursts.min(1.0);
        if outcome.new_bursts > 0 || outcome.hit_in_flight {
            let cold = if reuse.dram_share > 0.0 {
                self.first_wave_share
            } else {
                0.0
            };
            dram_rate = dram_rate.max(reuse.dram_share).max(cold);
        }
        let waits = (miss_rate * pattern.lines.len() as f64)
            .max(dram_rate)
            .min(1.0);
        latencies.l1
            + waits * (latencies.l2 - latencies.l1)
            + dram_rate * (latencies.dram - latencies.l2)
    }

    fn write_back(&self, reuse: Reuse, outcome: Outcome, work: &mut Work) {
        let bursts = dram_bursts(reuse, outcome);
        // DRAM takes only whole sectors, so the rest of one that is partly written is read first.
        let completed = bursts * reuse.partial_sectors;
        let sectors_in_burst = if reuse.partial_sectors > 0.5 {
            reuse.partial_sectors.max(1.0)
        } else {
            2.0
        };
        work[Count::DramBursts] += bursts + completed.min(bursts);
        work[Count::DramWriteBytes] += bursts * sectors_in_burst * SECTOR_BYTES as f64;
        work[Count::DramReadBytes] += completed * SECTOR_BYTES as f64;
    }
}

fn dram_bursts(reuse: Reuse, outcome: Outcome) -> f64 {
    f64::from(outcome.new_bursts) * reuse.dram_share
        + f64::from(outcome.stale_bursts) * reuse.stale_dram_share
}
