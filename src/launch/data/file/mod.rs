//! Reads the numbers in a data file, which is NumPy's `.npy` or a table such as CSV.

mod error;
mod npy;
mod read;
mod table;

pub use error::DataFileError;
pub use read::read_numbers;
