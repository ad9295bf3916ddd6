//! The multiprocessors, with the blocks that are resident, queued and done at one time.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::{count, grouped};
use crate::trace::Timetable;
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::player::StepUnit;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::Time,
    ..PaneSpec::new(Pane::Machine, size, draw)
};

const LABEL_WIDTH: usize = 8;
/// This many multiprocessors get a row each. If there are more, all are also drawn as a map.
const MOST_LISTED: usize = 4;
/// A screen that is wider than this is usually tall enough to list more.
const WIDE: usize = 120;
const MOST_LISTED_WHEN_WIDE: usize = 16;
const MOST_MAP_ROWS: usize = 4;
const MOST_SLOTS: usize = 64;
/// The blocks that are queued, and those that are done.
const FOOT_ROWS: usize = 2;

fn size(context: &PaneContext) -> SizeHint {
    let timetable = context.player.timetable();
    let multiprocessors = timetable.map_or(1, |table| table.multiprocessors as usize);
    let most_listed = if context.width > WIDE {
        MOST_LISTED_WHEN_WIDE
    } else {
        MOST_LISTED
    };
    let rows = map_rows(context, multiprocessors) + multiprocessors.min(most_listed);
    SizeHint::between(4, 1 + rows + FOOT_ROWS)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let Some(table) = context.player.timetable() else {
        return context.no_timetable("multiprocessors");
    };
    let now = context.player.time();
    let resident = resident_blocks(table, now);
    let slots = slot_count(table, &resident);

    let mut body = map(context, &resident, slots);
    for (index, blocks) in resident.iter().enumerate().take(height) {
        body.push(row(
            context,
            &format!("SM {index}"),
            slot_cells(blocks, slots),
        ));
    }
    body.truncate(height.saturating_sub(1 + FOOT_ROWS));

    let done = table.stays.iter().filter(|stay| stay.end <= now);
    let done = numbers(context, done.map(|stay| stay.block));
    let mut lines = vec![context.caption(caption(table, now))];
    lines.extend(body);
    lines.push(row(context, "queued", vec![queued(context, table, now)]));
    lines.push(row(context, "done", vec![text::dim(done)]));
    lines.into()
}

/// Only the latency model knows what limits a multiprocessor. A timetable without that is a device's.
fn caption(table: &Timetable, now: u64) -> String {
    let now = grouped(now);
    match &table.room {
        Some((blocks, limit)) => {
            let blocks = count(*blocks, "block");
            format!("model cycle {now} · each SM holds {blocks}, limited by {limit}")
        }
        None => format!("{now} ns by the device's own clock, with probes"),
    }
}

/// For each multiprocessor, the blocks that it holds.
fn resident_blocks(table: &Timetable, now: u64) -> Vec<Vec<u64>> {
    let mut resident = vec![Vec::new(); table.multiprocessors as usize];
    for stay in &table.stays {
        if (stay.start..stay.end).contains(&now)
            && let Some(blocks) = resident.get_mut(stay.multiprocessor as usize)
        {
            blocks.push(stay.block);
        }
    }
    resident
}

/// How many blocks a multiprocessor can hold, or where that is unknown, the most that any does.
fn slot_count(table: &Timetable, resident: &[Vec<u64>]) -> usize {
    let slots = match &table.room {
        Some((blocks, _)) => *blocks as usize,
        None => resident.iter().map(Vec::len).max().unwrap_or(0),
    };
    slots.clamp(1, MOST_SLOTS)
}

fn row(context: &PaneContext, label: &str, cells: Spans) -> Line<'static> {
    let label = text::dim(format!("{label:<LABEL_WIDTH$}"));
    text::fit_line(text::prefixed(label, cells), context.width)
}

fn map_width(context: &PaneContext) -> usize {
    context.width.saturating_sub(LABEL_WIDTH).max(1)
}

fn map_rows(context: &PaneContext, multiprocessors: usize) -> usize {
    if multiprocessors <= MOST_LISTED {
        return 0;
    }
    multiprocessors
        .div_ceil(map_width(context))
        .min(MOST_MAP_ROWS)
}

/// A column for each multiprocessor, as high as it is full.
fn map(context: &PaneContext, resident: &[Vec<u64>], slots: usize) -> Lines {
    let gauge = |blocks: &Vec<u64>| {
        if blocks.is_empty() {
            Glyph::DOT.span()
        } else {
            Glyph::new(text::level(blocks.len(), slots), theme::RUNNING).span()
        }
    };
    let rows = map_rows(context, resident.len());
    let mut label = format!("{} SMs", resident.len());
    let mut lines = Vec::new();
    for part in resident.chunks(map_width(context)).take(rows) {
        lines.push(row(context, &label, part.iter().map(gauge).collect()));
        label.clear();
    }
    lines
}

fn slot_cells(blocks: &[u64], slots: usize) -> Spans {
    let cell = |slot: usize| match blocks.get(slot) {
        Some(&block) => {
            let style = theme::warp(block as usize).patch(theme::BOLD);
            Span::styled(format!("[{block:>2}] "), style)
        }
        None => text::dim("[  ] "),
    };
    (0..slots).map(cell).collect()
}

fn queued(context: &PaneContext, table: &Timetable, now: u64) -> Span<'static> {
    let blocks = context.cursor.launch().shape.grid.count();
    let recorded = table.stays.len() as u64;
    // Blocks start in order, so those past the record are surely still queued only while its last one is, or
    // if the model stopped with that one unfinished.
    let last = table.stays.last();
    let is_rest_queued = last.is_some_and(|last| last.start >= now || last.end == u64::MAX);
    if recorded != blocks && !is_rest_queued {
        return text::dim(format!("not recorded past block {}", grouped(recorded)));
    }
    let not_started = table.stays.iter().filter(|stay| stay.start > now);
    let queued = not_started.map(|stay| stay.block).chain(recorded..blocks);
    Span::styled(numbers(context, queued), theme::WAITING)
}

/// Enough of `blocks` to fill a row.
fn numbers(context: &PaneContext, blocks: impl Iterator<Item = u64>) -> String {
    let most_that_fit = context.width / 2;
    blocks
        .take(most_that_fit)
        .map(|block| format!("{block} "))
        .collect()
}
