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
    read_any_format(name, &read_bytes(name, folder)?)
}

fn read_any_format(name: &str, bytes: &[u8]) -> Result<FileContents, DataFileError> {
    if bytes.starts_with(NPY_MAGIC) || name.to_lowercase().ends_with(".npy") {
        return read_npy(bytes);
    }
    let Ok(text) = decode(name, bytes) else {
        if is_image(bytes) {
            return read_image(bytes, None);
        }
        return Err(DataFileError::UnknownFormat);
    };
    if is_image(bytes) && ImageFormat::from_path(name).is_ok() {
        return read_image(bytes, None);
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

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::DynamicImage;

    use super::*;
    use crate::source::mutants::assert_survives;

    #[test]
    fn no_damaged_file_panics() {
        let header = "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }\n";
        let npy = [
            NPY_MAGIC,
            &[1, 0, header.len() as u8, 0],
            header.as_bytes(),
            &[7; 12],
        ];
        let mut files = vec![
            npy.concat(),
            b"# made by hand\n,a,b\n0,1.5,-2\n1,\"3\",4e1\n".into(),
            b"sep=;\nx;y\n1,5;2\n\n3;4\n".into(),
            b"P3 2 1 255  255 0 0  9 9 9\n".into(),
        ];
        for format in [ImageFormat::Png, ImageFormat::Jpeg] {
            let mut file = Cursor::new(Vec::new());
            DynamicImage::new_rgb8(3, 2)
                .write_to(&mut file, format)
                .unwrap();
            files.push(file.into_inner());
        }
        assert_survives(&files, 2000, |bytes| {
            if let Ok(contents) = read_any_format("data.ppm", bytes) {
                assert_eq!(contents.shape.count(), contents.numbers.len() as u64);
            }
        });
    }
}
