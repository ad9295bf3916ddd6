//! Dynamic warp formation (Fung, Sham, Yuan and Aamodt, MICRO 2007), as a what-if: the threads of a block that wait at
//! one program counter are packed into new warps.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::trace::{Block, Ending, Mask, Step};

/// Which lane of a new warp a thread may be put in.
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

/// The block as it would run with its warps formed anew for each statement. All its steps are shown as one warp's.
///
/// `paths` are the sites that each thread runs, and `groups` the threads that wait together, in the order of issue.
pub fn form(
    block: &Block,
    paths: &[Vec<u32>],
    groups: &[Vec<usize>],
    warp_size: usize,
    packing: Packing,
) -> Block {
    let mut steps = Vec::new();
    let mut threads_of_steps = Vec::new();
    let mut statements_done = vec![0; paths.len()];
    for group in groups {
        for warp in pack(group, warp_size, packing) {
            let leader = group[0];
            steps.push(Step {
                warp: 0,
                site: paths[leader][statements_done[leader]],
                mask: warp.mask,
                idle: 0,
            });
            threads_of_steps.push(warp.threads);
        }
        for &thread in group {
            statements_done[thread] += 1;
        }
    }
    let lane_count = warp_size.min(paths.len()) as u32;
    Block {
        index: block.index,
        warps: vec![(0..lane_count).collect()],
        steps,
        idle: vec![Vec::new()],
        ending: match block.ending {
            Ending::Finished => Ending::Finished,
            Ending::Stopped | Ending::Cut => Ending::Cut,
        },
        formed: Some(threads_of_steps),
        ..Block::default()
    }
}

#[derive(Default)]
struct FormedWarp {
    mask: Mask,
    /// One for each lane in the mask.
    threads: Vec<u32>,
}

/// Queues each thread for a lane. Each warp then takes the next thread from every queue.
fn pack(group: &[usize], warp_size: usize, packing: Packing) -> Vec<FormedWarp> {
    let mut queues = vec![Vec::new(); warp_size];
    for (position, &thread) in group.iter().enumerate() {
        let lane = match packing {
            Packing::KeepLanes => thread % warp_size,
            Packing::AnyLane => position % warp_size,
        };
        queues[lane].push(thread as u32);
    }
    let mut warps = Vec::new();
    let longest_queue = queues.iter().map(Vec::len).max().unwrap_or(0);
    warps.resize_with(longest_queue, FormedWarp::default);
    for (lane, queue) in queues.into_iter().enumerate() {
        for (warp, thread) in warps.iter_mut().zip(queue) {
            warp.mask |= 1 << lane;
            warp.threads.push(thread);
        }
    }
    warps
}

/// The statements that a block would issue if lanes that have parted never ran together again.
pub fn issues_without_reconvergence(block: &Block, paths: &[Vec<u32>]) -> u64 {
    let of_warps = block
        .warps
        .iter()
        .map(|threads| distinct_prefixes(threads, paths));
    of_warps.sum()
}

/// Threads share an issue only while their paths have been the same, so each distinct prefix of a path is one issue.
fn distinct_prefixes(threads: &[u32], paths: &[Vec<u32>]) -> u64 {
    const ROOT: usize = 0;
    // A trie of the paths: from a node and a site to the next node.
    let mut edges: HashMap<(usize, u32), usize> = HashMap::new();
    for &thread in threads {
        let mut node = ROOT;
        for &site in &paths[thread as usize] {
            let unused_node = edges.len() + 1;
            node = *edges.entry((node, site)).or_insert(unused_node);
        }
    }
    edges.len() as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::if_else;
    use crate::analysis::thread_paths;

    fn packed(group: &[usize], packing: Packing) -> Vec<(Mask, Vec<u32>)> {
        let warps = pack(group, 4, packing).into_iter();
        warps.map(|warp| (warp.mask, warp.threads)).collect()
    }

    #[test]
    fn threads_that_need_the_same_lane_share_a_warp_only_if_they_may_move() {
        let group = [2, 4, 6];
        let kept = [(0b0101, vec![4, 2]), (0b0100, vec![6])];
        assert_eq!(packed(&group, Packing::KeepLanes), kept);
        assert_eq!(packed(&group, Packing::AnyLane), [(0b0111, vec![2, 4, 6])]);
    }

    #[test]
    fn without_reconvergence_the_code_after_a_branch_is_issued_for_each_arm() {
        let block = if_else();
        let issues = issues_without_reconvergence(&block, &thread_paths(&block));
        assert_eq!(issues, 5);
    }
}
