//! A lesson and its steps, as their author wrote them.

use std::ops::Range;
use std::path::PathBuf;

use super::course_error::CourseError;
use super::exercise::Exercise;
use super::question::Choice;
use super::scene::Scene;
use crate::source::{File, Result, Sources};

#[derive(Clone)]
pub struct Lesson {
    /// The file's name, less its number and ending.
    pub id: String,
    pub number: usize,
    pub title: String,
    /// What the lesson sets out to answer.
    pub question: String,
    pub steps: Vec<Step>,
    /// It is one of the built-in problems, which are numbered apart from the lessons and have one step each.
    pub is_problem: bool,
    /// Where its kernels are. `None` for a built-in lesson.
    pub(super) folder: Option<PathBuf>,
    /// Holds the lesson's own file, for errors to point into.
    pub(super) sources: Sources,
}

#[derive(Clone, Default)]
pub struct Step {
    pub title: String,
    /// Markdown, with its figures still to be filled in.
    pub(super) text: String,
    /// What follows a `---`, which shows once the learner has answered.
    pub(super) reveal: Option<String>,
    pub(super) choices: Vec<Choice>,
    /// For the speaker.
    pub notes: String,
    pub scene: Scene,
    pub exercise: Option<Exercise>,
    /// The bytes of its heading in the lesson's file.
    pub(super) heading: Range<usize>,
}

impl Step {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_program_exercise(&self) -> bool {
        self.exercise
            .as_ref()
            .is_some_and(|exercise| exercise.program)
    }
}

impl Lesson {
    /// The step that holds the exercise with this number, from 1, if that can be marked.
    pub fn exercise(&self, number: usize) -> Result<usize> {
        let index = number.checked_sub(1);
        let Some(step) = index.and_then(|index| self.exercise_steps().nth(index)) else {
            let lesson = self.id.clone();
            return Err(CourseError::NoSuchExercise { lesson, number }.into_error());
        };
        if self.steps[step].is_program_exercise() {
            return Err(CourseError::ExerciseIsProgram.into_error());
        }
        Ok(step)
    }

    pub(super) fn exercise_steps(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|&step| self.steps[step].exercise.is_some())
    }

    /// The Markdown file that it was read from.
    pub(super) fn file(&self) -> &File {
        self.sources.file(0)
    }
}
