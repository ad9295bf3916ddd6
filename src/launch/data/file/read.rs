//! Finds a data file, and hands it to the reader of its format.

use std::path::{Path, PathBuf};

use super::error::DataFileError;
use super::npy::read_npy;
use super::table::read_table;
use crate::lang::scalar::Value;
use crate::source::{decode, read_limited};

const MAX_DATA_FILE_BYTES: u64 = 512 << 20;
const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// The numbers in a file, row by row. `folder` is the kernel's.
pub fn read_numbers(name: &str, folder: Option<&Path>) -> Result<Vec<Value>, DataFileError> {
    let folder = folder.ok_or(DataFileError::Forbidden)?;
    let path = locate(name, folder);
    if path.exists() && !path.is_file() {
        return Err(DataFileError::NotAPlainFile);
    }
    let bytes = read_limited(&path, MAX_DATA_FILE_BYTES)
        .map_err(|mut error| DataFileError::Unreadable(Box::new(error.diagnostics.remove(0))))?;
    if bytes.starts_with(NPY_MAGIC) || name.to_lowercase().ends_with(".npy") {
        return read_npy(&bytes);
    }
    let text = decode(name, &bytes).map_err(|_| DataFileError::UnknownFormat)?;
    read_table(&text)
}

/// Looks beside the kernel, and then in the current folder. A file in neither is reported as missing from the first.
fn locate(name: &str, folder: &Path) -> PathBuf {
    let beside_kernel = folder.join(name);
    if !beside_kernel.exists() && Path::new(name).exists() {
        return name.into();
    }
    beside_kernel
}
