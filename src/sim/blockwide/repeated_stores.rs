//! Notes where threads store one value to one place in no fixed order.
//!
//! That changes no result, but the checks warn of it, with the first example of the threads that are farthest apart.
//! So they must hear of the blocks up to the first example of each kind.

use rustc_hash::FxHashMap;

use super::memory::stamps::{Hazards, STORES_OF_SEVERAL_WARPS};
use crate::sim::memory::pointer::AllocationId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Between {
    Lanes,
    Warps,
    Blocks,
}

/// For each allocation and kind, a block by which there has been an example.
#[derive(Default)]
pub struct RepeatedStores(FxHashMap<(AllocationId, Between), u64>);

impl RepeatedStores {
    pub fn note_in_block(&mut self, allocation: AllocationId, hazards: Hazards, block: u64) {
        let between = if hazards & STORES_OF_SEVERAL_WARPS != 0 {
            Between::Warps
        } else {
            Between::Lanes
        };
        self.note((allocation, between), block);
    }

    /// Neither of the two blocks comes after `last_block`.
    pub fn note_between_blocks(&mut self, allocation: AllocationId, last_block: u64) {
        self.note((allocation, Between::Blocks), last_block);
    }

    pub fn merge(&mut self, other: RepeatedStores) {
        for (kind, block) in other.0 {
            self.note(kind, block);
        }
    }

    /// How many of the grid's first blocks hold an example of every kind.
    pub fn blocks_to_check(&self) -> u64 {
        self.0.values().max().map_or(0, |last| last + 1)
    }

    fn note(&mut self, kind: (AllocationId, Between), block: u64) {
        let first = self.0.entry(kind).or_insert(block);
        *first = block.min(*first);
    }
}
