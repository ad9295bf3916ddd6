//! Reads the numbers in a data file, which is NumPy's `.npy`, a table such as CSV, or an image.

mod contents;
mod error;
mod image;
mod npy;
mod read;
mod table;

pub use contents::{Doubt, FileContents};
pub use error::DataFileError;
pub use read::{read_data_file, read_image_file};
