//! What a run leaves behind, whether it was simulated or recorded on a device. Every view reads only this.
//!
//! These types are also the file format: a new field needs a default, so that older files still open.

mod cost;
mod cursor;
mod file;
mod finding;
mod infer;
mod mask;
mod pieces;
mod streams;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::arch::Shape;
pub use cost::{BANK_BYTES, BANKS, SECTOR_BYTES};
pub use cursor::{Cursor, LaneState};
pub use file::is_trace;
pub use finding::{Finding, Fingerprint, Kind, Label, Moment, Outcome, Severity};
pub use infer::infer_idle;
pub use mask::{Mask, first_lanes, has_lane, lane_list, lanes, lowest_lane, mask_of, of_lane};
pub use streams::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub origin: Origin,
    /// The kernel's file first, then the headers that hold statements.
    pub files: Vec<SourceFile>,
    pub sites: Vec<Site>,
    pub variables: Vec<Variable>,
    pub launches: Vec<Launch>,
    pub findings: Vec<Finding>,
    /// What the kernel printed.
    pub output: String,
    /// What was guessed, and what was left out of the recording.
    pub notes: Vec<String>,
    /// The source is a launch with no kernel, so only the grid means anything.
    pub is_lone_launch: bool,
    /// The macros that it was compiled with.
    #[serde(default)]
    pub defines: Vec<String>,
    /// The bytes of each buffer afterwards, if they are few.
    #[serde(default)]
    pub results: Option<Vec<Vec<u8>>>,
    /// The start of each buffer afterwards, if the run came to its end.
    #[serde(default)]
    pub buffers: Vec<Preview>,
    /// Time ran out before the checks had seen every block. A saved trace has only the note that says so.
    #[serde(skip)]
    pub is_partly_checked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Origin {
    Simulated {
        arch: String,
        schedule: String,
    },
    Device {
        device: String,
        driver: String,
        date: String,
        /// The device gave each thread's path but no masks, so the grouping into warps is a model's.
        inferred: bool,
        /// Recorded by this process, and not read from a file.
        #[serde(skip)]
        live: bool,
    },
}

impl Origin {
    /// Says where the figures come from. Every view shows it.
    pub fn label(&self) -> String {
        self.label_within(usize::MAX)
    }

    /// The label, with a device's name shortened to make it fit in `room` characters.
    pub fn label_within(&self, room: usize) -> String {
        let (device, live, inferred) = match self {
            Origin::Simulated { arch, schedule } if schedule == "in-order" => {
                return format!("simulated · {arch}");
            }
            Origin::Simulated { arch, schedule } => {
                let schedule = if schedule.starts_with("manual") {
                    "by hand"
                } else {
                    schedule
                };
                return format!("simulated · {arch} · {schedule}");
            }
            Origin::Device {
                device,
                live,
                inferred,
                ..
            } => (device, *live, *inferred),
        };
        let label = |name: &str| {
            format!(
                "{} on {name} with probes{}",
                if live { "live" } else { "recorded" },
                if inferred { ", warps inferred" } else { "" }
            )
        };
        let words: Vec<&str> = device.split(' ').collect();
        let numbered = words
            .iter()
            .find(|word| word.contains(|c: char| c.is_ascii_digit()));
        let model = numbered.map_or_else(
            || words[..words.len().min(2)].join(" "),
            |word| word.to_string(),
        );
        let names = (2..=words.len())
            .rev()
            .map(|count| words[..count].join(" "));
        names
            .map(|name| label(&name))
            .find(|label| label.chars().count() <= room)
            .unwrap_or_else(|| label(&model))
    }

    pub fn is_simulated(&self) -> bool {
        matches!(self, Origin::Simulated { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// A statement: the unit of a thread's program counter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub file: u32,
    pub line: u32,
    /// In bytes, from 0.
    #[serde(default)]
    pub column: u32,
    pub kind: SiteKind,
    /// For a branch, its condition.
    pub text: String,
    /// The sites that a true condition leads into.
    pub body: Range<u32>,
    /// It is a barrier for the whole block.
    #[serde(default)]
    pub is_barrier: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    Plain,
    If,
    LoopTest,
    Switch,
    Break,
    Continue,
    Return,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub number: Number,
    /// The sites at which it is in scope.
    pub scope: Range<u32>,
}

/// How to read a value's 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    Double,
}

impl Number {
    pub fn show(self, bits: u64) -> String {
        match self {
            Number::Signed => (bits as i64).to_string(),
            Number::Unsigned => bits.to_string(),
            Number::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Number::Double => format!("{:?}", f64::from_bits(bits)),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// In the launch notation, complete.
    pub text: String,
    pub shape: Shape,
    pub warp_size: u32,
    /// Of the whole grid. Only a simulation that ran to its end has them.
    pub totals: Option<Totals>,
    /// The blocks that were recorded, in index order.
    pub blocks: Vec<Block>,
    /// What each block's [`Detail`] refers to.
    #[serde(default)]
    pub listing: Vec<Instruction>,
    #[serde(default)]
    pub arrays: Vec<Array>,
    #[serde(default)]
    pub costs: Option<Costs>,
    #[serde(default)]
    pub timetable: Option<Timetable>,
    #[serde(default)]
    pub offer: Option<Offer>,
    /// Simulated on a machine whose warps have one program counter each.
    #[serde(default)]
    pub lockstep: bool,
    #[serde(skip)]
    pub paths: Vec<PathSummary>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// Statements started by a warp.
    pub statements: u64,
    /// Instructions issued by a warp.
    pub instructions: u64,
    /// The active lanes of those instructions.
    pub thread_instructions: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub index: u64,
    /// For each warp, the thread in each lane.
    pub warps: Vec<Vec<u32>>,
    pub steps: Vec<Step>,
    /// The sets of idle lanes that steps refer to. The first is empty.
    pub idle: Vec<Vec<Idle>>,
    /// `None` where values were not recorded.
    pub writes: Option<Vec<Write>>,
    pub ending: Ending,
    #[serde(default)]
    pub detail: Option<Detail>,
    /// In a what-if of warps that are formed anew, for each step the thread in each active lane.
    #[serde(default)]
    pub formed: Option<Vec<Vec<u32>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    /// The run ended before the block did.
    #[default]
    Stopped,
    /// The recording was full before the block ended.
    Cut,
}

/// A warp starts a statement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub warp: u32,
    pub site: u32,
    pub mask: Mask,
    /// An index into [`Block::idle`].
    pub idle: u32,
}

/// Lanes that are idle at one place for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Idle {
    pub lanes: Mask,
    /// Their program counter, or `None` if no statement is left for them.
    pub at: Option<u32>,
    pub reason: Reason,
    /// The statement that the reason speaks of.
    pub cause: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    ConditionFalse,
    ConditionTrue,
    /// `&&`, `||` or `?:` skipped a call that other lanes make.
    ShortCircuit,
    LeftLoop,
    OtherCase,
    Broke,
    Continued,
    Returned,
    /// They have run their side of a branch.
    Ahead,
    Barrier,
    WarpSync,
    Polling,
    Exited,
}

/// Lanes of a warp write a variable during a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub step: u32,
    pub variable: u32,
    pub mask: Mask,
    /// One for each lane in the mask, or one for them all.
    pub values: Vec<u64>,
}

/// Builds [`Block::idle`], storing each set once.
pub struct IdleTable {
    sets: Vec<Vec<Idle>>,
    known: std::collections::HashMap<Vec<Idle>, u32>,
}

impl Default for IdleTable {
    fn default() -> Self {
        IdleTable {
            sets: vec![Vec::new()],
            known: [(Vec::new(), 0)].into(),
        }
    }
}

impl IdleTable {
    /// Joins the lanes that are idle alike.
    pub fn add(&mut self, each: impl IntoIterator<Item = Idle>) -> u32 {
        let mut set: Vec<Idle> = Vec::new();
        for idle in each {
            match set.iter_mut().find(|known| {
                Idle {
                    lanes: idle.lanes,
                    ..**known
                } == idle
            }) {
                Some(known) => known.lanes |= idle.lanes,
                None => set.push(idle),
            }
        }
        set.sort_by_key(|idle| idle.lanes.trailing_zeros());
        *self.known.entry(set).or_insert_with_key(|set| {
            self.sets.push(set.clone());
            self.sets.len() as u32 - 1
        })
    }

    pub fn finish(self) -> Vec<Vec<Idle>> {
        self.sets
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.statements += other.statements;
        self.instructions += other.instructions;
        self.thread_instructions += other.thread_instructions;
    }
}
