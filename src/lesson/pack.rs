//! Makes the students' copy of a course: what its lessons need, less its solutions and its speaker notes.

use std::path::{Path, PathBuf};

use super::course::Course;
use super::course_error::CourseError;
use super::mistake::StepMistake;
use super::parse::NOTES_PREFIX;
use super::recordings::RECORDINGS_FOLDER;
use crate::source::{Result, make_folder, read_text, write_whole};

/// Copies the course in the folder `from` to the folder `to`, and gives the files that it wrote.
pub fn pack(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let course = Course::in_folder(from)?;
    let is_in_use = std::fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some());
    if is_in_use {
        return Err(CourseError::PackWouldOverwrite(to.into()).into_error());
    }
    let solutions = solution_files(&course, from)?;
    let mut files = needed_files(&course, public_files(from, &solutions));
    files.sort();

    let mut written = Vec::new();
    for file in files {
        let copy = to.join(file.strip_prefix(from).unwrap_or(&file));
        make_folder(copy.parent().unwrap_or(to))?;
        write_whole(&copy, &contents_for_students(&course, file)?)?;
        written.push(copy);
    }
    Ok(written)
}

fn solution_files(course: &Course, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut solutions = Vec::new();
    for lesson in &course.lessons {
        for (index, step) in lesson.steps.iter().enumerate() {
            if let Some(exercise) = &step.exercise
                && let Some(solution) = &exercise.solution
            {
                if exercise.reference.as_ref() == Some(solution) {
                    return Err(lesson.step_error(index, StepMistake::ReferenceIsSolution));
                }
                solutions.push(folder.join(solution));
            }
        }
    }
    Ok(solutions)
}

/// The files at any depth under `folder` that are no secret.
fn public_files(folder: &Path, solutions: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_path_buf()];
    while let Some(folder) = folders.pop() {
        let Ok(entries) = std::fs::read_dir(folder) else {
            continue;
        };
        for entry in entries.flatten() {
            let path = entry.path();
            if is_secret(&path, solutions) {
                continue;
            }
            // The entry's own type is asked for, so that a link to a folder is not followed.
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if path.is_file() {
                files.push(path);
            }
        }
    }
    files
}

fn is_secret(path: &Path, solutions: &[PathBuf]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hidden_or_autosaved = name.starts_with(['.', '#']);
    is_hidden_or_autosaved
        || name.to_lowercase().contains("solution")
        || solutions
            .iter()
            .any(|solution| is_version_of(path, solution))
}

/// Whether `path` is `original`, or differs from it only in its endings, as its CUDA twin or its backup does.
fn is_version_of(path: &Path, original: &Path) -> bool {
    let stem = original.file_stem();
    let has_stem = path.file_stem() == stem || path.with_extension("").file_stem() == stem;
    has_stem && path.parent() == original.parent()
}

/// Keeps only what a lesson names, or a file that is kept does: a backup or a draft may hold anything.
fn needed_files(course: &Course, mut candidates: Vec<PathBuf>) -> Vec<PathBuf> {
    let lessons = course.lessons.iter();
    let mut kept_text: String = lessons
        .map(|lesson| for_students(&lesson.file().text))
        .collect();
    let mut needed = Vec::new();
    loop {
        let is_needed = |path: &mut PathBuf| {
            lesson_text(course, path).is_some()
                || is_always_kept(path)
                || is_named(path, &kept_text)
        };
        let found: Vec<PathBuf> = candidates.extract_if(.., is_needed).collect();
        if found.is_empty() {
            return needed;
        }
        for path in found {
            if lesson_text(course, &path).is_none()
                && let Ok(text) = read_text(&path)
            {
                kept_text += &text;
            }
            needed.push(path);
        }
    }
}

fn is_always_kept(path: &Path) -> bool {
    let is_recording = path
        .parent()
        .is_some_and(|folder| folder.ends_with(RECORDINGS_FOLDER));
    is_recording || path.ends_with("README.md")
}

/// Whether `text` has the file's name in a string or a path. Naming an OpenCL kernel names its CUDA twin too.
fn is_named(path: &Path, text: &str) -> bool {
    let is_quoted = |name: &str| {
        let mut openers = ['"', '/', '\''].into_iter();
        openers.any(|opener| text.contains(&format!("{opener}{name}")))
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let opencl_twin = name.strip_suffix(".cu").map(|stem| format!("{stem}.cl"));
    is_quoted(&name) || opencl_twin.is_some_and(|twin| is_quoted(&twin))
}

/// `None` if `path` is not one of the course's lessons.
fn lesson_text<'a>(course: &'a Course, path: &Path) -> Option<&'a str> {
    let mut files = course.lessons.iter().map(|lesson| lesson.file());
    let file = files.find(|file| Path::new(&file.name) == path)?;
    Some(&file.text)
}

fn contents_for_students(course: &Course, file: PathBuf) -> Result<Vec<u8>> {
    if let Some(lesson) = lesson_text(course, &file) {
        return Ok(for_students(lesson).into_bytes());
    }
    std::fs::read(&file).map_err(|cause| CourseError::UnreadableFile { file, cause }.into_error())
}

/// A lesson's text without its speaker notes and its exercises' `solution` keys.
fn for_students(lesson: &str) -> String {
    let mut kept = String::new();
    let mut in_notes = false;
    let mut in_exercise = false;
    for line in lesson.split_inclusive('\n') {
        // Notes run to the end of their paragraph.
        if starts_notes(line) {
            in_notes = true;
        } else if line.trim().is_empty() {
            in_notes = false;
        }
        let is_fence = line.starts_with(['`', '~']);
        if is_fence {
            in_exercise = line.trim_end().ends_with("exercise");
        }
        let (key, _) = line.split_once('=').unwrap_or((line, ""));
        let names_solution = in_exercise && key.trim() == "solution";
        if !in_notes && !names_solution {
            kept += line;
        }
    }
    kept
}

fn starts_notes(line: &str) -> bool {
    line.starts_with('>')
        && line
            .trim_start_matches(['>', ' '])
            .starts_with(NOTES_PREFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_go_to_the_end_of_their_paragraph_and_other_quotations_stay() {
        let lesson = "> Why?\n\n> Notes: Wait\nfor hands.\n\nText.\n";
        assert_eq!(for_students(lesson), "> Why?\n\n\nText.\n");
    }

    #[test]
    fn a_solution_key_goes_only_from_an_exercise() {
        let lesson = "```exercise\nsolution = 'a.cl'\n```\n```c\nsolution = 1;\n```\n";
        let expected = "```exercise\n```\n```c\nsolution = 1;\n```\n";
        assert_eq!(for_students(lesson), expected);
    }

    #[test]
    fn a_solutions_twin_and_backup_are_secret_too() {
        let solutions = [PathBuf::from("c/fast.cl")];
        let is_secret = |path: &str| is_secret(Path::new(path), &solutions);
        for path in ["c/fast.cu", "c/fast.cl.bak", "c/Solutions", "c/.git"] {
            assert!(is_secret(path), "{path}");
        }
        for path in ["c/faster.cl", "c/data/fast.cl"] {
            assert!(!is_secret(path), "{path}");
        }
    }
}
