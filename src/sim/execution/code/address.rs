//! Works out where the lanes of an access point: in general, and more cheaply where its allocation is known.

use std::collections::HashMap;

use super::semantics::element_pointer;
use crate::ir::{Address, Op, Reg};
use crate::lang::scalar::Scalar;
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::memory::pointer::AllocationId;
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, PerLane, RegisterChunk, each_lane, ones_if, ones_if_active,
};

/// Offsets are worked on as 32-bit lanes only up to this. A larger allocation is accessed lane by lane.
pub const MAX_NARROW_OFFSET: u64 = i32::MAX as u64;

/// Each lane's pointer, unchecked.
#[inline(always)]
pub fn lane_pointers(address: &Address, chunk: &RegisterChunk) -> PerLane<u64> {
    let bases = chunk.read::<u64>(address.base);
    let pointer = |lane: usize, index: u64| element_pointer(address, bases[lane], index);
    let Some((index, scalar)) = address.index else {
        return each_lane(|lane| pointer(lane, 0));
    };
    if index.is_wide() {
        let indices = chunk.read::<u64>(index);
        return each_lane(|lane| pointer(lane, indices[lane]));
    }
    let indices = chunk.read::<u32>(index);
    if scalar == Scalar::U32 {
        each_lane(|lane| pointer(lane, indices[lane].into()))
    } else {
        each_lane(|lane| pointer(lane, indices[lane] as i32 as u64))
    }
}

/// An access whose allocation is known and whose alignment is certain, so that checking its index is enough.
///
/// A lane's offset in the allocation is `index * scale + offset`. These numbers wrap, so they may stand for negative
/// ones.
#[derive(Clone, Copy)]
pub struct ResolvedAccess {
    pub allocation: AllocationId,
    pub index: Option<Reg>,
    pub scale: u32,
    pub offset: u32,
    /// The lowest index that is in bounds.
    min_index: u32,
    /// How far the highest index that is in bounds lies above the lowest.
    index_span: u32,
}

impl ResolvedAccess {
    /// Gives `None` for an access that must be checked in the general way, which also knows how to report a fault.
    pub fn of(
        op: &Op,
        layout: &MemoryLayout,
        fixed_registers: &HashMap<Reg, u64>,
    ) -> Option<ResolvedAccess> {
        let (address, bytes) = op.access()?;
        let base = layout
            .placements
            .resolve(*fixed_registers.get(&address.base)?);
        let allocation = layout.allocations.get(base.allocation())?;

        // No sum or product of these can overflow 128 bits.
        let alignment = i128::from(match op {
            Op::Load(access) | Op::Store(access) => access.alignment,
            _ => bytes,
        });
        let last_offset = i128::from(allocation.bytes) - i128::from(bytes);
        let offset = i128::from(base.offset()) + i128::from(address.offset);
        let scale = match address.index {
            Some(_) => address.scale.into(),
            None => alignment,
        };
        let is_aligned = scale % alignment == 0 && offset % alignment == 0;
        if scale <= 0 || !is_aligned || last_offset > MAX_NARROW_OFFSET.into() {
            return None;
        }

        let possible_indices = match address.index {
            None => 0..=0,
            Some((_, Scalar::I32)) => i32::MIN..=i32::MAX,
            Some(_) => 0..=i32::MAX,
        };
        let first_in_bounds = (scale - 1 - offset).div_euclid(scale);
        let last_in_bounds = (last_offset - offset).div_euclid(scale);
        let min_index = first_in_bounds.max(i128::from(*possible_indices.start()));
        let max_index = last_in_bounds.min(i128::from(*possible_indices.end()));
        if min_index > max_index {
            return None;
        }
        Some(ResolvedAccess {
            allocation: base.allocation(),
            index: address.index.map(|(index, _)| index),
            scale: scale as u32,
            offset: offset as u32,
            min_index: min_index as u32,
            index_span: (max_index - min_index) as u32,
        })
    }

    /// Each lane's offset in the allocation, if those of all active lanes are in bounds.
    #[inline(always)]
    pub fn offsets(&self, chunk: &RegisterChunk, mask: ChunkMask) -> Option<PerLane<u32>> {
        let indices = self.indices(chunk);
        // An index below the lowest wraps round to a great distance, so one comparison checks both ends.
        let distances = each_lane(|lane| {
            let distance = indices[lane].wrapping_sub(self.min_index);
            distance & ones_if_active(mask, lane)
        });
        if distances.into_iter().fold(0, u32::max) > self.index_span {
            return None;
        }
        Some(each_lane(|lane| {
            let scaled = indices[lane].wrapping_mul(self.scale);
            scaled.wrapping_add(self.offset)
        }))
    }

    /// A wide index that does not fit in 32 bits becomes all ones, which is out of bounds.
    #[inline(always)]
    fn indices(&self, chunk: &RegisterChunk) -> PerLane<u32> {
        let Some(index) = self.index else {
            return [0; CHUNK_LANES];
        };
        if !index.is_wide() {
            return *chunk.read::<u32>(index);
        }
        let wide = chunk.read::<u64>(index);
        each_lane(|lane| wide[lane] as u32 | ones_if(wide[lane] >> u32::BITS != 0))
    }
}
