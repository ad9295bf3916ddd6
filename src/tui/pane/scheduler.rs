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
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::Time,
    ..PaneSpec::new(Pane::Scheduler, size, draw)
};

const LABEL_WIDTH: usize = 8;
const MOST_CYCLES_PER_COLUMN: u64 = 16;
const MOST_BAND_ROWS: usize = 8;
/// A few warps have taller bands, up to about this many rows in all.
const USUAL_ROWS: usize = 12;
const WIDEST_PITCH: u64 = 3;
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
        Some(table) => {
            let bands = table.warps.len().min(MOST_WARPS) + 1;
            let band_rows = if context.is_enlarged {
                MOST_BAND_ROWS
            } else {
                (USUAL_ROWS / bands).clamp(1, MOST_BAND_ROWS / 2)
            };
            SizeHint::between(5, 1 + bands * band_rows)
        }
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

    // Each warp has a band, and so has the multiprocessor.
    let band_rows = (height.saturating_sub(1) / (table.warps.len() + 1)).max(1);

    let mut lines = vec![heading(&axis, context.width)];
    for warp in warps.iter().take(height.saturating_sub(OTHER_ROWS)) {
        let name = format!("b{} w{}", warp.block, warp.warp);
        let name = Span::styled(name, theme::warp(warp.block as usize));
        let glyphs: Vec<Glyph> = axis
            .spans()
            .map(|cycles| glyph(activity_during(warp, cycles)))
            .collect();
        lines.extend(band(name, &glyphs, axis.pitch, band_rows));
    }
    let busy = |cycles: Range<u64>| {
        let modelled = cycles.start..cycles.end.min(table.length);
        let issuing = modelled
            .filter(|&cycle| is_any_issuing(&warps, cycle))
            .count();
        Glyph::new(
            text::level(issuing, axis.cycles_per_column as usize),
            theme::REJOIN,
        )
    };
    let glyphs: Vec<Glyph> = axis.spans().map(busy).collect();
    lines.extend(band(text::dim("SM busy"), &glyphs, axis.pitch, band_rows));
    lines.into()
}

/// A labelled row of glyphs, drawn `rows` high. Only a full glyph grows, so that work stands out from waiting.
fn band(label: Span<'static>, glyphs: &[Glyph], pitch: usize, rows: usize) -> Lines {
    let filled_rows = if rows > 2 { rows - 1 } else { rows };
    let mut lines = vec![Line::default(); rows - filled_rows];
    for above_floor in (0..filled_rows).rev() {
        let label = (above_floor == 0).then(|| label.clone());
        let mut line = text::fit_line(label, LABEL_WIDTH);
        for glyph in glyphs {
            let is_full = matches!(glyph.symbol, '█' | '▇');
            let symbol = match (is_full, above_floor) {
                (true, _) if filled_rows > 1 && above_floor + 1 < rows => '█',
                (true, _) => '▇',
                (false, 0) => glyph.symbol,
                (false, _) => ' ',
            };
            line.push_span(Span::styled(symbol.to_string().repeat(pitch), glyph.style));
        }
        lines.push(line);
    }
    lines
}

/// The columns of the chart. It scrolls once the run has filled it.
struct TimeAxis {
    cycles_per_column: u64,
    /// How many times each column is repeated, where the run is short and the room wide.
    pitch: usize,
    /// Counted from the start of the run.
    columns: Range<u64>,
}

impl TimeAxis {
    fn ending_at(now: u64, run_length: u64, room: u64) -> TimeAxis {
        let cycles_per_column = run_length.div_ceil(room).clamp(1, MOST_CYCLES_PER_COLUMN);
        let end = now.div_ceil(cycles_per_column);
        TimeAxis {
            cycles_per_column,
            pitch: (room / run_length.max(1)).clamp(1, WIDEST_PITCH) as usize,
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

fn heading(axis: &TimeAxis, width: usize) -> Line<'static> {
    let title = match axis.pitch {
        1 => format!("SM 0, model cycles, {} a column", axis.cycles_per_column),
        pitch => format!("SM 0, model cycles, {pitch} columns each"),
    };
    let title = text::dim(title);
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
        Activity::Ready => Glyph::new('▄', theme::WAITING),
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
