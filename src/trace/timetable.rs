//! Where and when the blocks of a launch ran, and what the first warps were doing meanwhile.

use serde::{Deserialize, Serialize};

/// Its times are the latency model's cycles, or a device's nanoseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timetable {
    pub multiprocessors: u32,
    /// The blocks that one multiprocessor holds, and the resource that allows no more.
    pub room: Option<(u64, String)>,
    /// The time that it covers.
    pub length: u64,
    /// Of the first blocks.
    pub stays: Vec<Stay>,
    /// The first warps of multiprocessor 0. Only the model has them.
    pub warps: Vec<WarpTimes>,
    /// The cycles in which multiprocessor 0 issued an instruction, and all its cycles.
    pub busy: Option<(u64, u64)>,
}

/// The time for which a block was resident on a multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stay {
    pub block: u64,
    pub multiprocessor: u32,
    pub start: u64,
    pub end: u64,
}

/// What one warp did in each cycle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WarpTimes {
    pub block: u64,
    pub warp: u32,
    /// Each state lasts from its cycle to the next one's.
    pub states: Vec<(u64, Activity)>,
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

impl WarpTimes {
    /// `None` before the warp starts.
    pub fn at(&self, cycle: u64) -> Option<Activity> {
        let begun = self.states.partition_point(|&(start, _)| start <= cycle);
        let &(_, activity) = self.states[..begun].last()?;
        Some(activity)
    }
}
