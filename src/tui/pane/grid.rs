//! The grid's blocks, with the chosen one marked.

use ratatui::text::{Line, Span};

use super::{View, page};
use crate::source::{count, grouped};
use crate::tui::{text, theme};

/// Up to this many blocks in a line get a box each, with their threads' numbers.
fn has_boxes(view: &View) -> bool {
    let shape = view.cursor.launch().shape;
    shape.rank() == 1 && shape.grid.count() <= (view.width / 13) as u64
}

/// The blocks in one row of the map.
fn row_length(view: &View) -> usize {
    let grid = view.cursor.launch().shape.grid;
    if grid.rank() == 1 {
        1 << (view.width / 2).ilog2()
    } else {
        grid.0[0] as usize
    }
}

pub fn height(view: &View) -> usize {
    if has_boxes(view) {
        4
    } else {
        1 + (view.cursor.launch().shape.grid.count() as usize)
            .div_ceil(row_length(view))
            .min(12)
    }
}

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (shape, chosen) = (
        view.cursor.launch().shape,
        view.cursor.block().index as usize,
    );
    let (blocks, threads) = (shape.grid.count() as usize, shape.block.count() as usize);
    let caption = format!(
        "the grid: {} of {}, {} in all",
        count(blocks as u64, "block"),
        count(threads as u64, "thread"),
        grouped(shape.threads())
    );
    let mut lines = vec![Line::from(text::dim(caption))];
    let style = |block: usize| {
        if block == chosen {
            theme::KEY
        } else {
            theme::DIM
        }
    };
    if has_boxes(view) && height >= 4 {
        let inner = (view.width / blocks - 3).min(16);
        let row = |draw: &dyn Fn(usize) -> String| {
            (0..blocks)
                .map(|block| Span::styled(draw(block) + " ", style(block)))
                .collect::<Line>()
        };
        lines.push(row(&|block| {
            format!(
                "╭{:─<inner$}╮",
                format!("{}block {block} ", if block == chosen { "▶" } else { " " })
            )
        }));
        lines.push(row(&|block| {
            format!(
                "│{:^inner$}│",
                format!("{}–{}", block * threads, (block + 1) * threads - 1)
            )
        }));
        lines.push(row(&|_| format!("╰{}╯", "─".repeat(inner))));
        return lines;
    }
    let length = row_length(view);
    let across = page(length, chosen % length, view.width / 2);
    for row in page(
        blocks.div_ceil(length),
        chosen / length,
        height.saturating_sub(1),
    ) {
        let cells = across
            .clone()
            .map(|x| row * length + x)
            .filter(|&block| block < blocks);
        lines.push(
            cells
                .map(|block| Span::styled(if block == chosen { "■ " } else { "□ " }, style(block)))
                .collect(),
        );
    }
    lines
}
