//! The panes. Each turns the trace into lines of a given width and height, and knows nothing of the terminal.

mod block;
mod grid;
mod lane;
mod launch;
pub mod notices;
pub mod sheet;
mod source;
mod timeline;
mod warps;

use std::ops::Range;

use ratatui::text::Line;

use super::lanes::Columns;
use super::scope::Scope;
use crate::lesson::Pane;
use crate::trace::Cursor;

pub struct View<'a> {
    scope: &'a Scope,
    cursor: &'a Cursor,
    width: usize,
    columns: Columns,
}

impl<'a> View<'a> {
    /// `code` is the length of the longest line that will be shown.
    pub fn new(scope: &'a Scope, width: usize, code: usize) -> View<'a> {
        let columns = Columns::beside_code(
            width,
            scope.cursor.launch().warp_size as usize,
            code + source::gutter(&scope.listing) + 1,
        );
        View { scope, cursor: &scope.cursor, width, columns }
    }

    /// The least and the most rows that a pane can use.
    pub fn heights(&self, pane: Pane) -> (usize, usize) {
        let (least, most) = match pane {
            Pane::Launch => (3, 3),
            Pane::Grid => (3, grid::height(self)),
            Pane::Block => (4, block::height(self)),
            Pane::Warps => (4, self.cursor.block().warps.len() + 1),
            Pane::Source => (5, source::height(self)),
            Pane::Timeline => (if self.scope.listing.rows.len() > 10 { 5 } else { 3 }, self.cursor.len() + 1),
            Pane::Lane => (1, 1),
        };
        (least.min(most), most)
    }

    pub fn lines(&self, pane: Pane, height: usize) -> Vec<Line<'static>> {
        match pane {
            Pane::Launch => launch::lines(self),
            Pane::Grid => grid::lines(self, height),
            Pane::Block => block::lines(self, height),
            Pane::Warps => warps::lines(self, height),
            Pane::Source => source::lines(self, height),
            Pane::Timeline => timeline::lines(self, height),
            Pane::Lane => vec![lane::line(self)],
        }
    }

    /// The chosen lane, if the screen says anything about it.
    fn chosen(&self) -> Option<usize> {
        self.scope.panes.contains(&Pane::Lane).then_some(self.scope.lane)
    }
}

/// The page of `size` items, out of `count`, that holds `chosen`.
fn page(count: usize, chosen: usize, size: usize) -> Range<usize> {
    let first = (chosen / size.max(1) * size).min(count.saturating_sub(size));
    first..count.min(first + size)
}
