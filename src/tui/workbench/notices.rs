//! What a learner must know before trusting the picture: an error, the first finding, and what was guessed.

use ratatui::text::{Line, Span};

use crate::source::Error;
use crate::trace::{Finding, Trace};
use crate::tui::overlay::coloured_report;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

pub const MOST_ERROR_ROWS: usize = 7;
const MOST_FINDING_ROWS: usize = 3;

/// The first of an error's reports, without the lines that hold only its frame and its file's name.
pub fn error_lines(error: &Error, width: usize) -> Lines {
    let report = error.diagnostics[0].render(&error.sources, false);
    let is_filler = |line: &Line| {
        let line = line.to_string();
        line.trim() == "|" || line.trim_start().starts_with("-->")
    };
    coloured_report(&report)
        .into_iter()
        .flat_map(|spans| text::wrap(spans, width))
        .filter(|line| !is_filler(line))
        .take(MOST_ERROR_ROWS)
        .collect()
}

pub struct RunNotices<'a> {
    pub trace: &'a Trace,
    /// The finding to tell of, if not the first error.
    pub chosen_finding: Option<usize>,
    pub width: usize,
    /// Keys that lead to more can be named.
    pub has_keys: bool,
    /// The picture can spare more than one row.
    pub has_room: bool,
}

impl RunNotices<'_> {
    pub fn lines(&self) -> Lines {
        let mut lines = Vec::new();
        if let Some(finding) = self.finding() {
            let mut sentence = sentence(finding);
            let keys = [self.key("f", "go there  "), self.key("i", "more")].concat();
            let keys = text::prefixed(text::blank(2), keys);
            if !self.has_room && self.chosen_finding.is_none() {
                return vec![text::spread(sentence, keys, self.width).into()];
            }
            sentence.extend(keys);
            lines = text::wrap(sentence, self.width);
            lines.truncate(MOST_FINDING_ROWS);
        }
        if let Some(note) = self.trace.notes.first() {
            lines.push(self.teaser(text::with_code(&shortened(note), theme::DIM)));
        } else if lines.is_empty()
            && let Some(printed) = self.trace.output.lines().next()
        {
            lines.push(self.teaser(vec![text::dim(format!("printed: {printed}"))]));
        }
        lines
    }

    fn finding(&self) -> Option<&Finding> {
        let findings = &self.trace.findings;
        let chosen = self.chosen_finding.and_then(|index| findings.get(index));
        let first_error = findings.iter().find(|finding| finding.is_error());
        chosen.or(first_error).or(findings.first())
    }

    fn key(&self, key: &'static str, word: &str) -> Spans {
        if !self.has_keys {
            return Vec::new();
        }
        vec![Span::styled(key, theme::KEY), text::dim(format!(" {word}"))]
    }

    /// One row of something that the details show in full.
    fn teaser(&self, spans: Spans) -> Line<'static> {
        text::spread(spans, self.key("i", "more"), self.width).into()
    }
}

fn sentence(finding: &Finding) -> Spans {
    let style = theme::severity(finding.is_error());
    let kind = Span::styled(
        format!("{}: ", finding.kind.name()),
        style.patch(theme::BOLD),
    );
    text::prefixed(kind, text::with_code(&finding.message, style))
}

/// A note on one line. Of one that ends with a guessed launch, the launch is the part worth the room.
fn shortened(note: &str) -> String {
    match note.split_once("// launch: ") {
        Some((_, launch)) => format!("guessed: {launch}"),
        None => note.replace('\n', " "),
    }
}
