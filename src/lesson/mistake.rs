//! The mistakes that a lesson's author can make, the words for each, and where in the lesson each points.

use std::ops::Range;

use super::content::Lesson;
use crate::source::{Diagnostic, Error, Span};

const STEP_REMEDY: &str =
    "mend this step: `docs/lessons.md` and `docs/instructors.md` list the keys";

/// A mistake that is found as the file is read.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FormatMistake {
    #[error("this lesson has no title")]
    NoTitle,
    #[error("this lesson has no steps")]
    NoSteps,
    #[error("a `---` right under text makes it a heading")]
    RuleUnderText,
    #[error("{}", .0.message())]
    BadScopeBlock(toml::de::Error),
    #[error("{}", .0.message())]
    BadExerciseBlock(toml::de::Error),
    #[error("this knob has no values")]
    EmptyKnob,
    #[error("exactly one choice must be right")]
    NotOneRightChoice,
}

/// A mistake that is found as a step is run.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum StepMistake {
    #[error("this step names no `kernel`")]
    NoKernel,
    #[error("there is no kernel `{0}` beside the lesson")]
    MissingKernel(String),
    /// `reason` is the engine's own account of it.
    #[error("{reason}")]
    RefusedSetting {
        name: String,
        value: String,
        reason: String,
    },
    #[error("the launch has no lane {lane} in warp {warp} of block {block}")]
    NoSuchLane {
        block: u64,
        warp: usize,
        lane: usize,
    },
    #[error("the kernel has no line that ends in `// @{0}`")]
    NoSuchLabel(String),
    #[error("warp {warp} never comes to `{moment}`")]
    MomentNeverComes { warp: usize, moment: String },
    #[error("a `{{{{` has no `}}}}`")]
    UnclosedFigure,
    #[error("this step has no figure `{0}`")]
    NoSuchFigure(String),
    #[error("`{0}` is no number to predict")]
    FigureIsNoNumber(String),
    #[error("no recording matches this kernel and launch: run `warpscope lessons record`")]
    NoRecording,
    #[error("no recorded timing matches this kernel and launch: run `warpscope lessons record`")]
    NoRecordedTiming,

    #[error("the starter needs a whole `// launch:` line")]
    StarterLaunchIsGuessed,
    #[error("`outputs` must name the buffers to compare")]
    NoOutputs,
    #[error("the starter and the reference must both have a buffer `{0}`")]
    MissingOutput(String),
    #[error("the reference does not run: {finding}")]
    ReferenceFails { finding: String },
    #[error("there is no figure `{0}` to set a budget for")]
    NoSuchMetric(String),
    #[error("there is no goal `{0}` to give points for")]
    NoSuchGoal(String),
    #[error("a case sets `{0}`, which no `// let:` line of the starter gives")]
    NoSuchLet(String),
    #[error("a time needs a large case to be estimated on, such as `timed = {{ n = 1000000 }}`")]
    NoTimedCase,
    #[error("the starter passes as it is")]
    StarterPasses,
    #[error("`{file}` misses the goal `{goal}`: {reason}")]
    SolutionFails {
        file: String,
        goal: String,
        reason: String,
    },
    #[error(
        "students need the `reference` to be graded, and this one is the solution: write a plain \
         one, such as a loop in one thread"
    )]
    ReferenceIsSolution,
}

impl FormatMistake {
    fn remedy(&self) -> &'static str {
        match self {
            FormatMistake::NoTitle => "start it with a line such as `# Divergence`",
            FormatMistake::NoSteps => "start each with a line such as `## Both sides`",
            FormatMistake::RuleUnderText => "leave an empty line above the `---`",
            FormatMistake::BadScopeBlock(_) => {
                r#"a `scope` block holds lines such as `kernel = "diverge.cl"` and `show = ["source"]`"#
            }
            FormatMistake::BadExerciseBlock(_) => {
                r#"an `exercise` block holds lines such as `starter = "mine.cl"` and `outputs = ["y"]`"#
            }
            FormatMistake::EmptyKnob => "list some, as in `values = [1, 2, 4]`",
            FormatMistake::NotOneRightChoice => {
                "write it as `- [x] text`, and the others as `- [ ] text (why not)`"
            }
        }
    }
}

impl StepMistake {
    /// What the author wrote that is at fault, the likeliest first.
    fn culprits(&self) -> Vec<&str> {
        match self {
            StepMistake::MissingKernel(word)
            | StepMistake::NoSuchLabel(word)
            | StepMistake::MomentNeverComes { moment: word, .. }
            | StepMistake::NoSuchFigure(word)
            | StepMistake::FigureIsNoNumber(word)
            | StepMistake::MissingOutput(word)
            | StepMistake::NoSuchMetric(word)
            | StepMistake::NoSuchGoal(word)
            | StepMistake::SolutionFails { goal: word, .. } => vec![word],
            StepMistake::RefusedSetting { name, value, .. } => vec![name, value],
            _ => Vec::new(),
        }
    }
}

impl Lesson {
    /// `bytes` are those of the lesson's file to point at.
    pub(super) fn format_error(&self, bytes: Range<usize>, mistake: FormatMistake) -> Error {
        self.error_at(bytes, mistake.to_string(), mistake.remedy())
    }

    /// Points at the word at fault if the step has it, and otherwise at the step's heading.
    pub(super) fn step_error(&self, step: usize, mistake: StepMistake) -> Error {
        let mut culprits = mistake.culprits().into_iter();
        let bytes = culprits.find_map(|word| self.find_in_step(step, word));
        let bytes = bytes.unwrap_or_else(|| self.steps[step].heading.clone());
        self.error_at(bytes, mistake.to_string(), STEP_REMEDY)
    }

    /// For a fault of a whole step that only a view can find, such as not fitting the screen.
    pub fn mistake(&self, step: usize, cause: impl Into<String>) -> Error {
        self.heading_error(step, cause.into(), STEP_REMEDY)
    }

    pub(super) fn heading_error(&self, step: usize, cause: String, remedy: &str) -> Error {
        self.error_at(self.steps[step].heading.clone(), cause, remedy)
    }

    /// Where a step has `word` at the start of a string, a figure or a label.
    fn find_in_step(&self, step: usize, word: &str) -> Option<Range<usize>> {
        if word.is_empty() {
            return None;
        }
        let text = &self.file().text;
        let step_start = self.steps[step].heading.start;
        let next_step = self.steps.get(step + 1);
        let step_end = next_step.map_or(text.len(), |next| next.heading.start);
        for opener in ["\"", "{{", "@"] {
            if let Some(offset) = text[step_start..step_end].find(&format!("{opener}{word}")) {
                let start = step_start + offset + opener.len();
                return Some(start..start + word.len());
            }
        }
        None
    }

    fn error_at(&self, bytes: Range<usize>, cause: String, remedy: &str) -> Error {
        let span = Span {
            file: 0,
            start: bytes.start as u32,
            end: bytes.end as u32,
        };
        let diagnostic = Diagnostic::at(span, cause).help(remedy);
        Error::of(vec![diagnostic], &self.sources)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LESSON: &str = "# T\n## One\nodd {{line @odd}}\n## Two\nodd\n";

    /// The line and the text that the error points at.
    fn pointed_at(step: usize, mistake: StepMistake) -> (u32, String) {
        let lesson = Lesson::parse("t.md", LESSON, None).unwrap();
        let error = lesson.step_error(step, mistake);
        let span = error.diagnostics[0].span.unwrap();
        (error.sources.line(span), error.sources.quote(span))
    }

    #[test]
    fn a_mistake_points_at_its_word_in_its_own_step_or_else_at_the_heading() {
        let no_label = || StepMistake::NoSuchLabel("odd".into());
        assert_eq!(pointed_at(0, no_label()), (3, "odd".into()));
        assert_eq!(pointed_at(1, no_label()), (4, "## Two".into()));
        assert_eq!(pointed_at(0, StepMistake::NoKernel), (2, "## One".into()));
    }
}
