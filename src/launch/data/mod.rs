//! Makes the contents of buffers: from a generator such as `iota(n)`, from a list, or from a data file.

mod error;
mod file;
mod fill;
mod numbers;

pub use error::FillError;
pub use fill::{FillOptions, fill};
pub use numbers::{convert_exactly, flatten_numbers};
