//! The optional parts of a trace. A view whose stream is missing says "not recorded".

use serde::{Deserialize, Serialize};

use super::{Mask, Number};

/// One line of a kernel's listing, in PTX's style.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    /// Set where a branch can land.
    pub label: Option<String>,
    pub text: String,
    pub site: Option<u32>,
    pub predication: Predication,
}

/// What becomes of an instruction if short `if`s are predicated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Predication {
    #[default]
    Unchanged,
    /// A branch that is no longer needed.
    Dropped,
    /// Issued whether or not any lane needs it, under a guard such as `@!%r4`.
    Guarded(String),
}

/// What a simulated block did inside its statements.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub issues: Vec<Issue>,
    pub accesses: Vec<Access>,
    pub exchanges: Vec<Exchange>,
    /// The step from which there was no room for more.
    pub cut_at: Option<u32>,
}

/// A warp issues an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub step: u32,
    /// An index into the launch's listing.
    pub instruction: u32,
    pub mask: Mask,
}

/// An array in shared or global memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Array {
    pub name: String,
    /// Where it starts in the block's shared memory. `None` for global memory.
    pub shared_offset: Option<u64>,
    pub bytes: u64,
    pub element_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

/// Lanes of a warp access one array with one instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub step: u32,
    pub kind: AccessKind,
    pub array: u32,
    pub mask: Mask,
    pub bytes: u8,
    pub number: Number,
    /// In bytes, for each lane in the mask.
    pub offsets: Vec<u32>,
    /// For each lane in the mask, the first scalar that it read or wrote. An atomic gives the old one.
    pub values: Vec<u64>,
}

/// Values cross lanes in a shuffle, vote or reduction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub step: u32,
    pub name: String,
    pub mask: Mask,
    pub number: Number,
    /// For each lane in the mask, as are the others.
    pub given: Vec<u64>,
    /// For a shuffle, the lane that each one reads.
    pub sources: Option<Vec<u32>>,
    /// Empty where the call had to wait. A vote's results are masks.
    pub results: Vec<u64>,
}

/// What one statement cost, summed over warps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub executions: u64,
    pub threads: u64,
    pub instructions: u64,
    pub thread_instructions: u64,
    pub branches: u64,
    pub divergent_branches: u64,
    pub global_load: Traffic,
    pub global_store: Traffic,
    pub shared_load: Traffic,
    pub shared_store: Traffic,
    pub atomics: u64,
}

/// The cost is in sectors for global memory, and in wavefronts for shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub requests: u64,
    pub cost: u64,
    pub ideal: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    /// How many blocks were counted.
    pub blocks: u64,
    pub sites: Vec<Counters>,
}

/// Where and when blocks ran: in the latency model's cycles, or in a device's nanoseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timetable {
    pub multiprocessors: u32,
    /// The blocks that one multiprocessor holds, and the resource that allows no more.
    pub room: Option<(u64, String)>,
    pub length: u64,
    /// Of the first blocks.
    pub stays: Vec<Stay>,
    /// The first warps of multiprocessor 0. Only the model has them.
    pub warps: Vec<WarpTimes>,
    /// The cycles in which multiprocessor 0 issued an instruction, and all its cycles.
    pub busy: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stay {
    pub block: u64,
    pub multiprocessor: u32,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WarpTimes {
    pub block: u64,
    pub warp: u32,
    /// Each state lasts from its cycle to the next one's.
    pub states: Vec<(u64, Activity)>,
}

impl WarpTimes {
    pub fn at(&self, cycle: u64) -> Option<Activity> {
        let next = self.states.partition_point(|&(start, _)| start <= cycle);
        Some(self.states[next.checked_sub(1)?].1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    Issuing,
    /// It could issue, but another warp does.
    Ready,
    /// Its next instruction needs a result that has not come.
    Stalled,
    /// At a barrier, or spinning.
    Waiting,
    /// It has ended, or the chart has.
    Gone,
}

/// The paths that could run where a manual schedule ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub block: u64,
    /// How many steps the block had taken.
    pub step: u64,
    pub paths: Vec<OfferedPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedPath {
    pub warp: u32,
    pub mask: Mask,
    pub site: u32,
}

/// One thread's whole path, in brief. It is never saved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathSummary {
    /// A bit for each statement that it ran, which several may share.
    pub visited: u64,
    pub length: u32,
    pub hash: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub name: String,
    pub length: u64,
    pub values: Vec<String>,
}
