//! A block's threads, coloured by warp. Those that do not run the present statement are dots.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::{count, grouped};
use crate::trace::{Mask, first_lanes};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::{LaneColumns, has_lane, warp_digit};
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Block, size, draw)
};

/// The room for a warp's name, and for its name with the numbers of its threads.
const SHORT_LABEL_WIDTH: usize = 11;
const LONG_LABEL_WIDTH: usize = 28;
const ROW_LABEL_WIDTH: usize = 11;
const TILE_LABEL_WIDTH: usize = 3;
/// This many warps get a row each, even where they must be scrolled.
const MOST_UNTILED: usize = 8;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(4, 1 + rows_wanted(context))
}

/// A row for each row of threads, or in a block of one dimension, for each warp.
fn rows_wanted(context: &PaneContext) -> usize {
    let [_, y, z] = context.cursor.launch().shape.block.0;
    let thread_rows = y as usize * z as usize;
    if thread_rows > 1 {
        thread_rows
    } else {
        context.cursor.block().warps.len()
    }
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let cursor = context.cursor;
    let rows = height.saturating_sub(1);
    let masks = cursor.masks_across_block();
    let masks = masks.unwrap_or_else(|| present_masks(context));
    let across = warps_across(context, rows);
    let mut lines = vec![caption(context, &masks, rows, across)];
    if cursor.launch().shape.block.rank() > 1 {
        lines.extend(thread_rows(context, &masks, rows));
    } else if across > 1 {
        lines.extend(tile_rows(context, &masks, across, rows));
    } else {
        for warp in text::viewport(masks.len(), cursor.warp(), rows) {
            lines.push(warp_row(context, warp, masks[warp]));
        }
    }
    lines.into()
}

/// For each warp, the lanes that have a thread.
fn present_masks(context: &PaneContext) -> Vec<Mask> {
    let warps = &context.cursor.block().warps;
    warps
        .iter()
        .map(|threads| first_lanes(threads.len()))
        .collect()
}

/// That the picture is only a part of the block is said at the right, where it is never cut off.
fn caption(context: &PaneContext, masks: &[Mask], rows: usize, across: usize) -> Line<'static> {
    let shape = context.cursor.launch().shape;
    let mut caption = format!(
        "block {}: {} in {}",
        shape.grid.name(context.cursor.block().index),
        count(shape.block.count(), "thread"),
        count(masks.len() as u64, "warp")
    );
    let (shown, all, unit) = if shape.block.rank() > 1 {
        (rows, rows_wanted(context), "rows")
    } else {
        (rows * across, masks.len(), "warps")
    };
    let part = if shown < all {
        format!(" · {shown} of {all} {unit}")
    } else {
        String::new()
    };
    let room = context.width.saturating_sub(part.chars().count());
    if let Some(at) = context.player.current_line()
        && masks != present_masks(context)
    {
        let running = grouped(masks.iter().map(|mask| u64::from(mask.count_ones())).sum());
        let in_full = format!(", of which {running} run line {}", at.line);
        if caption.len() + in_full.len() <= room {
            caption += &in_full;
        } else {
            caption += &format!(", {running} on line {}", at.line);
        }
    }
    let width = room.min(caption.len());
    let mut line = text::fit_line([text::dim(caption)], width);
    line.push_span(text::dim(part));
    line
}

/// A block of many warps is drawn as tiles of them, where a row for each would not fit.
fn warps_across(context: &PaneContext, rows: usize) -> usize {
    let warps = context.cursor.block().warps.len();
    if warps <= rows.max(MOST_UNTILED) {
        return 1;
    }
    let tile_width = TILE_LABEL_WIDTH + LaneColumns::paired(context.warp_size()).width();
    (context.width / tile_width).max(1)
}

fn warp_row(context: &PaneContext, warp: usize, mask: Mask) -> Line<'static> {
    let threads = &context.cursor.block().warps[warp];
    let is_chosen = warp == context.cursor.warp();
    let name = format!("{} warp {warp:<2}", text::pointer(is_chosen));
    let mut label = vec![Span::styled(name, theme::bold_or_dim(is_chosen))];
    let mut label_width = SHORT_LABEL_WIDTH;
    if context.width >= LONG_LABEL_WIDTH + context.warp_size() {
        let last = threads[threads.len() - 1];
        label.push(text::dim(format!(" threads {}–{last}", threads[0])));
        label_width = LONG_LABEL_WIDTH;
    }
    let room = context.width.saturating_sub(label_width);
    let mut columns = LaneColumns::within(room, context.warp_size());
    if context.is_enlarged {
        columns = columns.enlarged_to(room);
    }
    let mut line = text::fit_line(label, label_width);
    line.extend(columns.squares(mask, first_lanes(threads.len()), theme::warp(warp)));
    line
}

fn tile_rows(context: &PaneContext, masks: &[Mask], across: usize, rows: usize) -> Lines {
    let chosen = context.cursor.warp();
    let present = present_masks(context);
    let columns = LaneColumns::paired(context.warp_size());
    let mut lines = Vec::new();
    for row in text::viewport(masks.len().div_ceil(across), chosen / across, rows) {
        let mut line = Line::default();
        for warp in row * across..masks.len().min((row + 1) * across) {
            let number = format!("{warp:>TILE_LABEL_WIDTH$}");
            line.push_span(Span::styled(number, theme::key_or_dim(warp == chosen)));
            // Each row starts one colour on, so that a tile differs from the one above it.
            let style = theme::warp(warp + row);
            line.extend(columns.squares(masks[warp], present[warp], style));
        }
        lines.push(line);
    }
    lines
}

/// A block of two or three dimensions, laid out as it is indexed.
fn thread_rows(context: &PaneContext, masks: &[Mask], rows: usize) -> Lines {
    let block = context.cursor.launch().shape.block;
    let row_length = block.0[0] as usize;
    let cells = thread_cells(context, masks);
    let all_rows: Vec<&[Span]> = cells.chunks(row_length).collect();
    let chosen_row = context.cursor.threads()[0] as usize / row_length;
    let mut lines = Vec::new();
    for row in text::viewport(all_rows.len(), chosen_row, rows) {
        let [_, y, z] = block.locate((row * row_length) as u64);
        let label = if block.rank() == 3 {
            format!("z {z:<2} y {y:<3} ")
        } else {
            format!("y {y:<3} ")
        };
        let spans = text::prefixed(text::dim(label), all_rows[row].iter().cloned());
        lines.push(text::fit_line(spans, context.width));
    }
    lines
}

/// For each thread, the digit of its warp, or a dot if it is not running.
fn thread_cells(context: &PaneContext, masks: &[Mask]) -> Spans {
    let cursor = context.cursor;
    let block = cursor.launch().shape.block;
    let room = context.width.saturating_sub(ROW_LABEL_WIDTH);
    let pitch = (room / block.0[0] as usize).clamp(2, 3 * context.magnification() - 1);
    let mut cells = vec![text::blank(pitch); block.count() as usize];
    for (warp, threads) in cursor.block().warps.iter().enumerate() {
        let style = theme::warp(warp).patch(theme::bold_if(warp == cursor.warp()));
        for (lane, &thread) in threads.iter().enumerate() {
            let is_running = has_lane(masks[warp], lane);
            let symbol = if is_running { warp_digit(warp) } else { '·' };
            // Where there is room, a running thread is a bar, and the digit is left to its warp's first.
            let mark = if pitch > 2 && is_running && lane > 0 {
                "▇".repeat(pitch - 1)
            } else {
                format!("{symbol:^width$}", width = pitch - 1)
            };
            cells[thread as usize] = Span::styled(mark + " ", style);
        }
    }
    cells
}
