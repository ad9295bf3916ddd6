//! Finds where each lane of an access points, and checks that it may.

use super::{Announcement, Interpreter};
use crate::ir::{Address, Pc};
use crate::sim::execution::code::address::{MAX_NARROW_OFFSET, lane_pointers};
use crate::sim::execution::stop::Stop;
use crate::sim::memory::pointer::{AllocationId, Pointer};
use crate::sim::state::path::lowest_lane;
use crate::sim::state::registers::{CHUNK_LANES, ChunkMask, MAX_CHUNKS, PerLane, each_lane};
use crate::trace::{Mask, lanes};

/// What one lane of an access needs of its pointer.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub bytes: u8,
    /// A power of two.
    pub alignment: u8,
}

/// How the lanes of an access were found, which says where in [`LaneAddresses`] to look.
#[derive(Clone, Copy)]
pub enum Located {
    /// All are in this allocation, and each has an offset.
    Within(AllocationId),
    /// Each has a whole pointer.
    Separately,
}

/// Where the lanes of the current access point. It is kept from turn to turn, since clearing it would cost time.
#[derive(Default)]
pub struct LaneAddresses {
    offsets: [PerLane<u32>; MAX_CHUNKS],
    /// These are filled in only for an observer, or where the offsets are not enough.
    pointers: [PerLane<u64>; MAX_CHUNKS],
}

impl LaneAddresses {
    #[inline(always)]
    pub(super) fn offsets(&self, chunk: usize) -> &PerLane<u32> {
        &self.offsets[chunk]
    }

    #[inline(always)]
    pub(super) fn pointers(&self) -> &[u64] {
        self.pointers.as_flattened()
    }

    #[inline(always)]
    pub(super) fn pointer(&self, located: Located, lane: usize) -> Pointer {
        match located {
            Located::Within(allocation) => {
                let offset = self.offsets.as_flattened()[lane];
                Pointer::to(allocation).plus(offset.into())
            }
            Located::Separately => Pointer(self.pointers()[lane]),
        }
    }
}

impl Interpreter<'_> {
    /// Fills in the addresses of the lanes in `mask`, checks them, and announces the access.
    ///
    /// It tries the cheapest way first: an index alone, then all pointers at once, and then lane by lane.
    #[inline(always)]
    pub(super) fn locate<const FAST: bool>(
        &mut self,
        address: &Address,
        footprint: Footprint,
        pc: Pc,
        mask: Mask,
    ) -> Result<Located, Stop> {
        let mut allocation = self.locate_by_index::<FAST>(pc, mask);
        if allocation.is_none() || !FAST {
            let placements = &self.memory.layout.placements;
            for chunk in self.warp.registers.active_chunks::<FAST>(mask) {
                let pointers = &mut self.addresses.pointers[chunk.index];
                *pointers = lane_pointers(address, chunk.registers);
                if !placements.is_empty() {
                    let bases = chunk.registers.read::<u64>(address.base);
                    placements.resolve_lanes(&bases[..], pointers, chunk.mask.into());
                }
            }
        }
        if allocation.is_none() && self.launch.uses_fast_paths {
            allocation = self.locate_in_one_allocation(footprint, mask);
        }
        if allocation.is_none() {
            self.check_each_lane(footprint, pc, mask)?;
        }
        if !FAST {
            self.announce(Announcement::Access, pc, mask);
        }
        Ok(allocation.map_or(Located::Separately, Located::Within))
    }

    /// Succeeds for an access whose allocation was known beforehand, if every index is in bounds.
    #[inline(always)]
    fn locate_by_index<const FAST: bool>(&mut self, pc: Pc, mask: Mask) -> Option<AllocationId> {
        let resolved = self.launch.code.op(pc).access.as_ref()?;
        for chunk in self.warp.registers.active_chunks::<FAST>(mask) {
            self.addresses.offsets[chunk.index] = resolved.offsets(chunk.registers, chunk.mask)?;
        }
        Some(resolved.allocation)
    }

    /// Succeeds if every lane's pointer is good, and in the same allocation as the lowest lane's.
    #[inline(always)]
    fn locate_in_one_allocation(
        &mut self,
        footprint: Footprint,
        mask: Mask,
    ) -> Option<AllocationId> {
        const SIGN_BIT: u64 = 1 << 63;

        let allocation = Pointer(self.addresses.pointers()[lowest_lane(mask)]).allocation();
        let size = self.memory.layout.allocations.get(allocation)?.bytes;
        let last_offset = size.checked_sub(footprint.bytes.into())?;
        if last_offset > MAX_NARROW_OFFSET {
            return None;
        }
        let start = Pointer::to(allocation).0;
        // This is 0 for a good offset. It has no branch, so that it vectorises.
        let fault = |offset: u64| {
            let room_after = last_offset.wrapping_sub(offset);
            let out_of_bounds = (offset | room_after) & SIGN_BIT;
            let misalignment = offset & u64::from(footprint.alignment - 1);
            out_of_bounds | misalignment
        };
        for chunk in 0..self.warp.registers.chunk_count() {
            let pointers = &self.addresses.pointers[chunk];
            let offsets = each_lane(|lane| pointers[lane].wrapping_sub(start));
            let chunk_mask = (mask >> (chunk * CHUNK_LANES)) as ChunkMask;
            let faults = each_lane(|lane| {
                let is_active = chunk_mask & (1 << lane) != 0;
                if is_active { fault(offsets[lane]) } else { 0 }
            });
            if faults.into_iter().fold(0, |all, fault| all | fault) != 0 {
                return None;
            }
            self.addresses.offsets[chunk] = each_lane(|lane| offsets[lane] as u32);
        }
        Some(allocation)
    }

    /// Reports the lowest lane that is out of bounds or, if there is none, the lowest that is misaligned.
    #[inline(never)]
    fn check_each_lane(&self, footprint: Footprint, pc: Pc, mask: Mask) -> Result<(), Stop> {
        let Footprint { bytes, alignment } = footprint;
        for lane in lanes(mask) {
            let pointer = self.addresses.pointer(Located::Separately, lane);
            let allocation = self.memory.layout.allocations.get(pointer.allocation());
            let size = allocation.map_or(0, |allocation| allocation.bytes as i64);
            let last_offset = size - i64::from(bytes);
            if !(0..=last_offset).contains(&pointer.offset()) {
                return Err(Stop::OutOfBounds {
                    place: self.position(pc, lane),
                    pointer,
                    bytes,
                });
            }
        }
        for lane in lanes(mask) {
            let pointer = self.addresses.pointer(Located::Separately, lane);
            if pointer.offset() % i64::from(alignment) != 0 {
                return Err(Stop::Misaligned {
                    place: self.position(pc, lane),
                    pointer,
                    alignment,
                });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::Stop;
    use crate::sim::testing::TestLaunch;

    #[derive(Debug, PartialEq)]
    enum Found {
        Nothing,
        OutOfBounds { lane: u32, offset: i64 },
        Misaligned { lane: u32, offset: i64 },
    }

    /// What stops 32 lanes with two buffers of 32 `int`s. It must be the same without fast paths.
    fn fault(body: &str) -> Found {
        let source = format!("__global__ void k(int* a, int* b) {{ int t = threadIdx.x; {body} }}");
        let launch = TestLaunch::cuda(&source).zeros(32).zeros(32);
        let found = |launch: &TestLaunch| match launch.run().outcome.stop {
            None => Found::Nothing,
            Some(Stop::OutOfBounds { place, pointer, .. }) => Found::OutOfBounds {
                lane: place.lane,
                offset: pointer.offset(),
            },
            Some(Stop::Misaligned { place, pointer, .. }) => Found::Misaligned {
                lane: place.lane,
                offset: pointer.offset(),
            },
            Some(other) => panic!("{other:?}"),
        };
        let with_fast_paths = found(&launch);
        assert_eq!(found(&launch.without_fast_paths()), with_fast_paths);
        with_fast_paths
    }

    fn out_of_bounds(lane: u32, offset: i64) -> Found {
        Found::OutOfBounds { lane, offset }
    }

    #[test]
    fn one_element_past_either_end_is_out_of_bounds() {
        assert_eq!(fault("a[t + 1] = 1;"), out_of_bounds(31, 128));
        assert_eq!(fault("b[t] = a[t - 1];"), out_of_bounds(0, -4));
        assert_eq!(fault("atomicAdd(a + 2 * t, 1);"), out_of_bounds(16, 128));
    }

    #[test]
    fn an_idle_lane_may_point_anywhere() {
        assert_eq!(fault("if (t > 0) a[t - 1] = 1;"), Found::Nothing);
    }

    #[test]
    fn a_wide_index_is_not_cut_to_32_bits() {
        assert_eq!(fault("a[t + (1L << 32)] = 1;"), out_of_bounds(0, 4 << 32));
    }

    #[test]
    fn each_lane_is_held_to_its_own_allocation() {
        assert_eq!(fault("(t & 1 ? a : b)[t] = 1;"), Found::Nothing);
        let body = "int own[2]; (t < 8 ? a : own)[t] = 1;";
        assert_eq!(fault(body), out_of_bounds(8, 32));
    }

    #[test]
    fn misalignment_is_reported_only_if_every_lane_is_in_bounds() {
        let misaligned = Found::Misaligned { lane: 1, offset: 2 };
        assert_eq!(fault("*(int*)((char*)a + 2 * t) = 1;"), misaligned);
        let body = "*(int*)((char*)a + 5 * t) = 1;";
        assert_eq!(fault(body), out_of_bounds(25, 125));
    }
}
