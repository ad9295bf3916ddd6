//! Holds two traces of one kernel against each other: each thread's path, and the threads that ran together.

use std::collections::BTreeMap;

use super::thread_paths;
use crate::trace::{Block, Ending, Trace, lanes};

/// One thread goes on to different statements in the two runs.
pub struct Parting {
    pub launch: usize,
    pub block: u64,
    pub thread: u32,
    /// The last site that both ran, and the next in each.
    pub after: Option<u32>,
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

#[derive(Default)]
pub struct Differences {
    pub blocks: u64,
    pub path: Option<Parting>,
    pub grouping: Option<Regrouped>,
    /// A warp that ran the same groups in another order: its block, and the site that each run took first.
    pub order: Option<(u64, [u32; 2])>,
}

/// The first difference of each kind, in the blocks that both recorded.
pub fn differences(first: &Trace, second: &Trace) -> Differences {
    let mut found = Differences::default();
    for (launch, (own, other)) in first.launches.iter().zip(&second.launches).enumerate() {
        for (a, b) in own
            .blocks
            .iter()
            .filter_map(|a| Some((a, other.blocks.iter().find(|b| b.index == a.index)?)))
        {
            found.blocks += 1;
            let is_whole = a.ending == Ending::Finished && b.ending == Ending::Finished;
            found.path = found.path.or_else(|| parting(launch, [a, b], is_whole));
            if is_whole {
                found.grouping = found.grouping.or_else(|| regrouped(launch, [a, b]));
                found.order = found.order.or_else(|| reordered([a, b]));
            }
        }
    }
    found
}

fn parting(launch: usize, blocks: [&Block; 2], is_whole: bool) -> Option<Parting> {
    let [own, other] = blocks.map(thread_paths);
    own.iter()
        .zip(&other)
        .zip(0..)
        .find_map(|((a, b), thread)| {
            let common = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            let next = [a.get(common).copied(), b.get(common).copied()];
            let after = common.checked_sub(1).map(|last| a[last]);
            (next[0] != next[1] && (is_whole || !next.contains(&None))).then_some(Parting {
                launch,
                block: blocks[0].index,
                thread,
                after,
                next,
            })
        })
}

/// Threads are compared, not lanes, since a device may deal them out differently.
fn regrouped(launch: usize, blocks: [&Block; 2]) -> Option<Regrouped> {
    let [own, other] = blocks.map(|block| {
        let mut sites: BTreeMap<u32, Vec<Vec<u32>>> = BTreeMap::new();
        for step in &block.steps {
            sites.entry(step.site).or_default().push(
                lanes(step.mask)
                    .map(|lane| block.warps[step.warp as usize][lane])
                    .collect(),
            );
        }
        sites.values_mut().for_each(|groups| groups.sort());
        sites
    });
    let site = blocks
        .iter()
        .flat_map(|block| &block.steps)
        .map(|step| step.site)
        .find(|site| own.get(site) != other.get(site))?;
    Some(Regrouped {
        launch,
        block: blocks[0].index,
        site,
        groups: [&own, &other].map(|sites| sites.get(&site).map_or(0, Vec::len)),
    })
}

fn reordered(blocks: [&Block; 2]) -> Option<(u64, [u32; 2])> {
    (0..blocks[0].warps.len() as u32).find_map(|warp| {
        let [own, other] = blocks.map(|block| {
            block
                .steps
                .iter()
                .filter(move |step| step.warp == warp)
                .map(|step| step.site)
        });
        own.zip(other)
            .find(|(a, b)| a != b)
            .map(|(a, b)| (blocks[0].index, [a, b]))
    })
}
