//! The learner's own folder, which holds exercises and every other edit that has no file of its own.

use std::path::{Path, PathBuf};

use crate::source::{Result, write_whole};

/// `WARPSCOPE_WORKBOOK`, or else `warpscope` in the home folder.
pub fn workbook() -> PathBuf {
    match std::env::var_os("WARPSCOPE_WORKBOOK") {
        Some(chosen) if !chosen.is_empty() => chosen.into(),
        _ => etcetera::home_dir().unwrap_or_default().join("warpscope"),
    }
}

/// Writes `text` beside `path`, under a name with `tag` in it that nothing has, and gives that name.
pub fn keep_copy(path: &Path, tag: &str, text: &str) -> Result<PathBuf> {
    if let Some(folder) = path.parent() {
        // If this fails, so does the write, which says why.
        let _ = std::fs::create_dir_all(folder);
    }
    let copy = unused_name(path, tag);
    write_whole(&copy, text.as_bytes())?;
    Ok(copy)
}

/// `a.cl` becomes `a.tag.cl`, or `a.tag-2.cl` if that is taken, and so on.
pub(super) fn unused_name(path: &Path, tag: &str) -> PathBuf {
    let ending = path.extension().unwrap_or_default().to_string_lossy();
    let mut name = path.with_extension(format!("{tag}.{ending}"));
    let mut number = 1;
    while name.exists() {
        number += 1;
        name = path.with_extension(format!("{tag}-{number}.{ending}"));
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_never_replaces_an_earlier_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cl");
        let first = keep_copy(&path, "old", "one").unwrap();
        let second = keep_copy(&path, "old", "two").unwrap();
        assert!(first.ends_with("a.old.cl") && second.ends_with("a.old-2.cl"));
        assert_eq!(std::fs::read_to_string(first).unwrap(), "one");
    }
}
