//! Loads and stores: a chunk of lanes at a time where all are in one allocation, and otherwise lane by lane.

use super::Interpreter;
use super::gather::{gather, scatter};
use super::locate::{Footprint, Located};
use crate::ir::{Access, Pc, Reg};
use crate::lang::types::Leaf;
use crate::sim::execution::stop::Stop;
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::pointer::Pointer;
use crate::sim::state::hash::mix;
use crate::sim::state::registers::{PerLane, each_lane};
use crate::trace::{Mask, lanes};

/// One scalar of an access, for the lanes that make it.
#[derive(Clone, Copy)]
struct Transfer {
    located: Located,
    leaf: Leaf,
    reg: Reg,
    mask: Mask,
}

#[inline(always)]
fn footprint(access: &Access) -> Footprint {
    Footprint {
        bytes: access.bytes,
        alignment: access.alignment,
    }
}

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn load<const FAST: bool>(
        &mut self,
        access: &Access,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let located = self.locate::<FAST>(&access.address, footprint(access), pc, mask)?;
        for &(leaf, reg) in &access.parts {
            let transfer = Transfer {
                located,
                leaf,
                reg,
                mask,
            };
            if !self.try_load_by_chunk::<FAST>(transfer) {
                self.load_by_lane(transfer);
            }
            if access.polled {
                self.note_polled_read(located, reg, mask);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn try_load_by_chunk<const FAST: bool>(&mut self, transfer: Transfer) -> bool {
        let Transfer { leaf, reg, .. } = transfer;
        let Located::Within(allocation) = transfer.located else {
            return false;
        };
        let Some(source) = self.memory.bytes(&self.warp.private, allocation) else {
            return false;
        };
        let stride = source.lane_stride;
        // A register keeps a narrower integer extended to 32 bits.
        let extend =
            |bits: PerLane<u32>| each_lane(|lane| leaf.scalar.wrap(bits[lane].into()) as u32);
        for chunk in self.warp.registers.active_chunks::<FAST>(transfer.mask) {
            let bytes = &source.bytes[chunk.first_lane() * stride + leaf.offset as usize..];
            let offsets = self.addresses.offsets(chunk.index);
            let registers = chunk.registers;
            let mask = chunk.mask;
            match leaf.scalar.size() {
                4 => registers.write(reg, mask, gather::<u32, 4>(bytes, offsets, stride)),
                8 => registers.write(reg, mask, gather::<u64, 8>(bytes, offsets, stride)),
                2 => registers.write(reg, mask, extend(gather::<u32, 2>(bytes, offsets, stride))),
                _ => registers.write(reg, mask, extend(gather::<u32, 1>(bytes, offsets, stride))),
            }
        }
        true
    }

    #[inline(never)]
    fn load_by_lane(&mut self, transfer: Transfer) {
        let Transfer { leaf, reg, .. } = transfer;
        for lane in lanes(transfer.mask) {
            let start = self.addresses.pointer(transfer.located, lane);
            let pointer = start.plus(leaf.offset);
            let private = &self.warp.private;
            let bits = self.memory.read(private, pointer, lane, leaf.scalar);
            self.warp.registers.set(reg, lane, bits);
        }
    }

    /// Tells the warp's spin detector what a loop that may be waiting has just read into `value`, and from where.
    pub(super) fn note_polled_read(&mut self, located: Located, value: Reg, mask: Mask) {
        let mut hash = mask;
        for lane in lanes(mask) {
            hash = mix(hash, self.addresses.pointer(located, lane).0);
            hash = mix(hash, self.warp.registers.get(value, lane));
        }
        self.warp.spin_detector.note_read(hash);
    }

    /// A volatile store counts as a change to memory only if it writes a new value, since a loop that waits may repeat
    /// one. Any other store counts at once, because comparing would slow them all.
    #[inline(always)]
    pub(super) fn store<const FAST: bool>(
        &mut self,
        access: &Access,
        pc: Pc,
        mask: Mask,
    ) -> Result<(), Stop> {
        let located = self.locate::<FAST>(&access.address, footprint(access), pc, mask)?;
        for &(leaf, reg) in &access.parts {
            let transfer = Transfer {
                located,
                leaf,
                reg,
                mask,
            };
            if access.volatile || !self.try_store_by_chunk::<FAST>(transfer) {
                self.store_by_lane(transfer, access.volatile);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn try_store_by_chunk<const FAST: bool>(&mut self, transfer: Transfer) -> bool {
        let Transfer { leaf, reg, .. } = transfer;
        let Located::Within(allocation) = transfer.located else {
            return false;
        };
        let Some(target) = self.memory.bytes_mut(&mut self.warp.private, allocation) else {
            return false;
        };
        let stride = target.lane_stride;
        for chunk in self.warp.registers.active_chunks::<FAST>(transfer.mask) {
            let bytes = &mut target.bytes[chunk.first_lane() * stride + leaf.offset as usize..];
            let offsets = self.addresses.offsets(chunk.index);
            let registers = chunk.registers;
            match leaf.scalar.size() {
                4 => scatter::<u32, 4>(bytes, offsets, stride, registers.read(reg), chunk.mask),
                8 => scatter::<u64, 8>(bytes, offsets, stride, registers.read(reg), chunk.mask),
                2 => scatter::<u32, 2>(bytes, offsets, stride, registers.read(reg), chunk.mask),
                _ => scatter::<u32, 1>(bytes, offsets, stride, registers.read(reg), chunk.mask),
            }
        }
        *self.memory_changes += u64::from(!target.is_private());
        true
    }

    #[inline(never)]
    fn store_by_lane(&mut self, transfer: Transfer, is_volatile: bool) {
        let Transfer { leaf, reg, .. } = transfer;
        for lane in lanes(transfer.mask) {
            let start = self.addresses.pointer(transfer.located, lane);
            let pointer = start.plus(leaf.offset);
            let bits = self.warp.registers.get(reg, lane);
            let private = &mut self.warp.private;
            let has_changed = self.memory.write(private, pointer, lane, leaf.scalar, bits);

            let backing = self.memory.layout.allocations[pointer.allocation()].backing;
            let counts_anyway = !is_volatile && !matches!(backing, Backing::Private(_));
            *self.memory_changes += u64::from(has_changed || counts_anyway);
        }
    }

    /// Zeroes each lane's copy of the private allocation that the fixed register `object` points to.
    pub(super) fn clear(&mut self, object: Reg, mask: Mask) {
        let pointer = Pointer(self.warp.registers.get(object, 0));
        for lane in lanes(mask) {
            let private = &mut self.warp.private;
            if let Some(bytes) = self.memory.rest_of_allocation(private, pointer, lane) {
                bytes.fill(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    #[test]
    fn narrow_integers_are_extended_by_their_sign() {
        let source = "__global__ void k(int* in, int* out) {
            out[0] = *(signed char*)in;
            out[1] = *(unsigned char*)in;
            out[2] = *(short*)in;
            out[3] = *(unsigned short*)in;
        }";
        let run = TestLaunch::cuda(source).ints([-2]).zeros(4).run();
        assert_eq!(run.ints(1), [-2, 254, -2, 65534]);
    }

    #[test]
    fn both_chunks_of_a_wide_warp_have_private_memory_of_their_own() {
        let source = "kernel void k(global int* out) {
            int t = get_local_id(0);
            int own[3] = {0};
            own[t % 3] = t;
            out[t] = own[0] + own[1] + own[2];
        }";
        let launch = TestLaunch::opencl(source).arch("gcn").blocks_of(1, 100);
        assert_eq!(launch.zeros(100).run().ints(0), Vec::from_iter(0..100));
    }

    #[test]
    fn the_highest_lane_wins_a_store_to_one_place() {
        let source = "__global__ void k(int* out) { *out = threadIdx.x; }";
        assert_eq!(TestLaunch::cuda(source).zeros(1).run().ints(0), [31]);
    }
}
