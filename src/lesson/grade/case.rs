//! One set of sizes and data that a solution must get right, and the reference's answer to it.

use crate::engine::Run;
use crate::launch::{Buffer, Lets};

pub struct Case {
    /// The exercise's sizes and buffers.
    pub lets: Lets,
    pub input_seed: u64,
    pub is_hidden: bool,
    /// The starter's launches for it, with their arguments by position.
    pub launches: Vec<String>,
    /// The names of the buffers to compare: each output, as often as a launch makes it anew.
    pub outputs: Vec<String>,
    /// The starter's buffers, as they are before its first launch.
    pub inputs: Vec<Buffer>,
    pub answer: Run,
}

impl Case {
    /// Its sizes, such as `n = 1000`. Empty if the exercise names none.
    pub fn sizes(&self) -> String {
        self.lets.describe_sizes()
    }

    /// Cases are tried in this order, so that the first to fail is the easiest to understand.
    pub fn difficulty(&self) -> (bool, usize) {
        (self.is_hidden, self.bytes())
    }

    /// Of all the reference's buffers.
    pub fn bytes(&self) -> usize {
        self.answer.results.iter().map(Vec::len).sum()
    }
}
