//! Moves one scalar for each lane of a chunk between memory and a register, in bulk where the offsets allow.
//!
//! `SIZE` is the scalar's size in memory. Each lane adds `lane * lane_stride` to its offset, to reach its own copy of
//! private memory.
//!
//! Hot loops here count their lanes by hand. `zip` and `copy_from_slice` are inlined only by link-time optimisation.

use wide::u32x4;

use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, LaneBits, PerLane, chunk_lanes, each_lane,
};

/// Patterns are sought in each half of a chunk, because in a block 16 threads wide each half is one row of a tile.
pub const HALVES: usize = 2;
pub const HALF_LANES: usize = CHUNK_LANES / HALVES;

pub const WHOLE_HALF: ChunkMask = (1 << HALF_LANES) - 1;

pub type HalfChunk<T> = [T; HALF_LANES];

#[inline(always)]
pub fn halves<T>(values: &PerLane<T>) -> &[HalfChunk<T>] {
    values.as_chunks().0
}

#[inline(always)]
pub fn halves_mut<T>(values: &mut PerLane<T>) -> &mut [HalfChunk<T>] {
    values.as_chunks_mut().0
}

/// Makes a value for each lane of half a chunk.
#[inline(always)]
pub fn each_half_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> HalfChunk<T> {
    let mut values = [T::default(); HALF_LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// Takes `new` for the lanes of a half that are in `mask`, and `old` for the others.
#[inline(always)]
pub fn blend_half(mask: ChunkMask, new: HalfChunk<u32>, old: HalfChunk<u32>) -> HalfChunk<u32> {
    if mask & WHOLE_HALF == WHOLE_HALF {
        return new;
    }
    let choices = ones_of_half(mask);
    each_half_lane(|lane| u32::blend(choices[lane], new[lane], old[lane]))
}

/// All ones for each lane of a half that is in `mask`.
///
/// Were it worked out and not looked up, the compiler would blend with masked stores, which are slow on AMD's cores.
#[inline(always)]
pub fn ones_of_half(mask: ChunkMask) -> HalfChunk<u32> {
    static ONES_OF_BYTE: [[u32; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut entry = 0;
        while entry < 256 * 8 {
            let byte = entry / 8;
            let bit = entry % 8;
            table[byte][bit] = (byte as u32 >> bit & 1).wrapping_neg();
            entry += 1;
        }
        table
    };
    let bytes = mask.to_le_bytes();
    each_half_lane(|lane| ONES_OF_BYTE[usize::from(bytes[lane / 8])][lane % 8])
}

/// Whether each number is `step` more than the one before.
#[inline(always)]
pub fn are_evenly_spaced<const LANES: usize>(numbers: &[u32; LANES], step: usize) -> bool {
    let step = step as u32;
    let mut expected = u32x4::splat(numbers[0]) + u32x4::new([0, step, 2 * step, 3 * step]);
    let mut differences = u32x4::ZERO;
    let (fours, _) = numbers.as_chunks();
    for &four in fours {
        differences |= u32x4::new(four) ^ expected;
        expected += u32x4::splat(4 * step);
    }
    differences == u32x4::ZERO
}

/// Reads for every lane. An idle lane may have any offset, and gets a value that means nothing.
#[inline(always)]
pub fn gather<T: LaneBits, const SIZE: usize>(
    bytes: &[u8],
    offsets: &PerLane<u32>,
    lane_stride: usize,
) -> PerLane<T> {
    let mut values = [T::default(); CHUNK_LANES];
    let Some(last_offset) = bytes.len().checked_sub(SIZE) else {
        return values;
    };
    let read_at = |offset: usize| read::<T, SIZE>(&bytes[offset.min(last_offset)..]);
    for (half, offsets) in halves(offsets).iter().enumerate() {
        let values = &mut halves_mut(&mut values)[half];
        let first = offsets[0] as usize;
        // One comparison tells whether to test for a broadcast or for a row.
        let step = if offsets[1] == offsets[0] { 0 } else { SIZE };
        let is_regular = lane_stride == 0 && are_evenly_spaced(offsets, step);
        if is_regular && step == 0 {
            *values = [read_at(first); HALF_LANES];
        } else if is_regular && let Some(row) = bytes.get(first..first + HALF_LANES * SIZE) {
            *values = each_half_lane(|lane| read::<T, SIZE>(&row[lane * SIZE..]));
        } else {
            gather_by_lane::<T, SIZE>(bytes, offsets, half * HALF_LANES, lane_stride, values);
        }
    }
    values
}

/// Inlined, this has the compiler take the offsets apart before it knows that it must.
#[inline(never)]
fn gather_by_lane<T: LaneBits, const SIZE: usize>(
    bytes: &[u8],
    offsets: &HalfChunk<u32>,
    first_lane: usize,
    lane_stride: usize,
    values: &mut HalfChunk<T>,
) {
    let Some(last_offset) = bytes.len().checked_sub(SIZE) else {
        return;
    };
    for (index, value) in values.iter_mut().enumerate() {
        let offset = offsets[index] as usize + (first_lane + index) * lane_stride;
        *value = read::<T, SIZE>(&bytes[offset.min(last_offset)..]);
    }
}

/// Writes for the lanes in `mask`. Where several have one offset, the highest lane's value stays.
#[inline(always)]
pub fn scatter<T: LaneBits, const SIZE: usize>(
    bytes: &mut [u8],
    offsets: &PerLane<u32>,
    lane_stride: usize,
    values: &PerLane<T>,
    mask: ChunkMask,
) {
    for (half, offsets) in halves(offsets).iter().enumerate() {
        let first_lane = half * HALF_LANES;
        let values = &halves(values)[half];
        let mask = mask >> first_lane & WHOLE_HALF;
        if mask == WHOLE_HALF && lane_stride == 0 && are_evenly_spaced(offsets, SIZE) {
            write_row::<T, SIZE, HALF_LANES>(&mut bytes[offsets[0] as usize..], *values);
            continue;
        }
        for lane in chunk_lanes(mask).map(|lane| lane % HALF_LANES) {
            let offset = offsets[lane] as usize + (first_lane + lane) * lane_stride;
            write::<T, SIZE>(&mut bytes[offset..], values[lane]);
        }
    }
}

/// The scalars at the start of `bytes`, one for each lane.
#[inline(always)]
pub fn read_row<T: LaneBits, const SIZE: usize>(bytes: &[u8]) -> PerLane<T> {
    let row = &bytes[..CHUNK_LANES * SIZE];
    each_lane(|lane| read::<T, SIZE>(&row[lane * SIZE..]))
}

#[inline(always)]
pub fn write_row<T: LaneBits, const SIZE: usize, const LANES: usize>(
    bytes: &mut [u8],
    values: [T; LANES],
) {
    let row = &mut bytes[..LANES * SIZE];
    for (lane, &value) in values.iter().enumerate() {
        write::<T, SIZE>(&mut row[lane * SIZE..], value);
    }
}

#[inline(always)]
fn read<T: LaneBits, const SIZE: usize>(bytes: &[u8]) -> T {
    let bytes = &bytes[..SIZE];
    let bits = match SIZE {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes(*first_bytes(bytes)).into(),
        4 => u32::from_le_bytes(*first_bytes(bytes)).into(),
        _ => u64::from_le_bytes(*first_bytes(bytes)),
    };
    T::truncate(bits)
}

#[inline(always)]
fn write<T: LaneBits, const SIZE: usize>(bytes: &mut [u8], value: T) {
    let bits: u64 = value.into();
    let cell = bytes.first_chunk_mut::<SIZE>().expect("in bounds");
    *cell = *first_bytes(&bits.to_le_bytes());
}

#[inline(always)]
fn first_bytes<const SIZE: usize>(bytes: &[u8]) -> &[u8; SIZE] {
    bytes.first_chunk().expect("in bounds")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::state::registers::WHOLE_CHUNK;

    #[test]
    fn a_gather_reads_rows_broadcasts_and_any_other_pattern() {
        let bytes: Vec<u8> = (0..=255).collect();
        let patterns: [fn(usize) -> u32; 4] = [
            |lane| lane as u32 + 3,
            |lane| lane as u32 / 16 * 100,
            |lane| lane as u32 * 7,
            |lane| if lane == 31 { 0 } else { lane as u32 },
        ];
        for pattern in patterns {
            let offsets = each_lane(pattern);
            assert_eq!(gather::<u32, 1>(&bytes, &offsets, 0), offsets);
        }
    }

    #[test]
    fn an_idle_lanes_wild_offset_does_no_harm() {
        let mut bytes = [1, 0, 2, 0];
        let offsets = each_lane(|lane| if lane == 0 { 2 } else { u32::MAX });
        assert_eq!(gather::<u32, 2>(&bytes, &offsets, 0)[0], 2);
        scatter::<u32, 2>(&mut bytes, &offsets, 0, &[0x0605; CHUNK_LANES], 1);
        assert_eq!(bytes, [1, 0, 5, 6]);
    }

    #[test]
    fn each_lane_has_its_own_copy_of_private_memory() {
        const STRIDE: usize = 16;
        let mut bytes = [0; STRIDE * CHUNK_LANES];
        let offsets = [8; CHUNK_LANES];
        let values = each_lane(|lane| (lane as u64) << 40);
        scatter::<u64, 8>(&mut bytes, &offsets, STRIDE, &values, WHOLE_CHUNK);
        assert_eq!(gather::<u64, 8>(&bytes, &offsets, STRIDE), values);
    }
}
