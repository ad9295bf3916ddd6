//! Grids and blocks in up to three dimensions.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dim(pub [u32; 3]);

impl Dim {
    pub fn count(self) -> u64 {
        self.0
            .iter()
            .fold(1, |count: u64, &size| count.saturating_mul(size.into()))
    }

    /// The coordinates of the element with this linear index; x runs fastest.
    pub fn locate(self, index: u64) -> [u32; 3] {
        let [x, y, _] = self.0.map(u64::from);
        [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
    }

    pub fn rank(self) -> usize {
        self.0
            .iter()
            .rposition(|&size| size > 1)
            .map_or(1, |axis| axis + 1)
    }

    /// "5" in one dimension, "(1, 2)" in more.
    pub fn name(self, index: u64) -> String {
        tuple(&self.locate(index)[..self.rank()])
    }
}

fn tuple(numbers: &[u32]) -> String {
    let joined = numbers
        .iter()
        .map(u32::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    if numbers.len() == 1 {
        joined
    } else {
        format!("({joined})")
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tuple(&self.0[..self.rank()]))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub grid: Dim,
    pub block: Dim,
}

impl Shape {
    pub fn threads(self) -> u64 {
        self.grid.count().saturating_mul(self.block.count())
    }

    pub fn rank(self) -> usize {
        self.grid.rank().max(self.block.rank())
    }

    /// The threads along one axis of the whole grid.
    pub fn extent(self, axis: usize) -> u64 {
        u64::from(self.grid.0[axis]) * u64::from(self.block.0[axis])
    }

    /// "thread 3 of block (1, 0)"
    pub fn thread_name(self, block: u64, thread: u32) -> String {
        format!(
            "thread {} of block {}",
            self.block.name(thread.into()),
            self.grid.name(block)
        )
    }
}
