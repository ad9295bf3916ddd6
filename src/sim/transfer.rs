//! Loads, stores and atomics.

use super::alu;
use super::execute::Turn;
use super::machine::Stop;
use super::memory::{Backing, Pointer};
use super::observer::At;
use super::registers::{BANK_LANES, Bank, Word, each_lane};
use super::warp::mix;
use crate::ir::{Access, Address, Atomic, Pc, Reg};
use crate::lang::builtins::AtomicOp;
use crate::lang::scalar::{self, Scalar};
use crate::trace::{Mask, lanes};

/// The bytes behind each kind of allocation, as one warp sees them.
pub struct Memory<'a> {
    pub layout: &'a super::memory::Layout,
    pub buffers: &'a mut [Vec<u8>],
    pub texts: &'a mut [Vec<u8>],
    pub shared: &'a mut [u8],
}

impl Memory<'_> {
    /// The allocation's bytes, and how far apart each lane's copy is.
    #[inline(always)]
    fn bytes<'m>(&'m mut self, private: &'m mut [u8], allocation: usize) -> (&'m mut [u8], usize) {
        match self.layout.allocations[allocation].backing {
            Backing::Buffer(index) => (&mut self.buffers[index], 0),
            Backing::Text(index) => (&mut self.texts[index], 0),
            Backing::Shared(start) => (&mut self.shared[start..], 0),
            Backing::Private(start) => (&mut private[start..], self.layout.private_bytes),
        }
    }

    /// Shared or global memory, from a pointer that has been checked.
    pub fn peek(&self, pointer: Pointer) -> &[u8] {
        let bytes = match self.layout.allocations[pointer.allocation()].backing {
            Backing::Buffer(index) => &self.buffers[index],
            Backing::Text(index) => &self.texts[index],
            Backing::Shared(start) => &self.shared[start..],
            Backing::Private(_) => return &[],
        };
        &bytes[pointer.offset() as usize..]
    }

    /// From where `pointer` points to the end of its allocation, if it points into one.
    pub fn tail<'m>(&'m mut self, private: &'m mut [u8], pointer: Pointer, lane: usize) -> Option<&'m mut [u8]> {
        let size = self.layout.allocations.get(pointer.allocation())?.bytes as usize;
        let (bytes, stride) = self.bytes(private, pointer.allocation());
        bytes[lane * stride..][..size].get_mut(usize::try_from(pointer.offset()).ok()?..)
    }

    /// Whether all active lanes may access `bytes` bytes of the first one's allocation.
    #[inline(always)]
    fn common_allocation(&self, pointers: &[u64; BANK_LANES], mask: u32, bytes: u8, alignment: u8) -> Option<usize> {
        let allocation = Pointer(pointers[mask.trailing_zeros() as usize % BANK_LANES]).allocation();
        let last = self.layout.allocations.get(allocation)?.bytes.checked_sub(bytes.into())?;
        let start = Pointer::to(allocation).0;
        // An offset below the start or past the end sets the top bit.
        let faults = each_lane(|lane| {
            let offset = pointers[lane].wrapping_sub(start);
            let fault = (offset | last.wrapping_sub(offset)) & 1 << 63 | offset & u64::from(alignment - 1);
            if mask & 1 << lane != 0 { fault } else { 0 }
        });
        (faults.into_iter().fold(0, |all, fault| all | fault) == 0).then_some(allocation)
    }
}

impl Turn<'_> {
    /// Finds and checks each lane's pointer, into `self.pointers`. Gives the allocation if they all share one.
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
        let mut is_mixed = false;
        for (bank, mask, first) in self.warp.registers.active(mask) {
            let pointers = &mut self.pointers[first / BANK_LANES];
            *pointers = alu::pointers(address, bank);
            let allocation = self.memory.common_allocation(pointers, mask, bytes, alignment);
            is_mixed |= allocation.is_none() || common.is_some_and(|common| Some(common) != allocation);
            common = allocation;
        }
        if is_mixed {
            self.check_each(bytes, alignment, pc, mask)?;
        }
        if let (true, Some(observer)) = (WATCHED, &mut self.observer) {
            let (statements, op) = (self.totals.statements, &self.setting.kernel.ops[pc as usize]);
            let at = At { block: self.block, slot: self.slot, statements, warp: self.warp, pc, op, mask };
            observer.access(at, self.pointers.as_flattened(), &self.memory);
        }
        Ok(common.filter(|_| !is_mixed))
    }

    fn pointer(&self, lane: usize) -> Pointer {
        Pointer(self.pointers.as_flattened()[lane])
    }

    #[inline(never)]
    fn check_each(&self, bytes: u8, alignment: u8, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let size = |pointer: Pointer| {
            self.memory.layout.allocations.get(pointer.allocation()).map_or(0, |allocation| allocation.bytes as i64)
        };
        let is_outside =
            |&lane: &usize| !(0..=size(self.pointer(lane)) - i64::from(bytes)).contains(&self.pointer(lane).offset());
        let is_misaligned = |&lane: &usize| self.pointer(lane).offset() % i64::from(alignment) != 0;
        let outside = lanes(mask).find(is_outside);
        let Some(lane) = outside.or_else(|| lanes(mask).find(is_misaligned)) else { return Ok(()) };
        let (place, pointer) = (self.place(pc, lane), self.pointer(lane));
        Err(if outside.is_some() {
            Stop::OutOfBounds { place, pointer, bytes }
        } else {
            Stop::Misaligned { place, pointer, alignment }
        })
    }

    #[inline(always)]
    pub(super) fn load<const WATCHED: bool>(&mut self, access: &Access, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let common = self.locate::<WATCHED>(&access.address, access.bytes, access.alignment, pc, mask)?;
        for &(leaf, reg) in &access.parts {
            match common.filter(|_| leaf.scalar.size() >= 4) {
                Some(allocation) => {
                    let (bytes, stride) = self.memory.bytes(&mut self.warp.private, allocation);
                    for (bank, mask, first) in self.warp.registers.active(mask) {
                        let span = Span {
                            pointers: &self.pointers[first / BANK_LANES],
                            start: Pointer::to(allocation).0 - leaf.offset,
                            stride,
                            first,
                        };
                        if reg.is_wide() {
                            span.gather::<u64, 8>(bytes, bank, reg, mask)
                        } else {
                            span.gather::<u32, 4>(bytes, bank, reg, mask)
                        }
                    }
                }
                None => lanes(mask).for_each(|lane| {
                    let bits = leaf.scalar.read(&self.cell(lane)[leaf.offset as usize..]);
                    self.warp.registers.set(reg, lane, bits);
                }),
            }
            if access.polled {
                self.note_poll(reg, mask);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store<const WATCHED: bool>(&mut self, access: &Access, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let common = self.locate::<WATCHED>(&access.address, access.bytes, access.alignment, pc, mask)?;
        let is_private =
            |allocation: usize| matches!(self.setting.layout.allocations[allocation].backing, Backing::Private(_));
        for &(leaf, reg) in &access.parts {
            match common.filter(|_| leaf.scalar.size() >= 4 && !access.volatile) {
                Some(allocation) => {
                    let (bytes, stride) = self.memory.bytes(&mut self.warp.private, allocation);
                    for (bank, mask, first) in self.warp.registers.active(mask) {
                        let span = Span {
                            pointers: &self.pointers[first / BANK_LANES],
                            start: Pointer::to(allocation).0 - leaf.offset,
                            stride,
                            first,
                        };
                        if reg.is_wide() {
                            span.scatter::<u64, 8>(bytes, bank, reg, mask)
                        } else {
                            span.scatter::<u32, 4>(bytes, bank, reg, mask)
                        }
                    }
                    // Comparing would slow every store, and a plain one is not what a spin repeats.
                    *self.version += u64::from(!is_private(allocation));
                }
                None => lanes(mask).for_each(|lane| {
                    let bits = self.warp.registers.get(reg, lane);
                    let changed = replace(leaf.scalar, &mut self.cell(lane)[leaf.offset as usize..], bits);
                    *self.version += u64::from(changed && !is_private(self.pointer(lane).allocation()));
                }),
            }
        }
        Ok(())
    }

    /// Lanes take their turns in order.
    pub(super) fn atomic<const WATCHED: bool>(&mut self, atomic: &Atomic, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let (scalar, size) = (atomic.scalar, atomic.scalar.size() as u8);
        self.locate::<WATCHED>(&atomic.address, size, size, pc, mask)?;
        for lane in lanes(mask) {
            let operand = self.warp.registers.get(atomic.operand, lane);
            let expected = atomic.expected.map(|reg| self.warp.registers.get(reg, lane));
            let cell = self.cell(lane);
            let old = scalar.read(cell);
            let new = match atomic.op {
                AtomicOp::Combine(op) => scalar::binary(op, scalar, old, operand),
                AtomicOp::CompareExchange if expected != Some(old) => old,
                AtomicOp::Exchange | AtomicOp::CompareExchange => operand,
                AtomicOp::WrappingIncrement => {
                    if old >= operand {
                        0
                    } else {
                        old + 1
                    }
                }
                AtomicOp::WrappingDecrement => {
                    if old == 0 || old > operand {
                        operand
                    } else {
                        old - 1
                    }
                }
            };
            *self.version += u64::from(replace(scalar, cell, new));
            self.warp.registers.set(atomic.dst, lane, old);
        }
        if atomic.polled {
            self.note_poll(atomic.dst, mask);
        }
        Ok(())
    }

    /// Zeroes each lane's copy of a private allocation.
    pub(super) fn clear(&mut self, object: Reg, mask: Mask) {
        let pointer = Pointer(self.warp.registers.get(object, 0));
        lanes(mask)
            .for_each(|lane| self.memory.tail(&mut self.warp.private, pointer, lane).unwrap_or_default().fill(0));
    }

    /// The memory at a lane's pointer, which has been checked.
    #[inline(always)]
    fn cell(&mut self, lane: usize) -> &mut [u8] {
        let pointer = self.pointer(lane);
        let (bytes, stride) = self.memory.bytes(&mut self.warp.private, pointer.allocation());
        &mut bytes[lane * stride + pointer.offset() as usize..]
    }

    fn note_poll(&mut self, value: Reg, mask: Mask) {
        let reads = lanes(mask)
            .fold(mask, |hash, lane| mix(mix(hash, self.pointer(lane).0), self.warp.registers.get(value, lane)));
        self.warp.polled = self.warp.polled.wrapping_add(reads);
    }
}

/// Whether memory changed.
#[inline(always)]
fn replace(scalar: Scalar, cell: &mut [u8], bits: u64) -> bool {
    let changed = scalar.read(cell) != bits;
    scalar.write(bits, cell);
    changed
}

/// Where a bank's lanes are in the bytes of one allocation.
struct Span<'a> {
    pointers: &'a [u64; BANK_LANES],
    start: u64,
    stride: usize,
    first: usize,
}

impl Span<'_> {
    #[inline(always)]
    fn at(&self, lane: usize) -> usize {
        self.pointers[lane % BANK_LANES].wrapping_sub(self.start) as usize + (self.first + lane) * self.stride
    }

    #[inline(always)]
    fn gather<T: Word, const SIZE: usize>(&self, bytes: &[u8], bank: &mut Bank, reg: Reg, mask: u32) {
        let row = T::row_mut(bank, reg);
        for lane in lanes(mask.into()) {
            let mut whole = [0; 8];
            whole[..SIZE].copy_from_slice(&bytes[self.at(lane)..][..SIZE]);
            row[lane % BANK_LANES] = T::cut(u64::from_le_bytes(whole));
        }
    }

    #[inline(always)]
    fn scatter<T: Word, const SIZE: usize>(&self, bytes: &mut [u8], bank: &Bank, reg: Reg, mask: u32) {
        let row = T::row(bank, reg);
        for lane in lanes(mask.into()) {
            bytes[self.at(lane)..][..SIZE].copy_from_slice(&row[lane % BANK_LANES].into().to_le_bytes()[..SIZE]);
        }
    }
}
