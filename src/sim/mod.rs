//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](warp::Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.

mod alu;
mod block;
mod collective;
mod execute;
mod machine;
mod memory;
mod observer;
mod printf;
mod record;
mod registers;
mod report;
mod schedule;
mod transfer;
mod warp;

pub use machine::{Limits, Machine, Place, Stop};
pub use memory::{Backing, Layout, Pointer};
pub use observer::{At, Observer};
pub use printf::Output;
pub use record::{Recorder, Selection};
pub use report::{Context, lane_list};
pub use schedule::Schedule;
