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
//! | [`metrics`], [`words`] | Figures and sentences for the reader |

mod advice;
mod block;
mod compiler;
mod contention;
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
mod waves;
pub mod words;
mod work;

pub use gpu::{DEFAULT_GPU, Direction, GpuModel};
pub use job::{Estimate, estimate_job};
pub use launch::{LaunchEstimate, Options, estimate_launch};
pub use waves::Bound;
pub use work::Count;
