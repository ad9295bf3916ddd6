//! Arranges a viewer's panes: in one column, in two on a wide screen, or once for each of two runs.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Viewer, runnable};
use crate::lesson::Pane;
use crate::trace::Cursor;
use crate::tui::canvas::{Canvas, split_columns, split_rows};
use crate::tui::pane::{self, PaneContext};
use crate::tui::player::{Player, statement_at};
use crate::tui::text::{self, Lines};
use crate::tui::theme;

/// From this width there is room for a second column of panes.
const TWO_COLUMNS_WIDTH: u16 = 170;
const COLUMN_GAP: u16 = 3;
/// Beside a view that has the source go those of these that it lacks, as many as there is room for.
const EXTRA_PANES: [Pane; 5] = [
    Pane::Grid,
    Pane::Block,
    Pane::Stack,
    Pane::Variables,
    Pane::Memory,
];
const EXTRA_PANES_WIDTH: u16 = 72;
const ROWS_PER_EXTRA_PANE: u16 = 8;
/// Beside a view that lacks the source go these.
const SOURCE_PANES: [Pane; 2] = [Pane::Source, Pane::Timeline];
const SOURCE_PANES_WIDTH: u16 = 90;
/// What is worth showing in a few rows under the editor.
const BRIEF_PANES: [Pane; 2] = [Pane::Timeline, Pane::Totals];
const VERSUS_GAP: u16 = 2;
/// Two runs are compared this far, since it is done for every frame.
const MOST_STEPS_COMPARED: usize = 20_000;

#[derive(Clone, Copy)]
pub struct DrawOptions {
    /// For a projector: large lanes, and nothing beside them.
    pub is_presenting: bool,
    /// Says where two runs first differ. A lesson's step leaves that to its own text.
    pub tells_difference: bool,
}

impl Viewer {
    pub fn draw(&self, options: DrawOptions, mut area: Rect, canvas: &mut Canvas) {
        let width = usize::from(area.width);
        if let Some(paths) = self.player.runnable_paths() {
            let height = usize::from(area.height / 3);
            area = canvas.draw_at_top(area, runnable::draw(&self.player, paths, width, height));
        }
        let Some(other) = &self.versus else {
            let mut context = self.context(&self.player, area);
            if options.is_presenting {
                context = context.projected();
            }
            pane::draw_column(&context, &self.panes, area, canvas);
            return;
        };
        if options.tells_difference {
            area = canvas.draw_at_top(area, vec![difference(self.cursor(), &other.cursor)]);
        }
        self.draw_side_by_side(other, area, canvas);
    }

    /// Like [`Self::draw`], but a wide screen also shows what the view leaves out.
    pub fn draw_with_extras(&self, options: DrawOptions, mut area: Rect, canvas: &mut Canvas) {
        if area.width >= TWO_COLUMNS_WIDTH && self.versus.is_none() && !options.is_presenting {
            area = self.draw_second_column(area, canvas);
        }
        self.draw(options, area, canvas);
    }

    /// For an area that is too low for the view.
    pub fn draw_briefly(&self, area: Rect, canvas: &mut Canvas) {
        let context = self.context(&self.player, area);
        pane::draw_column(&context, &BRIEF_PANES, area, canvas);
    }

    fn context<'a>(&self, player: &'a Player, area: Rect) -> PaneContext<'a> {
        PaneContext::new(player, pane::neighbours(&self.panes), area.width.into())
    }

    /// Gives the room that is left for the view itself.
    fn draw_second_column(&self, area: Rect, canvas: &mut Canvas) -> Rect {
        let split = |width: u16| split_columns(area, area.width - width - COLUMN_GAP, COLUMN_GAP);
        if self.shows(Pane::Source) {
            let (main, side) = split(EXTRA_PANES_WIDTH);
            let extras: Vec<Pane> = EXTRA_PANES
                .into_iter()
                .filter(|&pane| !self.shows(pane))
                .take(usize::from(area.height / ROWS_PER_EXTRA_PANE))
                .collect();
            let context = self.context(&self.player, side).without_code();
            pane::draw_column(&context, &extras, side, canvas);
            return main;
        }
        // The source says nothing of the timetable's cycles.
        if self.steps_in_time() {
            return area;
        }
        let (main, side) = split(SOURCE_PANES_WIDTH);
        let context = self.context(&self.player, side);
        pane::draw_column(&context, &SOURCE_PANES, side, canvas);
        main
    }

    fn draw_side_by_side(&self, other: &Player, area: Rect, canvas: &mut Canvas) {
        let width = (area.width - VERSUS_GAP) / 2;
        let (left, mut right) = split_columns(area, width, VERSUS_GAP);
        right.width = width;
        let own_label = self.label(&self.player, width.into());
        let other_label = self.label(other, width.into());
        let label_rows = own_label.len().max(other_label.len());
        for (player, label, half) in [(&self.player, own_label, left), (other, other_label, right)]
        {
            canvas.draw(half, label);
            let (_, below) = split_rows(half, label_rows);
            pane::draw_column(&self.context(player, half), &self.panes, below, canvas);
        }
    }

    /// Says where one of the two runs comes from.
    fn label(&self, player: &Player, width: usize) -> Lines {
        let mut label = player.cursor.trace.origin.label_within(width);
        // Only the run from before an edit has no job, since its text is gone.
        if player.job.is_none() && self.player.job.is_some() {
            label += " · before the edit";
        }
        text::wrap(vec![text::styled(label, theme::KEY)], width)
    }
}

/// Says where two runs of one warp first part.
fn difference(own: &Cursor, other: &Cursor) -> Line<'static> {
    let mask_at = |cursor: &Cursor, position: usize| cursor.step_at(position).map(|step| step.mask);
    let differs = |&position: &usize| {
        statement_at(own, position) != statement_at(other, position)
            || mask_at(own, position) != mask_at(other, position)
    };
    let compared = own.len().max(other.len()).min(MOST_STEPS_COMPARED);
    if let Some(position) = (0..compared).find(differs) {
        let step = position + 1;
        let sentence = format!("This warp's two runs first differ at its step {step}.");
        return Line::styled(sentence, theme::WAITING);
    }
    if own.len() > MOST_STEPS_COMPARED {
        text::dim("This warp's two runs start alike.").into()
    } else {
        text::dim("This warp has the same statements and masks in both.").into()
    }
}
