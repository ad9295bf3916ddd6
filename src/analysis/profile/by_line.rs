//! Sums a trace's counters by source line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::trace::{Counters, Launch, Mask, SiteKind, Trace, lanes};

/// What a profile of no launches divides by.
const USUAL_WARP_SIZE: u32 = 32;
const MAX_WARP_SIZE: usize = Mask::BITS as usize;

pub struct Profile {
    /// By file and line.
    pub lines: BTreeMap<(u32, u32), Counters>,
    pub total: Counters,
    pub warp_size: u32,
    /// False for a device's trace, whose masks tell nothing of instructions or memory.
    pub is_whole: bool,
    /// The blocks that were counted, and all that there are.
    pub blocks: (u64, u64),
    /// Whether `regroup` would take any of the launches.
    pub can_regroup: bool,
}

impl Profile {
    pub fn of(trace: &Trace) -> Profile {
        Profile::of_launches(trace, &trace.launches)
    }

    /// The sum over some of the trace's launches.
    pub fn of_launches(trace: &Trace, launches: &[Launch]) -> Profile {
        let first = launches.first();
        let mut profile = Profile {
            lines: BTreeMap::new(),
            total: Counters::default(),
            warp_size: first.map_or(USUAL_WARP_SIZE, |launch| launch.warp_size),
            is_whole: launches.iter().all(|launch| launch.costs.is_some()),
            blocks: (0, 0),
            can_regroup: false,
        };
        for launch in launches {
            if let Some(costs) = &launch.costs {
                profile.add_sites(trace, &costs.sites);
                profile.add_blocks(launch, costs.blocks);
                profile.can_regroup |= costs.can_regroup;
            } else {
                profile.add_sites(trace, &counters_from_masks(trace, launch));
                profile.add_blocks(launch, launch.blocks.len() as u64);
            }
        }
        profile
    }

    fn add_sites(&mut self, trace: &Trace, by_site: &[Counters]) {
        for (site, &counters) in trace.sites.iter().zip(by_site) {
            if counters.executions > 0 {
                *self.lines.entry((site.file, site.line)).or_default() += counters;
                self.total += counters;
            }
        }
    }

    fn add_blocks(&mut self, launch: &Launch, counted_in_launch: u64) {
        let (counted, all) = &mut self.blocks;
        *counted = counted.saturating_add(counted_in_launch);
        *all = all.saturating_add(launch.shape.grid.count());
    }

    /// The share of lanes that were active, over all lines.
    pub fn efficiency(&self) -> f64 {
        self.total.efficiency(self.warp_size)
    }

    /// At most `count` lines, the heaviest first.
    pub fn costliest(&self, count: usize) -> Vec<((u32, u32), Counters)> {
        let mut lines = Vec::from_iter(self.lines.clone());
        lines.sort_by_key(|(_, counters)| Reverse(counters.weight()));
        lines.truncate(count);
        lines
    }
}

/// What the steps alone tell of each site. A branch diverged if its lanes went on to different statements.
fn counters_from_masks(trace: &Trace, launch: &Launch) -> Vec<Counters> {
    let mut by_site = vec![Counters::default(); trace.sites.len()];
    for block in &launch.blocks {
        // Walking backwards keeps at hand the site that each lane of each warp runs next.
        let mut next_sites = vec![[None; MAX_WARP_SIZE]; block.warps.len()];
        for step in block.steps.iter().rev() {
            let next_site = &mut next_sites[step.warp as usize];
            let counters = &mut by_site[step.site as usize];
            counters.executions += 1;
            counters.threads += u64::from(step.mask.count_ones());
            let kind = trace.sites[step.site as usize].kind;
            if matches!(kind, SiteKind::If | SiteKind::LoopTest | SiteKind::Switch) {
                let first_lane = step.mask.trailing_zeros() as usize;
                let diverged =
                    lanes(step.mask).any(|lane| next_site[lane] != next_site[first_lane]);
                counters.branches += 1;
                counters.divergent_branches += u64::from(diverged);
            }
            for lane in lanes(step.mask) {
                next_site[lane] = Some(step.site);
            }
        }
    }
    by_site
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{ALL_LANES, IF_SITE, block, if_else, trace};

    #[test]
    fn masks_alone_give_the_efficiency_and_the_divergent_branches() {
        let profile = Profile::of(&trace(if_else()));
        assert!(!profile.is_whole);
        assert_eq!(profile.efficiency(), 0.75);
        assert_eq!(profile.lines[&(0, IF_SITE)].divergent_branches, 1);
    }

    #[test]
    fn warps_that_disagree_with_each_other_do_not_diverge() {
        let profile = Profile::of(&trace(block(&[
            (0, IF_SITE, ALL_LANES),
            (1, IF_SITE, ALL_LANES),
            (0, 1, ALL_LANES),
            (1, 2, ALL_LANES),
        ])));
        assert_eq!(profile.total.branches, 2);
        assert_eq!(profile.total.divergent_branches, 0);
    }
}
