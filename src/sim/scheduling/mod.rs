//! Decides which blocks are resident and which warp runs next.

pub mod greedy;
pub mod latency;
pub mod machine;
pub mod manual;
pub mod mixed;
pub mod parallel;
pub mod schedule;
