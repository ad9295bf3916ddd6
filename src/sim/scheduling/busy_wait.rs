//! Tells when threads wait for ever in loops that keep changing memory, as by counting their tries.
//!
//! Such a launch never repeats its state. But if only polled reads decide those loops, and whole rounds of them read
//! nothing new while no other thread can run, then none of them will ever end.

use crate::ir::optimize::{optimize, pure_waits};
use crate::ir::{Kernel, Op, Pc};
use crate::sim::state::block::ResidentBlock;
use crate::sim::state::hash::mix;

/// A write in one round may be read only in the next, so one quiet round proves nothing.
const QUIET_ROUNDS: u32 = 2;

#[derive(Default)]
pub struct BusyWaitDetector {
    /// The first ops of the loops that only wait. They are found when first needed.
    wait_tops: Option<Vec<Pc>>,
    /// A hash of who waited where, and of how much that was new they had read, at the end of the last round.
    last_round: u64,
    quiet_rounds: u32,
}

impl BusyWaitDetector {
    /// For when no path can run, which ends a round. Tells whether another round would be of no use.
    pub fn is_futile(&mut self, kernel: &Kernel, blocks: &[ResidentBlock]) -> bool {
        let mut round = 0;
        for block in blocks {
            for warp in &block.warps {
                let place = mix(block.index, warp.index.into());
                let news = mix(place, warp.spin_detector.novel_iterations());
                // A sum does not depend on the order of the paths, which changes as they are parked.
                for path in &warp.paths {
                    round = mix(mix(news, path.pc.into()), path.mask).wrapping_add(round);
                }
            }
        }
        let is_quiet = std::mem::replace(&mut self.last_round, round) == round;
        self.quiet_rounds = if is_quiet {
            self.quiet_rounds.saturating_add(1)
        } else {
            0
        };
        if self.quiet_rounds < QUIET_ROUNDS {
            return false;
        }
        let wait_tops = self.wait_tops.get_or_insert_with(|| wait_tops(kernel));
        let warps = blocks.iter().flat_map(|block| &block.warps);
        let mut polling = warps
            .flat_map(|warp| &warp.paths)
            .filter(|path| path.is_polling());
        polling.all(|path| wait_tops.contains(&path.pc))
    }
}

/// A path that polls is parked at the top of its loop. Loops may share a top, and then all of them must only wait.
fn wait_tops(kernel: &Kernel) -> Vec<Pc> {
    let waits = optimize(kernel).map_or(Vec::new(), |graph| pure_waits(&graph));
    let mut tops = Vec::new();
    let mut other_tops = Vec::new();
    for (pc, op) in kernel.numbered_ops() {
        match *op {
            Op::Repeat { target, .. } if waits.contains(&pc) => tops.push(target),
            Op::Repeat { target, .. } => other_tops.push(target),
            _ => {}
        }
    }
    tops.retain(|top| !other_tops.contains(top));
    tops
}
