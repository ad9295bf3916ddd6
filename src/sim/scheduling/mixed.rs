//! Schedules that keep several blocks going, and change warps often.

use crate::sim::execution::interpreter::dispatch::Quantum;
use crate::sim::scheduling::machine::{Choice, Machine, Stop};

/// More blocks than this start only when these are stuck.
const WINDOW: usize = 16;

pub fn interleave(machine: &mut Machine) -> Result<(), Stop> {
    let (mut turn, mut last_first) = (0, false);
    loop {
        machine.fill(WINDOW);
        match next_from(machine, turn, false) {
            Some((found, choice)) => {
                // Each round takes the other end of a warp's paths.
                last_first ^= found < turn && machine.setting.independent;
                let pc = machine
                    .first_runnable(choice.block, choice.warp, last_first)
                    .unwrap_or(choice.pc);
                turn = found + 1;
                machine.advance(Choice { pc, ..choice }, Quantum::Access)?;
            }
            None if machine.unblock()? => {}
            None => return Ok(()),
        }
    }
}

pub fn random(machine: &mut Machine, seed: u64) -> Result<(), Stop> {
    let mut random = fastrand::Rng::with_seed(seed);
    // Which arm a reconvergence stack takes first is fixed when the kernel is compiled.
    let last_first = random.bool();
    loop {
        machine.fill(WINDOW);
        match next_from(machine, random.u32(..1 << 24) as usize, last_first) {
            Some((_, choice)) => {
                let paths = machine.runnable(choice.block, choice.warp, last_first);
                let pc = paths[random.u32(..paths.len() as u32) as usize];
                let quantum = if random.u8(..8) == 0 {
                    Quantum::Warp { last_first }
                } else {
                    Quantum::Access
                };
                machine.advance(Choice { pc, ..choice }, quantum)?;
            }
            None if machine.unblock()? => {}
            None => return Ok(()),
        }
    }
}

/// Counting through all resident warps from `start`, the first that can run, and its number.
fn next_from(machine: &mut Machine, start: usize, last_first: bool) -> Option<(usize, Choice)> {
    let warps = machine.resident.first()?.warps.len();
    let count = machine.resident.len() * warps;
    (start..start + count)
        .map(|turn| turn % count)
        .find_map(|turn| {
            let (block, warp) = (turn / warps, turn % warps);
            machine
                .first_runnable(block, warp, last_first)
                .map(|pc| (turn, Choice { block, warp, pc }))
        })
}
