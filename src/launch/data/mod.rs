//! Makes the contents of buffers: from a generator such as `iota(n)`, from a list, or from a data file.

mod error;
mod file;
mod fill;
mod note;
mod numbers;
mod save;

pub use error::FillError;
pub use fill::{FillOptions, fill};
pub use note::DataNote;
pub use numbers::{convert_exactly, flatten_numbers};
pub use save::SaveFormat;
