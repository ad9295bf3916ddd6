//! One sentence on the chosen lane: its values, and what it does or why it is idle.

use std::cmp::Reverse;

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::analysis::idle::why;
use crate::lesson::Pane;
use crate::trace::{Cursor, Ending, LaneState};
use crate::tui::canvas::Drawing;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec::new(Pane::Lane, size, draw);

/// In less room than this, the sentence takes two rows.
const ONE_ROW_WIDTH: usize = 70;
/// What may be lost at the end of a row, where the sentence wraps.
const WRAP_SLACK: usize = 8;
const SEPARATOR: &str = " · ";

fn rows(context: &PaneContext) -> usize {
    if context.width < ONE_ROW_WIDTH { 2 } else { 1 }
}

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::exactly(rows(context))
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let lane = context.player.lane;
    let rows = rows(context);
    let doing = text::with_code(&doing(context), theme::PLAIN);
    let mut spans = vec![
        Span::styled(format!("lane {lane}"), theme::BOLD),
        text::dim(SEPARATOR),
    ];
    let taken = text::width(&spans) + text::width(&doing) + WRAP_SLACK * (rows - 1);
    let room = (context.width * rows).saturating_sub(taken);
    for value in values_within(context.cursor, lane, room) {
        spans.push(text::plain(value));
        spans.push(text::dim(SEPARATOR));
    }
    spans.extend(doing);
    if rows > 1 {
        text::wrap(spans, context.width).into()
    } else {
        vec![text::fit_line(spans, context.width)].into()
    }
}

fn doing(context: &PaneContext) -> String {
    let cursor = context.cursor;
    match cursor.lane(context.player.lane) {
        LaneState::Running => {
            let line = context.player.current_line().map_or(0, |at| at.line);
            format!("runs line {line}")
        }
        LaneState::Idle(idle) => why(cursor, idle),
        LaneState::Ended if cursor.block().ending == Ending::Finished => "has finished".into(),
        LaneState::Absent => "has no thread, and stays off".into(),
        LaneState::Ended | LaneState::Unknown => "is not recorded here".into(),
    }
}

/// The statement that the lane runs, or that made it idle.
fn statement(cursor: &Cursor, lane: usize) -> Option<&str> {
    let site = match cursor.lane(lane) {
        LaneState::Running => cursor.step()?.site,
        LaneState::Idle(idle) => idle.cause,
        _ => return None,
    };
    Some(&cursor.site(site).text)
}

/// As many of the lane's variables as fit in `room`, each as `name = value`, in the order of their declarations.
fn values_within(cursor: &Cursor, lane: usize, mut room: usize) -> Vec<String> {
    let statement = statement(cursor, lane).unwrap_or("");
    let is_named = |name: &str| {
        let mut words = statement.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word == name)
    };
    // Those that the statement names have the first claim to room, and then the newest.
    let mut candidates: Vec<_> = cursor.values(lane).into_iter().enumerate().collect();
    candidates.sort_by_key(|(order, (variable, _))| Reverse((is_named(&variable.name), *order)));

    let mut kept = Vec::new();
    for (order, (variable, bits)) in candidates {
        let value = format!("{} = {}", variable.name, variable.number.show(bits));
        let needed = value.len() + SEPARATOR.chars().count();
        if needed <= room {
            room -= needed;
            kept.push((order, value));
        }
    }
    kept.sort();
    kept.into_iter().map(|(_, value)| value).collect()
}
