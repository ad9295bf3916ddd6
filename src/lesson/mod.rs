//! Lessons: Markdown files whose steps each name a kernel, a launch, some panes and a moment.

mod authoring;
mod course;
mod figures;
mod grade;
mod kernels;
mod machine;
mod nearest;
mod parse;
mod progress;
mod question;
mod recordings;
mod scene;
mod stage;
mod workbook;

use std::ops::Range;
use std::path::PathBuf;

use crate::source::{Diagnostic, Error, Sources, Span};
pub use authoring::{pack, scaffold};
pub use course::Course;
pub use grade::{Exercise, Goal, Grader, Mark, fresh_seed};
pub use kernels::built_in_job;
pub use machine::ChosenMachine;
pub use nearest::point_to_nearest;
pub use progress::{Progress, Record};
pub use question::{Answer, Guess};
pub use recordings::{Timed, recording_of};
pub use scene::{Pane, Scene};
pub use stage::{Settings, Stage};
pub use workbook::{keep_copy, workbook};

#[derive(Clone)]
pub struct Lesson {
    /// The file's name, less its number and ending.
    pub id: String,
    pub number: usize,
    pub title: String,
    pub question: String,
    pub steps: Vec<Step>,
    /// Where its kernels are. `None` for a built-in lesson.
    folder: Option<PathBuf>,
    sources: Sources,
}

#[derive(Clone, Default)]
pub struct Step {
    pub title: String,
    /// Markdown, with its figures still to be filled in.
    text: String,
    /// What follows a `---`, which shows once the learner has committed.
    reveal: Option<String>,
    choices: Vec<question::Choice>,
    /// For the speaker.
    pub notes: String,
    pub scene: Scene,
    pub exercise: Option<Exercise>,
    /// The heading's place in the file.
    heading: Range<usize>,
}

impl Step {
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Lesson {
    pub fn mistake(&self, step: usize, cause: impl Into<String>) -> Error {
        let (cause, heading, text) = (
            cause.into(),
            self.steps[step].heading.clone(),
            &self.sources.file(0).text,
        );
        let body = &text[heading.start
            ..self
                .steps
                .get(step + 1)
                .map_or(text.len(), |next| next.heading.start)];
        // What the cause quotes, where the step has it as a value or a figure.
        let place = cause
            .split('`')
            .skip(1)
            .step_by(2)
            .map(|word| word.trim_start_matches("// @"))
            .filter(|word| !word.is_empty())
            .find_map(|word| {
                let at = ["\"", "{{", "@"].iter().find_map(|before| {
                    Some(body.find(&format!("{before}{word}"))? + before.len())
                })?;
                Some(heading.start + at..heading.start + at + word.len())
            });
        error_in(
            &self.sources,
            place.unwrap_or(heading),
            cause,
            "mend this step: `docs/lessons.md` lists the keys and the figures",
        )
    }

    /// The step that is the lesson's exercise, or the one with this number from 1 if it has several.
    pub fn exercise(&self, number: usize) -> Option<usize> {
        (0..self.steps.len())
            .filter(|&step| self.steps[step].exercise.is_some())
            .nth(number.checked_sub(1)?)
    }
}

fn error_in(
    sources: &Sources,
    place: Range<usize>,
    cause: impl Into<String>,
    remedy: impl Into<String>,
) -> Error {
    let span = Span {
        file: 0,
        start: place.start as u32,
        end: place.end as u32,
    };
    Error::of(vec![Diagnostic::at(span, cause).help(remedy)], sources)
}
