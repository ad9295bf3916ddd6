//! The latency model. Its cycles are a model's, and predict no real time.
//!
//! A multiprocessor issues at most one instruction a cycle. Its scheduler goes round the resident warps, and takes the
//! next one whose operands have come. A result comes a fixed number of cycles after its instruction.

mod timetable;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::machine::{BlockAfterTurn, Machine, RunnablePath};
use crate::sim::execution::interpreter::Quantum;
use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::Direction;
use crate::sim::state::scoreboard::{OpTiming, Scoreboard};
use crate::trace::{Activity, Timetable};
use timetable::{CHARTED_MULTIPROCESSOR, ChartRow, TimetableBuilder};

struct TimedWarp {
    /// Its block's index in the grid.
    block: u64,
    warp: usize,
    scoreboard: Scoreboard,
    row: Option<ChartRow>,
}

#[derive(Default)]
struct Multiprocessor {
    warps: Vec<TimedWarp>,
    /// The place among its warps from which its scheduler looks next.
    next_place: usize,
    /// It has an entry in the event queue.
    is_queued: bool,
}

/// A multiprocessor has something to do in a cycle. These sort by cycle.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Wakeup {
    cycle: u64,
    multiprocessor: usize,
}

/// What a warp would issue next.
struct NextIssue {
    path: RunnablePath,
    /// The first cycle in which it can.
    ready_at: u64,
}

/// What a multiprocessor's scheduler does in one cycle.
enum IssueDecision {
    /// It issues from the warp at this place among its own.
    Issue {
        place: usize,
        path: RunnablePath,
    },
    /// Every warp that could run lacks an operand until this cycle at least.
    StallUntil(u64),
    Idle,
}

pub struct LatencyModel {
    /// One for each instruction.
    timings: Vec<OpTiming>,
    multiprocessors: Vec<Multiprocessor>,
    /// Time jumps from one of these to the next, so a long stall costs nothing to simulate.
    events: BinaryHeap<Reverse<Wakeup>>,
    timetable: TimetableBuilder,
}

impl LatencyModel {
    pub fn new(launch: &PreparedLaunch) -> LatencyModel {
        let multiprocessors = 0..launch.arch.multiprocessors;
        LatencyModel {
            timings: launch.timings(),
            multiprocessors: multiprocessors.map(|_| Multiprocessor::default()).collect(),
            events: BinaryHeap::new(),
            timetable: TimetableBuilder::new(launch),
        }
    }

    pub fn run(&mut self, machine: &mut Machine) -> Result<(), Stop> {
        machine.admit_up_to(usize::MAX);
        self.add_blocks(machine, 0, 0);
        loop {
            while let Some(Reverse(wakeup)) = self.events.pop() {
                self.multiprocessors[wakeup.multiprocessor].is_queued = false;
                self.run_cycle(machine, wakeup.multiprocessor, wakeup.cycle)?;
            }
            let known_blocks = machine.resident.len();
            if !machine.unblock()? {
                return Ok(());
            }
            let now = self.timetable.length();
            self.add_blocks(machine, known_blocks, now);
            for multiprocessor in 0..self.multiprocessors.len() {
                self.wake(multiprocessor, now);
            }
        }
    }

    pub fn into_timetable(self) -> Timetable {
        self.timetable.finish()
    }

    fn wake(&mut self, multiprocessor: usize, cycle: u64) {
        let state = &mut self.multiprocessors[multiprocessor];
        if state.is_queued {
            return;
        }
        state.is_queued = true;
        self.events.push(Reverse(Wakeup {
            cycle,
            multiprocessor,
        }));
    }

    /// Hands the resident blocks from `first` on to their multiprocessors.
    fn add_blocks(&mut self, machine: &Machine, first: usize, cycle: u64) {
        for block in &machine.resident[first..] {
            let multiprocessor = block.multiprocessor as usize;
            self.timetable.start_block(block, cycle);
            for warp in 0..block.warps.len() {
                self.multiprocessors[multiprocessor].warps.push(TimedWarp {
                    block: block.index,
                    warp,
                    scoreboard: Scoreboard::new(machine.launch.kernel),
                    row: self.timetable.start_warp(block, warp),
                });
            }
            self.wake(multiprocessor, cycle);
        }
    }

    fn run_cycle(
        &mut self,
        machine: &mut Machine,
        multiprocessor: usize,
        cycle: u64,
    ) -> Result<(), Stop> {
        let decision = self.decide(machine, multiprocessor, cycle);
        if multiprocessor == CHARTED_MULTIPROCESSOR {
            self.chart(machine, cycle, &decision);
        }
        match decision {
            IssueDecision::Issue { place, path } => {
                self.issue(machine, multiprocessor, place, path, cycle)?;
            }
            IssueDecision::StallUntil(later) => self.wake(multiprocessor, later),
            IssueDecision::Idle => {}
        }
        Ok(())
    }

    fn decide(&self, machine: &mut Machine, multiprocessor: usize, cycle: u64) -> IssueDecision {
        let state = &self.multiprocessors[multiprocessor];
        let mut soonest: Option<u64> = None;
        for offset in 0..state.warps.len() {
            let place = (state.next_place + offset) % state.warps.len();
            let Some(NextIssue { path, ready_at }) = self.next_issue(machine, &state.warps[place])
            else {
                continue;
            };
            if ready_at <= cycle {
                return IssueDecision::Issue { place, path };
            }
            soonest = Some(ready_at.min(soonest.unwrap_or(u64::MAX)));
        }
        soonest.map_or(IssueDecision::Idle, IssueDecision::StallUntil)
    }

    /// Gives `None` for a warp that has exited or waits for other threads.
    fn next_issue(&self, machine: &mut Machine, timed: &TimedWarp) -> Option<NextIssue> {
        let block = machine.find_resident(timed.block)?;
        let path = machine.first_runnable(block, timed.warp, Direction::Forward)?;
        let ready_at = timed.scoreboard.ready_at(&self.timings[path.pc as usize]);
        Some(NextIssue { path, ready_at })
    }

    fn issue(
        &mut self,
        machine: &mut Machine,
        multiprocessor: usize,
        place: usize,
        path: RunnablePath,
        cycle: u64,
    ) -> Result<(), Stop> {
        let block = machine.resident[path.block].index;
        let instructions_before = machine.totals().instructions;
        let has_ended = machine.run_turn(path, Quantum::Instruction)? == BlockAfterTurn::Retired;
        // Lanes that only came to wait for others took no cycle.
        let has_issued = machine.totals().instructions > instructions_before;
        if has_issued {
            let state = &mut self.multiprocessors[multiprocessor];
            let timing = &self.timings[path.pc as usize];
            state.warps[place].scoreboard.issue(timing, cycle);
            state.next_place = place + 1;
        }
        self.timetable.note_turn(multiprocessor, cycle, has_issued);
        let next_cycle = cycle + u64::from(has_issued);
        if has_ended {
            self.replace_block(machine, multiprocessor, block, next_cycle);
        }
        self.wake(multiprocessor, next_cycle);
        Ok(())
    }

    /// Takes a block that has ended off its multiprocessor, and starts the next.
    fn replace_block(
        &mut self,
        machine: &mut Machine,
        multiprocessor: usize,
        block: u64,
        cycle: u64,
    ) {
        self.timetable.end_block(block, cycle);
        let warps = &mut self.multiprocessors[multiprocessor].warps;
        for timed in warps.extract_if(.., |timed| timed.block == block) {
            if let Some(row) = timed.row {
                self.timetable.end_warp(row, cycle);
            }
        }
        let known_blocks = machine.resident.len();
        machine.admit();
        self.add_blocks(machine, known_blocks, cycle);
    }

    fn chart(&mut self, machine: &mut Machine, cycle: u64, decision: &IssueDecision) {
        let warps = &self.multiprocessors[CHARTED_MULTIPROCESSOR].warps;
        for (place, timed) in warps.iter().enumerate() {
            let Some(row) = timed.row else {
                continue;
            };
            let is_issuing =
                matches!(decision, IssueDecision::Issue { place: chosen, .. } if *chosen == place);
            let activity = if is_issuing {
                Activity::Issuing
            } else {
                self.activity_of_other(machine, timed, cycle)
            };
            self.timetable.chart(row, cycle, activity);
        }
    }

    /// What a warp does in a cycle in which it issues nothing.
    fn activity_of_other(&self, machine: &mut Machine, timed: &TimedWarp, cycle: u64) -> Activity {
        let block = machine.find_resident(timed.block);
        let is_live =
            block.is_some_and(|block| machine.resident[block].warps[timed.warp].live != 0);
        if !is_live {
            return Activity::Gone;
        }
        match self.next_issue(machine, timed) {
            Some(next) if next.ready_at <= cycle => Activity::Ready,
            Some(_) => Activity::Stalled,
            None => Activity::Waiting,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;
    use crate::trace::{Activity, Timetable};

    /// On this machine a warp has 8 lanes, global memory takes 30 cycles, and there are two multiprocessors.
    fn timetable(blocks: u32, warps: u32) -> Timetable {
        let source = "__global__ void k(int* in, int* out) { *out = *in; }";
        let launch = TestLaunch::cuda(source).arch("whiteboard");
        let launch = launch.blocks_of(blocks, warps * 8).zeros(1).zeros(1);
        launch.schedule("latency").run().outcome.timetable.unwrap()
    }

    #[test]
    fn a_warp_stalls_until_its_load_has_come() {
        // The kernel is a load, a store and an exit.
        let expected = [
            (0, Activity::Issuing),
            (1, Activity::Stalled),
            (30, Activity::Issuing),
            (32, Activity::Gone),
        ];
        assert_eq!(timetable(1, 1).warps[0].states, expected);
    }

    #[test]
    fn other_warps_issue_while_one_is_stalled() {
        assert_eq!(timetable(1, 1).busy, Some((3, 32)));
        assert_eq!(timetable(1, 8).busy, Some((24, 46)));
    }

    #[test]
    fn a_block_starts_when_one_ends_on_its_multiprocessor() {
        let stays = timetable(3, 8).stays;
        let multiprocessors: Vec<u32> = stays.iter().map(|stay| stay.multiprocessor).collect();
        assert_eq!(multiprocessors, [0, 1, 0]);
        assert_eq!(stays[1].start, 0);
        assert_eq!(stays[2].start, stays[0].end);
    }
}
