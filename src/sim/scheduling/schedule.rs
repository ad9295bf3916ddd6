//! The schedules, and their names. Each is one that the hardware is allowed, and each replays exactly.

use std::fmt;
use std::str::FromStr;

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::latency::LatencyModel;
use super::machine::Machine;
use super::{greedy, manual, mixed};
use crate::sim::execution::pick::{ParsePickError, Pick};
use crate::sim::execution::stop::Stop;
use crate::sim::state::path::Direction;
use crate::trace::{Offer, Timetable, Totals};

#[derive(Clone, Debug, Default, PartialEq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Schedule {
    /// Blocks in index order, each until it ends or is stuck. A warp runs until it must wait or has had a long turn.
    #[default]
    InOrder,
    /// The same from the other end: the last block, the last warp and the `else` go first.
    Reverse,
    /// Warps take turns, and change over after every access to memory.
    Interleave,
    /// Where threads are independent, each runs alone until it must wait.
    Lanes,
    LanesReverse,
    /// Chance decides, from this seed.
    Random(u64),
    /// These statements in this order, and then the default.
    Manual(Vec<Pick>),
    /// The latency model decides, and keeps a timetable.
    Latency,
}

/// What is known of a launch once it has run.
#[derive(Default)]
pub struct RunOutcome {
    pub totals: Totals,
    /// Why it did not run to its end.
    pub stop: Option<Stop>,
    /// Only the latency model has one.
    pub timetable: Option<Timetable>,
    /// What could be picked next, where a manual schedule's picks ran out.
    pub offer: Option<Offer>,
    /// How many of the grid's blocks have started.
    pub(super) blocks_started: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum ParseScheduleError {
    #[error("choose from {}, random:SEED and manual:PICKS", simple_names())]
    UnknownName,
    #[error("the seed must be a whole number, as in random:7")]
    BadSeed,
    #[error(transparent)]
    BadPick(#[from] ParsePickError),
}

impl Schedule {
    /// Those that are likeliest to break a kernel that works by luck, the cheapest first.
    pub const HOSTILE: [Schedule; 4] = [
        Schedule::Reverse,
        Schedule::Interleave,
        Schedule::Lanes,
        Schedule::LanesReverse,
    ];

    /// Runs a machine's blocks until they have ended or the launch must stop.
    pub(super) fn run(&self, mut machine: Machine) -> RunOutcome {
        let mut outcome = RunOutcome::default();
        outcome.stop = self.drive(&mut machine, &mut outcome).err();
        outcome.totals = machine.totals();
        outcome.blocks_started = machine.blocks_started();
        outcome
    }

    fn drive(&self, machine: &mut Machine, outcome: &mut RunOutcome) -> Result<(), Stop> {
        if matches!(self, Schedule::Reverse | Schedule::LanesReverse) {
            machine.direction = Direction::Backward;
        }
        match self {
            Schedule::InOrder | Schedule::Reverse => greedy::by_warp(machine),
            Schedule::Lanes | Schedule::LanesReverse => greedy::by_lane(machine),
            Schedule::Interleave => mixed::interleave(machine),
            Schedule::Random(seed) => mixed::random(machine, *seed),
            Schedule::Manual(picks) => {
                outcome.offer = manual::follow(machine, picks)?;
                greedy::by_warp(machine)
            }
            Schedule::Latency => {
                let mut model = LatencyModel::new(machine.launch);
                let result = model.run(machine);
                outcome.timetable = Some(model.into_timetable());
                result
            }
        }
    }

    fn name(&self) -> &'static str {
        self.into()
    }
}

/// The schedules whose name says all there is to say.
fn simple_schedules() -> impl Iterator<Item = Schedule> {
    Schedule::iter().filter(|each| !matches!(each, Schedule::Random(_) | Schedule::Manual(_)))
}

fn simple_names() -> String {
    let names: Vec<&str> = simple_schedules().map(|each| each.name()).collect();
    names.join(", ")
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        match self {
            Schedule::Random(seed) => write!(f, "{name}:{seed}"),
            Schedule::Manual(picks) => write!(f, "{name}:{}", spell_picks(picks)),
            _ => f.write_str(name),
        }
    }
}

/// Writes neighbouring picks of the same lanes as one.
fn spell_picks(picks: &[Pick]) -> String {
    let joined = |alike: &[Pick]| Pick {
        times: alike.iter().map(|pick| pick.times).sum(),
        ..alike[0]
    };
    let runs = picks.chunk_by(Pick::names_the_same_lanes);
    let words: Vec<String> = runs.map(|alike| joined(alike).to_string()).collect();
    words.join(",")
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Schedule, String> {
        Schedule::parse(text).map_err(|error| error.to_string())
    }
}

impl Schedule {
    fn parse(text: &str) -> Result<Schedule, ParseScheduleError> {
        let (name, argument) = text.split_once(':').unwrap_or((text, ""));
        match (name, argument) {
            ("default", "") => Ok(Schedule::default()),
            ("random", "") => Ok(Schedule::Random(0)),
            ("random", seed) => {
                let seed = seed.parse().map_err(|_| ParseScheduleError::BadSeed)?;
                Ok(Schedule::Random(seed))
            }
            ("manual", picks) => {
                let words = picks.split(',').filter(|word| !word.trim().is_empty());
                let picks = words.map(str::parse).collect::<Result<_, _>>()?;
                Ok(Schedule::Manual(picks))
            }
            _ => simple_schedules()
                .find(|schedule| schedule.name() == text)
                .ok_or(ParseScheduleError::UnknownName),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::{LOCKSTEP, TestLaunch};

    /// Each thread takes two tickets, so the tickets show the order in which threads ran.
    const TICKETS: &str = "__global__ void k(int* next, int* order) {
        int thread = blockIdx.x * blockDim.x + threadIdx.x;
        int first = atomicAdd(next, 1);
        int second = atomicAdd(next, 1);
        order[first] = thread;
        order[second] = thread;
    }";

    fn tickets(blocks: u32, threads: u32) -> TestLaunch {
        let launch = TestLaunch::cuda(TICKETS).blocks_of(blocks, threads);
        launch.zeros(1).zeros(2 * (blocks * threads) as usize)
    }

    fn thread_order(launch: &TestLaunch, schedule: &str) -> Vec<i32> {
        launch.clone().schedule(schedule).run().ints(1)
    }

    /// Which warp took each run of 32 tickets, in two blocks of two warps.
    fn warp_order(schedule: &str) -> Vec<i32> {
        let threads = thread_order(&tickets(2, 64), schedule);
        threads.chunks(32).map(|run| run[0] / 32).collect()
    }

    #[test]
    fn in_order_and_reverse_finish_each_warp_before_the_next() {
        assert_eq!(warp_order("in-order"), [0, 0, 1, 1, 2, 2, 3, 3]);
        assert_eq!(warp_order("reverse"), [3, 3, 2, 2, 1, 1, 0, 0]);
    }

    #[test]
    fn interleave_changes_warps_after_each_access() {
        assert_eq!(warp_order("interleave"), [0, 1, 2, 3, 0, 1, 2, 3]);
    }

    #[test]
    fn lanes_run_alone_only_where_threads_are_independent() {
        let launch = tickets(1, 3);
        assert_eq!(thread_order(&launch, "lanes"), [0, 0, 1, 1, 2, 2]);
        assert_eq!(thread_order(&launch, "lanes-reverse"), [2, 2, 1, 1, 0, 0]);
        let in_lockstep = launch.arch(LOCKSTEP);
        assert_eq!(thread_order(&in_lockstep, "lanes"), [0, 1, 2, 0, 1, 2]);
    }

    #[test]
    fn a_random_schedule_depends_on_its_seed_alone() {
        assert_eq!(warp_order("random:1"), warp_order("random:1"));
        assert_ne!(warp_order("random:1"), warp_order("random:2"));
    }

    #[test]
    fn reverse_takes_the_else_first() {
        let source =
            "__global__ void k(int* out) { if (threadIdx.x < 8) *out = 1; else *out = 2; }";
        let launch = TestLaunch::cuda(source).zeros(1);
        assert_eq!(launch.run().ints(0), [2]);
        assert_eq!(launch.schedule("reverse").run().ints(0), [1]);
    }

    #[test]
    fn a_busy_warp_does_not_keep_the_next_waiting() {
        let source = "__global__ void k(int* out) {
            int sum = 0;
            if (threadIdx.x < 32) for (int i = 0; i < 1000; i++) sum += i;
            *out = sum;
        }";
        let run = TestLaunch::cuda(source).blocks_of(1, 64).zeros(1).run();
        assert_eq!(run.ints(0), [499_500]);
    }

    #[test]
    fn every_schedule_is_read_as_it_is_written() {
        for schedule in Schedule::iter() {
            assert_eq!(schedule.to_string().parse(), Ok(schedule));
        }
        let manual: Schedule = "manual:w1, w1x2,b1w0,".parse().unwrap();
        assert_eq!(manual.to_string(), "manual:w1x3,b1w0");
    }

    #[test]
    fn an_unknown_name_gets_the_list_of_names() {
        let error = "reverse:3".parse::<Schedule>().unwrap_err();
        assert_eq!(
            error.to_string(),
            "choose from in-order, reverse, interleave, lanes, lanes-reverse, latency, random:SEED and manual:PICKS"
        );
    }
}
