//! A warp's scoreboard, which says when each register's value comes, and the clock that is read from it.

use crate::ir::{Kernel, Op, Pc, Reg};

/// A loop that has read the clock this often, and done nothing with memory, is only waiting for time to pass.
const READS_OF_A_WAIT: u64 = 1 << 10;
/// Skipping ends here, far from overflow.
const MAX_CYCLE: u64 = 1 << 60;

/// What one instruction waits for and what it delays, as places in a scoreboard.
pub struct OpTiming {
    reads: Vec<usize>,
    writes: Vec<usize>,
    latency: u64,
}

impl OpTiming {
    pub fn new(kernel: &Kernel, op: &Op, latency: u64) -> OpTiming {
        let places = |regs: Vec<Reg>| regs.iter().map(|&reg| place(kernel, reg)).collect();
        OpTiming {
            reads: places(op.reads()),
            writes: places(op.writes()),
            latency,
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

/// For each register, the cycle in which its value comes.
#[derive(Clone)]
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

/// The cycles that a warp has run since its block started. It is kept only for a kernel that reads it.
#[derive(Clone)]
pub struct WarpClock {
    /// The cycle after the one in which it last issued.
    pub cycle: u64,
    scoreboard: Scoreboard,
    /// The instruction that last read the clock, and how often it has since the last access to memory.
    reader: Pc,
    reads: u64,
}

impl WarpClock {
    pub fn new(kernel: &Kernel) -> WarpClock {
        WarpClock {
            cycle: 0,
            scoreboard: Scoreboard::new(kernel),
            reader: 0,
            reads: 0,
        }
    }

    pub fn issue(&mut self, op: &Op, timing: &OpTiming) {
        let cycle = self.cycle.max(self.scoreboard.ready_at(timing));
        self.scoreboard.issue(timing, cycle);
        self.cycle = cycle + 1;
        if op.access().is_some() {
            self.reads = 0;
        }
    }

    /// A wait skips ahead by a thousandth of the time so far, so that a wait of seconds stays within the step limit.
    pub fn read(&mut self, pc: Pc) -> u64 {
        self.reads = if pc == self.reader { self.reads + 1 } else { 0 };
        self.reader = pc;
        if self.reads > READS_OF_A_WAIT {
            self.cycle = (self.cycle + self.cycle / READS_OF_A_WAIT).min(MAX_CYCLE);
        }
        self.cycle
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    /// The cycles that each of two warps measures around `body`.
    fn cycles(body: &str) -> Vec<i32> {
        let source = format!(
            "__global__ void k(int* in, int* out) {{
                long long start = clock64();
                {body}
                out[threadIdx.x / 32] = clock64() - start;
            }}"
        );
        TestLaunch::cuda(&source)
            .blocks_of(1, 64)
            .zeros(1)
            .zeros(2)
            .run()
            .ints(1)
    }

    #[test]
    fn the_clock_counts_the_wait_for_a_value_that_is_used() {
        assert!(cycles("int unused = *in;")[0] < 50);
        assert!((1200..1250).contains(&cycles("*in = in[in[*in]];")[0]));
    }

    #[test]
    fn a_barrier_holds_a_warp_until_the_cycle_of_the_slowest() {
        let body = "if (threadIdx.x == 0) *in = in[*in];";
        assert!(cycles(body)[1] < 50);
        assert!(cycles(&format!("{body} __syncthreads();"))[1] > 800);
    }

    #[test]
    fn a_wait_of_a_second_ends_soon_after_it_should() {
        let waited = cycles("while (clock64() - start < 2000000000);")[0];
        assert!((2_000_000_000..2_003_000_000).contains(&waited));
    }
}
