//! The schedule that the user steps by hand, one statement at a time.

use super::greedy::{GreedyScheduler, Runner};
use super::machine::{Machine, RunnablePath};
use crate::ir::Op;
use crate::sim::execution::interpreter::Quantum;
use crate::sim::execution::pick::Pick;
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::Direction;
use crate::trace::{Offer, OfferedPath};

/// A path that is at the start of a statement and may run it.
struct PickablePath {
    path: RunnablePath,
    offered: OfferedPath,
}

impl PickablePath {
    fn is_named_by(&self, pick: &Pick) -> bool {
        let has_lane = |lane: u32| self.offered.mask & (1 << lane) != 0;
        self.path.warp == pick.warp && pick.lane.is_none_or(has_lane)
    }
}

/// Runs the picks that are for this launch. If there are any, gives what could be picked next in the last one's block.
pub fn follow(machine: &mut Machine, picks: &[Pick]) -> Result<Option<Offer>, Stop> {
    let mut last_block = None;
    for pick in picks {
        if pick.launch != machine.launch.index {
            continue;
        }
        for _ in 0..pick.times {
            let pickable = pickable_paths(machine, pick.block)?;
            let picked = pickable.iter().find(|path| path.is_named_by(pick));
            let picked = picked.ok_or(Stop::BadPick(*pick))?;
            machine.run_turn(picked.path, Quantum::Statements(1))?;
        }
        last_block = Some(pick.block);
    }
    last_block.map(|index| offer(machine, index)).transpose()
}

fn offer(machine: &mut Machine, index: u64) -> Result<Offer, Stop> {
    let pickable = pickable_paths(machine, index)?;
    let step = match machine.find_resident(index) {
        Some(block) => machine.resident[block].totals.statements,
        // The block has ended, so this comes after all its steps.
        None => u64::MAX,
    };
    Ok(Offer {
        block: index,
        step,
        paths: pickable.iter().map(|path| path.offered).collect(),
    })
}

/// Brings each path of the block with `index` to the start of a statement, and lists those that can run it.
///
/// Other blocks run only as far as they must, for this one to start or to get something that it waits for.
fn pickable_paths(machine: &mut Machine, index: u64) -> Result<Vec<PickablePath>, Stop> {
    let mut others = GreedyScheduler::default();
    while machine.blocks_started() <= index {
        let goes_on = machine.admit() || others.step(machine, Runner::Warp)?;
        if !goes_on {
            break;
        }
    }
    while let Some(block) = machine.find_resident(index) {
        match survey(machine, block) {
            Survey::InsideStatement(path) => {
                machine.run_turn(path, Quantum::Statements(0))?;
            }
            Survey::AtStatements(pickable) if !pickable.is_empty() => return Ok(pickable),
            Survey::AtStatements(_) => {
                if !others.step(machine, Runner::Warp)? {
                    break;
                }
            }
        }
    }
    Ok(Vec::new())
}

/// Where the runnable paths of a block are.
enum Survey {
    /// This is the first that has yet to reach the start of a statement.
    InsideStatement(RunnablePath),
    AtStatements(Vec<PickablePath>),
}

fn survey(machine: &mut Machine, block: usize) -> Survey {
    let mut pickable = Vec::new();
    for warp in 0..machine.resident[block].warps.len() {
        let mut pcs = machine.runnable(block, warp, Direction::Forward);
        pcs.sort_unstable();
        for pc in pcs {
            let path = RunnablePath { block, warp, pc };
            let Op::Statement(site) = machine.launch.kernel.ops[pc as usize] else {
                return Survey::InsideStatement(path);
            };
            let offered = OfferedPath {
                warp: warp as u32,
                mask: machine.resident[block].warps[warp].ready_lanes_at(pc),
                site,
            };
            pickable.push(PickablePath { path, offered });
        }
    }
    Survey::AtStatements(pickable)
}

#[cfg(test)]
mod tests {
    use crate::sim::Stop;
    use crate::sim::testing::TestLaunch;

    /// Two warps each append their number, plus one, to the digits of `out[0]`, twice.
    fn two_warps(picks: &str) -> TestLaunch {
        let source = "__global__ void k(int* out) {
            *out = *out * 10 + threadIdx.x / 32 + 1;
            *out = *out * 10 + threadIdx.x / 32 + 1;
        }";
        let launch = TestLaunch::cuda(source).blocks_of(1, 64).zeros(1);
        launch.schedule(&format!("manual:{picks}"))
    }

    #[test]
    fn statements_run_as_picked_and_then_in_the_default_order() {
        assert_eq!(two_warps("w1,w0x2").run().ints(0), [2112]);
    }

    #[test]
    fn a_warp_that_has_ended_cannot_be_picked() {
        let run = two_warps("w1x2,w1").run();
        assert!(matches!(run.stop(), Stop::BadPick(pick) if pick.to_string() == "w1"));
    }

    #[test]
    fn both_arms_of_a_branch_are_offered_and_a_lane_picks_one() {
        let source = "__global__ void k(int* out) {
            if (threadIdx.x < 8) *out = 1;
            else *out = 2;
        }";
        let launch = TestLaunch::cuda(source).zeros(1);
        let offer = launch.clone().schedule("manual:w0").run().outcome.offer;
        let masks: Vec<u64> = offer.unwrap().paths.iter().map(|path| path.mask).collect();
        assert_eq!(masks, [0xFF, 0xFFFF_FF00]);
        assert_eq!(launch.schedule("manual:w0,w0l8").run().ints(0), [1]);
    }
}
