//! The CUDA runtime's calls, answered as a GPU answers them. The errors are those of CUDA 13.0 on an H100.
//!
//! `calls` has a file for each family of calls, and `runtime/include/warpscope/cuda_calls.h` their C side.

mod attributes;
mod calls;
mod handles;
mod kernels;
mod refusal;
mod serve;
mod state;
mod textures;
mod variables;

pub use calls::is_call;
pub use serve::serve;
