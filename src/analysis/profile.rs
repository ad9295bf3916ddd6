//! Cost by line.

use std::collections::BTreeMap;

pub use super::advice::{advice, spread_divergence};
use crate::trace::{Counters, Launch, SiteKind, Trace, lanes};

pub struct Profile {
    /// By file and line.
    pub lines: BTreeMap<(u32, u32), Counters>,
    pub total: Counters,
    pub warp_size: u32,
    /// False for a device's trace, whose masks tell nothing of instructions or memory.
    pub is_whole: bool,
    /// The blocks that were counted, and all that there are.
    pub blocks: (u64, u64),
}

impl std::ops::AddAssign for Counters {
    fn add_assign(&mut self, other: Counters) {
        let sums = [
            (&mut self.executions, other.executions),
            (&mut self.threads, other.threads),
            (&mut self.instructions, other.instructions),
            (&mut self.thread_instructions, other.thread_instructions),
            (&mut self.branches, other.branches),
            (&mut self.divergent_branches, other.divergent_branches),
            (&mut self.atomics, other.atomics),
        ];
        sums.into_iter()
            .for_each(|(sum, more)| *sum = sum.saturating_add(more));
        self.global_load += other.global_load;
        self.global_store += other.global_store;
        self.shared_load += other.shared_load;
        self.shared_store += other.shared_store;
    }
}

impl Counters {
    pub fn active_threads(&self) -> f64 {
        self.threads as f64 / self.executions.max(1) as f64
    }

    /// The share of lanes that were active: by instruction, or by statement where only masks are known.
    pub fn efficiency(&self, warp_size: u32) -> f64 {
        let active = if self.instructions > 0 {
            self.thread_instructions as f64 / self.instructions as f64
        } else {
            self.active_threads()
        };
        active / f64::from(warp_size)
    }

    pub fn branch_efficiency(&self) -> f64 {
        1.0 - self.divergent_branches as f64 / self.branches.max(1) as f64
    }

    pub fn sectors(&self) -> u64 {
        self.global_load.cost.saturating_add(self.global_store.cost)
    }

    pub fn wavefronts(&self) -> u64 {
        self.shared_load.cost.saturating_add(self.shared_store.cost)
    }

    pub fn bank_conflicts(&self) -> u64 {
        self.shared_load
            .excess()
            .saturating_add(self.shared_store.excess())
    }

    /// One number to rank lines by. A sector counts as two instructions, and a wavefront as one.
    pub fn weight(&self) -> u64 {
        self.instructions
            .max(self.executions)
            .saturating_add(self.sectors().saturating_mul(2))
            .saturating_add(self.wavefronts())
            .saturating_add(self.atomics.saturating_mul(4))
    }
}

impl Profile {
    pub fn of(trace: &Trace) -> Profile {
        Profile::of_launches(trace, &trace.launches)
    }

    pub fn of_launches(trace: &Trace, launches: &[Launch]) -> Profile {
        let warp_size = launches.first().map_or(32, |launch| launch.warp_size);
        let is_whole = launches.iter().all(|launch| launch.costs.is_some());
        let mut profile = Profile {
            lines: BTreeMap::new(),
            total: Counters::default(),
            warp_size,
            is_whole,
            blocks: (0, 0),
        };
        for launch in launches {
            let (blocks, counters) = match &launch.costs {
                Some(costs) => (costs.blocks, costs.sites.clone()),
                None => (launch.blocks.len() as u64, from_masks(trace, launch)),
            };
            profile.blocks = (
                profile.blocks.0.saturating_add(blocks),
                profile.blocks.1.saturating_add(launch.shape.grid.count()),
            );
            for (site, counters) in trace
                .sites
                .iter()
                .zip(counters)
                .filter(|(_, counters)| counters.executions > 0)
            {
                *profile.lines.entry((site.file, site.line)).or_default() += counters;
                profile.total += counters;
            }
        }
        profile
    }

    pub fn efficiency(&self) -> f64 {
        self.total.efficiency(self.warp_size)
    }

    /// A total by the name that lessons and budgets use.
    pub fn figure(&self, name: &str) -> Option<u64> {
        let total = &self.total;
        Some(match name {
            "instructions" => total.instructions,
            "statements" => total.executions,
            "divergent-branches" => total.divergent_branches,
            "total-sectors" => total.sectors(),
            "total-wavefronts" => total.wavefronts(),
            "bank-conflicts" => total.bank_conflicts(),
            "atomics" => total.atomics,
            "idle-percent" => (100.0 * (1.0 - self.efficiency())).round() as u64,
            _ => return None,
        })
    }

    pub fn costliest(&self, count: usize) -> Vec<((u32, u32), Counters)> {
        let mut lines: Vec<_> = self
            .lines
            .iter()
            .map(|(place, counters)| (*place, *counters))
            .collect();
        lines.sort_by_key(|(_, counters)| std::cmp::Reverse(counters.weight()));
        lines.truncate(count);
        lines
    }
}

/// A branch diverged if its lanes went on to different statements.
fn from_masks(trace: &Trace, launch: &Launch) -> Vec<Counters> {
    let mut sites = vec![Counters::default(); trace.sites.len()];
    for block in &launch.blocks {
        let mut next = vec![[None; 64]; block.warps.len()];
        for step in block.steps.iter().rev() {
            let (counters, next) = (
                &mut sites[step.site as usize],
                &mut next[step.warp as usize],
            );
            counters.executions += 1;
            counters.threads += u64::from(step.mask.count_ones());
            if matches!(
                trace.sites[step.site as usize].kind,
                SiteKind::If | SiteKind::LoopTest | SiteKind::Switch
            ) {
                counters.branches += 1;
                counters.divergent_branches += u64::from(
                    lanes(step.mask)
                        .any(|lane| next[lane] != next[step.mask.trailing_zeros() as usize]),
                );
            }
            lanes(step.mask).for_each(|lane| next[lane] = Some(step.site));
        }
    }
    sites
}
