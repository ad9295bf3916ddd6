//! A warp's scoreboard, which says when each register's value comes, and the latencies that it is filled from.

use crate::ir::{Kernel, Op, Pc, Reg};
use crate::lang::types::Space;
use crate::sim::execution::prepared::PreparedLaunch;

/// What one instruction waits for and what it delays, as places in a scoreboard.
pub struct OpTiming {
    reads: Vec<usize>,
    writes: Vec<usize>,
    latency: u64,
}

impl OpTiming {
    /// The timing of the next instruction that a path at `pc` issues.
    pub fn at(launch: &PreparedLaunch, pc: Pc) -> OpTiming {
        let kernel = launch.kernel;
        let pc = kernel.next_instruction(pc);
        let op = &kernel.ops[pc as usize];
        let places = |regs: Vec<Reg>| regs.iter().map(|&reg| place(kernel, reg)).collect();
        OpTiming {
            reads: places(op.reads()),
            writes: places(op.writes()),
            latency: latency(launch, pc),
        }
    }
}

/// The narrow registers come first in a scoreboard, and then the wide ones.
fn place(kernel: &Kernel, reg: Reg) -> usize {
    let [narrow_count, _] = kernel.registers;
    if reg.is_wide() {
        narrow_count as usize + reg.index()
    } else {
        reg.index()
    }
}

fn latency(launch: &PreparedLaunch, pc: Pc) -> u64 {
    let latencies = launch.arch.latencies;
    match &launch.kernel.ops[pc as usize] {
        Op::Load(_) | Op::Atomic(_) => match launch.layout.sole_space(pc) {
            Some(Space::Shared | Space::Private) => latencies.shared,
            _ => latencies.global,
        },
        Op::Collective(_) | Op::Math { .. } => latencies.shared,
        Op::Binary { op, .. } if op.divides() => latencies.shared,
        _ => latencies.arithmetic,
    }
}

/// For each register, the cycle in which its value comes.
pub struct Scoreboard(Vec<u64>);

impl Scoreboard {
    pub fn new(kernel: &Kernel) -> Scoreboard {
        let registers: u32 = kernel.registers.iter().sum();
        Scoreboard(vec![0; registers as usize])
    }

    /// The first cycle in which an instruction has all its operands.
    pub fn ready_at(&self, timing: &OpTiming) -> u64 {
        let arrivals = timing.reads.iter().map(|&place| self.0[place]);
        arrivals.max().unwrap_or(0)
    }

    pub fn issue(&mut self, timing: &OpTiming, cycle: u64) {
        for &place in &timing.writes {
            self.0[place] = cycle + timing.latency;
        }
    }
}
