//! Schedules that let one warp, or one lane, run for as long as it can.

use crate::ir::Op;
use crate::lang::builtins::Party;
use crate::sim::execution::interpreter::dispatch::Quantum;
use crate::sim::scheduling::machine::{Choice, Machine, Stop};
use crate::sim::state::warp::PathState;
use crate::trace::lanes;

/// A block that may be waiting for another lets the next one run after this many instructions.
const TIME_SLICE: u64 = 1 << 16;

pub fn by_warp(machine: &mut Machine) -> Result<(), Stop> {
    machine.hands_over = !machine.backwards && !machine.setting.code.polls;
    let mut block = 0;
    while step(machine, &mut block, false)? {}
    Ok(())
}

pub fn by_lane(machine: &mut Machine) -> Result<(), Stop> {
    // A function of "the active lanes" means what it says only if lanes stay together.
    let asks_who_is_active =
        |op: &Op| matches!(op, Op::Collective(call) if call.party == Party::Active);
    if !machine.setting.independent || machine.setting.kernel.ops.iter().any(asks_who_is_active) {
        return by_warp(machine);
    }
    let (mut block, mut quiet_since, mut turns) = (0, machine.version, 0u64);
    // Spinning lanes are seen to be stuck only when they go round together, so after a long quiet they do.
    while step(machine, &mut block, turns < 1 << 14)? {
        turns = if std::mem::replace(&mut quiet_since, machine.version) == machine.version {
            turns + 1
        } else {
            0
        };
    }
    Ok(())
}

/// One turn, in `block` if it can run. False when the launch is over.
pub fn step(machine: &mut Machine, block: &mut usize, alone: bool) -> Result<bool, Stop> {
    let (count, last_first) = (machine.resident.len(), machine.backwards);
    let Some(choice) =
        (0..count).find_map(|offset| next_in_block(machine, (*block + offset) % count))
    else {
        let goes_on = machine.unblock()?;
        *block = if machine.resident.len() > count {
            count
        } else {
            0
        };
        return Ok(goes_on);
    };
    let (choice, quantum) = alone
        .then(|| outermost_lane(machine, choice))
        .flatten()
        .unwrap_or((choice, Quantum::Warp { last_first }));
    let slices =
        |machine: &Machine| machine.resident[choice.block].totals.instructions / TIME_SLICE;
    let before = slices(machine);
    *block = match machine.advance(choice, quantum)? {
        true => 0,
        false if machine.setting.code.polls && slices(machine) > before => {
            machine.fill(choice.block + 2);
            choice.block + 1
        }
        false => choice.block,
    };
    Ok(true)
}

/// The warp that ran last goes on if it can, as one does that was the last to reach a barrier.
fn next_in_block(machine: &mut Machine, block: usize) -> Option<Choice> {
    let (resident, last_first) = (&machine.resident[block], machine.backwards);
    let count = resident.warps.len();
    let current = if last_first && resident.totals.instructions == 0 {
        count - 1
    } else {
        resident.current
    };
    (0..count)
        .map(|offset| current + if last_first { count - offset } else { offset })
        .map(|warp| if warp >= count { warp - count } else { warp })
        .find_map(|warp| {
            machine
                .first_runnable(block, warp, last_first)
                .map(|pc| Choice { block, warp, pc })
        })
}

fn outermost_lane(machine: &Machine, choice: Choice) -> Option<(Choice, Quantum)> {
    let ready = machine.resident[choice.block].warps[choice.warp]
        .paths
        .iter()
        .filter(|path| path.state == PathState::Ready);
    let each = ready.flat_map(|path| lanes(path.mask).map(|lane| (lane, path.pc)));
    let (lane, pc) = if machine.backwards {
        each.max()
    } else {
        each.min()
    }?;
    Some((Choice { pc, ..choice }, Quantum::Lane(lane)))
}
