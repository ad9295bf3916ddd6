//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.

mod execution;
mod memory;
mod observers;
mod scheduling;
mod state;

pub use execution::context::LaunchContext;
pub use execution::interpreter::collective::{collective_at, named_lanes};
pub use execution::observer::{Observer, Observers, WarpEvent};
pub use execution::printf::PrintfBuffer;
pub use execution::simd::run as with_vectors;
pub use memory::global::GlobalMemory;
pub use memory::layout::{Allocation, Backing, LaunchSize, Pointer};
pub use memory::points_to::AllocationSet;
pub use memory::view::MemoryView;
pub use observers::detail::number;
pub use observers::path_summary::PathSummariser;
pub use observers::profiler::Profiler;
pub use observers::recorder::{Recorder, Selection};
pub use scheduling::machine::{Limits, Stop, ThreadPosition};
pub use scheduling::parallel::run;
pub use scheduling::schedule::{Pick, Schedule};
pub use state::warp::{Path, PathState, Warp, mix};
