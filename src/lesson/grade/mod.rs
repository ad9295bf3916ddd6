//! Marks a solution to an exercise, so that it cannot pass by luck.
//!
//! A solution is run on several random inputs and under hostile schedules, and each such run is a *case*. A [`Mark`]
//! has a [`Goal`] for each thing that is asked of it. A goal that is missed says why, and how to run the case again.

mod criterion;
mod grader;
mod mark;
mod outputs;
mod setup;
mod shortfall;

pub use grader::{Grader, fresh_seed};
pub use mark::{Goal, Mark};
