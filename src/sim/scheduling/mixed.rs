//! Schedules that keep several blocks going, and change warps often.

use super::machine::{Machine, RunnablePath};
use crate::sim::execution::interpreter::Quantum;
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::Direction;

/// More blocks than this start only when these are stuck.
const BLOCKS_AT_ONCE: usize = 16;
/// A random search starts below this. It is far more than there are warps, so each is about as likely.
const RANDOM_STARTS: u32 = 1 << 24;
/// In one random turn of this many, a warp runs for as long as it can.
const TURNS_PER_LONG_TURN: u8 = 8;

pub fn interleave(machine: &mut Machine) -> Result<(), Stop> {
    let mut next_warp = 0;
    let mut direction = Direction::Forward;
    loop {
        machine.admit_up_to(BLOCKS_AT_ONCE);
        let Some((warp, first)) = search(machine, next_warp, Direction::Forward) else {
            if machine.unblock()? {
                continue;
            }
            return Ok(());
        };
        // Each round of the warps takes their paths from the other end.
        let starts_a_round = warp < next_warp;
        if starts_a_round && machine.launch.independent_threads {
            direction = direction.reversed();
        }
        next_warp = warp + 1;
        let path = machine.first_runnable(first.block, first.warp, direction);
        machine.run_turn(path.unwrap_or(first), Quantum::Access)?;
    }
}

pub fn random(machine: &mut Machine, seed: u64) -> Result<(), Stop> {
    let mut random = fastrand::Rng::with_seed(seed);
    // Which arm a reconvergence stack takes first is fixed when the kernel is compiled.
    let direction = if random.bool() {
        Direction::Backward
    } else {
        Direction::Forward
    };
    loop {
        machine.admit_up_to(BLOCKS_AT_ONCE);
        let start = random.u32(..RANDOM_STARTS) as usize;
        let Some((_, first)) = search(machine, start, direction) else {
            if machine.unblock()? {
                continue;
            }
            return Ok(());
        };
        let pcs = machine.runnable(first.block, first.warp, direction);
        let pc = pcs[random.u32(..pcs.len() as u32) as usize];
        let quantum = if random.u8(..TURNS_PER_LONG_TURN) == 0 {
            Quantum::Warp(direction)
        } else {
            Quantum::Access
        };
        machine.run_turn(RunnablePath { pc, ..first }, quantum)?;
    }
}

/// Numbers the warps of all resident blocks, and goes round them from `start`. Gives the number of the first that can
/// run, with its first path in `direction`.
fn search(
    machine: &mut Machine,
    start: usize,
    direction: Direction,
) -> Option<(usize, RunnablePath)> {
    let warps_per_block = machine.resident.first()?.warps.len();
    let count = machine.resident.len() * warps_per_block;
    for offset in 0..count {
        let number = (start + offset) % count;
        let block = number / warps_per_block;
        let warp = number % warps_per_block;
        if let Some(path) = machine.first_runnable(block, warp, direction) {
            return Some((number, path));
        }
    }
    None
}
