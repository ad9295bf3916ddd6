//! Barriers and warp functions, at which every thread that should be there is there already.

use super::doubt::{Doubt, require};
use super::registers::{Slot, Target};
use super::steps::CollectiveStep;
use super::worker::Worker;
use crate::lang::builtins::{GLOBAL_FENCE, LOCAL_FENCE, WarpOp};
use crate::sim::execution::interpreter::Meeting;
use crate::sim::state::path::{lanes_where, lowest_lane};
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, LaneBits, MAX_WARP_LANES, chunk_lanes, each_lane, nonzero_lanes,
};

impl Worker<'_, '_> {
    #[inline(always)]
    pub(super) fn barrier(
        &mut self,
        flags: u64,
        count: Option<(Target, Slot)>,
    ) -> Result<(), Doubt> {
        require(self.waiting.is_empty())?;
        require(
            self.launch.may_return_early || self.active.count() == self.launch.threads.count(),
        )?;
        if flags & u64::from(LOCAL_FENCE) != 0 {
            self.shared_clock.pass_barrier()?;
        }
        if flags & u64::from(GLOBAL_FENCE) != 0 {
            self.global_clock.pass_barrier()?;
        }
        if let Some((dst, predicate)) = count {
            let mut total = 0;
            for (warp, mask) in self.active.warps() {
                total += (nonzero_lanes(self.registers.read(predicate, warp)) & mask).count_ones();
            }
            for (warp, mask) in self.active.warps() {
                self.registers.write(dst, warp, mask, [total; CHUNK_LANES]);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn collective(&mut self, step: &CollectiveStep) -> Result<(), Doubt> {
        for (warp, mask) in self.active.clone().warps() {
            // Lanes that name different masks, such as the tiles of a warp, meet apart.
            let mut rest = mask;
            while rest != 0 {
                let members = self.members(step, warp, rest)?;
                rest &= !members;
                match (step.call.op, step.lane) {
                    (WarpOp::Sync, _) => self.warp_barrier(step, warp, members)?,
                    (_, Some(lane)) if step.value.is_wide => {
                        self.shuffle::<u64>(step, lane, warp, members)?
                    }
                    (_, Some(lane)) => self.shuffle::<u32>(step, lane, warp, members)?,
                    (_, None) => self.meet(step, warp, members),
                }
            }
        }
        Ok(())
    }

    /// Those of `callers` that meet with the lowest. They must be just the live lanes that it names.
    #[inline(always)]
    fn members(
        &self,
        step: &CollectiveStep,
        warp: usize,
        callers: ChunkMask,
    ) -> Result<ChunkMask, Doubt> {
        let present = self.launch.threads.mask(warp);
        let Some(masks) = step.mask else {
            // Even `__activemask()` in a branch may be a finding.
            require(callers == present)?;
            return Ok(callers);
        };
        let named_by = |lane: usize| self.registers.get(masks, warp, lane) as ChunkMask & present;
        let named = named_by(lowest_lane(callers.into()));
        let members = if masks.is_uniform() {
            callers
        } else {
            lanes_where(callers.into(), |lane| named_by(lane) == named) as ChunkMask
        };
        require(named & self.live.mask(warp) == members)?;
        Ok(members)
    }

    /// One of only some lanes is taken to order nothing.
    fn warp_barrier(
        &mut self,
        step: &CollectiveStep,
        warp: usize,
        members: ChunkMask,
    ) -> Result<(), Doubt> {
        if members != self.launch.threads.mask(warp) {
            return Ok(());
        }
        let flags = self.registers.get(step.value, warp, 0);
        if flags & u64::from(LOCAL_FENCE) != 0 {
            self.shared_clock.pass_warp_barrier(warp)?;
        }
        if flags & u64::from(GLOBAL_FENCE) != 0 {
            self.global_clock.pass_warp_barrier(warp)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn shuffle<T: LaneBits>(
        &mut self,
        step: &CollectiveStep,
        sources: Slot,
        warp: usize,
        members: ChunkMask,
    ) -> Result<(), Doubt> {
        let sources = self.registers.read::<u32>(sources, warp);
        let is_absent = |source: u32| members.checked_shr(source).unwrap_or(0) & 1 == 0;
        let readers_of_absent = nonzero_lanes(&each_lane(|lane| is_absent(sources[lane]).into()));
        require(readers_of_absent & members == 0)?;
        let values = self.registers.read::<T>(step.value, warp);
        let results = each_lane(|lane| values[sources[lane] as usize % CHUNK_LANES]);
        self.registers.write(step.dst, warp, members, results);
        Ok(())
    }

    fn meet(&mut self, step: &CollectiveStep, warp: usize, members: ChunkMask) {
        let mut values = [0; MAX_WARP_LANES];
        for lane in chunk_lanes(members) {
            values[lane] = self.registers.get(step.value, warp, lane);
        }
        let meeting = Meeting::new(members.into(), values);
        let result = |lane: usize| meeting.result(&step.call, lane, None).unwrap_or(0);
        let results = match step.call.op {
            WarpOp::Ballot | WarpOp::Reduce(_) => [result(0); CHUNK_LANES],
            _ => each_lane(result),
        };
        self.registers.set(step.dst, warp, members, results);
    }
}
