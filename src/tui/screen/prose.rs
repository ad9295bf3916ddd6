//! What the text of a lesson's step and of an exercise have in common.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::lesson::Step;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;
use crate::tui::ui::Ui;

/// Prose is hard to read in longer lines than this.
const MOST_WIDTH: usize = 100;
/// In fewer rows than this, a large title would take room that the picture needs.
const BANNER_HEIGHT: u16 = 38;

pub fn width(body: Rect) -> usize {
    usize::from(body.width).min(MOST_WIDTH)
}

/// The step's title, with `aside` at the right.
pub fn heading(step: &Step, aside: Spans, width: usize) -> Line<'static> {
    let title = text::styled(&step.title, theme::BOLD);
    text::spread(vec![title], aside, width).into()
}

/// The step's title in large letters, for a presenter who has the room.
pub fn banner(step: &Step, ui: &Ui, body: Rect) -> Option<Lines> {
    if !ui.is_presenting || ui.is_ascii || ui.is_exporting || body.height < BANNER_HEIGHT {
        return None;
    }
    text::banner(
        &step.title.replace('`', ""),
        theme::PLAIN,
        body.width.into(),
    )
}
