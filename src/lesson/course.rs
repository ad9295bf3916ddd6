//! A course: the built-in lessons, or a folder of someone else's.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use include_dir::{Dir, include_dir};

use super::content::Lesson;
use super::course_error::CourseError;
use crate::source::{Result, closest, read_text};

pub(super) static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons");
/// Where the problems are, in the built-in lessons' folder and in the workbook.
pub(super) const PROBLEMS_FOLDER: &str = "problems";

#[derive(Clone)]
pub struct Course {
    /// In order, and never empty.
    pub lessons: Vec<Arc<Lesson>>,
    /// The folder or file that it was read from. `None` for the built-in course.
    pub path: Option<PathBuf>,
}

impl Course {
    /// The lessons, and then the problems.
    pub fn built_in() -> Result<Course> {
        let mut lessons = built_in_lessons(&LESSONS)?;
        if let Some(folder) = LESSONS.get_dir(PROBLEMS_FOLDER) {
            for mut problem in built_in_lessons(folder)? {
                problem.is_problem = true;
                lessons.push(problem);
            }
        }
        Ok(Course::new(lessons, None))
    }

    /// A folder of lessons, or one lesson.
    pub fn at(path: &Path) -> Result<Course> {
        if path.is_dir() {
            return Course::in_folder(path);
        }
        Ok(Course::new(vec![read_lesson(path)?], Some(path)))
    }

    pub(super) fn in_folder(folder: &Path) -> Result<Course> {
        let entries = std::fs::read_dir(folder).map_err(|cause| {
            let folder = folder.into();
            CourseError::UnreadableFolder { folder, cause }.into_error()
        })?;
        let mut lessons = Vec::new();
        for entry in entries.flatten() {
            let path = entry.path();
            if is_lesson_file(&path) {
                lessons.push(read_lesson(&path)?);
            }
        }
        if lessons.is_empty() {
            return Err(CourseError::NoLessons(folder.into()).into_error());
        }
        Ok(Course::new(lessons, Some(folder)))
    }

    /// The course that holds the lesson with this number, name or path, and the lesson's index in it.
    pub fn find(name: &str) -> Result<(Course, usize)> {
        let course = Course::built_in()?;
        let lowercase = name.to_lowercase();
        let is_meant = |lesson: &Arc<Lesson>| {
            // A bare number is a lesson's.
            is_called(lesson, &lowercase) && !(lesson.is_problem && name.parse::<usize>().is_ok())
        };
        let path = Path::new(name);
        // A course's folder may have been given a problem's name before there were problems.
        if let Some(index) = course.lessons.iter().position(is_meant)
            && !(course.lessons[index].is_problem && Course::at(path).is_ok())
        {
            return Ok((course, index));
        }
        if path.exists() || lowercase.ends_with(".md") {
            return Ok((Course::at(path)?, 0));
        }
        let ids = course.lessons.iter().map(|lesson| lesson.id.as_str());
        let unknown = CourseError::NoSuchLesson {
            name: name.into(),
            closest: closest(&lowercase, ids).map(String::from),
        };
        Err(unknown.into_error())
    }

    /// The built-in course, and the index in it of the problem with this name or number.
    pub fn find_problem(name: &str) -> Result<(Course, usize)> {
        let course = Course::built_in()?;
        let lowercase = name.to_lowercase();
        let is_meant = |each: &Arc<Lesson>| each.is_problem && is_called(each, &lowercase);
        if let Some(index) = course.lessons.iter().position(is_meant) {
            return Ok((course, index));
        }
        let problems = course.lessons.iter().filter(|each| each.is_problem);
        let ids = problems.map(|problem| problem.id.as_str());
        let unknown = CourseError::NoSuchProblem {
            name: name.into(),
            closest: closest(&lowercase, ids).map(String::from),
        };
        Err(unknown.into_error())
    }

    /// Like [`Course::find`], for a name that must leave no doubt which lesson is meant.
    pub fn find_one(name: &str) -> Result<(Course, Arc<Lesson>)> {
        let (course, index) = Course::find(name)?;
        if course.is_folder_of_several() {
            return Err(CourseError::SeveralLessons(name.into()).into_error());
        }
        let lesson = course.lessons[index].clone();
        Ok((course, lesson))
    }

    /// Sorts the lessons. One whose file has no number is numbered by its position.
    fn new(mut lessons: Vec<Lesson>, path: Option<&Path>) -> Course {
        lessons.sort_by_key(|lesson| (lesson.is_problem, lesson.number, lesson.id.clone()));
        for (index, lesson) in lessons.iter_mut().enumerate() {
            if lesson.number == 0 {
                lesson.number = index + 1;
            }
        }
        Course {
            lessons: lessons.into_iter().map(Arc::new).collect(),
            path: path.map(Path::to_path_buf),
        }
    }

    pub fn is_folder_of_several(&self) -> bool {
        self.path.is_some() && self.lessons.len() > 1
    }

    /// The newest time and the total size of the files in the course's folder, which change when a file is saved.
    pub fn stamp(&self) -> Option<(SystemTime, u64)> {
        let mut newest = None;
        let mut total_bytes = 0;
        for entry in std::fs::read_dir(folder_of(&self.lessons[0])?)
            .ok()?
            .flatten()
        {
            if let Ok(file) = entry.metadata()
                && let Ok(modified) = file.modified()
            {
                newest = newest.max(Some(modified));
                total_bytes += file.len();
            }
        }
        Some((newest?, total_bytes))
    }
}

impl Lesson {
    /// What its progress is saved under. Another course may have a lesson of the same name.
    pub fn progress_key(&self) -> String {
        if self.is_problem {
            return format!("{PROBLEMS_FOLDER}/{}", self.id);
        }
        match folder_name(self) {
            Some(folder) => format!("{folder}/{}", self.id),
            None => self.id.clone(),
        }
    }
}

fn built_in_lessons(folder: &Dir) -> Result<Vec<Lesson>> {
    let mut lessons = Vec::new();
    for file in folder.files() {
        let name = file.path().to_string_lossy();
        let text = file.contents_utf8().unwrap_or("");
        lessons.push(Lesson::parse(&name, text, None)?);
    }
    Ok(lessons)
}

fn is_lesson_file(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("md") && !path.ends_with("README.md")
}

fn read_lesson(path: &Path) -> Result<Lesson> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.display().to_string();
    Lesson::parse(&name, &read_text(path)?, Some(folder.into()))
}

/// Whether `name`, in lower case, is the lesson's number, its id, its title or its file's stem.
fn is_called(lesson: &Lesson, name: &str) -> bool {
    name.parse() == Ok(lesson.number)
        || name == lesson.id
        || name == lesson.title.to_lowercase()
        || name == format!("{:02}-{}", lesson.number, lesson.id)
}

/// A lesson that was named with no folder has an empty one, which the system takes only with a `.` added.
fn folder_of(lesson: &Lesson) -> Option<PathBuf> {
    Some(lesson.folder.as_ref()?.join("."))
}

fn folder_name(lesson: &Lesson) -> Option<String> {
    let folder = folder_of(lesson)?.canonicalize().ok()?;
    Some(folder.file_name()?.to_string_lossy().into_owned())
}
