//! For instructors: a lesson to start from, and the students' copy of a course.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::Course;
use crate::source::{Error, Result, make_folder, read_text, write_whole};

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/template");

pub fn scaffold(folder: &Path) -> Result<Vec<PathBuf>> {
    let files: Vec<(PathBuf, &[u8])> = TEMPLATE
        .files()
        .map(|file| (folder.join(file.path()), file.contents()))
        .collect();
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists()) {
        return Err(Error::new(
            format!("`{}` exists, so nothing was written", taken.display()),
            "name a new folder, or copy a lesson that is there",
        ));
    }
    make_folder(folder)?;
    files
        .into_iter()
        .map(|(path, contents)| write_whole(&path, contents).map(|()| path))
        .collect()
}

/// Copies what a course's lessons need, less its solutions and its speaker notes.
pub fn pack(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let course = Course::in_folder(from)?;
    if std::fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            format!("`{}` is not empty, so nothing was written", to.display()),
            "remove it, or name another folder with `-o`",
        ));
    }
    let mut secret = Vec::new();
    for (lesson, step) in course
        .lessons
        .iter()
        .flat_map(|lesson| (0..lesson.steps.len()).map(move |step| (lesson, step)))
    {
        let Some(exercise) = &lesson.steps[step].exercise else {
            continue;
        };
        if exercise.solution.is_some() && exercise.reference == exercise.solution {
            return Err(lesson.mistake(step, "students need the `reference` to be graded, and this one is the solution: write a plain one, such as a loop in one thread"));
        }
        // Its twin has the same name.
        secret.extend(
            exercise
                .solution
                .iter()
                .map(|name| from.join(name).with_extension("")),
        );
    }
    let is_secret = |path: &Path| {
        let is_beside = |stem: &PathBuf| {
            path.parent() == stem.parent()
                && [path.file_stem(), path.with_extension("").file_stem()]
                    .contains(&stem.file_name())
        };
        secret.iter().any(is_beside)
            || path.file_name().is_some_and(|name| {
                name.to_string_lossy().starts_with(['.', '#'])
                    || name.to_string_lossy().to_lowercase().contains("solution")
            })
    };
    let mut files = needed(&course, files_under(from, is_secret));
    let copy = |path: PathBuf| {
        let target = to.join(path.strip_prefix(from).unwrap_or(&path));
        let contents = match lesson_text(&course, &path) {
            Some(text) => Ok(for_students(text).into_bytes()),
            None => std::fs::read(&path).map_err(|cause| {
                Error::new(
                    format!("cannot read `{}`: {cause}", path.display()),
                    "move it out of the course",
                )
            }),
        };
        make_folder(target.parent().unwrap_or(to))?;
        write_whole(&target, &contents?).map(|()| target)
    };
    files.sort();
    files.into_iter().map(copy).collect()
}

fn lesson_text<'a>(course: &'a Course, path: &Path) -> Option<&'a str> {
    let mut files = course.lessons.iter().map(|lesson| lesson.sources.file(0));
    files
        .find(|file| Path::new(&file.name) == path)
        .map(|file| file.text.as_str())
}

fn files_under(folder: &Path, is_secret: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![folder.to_path_buf()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !is_secret(&entry.path()))
        {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path())
            } else {
                files.extend(entry.path().is_file().then(|| entry.path()))
            }
        }
    }
    files
}

/// Only what a lesson, or one of its kernels, names: a backup or a draft may hold anything.
fn needed(course: &Course, mut others: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut naming: String = course
        .lessons
        .iter()
        .map(|lesson| for_students(&lesson.sources.file(0).text))
        .collect();
    let is_lesson = |path: &Path| lesson_text(course, path).is_some();
    let mut files = Vec::new();
    loop {
        let is_needed = |path: &mut PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_named = |name: &str| {
                ["\"", "/", "'"]
                    .iter()
                    .any(|before| naming.contains(&format!("{before}{name}")))
            };
            is_lesson(path)
                || name == "README.md"
                || is_named(&name)
                || name
                    .strip_suffix(".cu")
                    .is_some_and(|stem| is_named(&format!("{stem}.cl")))
                || path
                    .parent()
                    .is_some_and(|folder| folder.ends_with("recordings"))
        };
        let found: Vec<PathBuf> = others.extract_if(.., is_needed).collect();
        if found.is_empty() {
            return files;
        }
        naming.extend(
            found
                .iter()
                .filter(|path| !is_lesson(path))
                .filter_map(|path| read_text(path).ok()),
        );
        files.extend(found);
    }
}

fn for_students(lesson: &str) -> String {
    let (mut in_notes, mut in_exercise) = (false, false);
    let is_kept = |line: &&str| {
        in_notes = line.trim_start_matches(['>', ' ']).starts_with("Notes:")
            && line.starts_with('>')
            || in_notes && !line.trim().is_empty();
        in_exercise = if line.starts_with(['`', '~']) {
            line.trim_end().ends_with("exercise")
        } else {
            in_exercise
        };
        !(in_notes
            || in_exercise
                && line
                    .split('=')
                    .next()
                    .is_some_and(|key| key.trim() == "solution"))
    };
    lesson.split_inclusive('\n').filter(is_kept).collect()
}
