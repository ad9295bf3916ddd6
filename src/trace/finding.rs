//! A fault as a trace stores it: in a teacher's words, with the pieces of source that they speak of.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Snippet};
use serde::{Deserialize, Serialize};

use crate::source::{self, Sources, Span, line_list, printable, printable_lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
    WrongResult,
    WrongMemory,
    IgnoredError,
    Unwritten,
}

impl Kind {
    pub fn name(self) -> String {
        self.to_string()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    /// Every source line involved, in order.
    pub lines: Vec<u32>,
    pub message: String,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub fix: String,
    pub moment: Option<Moment>,
    /// For a race, two schedules that give different output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witness: Vec<Outcome>,
    /// The place in memory that it concerns. A saved trace does not keep it.
    #[serde(skip)]
    pub cell: Option<Cell>,
}

/// A byte of a buffer or an array. It may lie outside.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub allocation: String,
    pub offset: i64,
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
    /// The command that replays it.
    pub command: String,
}

/// Enough of a fault to tell, without its words, whether another has the same cause.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    pub kind: Kind,
    pub severity: Severity,
    pub lines: Vec<u32>,
}

impl Fingerprint {
    /// Faults of one kind and severity that share a line are taken to have one cause.
    pub fn matches(&self, other: &Fingerprint) -> bool {
        let shares_a_line = self.lines.iter().any(|line| other.lines.contains(line));
        self.kind == other.kind && self.severity == other.severity && shares_a_line
    }
}

impl Label {
    /// Marks as much of `span` as is on its first line. `None` in text that warpscope wrote, which is never shown.
    pub fn new(sources: &Sources, span: Span, text: String) -> Option<Label> {
        if sources.is_built_in(span) {
            return None;
        }
        let file = sources.file(span.file);
        let column = sources.column(span) as usize;
        let line_start = span.start as usize - column;
        let source = file.text[line_start..].lines().next().unwrap_or("");
        Some(Label {
            file: file.name.clone(),
            line: sources.line(span),
            source: source.into(),
            start: column,
            end: source.len().min(span.end as usize - line_start),
            text,
        })
    }

    fn annotation(&self) -> Annotation<'_> {
        let underline = AnnotationKind::Primary.span(self.start..self.end);
        underline.label(printable(&self.text))
    }
}

impl Finding {
    /// A finding that points at no place yet.
    pub fn new(kind: Kind, severity: Severity, message: String, fix: impl Into<String>) -> Finding {
        Finding {
            kind,
            severity,
            lines: Vec::new(),
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            fix: fix.into(),
            moment: None,
            witness: Vec::new(),
            cell: None,
        }
    }

    pub fn set_cell(&mut self, allocation: &str, offset: i64) {
        let allocation = allocation.into();
        self.cell = Some(Cell { allocation, offset });
    }

    /// Adds the label's line too. It takes what [`Label::new`] gives.
    pub fn add_label(&mut self, label: Option<Label>) {
        let Some(label) = label else { return };
        if let Err(at) = self.lines.binary_search(&label.line) {
            self.lines.insert(at, label.line);
        }
        self.labels.push(label);
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            kind: self.kind,
            severity: self.severity,
            lines: self.lines.clone(),
        }
    }

    /// "race on lines 3 and 7"
    pub fn headline(&self) -> String {
        if self.lines.is_empty() {
            return self.kind.name();
        }
        format!("{} on {}", self.kind, line_list(&self.lines))
    }

    /// The whole finding as a compiler would print it, with its lines of source.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let title = level.primary_title(printable(&self.message));
        let mut group = Group::with_title(title.id(self.kind.name())).elements(self.snippets());
        for note in &self.notes {
            group = group.element(Level::NOTE.message(printable_lines(note)));
        }
        for outcome in &self.witness {
            let Outcome {
                element,
                value,
                command,
                ..
            } = outcome;
            let note = format!("`{element}` is {value} after: {command}");
            group = group.element(Level::NOTE.message(printable_lines(&note)));
        }
        group = group.element(Level::HELP.message(printable_lines(&self.fix)));
        let text = source::render(group, colour);
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !is_empty_heading(line))
            .collect();
        lines.join("\n")
    }

    /// One snippet for each line that has labels.
    fn snippets(&self) -> Vec<Snippet<'_, Annotation<'_>>> {
        let mut labels: Vec<&Label> = self.labels.iter().collect();
        labels.sort_by_key(|label| (&label.file, label.line));
        let mut snippets = Vec::new();
        for on_line in labels.chunk_by(|a, b| a.file == b.file && a.line == b.line) {
            let first = on_line[0];
            let mut snippet = Snippet::source(&first.source)
                .line_start(first.line as usize)
                .annotations(on_line.iter().map(|label| label.annotation()));
            // A later line of the first file needs no heading.
            if snippets.is_empty() || first.file != labels[0].file {
                snippet = snippet.path(printable(&first.file));
            }
            snippets.push(snippet);
        }
        snippets
    }
}

/// Whether a rendered line is the `:::` that the renderer puts above a snippet even when it has no path.
fn is_empty_heading(line: &str) -> bool {
    const RESET_STYLE: &str = "\u{1b}[0m";
    let Some((margin, path)) = line.split_once("::: ") else {
        return false;
    };
    let is_source = margin.contains('|');
    !is_source && path.trim_end_matches(RESET_STYLE).is_empty()
}
