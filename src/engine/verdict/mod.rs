//! What `warpscope check` says of a file: its findings, what was tried, and what was not checked.
//!
//! [`file`] goes through the kernels. A launch that the user gives runs once. For any other, [`plausible`] runs several
//! [`trial`]s, and sorts their faults into errors and warnings. [`unwritten`] and [`surprises`] look at what a run
//! covered, [`unset`] reads the code that it did not, [`slips`] reads its indices, and [`gap`] has the words for what
//! nothing checked.

mod file;
mod gap;
mod plausible;
mod slips;
mod surprises;
mod trial;
mod unset;
mod unwritten;

pub use file::Verdict;
pub(super) use surprises::{idle_blocks, rounding_in_sums};
pub(super) use trial::coverage_of;
