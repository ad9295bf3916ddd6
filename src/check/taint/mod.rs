//! Taint tracking: follows each undefined value from its source through registers, memory and warp functions.
//!
//! [`tags`] is the shadow state of a block, and [`global`] that of the buffers, which outlives a launch.
//! [`tracker`] keeps both up to date. Nothing here reports a fault: detectors ask which values are undefined.

mod global;
mod tags;
mod tracker;

pub use global::UndefinedBytes;
pub use tracker::{Provenance, Taint, TaintSource};
