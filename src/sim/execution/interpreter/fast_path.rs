//! The interpreter's inner loop, for a path that nobody observes.
//!
//! It runs whole basic blocks, and takes only the common cases of their terminators. It leaves each other case
//! untouched for the general loop, which says what the instruction means and reports its faults.

use super::Interpreter;
use super::gather::{HALF_LANES, HalfChunk, are_evenly_spaced, each_half_lane, halves, halves_mut};
use crate::ir::Pc;
use crate::sim::execution::code::basic_block::{MemoryWord, Terminator, WORD_BYTES, WordAccess};
use crate::sim::memory::view::{GlobalView, MemoryView};
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, PerLane, RegisterChunk, WHOLE_CHUNK, chunk_lanes, each_lane,
    ones_if_active,
};

impl Interpreter<'_> {
    /// Runs from `pc`, and gives the place of an instruction that it has counted but not run.
    ///
    /// No loop goes round once the block has issued more than `turn_end` instructions.
    #[inline(always)]
    pub(super) fn run_fast_path(&mut self, mut pc: Pc, mask: ChunkMask, turn_end: u64) -> Pc {
        let code = &self.launch.code;
        let blocks = code.basic_blocks(self.warp.paths.is_empty());
        let budget = self.instructions_left(turn_end);
        let chunk = self.warp.registers.first_chunk();
        let memory = &mut self.memory;
        let mut statements = 0;
        let mut instructions = 0;
        loop {
            let block = &blocks[pc as usize];
            for routine in &code.routines[block.routines.clone()] {
                routine(chunk, &mask);
            }
            statements += u64::from(block.statements);
            instructions += u64::from(block.instructions);
            pc = block.end;

            let falls_through = match &block.terminator {
                &Terminator::Branch { test, target } => {
                    let staying = chunk.nonzero_lanes(test) & mask;
                    if staying == 0 {
                        pc = target;
                        continue;
                    }
                    staying == mask
                }
                &Terminator::Jump(target) if instructions <= budget || target > pc => {
                    pc = target;
                    continue;
                }
                Terminator::Load(access) => try_load(access, memory, chunk, mask),
                Terminator::Store(access) => {
                    let has_stored = try_store(access, memory, chunk, mask);
                    *self.memory_changes += u64::from(has_stored);
                    has_stored
                }
                Terminator::AtomicAdd(access) => {
                    let has_added = try_add(access, memory, chunk, mask);
                    let has_changed = has_added && chunk.nonzero_lanes(access.value) != 0;
                    *self.memory_changes += u64::from(has_changed);
                    has_added
                }
                Terminator::Jump(_) | Terminator::Other => false,
            };
            if !falls_through {
                break;
            }
            pc += 1;
        }
        self.totals.statements += statements;
        self.totals.instructions += instructions;
        self.totals.thread_instructions += instructions * u64::from(mask.count_ones());
        pc
    }

    /// How many more instructions the block may issue before its turn or its steps run out.
    #[inline(always)]
    fn instructions_left(&self, turn_end: u64) -> u64 {
        let max_steps = self.launch.limits.max_steps;
        let step_limit = max_steps.saturating_sub(*self.extra_steps);
        let limit = turn_end.min(step_limit);
        limit.saturating_sub(self.totals.instructions)
    }
}

/// Like each `try_` function here, it either does the whole access and gives true, or changes nothing.
#[inline(always)]
fn try_load(
    access: &WordAccess,
    memory: &MemoryView,
    chunk: &mut RegisterChunk,
    mask: ChunkMask,
) -> bool {
    let Some(source) = memory.bytes(&[], access.allocation) else {
        return false;
    };
    let array = access.array(source.bytes);
    let Some(values) = load_words(array, chunk.read(access.index), mask) else {
        return false;
    };
    chunk.write(access.value, mask, values);
    true
}

/// Gives `None` if an active lane's index is out of bounds.
#[inline(always)]
fn load_words(
    array: &[MemoryWord],
    indices: &PerLane<u32>,
    mask: ChunkMask,
) -> Option<PerLane<u32>> {
    let mut values = [0; CHUNK_LANES];
    if mask == WHOLE_CHUNK {
        for (half, values) in halves_mut(&mut values).iter_mut().enumerate() {
            load_half(array, &halves(indices)[half], values)?;
        }
    } else {
        for lane in chunk_lanes(mask) {
            values[lane] = u32::from_le_bytes(*array.get(indices[lane] as usize)?);
        }
    }
    Some(values)
}

#[inline(always)]
fn load_half(
    array: &[MemoryWord],
    indices: &HalfChunk<u32>,
    values: &mut HalfChunk<u32>,
) -> Option<()> {
    let from_first = array.get(indices[0] as usize..)?;
    // One comparison tells whether to test for a broadcast or for a row.
    let step = usize::from(indices[1] != indices[0]);
    if !are_evenly_spaced(indices, step) {
        for (lane, value) in values.iter_mut().enumerate() {
            *value = u32::from_le_bytes(*array.get(indices[lane] as usize)?);
        }
    } else if step == 0 {
        *values = [u32::from_le_bytes(*from_first.first()?); HALF_LANES];
    } else {
        let row = from_first.first_chunk::<HALF_LANES>()?;
        *values = each_half_lane(|lane| u32::from_le_bytes(row[lane]));
    }
    Some(())
}

#[inline(always)]
fn try_store(
    access: &WordAccess,
    memory: &mut MemoryView,
    chunk: &RegisterChunk,
    mask: ChunkMask,
) -> bool {
    let indices = chunk.read::<u32>(access.index);
    let values = chunk.read::<u32>(access.value);
    match memory.bytes_mut(&mut [], access.allocation) {
        Some(target) => try_store_words(access.array_mut(target.bytes), indices, values, mask),
        None => try_store_in_journal(access, &mut memory.global, indices, values, mask),
    }
}

#[inline(always)]
fn try_store_words(
    array: &mut [MemoryWord],
    indices: &PerLane<u32>,
    values: &PerLane<u32>,
    mask: ChunkMask,
) -> bool {
    if mask == WHOLE_CHUNK
        && are_evenly_spaced(indices, 1)
        && let Some(from_first) = array.get_mut(indices[0] as usize..)
        && let Some(row) = from_first.first_chunk_mut::<CHUNK_LANES>()
    {
        *row = each_lane(|lane| values[lane].to_le_bytes());
        return true;
    }
    if !are_in_bounds(indices, mask, array.len()) {
        return false;
    }
    for lane in chunk_lanes(mask) {
        array[indices[lane] as usize] = values[lane].to_le_bytes();
    }
    true
}

/// Takes only a store in which each half of the warp writes a row.
#[inline(always)]
fn try_store_in_journal(
    access: &WordAccess,
    global: &mut GlobalView,
    indices: &PerLane<u32>,
    values: &PerLane<u32>,
    mask: ChunkMask,
) -> bool {
    let GlobalView::Speculative { buffers, journal } = global else {
        return false;
    };
    let length = access.array(&buffers[access.allocation]).len();
    let is_row = |half: &HalfChunk<u32>| are_evenly_spaced(half, 1);
    let writes_rows = mask == WHOLE_CHUNK
        && are_in_bounds(indices, mask, length)
        && halves(indices).iter().all(is_row);
    if !writes_rows {
        return false;
    }
    let words = each_lane(|lane| values[lane].to_le_bytes());
    for (indices, row) in halves(indices).iter().zip(halves(&words)) {
        let offset = (access.words.start + indices[0] as usize) * WORD_BYTES;
        journal.write_bytes(access.allocation, offset, row.as_flattened());
    }
    true
}

#[inline(always)]
fn try_add(
    access: &WordAccess,
    memory: &mut MemoryView,
    chunk: &RegisterChunk,
    mask: ChunkMask,
) -> bool {
    let Some(target) = memory.bytes_mut(&mut [], access.allocation) else {
        return false;
    };
    let array = access.array_mut(target.bytes);
    let indices = chunk.read::<u32>(access.index);
    if mask != WHOLE_CHUNK || !are_in_bounds(indices, mask, array.len()) {
        return false;
    }
    let amounts = chunk.read::<u32>(access.value);
    for (lane, &index) in indices.iter().enumerate() {
        let word = &mut array[index as usize];
        let sum = u32::from_le_bytes(*word).wrapping_add(amounts[lane]);
        *word = sum.to_le_bytes();
    }
    true
}

#[inline(always)]
fn are_in_bounds(indices: &PerLane<u32>, mask: ChunkMask, length: usize) -> bool {
    let active = each_lane(|lane| indices[lane] & ones_if_active(mask, lane));
    let highest = active.into_iter().fold(0, u32::max);
    (highest as usize) < length
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    #[test]
    fn every_pattern_of_access_gives_the_results_and_counts_of_the_general_loop() {
        let source = "__global__ void k(int* in, int* out, int* bins) {
            __shared__ int tile[80];
            int t = threadIdx.x;
            int row = in[t], broadcast = in[t / 16], scattered = in[t * 7 % 80];
            tile[79 - t] = row + 100 * broadcast + 10000 * scattered;
            __syncthreads();
            for (int i = 0; i < t % 3; i++) tile[t] += in[i];
            out[t] = tile[t];
            atomicAdd(&bins[t % 4], t);
        }";
        let launch = TestLaunch::cuda(source).blocks_of(1, 80);
        let launch = launch.ints(0..80).zeros(80).zeros(4);
        let fast = launch.run();
        let general = launch.without_fast_paths().run();
        assert_eq!(fast.ints(1)[..3], [730_479, 660_478, 590_478]);
        assert_eq!(fast.ints(1), general.ints(1));
        assert_eq!(fast.ints(2), [760, 780, 800, 820]);
        assert_eq!(fast.outcome.totals, general.outcome.totals);
    }
}
