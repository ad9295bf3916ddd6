//! A resident block: its warps, its shared memory and its barrier.

use super::named_barrier::NamedBarriers;
use super::path::Path;
use super::registers::{CHUNK_LANES, Registers};
use super::warp::Warp;
use crate::ir::{Kernel, Op, Reg};
use crate::trace::{Mask, Totals, first_lanes};

/// What every block of a launch is made of.
pub struct BlockTemplate<'a> {
    pub kernel: &'a Kernel,
    /// The registers that are set before the kernel starts, and their values.
    pub fixed_registers: &'a [(Reg, u64)],
    pub threads: usize,
    pub warp_size: usize,
    pub shared_bytes: usize,
    /// The private memory of one thread.
    pub private_bytes: usize,
}

impl BlockTemplate<'_> {
    /// About how much of the host's memory one block takes. It is never 0.
    pub fn host_bytes(&self) -> usize {
        let [narrow, wide] = self.kernel.registers.map(|count| count as usize);
        let lane_bytes = narrow * size_of::<u32>() + wide * size_of::<u64>();
        // A narrow warp still has a whole chunk of lanes.
        let lanes_per_thread = CHUNK_LANES.div_ceil(self.warp_size);
        let thread_bytes = self.private_bytes + lane_bytes * lanes_per_thread + 1;
        self.shared_bytes + self.threads * thread_bytes
    }

    fn warps(&self) -> Vec<Warp> {
        let mut registers = Registers::new(self.kernel, self.warp_size);
        for &(reg, bits) in self.fixed_registers {
            registers.fill(reg, Mask::MAX, bits);
        }
        let warp = |index: usize| {
            let lanes = self.warp_size.min(self.threads - index * self.warp_size);
            let private = vec![0; self.private_bytes * lanes];
            Warp::new(index as u32, first_lanes(lanes), registers.clone(), private)
        };
        let count = self.threads.div_ceil(self.warp_size);
        (0..count).map(warp).collect()
    }
}

/// A block that has started and not ended. When it ends, its storage is used again for a later one.
pub struct ResidentBlock {
    /// Its place in the grid.
    pub index: u64,
    pub coordinates: [u32; 3],
    /// Numbers its storage from 0, so that observers can use theirs again in the same way.
    pub slot: usize,
    pub multiprocessor: u32,
    pub warps: Vec<Warp>,
    pub shared: Vec<u8>,
    pub totals: Totals,
    /// What slow instructions have counted towards the step limit, beyond one step each.
    pub extra_steps: u64,
    pub is_observed: bool,
    /// The warp that gets the first chance of the next turn.
    pub current_warp: usize,
    /// Made when a warp first comes to one.
    pub named_barriers: Option<Box<NamedBarriers>>,
    live_warps: usize,
    /// For each warp, whether it has stopped holding up the barrier, because it waits there or has exited.
    has_arrived: Vec<bool>,
    arrived_warps: usize,
}

impl ResidentBlock {
    /// Makes the storage for a block. It runs nothing until it is [started](Self::start).
    pub fn new(slot: usize, template: &BlockTemplate) -> ResidentBlock {
        let warps = template.warps();
        ResidentBlock {
            index: 0,
            coordinates: [0; 3],
            slot,
            multiprocessor: 0,
            has_arrived: vec![false; warps.len()],
            warps,
            shared: vec![0; template.shared_bytes],
            totals: Totals::default(),
            extra_steps: 0,
            is_observed: false,
            current_warp: 0,
            named_barriers: None,
            live_warps: 0,
            arrived_warps: 0,
        }
    }

    /// Makes this the block with `index`, with every thread at the start of the kernel.
    pub fn start(&mut self, index: u64, coordinates: [u32; 3], multiprocessor: u32) {
        self.index = index;
        self.coordinates = coordinates;
        self.multiprocessor = multiprocessor;
        self.totals = Totals::default();
        self.extra_steps = 0;
        self.current_warp = 0;
        self.named_barriers = None;
        self.live_warps = self.warps.len();
        self.has_arrived.fill(false);
        self.arrived_warps = 0;
        self.shared.fill(0);
        for warp in &mut self.warps {
            warp.start();
        }
    }

    /// What it has counted towards the step limit.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.totals.instructions + self.extra_steps
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.live_warps == 0
    }

    /// Looks at a warp that has just run, and tells whether it was the last that the barrier waited for.
    ///
    /// Like the hardware's, this barrier only counts arrivals, at whichever barrier in the source they wait. Where
    /// threads are independent it waits for each thread, and in lockstep any lane arrives for its whole warp.
    #[inline]
    pub fn count_arrival(&mut self, warp: usize, independent_threads: bool) -> bool {
        let paths = &self.warps[warp].paths;
        let has_exited = paths.is_empty();
        let arrives = if independent_threads {
            paths.iter().all(Path::is_at_barrier)
        } else {
            has_exited || paths.iter().any(Path::is_at_barrier)
        };
        if !arrives || self.has_arrived[warp] {
            return false;
        }
        self.has_arrived[warp] = true;
        self.arrived_warps += 1;
        if has_exited {
            self.live_warps -= 1;
        }
        self.arrived_warps == self.warps.len() && !self.has_ended()
    }

    /// Lets every path that waits at a barrier go on.
    pub fn release_barrier(&mut self, kernel: &Kernel) {
        self.count_predicates(kernel);
        self.synchronise_clocks();
        for (warp, has_arrived) in self.warps.iter_mut().zip(&mut self.has_arrived) {
            warp.leave_barrier();
            // A warp that has exited counts as arrived at every later barrier.
            *has_arrived = warp.live == 0;
        }
        self.arrived_warps = self.warps.len() - self.live_warps;
    }

    /// Warps leave a barrier together, and no sooner than one instruction a cycle allows.
    fn synchronise_clocks(&mut self) {
        if self.warps[0].clock.is_none() {
            return;
        }
        let clocks = self.warps.iter().flat_map(|warp| &warp.clock);
        let latest = clocks
            .map(|clock| clock.cycle)
            .fold(self.totals.instructions, u64::max);
        for clock in self.warps.iter_mut().flat_map(|warp| &mut warp.clock) {
            clock.cycle = latest;
        }
    }

    /// Gives each thread at a barrier like `__syncthreads_count` the number of such threads whose predicate holds.
    fn count_predicates(&mut self, kernel: &Kernel) {
        let mut total = None;
        for warp in &self.warps {
            for path in &warp.paths {
                if let Some((_, predicate)) = counting_registers(kernel, path) {
                    let holds = warp.registers.truths(predicate) & path.mask;
                    *total.get_or_insert(0) += holds.count_ones();
                }
            }
        }
        let Some(total) = total else {
            return;
        };
        for warp in &mut self.warps {
            for path in &warp.paths {
                if let Some((result, _)) = counting_registers(kernel, path) {
                    warp.registers.fill(result, path.mask, u64::from(total));
                }
            }
        }
    }
}

/// The result and the predicate of the barrier at which `path` waits, if it waits at one that counts.
#[inline]
fn counting_registers(kernel: &Kernel, path: &Path) -> Option<(Reg, Reg)> {
    match &kernel.ops[path.pc as usize] {
        Op::Barrier(barrier) if path.is_at_barrier() => barrier.count,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::{LOCKSTEP, TestLaunch};

    #[test]
    fn a_barrier_holds_every_warp_until_the_last_has_come() {
        let source = "__global__ void k(int* out) {
            __shared__ int tile[96];
            tile[threadIdx.x] = threadIdx.x;
            __syncthreads();
            out[threadIdx.x] = tile[95 - threadIdx.x];
        }";
        let run = TestLaunch::cuda(source).blocks_of(1, 96).zeros(96).run();
        assert_eq!(run.ints(0), Vec::from_iter((0..96).rev()));
    }

    #[test]
    fn a_counting_barrier_counts_the_threads_that_have_not_exited() {
        let source = "__global__ void k(int* out) {
            if (threadIdx.x >= 40) return;
            out[threadIdx.x] = __syncthreads_count(threadIdx.x % 4 == 0);
        }";
        let run = TestLaunch::cuda(source).blocks_of(1, 96).zeros(40).run();
        assert_eq!(run.ints(0), [10; 40]);
    }

    #[test]
    fn a_barrier_counts_threads_when_they_are_independent_and_warps_in_lockstep() {
        let source = "__global__ void k(int* out) {
            if (threadIdx.x < 1) out[threadIdx.x] = __syncthreads_count(1);
            else out[threadIdx.x] = __syncthreads_count(1);
        }";
        let launch = TestLaunch::cuda(source).blocks_of(1, 4).zeros(4);
        assert_eq!(launch.run().ints(0), [4, 4, 4, 4]);
        assert_eq!(launch.arch(LOCKSTEP).run().ints(0), [1, 3, 3, 3]);
    }

    #[test]
    fn a_block_sees_nothing_of_the_one_before() {
        let source = "__global__ void k(int* out) {
            __shared__ int cell;
            int local;
            out[blockIdx.x] = cell + local;
            cell = 5;
            local = 7;
        }";
        let run = TestLaunch::cuda(source).blocks_of(3, 1).ints([9; 3]).run();
        assert_eq!(run.ints(0), [0; 3]);
    }
}
