//! Turns the steps of a block's warps into the path of each of its threads.

use crate::trace::{Block, Step, lanes};

/// The sites that each thread of a block ran, by its number in the block.
pub fn thread_paths(block: &Block) -> Vec<Vec<u32>> {
    let last_thread = block.warps.iter().flatten().max();
    let thread_count = last_thread.map_or(0, |&last| last as usize + 1);
    let mut paths = vec![Vec::new(); thread_count];
    for step in &block.steps {
        for thread in active_threads(block, step) {
            paths[thread as usize].push(step.site);
        }
    }
    paths
}

/// The threads that take a step, in the order of their lanes.
pub(super) fn active_threads(block: &Block, step: &Step) -> impl Iterator<Item = u32> {
    let threads = &block.warps[step.warp as usize];
    lanes(step.mask).map(|lane| threads[lane])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::if_else;

    #[test]
    fn a_path_belongs_to_the_thread_whichever_lane_it_is_in() {
        let mut block = if_else();
        block.warps[0] = vec![1, 0, 2, 3];
        let paths = thread_paths(&block);
        assert_eq!(paths, [[0, 2, 3], [0, 1, 3], [0, 1, 3], [0, 2, 3]]);
    }
}
