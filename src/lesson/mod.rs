//! Lessons: Markdown files whose steps each name a kernel, a launch, some panes and a moment.

mod course;
mod figures;
mod nearest;
mod parse;
mod recordings;
mod stage;

use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;

use crate::source::{Diagnostic, Error, Sources, Span};
pub use course::Course;
pub use nearest::point_to_nearest;
pub use recordings::recording_of;
pub use stage::{Stage, built_in_job};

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

#[derive(Clone)]
pub struct Step {
    pub title: String,
    /// Markdown, with its figures still to be filled in.
    text: String,
    pub scene: Scene,
    /// The heading's place in the file.
    heading: Range<usize>,
}

/// A step's `scope` block.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scene {
    kernel: Option<String>,
    launch: Option<String>,
    arch: Option<String>,
    warp_size: Option<u32>,
    block: u64,
    warp: usize,
    pub lane: usize,
    pub show: Vec<Pane>,
    /// A label in the kernel, `start` or `end`.
    at: Option<String>,
    pub play: bool,
    /// Shows the bundled recording, and not a simulation.
    recorded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pane {
    Launch,
    Grid,
    Block,
    Warps,
    Source,
    Timeline,
    Lane,
}

fn error_in(sources: &Sources, place: Range<usize>, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
    let span = Span { file: 0, start: place.start as u32, end: place.end as u32 };
    Error::of(vec![Diagnostic::at(span, cause).help(remedy)], sources)
}
