//! Answers what a thread asks about its place in the launch, such as `threadIdx.x`.

use super::Interpreter;
use crate::ir::{Pc, Reg};
use crate::lang::builtins::Query;
use crate::sim::execution::prepared::Geometry;
use crate::sim::state::registers::{CHUNK_LANES, PerLane, each_lane};
use crate::trace::Mask;

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn query<const FAST: bool>(
        &mut self,
        query: Query,
        dst: Reg,
        axis: Reg,
        pc: Pc,
        mask: Mask,
    ) {
        let cycle = match &mut self.warp.clock {
            Some(clock) if query == Query::Clock => clock.read(pc),
            _ => 0,
        };
        let place = WarpPlace {
            geometry: &self.launch.geometry,
            block_coordinates: self.block_coordinates,
            warp: self.warp.index as usize,
            present: self.warp.present,
            block: self.block_index,
            cycle,
        };
        let asks_in_bulk = axis.is_fixed() && self.launch.uses_fast_paths;
        for chunk in self.warp.registers.active_chunks::<FAST>(mask) {
            let first_lane = chunk.first_lane();
            let axis_of = |lane: usize| chunk.registers.get(axis, lane) as usize;
            let answers = if asks_in_bulk {
                place.answer_chunk(query, axis_of(0), first_lane)
            } else {
                each_lane(|lane| place.answer(query, axis_of(lane), first_lane + lane))
            };
            chunk.registers.write(dst, chunk.mask, answers);
        }
    }
}

/// Where a warp is in its launch.
pub struct WarpPlace<'a> {
    pub geometry: &'a Geometry,
    pub block_coordinates: [u32; 3],
    pub warp: usize,
    pub present: Mask,
    pub block: u64,
    pub cycle: u64,
}

impl WarpPlace<'_> {
    /// Along an axis past the third, every index is 0 and every size is 1, as in OpenCL.
    #[inline]
    pub fn answer(&self, query: Query, axis: usize, lane: usize) -> u32 {
        let shape = &self.geometry.shape;
        let warp_size = self.geometry.warp_size;
        let thread_index = || self.thread_indices(axis, lane).map_or(0, |all| all[0]);
        let block_index = || self.block_coordinates.get(axis).copied().unwrap_or(0);
        let block_size = || shape.block.0.get(axis).copied().unwrap_or(1);
        let grid_size = || shape.grid.0.get(axis).copied().unwrap_or(1);
        match query {
            Query::ThreadIndex => thread_index(),
            Query::BlockIndex => block_index(),
            Query::BlockSize => block_size(),
            Query::GridSize => grid_size(),
            Query::GlobalIndex => {
                let block_start = block_index().wrapping_mul(block_size());
                block_start.wrapping_add(thread_index())
            }
            Query::GlobalSize => grid_size().wrapping_mul(block_size()),
            Query::Dimensions => shape.rank() as u32,
            Query::Lane => lane as u32,
            Query::WarpIndex => self.warp as u32,
            Query::WarpSize => warp_size as u32,
            Query::LanesInWarp => self.present.count_ones(),
            Query::WarpCount => shape.block.count().div_ceil(warp_size as u64) as u32,
            Query::Clock => self.cycle as u32,
            Query::Multiprocessor => (self.block % u64::from(self.geometry.multiprocessors)) as u32,
        }
    }

    /// The answers of a chunk's lanes, worked out from its first lane's.
    #[inline(always)]
    pub fn answer_chunk(&self, query: Query, axis: usize, first_lane: usize) -> PerLane<u32> {
        let first_answer = self.answer(query, axis, first_lane);
        if query == Query::Lane {
            return each_lane(|lane| first_answer + lane as u32);
        }
        if matches!(query, Query::ThreadIndex | Query::GlobalIndex)
            && let Some(indices) = self.thread_indices(axis, first_lane)
        {
            let indices = &indices[..CHUNK_LANES];
            let start = first_answer.wrapping_sub(indices[0]);
            return each_lane(|lane| start.wrapping_add(indices[lane]));
        }
        [first_answer; CHUNK_LANES]
    }

    /// Each thread's index along an axis, from the thread in `lane` on.
    #[inline(always)]
    fn thread_indices(&self, axis: usize, lane: usize) -> Option<&[u32]> {
        let thread = self.warp * self.geometry.warp_size + lane;
        let indices = self.geometry.thread_coordinates.get(axis)?;
        Some(&indices[thread..])
    }
}

#[cfg(test)]
mod tests {
    use crate::arch::{Dim, Shape};
    use crate::sim::testing::TestLaunch;

    #[test]
    fn each_thread_knows_its_place_in_a_grid_of_two_dimensions() {
        let source = "kernel void k(global int* out) {
            int place = get_global_id(1) * get_global_size(0) + get_global_id(0);
            out[place] = 100 * get_group_id(0) + 10 * get_local_id(1) + get_local_id(0);
        }";
        let shape = Shape {
            grid: Dim([2, 1, 1]),
            block: Dim([3, 2, 1]),
        };
        let run = TestLaunch::opencl(source).shape(shape).zeros(12).run();
        let expected = [0, 1, 2, 100, 101, 102, 10, 11, 12, 110, 111, 112];
        assert_eq!(run.ints(0), expected);
    }

    #[test]
    fn each_lane_may_ask_about_another_axis_even_one_past_the_third() {
        let source = "kernel void k(global int* out) {
            int axis = get_local_id(0);
            out[axis] = 10 * get_local_size(axis) + get_global_id(axis);
        }";
        let run = TestLaunch::opencl(source).blocks_of(1, 5).zeros(5).run();
        assert_eq!(run.ints(0), [50, 10, 10, 10, 10]);
    }

    #[test]
    fn the_last_warp_of_a_block_may_be_short() {
        let source = "kernel void k(global int* out) {
            if (get_sub_group_local_id() == 0) out[get_sub_group_id()] = get_sub_group_size();
        }";
        let run = TestLaunch::opencl(source).blocks_of(1, 70).zeros(3).run();
        assert_eq!(run.ints(0), [32, 32, 6]);
    }
}
