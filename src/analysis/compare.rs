//! Holds two traces of one kernel against each other: each thread's path, and the threads that ran together.
//!
//! A pair of values is always the first run's and then the second's.

use std::collections::BTreeMap;

use super::paths::{active_threads, thread_paths};
use crate::trace::{Block, Ending, Trace};

/// The first difference of each kind.
#[derive(Default)]
pub struct Differences {
    /// How many blocks both runs recorded. Only those are compared.
    pub blocks: u64,
    pub path: Option<Parting>,
    pub grouping: Option<Regrouped>,
    /// A warp that ran the same groups in another order: its block, and the site that each run took first.
    pub order: Option<(u64, [u32; 2])>,
}

/// One thread goes on to different statements in the two runs.
pub struct Parting {
    pub launch: usize,
    pub block: u64,
    pub thread: u32,
    /// The last site that it ran in both.
    pub after: Option<u32>,
    /// The next site in each, or `None` where the thread ended.
    pub next: [Option<u32>; 2],
}

/// One statement is run by different groups of threads in the two runs.
pub struct Regrouped {
    pub launch: usize,
    pub block: u64,
    pub site: u32,
    /// How often a warp started it in each.
    pub groups: [usize; 2],
}

pub fn differences(first: &Trace, second: &Trace) -> Differences {
    let mut found = Differences::default();
    for pair in common_blocks(first, second) {
        found.blocks += 1;
        found.path = found.path.or_else(|| pair.parting());
        if pair.both_finished() {
            found.grouping = found.grouping.or_else(|| pair.grouping_difference());
            found.order = found.order.or_else(|| pair.order_difference());
        }
    }
    found
}

/// One block, as each run recorded it.
struct BlockPair<'a> {
    launch: usize,
    first: &'a Block,
    second: &'a Block,
}

fn common_blocks<'a>(first: &'a Trace, second: &'a Trace) -> Vec<BlockPair<'a>> {
    let mut pairs = Vec::new();
    for (launch, (own, other)) in first.launches.iter().zip(&second.launches).enumerate() {
        for first in &own.blocks {
            if let Some(second) = other.blocks.iter().find(|block| block.index == first.index) {
                pairs.push(BlockPair {
                    launch,
                    first,
                    second,
                });
            }
        }
    }
    pairs
}

impl BlockPair<'_> {
    fn both_finished(&self) -> bool {
        self.first.ending == Ending::Finished && self.second.ending == Ending::Finished
    }

    fn parting(&self) -> Option<Parting> {
        let first_paths = thread_paths(self.first);
        let second_paths = thread_paths(self.second);
        for (thread, (first, second)) in first_paths.iter().zip(&second_paths).enumerate() {
            let common = first.iter().zip(second).take_while(|(a, b)| a == b).count();
            let next = [first.get(common).copied(), second.get(common).copied()];
            // In a recording that was cut short, a path that ends may only have been left unrecorded.
            let is_known = self.both_finished() || !next.contains(&None);
            if next[0] != next[1] && is_known {
                return Some(Parting {
                    launch: self.launch,
                    block: self.first.index,
                    thread: thread as u32,
                    after: first[..common].last().copied(),
                    next,
                });
            }
        }
        None
    }

    fn grouping_difference(&self) -> Option<Regrouped> {
        let first = groups_by_site(self.first);
        let second = groups_by_site(self.second);
        let steps = self.first.steps.iter().chain(&self.second.steps);
        let mut sites = steps.map(|step| step.site);
        let site = sites.find(|site| first.get(site) != second.get(site))?;
        Some(Regrouped {
            launch: self.launch,
            block: self.first.index,
            site,
            groups: [first, second].map(|groups| groups.get(&site).map_or(0, Vec::len)),
        })
    }

    fn order_difference(&self) -> Option<(u64, [u32; 2])> {
        for warp in 0..self.first.warps.len() as u32 {
            let mut sites = sites_of_warp(self.first, warp).zip(sites_of_warp(self.second, warp));
            if let Some((first, second)) = sites.find(|(first, second)| first != second) {
                return Some((self.first.index, [first, second]));
            }
        }
        None
    }
}

/// The groups of threads that ran each site, sorted. They are threads and not lanes, since a device may deal threads
/// out to lanes in another way.
fn groups_by_site(block: &Block) -> BTreeMap<u32, Vec<Vec<u32>>> {
    let mut sites: BTreeMap<u32, Vec<Vec<u32>>> = BTreeMap::new();
    for step in &block.steps {
        let group = active_threads(block, step).collect();
        sites.entry(step.site).or_default().push(group);
    }
    for groups in sites.values_mut() {
        groups.sort();
    }
    sites
}

fn sites_of_warp(block: &Block, warp: u32) -> impl Iterator<Item = u32> {
    let steps = block.steps.iter().filter(move |step| step.warp == warp);
    steps.map(|step| step.site)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{if_else, trace};

    fn against_if_else(change: impl FnOnce(&mut Block)) -> Differences {
        let mut changed = if_else();
        change(&mut changed);
        differences(&trace(if_else()), &trace(changed))
    }

    #[test]
    fn arms_that_run_in_the_other_order_differ_in_nothing_else() {
        let found = against_if_else(|block| block.steps.swap(1, 2));
        assert!(found.path.is_none() && found.grouping.is_none());
        assert_eq!(found.order, Some((0, [1, 2])));
    }

    #[test]
    fn lanes_that_do_not_rejoin_differ_in_grouping_but_not_in_path() {
        let found = against_if_else(|block| {
            block.steps.push(block.steps[3]);
            block.steps[3].mask = 0b0101;
            block.steps[4].mask = 0b1010;
        });
        let grouping = found.grouping.unwrap();
        assert!(found.path.is_none());
        assert_eq!(grouping.site, 3);
        assert_eq!(grouping.groups, [1, 2]);
    }

    #[test]
    fn a_thread_that_takes_the_other_arm_parts_after_the_test() {
        let found = against_if_else(|block| {
            block.steps[1].mask = 0b0001;
            block.steps[2].mask = 0b1110;
        });
        let parting = found.path.unwrap();
        assert_eq!(parting.thread, 2);
        assert_eq!(parting.after, Some(0));
        assert_eq!(parting.next, [Some(1), Some(2)]);
    }

    #[test]
    fn a_shorter_path_is_a_difference_only_if_its_block_finished() {
        let parts = |ending| {
            let found = against_if_else(|block| {
                block.steps.pop();
                block.ending = ending;
            });
            found.path.is_some()
        };
        assert!(parts(Ending::Finished));
        assert!(!parts(Ending::Cut));
    }
}
