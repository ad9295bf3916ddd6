//! Dynamic warp formation (Fung, Sham, Yuan and Aamodt, MICRO 2007), as a what-if: the threads of a block that wait at
//! one program counter are packed into new warps.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::trace::{Block, Ending, Step};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Packing {
    /// A thread stays in its lane, where its registers are.
    KeepLanes,
    AnyLane,
}

/// Statements issued by a warp, under each way of handling divergence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct IssueCounts {
    pub no_reconvergence: u64,
    pub reconvergence: u64,
    pub formation_keeping_lanes: u64,
    pub formation_in_any_lane: u64,
}

/// `groups` are the threads that wait together, in the order of issue, and `paths` the sites that each thread runs.
pub fn form(
    block: &Block,
    paths: &[Vec<u32>],
    groups: &[Vec<usize>],
    warp_size: usize,
    packing: Packing,
) -> Block {
    let (mut steps, mut formed, mut done) = (Vec::new(), Vec::new(), vec![0; paths.len()]);
    for group in groups {
        let mut warps: Vec<Vec<(usize, u32)>> = Vec::new();
        let mut taken = vec![0; warp_size];
        for (order, &thread) in group.iter().enumerate() {
            let lane = if packing == Packing::KeepLanes {
                thread
            } else {
                order
            } % warp_size;
            warps.resize(warps.len().max(taken[lane] + 1), Vec::new());
            warps[taken[lane]].push((lane, thread as u32));
            taken[lane] += 1;
        }
        for mut warp in warps {
            warp.sort_unstable();
            steps.push(Step {
                warp: 0,
                site: paths[group[0]][done[group[0]]],
                mask: warp.iter().fold(0, |mask, (lane, _)| mask | 1 << lane),
                idle: 0,
            });
            formed.push(warp.into_iter().map(|(_, thread)| thread).collect());
        }
        group.iter().for_each(|&thread| done[thread] += 1);
    }
    let ending = if block.ending == Ending::Finished {
        Ending::Finished
    } else {
        Ending::Cut
    };
    let warps = vec![(0..warp_size.min(paths.len()) as u32).collect()];
    Block {
        index: block.index,
        warps,
        steps,
        idle: vec![Vec::new()],
        ending,
        formed: Some(formed),
        ..Block::default()
    }
}

/// Without reconvergence lanes that have parted never share an issue again, so each distinct start of a path is one.
pub fn issues_without_reconvergence(block: &Block, paths: &[Vec<u32>]) -> u64 {
    let starts = |threads: &Vec<u32>| {
        let mut tree: HashMap<(usize, u32), usize> = HashMap::new();
        for &thread in threads {
            paths[thread as usize].iter().fold(0, |node, &site| {
                let fresh = tree.len() + 1;
                *tree.entry((node, site)).or_insert(fresh)
            });
        }
        tree.len() as u64
    };
    block.warps.iter().map(starts).sum()
}
