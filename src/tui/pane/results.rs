//! The first values of each buffer, once the run has ended.

use ratatui::text::Line;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::grouped;
use crate::trace::Preview;
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Results, size, draw);

/// A value that repeats more often than this is said once, so that a change further on can be seen.
const MOST_REPEATS: usize = 3;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let buffers = &context.cursor.trace.buffers;
    if buffers.is_empty() {
        return context.placeholder("no results: they were not kept, or the run did not end");
    }
    let lines: Lines = buffers
        .iter()
        .map(|each| row(each, context.width))
        .collect();
    lines.into()
}

fn row(buffer: &Preview, width: usize) -> Line<'static> {
    let mut spans = vec![
        text::styled(&buffer.name, theme::CODE),
        text::dim(" ends as "),
        text::plain(abbreviated(&buffer.values)),
    ];
    let unlisted = buffer.length.saturating_sub(buffer.values.len() as u64);
    if unlisted > 0 {
        spans.push(text::dim(format!(" and {} more", grouped(unlisted))));
    }
    text::fit_line(spans, width)
}

fn abbreviated(values: &[String]) -> String {
    let mut words = Vec::new();
    for repeats in values.chunk_by(|a, b| a == b) {
        if repeats.len() > MOST_REPEATS {
            words.push(format!("{} (×{})", repeats[0], repeats.len()));
        } else {
            words.extend_from_slice(repeats);
        }
    }
    words.join(" ")
}
