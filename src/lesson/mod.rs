//! Lessons: Markdown files whose steps each name a kernel, a launch, some panes and a moment.
//!
//! `docs/lessons.md` describes the format. A [`Course`] holds parsed lessons. A step is shown by running its [`Scene`]
//! into a [`Stage`], and an exercise is marked by a [`Grader`].

mod autograder;
mod content;
mod course;
mod course_error;
mod exercise;
mod figures;
mod grade;
mod kernels;
mod labels;
mod machine;
mod mistake;
mod nearest;
mod pack;
mod pane;
mod parse;
mod parts;
mod program;
mod progress;
mod question;
mod recordings;
mod scaffold;
mod scene;
mod stage;
mod template;
mod workbook;

pub use autograder::Autograder;
pub use content::{Lesson, Step};
pub use course::Course;
pub use exercise::Visibility;
pub use grade::{CaseMark, Goal, Grader, Mark, fresh_seed, microseconds};
pub use kernels::built_in_job;
pub use machine::ChosenMachine;
pub use nearest::point_to_nearest;
pub use pack::pack;
pub use pane::Pane;
pub use progress::{Progress, Record};
pub use question::{Answer, Guess};
pub use recordings::{Timed, recording_of};
pub use scaffold::scaffold;
pub use scene::Scene;
pub use stage::{Settings, Stage};
pub use workbook::{keep_copy, workbook};
