//! The launch, with its parameters named.

use ratatui::text::{Line, Span};

use super::View;
use crate::source::{count, printable};
use crate::tui::{text, theme};

pub fn lines(view: &View) -> Vec<Line<'static>> {
    let launch = view.cursor.launch();
    let whole = printable(&launch.text);
    let (name, rest) = whole.split_once("<<<").unwrap_or((&whole, ""));
    let arguments = rest
        .split_once(">>>")
        .map_or("", |(_, arguments)| arguments);
    let (grid, block) = (
        launch.shape.grid.to_string(),
        launch.shape.block.to_string(),
    );
    let extra = rest
        .split(">>>")
        .next()
        .and_then(|inside| inside.strip_prefix(&format!("{grid}, {block}")))
        .unwrap_or("");
    let first = [
        Span::styled(format!("{name}<<<"), theme::BOLD),
        Span::styled(grid.clone(), theme::WAITING.patch(theme::BOLD)),
        Span::raw(", "),
        Span::styled(block, theme::KEY),
        Span::styled(format!("{extra}>>>"), theme::BOLD),
        text::dim(arguments),
    ];
    let to_grid = " ".repeat(first[0].width());
    let to_block = format!("{to_grid}│{}", " ".repeat(grid.len() + 1));
    vec![
        text::fit(first, view.width).into(),
        Line::from(vec![
            Span::styled(to_block, theme::WAITING),
            Span::styled(
                format!(
                    "╰ {} in each block",
                    count(launch.shape.block.count(), "thread")
                ),
                theme::RUNNING,
            ),
        ]),
        Line::styled(
            format!(
                "{to_grid}╰ {} in the grid",
                count(launch.shape.grid.count(), "block")
            ),
            theme::WAITING,
        ),
    ]
}
