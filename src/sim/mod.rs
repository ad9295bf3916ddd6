//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](warp::Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.

mod alu;
mod block;
mod code;
mod collective;
mod detail;
mod execute;
mod journal;
mod machine;
mod memory;
mod observer;
mod parallel;
mod paths;
mod printf;
mod profile;
mod reach;
mod record;
mod registers;
mod report;
mod schedule;
mod sprint;
mod storage;
mod transfer;
mod vectors;
mod warp;

pub use collective::{collective_at, named};
pub use detail::number;
pub use machine::{Limits, Place, Stop};
pub use memory::{Backing, Layout, Pointer};
pub use observer::{At, Audience, Observer};
pub use parallel::run;
pub use paths::Summariser;
pub use printf::Output;
pub use profile::Profiler;
pub use reach::Reach;
pub use record::{Recorder, Selection};
pub use report::Context;
pub use schedule::{Pick, Schedule};
pub use storage::Memory;
pub use vectors::run as with_vectors;
pub use warp::{State, Warp, mix};
