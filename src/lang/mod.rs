//! The front end: preprocesses, parses and types OpenCL C and CUDA C into one [`tree`].

pub mod builtins;
mod cause;
mod dialect;
pub mod evaluate;
mod fragment;
mod literal;
pub mod math;
mod parse;
mod preprocess;
pub mod scalar;
mod syntax;
pub mod token;
pub mod tree;
pub mod types;
mod typing;
mod unit;
mod unsupported;

pub use dialect::Dialect;
pub use fragment::FragmentKind;
pub use typing::Kernel;
pub use unit::{Input, Unit};
