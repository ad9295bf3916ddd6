//! The multiprocessors, with the blocks that are resident, queued and done at one time.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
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
const WIDE: usize = 100;
const MOST_LISTED_WHEN_WIDE: usize = 16;
const MOST_MAP_ROWS: usize = 4;
const MOST_SLOTS: usize = 64;
/// The blocks that are queued, and those that are done.
const FOOT_SHELVES: usize = 2;
/// A block that is drawn as a tile needs this much room for its number.
const LEAST_TILE_WIDTH: usize = 7;
/// From this width even a tile of one row is drawn as a bar.
const BAR_TILE_WIDTH: usize = 10;
const USUAL_TILE_WIDTH: usize = 16;

fn size(context: &PaneContext) -> SizeHint {
    let timetable = context.player.timetable();
    let multiprocessors = timetable.map_or(1, |table| table.multiprocessors as usize);
    let shelves = listed(context, multiprocessors) + FOOT_SHELVES;
    let tallest = shelf_rows(4 * context.magnification() - 1);
    let map = map_rows(context, multiprocessors) * context.magnification();
    SizeHint::between(4, 1 + map + shelves * tallest).growing(Growth::TwoThirds)
}

/// How many multiprocessors have their blocks shown.
fn listed(context: &PaneContext, multiprocessors: usize) -> usize {
    if context.width > WIDE && !context.is_enlarged {
        multiprocessors.min(MOST_LISTED_WHEN_WIDE)
    } else {
        multiprocessors.min(MOST_LISTED)
    }
}

/// Tall tiles have a blank row above them.
fn shelf_rows(tile_rows: usize) -> usize {
    tile_rows + usize::from(tile_rows > 1)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let Some(table) = context.player.timetable() else {
        return context.no_timetable("multiprocessors");
    };
    let now = context.player.time();
    let resident = resident_blocks(table, now);
    let slots = slot_count(table);
    let listed = listed(context, resident.len());

    let mut lines = vec![context.caption(caption(table, now))];
    lines.extend(map(context, &resident, slots));
    let room = height.saturating_sub(lines.len());
    let tiles = Tiles::fitting(context, slots, room / (listed + FOOT_SHELVES));
    // On a wide screen where the blocks are small, any spare rows list more multiprocessors.
    let listed = if tiles.rows == 1 && listed > MOST_LISTED {
        room
    } else {
        listed
    };
    for (index, blocks) in resident.iter().enumerate().take(listed) {
        lines.extend(tiles.shelf(&format!("SM {index}"), blocks, slots, resident_glyph));
    }
    lines.truncate(height.saturating_sub(FOOT_SHELVES * shelf_rows(tiles.rows)));

    // No row has room for more blocks than this.
    let most = context.width / 2;
    match queued(context, table, now, most) {
        Some(blocks) => lines.extend(tiles.loose("queued", &blocks, Glyph::WAITING)),
        None => {
            let words = format!(
                "not recorded past block {}",
                grouped(table.stays.len() as u64)
            );
            lines.extend(tiles.padded(row(context, "queued", vec![text::dim(words)])));
        }
    }
    let done = table.stays.iter().filter(|stay| stay.end <= now);
    let done: Vec<u64> = done.map(|stay| stay.block).take(most).collect();
    lines.extend(tiles.loose("done", &done, Glyph::new('░', theme::DIM)));
    lines.into()
}

fn resident_glyph(block: u64) -> Glyph {
    Glyph::new('█', theme::warp(block as usize))
}

/// How large a block is drawn.
struct Tiles<'a> {
    context: &'a PaneContext<'a>,
    /// With the gap after it.
    width: usize,
    rows: usize,
}

impl<'a> Tiles<'a> {
    /// For shelves of `slots` blocks, each of which may take `room` rows.
    fn fitting(context: &'a PaneContext<'a>, slots: usize, room: usize) -> Tiles<'a> {
        let widest = map_width(context) / slots;
        let rows = if widest < LEAST_TILE_WIDTH {
            1
        } else {
            room.saturating_sub(1).max(1)
        };
        let width = widest.min((3 * rows + 3).max(USUAL_TILE_WIDTH));
        Tiles {
            context,
            width,
            rows,
        }
    }

    /// Blocks that are on no multiprocessor.
    fn loose(&self, label: &str, blocks: &[u64], glyph: Glyph) -> Lines {
        if self.rows > 1 {
            let shown = blocks.len().min(map_width(self.context) / self.width);
            let more = if shown < blocks.len() { "…" } else { "" };
            return self.shelf(&format!("{label}{more}"), blocks, shown, |_| glyph);
        }
        let numbers: String = blocks.iter().map(|block| format!("{block} ")).collect();
        vec![row(
            self.context,
            label,
            vec![Span::styled(numbers, glyph.style)],
        )]
    }

    fn shelf(
        &self,
        label: &str,
        blocks: &[u64],
        slots: usize,
        glyph_of: impl Fn(u64) -> Glyph,
    ) -> Lines {
        if self.rows == 1 && self.width < BAR_TILE_WIDTH {
            return vec![row(self.context, label, slot_cells(blocks, slots))];
        }
        let inner = self.width - 2;
        let mut lines = vec![Line::default(); shelf_rows(self.rows) - self.rows];
        for y in 0..self.rows {
            let is_middle = y == (self.rows - 1) / 2;
            let slice = |slot: usize| {
                let Some(&block) = blocks.get(slot) else {
                    return text::dim("·".repeat(inner) + "  ");
                };
                let glyph = glyph_of(block);
                let number = if is_middle {
                    format!(" {block} ")
                } else {
                    String::new()
                };
                let margin = inner.saturating_sub(number.len());
                // A full block would run into the row above.
                let symbol = if self.rows == 1 { '▇' } else { glyph.symbol };
                let side = |columns: usize| symbol.to_string().repeat(columns);
                let slice = format!("{}{number}{}  ", side(margin / 2), side(margin.div_ceil(2)));
                Span::styled(slice, glyph.style.patch(theme::BOLD))
            };
            let label = if is_middle { label } else { "" };
            lines.push(row(self.context, label, (0..slots).map(slice).collect()));
        }
        lines
    }

    /// One line in the room of a shelf.
    fn padded(&self, line: Line<'static>) -> Lines {
        let mut lines = vec![Line::default(); shelf_rows(self.rows)];
        lines[shelf_rows(self.rows) / 2] = line;
        lines
    }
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

/// How many blocks a multiprocessor can hold, or where that is unknown, the most that any ever does.
fn slot_count(table: &Timetable) -> usize {
    let slots = match &table.room {
        Some((blocks, _)) => *blocks as usize,
        None => most_resident(table),
    };
    slots.clamp(1, MOST_SLOTS)
}

fn most_resident(table: &Timetable) -> usize {
    let mut changes = Vec::new();
    for stay in &table.stays {
        changes.extend([
            (stay.multiprocessor, stay.start, 1),
            (stay.multiprocessor, stay.end, -1),
        ]);
    }
    changes.sort_unstable();
    let mut resident: isize = 0;
    let mut most = 0;
    for (_, _, change) in changes {
        resident += change;
        most = most.max(resident);
    }
    most as usize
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
    let storeys = context.magnification();
    let gauge = |blocks: &Vec<u64>, storey: usize| {
        let above_floor = (blocks.len() * storeys).saturating_sub(storey * slots);
        let glyph = if above_floor == 0 && storey > 0 {
            Glyph::BLANK
        } else if above_floor == 0 {
            Glyph::DOT
        } else if above_floor > slots {
            Glyph::RUNNING
        } else {
            Glyph::new(text::level(above_floor, slots), theme::RUNNING)
        };
        glyph.span()
    };
    let rows = map_rows(context, resident.len());
    let mut label = format!("{} SMs", resident.len());
    let mut lines = Vec::new();
    for part in resident.chunks(map_width(context)).take(rows) {
        for storey in (0..storeys).rev() {
            let gauges = part.iter().map(|blocks| gauge(blocks, storey));
            lines.push(row(context, &label, gauges.collect()));
            label.clear();
        }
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

/// The first `most` of the blocks that have not started. `None` if the record does not tell.
fn queued(context: &PaneContext, table: &Timetable, now: u64, most: usize) -> Option<Vec<u64>> {
    let blocks = context.cursor.launch().shape.grid.count();
    let recorded = table.stays.len() as u64;
    // Blocks start in order, so those past the record are surely still queued only while its last one is, or
    // if the model stopped with that one unfinished.
    let last = table.stays.last();
    let is_rest_queued = last.is_some_and(|last| last.start >= now || last.end == u64::MAX);
    if recorded != blocks && !is_rest_queued {
        return None;
    }
    let not_started = table.stays.iter().filter(|stay| stay.start > now);
    let queued = not_started.map(|stay| stay.block).chain(recorded..blocks);
    Some(queued.take(most).collect())
}
