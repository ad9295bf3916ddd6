//! The built-in lessons, or a folder of someone else's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::Lesson;
use crate::source::{Error, Result, closest, read_text};

static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons");

/// Never empty.
#[derive(Clone)]
pub struct Course {
    pub lessons: Vec<Arc<Lesson>>,
    /// The folder or file that it was read from.
    pub path: Option<PathBuf>,
}

impl Course {
    pub fn built_in() -> Result<Course> {
        let parse = |file: &include_dir::File| {
            Lesson::parse(
                &file.path().to_string_lossy(),
                file.contents_utf8().unwrap_or(""),
                None,
            )
        };
        LESSONS
            .files()
            .map(parse)
            .collect::<Result<_>>()
            .map(Course::of)
    }

    pub fn in_folder(folder: &Path) -> Result<Course> {
        let entries = std::fs::read_dir(folder).map_err(|cause| {
            Error::new(
                format!("cannot read `{}`: {cause}", folder.display()),
                "name a folder of lessons",
            )
        })?;
        let is_lesson = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
                && !path.ends_with("README.md")
        };
        let lessons: Vec<Lesson> = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(is_lesson)
            .map(|path| read(&path))
            .collect::<Result<_>>()?;
        if lessons.is_empty() {
            return Err(Error::new(
                format!("`{}` holds no lessons", folder.display()),
                "a lesson is a `.md` file",
            ));
        }
        Ok(Course {
            path: Some(folder.into()),
            ..Course::of(lessons)
        })
    }

    fn of(mut lessons: Vec<Lesson>) -> Course {
        lessons.sort_by(|a, b| (a.number, &a.id).cmp(&(b.number, &b.id)));
        lessons
            .iter_mut()
            .zip(1..)
            .filter(|(lesson, _)| lesson.number == 0)
            .for_each(|(lesson, number)| lesson.number = number);
        Course {
            lessons: lessons.into_iter().map(Arc::new).collect(),
            path: None,
        }
    }

    /// A folder of lessons, or one lesson.
    pub fn at(path: &Path) -> Result<Course> {
        if path.is_dir() {
            Course::in_folder(path)
        } else {
            Ok(Course {
                path: Some(path.into()),
                ..Course::of(vec![read(path)?])
            })
        }
    }

    pub fn is_folder_of_several(&self) -> bool {
        self.path.is_some() && self.lessons.len() > 1
    }

    /// Changes when a file in the course's folder does.
    pub fn stamp(&self) -> Option<(std::time::SystemTime, u64)> {
        let entries = std::fs::read_dir(self.lessons[0].folder.as_ref()?.join("."))
            .ok()?
            .flatten()
            .filter_map(|entry| entry.metadata().ok());
        entries
            .filter_map(|file| Some((file.modified().ok()?, file.len())))
            .reduce(|all, each| (all.0.max(each.0), all.1 + each.1))
    }

    /// What a lesson's progress is saved under. Another course may have a lesson of the same name.
    pub fn key(&self, lesson: usize) -> String {
        let Lesson { id, folder, .. } = &*self.lessons[lesson];
        let folder = folder.as_ref().and_then(|folder| {
            Some(
                folder
                    .join(".")
                    .canonicalize()
                    .ok()?
                    .file_name()?
                    .to_string_lossy()
                    .into_owned(),
            )
        });
        folder.map_or(id.clone(), |folder| format!("{folder}/{id}"))
    }

    /// The lesson with this number, name or path, and the course that it is in.
    pub fn find(name: &str) -> Result<(Course, usize)> {
        let (course, lower, path) = (Course::built_in()?, name.to_lowercase(), Path::new(name));
        let is_named = |lesson: &Arc<Lesson>| {
            let numbered = format!("{:02}-{}", lesson.number, lesson.id);
            name.parse() == Ok(lesson.number)
                || [&lesson.id, &lesson.title.to_lowercase(), &numbered].contains(&&lower)
        };
        match course.lessons.iter().position(is_named) {
            Some(index) => Ok((course, index)),
            None if path.exists() || lower.ends_with(".md") => Ok((Course::at(path)?, 0)),
            None => {
                let near = closest(
                    &lower,
                    course.lessons.iter().map(|lesson| lesson.id.as_str()),
                );
                let remedy = near.map_or("`warpscope lessons` lists them".into(), |near| {
                    format!("did you mean `{near}`?")
                });
                Err(Error::new(format!("there is no lesson `{name}`"), remedy))
            }
        }
    }
}

fn read(path: &Path) -> Result<Lesson> {
    Lesson::parse(
        &path.display().to_string(),
        &read_text(path)?,
        Some(path.parent().map_or(PathBuf::new(), Path::to_path_buf)),
    )
}
