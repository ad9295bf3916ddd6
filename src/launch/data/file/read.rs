//! Finds a data file, and hands it to the reader of its format.

use std::path::{Path, PathBuf};

use image::ImageFormat;

use super::contents::FileContents;
use super::error::DataFileError;
use super::image::{is_image, read_image};
use super::npy::read_npy;
use super::table::read_table;
use crate::source::{decode, read_limited};

const MAX_DATA_FILE_BYTES: u64 = 512 << 20;
const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// The numbers in a file of any format. `folder` is the kernel's.
pub fn read_data_file(name: &str, folder: Option<&Path>) -> Result<FileContents, DataFileError> {
    let bytes = read_bytes(name, folder)?;
    if bytes.starts_with(NPY_MAGIC) || name.to_lowercase().ends_with(".npy") {
        return read_npy(&bytes);
    }
    let Ok(text) = decode(name, &bytes) else {
        if is_image(&bytes) {
            return read_image(&bytes, None);
        }
        return Err(DataFileError::UnknownFormat);
    };
    if is_image(&bytes) && ImageFormat::from_path(name).is_ok() {
        return read_image(&bytes, None);
    }
    read_table(&text)
}

/// `channels` is 1, 3 or 4, or else the file decides.
pub fn read_image_file(
    name: &str,
    folder: Option<&Path>,
    channels: Option<u8>,
) -> Result<FileContents, DataFileError> {
    read_image(&read_bytes(name, folder)?, channels)
}

fn read_bytes(name: &str, folder: Option<&Path>) -> Result<Vec<u8>, DataFileError> {
    let folder = folder.ok_or(DataFileError::Forbidden)?;
    let path = locate(name, folder);
    if path.exists() && !path.is_file() {
        return Err(DataFileError::NotAPlainFile);
    }
    read_limited(&path, MAX_DATA_FILE_BYTES)
        .map_err(|mut error| DataFileError::Unreadable(Box::new(error.diagnostics.remove(0))))
}

/// Looks beside the kernel, and then in the current folder. A file in neither is reported as missing from the first.
fn locate(name: &str, folder: &Path) -> PathBuf {
    let beside_kernel = folder.join(name);
    if !beside_kernel.exists() && Path::new(name).exists() {
        return name.into();
    }
    beside_kernel
}
