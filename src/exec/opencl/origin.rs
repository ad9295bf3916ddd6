//! Finds where the source that a program gives to OpenCL came from, so that findings point at lines which the user has.
//!
//! It is a kernel file that the program has read, or a string in the host's own code.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::exec::site::{HostLine, short_path};
use crate::source::read_text;

const KERNEL_ENDINGS: &str = "cl ocl opencl clc kernel";
const HOST_ENDINGS: &str = "c cc cpp cxx h hpp py rs";
const MOST_HOST_FILES: usize = 32;
/// Bounds the search in a large folder, such as the user's home.
const MOST_ENTRIES: usize = 2000;
const FOLDER_DEPTH: usize = 2;
/// A shorter line, such as `}`, could be anywhere.
const LEAST_TELLING_BYTES: usize = 8;
const MOST_TELLING_LINES: usize = 64;
/// The most lines of the host's, such as comments, that may stand between two lines of a kernel.
const MOST_GAP: usize = 8;

/// A source under the name of its file, with each line at its number there.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Located {
    /// As the program gave it.
    pub given: String,
    pub name: String,
    pub text: String,
}

impl Located {
    pub fn nowhere(given: String) -> Located {
        Located {
            name: "the kernel's source".into(),
            text: normalized(&given),
            given,
        }
    }
}

/// As a file would be once it was read.
fn normalized(source: &str) -> String {
    source.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}

/// `folder` is the program's current one, and `given_at` the call that gave the source.
pub fn locate(given: &str, folder: &Path, given_at: Option<&HostLine>) -> Located {
    let source = normalized(given);
    let given_in = given_at.map(|line| line.file.as_path());
    let host_folder = given_in.and_then(Path::parent);
    let located = |path: &Path, text: String| Located {
        given: given.into(),
        name: short_path(path),
        text,
    };

    let roots = [Some(folder), host_folder, folder.parent()]
        .into_iter()
        .flatten();
    let mut kernel_files = roots.flat_map(|root| files_in(root, FOLDER_DEPTH, KERNEL_ENDINGS));
    let in_host = given_in.and_then(|path| Some((path, align(&source, &read_text(path).ok()?)?)));
    // A file that is no more than a copy of the host's string is not where the source came from.
    if !in_host
        .as_ref()
        .is_some_and(|(_, aligned)| aligned.is_whole)
        && let Some(path) = kernel_files.find(|path| starts_with_file(&source, path))
    {
        return located(&path, source);
    }
    if let Some((path, aligned)) = in_host {
        return located(path, aligned.text);
    }
    // The call may be in a helper, and the string in a file beside it. If two have it, neither is named.
    let beside = files_in(host_folder.unwrap_or(folder), 0, HOST_ENDINGS);
    let mut holders = beside.iter().take(MOST_HOST_FILES).filter_map(|path| {
        let aligned = align(&source, &read_text(path).ok()?)?;
        aligned.is_whole.then(|| located(path, aligned.text))
    });
    match (holders.next(), holders.next()) {
        (Some(only), None) => only,
        _ => Located::nowhere(given.into()),
    }
}

/// Those with one of `endings`, in `root` and in folders up to `depth` below it. The nearest come first.
fn files_in(root: &Path, depth: usize, endings: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([(root.to_path_buf(), depth)]);
    let mut entries_left = MOST_ENTRIES;
    while let Some((folder, depth)) = folders.pop_front().filter(|_| entries_left > 0) {
        for entry in std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .take(entries_left)
        {
            entries_left -= 1;
            let path = entry.path();
            let ending = path.extension().unwrap_or_default();
            if endings.split(' ').any(|each| ending == each) && path.is_file() {
                files.push(path);
            } else if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back((path, depth - 1));
            }
        }
    }
    files
}

/// A library may add a line to the end, as PyOpenCL does.
fn starts_with_file(source: &str, path: &Path) -> bool {
    let text = normalized(&read_text(path).unwrap_or_default());
    let text = text.trim_end();
    text.len() > source.trim_end().len() / 2 && source.starts_with(text)
}

struct Aligned {
    text: String,
    /// Every line that could tell was found.
    is_whole: bool,
}

/// Spaces out the lines of `source` so that each has the number of the line of `host` that holds it.
fn align(source: &str, host: &str) -> Option<Aligned> {
    // Leaving out the backslashes undoes the escapes of quotes.
    let plain = |line: &str| line.replace('\\', "").trim().to_string();
    let host: Vec<String> = host.lines().map(plain).collect();
    let lines: Vec<&str> = source.lines().collect();
    let wanted: Vec<String> = lines.iter().map(|line| plain(line)).collect();

    let is_telling = |index: &usize| wanted[*index].len() >= LEAST_TELLING_BYTES;
    let telling: Vec<usize> = (0..lines.len())
        .filter(is_telling)
        .take(MOST_TELLING_LINES)
        .collect();
    let holds = |row: usize, index: usize| {
        host.get(row)
            .is_some_and(|line| line.contains(&wanted[index]))
    };
    let first = telling
        .iter()
        .find(|&&index| (0..host.len()).any(|row| holds(row, index)))?;
    let starts = (*first..host.len()).filter(|&row| holds(row, *first));

    let place_from = |start: usize| {
        let mut rows = Vec::new();
        let mut next = start - first;
        for index in 0..lines.len() {
            let is_continued = index > 0 && lines[index - 1].ends_with('\\');
            let gap = if is_continued || index <= *first {
                0
            } else {
                MOST_GAP
            };
            let row = (next..=next + gap)
                .find(|&row| holds(row, index))
                .unwrap_or(next);
            rows.push(row);
            next = row + 1;
        }
        rows
    };
    let matches = |rows: &Vec<usize>| {
        telling
            .iter()
            .filter(|&&index| holds(rows[index], index))
            .count()
    };
    let rows = starts.map(place_from).rev().max_by_key(matches)?;
    let found = matches(&rows);
    if 2 * found < telling.len() {
        return None;
    }
    let mut spaced = vec![""; rows.last()? + 1];
    for (line, row) in lines.iter().zip(rows) {
        spaced[row] = line;
    }
    Some(Aligned {
        text: spaced.join("\n") + "\n",
        is_whole: found == telling.len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "kernel void k(global int* x) {\n  printf(\"%d\", x[0]);\n}\n";

    #[test]
    fn each_line_of_a_string_gets_the_number_that_it_has_in_the_hosts_file() {
        let host = r#"#include <CL/cl.h>
const char* source =
    "kernel void k(global int* x) {\n"
    // It prints.
    "  printf(\"%d\", x[0]);\n"
    "}\n";"#;
        let aligned = align(KERNEL, host).unwrap().text;
        assert_eq!(
            aligned,
            "\n\nkernel void k(global int* x) {\n\n  printf(\"%d\", x[0]);\n}\n"
        );
        assert!(align(KERNEL, "int main() {}").is_none());
    }

    #[test]
    fn of_two_kernels_that_start_alike_the_one_that_matches_throughout_is_chosen() {
        let host = format!(
            "kernel void k(global int* x) {{\n{}{KERNEL}",
            "x[0]++;\n".repeat(12)
        );
        assert_eq!(align(KERNEL, &host).unwrap().text, "\n".repeat(13) + KERNEL);
    }

    #[test]
    fn a_string_beside_the_helper_that_gives_it_is_named_if_only_one_file_has_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("one.py"), KERNEL).unwrap();
        assert!(locate(KERNEL, folder.path(), None).name.ends_with("one.py"));
        std::fs::write(folder.path().join("two.py"), KERNEL).unwrap();
        assert_eq!(
            locate(KERNEL, folder.path(), None).name,
            "the kernel's source"
        );
    }

    #[test]
    fn a_file_that_was_read_gives_its_name_even_with_a_line_added() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("kernels")).unwrap();
        std::fs::write(
            folder.path().join("kernels/k.cl"),
            KERNEL.replace('\n', "\r\n"),
        )
        .unwrap();
        let located = locate(
            &format!("{KERNEL}\nconstant int more = 0;"),
            folder.path(),
            None,
        );
        assert!(Path::new(&located.name).ends_with("kernels/k.cl"));
    }
}
