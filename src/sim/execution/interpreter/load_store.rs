//! Loads, stores and atomics.

use wide::u32x4;

use crate::ir::{Access, Address, Atomic, Pc, Reg};
use crate::lang::builtins::AtomicOp;
use crate::lang::scalar::{self, Scalar};
use crate::sim::execution::code::routine as alu;
use crate::sim::execution::interpreter::dispatch::Turn;
use crate::sim::execution::observer::WarpEvent;
use crate::sim::memory::layout::{Backing, Pointer};
use crate::sim::memory::view::Buffers;
use crate::sim::scheduling::machine::Stop;
use crate::sim::state::registers::{BANK_LANES, Word, each_lane};
use crate::sim::state::warp::mix;
use crate::trace::{Mask, lanes};

type Offsets = [u32; BANK_LANES];

/// Where the lanes of the access in hand point. It is kept from turn to turn, since clearing it would cost time.
#[derive(Default)]
pub struct Targets {
    /// Into the allocation that all lanes share, if they do.
    offsets: [Offsets; 2],
    /// Filled in only where the offsets are not enough.
    pointers: [[u64; BANK_LANES]; 2],
}

impl Turn<'_> {
    /// Finds and checks where each lane points. Gives the allocation if they all share one.
    #[inline(always)]
    fn locate<const WATCHED: bool>(
        &mut self,
        address: &Address,
        bytes: u8,
        alignment: u8,
        pc: Pc,
        mask: Mask,
    ) -> Result<Option<usize>, Stop> {
        let mut common = None;
        if let Some(direct) = &self.setting.code.direct[pc as usize] {
            common = Some(direct.allocation);
            for (bank, mask, first) in self.warp.registers.active::<WATCHED>(mask) {
                match direct.offsets(bank, mask) {
                    Some(offsets) => self.targets.offsets[first / BANK_LANES % 2] = offsets,
                    None => common = None,
                }
            }
        }
        if common.is_none() || WATCHED {
            for (bank, _, first) in self.warp.registers.active::<WATCHED>(mask) {
                self.targets.pointers[first / BANK_LANES % 2] = alu::pointers(address, bank);
            }
        }
        if common.is_none() {
            common = self
                .common_allocation(mask, bytes, alignment)
                .filter(|_| !self.setting.limits.plain);
            common.map_or_else(|| self.check_each(bytes, alignment, pc, mask), |_| Ok(()))?;
        }
        if let (true, Some(observer)) = (WATCHED, &mut self.observer) {
            let (statements, op) = (
                self.totals.statements,
                &self.setting.kernel.ops[pc as usize],
            );
            let at = WarpEvent {
                block: self.block,
                slot: self.slot,
                statements,
                warp: self.warp,
                pc,
                op,
                mask,
            };
            observer.access(at, self.targets.pointers.as_flattened(), &self.memory);
        }
        Ok(common)
    }

    /// The first active lane's allocation, if all may access `bytes` bytes of it. Fills in the offsets.
    #[inline(always)]
    fn common_allocation(&mut self, mask: Mask, bytes: u8, alignment: u8) -> Option<usize> {
        let allocation = self
            .pointer(None, mask.trailing_zeros() as usize)
            .allocation();
        let last = self
            .memory
            .layout
            .allocations
            .get(allocation)?
            .bytes
            .checked_sub(bytes.into())
            .filter(|&last| last < 1 << 31)?;
        for bank in 0..self.warp.registers.0.len().min(2) {
            let offsets = each_lane(|lane| {
                self.targets.pointers[bank][lane].wrapping_sub(Pointer::to(allocation).0)
            });
            // An offset below the start or past the end sets the top bit.
            let fault = |offset: u64| {
                (offset | last.wrapping_sub(offset)) & 1 << 63 | offset & u64::from(alignment - 1)
            };
            let faults = each_lane(|lane| {
                if mask >> (bank * BANK_LANES) & 1 << lane != 0 {
                    fault(offsets[lane])
                } else {
                    0
                }
            });
            if faults.into_iter().fold(0, |all, fault| all | fault) != 0 {
                return None;
            }
            self.targets.offsets[bank] = each_lane(|lane| offsets[lane] as u32);
        }
        Some(allocation)
    }

    #[inline(always)]
    fn pointer(&self, common: Option<usize>, lane: usize) -> Pointer {
        let within = |allocation: usize| {
            Pointer::to(allocation).0 + u64::from(self.targets.offsets.as_flattened()[lane])
        };
        Pointer(common.map_or_else(|| self.targets.pointers.as_flattened()[lane], within))
    }

    #[inline(never)]
    fn check_each(&self, bytes: u8, alignment: u8, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let pointer = |lane: usize| self.pointer(None, lane);
        let size = |pointer: Pointer| {
            self.memory
                .layout
                .allocations
                .get(pointer.allocation())
                .map_or(0, |allocation| allocation.bytes as i64)
        };
        let is_outside = |&lane: &usize| {
            !(0..=size(pointer(lane)) - i64::from(bytes)).contains(&pointer(lane).offset())
        };
        let is_misaligned = |&lane: &usize| pointer(lane).offset() % i64::from(alignment) != 0;
        let outside = lanes(mask).find(is_outside);
        let Some(lane) = outside.or_else(|| lanes(mask).find(is_misaligned)) else {
            return Ok(());
        };
        let (place, pointer) = (self.place(pc, lane), pointer(lane));
        Err(if outside.is_some() {
            Stop::OutOfBounds {
                place,
                pointer,
                bytes,
            }
        } else {
            Stop::Misaligned {
                place,
                pointer,
                alignment,
            }
        })
    }

    #[inline(always)]
    pub(in crate::sim) fn load<const WATCHED: bool>(
        &mut self,
        access: &Access,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let common =
            self.locate::<WATCHED>(&access.address, access.bytes, access.alignment, pc, mask)?;
        for &(leaf, reg) in &access.parts {
            if let Some(allocation) = common
                && let Some((bytes, stride)) = self.memory.bytes(&self.warp.private, allocation)
            {
                for (bank, mask, first) in self.warp.registers.active::<WATCHED>(mask) {
                    let (bytes, offsets) = (
                        &bytes[first * stride + leaf.offset as usize..],
                        &self.targets.offsets[first / BANK_LANES % 2],
                    );
                    let narrow = |words: [u32; BANK_LANES]| {
                        each_lane(|lane| leaf.scalar.wrap(words[lane].into()) as u32)
                    };
                    match leaf.scalar.size() {
                        4 => bank.write(reg, mask, gather::<u32, 4>(bytes, offsets, stride)),
                        8 => bank.write(reg, mask, gather::<u64, 8>(bytes, offsets, stride)),
                        2 => {
                            bank.write(reg, mask, narrow(gather::<u32, 2>(bytes, offsets, stride)))
                        }
                        _ => {
                            bank.write(reg, mask, narrow(gather::<u32, 1>(bytes, offsets, stride)))
                        }
                    }
                }
            } else {
                self.load_each(common, leaf.offset, leaf.scalar, reg, mask);
            }
            if access.polled {
                self.note_poll(common, reg, mask);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn load_each(
        &mut self,
        common: Option<usize>,
        offset: u64,
        scalar: Scalar,
        reg: Reg,
        mask: Mask,
    ) {
        for lane in lanes(mask) {
            let bits = self.memory.read(
                &self.warp.private,
                Pointer(self.pointer(common, lane).0 + offset),
                lane,
                scalar,
            );
            self.warp.registers.set(reg, lane, bits);
        }
    }

    #[inline(always)]
    pub(in crate::sim) fn store<const WATCHED: bool>(
        &mut self,
        access: &Access,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let common =
            self.locate::<WATCHED>(&access.address, access.bytes, access.alignment, pc, mask)?;
        for &(leaf, reg) in &access.parts {
            if let Some(allocation) = common.filter(|_| !access.volatile)
                && let Some((bytes, stride)) =
                    self.memory.bytes_mut(&mut self.warp.private, allocation)
            {
                for (bank, mask, first) in self.warp.registers.active::<WATCHED>(mask) {
                    let (bytes, offsets) = (
                        &mut bytes[first * stride + leaf.offset as usize..],
                        &self.targets.offsets[first / BANK_LANES % 2],
                    );
                    match leaf.scalar.size() {
                        4 => scatter::<u32, 4>(bytes, offsets, stride, u32::row(bank, reg), mask),
                        8 => scatter::<u64, 8>(bytes, offsets, stride, u64::row(bank, reg), mask),
                        2 => scatter::<u32, 2>(bytes, offsets, stride, u32::row(bank, reg), mask),
                        _ => scatter::<u32, 1>(bytes, offsets, stride, u32::row(bank, reg), mask),
                    }
                }
                // Comparing would slow every store, and a plain one is not what a spin repeats.
                *self.version += u64::from(stride == 0);
            } else {
                self.store_each(common, leaf.offset, leaf.scalar, reg, mask, access.volatile);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn store_each(
        &mut self,
        common: Option<usize>,
        offset: u64,
        scalar: Scalar,
        reg: Reg,
        mask: Mask,
        volatile: bool,
    ) {
        for lane in lanes(mask) {
            let (pointer, bits) = (
                Pointer(self.pointer(common, lane).0 + offset),
                self.warp.registers.get(reg, lane),
            );
            let changed = self
                .memory
                .write(&mut self.warp.private, pointer, lane, scalar, bits);
            *self.version += u64::from(
                changed
                    || !volatile
                        && !matches!(
                            self.memory.layout.allocations[pointer.allocation()].backing,
                            Backing::Private(_)
                        ),
            );
        }
    }

    /// Lanes take their turns in order.
    #[inline(always)]
    pub(in crate::sim) fn atomic<const WATCHED: bool>(
        &mut self,
        atomic: &Atomic,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let size = atomic.scalar.size() as u8;
        let common = self.locate::<WATCHED>(&atomic.address, size, size, pc, mask)?;
        if let Some(allocation) = common.filter(|_| atomic.counts())
            && let Some((bytes, 0)) = self.memory.bytes_mut(&mut self.warp.private, allocation)
        {
            let (words, _) = bytes.as_chunks_mut::<4>();
            for (bank, mask, first) in self.warp.registers.active::<WATCHED>(mask) {
                let (operands, offsets) = (
                    u32::row(bank, atomic.operand),
                    &self.targets.offsets[first / BANK_LANES % 2],
                );
                let (mut olds, mut added) = ([0; BANK_LANES], 0);
                for lane in lanes(mask.into()).map(|lane| lane % BANK_LANES) {
                    let word = &mut words[offsets[lane] as usize / 4];
                    olds[lane] = u32::from_le_bytes(*word);
                    *word = olds[lane].wrapping_add(operands[lane]).to_le_bytes();
                    added |= operands[lane];
                }
                bank.write(atomic.dst, mask, olds);
                *self.version += u64::from(added != 0);
            }
        } else {
            self.update_each(common, atomic, mask);
        }
        if atomic.polled {
            self.note_poll(common, atomic.dst, mask);
        }
        Ok(())
    }

    #[inline(never)]
    fn update_each(&mut self, common: Option<usize>, atomic: &Atomic, mask: Mask) {
        for lane in lanes(mask) {
            let (pointer, operand) = (
                self.pointer(common, lane),
                self.warp.registers.get(atomic.operand, lane),
            );
            if let (Buffers::Ahead(buffers, journal), AtomicOp::Combine(op)) =
                (&mut self.memory.buffers, atomic.op)
                && pointer.allocation() < buffers.len()
                && !journal.observed.contains(pointer.allocation())
            {
                journal.defer(
                    pointer.allocation(),
                    pointer.offset() as usize,
                    op,
                    atomic.scalar,
                    operand,
                );
                continue;
            }
            let old = self
                .memory
                .read(&self.warp.private, pointer, lane, atomic.scalar);
            let new = match atomic.op {
                AtomicOp::Combine(op) => scalar::binary(op, atomic.scalar, old, operand),
                AtomicOp::CompareExchange
                    if atomic
                        .expected
                        .map(|reg| self.warp.registers.get(reg, lane))
                        != Some(old) =>
                {
                    old
                }
                AtomicOp::WrappingIncrement if old >= operand => 0,
                AtomicOp::WrappingIncrement => old + 1,
                AtomicOp::WrappingDecrement if (1..=operand).contains(&old) => old - 1,
                AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::WrappingDecrement => {
                    operand
                }
            };
            *self.version += u64::from(self.memory.write(
                &mut self.warp.private,
                pointer,
                lane,
                atomic.scalar,
                new,
            ));
            self.warp.registers.set(atomic.dst, lane, old);
        }
    }

    /// Zeroes each lane's copy of a private allocation.
    pub(in crate::sim) fn clear(&mut self, object: Reg, mask: Mask) {
        let pointer = Pointer(self.warp.registers.get(object, 0));
        lanes(mask).for_each(|lane| {
            self.memory
                .tail(&mut self.warp.private, pointer, lane)
                .unwrap_or_default()
                .fill(0)
        });
    }

    fn note_poll(&mut self, common: Option<usize>, value: Reg, mask: Mask) {
        let reads = lanes(mask).fold(mask, |hash, lane| {
            mix(
                mix(hash, self.pointer(common, lane).0),
                self.warp.registers.get(value, lane),
            )
        });
        self.warp.polled = self.warp.polled.wrapping_add(reads);
    }
}

/// Whether each offset is `step` more than the one before.
#[inline(always)]
pub fn are_spaced<const LANES: usize>(offsets: &[u32; LANES], step: usize) -> bool {
    let (step, mut odd) = (step as u32, u32x4::ZERO);
    let mut expected = u32x4::splat(offsets[0]) + u32x4::new([0, step, 2 * step, 3 * step]);
    for &four in offsets.as_chunks().0 {
        odd |= u32x4::new(four) ^ expected;
        expected += u32x4::splat(4 * step);
    }
    odd == u32x4::ZERO
}

#[inline(always)]
fn word<T: Word, const SIZE: usize>(bytes: &[u8]) -> T {
    let mut whole = [0; 8];
    whole[..SIZE].copy_from_slice(&bytes[..SIZE]);
    T::cut(u64::from_le_bytes(whole))
}

/// Idle lanes may have any offset, and get any value. Half a bank is often a row of a tile, or one cell of it.
#[inline(always)]
fn gather<T: Word, const SIZE: usize>(
    bytes: &[u8],
    offsets: &Offsets,
    stride: usize,
) -> [T; BANK_LANES] {
    const HALF: usize = BANK_LANES / 2;
    let mut values = [T::default(); BANK_LANES];
    let Some(last) = bytes.len().checked_sub(SIZE) else {
        return values;
    };
    for (half, (values, offsets)) in values
        .as_chunks_mut::<HALF>()
        .0
        .iter_mut()
        .zip(offsets.as_chunks::<HALF>().0)
        .enumerate()
    {
        let first = offsets[0] as usize;
        if let Some(run) = bytes.get(first..first + HALF * SIZE)
            && stride == 0
            && are_spaced(offsets, SIZE)
        {
            for (value, bytes) in values.iter_mut().zip(run.as_chunks::<SIZE>().0) {
                *value = word::<T, SIZE>(bytes);
            }
        } else if stride == 0 && are_spaced(offsets, 0) {
            *values = [word::<T, SIZE>(&bytes[first.min(last)..]); HALF];
        } else {
            for (lane, (value, &offset)) in values.iter_mut().zip(offsets).enumerate() {
                *value = word::<T, SIZE>(
                    &bytes[(offset as usize + (half * HALF + lane) * stride).min(last)..],
                );
            }
        }
    }
    values
}

#[inline(always)]
fn scatter<T: Word, const SIZE: usize>(
    bytes: &mut [u8],
    offsets: &Offsets,
    stride: usize,
    values: &[T; BANK_LANES],
    mask: u32,
) {
    let put = |bytes: &mut [u8], lane: usize| {
        bytes[..SIZE].copy_from_slice(&values[lane % BANK_LANES].into().to_le_bytes()[..SIZE])
    };
    if mask == u32::MAX && stride == 0 && are_spaced(offsets, SIZE) {
        let run = &mut bytes[offsets[0] as usize..][..BANK_LANES * SIZE];
        for (lane, bytes) in run.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
            put(bytes, lane);
        }
        return;
    }
    for lane in lanes(mask.into()) {
        put(
            &mut bytes[offsets[lane % BANK_LANES] as usize + lane * stride..],
            lane,
        );
    }
}
