//! A kernel compiled for one launch.

pub mod basic_block;
pub mod routine;
