//! Runs and re-runs a kernel file, on the simulator or on a device, for the commands, the scope and the lessons.
//!
//! From the top down:
//!
//! - [`simulator`] is the simulator as a [`Gpu`](crate::gpu::Gpu), with its checks and its other observers.
//! - A [`Job`] says what to run, and a [`Run`] is what comes of it. [`load`] makes a job from a file, [`variation`]
//!   changes one, and [`command`] writes one as a command line.
//! - [`error`] and [`note`] hold the engine's own errors and notes, and the words for them.
//! - [`assemble`] makes the parts of a trace that come from the source.
//! - [`simulate`] runs a job on the simulator. [`on_device`] runs it on a device, if it passes the [`gate`].
//! - [`runner`] chooses between the two, for each thing that a client may want of a job.
//! - [`results`] holds a run against what is expected of it. [`replay`], [`coverage`] and [`buffer_coverage`] look
//!   closer at a run.
//! - [`verdict`] is what `check` says of a file, from as many runs as that takes.
//! - [`witness`], [`compare`], [`regroup`] and [`what_if`] each answer one question by running a job several ways.

mod assemble;
mod buffer_coverage;
mod command;
mod compare;
mod coverage;
mod difference;
mod error;
mod fuzz;
mod gate;
mod grouping;
mod host_advice;
mod index_edit;
mod job;
mod load;
mod note;
mod on_device;
mod overrun;
mod progress;
mod regroup;
mod replay;
mod results;
mod run;
mod runner;
mod scopes;
mod simulate;
mod simulation;
mod simulator;
mod thread;
mod variation;
mod verdict;
mod what_if;
mod witness;

pub use crate::device::Host;
pub use crate::sim::{Limits, Pick, Schedule, Selection};
pub use assemble::trace_of_source;
pub use command::shell_quoted;
pub use difference::Level;
pub use fuzz::fuzz;
pub use job::Job;
pub use load::{Opened, open, open_reference};
pub use on_device::{DeviceJob, Timing};
pub use progress::showing_progress;
pub use regroup::Regrouping;
pub use results::{Pattern, differing};
pub use run::Run;
pub use simulator::{LaunchReport, Simulator, SimulatorOptions, Watch};
pub use thread::{in_parallel, spawn};
pub use verdict::Verdict;
