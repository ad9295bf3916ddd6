//! Runs the instructions of one warp, and announces what it does.

pub mod code;
pub mod context;
pub mod interpreter;
pub mod observer;
pub mod printf;
pub mod simd;
