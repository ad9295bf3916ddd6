//! Loads, stores and atomics of a whole block.

use super::doubt::{Doubt, require};
use super::locate::{Offsets, check_member, for_each_run, locate, sole_pointer};
use super::memory::Region;
use super::memory::cells::Scalars;
use super::memory::stamps::HARMFUL;
use super::registers::{BlockRegisters, Slot, Target};
use super::steps::WORD_BYTES;
use super::steps::{AtomicStep, LoadStep, Place, StoreStep};
use super::threads::ThreadSet;
use super::worker::Worker;
use crate::gpu::BufferId;
use crate::lang::builtins::FenceScope;
use crate::lang::scalar::{self, BinaryOp, Scalar};
use crate::lang::types::Leaf;
use crate::sim::execution::interpreter::gather::{gather, read_row, scatter, write_row};
use crate::sim::memory::journal::DeferredAtomic;
use crate::sim::memory::pointer::{AllocationId, Pointer};
use crate::sim::state::registers::{
    CHUNK_LANES, PerLane, chunk_lanes, each_lane, ones_if_active, write_lanes,
};

const WARP_ROW_BYTES: usize = CHUNK_LANES * WORD_BYTES;
/// A core keeps this many at most, which take 16 MB.
const MAX_DEFERRED_ATOMICS: usize = 1 << 19;

impl Worker<'_, '_> {
    /// Fills in [`Worker::offsets`], and notes the access for the profile and the footprints.
    #[inline(always)]
    fn locate(&mut self, place: &Place) -> Result<AllocationId, Doubt> {
        let layout = &self.launch.context.layout;
        let allocation = locate(
            place,
            &self.registers,
            &self.active,
            layout,
            &mut self.offsets,
        )?;
        if let Some(patterns) = &mut self.patterns {
            patterns.count_all(place.pc, allocation, &self.active, &self.offsets);
        }
        if let Some(footprints) = &mut self.footprints
            && let Some(touched) = footprints.bytes_touched(place.pc, allocation)
        {
            for_each_run(&self.offsets, &self.active, place.bytes, |run| {
                touched.insert(run)
            });
        }
        Ok(allocation)
    }

    #[inline(always)]
    fn check_member(&self, place: &Place) -> Result<(), Doubt> {
        if self.launch.checks && place.address.member.is_some() {
            return check_member(place, &self.registers, &self.active);
        }
        Ok(())
    }

    /// The private object and the row in it that a scalar of `size` bytes is in, if all threads use one index.
    #[inline(always)]
    fn private_row(&mut self, place: &Place, size: u64) -> Option<(AllocationId, usize)> {
        let layout = &self.launch.context.layout;
        let pointer = sole_pointer(place, &self.registers, layout)?;
        let Region::Private(private) = &mut self.regions[pointer.allocation()] else {
            return None;
        };
        let is_plain_word = size == WORD_BYTES as u64 && u64::from(place.bytes) == size;
        if !is_plain_word || self.launch.checks && !private.cells.are_all_defined() {
            return None;
        }
        let row = private.row(pointer.offset() as usize, WORD_BYTES)?;
        Some((pointer.allocation(), row))
    }

    #[inline(always)]
    pub(super) fn is_contested(&self, place: &Place, allocation: AllocationId) -> bool {
        self.launch.usage.contested[place.site].contains(allocation)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, load: &LoadStep) -> Result<(), Doubt> {
        self.check_member(&load.place)?;
        if let [(leaf, dst)] = load.parts[..]
            && let Some((allocation, row)) = self.private_row(&load.place, leaf.scalar.size())
            && let Region::Private(private) = &self.regions[allocation]
        {
            for (warp, mask) in self.active.warps() {
                let bytes = &private.cells.bytes[row + warp * WARP_ROW_BYTES..];
                self.registers
                    .write(dst, warp, mask, read_row::<u32, WORD_BYTES>(bytes));
            }
            return Ok(());
        }
        let allocation = self.locate(&load.place)?;
        let is_contested = self.is_contested(&load.place, allocation);
        let checks = self.launch.checks;
        let active = &self.active;
        let region = &mut self.regions[allocation];
        if let Region::ReadOnly { undefined, .. } = region {
            for undefined in *undefined {
                let mut is_defined = true;
                for_each_run(&self.offsets, active, load.place.bytes, |run| {
                    is_defined &= undefined.first_in(run).is_none();
                });
                require(is_defined)?;
            }
        }
        for &(leaf, dst) in &load.parts {
            let scalars = place_part(region, leaf, &self.offsets, active, &mut self.placed);
            let bytes: &[u8] = match region {
                Region::ReadOnly { bytes, .. } => bytes,
                Region::Shared(cells) => {
                    if checks {
                        cells.check_defined(scalars)?;
                    }
                    if is_contested {
                        cells.stamp_reads(scalars, &self.shared_clock)?;
                    }
                    &cells.bytes
                }
                Region::Private(private) => {
                    if checks {
                        private.cells.check_defined(scalars)?;
                    }
                    &private.cells.bytes
                }
                Region::Written(lines) if lines.buffer.reduction.is_none() => {
                    if lines.has_undefined_cells {
                        lines.cells.check_defined(scalars)?;
                    }
                    lines.cells.stamp_reads(scalars, &self.global_clock)?;
                    &lines.cells.bytes
                }
                Region::Written(_) | Region::Unsupported => return Err(Doubt::Unsupported),
            };
            read_scalars(bytes, scalars, leaf.scalar, dst, &mut self.registers);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store(&mut self, store: &StoreStep) -> Result<(), Doubt> {
        self.check_member(&store.place)?;
        if let [(leaf, value)] = store.parts[..]
            && let Some((allocation, row)) = self.private_row(&store.place, leaf.scalar.size())
            && let Region::Private(private) = &mut self.regions[allocation]
        {
            for (warp, mask) in self.active.warps() {
                let bytes = &mut private.cells.bytes[row + warp * WARP_ROW_BYTES..];
                let mut words = read_row::<u32, WORD_BYTES>(bytes);
                write_lanes(&mut words, mask, *self.registers.read(value, warp));
                write_row::<u32, WORD_BYTES, CHUNK_LANES>(bytes, words);
            }
            return Ok(());
        }
        let allocation = self.locate(&store.place)?;
        let region = &mut self.regions[allocation];
        for &(leaf, value) in &store.parts {
            let scalars = place_part(region, leaf, &self.offsets, &self.active, &mut self.placed);
            let mut hazards = 0;
            let cells = match region {
                Region::Shared(cells) => {
                    hazards = cells.stamp_writes(scalars, &self.shared_clock);
                    cells
                }
                Region::Private(private) => {
                    if self.launch.checks {
                        private.define(scalars);
                    }
                    &mut private.cells
                }
                Region::Written(lines) if lines.buffer.reduction.is_none() => {
                    hazards = lines.cells.stamp_writes(scalars, &self.global_clock);
                    &mut lines.cells
                }
                _ => return Err(Doubt::Unsupported),
            };
            write_scalars(&mut cells.bytes, scalars, value, &self.registers);
            if hazards != 0 {
                let usage = self.launch.usage.allocations[allocation];
                require(
                    hazards & HARMFUL == 0 && usage.is_some_and(|usage| usage.may_repeat_stores),
                )?;
                require(have_all_stayed(
                    &cells.bytes,
                    scalars,
                    leaf.scalar,
                    value,
                    &self.registers,
                ))?;
                self.repeated_stores
                    .note_in_block(allocation, hazards, self.block);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn atomic(&mut self, atomic: &AtomicStep) -> Result<(), Doubt> {
        self.check_member(&atomic.place)?;
        let allocation = self.locate(&atomic.place)?;
        let is_contested = self.is_contested(&atomic.place, allocation);
        let scalar = atomic.scalar;
        let region = &mut self.regions[allocation];
        let whole = Leaf { offset: 0, scalar };
        let scalars = place_part(region, whole, &self.offsets, &self.active, &mut self.placed);
        let cells = match region {
            // A sum of floats in shared memory goes on to be read, so nothing else can stand in for its rounding.
            Region::Shared(cells) if !scalar.is_float() => {
                if self.launch.checks {
                    cells.check_defined(scalars)?;
                }
                if is_contested {
                    cells.stamp_updates(scalars, &self.shared_clock)?;
                }
                cells
            }
            Region::Written(lines) => {
                let reduction = lines.buffer.reduction.ok_or(Doubt::Unsupported)?;
                require(reduction.scope != FenceScope::Block)?;
                if lines.has_undefined_cells {
                    lines.cells.check_defined(scalars)?;
                }
                if scalar.is_float() {
                    let has_one_order = lines.cells.stamp_turns(scalars, &self.global_clock);
                    return self.defer_floats(atomic, allocation, has_one_order);
                }
                lines.cells.mark_written(scalars);
                &mut lines.cells
            }
            _ => return Err(Doubt::Unsupported),
        };
        update_scalars(&mut cells.bytes, scalars, atomic, &self.registers);
        Ok(())
    }

    /// How a sum of floats rounds depends on its order, so the terms are kept until the earlier blocks' are in.
    #[inline(never)]
    fn defer_floats(
        &mut self,
        atomic: &AtomicStep,
        buffer: BufferId,
        has_one_order: bool,
    ) -> Result<(), Doubt> {
        if !has_one_order || self.deferred.len() > MAX_DEFERRED_ATOMICS || self.needs_order {
            return self.leave_results_to_interpreter();
        }
        for (warp, mask) in self.active.warps() {
            for lane in chunk_lanes(mask) {
                let deferred = DeferredAtomic {
                    buffer: buffer as u32,
                    offset: self.offsets.0[warp][lane],
                    op: atomic.op,
                    scalar: atomic.scalar,
                    operand: self.registers.get(atomic.operand, warp, lane),
                };
                self.deferred.push((self.block, deferred));
            }
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, object: Slot, defines: bool) {
        let pointer = Pointer(self.registers.get(object, 0, 0));
        if let Region::Private(private) = &mut self.regions[pointer.allocation()] {
            private.clear(&self.active, defines);
        }
    }
}

/// Where one scalar of an access is in the region's own bytes. `placed` is room for the answer.
#[inline(always)]
fn place_part<'a>(
    region: &mut Region,
    leaf: Leaf,
    offsets: &'a Offsets,
    active: &'a ThreadSet,
    placed: &'a mut Offsets,
) -> Scalars<'a> {
    let part = leaf.offset as u32;
    let size = leaf.scalar.size() as usize;
    match region {
        Region::Private(private) => private.place(offsets, part, active, placed),
        Region::Written(lines) => lines.place(offsets, part, active, placed),
        _ if part == 0 => {
            return Scalars {
                offsets,
                active,
                size,
            };
        }
        _ => {
            for (warp, _) in active.warps() {
                placed.0[warp] = each_lane(|lane| offsets.0[warp][lane] + part);
            }
        }
    }
    Scalars {
        offsets: placed,
        active,
        size,
    }
}

#[inline(always)]
fn read_scalars(
    bytes: &[u8],
    scalars: Scalars,
    scalar: Scalar,
    dst: Target,
    registers: &mut BlockRegisters,
) {
    // A register keeps a narrower integer extended to 32 bits.
    let extend = |bits: PerLane<u32>| each_lane(|lane| scalar.wrap(bits[lane].into()) as u32);
    for (warp, mask) in scalars.active.warps() {
        let offsets = &scalars.offsets.0[warp];
        match scalars.size {
            4 => registers.write(dst, warp, mask, gather::<u32, 4>(bytes, offsets, 0)),
            8 => registers.write(dst, warp, mask, gather::<u64, 8>(bytes, offsets, 0)),
            2 => registers.write(dst, warp, mask, extend(gather::<u32, 2>(bytes, offsets, 0))),
            _ => registers.write(dst, warp, mask, extend(gather::<u32, 1>(bytes, offsets, 0))),
        }
    }
}

#[inline(always)]
fn write_scalars(bytes: &mut [u8], scalars: Scalars, value: Slot, registers: &BlockRegisters) {
    for (warp, mask) in scalars.active.warps() {
        let offsets = &scalars.offsets.0[warp];
        match scalars.size {
            4 => scatter::<u32, 4>(bytes, offsets, 0, registers.read(value, warp), mask),
            8 => scatter::<u64, 8>(bytes, offsets, 0, registers.read(value, warp), mask),
            2 => scatter::<u32, 2>(bytes, offsets, 0, registers.read(value, warp), mask),
            _ => scatter::<u32, 1>(bytes, offsets, 0, registers.read(value, warp), mask),
        }
    }
}

/// Whether each thread's value is in its cell after a store, so that those which share a cell had the same.
#[inline(never)]
fn have_all_stayed(
    bytes: &[u8],
    scalars: Scalars,
    scalar: Scalar,
    value: Slot,
    registers: &BlockRegisters,
) -> bool {
    scalars.active.warps().all(|(warp, mask)| {
        chunk_lanes(mask).all(|lane| {
            let cell = &bytes[scalars.offsets.0[warp][lane] as usize..];
            scalar.read(cell) == registers.get(value, warp, lane)
        })
    })
}

#[inline(always)]
fn update_scalars(
    bytes: &mut [u8],
    scalars: Scalars,
    atomic: &AtomicStep,
    registers: &BlockRegisters,
) {
    let AtomicStep {
        op,
        scalar,
        operand,
        ..
    } = *atomic;
    let counts = op == BinaryOp::Add && scalars.size == WORD_BYTES;
    for (warp, mask) in scalars.active.warps() {
        let offsets = &scalars.offsets.0[warp];
        if counts {
            let (words, _) = bytes.as_chunks_mut();
            let amounts = registers.read::<u32>(operand, warp);
            // An idle lane has the offset of an active one, to which it adds 0.
            let amounts = each_lane(|lane| amounts[lane] & ones_if_active(mask, lane));
            for (lane, &amount) in amounts.iter().enumerate() {
                let word = &mut words[offsets[lane] as usize / WORD_BYTES];
                *word = u32::from_le_bytes(*word).wrapping_add(amount).to_le_bytes();
            }
            continue;
        }
        for lane in chunk_lanes(mask) {
            let cell = &mut bytes[offsets[lane] as usize..];
            let operand = registers.get(operand, warp, lane);
            scalar.write(scalar::binary(op, scalar, scalar.read(cell), operand), cell);
        }
    }
}
