//! The blocks that wait to start, and the room that the multiprocessors have for them.

use std::collections::VecDeque;
use std::ops::Range;

use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::state::block::ResidentBlock;
use crate::sim::state::path::Direction;

/// However many multiprocessors the user asks for, no more blocks than this are ever resident.
const MAX_RESIDENT_BLOCKS: u64 = 1 << 20;

pub struct BlockQueue<'a> {
    launch: &'a PreparedLaunch<'a>,
    /// The blocks that have not started, numbered in the order in which they will.
    waiting: Range<u64>,
    /// One entry for each block that there is room for, naming its multiprocessor.
    free_places: VecDeque<u32>,
    /// Blocks that have ended, whose storage later ones take over.
    spare: Vec<ResidentBlock>,
    slots_made: usize,
}

impl<'a> BlockQueue<'a> {
    pub fn new(launch: &'a PreparedLaunch<'a>, blocks: Range<u64>) -> BlockQueue<'a> {
        let places_needed = (blocks.end - blocks.start).min(MAX_RESIDENT_BLOCKS);
        // Each multiprocessor gets one block before any gets a second.
        let free_places = (0..launch.blocks_per_multiprocessor)
            .flat_map(|_| 0..launch.arch.multiprocessors)
            .take(places_needed as usize)
            .collect();
        BlockQueue {
            launch,
            waiting: blocks,
            free_places,
            spare: Vec::new(),
            slots_made: 0,
        }
    }

    /// How many of the grid's blocks have started, with those that ran before this queue was made.
    pub fn started(&self) -> u64 {
        self.waiting.start
    }

    /// Starts the next block, if there is one and there is room for it.
    pub fn start_next(&mut self, direction: Direction) -> Option<ResidentBlock> {
        if self.waiting.is_empty() {
            return None;
        }
        let multiprocessor = self.free_places.pop_front()?;
        let grid = self.launch.shape.grid;
        let index = match direction {
            Direction::Forward => self.waiting.start,
            Direction::Backward => grid.count() - 1 - self.waiting.start,
        };
        self.waiting.start += 1;
        let mut block = self.spare.pop().unwrap_or_else(|| self.make_storage());
        block.start(index, grid.locate(index), multiprocessor);
        Some(block)
    }

    /// Frees the room of a block that has ended.
    pub fn retire(&mut self, block: ResidentBlock) {
        self.free_places.push_back(block.multiprocessor);
        self.spare.push(block);
    }

    fn make_storage(&mut self) -> ResidentBlock {
        let slot = self.slots_made;
        self.slots_made += 1;
        ResidentBlock::new(slot, &self.launch.block_template())
    }
}
