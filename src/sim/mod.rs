//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](warp::Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.

mod alu;
mod block;
mod collective;
mod detail;
mod execute;
mod machine;
mod memory;
mod observer;
mod paths;
mod printf;
mod profile;
mod reach;
mod record;
mod registers;
mod report;
mod schedule;
mod transfer;
mod warp;

pub use collective::{collective_at, named};
pub use detail::number;
pub use machine::{Limits, Machine, Place, Stop};
pub use memory::{Backing, Layout, Pointer};
pub use observer::{At, Audience, Observer};
pub use paths::Summariser;
pub use printf::Output;
pub use profile::Profiler;
pub use record::{Recorder, Selection};
pub use report::{Context, lane_list};
pub use schedule::{Pick, Schedule};
pub use transfer::Memory;
pub use warp::{State, Warp};
