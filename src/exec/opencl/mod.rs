//! An OpenCL 1.2 platform with one device, which answers the calls that `runtime/src/opencl.cpp` forwards.
//!
//! - `error`, `options`, `objects`, `refusal`: OpenCL's codes, build options, handles, and why a call is refused.
//! - `origin`, `program`, `range`: where a program's source came from, building it, and the work-items of a launch.
//! - `image`, `memory`, `queue`: images, buffers and commands.
//! - `in_flight`: the host's memory that a command has yet to finish with.
//! - `faults`: the findings that only OpenCL has.
//! - `state`, `schedule`: what is kept for one process, and how its commands run.
//! - `calls`: a file for each family of calls.
//! - `serve`: answers them until the process ends.

mod calls;
mod error;
mod faults;
mod image;
mod in_flight;
mod memory;
mod objects;
mod options;
mod origin;
mod program;
mod queue;
mod range;
mod refusal;
mod schedule;
mod serve;
mod state;

pub use calls::is_call;
pub use serve::serve;

/// The numbers that the specification gives to queries and flags.
use ocl::ffi as cl;
