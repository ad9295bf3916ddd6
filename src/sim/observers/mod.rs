//! The observers that record and count what a launch does. The checks are one more, in `check`.
//!
//! The [`recorder`] keeps each statement of chosen blocks. It asks [`idle`] why the other lanes are not running, and
//! [`detail`] what happened inside the statement. The [`profiler`] counts costs, and [`path_summary`] sums up the path
//! of every thread. [`fan_out`] lets several observers listen to one launch.

pub mod detail;
pub mod fan_out;
pub mod footprint;
mod idle;
pub mod path_summary;
pub mod profiler;
pub mod recorder;
