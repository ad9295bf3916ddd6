//! Sets of a block's threads.

use crate::arch::MAX_BLOCK_THREADS;
use crate::ir::optimize::BlockId;
use crate::sim::state::registers::{CHUNK_LANES, ChunkMask, chunk_lanes, each_lane, nonzero_lanes};
use crate::trace::first_lanes;

/// This engine runs only warps of one chunk.
pub const MAX_WARPS: usize = MAX_BLOCK_THREADS as usize / CHUNK_LANES;

/// One value for each warp of a block.
pub type PerWarp<T> = [T; MAX_WARPS];

/// Makes a value for each warp of `threads`, and for some others, in a loop that the compiler vectorises.
#[inline(always)]
pub fn each_warp(threads: &ThreadSet, value: impl Fn(usize) -> u32) -> PerWarp<u32> {
    /// Most blocks have no more warps than one vector holds.
    const FEW_WARPS: usize = 8;

    if threads.warps >> FEW_WARPS != 0 {
        return each_lane(value);
    }
    let mut values = [0; MAX_WARPS];
    for (warp, slot) in values[..FEW_WARPS].iter_mut().enumerate() {
        *slot = value(warp);
    }
    values
}

#[derive(Clone, Default, PartialEq)]
pub struct ThreadSet {
    masks: PerWarp<ChunkMask>,
    /// A bit for each warp whose mask is not empty.
    warps: u32,
    count: u32,
}

impl ThreadSet {
    /// The threads from 0 up to, but not including, `count`.
    pub fn first(count: usize) -> ThreadSet {
        let mut set = ThreadSet::default();
        for warp in 0..count.div_ceil(CHUNK_LANES) {
            set.insert(warp, first_lanes(count - warp * CHUNK_LANES) as ChunkMask);
        }
        set
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.warps == 0
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline(always)]
    pub fn warp_count(&self) -> u32 {
        self.warps.count_ones()
    }

    /// How many warps have threads in both sets.
    #[inline(always)]
    pub fn warps_shared_with(&self, other: &ThreadSet) -> u32 {
        (self.warps & other.warps).count_ones()
    }

    #[inline(always)]
    pub fn mask(&self, warp: usize) -> ChunkMask {
        self.masks[warp]
    }

    /// Becomes those threads of `whole` whose lanes `choose` gives for their warp.
    ///
    /// It works in place, since a vector copy of masks that have just been written one by one would stall.
    #[inline(always)]
    pub fn choose_from(&mut self, whole: &ThreadSet, choose: impl Fn(usize) -> ChunkMask) {
        self.masks = [0; MAX_WARPS];
        let mut warps = 0;
        let mut count = 0;
        for (warp, lanes) in whole.warps() {
            let chosen = lanes & choose(warp);
            self.masks[warp] = chosen;
            warps |= u32::from(chosen != 0) << warp;
            count += chosen.count_ones();
        }
        self.warps = warps;
        self.count = count;
    }

    /// Becomes those threads of `whole` that are not in `masks`.
    #[inline(always)]
    pub fn choose_outside(&mut self, whole: &ThreadSet, masks: &PerWarp<ChunkMask>) {
        let chosen = each_lane(|warp| whole.masks[warp] & !masks[warp]);
        self.masks = chosen;
        self.warps = nonzero_lanes(&chosen);
        self.count = 0;
        if self.warps != 0 {
            let counts = each_warp(whole, |warp| chosen[warp].count_ones());
            self.count = counts.into_iter().sum();
        }
    }

    /// Like [`ThreadSet::add`], but quicker, for threads of which it has none.
    #[inline(always)]
    pub fn add_others(&mut self, others: &ThreadSet) {
        self.masks = each_lane(|warp| self.masks[warp] | others.masks[warp]);
        self.warps |= others.warps;
        self.count += others.count;
    }

    /// Like [`ThreadSet::remove`], but quicker, for threads that it has.
    #[inline(always)]
    pub fn remove_own(&mut self, own: &ThreadSet) {
        self.masks = each_lane(|warp| self.masks[warp] & !own.masks[warp]);
        self.warps = nonzero_lanes(&self.masks);
        self.count -= own.count;
    }

    /// Each warp that has threads in the set, with its mask.
    #[inline(always)]
    pub fn warps(&self) -> impl Iterator<Item = (usize, ChunkMask)> {
        chunk_lanes(self.warps).map(|warp| (warp, self.masks[warp]))
    }

    /// Adds lanes of one warp.
    #[inline(always)]
    pub fn insert(&mut self, warp: usize, lanes: ChunkMask) {
        self.count += (lanes & !self.masks[warp]).count_ones();
        self.masks[warp] |= lanes;
        self.warps |= u32::from(lanes != 0) << warp;
    }

    #[inline(always)]
    pub fn add(&mut self, other: &ThreadSet) {
        for (warp, lanes) in other.warps() {
            self.insert(warp, lanes);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, other: &ThreadSet) {
        for (warp, lanes) in other.warps() {
            self.count -= (lanes & self.masks[warp]).count_ones();
            self.masks[warp] &= !lanes;
            self.warps &= !(u32::from(self.masks[warp] == 0) << warp);
        }
    }

    pub fn contains(&self, other: &ThreadSet) -> bool {
        let mut warps = other.warps();
        warps.all(|(warp, lanes)| lanes & !self.masks[warp] == 0)
    }
}

/// The threads that have branched ahead, by the basic block that they wait at. The lowest is last.
#[derive(Default)]
pub struct WaitingThreads(Vec<(BlockId, ThreadSet)>);

impl WaitingThreads {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn lowest(&self) -> Option<&(BlockId, ThreadSet)> {
        self.0.last()
    }

    #[inline(always)]
    pub fn remove_lowest(&mut self) {
        self.0.pop();
    }

    #[inline(always)]
    pub fn add(&mut self, target: BlockId, threads: &ThreadSet) {
        // Threads nearly always wait before all the others do.
        let index = self.0.iter().rposition(|(place, _)| *place >= target);
        if let Some(index) = index
            && self.0[index].0 == target
        {
            self.0[index].1.add_others(threads);
            return;
        }
        let index = index.map_or(0, |higher| higher + 1);
        self.0.push((target, threads.clone()));
        if index + 1 < self.0.len() {
            self.0[index..].rotate_right(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_keeps_count_of_its_threads_and_warps() {
        let mut set = ThreadSet::first(70);
        assert_eq!([set.count(), set.warp_count()], [70, 3]);
        set.remove(&ThreadSet::first(33));
        assert_eq!(Vec::from_iter(set.warps()), [(1, !1), (2, 0b11_1111)]);
        set.add(&ThreadSet::first(40));
        assert!(set == ThreadSet::first(70));
    }
}
