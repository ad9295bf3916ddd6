//! What a simulated block did inside its statements: instructions, accesses to memory, and values that cross lanes.

use serde::{Deserialize, Serialize};

use super::mask::Mask;
use super::program::Number;

/// Each list is in the order of the block's steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub issues: Vec<Issue>,
    pub accesses: Vec<Access>,
    pub exchanges: Vec<Exchange>,
    /// The step from which there was no room for more.
    pub cut_at: Option<u32>,
}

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
    /// An index into the launch's arrays.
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

impl Access {
    /// Where each active lane's bytes start: in the block's shared memory, or in the buffer.
    pub fn addresses(&self, array: &Array) -> impl Iterator<Item = u64> + Clone {
        let start = array.shared_offset.unwrap_or(0);
        let offsets = self.offsets.iter();
        offsets.map(move |&offset| start + u64::from(offset))
    }
}
