//! The learner's own folder, which holds exercises and every other edit that has no file of its own.

use std::path::{Path, PathBuf};

use crate::source::{Result, write_whole};

pub fn workbook() -> PathBuf {
    let chosen = std::env::var_os("WARPSCOPE_WORKBOOK").filter(|folder| !folder.is_empty());
    chosen.map_or_else(
        || etcetera::home_dir().unwrap_or_default().join("warpscope"),
        PathBuf::from,
    )
}

/// `a.cl` becomes `a.word.cl`, or `a.word-2.cl` if that is taken.
pub(super) fn unused(path: &Path, word: &str) -> PathBuf {
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    let name = |number: u32| {
        path.with_extension(if number == 1 {
            format!("{word}.{ending}")
        } else {
            format!("{word}-{number}.{ending}")
        })
    };
    (1..)
        .map(name)
        .find(|name| !name.exists())
        .unwrap_or_default()
}

/// Writes `text` beside `path`, under a name that nothing has.
pub fn keep_copy(path: &Path, word: &str, text: &str) -> Result<PathBuf> {
    // If this fails, so does the write, which says why.
    let _ = path.parent().map(std::fs::create_dir_all);
    let copy = unused(path, word);
    write_whole(&copy, text.as_bytes()).map(|()| copy)
}
