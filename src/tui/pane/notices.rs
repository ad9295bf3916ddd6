//! What a learner must know before trusting the picture: the first finding, and what was guessed.

use ratatui::text::{Line, Span};

use crate::trace::Trace;
use crate::tui::{text, theme};

/// `chosen` is the finding to tell of, if not the first error.
pub fn lines(trace: &Trace, chosen: Option<usize>, width: usize, has_keys: bool) -> Vec<Line<'static>> {
    let key = |key: &'static str, word: &str| {
        if has_keys { vec![Span::styled(key, theme::KEY), text::dim(format!(" {word}"))] } else { Vec::new() }
    };
    let mut lines = Vec::new();
    if let Some(finding) = chosen
        .and_then(|index| trace.findings.get(index))
        .or(trace.findings.iter().min_by_key(|finding| !finding.is_error()))
    {
        let style = if finding.is_error() { theme::ERROR } else { theme::WAITING };
        let sentence = [
            vec![Span::styled(format!("{}: ", finding.kind.name()), style.patch(theme::BOLD))],
            text::with_code(&finding.message, style),
            vec![Span::raw("  ")],
            key("f", "go there  "),
            key("i", "more"),
        ];
        lines.extend(text::wrap(sentence.concat(), width).into_iter().take(3));
    }
    if let Some(note) = trace.notes.first() {
        let note =
            note.split_once("// launch: ").map_or(note.replace('\n', " "), |(_, launch)| format!("guessed: {launch}"));
        lines.push(text::spread(text::with_code(&note, theme::DIM), key("i", "more"), width).into());
    } else if lines.is_empty() && !trace.output.is_empty() {
        lines.push(
            text::spread(
                vec![text::dim(format!("printed: {}", trace.output.lines().next().unwrap_or("")))],
                key("i", "more"),
                width,
            )
            .into(),
        );
    }
    lines
}
