//! Builds a whole program with the system's C++ compiler, against warpscope's own CUDA and OpenCL runtimes.

mod cache;
mod compiler;
mod error;
mod flags;
mod pipeline;
mod source_file;
mod split;
mod toolkit;

pub use cache::cached_program;
pub use flags::{BuildFlags, Goal, NvccRequest};
pub use pipeline::build;
pub use toolkit::Toolkit;
