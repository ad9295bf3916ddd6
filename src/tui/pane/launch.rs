//! The launch as it is written, with its grid and block pointed out.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::{count, printable};
use crate::tui::canvas::Drawing;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec::new(Pane::Launch, size, draw);

fn size(_context: &PaneContext) -> SizeHint {
    SizeHint::exactly(3)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let launch = context.cursor.launch();
    let grid = launch.shape.grid.to_string();
    let block = launch.shape.block.to_string();
    let written = printable(&launch.text);
    let (kernel, rest) = written.split_once("<<<").unwrap_or((&written, ""));
    let (sizes, arguments) = rest.split_once(">>>").unwrap_or((rest, ""));
    // A third size, of shared memory, may follow the two.
    let other_sizes = sizes
        .strip_prefix(&format!("{grid}, {block}"))
        .unwrap_or("");

    let opening = Span::styled(format!("{kernel}<<<"), theme::BOLD);
    let to_grid = " ".repeat(opening.width());
    let grid_to_block = " ".repeat(grid.len() + 1);
    let notation = [
        opening,
        Span::styled(grid, theme::WAITING.patch(theme::BOLD)),
        Span::raw(", "),
        Span::styled(block, theme::KEY),
        Span::styled(format!("{other_sizes}>>>"), theme::BOLD),
        text::dim(arguments),
    ];
    let threads = count(launch.shape.block.count(), "thread");
    let blocks = count(launch.shape.grid.count(), "block");
    let block_callout = Line::from(vec![
        Span::styled(format!("{to_grid}│{grid_to_block}"), theme::WAITING),
        Span::styled(format!("╰ {threads} in each block"), theme::RUNNING),
    ]);
    let grid_callout = Line::styled(format!("{to_grid}╰ {blocks} in the grid"), theme::WAITING);
    vec![
        text::fit_line(notation, context.width),
        block_callout,
        grid_callout,
    ]
    .into()
}
