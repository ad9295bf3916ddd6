//! Marks a solution to an exercise, so that it cannot pass by luck.
//!
//! A solution is run on several *cases*, each with its own sizes and random data, and under hostile schedules. A
//! [`Mark`] has a [`Goal`] for each thing that is asked of it. A goal that is missed says why, and how to run the
//! case again.

mod attempt;
mod buffer_text;
mod case;
mod criterion;
mod faults;
mod gpu_work;
mod grader;
mod launches;
mod mark;
mod outputs;
mod proof;
mod setup;
mod shortfall;
mod timing;
mod whole_program;

pub use grader::{Grader, fresh_seed};
pub use mark::{CaseMark, Goal, Mark};
pub use timing::microseconds;
