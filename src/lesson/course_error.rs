//! Why a course cannot be found, started or packed, and the words for each cause.

use std::io;
use std::path::PathBuf;

use crate::source::Error;

#[derive(Debug, thiserror::Error)]
pub enum CourseError {
    #[error("cannot read `{}`: {cause}", folder.display())]
    UnreadableFolder { folder: PathBuf, cause: io::Error },
    #[error("`{}` holds no lessons", .0.display())]
    NoLessons(PathBuf),
    #[error("there is no lesson `{name}`")]
    NoSuchLesson {
        name: String,
        closest: Option<String>,
    },
    #[error("there is no problem `{name}`")]
    NoSuchProblem {
        name: String,
        closest: Option<String>,
    },
    #[error("`{}` exists, so nothing was written", .0.display())]
    ScaffoldWouldOverwrite(PathBuf),
    #[error("`{}` is not empty, so nothing was written", .0.display())]
    PackWouldOverwrite(PathBuf),
    #[error("cannot read `{}`: {cause}", file.display())]
    UnreadableFile { file: PathBuf, cause: io::Error },
    #[error("cannot read `{}`: {cause}", file.display())]
    UnreadableBinary { file: PathBuf, cause: io::Error },
    #[error("Gradescope runs x86-64 Linux, and `{}` is no program for that", .0.display())]
    BinaryIsNotForLinux(PathBuf),
    #[error("`{0}` holds several lessons")]
    SeveralLessons(String),
    #[error("this exercise is a whole program, and marking runs no host code")]
    ExerciseIsProgram,
    #[error("the lesson `{lesson}` has no exercise {number}")]
    NoSuchExercise { lesson: String, number: usize },
}

impl CourseError {
    pub fn into_error(self) -> Error {
        Error::new(self.to_string(), self.remedy())
    }

    fn remedy(&self) -> String {
        match self {
            CourseError::UnreadableFolder { .. } => "name a folder of lessons".into(),
            CourseError::NoLessons(_) => "a lesson is a `.md` file".into(),
            CourseError::NoSuchLesson {
                closest: Some(closest),
                ..
            }
            | CourseError::NoSuchProblem {
                closest: Some(closest),
                ..
            } => format!("did you mean `{closest}`?"),
            CourseError::NoSuchLesson { .. } => {
                "`warpscope lessons` and `warpscope problems` list them".into()
            }
            CourseError::NoSuchProblem { .. } => "`warpscope problems` lists them".into(),
            CourseError::ScaffoldWouldOverwrite(_) => {
                "name a new folder, or copy a lesson that is there".into()
            }
            CourseError::PackWouldOverwrite(_) => {
                "remove it, or name another folder with `-o`".into()
            }
            CourseError::UnreadableFile { .. } => "move it out of the course".into(),
            CourseError::UnreadableBinary { .. } | CourseError::BinaryIsNotForLinux(_) => {
                "name a release of warpscope for x86-64 Linux with `--binary`".into()
            }
            CourseError::ExerciseIsProgram => {
                "open the lesson and press R there, or run the file with `warpscope exec`".into()
            }
            CourseError::SeveralLessons(_) => "name the lesson's own file".into(),
            CourseError::NoSuchExercise { .. } => {
                "name another lesson, or leave out `--exercise`".into()
            }
        }
    }
}
