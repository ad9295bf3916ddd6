//! Finds where each thread of an access points, and makes sure that it may.

use std::ops::Range;

use super::doubt::{Doubt, require};
use super::registers::{BlockRegisters, Slot};
use super::steps::Place;
use super::threads::{PerWarp, ThreadSet};
use crate::lang::scalar::Scalar;
use crate::sim::execution::code::semantics::{element_pointer, extended_index};
use crate::sim::execution::interpreter::gather::{are_evenly_spaced, halves};
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::memory::pointer::{AllocationId, Pointer};
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, LaneBits, PerLane, WHOLE_CHUNK, chunk_lanes, each_lane, ones_if_active,
};

/// Each thread's offset in some bytes. An idle lane of an active warp has that of the warp's lowest active lane.
#[derive(Default)]
#[repr(align(64))]
pub struct Offsets(pub PerWarp<PerLane<u32>>);

/// Fills in the offsets of the active threads, which must all be in bounds of one allocation, and gives that.
#[inline(always)]
pub fn locate(
    place: &Place,
    registers: &BlockRegisters,
    active: &ThreadSet,
    layout: &MemoryLayout,
    offsets: &mut Offsets,
) -> Result<AllocationId, Doubt> {
    let (warp, mask) = active.warps().next().ok_or(Doubt::Unsupported)?;
    let first_base = registers.read::<u64>(place.base, warp)[lowest(mask)];
    let pointer = layout.placements.resolve(first_base);
    let allocation = layout
        .allocations
        .get(pointer.allocation())
        .ok_or(Doubt::Fault)?;
    let last_offset = allocation
        .bytes
        .checked_sub(place.bytes.into())
        .ok_or(Doubt::Fault)?;
    if allocation.bytes > u32::MAX.into() {
        return Err(Doubt::Unsupported);
    }

    let steps_keep_alignment = place.address.scale & i64::from(place.alignment - 1) == 0;
    match place.index {
        Some(index @ (slot, _))
            if place.base.is_uniform() && !slot.is_wide && steps_keep_alignment =>
        {
            let indices = by_index(place, index.0, pointer, registers, active, offsets);
            check_indices(place, index.1, pointer, indices, last_offset)?;
        }
        _ => {
            let start = first_base.wrapping_sub(pointer.offset() as u64);
            by_pointer(place, start, last_offset, registers, active, offsets)?;
        }
    }
    Ok(pointer.allocation())
}

/// Makes sure that no active thread leaves the array inside a struct that the access indexes.
#[inline(never)]
pub fn check_member(
    place: &Place,
    registers: &BlockRegisters,
    active: &ThreadSet,
) -> Result<(), Doubt> {
    let check = |warp: usize, lane: usize| {
        let index = place
            .index
            .map(|(slot, scalar)| extended_index(registers.get(slot, warp, lane), scalar));
        let outside = place
            .address
            .element_outside_member(index.unwrap_or(0), place.bytes);
        require(outside.is_none())
    };
    if place.index.is_none_or(|(slot, _)| slot.is_uniform()) {
        return check(0, 0);
    }
    for (warp, mask) in active.warps() {
        for lane in chunk_lanes(mask) {
            check(warp, lane)?;
        }
    }
    Ok(())
}

/// Where all the threads point, if they have one base and one index and that is in bounds.
#[inline(always)]
pub fn sole_pointer(
    place: &Place,
    registers: &BlockRegisters,
    layout: &MemoryLayout,
) -> Option<Pointer> {
    let index = match place.index {
        None => 0,
        Some((slot, scalar)) if slot.is_uniform() => {
            extended_index(registers.get(slot, 0, 0), scalar)
        }
        Some(_) => return None,
    };
    if !place.base.is_uniform() {
        return None;
    }
    let base = Pointer(registers.get(place.base, 0, 0));
    let pointer = Pointer(element_pointer(&place.address, base.0, index));
    let last_offset =
        layout.allocations.get(base.allocation())?.bytes as i64 - i64::from(place.bytes);
    let is_valid = pointer.allocation() == base.allocation()
        && (0..=last_offset).contains(&pointer.offset())
        && pointer.offset() & i64::from(place.alignment - 1) == 0;
    is_valid.then_some(pointer)
}

#[inline(always)]
fn lowest(mask: ChunkMask) -> usize {
    mask.trailing_zeros() as usize % CHUNK_LANES
}

/// Gives each idle lane the value of the lowest active one.
#[inline(always)]
fn without_idle_lanes<T: LaneBits>(values: PerLane<T>, mask: ChunkMask) -> PerLane<T> {
    if mask == WHOLE_CHUNK {
        return values;
    }
    let first = values[lowest(mask)];
    each_lane(|lane| T::blend(ones_if_active(mask, lane), values[lane], first))
}

/// For threads that share a base. Gives the least and the greatest index, read as signed.
#[inline(always)]
fn by_index(
    place: &Place,
    index: Slot,
    base: Pointer,
    registers: &BlockRegisters,
    active: &ThreadSet,
    offsets: &mut Offsets,
) -> [i32; 2] {
    let scale = place.address.scale as u32;
    let start = base.offset().wrapping_add(place.address.offset) as u32;
    let mut least = [i32::MAX; CHUNK_LANES];
    let mut greatest = [i32::MIN; CHUNK_LANES];
    for (warp, mask) in active.warps() {
        let indices = without_idle_lanes(*registers.read::<u32>(index, warp), mask);
        least = each_lane(|lane| least[lane].min(indices[lane].cast_signed()));
        greatest = each_lane(|lane| greatest[lane].max(indices[lane].cast_signed()));
        offsets.0[warp] = each_lane(|lane| indices[lane].wrapping_mul(scale).wrapping_add(start));
    }
    [
        least.into_iter().fold(i32::MAX, i32::min),
        greatest.into_iter().fold(i32::MIN, i32::max),
    ]
}

#[inline(always)]
fn check_indices(
    place: &Place,
    scalar: Scalar,
    base: Pointer,
    extremes: [i32; 2],
    last_offset: u64,
) -> Result<(), Doubt> {
    let start = i128::from(base.offset()) + i128::from(place.address.offset);
    require(start & i128::from(place.alignment - 1) == 0)?;
    for index in extremes {
        let offset = start + i128::from(index) * i128::from(place.address.scale);
        let is_read_right = index >= 0 || scalar != Scalar::U32;
        require(is_read_right && (0..=last_offset.into()).contains(&offset))?;
    }
    Ok(())
}

/// `start` is what a register holds when it points to the allocation's first byte.
#[inline(always)]
fn by_pointer(
    place: &Place,
    start: u64,
    last_offset: u64,
    registers: &BlockRegisters,
    active: &ThreadSet,
    offsets: &mut Offsets,
) -> Result<(), Doubt> {
    const HIGH_HALF: u64 = !(u32::MAX as u64);

    let misalignment = u64::from(place.alignment - 1);
    let mut faults = 0;
    for (warp, mask) in active.warps() {
        let bases = registers.read::<u64>(place.base, warp);
        let indices = match place.index {
            None => [0; CHUNK_LANES],
            Some((slot, _)) if slot.is_wide => *registers.read::<u64>(slot, warp),
            Some((slot, scalar)) => {
                let narrow = registers.read::<u32>(slot, warp);
                let sign_bits = if scalar == Scalar::U32 { 0 } else { HIGH_HALF };
                each_lane(|lane| narrow[lane] as i32 as u64 & (sign_bits | !HIGH_HALF))
            }
        };
        let wide = each_lane(|lane| {
            element_pointer(&place.address, bases[lane], indices[lane]).wrapping_sub(start)
        });
        let wide = without_idle_lanes(wide, mask);
        // An offset is in bounds if neither it nor the room after it has a high bit. This has no branch.
        faults = wide.into_iter().fold(faults, |faults, offset| {
            let room_after = last_offset.wrapping_sub(offset);
            faults | (offset | room_after) & HIGH_HALF | offset & misalignment
        });
        offsets.0[warp] = each_lane(|lane| wide[lane] as u32);
    }
    require(faults == 0)
}

/// Gives `visit` the bytes that the active threads touch, with neighbouring lanes' as one run.
#[inline(always)]
pub fn for_each_run(
    offsets: &Offsets,
    active: &ThreadSet,
    bytes: u8,
    mut visit: impl FnMut(Range<u64>),
) {
    let mut run = 0..0;
    let mut extend = |offset: u32, length: usize| {
        let start = u64::from(offset);
        if !(run.start..=run.end).contains(&start) {
            let ended = std::mem::replace(&mut run, start..start);
            if !ended.is_empty() {
                visit(ended);
            }
        }
        run.end = run.end.max(start + length as u64);
    };
    let bytes = usize::from(bytes);
    for (warp, _) in active.warps() {
        for half in halves(&offsets.0[warp]) {
            if are_evenly_spaced(half, bytes) {
                extend(half[0], half.len() * bytes);
            } else if are_evenly_spaced(half, 0) {
                extend(half[0], bytes);
            } else {
                for &offset in half {
                    extend(offset, bytes);
                }
            }
        }
    }
    visit(run);
}
