//! Completes a launch: finds its kernel, settles its shape, and gives each parameter a value.
//!
//! `binder` takes the steps in order, and each of the other files holds one step.

mod arguments;
mod binder;
mod buffers;
mod encode;
mod error;
mod kernel;
mod matching;
mod settle;
mod shape;
mod shared;
mod texture;
mod variables;

pub use binder::Binder;
pub use kernel::resolve_kernel;
