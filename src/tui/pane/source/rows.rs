//! Chooses which rows of the listing the source pane shows, and wraps them.

use std::collections::BTreeSet;

use crate::tui::pane::context::PaneContext;
use crate::tui::player::Listing;
use crate::tui::text::{self, Spans};

/// A row that would wrap to more lines than this is cut.
const MOST_WRAPPED_LINES: usize = 3;

/// How much room a row keeps for lanes that are not on it.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    /// None.
    Tight,
    /// A line of their own where the code is long, so that nothing moves when they come.
    Steady,
}

pub struct WrappedRow {
    /// An index into the listing.
    pub index: usize,
    /// The code for each of its lines on the screen, some of which may have none.
    pub code: Vec<Spans>,
    /// The one of those lines that has the lanes. Long code runs on over the lanes' columns, and they go below it.
    pub lanes_line: usize,
}

/// The lines that the listing takes when nothing is left out.
pub fn full_height(context: &PaneContext) -> usize {
    // What could never fit need not be measured.
    let rows = 0..context.player.listing.rows.len().min(2 * context.height);
    rows.map(|index| wrap(context, index, Spacing::Steady).code.len())
        .sum()
}

/// All the rows if they fit in `height` lines, and otherwise as many as do round the running one.
pub fn fitting(
    context: &PaneContext,
    occupied: &BTreeSet<usize>,
    height: usize,
) -> Vec<WrappedRow> {
    let listing = &context.player.listing;
    let fits = |rows: &[WrappedRow]| rows.iter().map(|row| row.code.len()).sum::<usize>() <= height;
    if listing.rows.len() <= height {
        let all = 0..listing.rows.len();
        let rows: Vec<_> = all
            .map(|index| wrap(context, index, Spacing::Steady))
            .collect();
        if fits(&rows) {
            return rows;
        }
    }
    let wrap_tightly = |index: usize| {
        if occupied.contains(&index) {
            wrap(context, index, Spacing::Steady)
        } else {
            wrap(context, index, Spacing::Tight)
        }
    };
    let focus = focus(context);
    for count in (1..=height).rev() {
        let chosen = window(listing, focus, occupied, count);
        let rows: Vec<_> = chosen.into_iter().map(wrap_tightly).collect();
        if fits(&rows) {
            return rows;
        }
    }
    Vec::new()
}

/// The row that the warp runs, or once it has ended, the one that it ran last.
fn focus(context: &PaneContext) -> usize {
    let cursor = context.cursor;
    let position = cursor.position().min(cursor.len().saturating_sub(1));
    let step = cursor.step_at(position);
    step.map_or(0, |step| context.player.listing.index_of(step.site))
}

/// `count` rows round `focus`. Rows that hold lanes but lie outside take the place of those at its edges.
fn window(listing: &Listing, focus: usize, occupied: &BTreeSet<usize>, count: usize) -> Vec<usize> {
    let first = window_start(listing, focus, count);
    let mut candidates = occupied.clone();
    candidates.extend(first..listing.rows.len().min(first + count));
    let mut rows = Vec::from_iter(candidates);
    rows.sort_by_key(|row| (!occupied.contains(row), row.abs_diff(focus)));
    rows.truncate(count);
    rows.sort_unstable();
    rows
}

/// The window moves by half its height at a time, so that the code stays still while lanes fall through it.
fn window_start(listing: &Listing, focus: usize, count: usize) -> usize {
    let (top, bottom) = listing.statement_rows().into_inner();
    let start = if bottom - top <= count {
        (bottom + 1).saturating_sub(count).min(focus)
    } else {
        let stride = (count / 2).max(1);
        focus.saturating_sub(count / 4) / stride * stride
    };
    start.min(listing.rows.len().saturating_sub(count))
}

fn wrap(context: &PaneContext, index: usize, spacing: Spacing) -> WrappedRow {
    let listing = &context.player.listing;
    let row = &listing.rows[index];
    let mut code = wrap_code(
        &row.code,
        context.width.saturating_sub(listing.gutter_width()),
    );
    let ends_before_lanes =
        |line: &Spans| listing.gutter_width() + text::width(line) < context.columns.left;
    let lanes_line = code.len() - usize::from(code.last().is_some_and(ends_before_lanes));

    // Lanes that have ended stand on the last row.
    let can_hold_lanes = row.has_statement || index + 1 == listing.rows.len();
    if code.is_empty() || (can_hold_lanes && spacing != Spacing::Tight) {
        code.resize(lanes_line + 1, Vec::new());
    }
    WrappedRow {
        index,
        code,
        lanes_line,
    }
}

/// Later lines hang a little further in than the code's own indentation.
fn wrap_code(code: &Spans, width: usize) -> Vec<Spans> {
    let characters = code.iter().flat_map(|span| span.content.chars());
    let own_indent = characters.take_while(|&c| c == ' ').count();
    let indent = (own_indent + 2).min(width / 2);
    let wrapped = text::wrap_hanging(code.clone(), width, indent);
    let mut lines: Vec<Spans> = wrapped.into_iter().map(|line| line.spans).collect();
    if lines.len() > MOST_WRAPPED_LINES {
        lines.truncate(MOST_WRAPPED_LINES);
        lines[MOST_WRAPPED_LINES - 1].push(text::dim("…"));
    }
    lines
}
