//! Grids and blocks in up to three dimensions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The limits on a launch that all the generations share.
pub const MAX_BLOCK_THREADS: u64 = 1024;
pub const MAX_BLOCK_SIZE: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID_SIZE: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// The size of a grid or a block along x, y and z, as CUDA's `dim3` holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dim(pub [u32; 3]);

impl Dim {
    /// As CUDA names them.
    pub const AXES: [&str; 3] = ["x", "y", "z"];

    /// How many blocks or threads it has. It saturates, so that an absurd launch can be refused for its size.
    pub fn count(self) -> u64 {
        let [x, y, z] = self.0.map(u64::from);
        (x * y).saturating_mul(z)
    }

    /// The coordinates of the element with this linear index, in which x runs fastest.
    pub fn locate(self, index: u64) -> [u32; 3] {
        let [width, height, _] = self.0.map(u64::from);
        let row = index / width;
        let x = index % width;
        let y = row % height;
        let z = row / height;
        [x as u32, y as u32, z as u32]
    }

    /// How many dimensions it uses: 1, 2 or 3.
    pub fn rank(self) -> usize {
        let last_used_axis = self.0.iter().rposition(|&size| size > 1);
        last_used_axis.map_or(1, |axis| axis + 1)
    }

    /// Its first sizes: "4" for one axis, "(4, 1)" for two.
    pub fn with_axes(self, axes: usize) -> String {
        number_or_tuple(&self.0[..axes])
    }

    /// The element with this linear index: "5" in one dimension, "(1, 2)" in more.
    pub fn name(self, index: u64) -> String {
        number_or_tuple(&self.locate(index)[..self.rank()])
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_axes(self.rank()))
    }
}

fn number_or_tuple(numbers: &[u32]) -> String {
    if let [only] = numbers {
        return only.to_string();
    }
    let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
    format!("({})", numbers.join(", "))
}

/// What a launch gives between `<<<` and `>>>`: the blocks in the grid, and the threads in each block.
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

    /// Such as "thread 3 of block (1, 0)".
    pub fn thread_name(self, block: u64, thread: u32) -> String {
        let thread = self.block.name(thread.into());
        let block = self.grid.name(block);
        format!("thread {thread} of block {block}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x_runs_fastest() {
        assert_eq!(Dim([4, 3, 2]).locate(21), [1, 2, 1]);
    }

    #[test]
    fn only_trailing_dimensions_of_one_are_left_unsaid() {
        let shape = Shape {
            grid: Dim([1, 2, 1]),
            block: Dim([8, 1, 1]),
        };
        assert_eq!(shape.grid.to_string(), "(1, 2)");
        assert_eq!(shape.thread_name(1, 3), "thread 3 of block (0, 1)");
    }

    #[test]
    fn a_count_too_large_for_64_bits_saturates() {
        assert_eq!(Dim([u32::MAX; 3]).count(), u64::MAX);
    }
}
