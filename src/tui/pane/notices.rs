//! What a learner must know before trusting the picture: the first finding, and what was guessed.

use ratatui::text::{Line, Span};

use crate::trace::{Cursor, Trace};
use crate::tui::{text, theme};

const MOST_COMPARED: usize = 20_000;

/// `chosen` is the finding to tell of, if not the first error.
pub fn lines(
    trace: &Trace,
    chosen: Option<usize>,
    width: usize,
    has_keys: bool,
    has_room: bool,
) -> Vec<Line<'static>> {
    let key = |key: &'static str, word: &str| {
        if has_keys {
            vec![Span::styled(key, theme::KEY), text::dim(format!(" {word}"))]
        } else {
            Vec::new()
        }
    };
    let mut lines = Vec::new();
    if let Some(finding) = chosen.and_then(|index| trace.findings.get(index)).or(trace
        .findings
        .iter()
        .min_by_key(|finding| !finding.is_error()))
    {
        let style = if finding.is_error() {
            theme::ERROR
        } else {
            theme::WAITING
        };
        let sentence = [
            vec![Span::styled(
                format!("{}: ", finding.kind.name()),
                style.patch(theme::BOLD),
            )],
            text::with_code(&finding.message, style),
        ]
        .concat();
        let keys = [
            vec![Span::raw("  ")],
            key("f", "go there  "),
            key("i", "more"),
        ]
        .concat();
        if !has_room && chosen.is_none() {
            return vec![text::spread(sentence, keys, width).into()];
        }
        lines.extend(
            text::wrap([sentence, keys].concat(), width)
                .into_iter()
                .take(3),
        );
    }
    if let Some(note) = trace.notes.first() {
        let note = note
            .split_once("// launch: ")
            .map_or(note.replace('\n', " "), |(_, launch)| {
                format!("guessed: {launch}")
            });
        lines
            .push(text::spread(text::with_code(&note, theme::DIM), key("i", "more"), width).into());
    } else if lines.is_empty() && !trace.output.is_empty() {
        lines.push(
            text::spread(
                vec![text::dim(format!(
                    "printed: {}",
                    trace.output.lines().next().unwrap_or("")
                ))],
                key("i", "more"),
                width,
            )
            .into(),
        );
    }
    lines
}

/// Where two runs of one warp first part.
pub fn difference(own: &Cursor, other: &Cursor) -> Line<'static> {
    let at = |cursor: &Cursor, position: usize| {
        cursor
            .step_at(position)
            .map(|step| (cursor.site(step.site).text.clone(), step.mask))
    };
    match (0..own.len().max(other.len()).min(MOST_COMPARED))
        .find(|&position| at(own, position) != at(other, position))
    {
        Some(position) => Line::styled(
            format!(
                "This warp's two runs first differ at its step {}.",
                position + 1
            ),
            theme::WAITING,
        ),
        None if own.len() > MOST_COMPARED => text::dim("This warp's two runs start alike.").into(),
        None => text::dim("This warp has the same statements and masks in both.").into(),
    }
}
