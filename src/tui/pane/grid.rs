//! The grid's blocks, with the chosen one marked.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::{count, grouped};
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Grid, size, draw)
};

const BOX_ROWS: usize = 3;
/// A box's two sides and the gap after it.
const BOX_FRAME_WIDTH: usize = 3;
const LEAST_BOX_WIDTH: usize = 13;
const MOST_BOX_WIDTH: usize = 19;
const MOST_MAP_ROWS: usize = 12;
const MAP_CELL_WIDTH: usize = 2;

fn size(context: &PaneContext) -> SizeHint {
    let rows = if has_room_for_boxes(context) {
        BOX_ROWS
    } else {
        map_rows(context).min(MOST_MAP_ROWS)
    };
    SizeHint::between(3, 1 + rows)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let shape = context.cursor.launch().shape;
    let caption = format!(
        "the grid: {} of {}, {} in all",
        count(shape.grid.count(), "block"),
        count(shape.block.count(), "thread"),
        grouped(shape.threads())
    );
    let rows = height.saturating_sub(1);
    let mut lines = vec![Line::from(text::dim(caption))];
    if has_room_for_boxes(context) && rows >= BOX_ROWS {
        lines.extend(boxes(context));
    } else {
        lines.extend(map(context, rows));
    }
    lines.into()
}

fn block_count(context: &PaneContext) -> usize {
    context.cursor.launch().shape.grid.count() as usize
}

fn has_room_for_boxes(context: &PaneContext) -> bool {
    let is_flat = context.cursor.launch().shape.rank() == 1;
    is_flat && block_count(context) <= context.width / LEAST_BOX_WIDTH
}

/// A box for each block, with the numbers of its threads.
fn boxes(context: &PaneContext) -> Lines {
    let threads = context.cursor.launch().shape.block.count() as usize;
    let widest = MOST_BOX_WIDTH * context.magnification();
    let inner = (context.width / block_count(context)).min(widest) - BOX_FRAME_WIDTH;
    let mut top = Line::default();
    let mut middle = Line::default();
    let mut bottom = Line::default();
    for block in 0..block_count(context) {
        let is_chosen = block as u64 == context.cursor.block().index;
        let style = theme::key_or_dim(is_chosen);
        let name = format!("{}block {block} ", text::pointer(is_chosen));
        let range = format!("{}–{}", block * threads, (block + 1) * threads - 1);
        top.push_span(Span::styled(format!("╭{name:─<inner$}╮ "), style));
        middle.push_span(Span::styled(format!("│{range:^inner$}│ "), style));
        bottom.push_span(Span::styled(format!("╰{}╯ ", "─".repeat(inner)), style));
    }
    vec![top, middle, bottom]
}

/// A grid of one dimension is folded at a power of two, so that a block's number can be read off its place.
fn map_row_length(context: &PaneContext) -> usize {
    let grid = context.cursor.launch().shape.grid;
    if grid.rank() == 1 {
        1 << (context.width / MAP_CELL_WIDTH).ilog2()
    } else {
        grid.0[0] as usize
    }
}

fn map_rows(context: &PaneContext) -> usize {
    block_count(context).div_ceil(map_row_length(context))
}

/// A square for each block that is near the chosen one.
fn map(context: &PaneContext, rows: usize) -> Lines {
    let chosen = context.cursor.block().index as usize;
    let length = map_row_length(context);
    let columns = text::viewport(length, chosen % length, context.width / MAP_CELL_WIDTH);
    let across = length.min(block_count(context));
    let pitch = (context.width / across).clamp(MAP_CELL_WIDTH, 3 * context.magnification() - 1);
    let square = |block: usize| {
        let is_chosen = block == chosen;
        let mark = match (pitch, is_chosen) {
            (MAP_CELL_WIDTH, true) => "■".into(),
            (MAP_CELL_WIDTH, false) => "□".into(),
            (_, true) => "▇".repeat(pitch - 1),
            (_, false) => "▄".repeat(pitch - 1),
        };
        Span::styled(mark + " ", theme::key_or_dim(is_chosen))
    };
    let mut lines = Vec::new();
    for row in text::viewport(map_rows(context), chosen / length, rows) {
        let first = row * length + columns.start;
        let end = (row * length + columns.end).min(block_count(context));
        lines.push((first..end).map(square).collect());
    }
    lines
}
