//! Sums up the path of every thread in the grid, in a few bytes each.

use crate::ir::{BranchKind, Op};
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::state::warp::{Warp, mix};
use crate::trace::{PathSummary, lanes};

pub struct PathSummariser {
    block_threads: usize,
    warp_size: usize,
    /// By block, and then by thread.
    pub threads: Vec<PathSummary>,
}

impl PathSummariser {
    pub fn new(context: &LaunchContext) -> PathSummariser {
        let shape = context.shape();
        let threads = vec![PathSummary::default(); shape.threads() as usize];
        PathSummariser {
            block_threads: shape.block.count() as usize,
            warp_size: context.arch.warp_size as usize,
            threads,
        }
    }
}

impl Observer for PathSummariser {
    fn block_started(&mut self, _: u64, _: usize, _: &[Warp]) -> bool {
        true
    }

    fn before(&mut self, at: WarpEvent) {
        // The arm of a `?:` counts as a statement does.
        let mask = match *at.op {
            Op::Statement(_) => at.mask,
            Op::Branch {
                test,
                kind: BranchKind::Operand,
                ..
            } => at.mask & at.warp.registers.truths(test),
            _ => return,
        };
        let (first, place) = (
            at.block as usize * self.block_threads + at.warp.index as usize * self.warp_size,
            mix(at.pc.into(), 0),
        );
        for lane in lanes(mask) {
            let path = &mut self.threads[first + lane];
            *path = PathSummary {
                visited: path.visited | 1 << (place % 64),
                length: path.length.saturating_add(1),
                hash: (path.hash ^ place as u32)
                    .wrapping_mul(0x9E37_79B1)
                    .rotate_left(13),
            };
        }
    }
}
