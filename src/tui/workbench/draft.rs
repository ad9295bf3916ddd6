//! Keeps typing that is not saved yet in the workbook, in case the program is killed, and finds it again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::lesson::keep_copy;

/// What goes before the extension: `a.cl` becomes `a.draft.cl`.
const INFIX: &str = "draft";
/// Beside each draft lies a file with this added to its name, which says whose draft it is.
const OWNER_ENDING: &str = ".of";

pub struct Draft {
    path: PathBuf,
}

impl Draft {
    /// In a file near `plain` that nothing else has used. `owner` tells the kernel from others of its name.
    pub fn new(plain: &Path, owner: &str, text: &str) -> Option<Draft> {
        let path = keep_copy(plain, INFIX, text).ok()?;
        let _ = fs::write(owner_file(&path), owner);
        Some(Draft { path })
    }

    /// If this fails the edit is still in memory, and saving will say what is wrong.
    pub fn update(&self, text: &str) {
        let _ = fs::write(&self.path, text);
    }

    pub fn discard(self) {
        let _ = fs::remove_file(owner_file(&self.path));
        let _ = fs::remove_file(self.path);
    }
}

fn owner_file(draft: &Path) -> PathBuf {
    let mut name = draft.as_os_str().to_owned();
    name.push(OWNER_ENDING);
    name.into()
}

fn drafts_of(folder: &Path, owner: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_owners =
        |path: &PathBuf| fs::read_to_string(owner_file(path)).is_ok_and(|name| name == owner);
    entries
        .map(|entry| entry.path())
        .filter(is_owners)
        .collect()
}

/// The newest of `owner`'s drafts in `folder` that were written after `since`.
pub fn abandoned(folder: &Path, owner: &str, since: SystemTime) -> Option<PathBuf> {
    let dated = |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?, path));
    let (modified, newest) = drafts_of(folder, owner)
        .into_iter()
        .filter_map(dated)
        .max()?;
    (modified > since).then_some(newest)
}

/// `owner`'s drafts stay, but are not found again.
pub fn disown(folder: &Path, owner: &str) {
    for draft in drafts_of(folder, owner) {
        let _ = fs::remove_file(owner_file(&draft));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_is_offered_only_to_the_file_that_it_is_of() {
        let folder = tempfile::tempdir().unwrap();
        let draft = Draft::new(&folder.path().join("k.cu"), "/a/k.cu", "typed").unwrap();
        let found = |owner| abandoned(folder.path(), owner, SystemTime::UNIX_EPOCH);
        assert_eq!(found("/a/k.cu"), Some(folder.path().join("k.draft.cu")));
        assert_eq!(found("/b/k.cu"), None);
        draft.discard();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
