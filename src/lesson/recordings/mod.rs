//! The traces and timings from real devices that ship with the lessons, for learners who have no GPU.

mod estimates;
mod native;
mod record;
mod store;
mod timings;

pub use store::{RECORDINGS_FOLDER, recorded_program, recording_of};
pub use timings::Timed;
