//! A fault in a kernel: one for each cause, in a teacher's words.

use annotate_snippets::{AnnotationKind, Group, Level, Snippet};
use serde::{Deserialize, Serialize};

use crate::source::{Sources, Span, line_list, printable, printable_lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    BarrierDivergence,
    Deadlock,
    Race,
    OutOfBounds,
    Misaligned,
    Uninitialized,
    SyncMask,
    DivideByZero,
    Assert,
    StepLimit,
}

impl Kind {
    pub fn name(self) -> String {
        serde_json::to_value(self)
            .ok()
            .and_then(|name| name.as_str().map(String::from))
            .unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

/// When something happened: during this step of this block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub launch: usize,
    pub block: u64,
    pub warp: u32,
    pub step: u64,
}

/// A few words under a piece of source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub file: String,
    pub line: u32,
    /// The whole line.
    pub source: String,
    /// The bytes of `source` that are meant.
    pub start: usize,
    pub end: usize,
    pub text: String,
}

/// What one element of the output came to under one schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub schedule: String,
    pub element: String,
    pub value: String,
    /// Replays it.
    pub command: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    /// Every source line involved.
    pub lines: Vec<u32>,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub fix: String,
    pub moment: Option<Moment>,
    /// For a race, two schedules that give different output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witness: Vec<Outcome>,
    /// For a race just found, the buffers whose contents it can change.
    #[serde(skip)]
    pub(crate) affected: Vec<usize>,
}

impl Finding {
    pub fn new(
        kind: Kind,
        message: impl Into<String>,
        fix: impl Into<String>,
        moment: Option<Moment>,
    ) -> Finding {
        let (message, fix) = (message.into(), fix.into());
        Finding {
            kind,
            severity: Severity::Error,
            lines: Vec::new(),
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            fix,
            moment,
            witness: Vec::new(),
            affected: Vec::new(),
        }
    }

    pub fn label(mut self, sources: &Sources, span: Span, text: impl Into<String>) -> Finding {
        if sources.is_built_in(span) {
            return self;
        }
        let (file, line, start) = (
            sources.file(span.file),
            sources.line(span),
            span.start as usize,
        );
        let first = file.text[..start]
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let source = file.text[first..].lines().next().unwrap_or("");
        let end = source.len().min(span.end as usize - first);
        self.labels.push(Label {
            file: file.name.clone(),
            line,
            source: source.into(),
            start: start - first,
            end,
            text: text.into(),
        });
        if let Err(at) = self.lines.binary_search(&line) {
            self.lines.insert(at, line);
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Finding {
        self.notes.push(note.into());
        self
    }

    pub fn warning(self) -> Finding {
        Finding {
            severity: Severity::Warning,
            ..self
        }
    }

    /// Whether both tell of one cause.
    pub fn is_like(&self, other: &Finding) -> bool {
        (self.kind, self.severity) == (other.kind, other.severity)
            && self.lines.iter().any(|line| other.lines.contains(line))
    }

    /// "race on lines 3 and 7"
    pub fn headline(&self) -> String {
        format!("{} on {}", self.kind.name(), line_list(&self.lines))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn render(&self, colour: bool) -> String {
        let level = if self.is_error() {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let mut group = Group::with_title(
            level
                .primary_title(printable(&self.message))
                .id(self.kind.name()),
        );
        let mut labels: Vec<_> = self.labels.iter().collect();
        labels.sort_by_key(|label| (&label.file, label.line));
        for (index, on_line) in labels
            .chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line))
            .enumerate()
        {
            let first = on_line[0];
            let annotations = on_line.iter().map(|label| {
                AnnotationKind::Primary
                    .span(label.start..label.end)
                    .label(printable(&label.text))
            });
            let path = (index == 0 || first.file != labels[0].file).then(|| printable(&first.file));
            group = group.element(
                Snippet::source(&first.source)
                    .line_start(first.line as usize)
                    .path(path)
                    .annotations(annotations),
            );
        }
        let outcomes = self.witness.iter().map(|each| {
            format!(
                "`{}` is {} after: {}",
                each.element, each.value, each.command
            )
        });
        let notes = self
            .notes
            .iter()
            .cloned()
            .chain(outcomes)
            .map(|note| Level::NOTE.message(printable_lines(&note)));
        let text = crate::source::render(
            group
                .elements(notes)
                .element(Level::HELP.message(printable_lines(&self.fix))),
            colour,
        );
        // A later line of the same file needs no heading.
        let is_empty_heading = |line: &&str| {
            line.split_once("::: ").is_some_and(|(start, rest)| {
                !start.contains('|') && rest.trim_end_matches("\u{1b}[0m").is_empty()
            })
        };
        text.lines()
            .filter(|line| !is_empty_heading(line))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
