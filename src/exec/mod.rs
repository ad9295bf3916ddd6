//! Runs a whole CUDA or OpenCL program on the simulator.
//!
//! The system's compiler builds the host code against the thin runtimes in `runtime/`. Those forward each call to this
//! process, which owns the GPU, so a program that crashes still gets its report. The parts, from the top:
//!
//! - `system`: all that is particular to an operating system.
//! - `site`, `channel`: where a call was made, and the messages that carry it.
//! - `allocation`, `findings`, `calls`, `log`: the faults that only a whole program can have, and what a run leaves behind.
//! - `context`: one process's GPU, with its memory, its streams and the order between them. Both APIs are built on it.
//! - `cuda`, `opencl`: each API's calls.
//! - `build`: stands in for nvcc.
//! - `report`: what all of a program's processes have left behind, in words.
//! - `supervisor`: starts the program, serves its processes, and cleans up after it.

mod allocation;
mod build;
mod calls;
mod channel;
mod context;
mod cuda;
mod findings;
mod log;
mod opencl;
mod options;
mod report;
mod site;
mod supervisor;
mod system;

pub use build::{BuildFlags, Goal, NvccRequest, Toolkit, build, cached_program};
pub use options::{ExecOptions, Inspection, KeptLaunches};
pub use report::{LabelledProfile, ProgramReport};
pub use supervisor::{Program, run};
pub use system::driver::IS_POSSIBLE as SERVES_ANY_COMMAND;
