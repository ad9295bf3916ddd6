//! The observers that record and count what a launch does.

pub mod detail;
pub mod path_summary;
pub mod profiler;
pub mod recorder;
