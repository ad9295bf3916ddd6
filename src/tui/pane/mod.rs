//! The panes. Each turns the trace into lines of a given width and height, and knows nothing of the terminal.

mod barrier;
mod block;
mod buffers;
mod cost;
mod grid;
mod instructions;
mod lane;
mod launch;
mod machine;
mod memory;
pub mod notices;
pub mod offer;
mod report;
mod scheduler;
mod source;
mod stack;
mod timeline;
mod timing;
mod values;
mod warps;

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::keys::Action;
use super::lanes::Columns;
use super::scope::Scope;
use super::text;
use crate::lesson::Pane;
use crate::trace::Cursor;

type Lines = Vec<Line<'static>>;

#[derive(Clone, Copy)]
pub struct View<'a> {
    scope: &'a Scope,
    cursor: &'a Cursor,
    width: usize,
    columns: Columns,
    /// For a projector.
    is_large: bool,
}

impl<'a> View<'a> {
    pub fn new(scope: &'a Scope, width: usize, is_large: bool) -> View<'a> {
        let code = scope.listing.widest + source::gutter(&scope.listing) + 1;
        View {
            scope,
            cursor: &scope.cursor,
            width,
            columns: Columns::beside_code(
                width,
                scope.cursor.launch().warp_size as usize,
                code,
                is_large,
            ),
            is_large,
        }
    }

    /// For a column that has no code to line up with.
    pub fn beside(mut self) -> View<'a> {
        self.columns = Columns::within(
            self.width.saturating_sub(38).min(32),
            self.cursor.launch().warp_size as usize,
        );
        self.columns.left = self.width.saturating_sub(self.columns.width() + 8).min(30);
        self
    }

    /// The least and the most rows that a pane can use. They stay the same from step to step, so that nothing jumps.
    pub fn heights(&self, pane: Pane) -> (usize, usize) {
        let (least, most) = match pane {
            Pane::Launch => (3, 3),
            Pane::Grid => (3, grid::height(self)),
            Pane::Block => (4, block::height(self)),
            Pane::Warps => (3, self.cursor.block().warps.len() + 1),
            Pane::Source => (
                if self.is_source_first() { 6 } else { 4 },
                source::height(self),
            ),
            Pane::Timeline | Pane::Formed => (
                if self.scope.listing.rows.len() > 10 {
                    4
                } else {
                    3
                },
                self.cursor.len() + 1,
            ),
            Pane::Lane => (lane::height(self), lane::height(self)),
            Pane::Instructions => (6, self.cursor.launch().listing.len() + 2),
            Pane::Stack => (5, 8),
            Pane::Barrier => (2, barrier::height(self)),
            Pane::Machine => (4, machine::height(self)),
            Pane::Scheduler => (5, scheduler::height(self)),
            Pane::Memory => (5, 14),
            Pane::Buffers => (2, self.cursor.launch().arrays.len() + 1),
            Pane::Shuffle => (
                values::shuffle_height(self),
                2 * values::shuffle_height(self),
            ),
            Pane::Variables => (3, values::height(self)),
            Pane::Heat => (6, cost::height(self)),
            Pane::Timing => (self.scope.timings.len() + 1, self.scope.timings.len() + 1),
            Pane::Ptx => (6, 60),
            Pane::Results | Pane::Findings | Pane::Output | Pane::Totals => {
                (2, self.lines(pane, 200).len())
            }
        };
        (least.min(most), most)
    }

    pub fn lines(&self, pane: Pane, height: usize) -> Lines {
        match pane {
            Pane::Launch => launch::lines(self),
            Pane::Grid => grid::lines(self, height),
            Pane::Block => block::lines(self, height),
            Pane::Warps => warps::lines(self, height),
            Pane::Source => source::lines(self, height),
            Pane::Timeline | Pane::Formed => timeline::lines(self, height),
            Pane::Lane => lane::lines(self),
            Pane::Instructions => instructions::lines(self, height),
            Pane::Stack => stack::lines(self, height),
            Pane::Barrier => barrier::lines(self, height),
            Pane::Machine => machine::lines(self, height),
            Pane::Scheduler => scheduler::lines(self, height),
            Pane::Memory => memory::lines(self, height),
            Pane::Buffers => buffers::lines(self, height),
            Pane::Shuffle => values::shuffle(self, height),
            Pane::Variables => values::variables(self, height),
            Pane::Heat => cost::heat(self, height),
            Pane::Totals => cost::totals(self),
            Pane::Timing => timing::bars(self),
            Pane::Ptx => timing::ptx(self, height),
            Pane::Results => report::results(self),
            Pane::Findings => report::findings(self, height),
            Pane::Output => report::output(self, height),
        }
    }

    /// What a click does, at places that count from the pane's corner.
    pub fn targets(&self, pane: Pane, height: usize) -> Vec<(Rect, Action)> {
        let lanes = self.columns.places().map(|(lane, x, pitch)| {
            (
                Rect::new(x as u16, 0, pitch as u16, height as u16),
                Action::ChooseLane(lane),
            )
        });
        match pane {
            Pane::Source => source::breakpoints(self, height)
                .into_iter()
                .chain(lanes)
                .collect(),
            Pane::Timeline | Pane::Stack => lanes.collect(),
            Pane::Findings => vec![(
                Rect::new(0, 0, self.width as u16, height as u16),
                Action::Finding(1),
            )],
            _ => Vec::new(),
        }
    }

    /// Whether the source is the picture, and not only the place in it.
    pub fn is_source_first(&self) -> bool {
        !self
            .scope
            .panes()
            .iter()
            .any(|pane| matches!(pane, Pane::Warps | Pane::Memory | Pane::Variables))
    }

    /// The chosen lane, if the screen says anything about it.
    fn chosen(&self) -> Option<usize> {
        self.scope
            .panes()
            .contains(&Pane::Lane)
            .then_some(self.scope.lane)
    }

    fn caption(&self, words: impl Into<String>) -> Line<'static> {
        text::fit([text::dim(words)], self.width).into()
    }

    fn lacks_timetable(&self, what: &str) -> Lines {
        let is_coming = self.scope.job.is_some()
            && self.cursor.trace.origin.is_simulated()
            && self.scope.timetable().is_none();
        if is_coming {
            vec![self.caption(format!("{what}: the latency model has not run yet"))]
        } else {
            self.not_recorded(what)
        }
    }

    /// Stands in for a pane whose stream the trace lacks.
    fn not_recorded(&self, what: &str) -> Lines {
        vec![self.caption(format!(
            "{what}: not recorded{}",
            if self.cursor.trace.origin.is_simulated() {
                ""
            } else {
                ", since probes log only masks"
            }
        ))]
    }
}

/// The page of `size` items, out of `count`, that holds `chosen`.
pub fn page(count: usize, chosen: usize, size: usize) -> Range<usize> {
    let first = (chosen / size.max(1) * size).min(count.saturating_sub(size));
    first..count.min(first + size)
}
