//! `race`: two threads access one place, at least one of them writes, and nothing orders them.
//!
//! This is a happens-before detector with shadow memory. From the top down:
//!
//! - [`clock`] and [`happens_before`] tell whether one access is ordered before another.
//! - [`shadow`] remembers the earlier accesses to each cell of memory.
//! - [`access`] is what the detector needs to know of a load, store or atomic.
//! - [`conflict`] is a pair of accesses that race. [`advice`] says why they do and how to mend it, and [`effects`]
//!   which buffers they can change.
//! - [`fault`] gathers the conflicts that have one cause into a [`Race`].
//! - [`detector`] listens to the run, and uses all of these.

mod access;
mod advice;
mod clock;
mod conflict;
mod detector;
mod effects;
mod fault;
mod happens_before;
mod shadow;

pub use detector::RaceDetector;
pub use fault::Race;
