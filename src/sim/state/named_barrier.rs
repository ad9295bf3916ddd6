//! A block's named barriers: PTX's `bar.sync id, threads` and `bar.arrive id, threads`.

use super::path::{Path, lowest_lane};
use super::warp::{ReconvergenceRules, Warp};
use crate::ir::Op;

const BARRIER_COUNT: usize = 16;

/// A warp has come to a named barrier.
#[derive(Clone, Copy)]
pub struct NamedArrival {
    pub id: usize,
    /// How many threads open the barrier.
    pub threads: u64,
    pub waits: bool,
}

impl NamedArrival {
    /// As at any barrier, independent threads must all have come, and in lockstep any lane arrives for its warp.
    pub fn of(warp: &Warp, rules: ReconvergenceRules) -> Option<NamedArrival> {
        if rules.independent_threads && !warp.paths.iter().all(Path::is_at_barrier) {
            return None;
        }
        let path = warp.paths.iter().find(|path| path.is_at_barrier())?;
        let Op::Barrier(barrier) = rules.kernel.op(path.pc) else {
            return None;
        };
        let named = barrier.named?;
        let operand = |reg| warp.registers.get(reg, lowest_lane(path.mask));
        Some(NamedArrival {
            id: operand(named.id) as usize % BARRIER_COUNT,
            threads: operand(named.threads),
            waits: named.waits,
        })
    }
}

#[derive(Default)]
pub struct NamedBarriers([Gathering; BARRIER_COUNT]);

/// Those who have come to one barrier since it last opened.
#[derive(Default)]
struct Gathering {
    threads: u64,
    waiting_warps: Vec<u32>,
}

impl NamedBarriers {
    /// Counts a warp as `warp_size` threads. If that opens the barrier, gives the warps that waited at it.
    pub fn arrive(
        &mut self,
        warp: u32,
        warp_size: usize,
        arrival: NamedArrival,
    ) -> Option<Vec<u32>> {
        let gathering = &mut self.0[arrival.id];
        gathering.threads += warp_size as u64;
        if arrival.waits {
            gathering.waiting_warps.push(warp);
        }
        let opens = gathering.threads >= arrival.threads;
        opens.then(|| std::mem::take(gathering).waiting_warps)
    }

    pub fn holds(&self, warp: u32) -> bool {
        self.0.iter().any(|each| each.waiting_warps.contains(&warp))
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::Stop;
    use crate::sim::testing::{LOCKSTEP, TestLaunch};

    #[test]
    fn a_consumer_waits_for_a_producer_that_only_arrives() {
        let source = "__global__ void k(int* out) {
            __shared__ int box[32];
            int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
            for (int round = 1; round <= 3; round++) {
                if (warp == 0) { __ws_barrier_sync(1, 64); out[lane] += box[lane]; __ws_barrier_arrive(2, 64); }
                if (warp == 1) { box[lane] = round; __ws_barrier_arrive(1, 64); __ws_barrier_sync(2, 64); }
            }
            __syncthreads();
        }";
        let launch = TestLaunch::cuda(source).blocks_of(1, 96).zeros(32);
        for schedule in ["in-order", "reverse", "interleave", "lanes", "latency"] {
            assert_eq!(launch.clone().schedule(schedule).run().ints(0), [6; 32]);
        }
        assert_eq!(launch.arch(LOCKSTEP).run().ints(0), [6; 32]);
    }

    #[test]
    fn a_warp_that_has_exited_never_counts() {
        let source = "__global__ void k() { if (threadIdx.x < 32) __ws_barrier_sync(1, 64); }";
        let run = TestLaunch::cuda(source).blocks_of(1, 64).run();
        assert!(matches!(run.stop(), Stop::Deadlock { .. }));
    }
}
