//! The front end: turns OpenCL C and CUDA C into one typed [`tree`].
//!
//! ```text
//! text ─► token ─► preprocess ─► parse ─► typing ─► tree
//! ```
//!
//! [`Unit`] takes a file through these phases, and [`fragment`] makes a kernel for a file that has none. Each phase
//! has an enum of errors, which become words only as they leave (see [`cause`]).
//!
//! Most built-ins are functions in `cl/library/`. The rest are rows in [`math`] and [`builtins`].

pub mod builtins;
mod cause;
mod device_code;
mod dialect;
pub mod evaluate;
pub mod fragment;
mod library;
mod link;
pub mod math;
mod no_kernel;
mod opencl_program;
mod parse;
mod prelude;
mod preprocess;
mod ptx;
pub mod scalar;
pub mod texels;
pub mod token;
mod translation;
pub mod tree;
pub mod types;
mod typing;
mod unit;
mod unsupported;
mod warning;

pub use device_code::{DeviceCode, KernelName};
pub use dialect::Dialect;
pub use fragment::FragmentKind;
pub use opencl_program::OpenClProgram;
pub use typing::Kernel;
pub use unit::{Input, Unit};
