//! Estimates the registers of a thread, from the most values that are needed at one time.

use std::ops::RangeInclusive;

use super::code::{BlockId, Role};
use super::graph::Graph;

/// For the stack pointer, and for the values that the compiler's own ordering keeps a little longer.
const OVERHEAD: usize = 6;
const FEWEST: usize = 16;
const MOST: usize = 255;
/// With this many, every warp that a multiprocessor can hold fits. The compiler recomputes values to stay within it.
const FULL_OCCUPANCY: usize = 32;
const SQUEEZED: usize = 40;
/// An index is cheap to compute again, so no more words of them than this are kept.
const MOST_INDEX_WORDS: usize = 10;
/// Nor are more words of what was loaded, since the compiler moves a load nearer to its use.
const MOST_LOADED_WORDS: usize = 24;
const LOAD_WINDOWS: RangeInclusive<usize> = 8..=16;

pub struct Allocation {
    pub registers: u32,
    /// How many registers can be waiting for loads at once.
    pub load_window: usize,
}

pub fn allocate(graph: &Graph, loops: &[RangeInclusive<BlockId>]) -> Allocation {
    let needed = most_words_live(graph, loops) + OVERHEAD;
    let room = FULL_OCCUPANCY.saturating_sub(needed);
    let load_window = if needed > SQUEEZED {
        *LOAD_WINDOWS.end()
    } else {
        room.clamp(*LOAD_WINDOWS.start(), *LOAD_WINDOWS.end())
    };
    let live = graph
        .blocks
        .iter()
        .flat_map(|block| &block.access_instructions);
    let loaded_words: usize = live
        .map(|&id| usize::from(graph.instructions[id].words))
        .sum();
    let wanted = needed + loaded_words.min(load_window) / 2;
    let registers = if needed <= SQUEEZED {
        wanted.clamp(FEWEST, FULL_OCCUPANCY)
    } else {
        needed.min(MOST)
    };
    Allocation {
        registers: registers as u32,
        load_window,
    }
}

fn most_words_live(graph: &Graph, loops: &[RangeInclusive<BlockId>]) -> usize {
    // Number the instructions in the order of the code.
    let mut places = vec![0; graph.instructions.len()];
    let mut block_ends = Vec::new();
    let mut count = 0;
    for block in &graph.blocks {
        for &id in &block.instructions {
            places[id] = count;
            count += 1;
        }
        block_ends.push(count);
    }

    let in_order = || graph.blocks.iter().flat_map(|block| &block.instructions);
    let mut last_uses = places.clone();
    for &id in in_order() {
        let user = &graph.instructions[id];
        for &input in &user.inputs {
            let made_in = graph.instructions[input].block;
            let mut last_use = places[id];
            for blocks in loops.iter().filter(|blocks| blocks.contains(&user.block)) {
                let is_from_outside = made_in < *blocks.start() && user.role != Role::Merge;
                let is_carried_round = places[input] > places[id] && blocks.contains(&made_in);
                if is_from_outside || is_carried_round {
                    last_use = last_use.max(block_ends[*blocks.end()]);
                }
            }
            last_uses[input] = last_uses[input].max(last_use);
        }
    }

    // For each place, how the live words of computed values, of indices and of loaded values change there.
    let mut changes = vec![[0_i64; 3]; count + 1];
    for &id in in_order() {
        let instruction = &graph.instructions[id];
        // What all lanes share and no load gave lies in constant memory or in the warp's own registers.
        let is_loaded = matches!(instruction.role, Role::Load(_));
        if graph.facts[id].varies || is_loaded || instruction.mix.flops > 0.0 {
            let is_part_of_load =
                instruction.role == Role::Compute && instruction.mix.issued() == 0.0;
            let kind = match instruction.role {
                Role::Sum => 1,
                _ if is_loaded || is_part_of_load => 2,
                _ => 0,
            };
            changes[places[id]][kind] += i64::from(instruction.words);
            changes[last_uses[id]][kind] -= i64::from(instruction.words);
        }
    }
    let mut values = 0;
    let mut indices = 0;
    let mut loaded = 0;
    let mut most = 0;
    for [of_values, of_indices, of_loaded] in changes {
        values += of_values;
        indices += of_indices;
        loaded += of_loaded;
        let movable =
            (indices as usize).min(MOST_INDEX_WORDS) + (loaded as usize).min(MOST_LOADED_WORDS);
        most = most.max(values as usize + movable);
    }
    most
}
