//! Gives each allocation its place among the addresses that the process has set aside.
//!
//! Allocations lie far apart, and a freed one's addresses are not used again until all others have been. So a stray
//! pointer still tells which allocation it came from.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::exec::allocation::{Allocation, MemoryKind};
use crate::gpu::BufferId;

/// A multiple of every system's page.
const ALIGNMENT: u64 = 1 << 16;
/// The guards are sized so that about this many small allocations fit.
const MOST_ALLOCATIONS: u64 = 1 << 18;

pub struct AddressSpace {
    reserved: Range<u64>,
    /// The addresses on each side of an allocation that belong to no other.
    pub guard: u64,
    next: u64,
    /// By address, freed ones too.
    allocations: BTreeMap<u64, Allocation>,
    /// The address of each live one.
    by_buffer: BTreeMap<BufferId, u64>,
    device_bytes: u64,
    pinned_bytes: u64,
}

impl AddressSpace {
    /// All that a program may allocate on the device, managed memory included. The same again may be pinned.
    pub const DEVICE_BYTES: u64 = 4 << 30;
    /// A pointer has 16 bits for its allocation, and a kernel needs some numbers for its own arrays.
    pub const MOST_LIVE_ALLOCATIONS: u64 = 60_000;

    pub fn new(reserved: Range<u64>) -> AddressSpace {
        let guard = (reserved.end - reserved.start) / MOST_ALLOCATIONS / 2;
        AddressSpace {
            guard: guard.next_multiple_of(ALIGNMENT).max(ALIGNMENT),
            next: reserved.start,
            reserved,
            allocations: BTreeMap::new(),
            by_buffer: BTreeMap::new(),
            device_bytes: 0,
            pinned_bytes: 0,
        }
    }

    pub fn available(&self, kind: MemoryKind) -> u64 {
        let used = if kind == MemoryKind::Pinned {
            self.pinned_bytes
        } else {
            self.device_bytes
        };
        Self::DEVICE_BYTES - used
    }

    pub fn has_most_allocations(&self) -> bool {
        self.by_buffer.len() as u64 >= Self::MOST_LIVE_ALLOCATIONS
    }

    /// Chooses the address for a new allocation, if there is room for it.
    pub(super) fn place(&mut self, bytes: u64, kind: MemoryKind) -> Option<u64> {
        if bytes > self.available(kind) || self.has_most_allocations() {
            return None;
        }
        let mut has_wrapped = false;
        loop {
            let address = (self.next + self.guard).next_multiple_of(ALIGNMENT);
            let end = address + bytes + self.guard;
            if end > self.reserved.end {
                if std::mem::replace(&mut has_wrapped, true) {
                    return None;
                }
                self.next = self.reserved.start;
                continue;
            }
            let in_the_way = self.allocations.range(..end + self.guard).next_back();
            match in_the_way
                .map(|(_, other)| other)
                .filter(|other| self.territory(other).end > self.next)
            {
                None => {
                    self.next = end;
                    return Some(address);
                }
                Some(freed) if freed.freed_at.is_some() => {
                    let address = freed.address;
                    self.allocations.remove(&address);
                }
                Some(live) => self.next = self.territory(live).end,
            }
        }
    }

    fn territory(&self, allocation: &Allocation) -> Range<u64> {
        allocation.address - self.guard..allocation.addresses().end + self.guard
    }

    fn used_mut(&mut self, kind: MemoryKind) -> &mut u64 {
        if kind == MemoryKind::Pinned {
            &mut self.pinned_bytes
        } else {
            &mut self.device_bytes
        }
    }

    pub(super) fn insert(&mut self, allocation: Allocation) {
        *self.used_mut(allocation.kind) += allocation.bytes;
        self.by_buffer.insert(allocation.buffer, allocation.address);
        self.allocations.insert(allocation.address, allocation);
    }

    /// Notes that a live allocation has been freed. It is remembered, to explain a later use of it.
    pub(super) fn retire(&mut self, freed: Allocation) {
        *self.used_mut(freed.kind) -= freed.bytes;
        self.by_buffer.remove(&freed.buffer);
        self.allocations.insert(freed.address, freed);
    }

    /// The allocation that `address` is in or beside, even if it has been freed.
    pub fn near(&self, address: u64) -> Option<&Allocation> {
        let (_, nearest) = self
            .allocations
            .range(..=address.checked_add(self.guard)?)
            .next_back()?;
        self.territory(nearest)
            .contains(&address)
            .then_some(nearest)
    }

    /// The same, for one that has not been freed.
    pub fn live_near(&self, address: u64) -> Option<&Allocation> {
        self.near(address)
            .filter(|allocation| allocation.freed_at.is_none())
    }

    pub fn of_buffer(&self, buffer: BufferId) -> Option<&Allocation> {
        self.allocations.get(self.by_buffer.get(&buffer)?)
    }

    pub(super) fn of_buffer_mut(&mut self, buffer: BufferId) -> Option<&mut Allocation> {
        self.allocations.get_mut(self.by_buffer.get(&buffer)?)
    }

    pub fn live(&self) -> impl Iterator<Item = &Allocation> {
        self.by_buffer
            .values()
            .map(|address| &self.allocations[address])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::site::CallSite;

    fn allocate(space: &mut AddressSpace, buffer: BufferId) -> Option<Allocation> {
        let allocation = Allocation {
            address: space.place(100, MemoryKind::Device)?,
            bytes: 100,
            kind: MemoryKind::Device,
            buffer,
            allocated_at: CallSite::in_stack("cudaMalloc".into(), Vec::new()),
            freed_at: None,
            is_variable: false,
            name: None,
            element: None,
            pitch: None,
            writer: None,
        };
        space.insert(allocation.clone());
        Some(allocation)
    }

    #[test]
    fn an_address_beside_an_allocation_still_names_it() {
        let mut space = AddressSpace::new(1 << 40..2 << 40);
        let first = allocate(&mut space, 0).unwrap().address;
        let second = allocate(&mut space, 1).unwrap().address;
        assert_eq!(space.near(first + 100_000).unwrap().buffer, 0);
        assert_eq!(space.near(second - 8).unwrap().buffer, 1);
        assert!(space.near(64).is_none());
    }

    #[test]
    fn freed_addresses_are_used_again_only_when_no_others_are_left() {
        let mut space = AddressSpace::new(ALIGNMENT..10 * ALIGNMENT);
        let kept = allocate(&mut space, 0).unwrap();
        let mut freed = allocate(&mut space, 1).unwrap();
        freed.freed_at = Some(freed.allocated_at.clone());
        space.retire(freed.clone());
        assert!(allocate(&mut space, 1).unwrap().address > freed.address);
        assert_eq!(allocate(&mut space, 2).unwrap().address, freed.address);
        assert!(allocate(&mut space, 3).is_none());
        assert_eq!(space.live_near(kept.address).unwrap().buffer, 0);
    }
}
