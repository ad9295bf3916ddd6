//! Finds and reads the files that students handed in.

use std::fs::{self, ReadDir};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::output;
use crate::lang::Input;
use crate::source::{Error, Result, is_inside, printable, read_text};

/// The depth of what lies directly in a folder that was named. Each entry there is one student's.
const STUDENT_DEPTH: usize = 1;
/// A folder at this depth is not searched.
const MAX_DEPTH: usize = 4;

const KERNEL_ENDINGS: [&str; 2] = ["cl", "cu"];
/// What else a kernel may be saved as.
const OTHER_SOURCE_ENDINGS: [&str; 7] = ["cpp", "cc", "cxx", "c", "cuh", "hpp", "h"];

#[derive(Clone, Debug)]
pub struct Submission {
    pub path: PathBuf,
    /// It was found by searching a folder, so the instructor has not vouched for it by naming it.
    was_found: bool,
    /// The canonical paths of the class's files, if it lies among other students' and not in a folder of its own.
    neighbours: Arc<Vec<PathBuf>>,
}

impl Submission {
    /// The files that `paths` name, and the kernels in the folders that they name.
    pub fn of_class(paths: &[PathBuf]) -> Vec<Submission> {
        let mut class = Vec::new();
        for path in paths {
            match fs::read_dir(path) {
                Ok(entries) => class.extend(search_folder(entries, STUDENT_DEPTH)),
                Err(_) => class.push(Submission::named(path)),
            }
        }
        let files = class
            .iter()
            .filter_map(|each| each.path.canonicalize().ok());
        let files = Arc::new(files.collect());
        for submission in &mut class {
            let is_in_class_folder = paths
                .iter()
                .any(|path| submission.path.parent() == Some(path));
            if is_in_class_folder || !submission.was_found {
                submission.neighbours = Arc::clone(&files);
            }
        }
        class
    }

    /// The file that `path` names, or the sources in the folder that it names. Never empty, since even a student who
    /// hands in nothing gets a mark.
    pub fn of_one_student(path: &Path) -> Vec<Submission> {
        let mut sources = sources_under(path, STUDENT_DEPTH);
        if sources.is_empty() {
            return vec![Submission::named(path)];
        }
        sources.sort_by_key(|source| (!is_kernel(source), source.clone()));
        sources.iter().map(|path| Submission::found(path)).collect()
    }

    fn named(path: &Path) -> Submission {
        Submission {
            was_found: false,
            ..Submission::found(path)
        }
    }

    fn found(path: &Path) -> Submission {
        Submission {
            path: path.into(),
            was_found: true,
            neighbours: Arc::default(),
        }
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Reads the source. Neither a link nor an `#include` can lead out of its folder, or to another student's file.
    pub fn read(&self) -> Result<Input> {
        let path = self.path.as_path();
        if path.is_dir() || is_missing(path) {
            return Err(Error::new(
                "no .cl or .cu file was handed in",
                "hand in the kernel",
            ));
        }
        let folder = path.parent().map(Path::to_path_buf).unwrap_or_default();
        let is_trusted = !self.was_found && !path.is_symlink();
        let is_confined = path.is_file() && is_inside(path, &folder);
        if !is_trusted && !is_confined {
            return Err(Error::new(
                "this is no plain file inside its folder",
                "hand in the file itself",
            ));
        }
        Ok(Input {
            name: self.name(),
            text: read_text(path)?,
            folder: Some(folder.clone()),
            confined_to: Some(folder),
            forbidden: self.neighbours.to_vec(),
            ..Input::default()
        })
    }
}

fn sources_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if is_hidden(&path) {
            continue;
        }
        if is_source(&path) {
            sources.push(path);
        } else if depth < MAX_DEPTH && !path.is_symlink() {
            sources.extend(sources_under(&path, depth + 1));
        }
    }
    sources
}

/// Whether `path` names nothing: no file, not even a broken link, and not standard input.
pub fn is_missing(path: &Path) -> bool {
    !path.exists() && !path.is_symlink() && path != Path::new("-")
}

fn search_folder(entries: ReadDir, depth: usize) -> Vec<Submission> {
    let mut found = Vec::new();
    for entry in entries.flatten() {
        found.extend(search_entry(&entry.path(), depth));
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

fn search_entry(path: &Path, depth: usize) -> Vec<Submission> {
    if is_hidden(path) {
        return Vec::new();
    }
    let may_descend = depth < MAX_DEPTH && !path.is_symlink();
    if may_descend && let Ok(entries) = fs::read_dir(path) {
        let found = search_folder(entries, depth + 1);
        // A student who handed in no kernel still gets a row.
        if found.is_empty() && depth == STUDENT_DEPTH {
            return vec![Submission::found(path)];
        }
        return found;
    }
    if is_kernel(path) {
        return vec![Submission::found(path)];
    }
    if depth == STUDENT_DEPTH {
        let name = printable(&path.display().to_string());
        output::note(&format!(
            "`{name}` is no .cl or .cu file, so it is not graded"
        ));
    }
    Vec::new()
}

/// Archives made on macOS hold a `__MACOSX` folder, with a file of metadata under each real file's name.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with('.') || name == "__MACOSX")
}

fn is_kernel(path: &Path) -> bool {
    has_ending(path, &KERNEL_ENDINGS)
}

fn is_source(path: &Path) -> bool {
    is_kernel(path) || has_ending(path, &OTHER_SOURCE_ENDINGS)
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    endings
        .iter()
        .any(|ending| own.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_has_a_row_for_each_kernel_and_for_each_student_with_none() {
        let class = tempfile::tempdir().unwrap();
        let files = [
            "c/essay.pdf",
            "b/src/k.CU",
            "a.cl",
            ".old/k.cl",
            "__MACOSX/a.cl",
            "d/1/2/3/too_deep.cl",
        ];
        for name in files {
            let path = class.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let found = Submission::of_class(&[class.path().into()]);
        let paths: Vec<PathBuf> = found.iter().map(|each| each.path.clone()).collect();
        let expected = ["a.cl", "b/src/k.CU", "c", "d"].map(|name| class.path().join(name));
        assert_eq!(paths, expected);
        assert!(found[0].read().is_ok());
        assert!(found[2].read().is_err());
    }

    #[cfg(unix)]
    #[test]
    fn a_link_out_of_the_folder_is_not_read() {
        let root = tempfile::tempdir().unwrap();
        let class = root.path().join("class");
        fs::create_dir(&class).unwrap();
        fs::write(root.path().join("solution.cl"), "").unwrap();
        std::os::unix::fs::symlink("../solution.cl", class.join("mine.cl")).unwrap();
        let error = Submission::of_class(&[class])[0].read().err().unwrap();
        assert!(error.to_string().contains("inside its folder"));
    }
}
