//! Schedules that let one warp, or one lane, run for as long as it can.

use super::machine::{BlockAfterTurn, Machine, RunnablePath};
use crate::ir::Op;
use crate::lang::builtins::Party;
use crate::sim::execution::interpreter::Quantum;
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::Direction;
use crate::trace::lanes;

/// A block that may be waiting for another lets the next one run after this many instructions.
const INSTRUCTIONS_PER_SLICE: u64 = 1 << 16;
/// Lanes stop running alone after this many turns in which memory has not changed.
const MAX_QUIET_LANE_TURNS: u64 = 1 << 14;

pub fn by_warp(machine: &mut Machine) -> Result<(), Stop> {
    machine.hands_over = machine.direction == Direction::Forward && !machine.launch.polls;
    let mut scheduler = GreedyScheduler::default();
    while scheduler.step(machine, Runner::Warp)? {}
    Ok(())
}

pub fn by_lane(machine: &mut Machine) -> Result<(), Stop> {
    // A function of "the active lanes" means what it says only if lanes stay together.
    let asks_who_is_active =
        |op: &Op| matches!(op, Op::Collective(call) if call.party == Party::Active);
    let launch = machine.launch;
    if !launch.independent_threads || launch.kernel.ops.iter().any(asks_who_is_active) {
        return by_warp(machine);
    }

    let mut scheduler = GreedyScheduler::default();
    let mut quiet_turns = 0;
    loop {
        // Spinning lanes are seen to be stuck only when they go round together, so after a long quiet they do.
        let runner = if quiet_turns < MAX_QUIET_LANE_TURNS {
            Runner::Lane
        } else {
            Runner::Warp
        };
        let changes_before = machine.memory_changes();
        if !scheduler.step(machine, runner)? {
            return Ok(());
        }
        if machine.memory_changes() == changes_before {
            quiet_turns += 1;
        } else {
            quiet_turns = 0;
        }
    }
}

/// What gets a turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Warp,
    Lane,
}

/// Stays with one block until that ends or cannot run.
#[derive(Default)]
pub struct GreedyScheduler {
    /// The resident block that gets the first chance of the next turn.
    block: usize,
}

impl GreedyScheduler {
    /// Runs one turn or unblocks the machine, and tells whether the launch goes on.
    pub fn step(&mut self, machine: &mut Machine, runner: Runner) -> Result<bool, Stop> {
        let Some(mut path) = self.choose(machine) else {
            return self.unblock(machine);
        };
        let mut quantum = Quantum::Warp(machine.direction);
        if runner == Runner::Lane
            && let Some((lane, lane_path)) = first_ready_lane(machine, path)
        {
            path = lane_path;
            quantum = Quantum::Lane(lane);
        }

        let slice_before = time_slice(machine, path.block);
        if machine.run_turn(path, quantum)? == BlockAfterTurn::Retired {
            self.block = 0;
        } else if machine.launch.polls && time_slice(machine, path.block) > slice_before {
            self.block = path.block + 1;
            machine.admit_up_to(self.block + 1);
        } else {
            self.block = path.block;
        }
        Ok(true)
    }

    fn choose(&self, machine: &mut Machine) -> Option<RunnablePath> {
        let count = machine.resident.len();
        let mut blocks = (0..count).map(|offset| (self.block + offset) % count);
        blocks.find_map(|block| choose_in_block(machine, block))
    }

    /// Goes on with the block that this starts, if it starts one.
    fn unblock(&mut self, machine: &mut Machine) -> Result<bool, Stop> {
        let count_before = machine.resident.len();
        let goes_on = machine.unblock()?;
        let has_admitted = machine.resident.len() > count_before;
        self.block = if has_admitted { count_before } else { 0 };
        Ok(goes_on)
    }
}

/// The warp that ran last goes on if it can, as on a GPU the last warp to reach a barrier does.
fn choose_in_block(machine: &mut Machine, block: usize) -> Option<RunnablePath> {
    let direction = machine.direction;
    let resident = &machine.resident[block];
    let count = resident.warps.len();
    let has_run = resident.totals.instructions > 0;
    let first = if direction == Direction::Backward && !has_run {
        count - 1
    } else {
        resident.current_warp
    };
    let mut warps = (0..count).map(|steps| direction.step(first, steps, count));
    warps.find_map(|warp| machine.first_runnable(block, warp, direction))
}

/// The lane that goes first in the warp of `chosen`, and its path. That may be one that waits to reconverge.
fn first_ready_lane(machine: &Machine, chosen: RunnablePath) -> Option<(usize, RunnablePath)> {
    let warp = &machine.resident[chosen.block].warps[chosen.warp];
    let ready_paths = warp.paths.iter().filter(|path| path.is_ready());
    let ready_lanes = ready_paths.flat_map(|path| lanes(path.mask).map(|lane| (lane, path.pc)));
    let (lane, pc) = machine.direction.first(ready_lanes)?;
    Some((lane, RunnablePath { pc, ..chosen }))
}

/// How many whole time slices a resident block has had.
fn time_slice(machine: &Machine, block: usize) -> u64 {
    machine.resident[block].totals.instructions / INSTRUCTIONS_PER_SLICE
}
