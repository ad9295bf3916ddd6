//! The recording of one block: the statements that its warps started, and the variables that they wrote.

use serde::{Deserialize, Serialize};

use super::detail::Detail;
use super::idle::Idle;
use super::mask::Mask;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub index: u64,
    /// For each warp, the thread in each lane.
    pub warps: Vec<Vec<u32>>,
    /// Of all its warps, in the order in which they ran.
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

/// Why the recording of a block ends.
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

/// Lanes of a warp write a variable during a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub step: u32,
    pub variable: u32,
    pub mask: Mask,
    /// One for each lane in the mask, or one for them all.
    pub values: Vec<u64>,
}
