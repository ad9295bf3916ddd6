//! The limits of each GPU generation, the shape of a launch, and how many of its blocks fit on a multiprocessor.

mod generation;
mod occupancy;
mod shape;

pub use generation::{Arch, DEFAULT_ARCH};
pub use shape::{Dim, MAX_BLOCK_SIZE, MAX_BLOCK_THREADS, MAX_GRID_SIZE, Shape};
