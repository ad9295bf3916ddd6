//! `#include`: finds headers and reads them.
//!
//! A header that cannot be found is no error, because it usually serves only the host code.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{MAX_INCLUDE_DEPTH, PreprocessError, PreprocessResult};
use super::{Directive, HeaderBundle, MacroTable, OpenFile, Preprocessor};
use crate::lang::cause::ErrorCause;
use crate::lang::token::{Kind, StrayToken, Token, span_of, spell};
use crate::source::{Span, is_inside, read_text};

/// How the names of the headers of C and the toolkits start. What kernels use of them is built in.
const STANDARD_PREFIXES: &[&str] = &[
    "std",
    "math.",
    "float.",
    "limits.",
    "assert.",
    "string.",
    "time.",
    "unistd.",
    "inttypes.",
    "errno.",
    "ctype.",
    "omp.",
    "sys/",
    "cuda.",
    "cuda_runtime",
    "device_",
    "cooperative_groups",
    "vector_",
    "math_",
    "CL/",
    "OpenCL/",
];

/// How many files of a folder are searched for a function's body.
const MAX_FILES_BESIDE: usize = 200;

/// Where headers may come from.
#[derive(Default)]
pub struct HeaderSearch {
    /// Searched in order, after the folder of the file that asks.
    pub folders: Vec<PathBuf>,
    /// Headers outside this folder count as missing.
    pub confined_to: Option<PathBuf>,
    /// So do the files with these canonical paths.
    pub forbidden: Vec<PathBuf>,
    /// If there is one, it takes the place of the disk.
    pub bundle: Option<HeaderBundle>,
}

/// The headers that have been asked for so far.
pub struct Headers {
    search: HeaderSearch,
    /// The number in `Sources` of each one that was read, by its canonical path.
    files: FxHashMap<PathBuf, u32>,
    /// The canonical path for each path by which one was found.
    canonical_paths: FxHashMap<PathBuf, PathBuf>,
    /// The files that have said `#pragma once`.
    once_only: FxHashSet<u32>,
    missing: Vec<String>,
}

impl Headers {
    pub fn new(search: HeaderSearch) -> Headers {
        Headers {
            search,
            files: FxHashMap::default(),
            canonical_paths: FxHashMap::default(),
            once_only: FxHashSet::default(),
            missing: Vec::new(),
        }
    }

    pub fn read_only_once(&mut self, file: u32) {
        self.once_only.insert(file);
    }

    /// The answer to `__has_include`.
    pub fn exists(&self, name: &str) -> bool {
        is_standard(name) || self.find(name, None).is_some()
    }

    fn find(&self, name: &str, first_folder: Option<&Path>) -> Option<PathBuf> {
        let other_folders = self.search.folders.iter().map(PathBuf::as_path);
        let folders = first_folder.into_iter().chain(other_folders);
        let mut paths = folders.map(|folder| folder.join(name));
        paths.find(|path| match &self.search.bundle {
            Some(bundle) => bundle.canonical_path(path).is_some(),
            None => path.is_file() && self.may_read(path),
        })
    }

    fn canonical_path(&self, path: &Path) -> PathBuf {
        let canonical = match &self.search.bundle {
            Some(bundle) => bundle.canonical_path(path),
            None => path.canonicalize().ok(),
        };
        canonical.unwrap_or_else(|| path.into())
    }

    fn read(&self, path: &Path, canonical: &Path) -> crate::source::Result<String> {
        let bundle = self.search.bundle.as_ref();
        match bundle.and_then(|bundle| bundle.text(canonical)) {
            Some(text) => Ok(text.into()),
            None => read_text(path),
        }
    }

    fn may_read(&self, path: &Path) -> bool {
        let boundary = self.search.confined_to.as_ref();
        let is_forbidden = |path: PathBuf| self.search.forbidden.contains(&path);
        boundary.is_none_or(|folder| is_inside(path, folder))
            && !path.canonicalize().is_ok_and(is_forbidden)
    }

    fn note_missing(&mut self, name: String) {
        if !is_standard(&name) && !self.missing.contains(&name) {
            self.missing.push(name);
        }
    }
}

impl Preprocessor {
    /// The user's headers that were not found. They matter only if a name turns out to be undeclared.
    pub fn missing_headers(&self) -> &[String] {
        &self.headers.missing
    }

    /// The numbers in `Sources` of the headers that were read, in no order.
    pub fn header_files(&self) -> impl Iterator<Item = u32> {
        self.headers.files.values().copied()
    }

    /// The files in `folder` that have not been read, with their texts. A search that is confined has none.
    pub fn unread_files(
        &self,
        folder: &Path,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, String)> {
        let headers = &self.headers;
        if headers.search.confined_to.is_some() || !headers.search.forbidden.is_empty() {
            return Vec::new();
        }
        let mut paths: Vec<PathBuf> = match &headers.search.bundle {
            Some(bundle) => bundle
                .paths()
                .filter(|path| path.parent() == Some(folder))
                .collect(),
            None => {
                let entries = folder.join(".").read_dir().into_iter().flatten().flatten();
                entries
                    .map(|entry| folder.join(entry.file_name()))
                    .filter(|path| path.is_file())
                    .collect()
            }
        };
        paths.retain(|path| is_wanted(path));
        paths.sort();

        let mut files = Vec::new();
        for path in paths.into_iter().take(MAX_FILES_BESIDE) {
            let canonical = headers.canonical_path(&path);
            if !headers.files.contains_key(&canonical)
                && let Ok(text) = headers.read(&path, &canonical)
            {
                files.push((path, text));
            }
        }
        files
    }

    /// The tokens of a file that is compiled apart, starting with the macros of `table`.
    ///
    /// What it shares with the files read so far is left out. `None` if it has an error.
    pub fn run_beside(&mut self, path: &Path, table: MacroTable) -> Option<Vec<Token>> {
        let shared: FxHashSet<u32> = self.header_files().collect();
        let name = path.file_name()?.to_string_lossy();
        let file = self.load_header(&name, path, Span::default()).ok()?;
        self.headers.once_only.clear();
        let earlier_errors = self.errors.len();
        let mut tokens = self.run_apart(file, path.parent(), table);
        tokens.retain(|token| !shared.contains(&token.span.file));
        self.errors
            .split_off(earlier_errors)
            .is_empty()
            .then_some(tokens)
    }

    /// Copies the headers that were read into `bundle`.
    pub fn bundle_headers(&self, bundle: &mut HeaderBundle) {
        for (path, canonical) in &self.headers.canonical_paths {
            if let Some(&file) = self.headers.files.get(canonical) {
                bundle.add(path, canonical, &self.sources.file(file).text);
            }
        }
    }

    /// include = "#" "include" ("<" name ">" | '"' name '"' | macro)
    pub(super) fn include(
        &mut self,
        directive: Directive,
        includer: OpenFile,
        output: &mut Vec<Token>,
    ) -> PreprocessResult<()> {
        let span = span_of(directive.operands).unwrap_or(directive.name.span);
        let name = self.header_name(directive.operands)?;
        let Some(path) = self.headers.find(&name, includer.folder) else {
            self.headers.note_missing(name);
            return Ok(());
        };
        if includer.depth >= MAX_INCLUDE_DEPTH {
            return Err(PreprocessError::HeadersTooDeep.at(span));
        }
        let header = OpenFile {
            id: self.load_header(&name, &path, span)?,
            folder: path.parent(),
            depth: includer.depth + 1,
        };
        if self.headers.once_only.contains(&header.id) {
            return Ok(());
        }
        self.read_file(header, output)
    }

    fn header_name(&mut self, operands: &[Token]) -> PreprocessResult<String> {
        let written = match operands.first() {
            Some(first) if first.is_word() => spell(&self.expand(operands.to_vec())?),
            Some(first) if first.kind == Kind::Stray => {
                let stray = StrayToken::classify(&first.text);
                return Err(PreprocessError::Stray(stray).at(first.span));
            }
            _ => spell(operands),
        };
        let between_delimiters = written.split(['"', '<', '>']).nth(1).unwrap_or("");
        // Files written on Windows separate folders with backslashes.
        Ok(between_delimiters.replace('\\', "/"))
    }

    /// Adds the header to `Sources` the first time, and gives its number there.
    fn load_header(&mut self, name: &str, path: &Path, span: Span) -> PreprocessResult<u32> {
        let canonical = self.headers.canonical_path(path);
        let known_paths = &mut self.headers.canonical_paths;
        known_paths.insert(path.into(), canonical.clone());
        if let Some(&file) = self.headers.files.get(&canonical) {
            return Ok(file);
        }
        let text = self.headers.read(path, &canonical).map_err(|mut error| {
            PreprocessError::UnreadableHeader(error.diagnostics.remove(0)).at(span)
        })?;
        let file = self.sources.add(name, text, false);
        self.headers.files.insert(canonical, file);
        Ok(file)
    }
}

/// Whether a header belongs to C, C++ or the toolkits. C++'s have no extension.
fn is_standard(name: &str) -> bool {
    let mut prefixes = STANDARD_PREFIXES.iter();
    !name.contains('.') || prefixes.any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::lang::preprocess::tests::preprocess_in;

    fn with_header(header: &str, text: &str) -> Result<String, Vec<PreprocessError>> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.h"), header).unwrap();
        preprocess_in(Some(folder.path()), text)
    }

    #[test]
    fn a_header_is_read_each_time_unless_it_says_once() {
        let twice = "#define NAME \"a.h\"\n#include NAME\n#include <a.h>";
        assert_eq!(with_header("x", twice).unwrap(), "x x");
        assert_eq!(with_header("#pragma once\nx", twice).unwrap(), "x");
    }

    #[test]
    fn a_header_that_includes_itself_is_refused() {
        let errors = with_header("#include \"a.h\"", "#include \"a.h\"");
        assert_eq!(errors, Err(vec![PreprocessError::HeadersTooDeep]));
    }

    #[test]
    fn only_the_users_own_headers_count_as_missing() {
        let mut headers = Headers::new(HeaderSearch::default());
        for name in ["vector", "stdio.h", "mine.h", "CL/cl.h", "mine.h"] {
            headers.note_missing(name.into());
        }
        assert_eq!(headers.missing, ["mine.h"]);
    }
}
