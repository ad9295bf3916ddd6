//! Sorts the events of a block by warp, so that a cursor finds a warp's own with a binary search.

use std::collections::HashMap;

use super::block::Block;
use super::program::Site;

/// One warp's part in each of its block's lists, as indices into them, in order.
#[derive(Clone, Default)]
pub struct WarpIndex {
    pub steps: Vec<u32>,
    /// The steps in which it comes to a barrier.
    pub barriers: Vec<u32>,
    pub accesses: Vec<u32>,
    pub exchanges: Vec<u32>,
    /// By variable.
    pub writes: HashMap<u32, Vec<u32>>,
}

/// An index for each of the block's warps.
pub fn index_warps(block: &Block, sites: &[Site]) -> Vec<WarpIndex> {
    let mut warps = vec![WarpIndex::default(); block.warps.len()];
    for (step, number) in block.steps.iter().zip(0..) {
        let warp = &mut warps[step.warp as usize];
        warp.steps.push(number);
        if sites[step.site as usize].is_barrier {
            warp.barriers.push(number);
        }
    }
    let warp_of = |step: u32| block.steps[step as usize].warp as usize;
    for (write, number) in block.writes.iter().flatten().zip(0..) {
        let writes = &mut warps[warp_of(write.step)].writes;
        writes.entry(write.variable).or_default().push(number);
    }
    if let Some(detail) = &block.detail {
        for (access, number) in detail.accesses.iter().zip(0..) {
            warps[warp_of(access.step)].accesses.push(number);
        }
        for (exchange, number) in detail.exchanges.iter().zip(0..) {
            warps[warp_of(exchange.step)].exchanges.push(number);
        }
    }
    warps
}
