//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](warp::Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.

mod alu;
mod block;
mod code;
mod collective;
mod context;
mod detail;
mod execute;
mod global;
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
mod schedule;
mod sprint;
mod storage;
mod transfer;
mod vectors;
mod warp;

pub use collective::{collective_at, named_lanes};
pub use context::LaunchContext;
pub use detail::number;
pub use global::GlobalMemory;
pub use machine::{Limits, Stop, ThreadPosition};
pub use memory::{Allocation, Backing, LaunchSize, Pointer};
pub use observer::{Observer, Observers, WarpEvent};
pub use parallel::run;
pub use paths::PathSummariser;
pub use printf::PrintfBuffer;
pub use profile::Profiler;
pub use reach::AllocationSet;
pub use record::{Recorder, Selection};
pub use schedule::{Pick, Schedule};
pub use storage::MemoryView;
pub use vectors::run as with_vectors;
pub use warp::{Path, PathState, Warp, mix};
