//! Reads Oclgrind's `.sim` files, each of which describes one launch of an OpenCL kernel.

mod argument;
mod error;
mod file;

pub use error::SimFileError;
pub use file::SimFile;
