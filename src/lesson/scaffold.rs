//! Writes a working lesson for an instructor to start from.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::course_error::CourseError;
use crate::source::{Result, make_folder, write_whole};

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/template");

/// Gives the files that it wrote. If any of them exists already, it writes none.
pub fn scaffold(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = TEMPLATE
        .files()
        .map(|file| folder.join(file.path()))
        .collect();
    if let Some(taken) = paths.iter().find(|path| path.exists()) {
        return Err(CourseError::ScaffoldWouldOverwrite(taken.clone()).into_error());
    }
    make_folder(folder)?;
    for (path, file) in paths.iter().zip(TEMPLATE.files()) {
        write_whole(path, file.contents())?;
    }
    Ok(paths)
}
