//! Pure functions of traces, which answer the questions that the views and the commands ask.
//!
//! Each works the same on a simulated trace and on one from a device.

pub mod barrier;
pub mod compare;
pub mod events;
pub mod formation;
pub mod idle;
pub mod instructions;
mod paths;
pub mod profile;
pub mod regroup;
pub mod stack;
#[cfg(test)]
mod testing;

pub use paths::thread_paths;
