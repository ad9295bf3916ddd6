//! Answers "is it right?": holds the buffers of a run against what is expected of them.
//!
//! [`judge`] takes the steps in order. [`tolerance`] says which cells differ, [`precise`] which of those differ only
//! by rounding, [`region`] and [`pattern`] what the rest have in common, and [`writers`] who wrote them.
//! [`reference`] gets expected values from another kernel, and [`wrong_result`] has the finding's words.

mod judge;
mod pattern;
mod precise;
mod reference;
mod region;
mod tolerance;
mod writers;
mod wrong_result;

pub use pattern::Pattern;
pub use region::Region;
pub use tolerance::differing;
