//! The source, with each lane drawn on the line where its program counter is.

mod occupants;
mod rows;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::tui::action::Action;
use crate::tui::canvas::Drawing;
use crate::tui::lanes::LaneRow;
use crate::tui::player::Listing;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;
use occupants::Occupants;
use rows::WrappedRow;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Source, size, draw)
};

/// The room before the lanes that their heading needs, beside the file's name.
const HEADING_WIDTH: usize = 25;

fn size(context: &PaneContext) -> SizeHint {
    let most = 1 + rows::full_height(context);
    if context.neighbours.has_main_picture {
        SizeHint::between(4, most).growing(Growth::TwoThirds)
    } else {
        SizeHint::between(6, most).growing(Growth::Double)
    }
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let listing = &context.player.listing;
    let occupants = Occupants::of(context);
    let shown = rows::fitting(context, &occupants.rows(), height.saturating_sub(1));
    let current = context
        .cursor
        .step()
        .map(|step| listing.index_of(step.site));
    let top = shown.first().map(|row| row.index);
    let mut drawing = Drawing::from(vec![heading(context, current.or(top))]);
    let mut previous = None;
    for row in shown {
        let index = row.index;
        let marker = if current == Some(index) {
            Marker::Current
        } else if previous.is_some_and(|previous| has_gap_between(listing, previous, index)) {
            Marker::AfterGap
        } else {
            Marker::None
        };
        let lines = row_lines(context, row, marker, &occupants);
        if listing.rows[index].has_statement {
            let y = drawing.lines.len() as u16;
            let code = Rect::new(0, y, context.columns.left as u16, lines.len() as u16);
            drawing.add_target(code, Action::ToggleBreakpoint(Some(listing.rows[index].at)));
        }
        drawing.lines.extend(lines);
        previous = Some(index);
    }
    context.with_lane_targets(drawing, height)
}

/// Names the file that `row` is in, and numbers the lanes.
fn heading(context: &PaneContext, row: Option<usize>) -> Line<'static> {
    let file = row.map_or(0, |row| context.player.listing.rows[row].at.file);
    let name = text::file_name(&context.cursor.trace.files[file as usize].name);
    let has_room = context.columns.left >= HEADING_WIDTH;
    context.columns.line(LaneRow {
        start: vec![text::dim(name)],
        label: vec![text::dim(if has_room { "PC of lane" } else { "" })],
        lanes: context.columns.ruler(context.highlighted_lane()),
        ..LaneRow::default()
    })
}

/// Whether any source lies between two rows that are shown one after the other.
fn has_gap_between(listing: &Listing, above: usize, below: usize) -> bool {
    let line = |row: usize| listing.rows[row].at.line;
    above + 1 != below || line(above).abs_diff(line(below)) > 1
}

/// What stands at the very left of a row.
#[derive(Clone, Copy, PartialEq)]
enum Marker {
    None,
    Current,
    AfterGap,
}

fn gutter(context: &PaneContext, index: usize, marker: Marker) -> Spans {
    let player = context.player;
    let row = &player.listing.rows[index];
    let style = theme::key_or_dim(marker == Marker::Current);
    let symbol = match marker {
        Marker::None => " ",
        Marker::Current => "▶",
        Marker::AfterGap => "┆",
    };
    let symbol = Span::styled(symbol, style);
    if !row.starts_line() {
        return text::fit([symbol], player.listing.gutter_width());
    }
    let breakpoint = if player.breakpoints.contains(&row.at) {
        Span::styled("●", theme::ERROR)
    } else {
        text::blank(1)
    };
    let digits = player.listing.digits;
    let number = Span::styled(format!("{:>digits$} ", row.at.line), style);
    vec![symbol, breakpoint, number]
}

fn row_lines(
    context: &PaneContext,
    row: WrappedRow,
    marker: Marker,
    occupants: &Occupants,
) -> Lines {
    let emphasis = theme::bold_if(marker == Marker::Current);
    let lanes = occupants.lanes_on(row.index);
    let mut lines = Vec::new();
    for (order, code) in row.code.into_iter().enumerate() {
        let mut start = if order == 0 {
            gutter(context, row.index, marker)
        } else {
            vec![text::blank(context.player.listing.gutter_width())]
        };
        start.extend(code.into_iter().map(|span| span.patch_style(emphasis)));

        let line = if order == row.lanes_line {
            context.columns.line(LaneRow {
                start,
                label: Vec::new(),
                lanes: lanes.cells.clone(),
                trailer: lanes.word.clone(),
            })
        } else {
            text::fit_line(start, context.width)
        };
        lines.push(line);
    }
    lines
}
