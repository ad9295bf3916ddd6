//! Counts how often each warp-wide pattern of offsets comes, so that the profiler prices it only once.

use super::locate::Offsets;
use super::threads::ThreadSet;
use crate::ir::Pc;
use crate::sim::memory::pointer::{AllocationId, Pointer};
use crate::sim::observers::profiler::Profiler;
use crate::sim::state::registers::{ChunkMask, PerLane, each_lane};

/// An access costs the same when it is moved by a multiple of this: whole sectors, and once round the banks.
const PERIOD_BYTES: u32 = 128;
const TABLE_BITS: u32 = 9;

#[derive(Clone, Default)]
struct Pattern {
    /// From `origin`.
    offsets: PerLane<u32>,
    /// Where the pattern was first seen.
    origin: u32,
    mask: ChunkMask,
    pc: Pc,
    allocation: AllocationId,
    times: u64,
}

pub struct PatternCounter<'a> {
    /// Direct-mapped. A pattern goes to the profiler when another takes its place.
    table: Vec<Pattern>,
    profiler: Profiler<'a>,
}

impl<'a> PatternCounter<'a> {
    pub fn new(profiler: Profiler<'a>) -> PatternCounter<'a> {
        PatternCounter {
            table: vec![Pattern::default(); 1 << TABLE_BITS],
            profiler,
        }
    }

    /// Counts an access of a whole block.
    #[inline(always)]
    pub fn count_all(
        &mut self,
        pc: Pc,
        allocation: AllocationId,
        active: &ThreadSet,
        offsets: &Offsets,
    ) {
        if !self.profiler.counts_access(pc, allocation) {
            return;
        }
        if !self.profiler.prices_addresses(pc, allocation) {
            let pointer = Pointer::to(allocation).0;
            self.profiler
                .count_access(pc, 1, &[pointer], active.warp_count().into());
            return;
        }
        for (warp, mask) in active.warps() {
            self.count(pc, allocation, mask, &offsets.0[warp]);
        }
    }

    #[inline(always)]
    pub fn count(
        &mut self,
        pc: Pc,
        allocation: AllocationId,
        mask: ChunkMask,
        offsets: &PerLane<u32>,
    ) {
        const ODD_MULTIPLIER: u32 = 0x9E37_79B1;

        let origin = offsets[0] & !(PERIOD_BYTES - 1);
        let from_origin = each_lane(|lane| offsets[lane].wrapping_sub(origin));
        let ends =
            offsets[0].wrapping_sub(origin) ^ offsets[offsets.len() - 1].wrapping_sub(origin) << 7;
        let key = ends ^ pc << 20 ^ mask.wrapping_mul(ODD_MULTIPLIER);
        let place = key.wrapping_mul(ODD_MULTIPLIER) >> (u32::BITS - TABLE_BITS);

        let known = &mut self.table[place as usize];
        let differences = each_lane(|lane| known.offsets[lane] ^ from_origin[lane]);
        let is_known = differences.into_iter().fold(0, |all, bits| all | bits) == 0
            && known.mask == mask
            && known.pc == pc
            && known.allocation == allocation;
        if is_known {
            known.times += 1;
            return;
        }
        known.price(&mut self.profiler);
        *known = Pattern {
            offsets: from_origin,
            origin,
            mask,
            pc,
            allocation,
            times: 1,
        };
    }

    pub fn finish(mut self) -> Profiler<'a> {
        for pattern in &self.table {
            pattern.price(&mut self.profiler);
        }
        self.profiler
    }
}

impl Pattern {
    #[inline(always)]
    fn price(&self, profiler: &mut Profiler) {
        if self.times == 0 {
            return;
        }
        let start = Pointer::to(self.allocation);
        let pointers = each_lane(|lane| {
            start
                .plus(self.offsets[lane].wrapping_add(self.origin).into())
                .0
        });
        profiler.count_access(self.pc, self.mask.into(), &pointers, self.times);
    }
}
