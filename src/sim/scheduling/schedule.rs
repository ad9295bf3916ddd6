//! Who runs next. Every schedule is one that the hardware is allowed, and each replays exactly.

use super::{greedy, latency, manual, mixed};

use std::fmt;
use std::str::FromStr;

pub use super::manual::Pick;
use crate::sim::scheduling::machine::{Machine, Stop};

#[derive(Clone, Debug, Default, PartialEq)]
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
    Random(u64),
    /// These statements in this order, and then the default.
    Manual(Vec<Pick>),
    Latency,
}

const NAMED: [(&str, Schedule); 6] = [
    ("in-order", Schedule::InOrder),
    ("reverse", Schedule::Reverse),
    ("interleave", Schedule::Interleave),
    ("lanes", Schedule::Lanes),
    ("lanes-reverse", Schedule::LanesReverse),
    ("latency", Schedule::Latency),
];

impl Schedule {
    /// Those that are likeliest to break a kernel that works by luck, the cheapest first.
    pub const HOSTILE: [Schedule; 4] = [
        Schedule::Reverse,
        Schedule::Interleave,
        Schedule::Lanes,
        Schedule::LanesReverse,
    ];

    pub(in crate::sim) fn drive(&self, machine: &mut Machine) -> Result<(), Stop> {
        machine.backwards = matches!(self, Schedule::Reverse | Schedule::LanesReverse);
        match self {
            Schedule::InOrder | Schedule::Reverse => greedy::by_warp(machine),
            Schedule::Lanes | Schedule::LanesReverse => greedy::by_lane(machine),
            Schedule::Interleave => mixed::interleave(machine),
            Schedule::Random(seed) => mixed::random(machine, *seed),
            Schedule::Manual(picks) => {
                manual::follow(machine, picks).and_then(|()| greedy::by_warp(machine))
            }
            Schedule::Latency => latency::run(machine),
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Schedule::Random(seed) => write!(f, "random:{seed}"),
            Schedule::Manual(picks) => write!(f, "manual:{}", manual::spell(picks)),
            _ => f.write_str(
                NAMED
                    .iter()
                    .find(|(_, each)| each == self)
                    .map_or("", |(name, _)| name),
            ),
        }
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Schedule, String> {
        match text.split_once(':').unwrap_or((text, "")) {
            ("default", "") => Ok(Schedule::InOrder),
            ("random", "") => Ok(Schedule::Random(0)),
            ("random", seed) => seed
                .parse()
                .map(Schedule::Random)
                .map_err(|_| "the seed must be a whole number, as in random:7".into()),
            ("manual", picks) => manual::parse(picks).map(Schedule::Manual),
            _ => NAMED
                .into_iter()
                .find(|(name, _)| *name == text)
                .map(|(_, schedule)| schedule)
                .ok_or_else(|| {
                    format!(
                        "choose from {}, random:SEED and manual:PICKS",
                        NAMED.map(|(name, _)| name).join(", ")
                    )
                }),
        }
    }
}
