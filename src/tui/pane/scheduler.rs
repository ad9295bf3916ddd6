//! The warps of one multiprocessor against time, in the latency model.

use std::ops::Range;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::trace::{Activity, WarpTimes};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::player::StepUnit;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::Time,
    ..PaneSpec::new(Pane::Scheduler, size, draw)
};

const LABEL_WIDTH: usize = 8;
const MOST_CYCLES_PER_COLUMN: u64 = 16;
const MOST_WARPS: usize = 64;
/// The heading, and the row that says how busy the multiprocessor is.
const OTHER_ROWS: usize = 2;
const LEGEND: [(Activity, &str); 4] = [
    (Activity::Issuing, "issues"),
    (Activity::Ready, "ready"),
    (Activity::Stalled, "stalled"),
    (Activity::Waiting, "barrier"),
];

fn size(context: &PaneContext) -> SizeHint {
    match context.player.timetable() {
        None => SizeHint::exactly(0),
        Some(table) if table.warps.is_empty() => SizeHint::exactly(1),
        Some(table) => SizeHint::between(5, table.warps.len().min(MOST_WARPS) + OTHER_ROWS),
    }
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let timetable = context.player.timetable();
    let Some(table) = timetable.filter(|table| !table.warps.is_empty()) else {
        return context.no_timetable("the warp scheduler");
    };
    let now = context.player.time();
    let room = context.width.saturating_sub(LABEL_WIDTH).max(1) as u64;
    let axis = TimeAxis::ending_at(now, table.length, room);
    let warps: Vec<&WarpTimes> = table
        .warps
        .iter()
        .filter(|warp| is_resident_between(warp, axis.first_cycle(), now))
        .collect();

    let mut lines = vec![heading(axis.cycles_per_column, context.width)];
    for warp in warps.iter().take(height.saturating_sub(OTHER_ROWS)) {
        let name = format!("b{} w{}", warp.block, warp.warp);
        let name = Span::styled(name, theme::warp(warp.block as usize));
        let mut line = text::fit_line([name], LABEL_WIDTH);
        line.extend(
            axis.spans()
                .map(|cycles| glyph(activity_during(warp, cycles)).span()),
        );
        lines.push(line);
    }
    let mut busy = text::fit_line([text::dim("SM busy")], LABEL_WIDTH);
    for cycles in axis.spans() {
        let modelled = cycles.start..cycles.end.min(table.length);
        let issuing = modelled
            .filter(|&cycle| is_any_issuing(&warps, cycle))
            .count();
        let level = text::level(issuing, axis.cycles_per_column as usize);
        busy.push_span(Glyph::new(level, theme::REJOIN).span());
    }
    lines.push(busy);
    lines.into()
}

/// The columns of the chart. It scrolls once the run has filled it.
struct TimeAxis {
    cycles_per_column: u64,
    /// Counted from the start of the run.
    columns: Range<u64>,
}

impl TimeAxis {
    fn ending_at(now: u64, run_length: u64, room: u64) -> TimeAxis {
        let cycles_per_column = run_length.div_ceil(room).clamp(1, MOST_CYCLES_PER_COLUMN);
        let end = now.div_ceil(cycles_per_column);
        TimeAxis {
            cycles_per_column,
            columns: end.saturating_sub(room)..end.max(1),
        }
    }

    fn first_cycle(&self) -> u64 {
        self.columns.start * self.cycles_per_column
    }

    /// The cycles of each column.
    fn spans(&self) -> impl Iterator<Item = Range<u64>> {
        let scale = self.cycles_per_column;
        let columns = self.columns.clone();
        columns.map(move |column| column * scale..(column + 1) * scale)
    }
}

fn heading(cycles_per_column: u64, width: usize) -> Line<'static> {
    let title = text::dim(format!("SM 0, model cycles, {cycles_per_column} a column"));
    let mut legend = Vec::new();
    for (activity, word) in LEGEND {
        legend.push(glyph(activity).span());
        legend.push(text::dim(format!(" {word}  ")));
    }
    text::spread(vec![title], legend, width).into()
}

fn glyph(activity: Activity) -> Glyph {
    match activity {
        Activity::Issuing => Glyph::RUNNING,
        Activity::Ready => Glyph::WAITING,
        Activity::Stalled => Glyph::new('╌', theme::DIM),
        Activity::Waiting => Glyph::BLOCKED,
        Activity::Gone => Glyph::BLANK,
    }
}

fn is_resident_between(warp: &WarpTimes, first_cycle: u64, last_cycle: u64) -> bool {
    let has_started = matches!(warp.states.first(), Some(&(start, _)) if start <= last_cycle);
    let was_gone = matches!(warp.states.last(), Some(&(end, Activity::Gone)) if end <= first_cycle);
    has_started && !was_gone
}

fn is_any_issuing(warps: &[&WarpTimes], cycle: u64) -> bool {
    warps
        .iter()
        .any(|warp| warp.at(cycle) == Some(Activity::Issuing))
}

/// What a warp does first in some cycles, except that an issue shows however short it is.
fn activity_during(warp: &WarpTimes, cycles: Range<u64>) -> Activity {
    let next = warp
        .states
        .partition_point(|&(from, _)| from <= cycles.start);
    let end = warp.states.partition_point(|&(from, _)| from < cycles.end);
    let states = &warp.states[next.saturating_sub(1)..end];
    if states
        .iter()
        .any(|&(_, activity)| activity == Activity::Issuing)
    {
        return Activity::Issuing;
    }
    states
        .first()
        .map_or(Activity::Gone, |&(_, activity)| activity)
}
