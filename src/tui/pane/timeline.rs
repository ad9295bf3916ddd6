//! The warp's active mask against time, the newest step lowest.

use crossterm::event::KeyCode;
use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::count;
use crate::trace::{Ending, Step, of_lane};
use crate::tui::action::Action;
use crate::tui::binding::{KeyBinding, VIEWING};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::{Glyph, LaneRow, NARROW_WIDTH, warp_digit};
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    bindings: &[KeyBinding {
        contexts: VIEWING,
        label: "#",
        hint: "",
        help: "show masks in hex too",
        keys: &[(KeyCode::Char('#'), TOGGLE_HEX)],
    }],
    heightens_below: Some(0),
    ..PaneSpec::new(Pane::Timeline, size, draw)
};

const TOGGLE_HEX: Action = Action::Adjust {
    change: |player| player.shows_hex = !player.shows_hex,
    reveals: None,
};

/// Beside a listing of more rows than this, which would take all the spare ones, the timeline asks for one more.
const LONG_LISTING: usize = 10;
/// The room before the lanes that the title needs.
const TITLE_WIDTH: usize = 32;

pub fn size(context: &PaneContext) -> SizeHint {
    let is_long = context.player.listing.rows.len() > LONG_LISTING;
    let least = if is_long { 4 } else { 3 };
    SizeHint::between(least, context.cursor.len() + 1).growing(Growth::Leftovers)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    context.with_lane_targets(lines(context, height), height)
}

pub fn lines(context: &PaneContext, height: usize) -> Lines {
    let cursor = context.cursor;
    let first = (cursor.position() + 1).saturating_sub(height);
    let mut lines = Vec::new();
    for position in first..=cursor.position() {
        let title = if position == first {
            title(context)
        } else {
            ""
        };
        lines.push(match cursor.step_at(position) {
            Some(step) => step_row(context, position, step, title),
            None => end_row(context, title),
        });
    }
    lines
}

fn title(context: &PaneContext) -> &'static str {
    if context.columns.left < TITLE_WIDTH {
        ""
    } else if context.cursor.block().formed.is_some() {
        "which warp it came from"
    } else {
        "active mask, over time"
    }
}

fn step_row(context: &PaneContext, position: usize, step: &Step, title: &str) -> Line<'static> {
    let cursor = context.cursor;
    let start = if context.player.shows_hex {
        let digits = context.warp_size().div_ceil(4);
        format!("0x{:0digits$x}", step.mask)
    } else {
        title.to_string()
    };
    let is_current = position == cursor.position();
    let pointer = if is_current { "▶ " } else { "" };
    let label = format!("{pointer}line {}", context.line_of(step.site));
    let tally = format!("{:>2}/{}", step.mask.count_ones(), context.warp_size());
    let tally_style = if step.mask == cursor.present() {
        theme::DIM
    } else {
        theme::WAITING
    };
    context.columns.line(LaneRow {
        start: vec![text::dim(start)],
        label: vec![Span::styled(label, theme::key_or_dim(is_current))],
        lanes: lanes(context, position, step),
        trailer: Span::styled(tally, tally_style),
    })
}

fn lanes(context: &PaneContext, position: usize, step: &Step) -> Spans {
    let cursor = context.cursor;
    let formed = cursor.block().formed.as_ref();
    let Some(threads) = formed.and_then(|steps| steps.get(position)) else {
        let chosen = context.highlighted_lane();
        return context.columns.mask(step.mask, cursor.present(), chosen);
    };
    context.columns.cells(|lane| {
        let Some(thread) = of_lane(threads, step.mask, lane) else {
            return Glyph::DOT;
        };
        let home_warp = thread as usize / context.warp_size();
        Glyph::new(
            warp_digit(home_warp),
            theme::warp(home_warp).patch(theme::BOLD),
        )
    })
}

fn end_row(context: &PaneContext, title: &str) -> Line<'static> {
    let steps = count(context.cursor.len() as u64, "step");
    let ending = match context.cursor.block().ending {
        Ending::Finished => text::dim(format!("the warp ends, after {steps}")),
        Ending::Stopped => text::dim("the run stopped here"),
        Ending::Cut => text::dim("not recorded past here"),
    };
    if context.width < NARROW_WIDTH {
        return text::fit_line([Span::styled("▶ ", theme::KEY), ending], context.width);
    }
    context.columns.line(LaneRow {
        start: vec![text::dim(title)],
        label: vec![Span::styled("▶ end", theme::KEY)],
        lanes: vec![ending],
        ..LaneRow::default()
    })
}
