//! Moves one scalar for each lane of a chunk between memory and a register, in bulk where the offsets allow.
//!
//! `SIZE` is the scalar's size in memory. Each lane adds `lane * lane_stride` to its offset, to reach its own copy of
//! private memory.

use wide::u32x4;

use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, LaneBits, PerLane, WHOLE_CHUNK, chunk_lanes,
};

/// Patterns are sought in each half of a chunk, because in a block 16 threads wide each half is one row of a tile.
pub const HALF_LANES: usize = CHUNK_LANES / 2;

pub type HalfChunk<T> = [T; HALF_LANES];

#[inline(always)]
pub fn halves<T>(values: &PerLane<T>) -> &[HalfChunk<T>] {
    values.as_chunks().0
}

#[inline(always)]
pub fn halves_mut<T>(values: &mut PerLane<T>) -> &mut [HalfChunk<T>] {
    values.as_chunks_mut().0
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
    let both_halves = halves_mut(&mut values).iter_mut().zip(halves(offsets));
    for (half, (values, offsets)) in both_halves.enumerate() {
        let first = offsets[0] as usize;
        if let Some(row) = bytes.get(first..first + HALF_LANES * SIZE)
            && lane_stride == 0
            && are_evenly_spaced(offsets, SIZE)
        {
            let (cells, _) = row.as_chunks::<SIZE>();
            for (value, cell) in values.iter_mut().zip(cells) {
                *value = read::<T, SIZE>(cell);
            }
        } else if lane_stride == 0 && are_evenly_spaced(offsets, 0) {
            *values = [read_at(first); HALF_LANES];
        } else {
            for (index, (value, &offset)) in values.iter_mut().zip(offsets).enumerate() {
                let lane = half * HALF_LANES + index;
                *value = read_at(offset as usize + lane * lane_stride);
            }
        }
    }
    values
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
    if mask == WHOLE_CHUNK && lane_stride == 0 && are_evenly_spaced(offsets, SIZE) {
        let row = &mut bytes[offsets[0] as usize..][..CHUNK_LANES * SIZE];
        let (cells, _) = row.as_chunks_mut::<SIZE>();
        for (cell, &value) in cells.iter_mut().zip(values) {
            write::<T, SIZE>(cell, value);
        }
        return;
    }
    for lane in chunk_lanes(mask) {
        let offset = offsets[lane] as usize + lane * lane_stride;
        write::<T, SIZE>(&mut bytes[offset..], values[lane]);
    }
}

#[inline(always)]
fn read<T: LaneBits, const SIZE: usize>(bytes: &[u8]) -> T {
    let mut extended = [0; size_of::<u64>()];
    extended[..SIZE].copy_from_slice(&bytes[..SIZE]);
    T::truncate(u64::from_le_bytes(extended))
}

#[inline(always)]
fn write<T: LaneBits, const SIZE: usize>(bytes: &mut [u8], value: T) {
    let bits: u64 = value.into();
    bytes[..SIZE].copy_from_slice(&bits.to_le_bytes()[..SIZE]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::state::registers::each_lane;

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
