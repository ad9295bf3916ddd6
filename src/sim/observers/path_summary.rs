//! Sums up the path of every thread in the grid, in a few bytes each.

use crate::ir::{BranchKind, Op};
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::state::hash::mix;
use crate::sim::state::warp::Warp;
use crate::trace::{PathSummary, lanes};

/// An odd multiplier and a rotation make a path's hash depend on the order of its steps.
const HASH_MULTIPLIER: u32 = 0x9E37_79B1;
const HASH_ROTATION: u32 = 13;

pub struct PathSummariser {
    block_threads: usize,
    warp_size: usize,
    /// By block, and then by thread.
    pub threads: Vec<PathSummary>,
}

impl PathSummariser {
    pub fn new(context: &LaunchContext) -> PathSummariser {
        let shape = context.shape();
        PathSummariser {
            block_threads: shape.block.count() as usize,
            warp_size: context.arch.warp_size as usize,
            threads: vec![PathSummary::default(); shape.threads() as usize],
        }
    }
}

impl Observer for PathSummariser {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn before(&mut self, at: WarpEvent) {
        let visitors = match *at.op {
            Op::Statement(_) => at.mask,
            // The arm of a `?:` counts as a statement does.
            Op::Branch {
                test,
                kind: BranchKind::Operand,
                ..
            } => at.mask & at.warp.registers.truths(test),
            _ => return,
        };
        let block_start = at.block as usize * self.block_threads;
        let warp_start = block_start + at.warp.index as usize * self.warp_size;
        let pc_hash = mix(at.pc.into(), 0);
        for lane in lanes(visitors) {
            visit(&mut self.threads[warp_start + lane], pc_hash);
        }
    }
}

fn visit(summary: &mut PathSummary, pc_hash: u64) {
    summary.visited |= 1 << (pc_hash % u64::from(u64::BITS));
    summary.length = summary.length.saturating_add(1);
    summary.hash = (summary.hash ^ pc_hash as u32)
        .wrapping_mul(HASH_MULTIPLIER)
        .rotate_left(HASH_ROTATION);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;

    #[test]
    fn threads_have_the_same_summary_only_if_they_took_the_same_path() {
        let source = "__global__ void k(int* out) {
            if (threadIdx.x == blockIdx.x) *out = 1;
            else *out = 2;
        }";
        let launch = TestLaunch::cuda(source).blocks_of(2, 2).zeros(1);
        let mut summariser = PathSummariser::new(&launch.context());
        launch.run_observed(&mut summariser);

        let threads = summariser.threads;
        assert_eq!(threads[0], threads[3]);
        assert_eq!(threads[1], threads[2]);
        assert_ne!(threads[0].hash, threads[1].hash);
        assert_eq!(threads[0].length, 2);
    }
}
