//! Who runs next. Every schedule is one that the hardware is allowed, and each replays exactly.

use std::fmt;

use super::execute::Quantum;
use super::machine::{Choice, Machine, Stop};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Schedule {
    /// Blocks in index order, each until it ends or is stuck. A warp runs until it must wait.
    #[default]
    InOrder,
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("in-order")
    }
}

impl Schedule {
    pub(super) fn drive(&self, machine: &mut Machine) -> Result<(), Stop> {
        greedy(machine, false)
    }
}

fn greedy(machine: &mut Machine, last_first: bool) -> Result<(), Stop> {
    machine.backwards = last_first;
    let mut block = 0;
    loop {
        let count = machine.resident.len();
        let next = (0..count)
            .map(|offset| (block + offset) % count)
            .find_map(|block| machine.next_in_block(block, last_first));
        match next {
            Some(choice) => {
                block = if machine.advance(choice, Quantum::Warp { last_first })? { 0 } else { choice.block }
            }
            None if machine.unblock()? => block = if machine.resident.len() > count { count } else { 0 },
            None => return Ok(()),
        }
    }
}

impl Machine<'_> {
    /// The warp that ran last goes on if it can, as one does that was the last to reach a barrier.
    fn next_in_block(&mut self, block: usize, last_first: bool) -> Option<Choice> {
        let (count, has_run) = (self.resident[block].warps.len(), self.resident[block].totals.instructions > 0);
        let current = if last_first && !has_run { count - 1 } else { self.resident[block].current };
        (0..count)
            .map(|offset| (current + if last_first { count - offset } else { offset }) % count)
            .find_map(|warp| self.runnable(block, warp, last_first).first().map(|&pc| Choice { block, warp, pc }))
    }
}
