//! The simulator. It runs one warp at a time, and is deterministic.
//!
//! A warp is a set of [paths](Path), each some lanes at one program counter. Any path can be parked and another
//! resumed, which is all that reconvergence, barriers, spin locks and schedules need.
//!
//! Read its folders in this order. Each imports only those above it.
//!
//! | Folder | Holds |
//! |---|---|
//! | [`state`] | Registers, warps and blocks, and the rules by which their lanes wait for each other |
//! | [`memory`] | Pointers, the layout of a launch's allocations, global memory, views and journals |
//! | [`execution`] | The interpreter, its fast path, and the [`Observer`] trait through which it announces events |
//! | [`scheduling`] | The resident blocks, the schedules that choose among their warps, and running on many cores |
//! | [`observers`] | The recorder, the profiler and the path summaries |
//! | [`blockwide`] | A much faster engine, for launches in which nothing goes wrong and no observer needs the events |
//!
//! A client keeps a [`GlobalMemory`], makes a [`LaunchContext`] for each launch, and calls [`run`].

mod blockwide;
mod execution;
mod memory;
mod observers;
mod scheduling;
mod state;
#[cfg(test)]
pub(crate) mod testing;

pub use blockwide::{BlockwideEngine, CleanRun, Doubt, DoubtedBlock, Marks, TouchedBytes, Wanted};
pub use execution::code::semantics::extended_index;
pub use execution::context::LaunchContext;
#[allow(unused_imports)]
pub use execution::interpreter::{atomic_result, collective_at, named_lanes};
pub use execution::limits::Limits;
pub use execution::observer::{Observer, TurnEvent, WarpEvent};
pub use execution::pick::Pick;
pub use execution::printf::PrintfBuffer;
pub use execution::simd::with_vectors;
pub use execution::stop::{Stop, ThreadPosition};
pub use memory::allocation::{Allocation, AllocationSet, Backing, LaunchSize};
pub use memory::global::{GlobalMemory, Storage, try_copy};
pub use memory::pointer::Pointer;
pub use memory::view::MemoryView;
pub use observers::detail::number;
pub use observers::fan_out::Observers;
pub use observers::footprint::{BufferFootprint, FootprintRecorder, FootprintScope};
pub use observers::path_summary::PathSummariser;
pub use observers::profiler::Profiler;
pub use observers::recorder::{Recorder, Selection};
#[allow(unused_imports)]
pub use scheduling::sample::{BlockSampler, run_block};
pub use scheduling::schedule::Schedule;
pub use scheduling::{run, run_blocks};
pub use state::hash::mix;
pub use state::path::{Path, PathState};
pub use state::warp::Warp;
