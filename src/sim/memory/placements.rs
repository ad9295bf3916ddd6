//! Finds the buffer at one of a whole program's own addresses.
//!
//! A program's kernels hold the same addresses as its host code, so that either side can follow or compare a pointer
//! that the other has stored. An address becomes a [`Pointer`] only at the moment of an access.

use std::ops::Range;

use super::global::GlobalMemory;
use super::pointer::Pointer;
use crate::gpu::BufferId;
use crate::trace::{Mask, lanes};

#[derive(Default)]
pub struct Placements {
    /// In the order of their addresses.
    buffers: Vec<PlacedBuffer>,
}

struct PlacedBuffer {
    buffer: BufferId,
    address: u64,
    /// Its own addresses, with the guard on each side.
    territory: Range<u64>,
}

impl PlacedBuffer {
    #[inline(always)]
    fn pointer(&self, address: u64) -> Pointer {
        Pointer::to(self.buffer).plus(address.wrapping_sub(self.address))
    }
}

impl Placements {
    pub fn of(memory: &GlobalMemory) -> Placements {
        let mut buffers = Vec::new();
        for (buffer, (info, bytes)) in memory.buffers().enumerate() {
            if let Some(placement) = info.placement {
                let address = placement.address;
                buffers.push(PlacedBuffer {
                    buffer,
                    address,
                    territory: address - placement.guard..address + bytes + placement.guard,
                });
            }
        }
        buffers.sort_unstable_by_key(|placed| placed.address);
        Placements { buffers }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.buffers.is_empty()
    }

    /// What a kernel holds when it points to the first byte of a buffer.
    pub fn start_of(&self, buffer: BufferId) -> Pointer {
        let placed = self.buffers.iter().find(|placed| placed.buffer == buffer);
        placed.map_or(Pointer::to(buffer), |placed| Pointer(placed.address))
    }

    /// The pointer that `bits` stand for. They stay as they are unless they are an address in or beside a buffer.
    #[inline]
    pub fn resolve(&self, bits: u64) -> Pointer {
        if self.is_empty() {
            return Pointer(bits);
        }
        let placed = self.at(bits);
        placed.map_or(Pointer(bits), |placed| placed.pointer(bits))
    }

    /// Resolves the active lanes' `addresses`. Each belongs to the buffer of its base, however far its index takes it.
    #[inline(always)]
    pub fn resolve_lanes(&self, bases: &[u64], addresses: &mut [u64], mask: Mask) {
        let Some(first) = lanes(mask).next() else {
            return;
        };
        let placed = self.at(bases[first]);
        let shares_base = |placed: &&PlacedBuffer| {
            let strays = bases
                .iter()
                .enumerate()
                .map(|(lane, base)| Mask::from(!placed.territory.contains(base)) << lane);
            strays.fold(0, |all, stray| all | stray) & mask == 0
        };
        if let Some(placed) = placed.filter(shares_base) {
            for address in addresses {
                *address = placed.pointer(*address).0;
            }
        } else if lanes(mask).any(|lane| Pointer(addresses[lane]).is_address()) {
            self.resolve_each_lane(bases, addresses, mask);
        }
    }

    #[inline(never)]
    fn resolve_each_lane(&self, bases: &[u64], addresses: &mut [u64], mask: Mask) {
        for lane in lanes(mask) {
            let address = addresses[lane];
            if let Some(placed) = self.at(bases[lane]).or_else(|| self.at(address)) {
                addresses[lane] = placed.pointer(address).0;
            }
        }
    }

    #[inline(always)]
    fn at(&self, address: u64) -> Option<&PlacedBuffer> {
        let index = self
            .buffers
            .partition_point(|placed| placed.territory.end <= address);
        let placed = self.buffers.get(index)?;
        placed.territory.contains(&address).then_some(placed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{BufferInfo, Placement};

    /// Buffers 0 and 1 have 16 bytes each, at 9000 and 5000.
    fn placements() -> Placements {
        let mut memory = GlobalMemory::default();
        for address in [9000, 5000] {
            let info = BufferInfo {
                name: "buffer".into(),
                element_bytes: 1,
                is_constant: false,
                placement: Some(Placement {
                    address,
                    guard: 100,
                }),
            };
            memory.allocate(info, vec![0; 16]);
        }
        Placements::of(&memory)
    }

    #[test]
    fn an_address_in_or_beside_a_buffer_points_to_it() {
        let placements = placements();
        assert_eq!(placements.resolve(5004), Pointer::to(1).plus(4));
        assert_eq!(placements.resolve(8996).offset(), -4);
        assert_eq!(placements.resolve(7000), Pointer(7000));
        assert_eq!(placements.start_of(0), Pointer(9000));
    }

    #[test]
    fn an_index_cannot_carry_a_lane_into_another_buffer() {
        let mut addresses = [9000, 9004];
        placements().resolve_lanes(&[5000, 9000], &mut addresses, 0b11);
        assert_eq!(
            addresses,
            [Pointer::to(1).plus(4000).0, Pointer::to(0).plus(4).0]
        );
    }
}
