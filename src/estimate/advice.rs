//! Decides what to try next, from what bounds a launch and what its costliest lines waste.

use super::gpu::GpuModel;
use super::lines::{LineTime, busiest_pipe};
use super::waves::{Bound, Limit, Residency};
use super::work::{Count, Unit, Work};
use crate::arch::Shape;

/// A limit is worth advice if it is at least this share of the tightest.
const NEAR_LIMIT: f64 = 0.6;
const MOST_ADVICE: usize = 3;
/// An access is wasteful if it costs this many times what it might.
const WASTEFUL: f64 = 1.5;
/// A line is worth naming if it has this share of the time.
const NOTABLE_LINE: f64 = 0.1;
const LOW_OCCUPANCY: f64 = 0.5;
const SMALL_BLOCK_THREADS: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// `waste` is how many times the sectors that it needs a line moves.
    Coalesce {
        line: u32,
        waste: f64,
    },
    AvoidBankConflicts {
        line: u32,
        ways: f64,
    },
    KeepArrayInRegisters {
        line: u32,
    },
    ReadConstantsTogether {
        line: u32,
        addresses: f64,
    },
    /// `reads` is how often each byte from DRAM passes through L1.
    TileInSharedMemory {
        line: u32,
        reads: f64,
    },
    TileInRegisters {
        line: u32,
    },
    MoveFewerBytes,
    UseFloats {
        line: u32,
    },
    AvoidSlowFunctions {
        line: u32,
    },
    /// `active` is the share of lanes that take part in an instruction.
    KeepLanesTogether {
        line: u32,
        active: f64,
    },
    IssueFewerInstructions {
        line: u32,
    },
    CombineAtomics {
        line: u32,
    },
    SpreadSharedAtomics {
        line: u32,
    },
    MoreBlocks {
        blocks: u64,
        multiprocessors: u64,
    },
    /// `filled` is the share of the GPU's room for warps that the launch takes.
    MoreThreads {
        filled: f64,
    },
    RaiseOccupancy {
        occupancy: f64,
        limited_by: &'static str,
    },
    OverlapLoads {
        line: u32,
    },
    ShortenChain {
        line: u32,
    },
    LargerBlocks {
        threads: u64,
    },
    MoreWorkPerThread,
    MoreWorkPerLaunch,
}

/// What advice is drawn from.
pub struct Facts<'a> {
    pub shape: Shape,
    pub bound_by: Bound,
    pub limits: &'a [Limit],
    pub lines: &'a [LineTime],
    pub residency: &'a Residency,
    pub work: &'a Work,
}

pub fn advise(gpu: &GpuModel, facts: &Facts) -> Vec<Advice> {
    let mut bounds = vec![facts.bound_by];
    if facts.bound_by != Bound::Launch {
        let near = NEAR_LIMIT * facts.limits[0].microseconds;
        let near_limits = facts
            .limits
            .iter()
            .filter(|limit| limit.microseconds >= near);
        bounds.extend(near_limits.map(|limit| limit.bound));
    }
    let mut advice = Vec::new();
    for each in bounds
        .into_iter()
        .filter_map(|bound| facts.advice_for(gpu, bound))
    {
        let is_new =
            |known: &Advice| std::mem::discriminant(known) != std::mem::discriminant(&each);
        if advice.len() < MOST_ADVICE && advice.iter().all(is_new) {
            advice.push(each);
        }
    }
    advice
}

impl Facts<'_> {
    fn advice_for(&self, gpu: &GpuModel, bound: Bound) -> Option<Advice> {
        match bound {
            Bound::Dram => self.wasted_sectors().or(Some(Advice::MoveFewerBytes)),
            Bound::L2 | Bound::L1 => self
                .local_array()
                .or(self.wasted_sectors())
                .or(self.repeated_reads()),
            Bound::SharedMemory => self.bank_conflicts().or(self.shared_reads()),
            Bound::ConstantMemory => {
                let (line, addresses) =
                    self.most_wasteful(Count::ConstantReads, Count::ConstantRequests)?;
                Some(Advice::ReadConstantsTogether { line, addresses })
            }
            Bound::Arithmetic => self.arithmetic(gpu),
            Bound::Latency => self.latency(),
            Bound::Atomics => self.atomics(),
            Bound::TooFewBlocks => Some(Advice::MoreBlocks {
                blocks: self.residency.blocks,
                multiprocessors: self.residency.multiprocessors,
            }),
            Bound::Launch => Some(self.launch(gpu)),
        }
    }

    fn line_with_most(&self, count: Count) -> Option<&LineTime> {
        let lines = self.lines.iter().filter(|line| line.work[count] > 0.0);
        lines.max_by(|a, b| a.work[count].total_cmp(&b.work[count]))
    }

    /// The line with the most `cost` beyond its `ideal`, and their ratio, if the launch as a whole is wasteful.
    fn most_wasteful(&self, cost: Count, ideal: Count) -> Option<(u32, f64)> {
        if self.work[cost] <= WASTEFUL * self.work[ideal] {
            return None;
        }
        let excess = |line: &LineTime| line.work[cost] - line.work[ideal];
        let line = self
            .lines
            .iter()
            .max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
        Some((line.line, line.work[cost] / line.work[ideal].max(1.0)))
    }

    fn wasted_sectors(&self) -> Option<Advice> {
        let (line, waste) = self.most_wasteful(Count::Sectors, Count::IdealSectors)?;
        Some(Advice::Coalesce { line, waste })
    }

    fn bank_conflicts(&self) -> Option<Advice> {
        let (line, ways) =
            self.most_wasteful(Count::SharedWavefronts, Count::IdealSharedWavefronts)?;
        Some(Advice::AvoidBankConflicts { line, ways })
    }

    fn local_array(&self) -> Option<Advice> {
        let line = self.line_with_most(Count::LocalSectors)?.line;
        let is_most = self.work[Count::LocalSectors] > self.work[Count::Sectors] / 2.0;
        is_most.then_some(Advice::KeepArrayInRegisters { line })
    }

    fn repeated_reads(&self) -> Option<Advice> {
        let line = self.line_with_most(Count::Sectors)?.line;
        let reads = self.work[Count::Sectors] / (2.0 * self.work[Count::DramBursts]).max(1.0);
        (reads > 2.0 * WASTEFUL).then_some(Advice::TileInSharedMemory { line, reads })
    }

    fn shared_reads(&self) -> Option<Advice> {
        let line = self.line_with_most(Count::SharedWavefronts)?.line;
        Some(Advice::TileInRegisters { line })
    }

    fn arithmetic(&self, gpu: &GpuModel) -> Option<Advice> {
        let line_with_most = |count| Some(self.line_with_most(count)?.line);
        let pipe = busiest_pipe(gpu, self.work);
        let is_near =
            |unit| self.work.cycles(unit, gpu) >= NEAR_LIMIT * self.work.cycles(pipe, gpu);
        // Conversions to and from `double` take the special pipe.
        if is_near(Unit::DoublePipe)
            || (is_near(Unit::SpecialPipe) && self.work[Count::Double] > 0.0)
        {
            return Some(Advice::UseFloats {
                line: line_with_most(Count::Double)?,
            });
        }
        if is_near(Unit::SpecialPipe) {
            return Some(Advice::AvoidSlowFunctions {
                line: line_with_most(Count::Special)?,
            });
        }
        let costliest = self.line_with_most(Count::Issued)?;
        let lanes = f64::from(gpu.machine().warp_size);
        let active =
            costliest.work[Count::ThreadInstructions] / (lanes * costliest.work[Count::Issued]);
        let line = costliest.line;
        if active * WASTEFUL < 1.0 {
            return Some(Advice::KeepLanesTogether { line, active });
        }
        Some(Advice::IssueFewerInstructions { line })
    }

    fn latency(&self) -> Option<Advice> {
        let residency = self.residency;
        let filled = residency.waves() * residency.occupancy;
        if residency.waves() < 1.0 && filled < LOW_OCCUPANCY {
            return Some(Advice::MoreThreads { filled });
        }
        if residency.occupancy <= LOW_OCCUPANCY {
            return Some(Advice::RaiseOccupancy {
                occupancy: residency.occupancy,
                limited_by: residency.limited_by,
            });
        }
        if self.work[Count::WaitingForMemory] > self.work[Count::Waiting] / 2.0 {
            let line = self.line_with_most(Count::WaitingForMemory)?.line;
            return Some(Advice::OverlapLoads { line });
        }
        let line = self.line_with_most(Count::Waiting)?.line;
        Some(Advice::ShortenChain { line })
    }

    fn atomics(&self) -> Option<Advice> {
        let whole: f64 = self.lines.iter().map(|line| line.microseconds).sum();
        let is_blamed = |line: &&LineTime| {
            line.bound == Bound::Atomics && line.microseconds >= NOTABLE_LINE * whole
        };
        let costliest = self.lines.iter().find(is_blamed)?;
        let line = costliest.line;
        if costliest.work[Count::L2AtomicSectors] > 0.0 {
            Some(Advice::CombineAtomics { line })
        } else {
            Some(Advice::SpreadSharedAtomics { line })
        }
    }

    fn launch(&self, gpu: &GpuModel) -> Advice {
        let threads = self.shape.block.count();
        let starting_blocks = gpu.nanoseconds.block * self.residency.blocks as f64;
        if starting_blocks < gpu.nanoseconds.launch {
            Advice::MoreWorkPerLaunch
        } else if threads < SMALL_BLOCK_THREADS {
            Advice::LargerBlocks { threads }
        } else {
            Advice::MoreWorkPerThread
        }
    }
}
