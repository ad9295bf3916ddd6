//! What the text of a lesson's step and of an exercise have in common.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::lesson::Step;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

/// Prose is hard to read in longer lines than this.
const MOST_WIDTH: usize = 100;

pub fn width(body: Rect) -> usize {
    usize::from(body.width).min(MOST_WIDTH)
}

/// The step's title, with `aside` at the right.
pub fn heading(step: &Step, aside: Spans, width: usize) -> Line<'static> {
    let title = text::styled(&step.title, theme::BOLD);
    text::spread(vec![title], aside, width).into()
}
