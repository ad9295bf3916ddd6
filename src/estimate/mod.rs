//! Estimates how long a launch would take on a real GPU, and what holds it back. `docs/costs.md` draws the model.
//!
//! | File | Its job |
//! |---|---|
//! | [`gpu`] | The figures of each GPU |
//! | [`compiler`] | The machine instructions and registers that a real compiler would give the kernel |
//! | [`pattern`], [`record`] | What the warps of one block do in that code |
//! | [`l1`] | Which of a block's accesses hit in L1 |
//! | [`sample`] | The blocks that stand for the launch |
//! | [`l2`] | What blocks leave in the caches for each other |
//! | [`work`], [`traffic`], [`contention`] | What is counted, what each access adds to that, and where atomics queue |
//! | [`overlap`], [`block`], [`waves`] | The time of one block, and of the launch |
//! | [`lines`], [`advice`] | Where that time goes, and what to try next |
//! | [`launch`], [`job`] | All of the above for one launch, and for a kernel file |
//! | [`metrics`], [`verdict`] | A profiler's figures, and which of two estimates is faster |
//! | [`words`], [`figure`] | Sentences and pictures for the reader |
//! | [`calibrate`] | Measures a device, to describe a new GPU |

mod advice;
mod block;
mod calibrate;
mod compiler;
mod contention;
pub mod figure;
mod gpu;
mod job;
mod l1;
mod l2;
mod launch;
mod lines;
mod metrics;
mod overlap;
mod pattern;
mod record;
mod sample;
mod traffic;
mod verdict;
mod waves;
pub mod words;
mod work;

pub use calibrate::calibrate;
pub use gpu::{DEFAULT_GPU, Direction, GpuModel};
pub use job::{Estimate, estimate_after, estimate_job, estimate_run};
pub use launch::{LaunchEstimate, Options, estimate_launch, estimate_slightly};
pub use verdict::{Verdict, verdict};
pub use work::{Count, Work};
