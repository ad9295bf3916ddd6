//! Copies of the headers that a file includes, so that it can be read again where they no longer exist.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HeaderBundle {
    /// The canonical path for each path by which a header was found.
    canonical_paths: BTreeMap<String, String>,
    /// By canonical path.
    texts: BTreeMap<String, String>,
}

impl HeaderBundle {
    pub fn add(&mut self, path: &Path, canonical: &Path, text: &str) {
        self.canonical_paths.insert(key(path), key(canonical));
        self.texts.insert(key(canonical), text.into());
    }

    pub fn canonical_path(&self, path: &Path) -> Option<PathBuf> {
        self.canonical_paths.get(&key(path)).map(PathBuf::from)
    }

    pub fn text(&self, canonical: &Path) -> Option<&str> {
        self.texts.get(&key(canonical)).map(String::as_str)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.values().map(String::as_str)
    }

    /// The paths by which the headers were found.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.canonical_paths.keys().map(PathBuf::from)
    }
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into()
}
