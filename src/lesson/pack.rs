//! Makes the students' copy of a course: what its lessons need, less its solutions, its hidden cases and its speaker notes.

use std::path::{Path, PathBuf};

use super::course::Course;
use super::course_error::CourseError;
use super::mistake::StepMistake;
use super::parse::{NOTES_PREFIX, exercise_blocks};
use super::recordings::RECORDINGS_FOLDER;
use crate::source::{Result, make_folder, read_text, write_whole};

/// Copies the course in the folder `from` to the folder `to`, and gives the files that it wrote.
pub fn pack(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let course = Course::in_folder(from)?;
    let is_in_use = std::fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some());
    if is_in_use {
        return Err(CourseError::PackWouldOverwrite(to.into()).into_error());
    }
    let mut written = Vec::new();
    for (name, contents) in packed_files(&course, from, Recipient::Students)? {
        let copy = to.join(name);
        make_folder(copy.parent().unwrap_or(to))?;
        write_whole(&copy, &contents)?;
        written.push(copy);
    }
    Ok(written)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recipient {
    Students,
    /// It gets each lesson whole, and all that the lesson names.
    Autograder,
}

/// The path within `folder`, and the contents, of each file that the recipient gets.
pub(super) fn packed_files(
    course: &Course,
    folder: &Path,
    recipient: Recipient,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut candidates = files_under(folder);
    if recipient == Recipient::Students {
        let solutions = solution_files(course, folder)?;
        let is_in_secret = |path: &Path| {
            let mut inside = path.ancestors().take_while(|&each| each != folder);
            inside.any(|each| is_secret(each, &solutions))
        };
        candidates.retain(|path| !is_in_secret(path));
    }
    let mut files = needed_files(course, candidates, recipient);
    files.sort();
    let mut packed = Vec::new();
    for file in files {
        let name = file.strip_prefix(folder).unwrap_or(&file).to_path_buf();
        packed.push((name, contents(course, file, recipient)?));
    }
    Ok(packed)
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
            let marks = step.exercise.iter().flat_map(|exercise| &exercise.marks);
            solutions.extend(marks.map(|mark| folder.join(mark)));
        }
    }
    Ok(solutions)
}

/// The files at any depth under `folder`, less those that are hidden or an editor's.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_path_buf()];
    while let Some(folder) = folders.pop() {
        let Ok(entries) = std::fs::read_dir(folder) else {
            continue;
        };
        for entry in entries.flatten() {
            let path = entry.path();
            if entry.file_name().to_string_lossy().starts_with(['.', '#']) {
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
    name.to_lowercase().contains("solution")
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
fn needed_files(
    course: &Course,
    mut candidates: Vec<PathBuf>,
    recipient: Recipient,
) -> Vec<PathBuf> {
    let lessons = course.lessons.iter();
    let mut kept_text: String = lessons
        .map(|lesson| lesson_for(recipient, &lesson.file().text))
        .collect();
    let mut needed = Vec::new();
    loop {
        let is_needed = |path: &mut PathBuf| {
            lesson_text(course, path).is_some()
                || (recipient == Recipient::Students && is_always_kept(path))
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
    let file = files.find(|file| is_same_path(Path::new(&file.name), path))?;
    Some(&file.text)
}

/// Whether they differ by no more than a leading `./`.
fn is_same_path(one: &Path, other: &Path) -> bool {
    one.strip_prefix(".").unwrap_or(one) == other.strip_prefix(".").unwrap_or(other)
}

fn contents(course: &Course, file: PathBuf, recipient: Recipient) -> Result<Vec<u8>> {
    if let Some(lesson) = lesson_text(course, &file) {
        return Ok(lesson_for(recipient, lesson).into_bytes());
    }
    std::fs::read(&file).map_err(|cause| CourseError::UnreadableFile { file, cause }.into_error())
}

fn lesson_for(recipient: Recipient, lesson: &str) -> String {
    match recipient {
        Recipient::Students => for_students(lesson),
        Recipient::Autograder => lesson.into(),
    }
}

/// A lesson's text without its speaker notes and its exercises' secrets.
fn for_students(lesson: &str) -> String {
    let mut public = lesson.to_string();
    for toml in exercise_blocks(lesson).into_iter().rev() {
        public.replace_range(toml.clone(), &exercise_for_students(&lesson[toml]));
    }
    let mut kept = String::new();
    let mut in_notes = false;
    for line in public.split_inclusive('\n') {
        // Notes run to the end of their paragraph.
        if starts_notes(line) {
            in_notes = true;
        } else if line.trim().is_empty() {
            in_notes = false;
        }
        if !in_notes {
            kept += line;
        }
    }
    kept
}

/// The block is written anew from its values, so that no comment on a secret stays behind.
fn exercise_for_students(toml: &str) -> String {
    let mut exercise: toml::Table = toml.parse().unwrap_or_default();
    exercise.remove("solution");
    exercise.remove("marks");
    if let Some(toml::Value::Array(cases)) = exercise.get_mut("cases") {
        cases.retain(|case| case.get("hidden").and_then(toml::Value::as_bool) != Some(true));
    }
    exercise.to_string()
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
    fn hidden_cases_go_however_they_are_written() {
        let inline = "cases = [{ n = 1 }, { n = 77, hidden = true }] # 77 is prime";
        let tables = "[[cases]]\nn = 1\n[[cases]]\nhidden = true\nn = 77";
        for cases in [inline, tables] {
            let public = for_students(&format!("```exercise\n{cases}\n```\n"));
            assert!(
                public.contains("n = 1") && !public.contains("77"),
                "{public}"
            );
        }
    }

    #[test]
    fn a_solutions_twin_and_backup_are_secret_too() {
        let solutions = [PathBuf::from("c/fast.cl")];
        let is_secret = |path: &str| is_secret(Path::new(path), &solutions);
        for path in ["c/fast.cu", "c/fast.cl.bak", "c/Solutions"] {
            assert!(is_secret(path), "{path}");
        }
        for path in ["c/faster.cl", "c/data/fast.cl"] {
            assert!(!is_secret(path), "{path}");
        }
    }
}
