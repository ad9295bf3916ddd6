//! Finds the faults of a launch, as typed values that are put into words only when a trace needs them.
//!
//! From the top down:
//!
//! - [`wording`] has the phrases that findings share, and [`taint`] follows undefined values through a run.
//! - [`cause`] and [`detector`] are the two traits that a finding implements.
//! - [`findings`] has a file for each finding: its facts, how they are detected, and its words.
//! - [`fault`] registers each finding as a variant of [`Fault`].
//! - [`triage`] puts causes before their symptoms, and folds faults that share a cause into one.
//! - [`checker`] is the observer that hands the simulator's events to all the detectors.

mod cause;
mod checker;
mod detector;
mod fault;
mod findings;
mod taint;
#[cfg(test)]
pub mod testing;
mod triage;
pub mod wording;

pub use checker::{Checker, CutShort, faults_of_launch};
pub use fault::Fault;
pub use findings::legacy_warp_call::LegacyWarpCalls;
pub use findings::out_of_bounds::OutOfBounds;
pub use taint::UndefinedBytes;
