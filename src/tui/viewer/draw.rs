//! Arranges a viewer's panes: in one column, in two on a wide screen, or once for each of two runs.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Viewer, runnable};
use crate::lesson::Pane;
use crate::picture::Medium;
use crate::trace::Cursor;
use crate::tui::canvas::{Canvas, split_columns, split_rows};
use crate::tui::lanes::LaneColumns;
use crate::tui::pane::{self, PaneContext};
use crate::tui::player::{Player, statement_at};
use crate::tui::text::{self, Lines};
use crate::tui::{theme, view};

/// From this width there is room for a second column of panes.
const TWO_COLUMNS_WIDTH: u16 = 146;
const COLUMN_GAP: u16 = 3;
/// The second column takes this much of the width.
const SIDE_PERCENT: u32 = 42;
/// What fills the room that a view leaves, the most wanted first, each with the rows that make it worth showing.
const EXTRA_PANES: [(Pane, usize); 6] = [
    (Pane::Data, 9),
    (Pane::Variables, 5),
    (Pane::Memory, 6),
    (Pane::Block, 5),
    (Pane::Stack, 5),
    (Pane::Grid, 4),
];
/// A view that lacks the source gets these first.
const SOURCE_PANES: [(Pane, usize); 2] = [(Pane::Source, 8), (Pane::Timeline, 5)];
/// With fewer rows than this, the data view is all picture, and its heading has the statement that runs.
const PICTURE_AND_SOURCE_ROWS: u16 = 26;
const LEAST_ROWS_UNDER_PICTURE: usize = 10;
/// What is worth showing in a few rows under the editor.
const BRIEF_PANES: [Pane; 2] = [Pane::Timeline, Pane::Totals];
const VERSUS_GAP: u16 = 2;
const SIDE_BY_SIDE_WIDTH: u16 = 56;
/// Two runs are compared this far, since it is done for every frame.
const MOST_STEPS_COMPARED: usize = 20_000;

#[derive(Clone, Copy)]
pub struct DrawOptions {
    /// The room goes to making the panes large, and not to more of them.
    pub is_enlarged: bool,
    /// Says where two runs first differ. A lesson's step leaves that to its own text.
    pub tells_difference: bool,
    pub medium: Medium,
}

impl Viewer {
    pub fn draw(&self, options: DrawOptions, area: Rect, canvas: &mut Canvas) {
        self.has_extra_picture.set(false);
        let mut area = self.draw_runnable(area, canvas);
        let Some(other) = &self.versus else {
            let context = column_context(&self.player, &self.panes, options, area);
            pane::draw_column(&context, &self.panes, area, canvas);
            return;
        };
        if options.tells_difference {
            area = canvas.draw_at_top(area, vec![difference(self.cursor(), &other.cursor)]);
        }
        self.draw_side_by_side(other, options, area, canvas);
    }

    /// Like [`Self::draw`], but the room that the view leaves goes to what it leaves out.
    pub fn draw_with_extras(&self, options: DrawOptions, area: Rect, canvas: &mut Canvas) {
        if self.versus.is_some() || self.steps_in_time() {
            self.draw(options, area, canvas);
            return;
        }
        let mut area = self.draw_runnable(area, canvas);
        if self.view() == Some(view::showing(Pane::Findings)) {
            let context = column_context(&self.player, &self.panes, options, area);
            let first = self.scroll.get().unwrap_or(0);
            self.scroll.set(pane::draw_scrolling(
                &context,
                &self.panes,
                first,
                area,
                canvas,
            ));
            if self.can_scroll() {
                return;
            }
        }
        let mut main = self.panes.clone();
        let mut side = Vec::new();
        if self.shows(Pane::Data) && area.height < PICTURE_AND_SOURCE_ROWS {
            main.retain(|&pane| pane != Pane::Source);
        } else if !options.is_enlarged {
            if area.width >= TWO_COLUMNS_WIDTH {
                if self.shows(Pane::Data) {
                    area = self.draw_picture_on_top(options, area, canvas);
                    main.retain(|&pane| pane != Pane::Data);
                }
                (area, side) = self.draw_second_column(options, area, canvas);
            }
            // The picture has a use for all the rows of its column.
            if !main.contains(&Pane::Data) {
                self.fill(&mut main, &[&side[..], &self.panes].concat(), options, area);
            }
        }
        let has_picture = main.iter().chain(&side).any(|&pane| pane == Pane::Data);
        self.has_extra_picture.set(has_picture);
        let mut context = column_context(&self.player, &main, options, area);
        // Extra panes have only the rows that the view's own leave.
        let own_panes = main.iter().filter(|&&pane| self.shows(pane)).count();
        if own_panes < main.len() {
            context.leading_panes = own_panes;
        }
        pane::draw_column(&context, &main, area, canvas);
    }

    /// `None` unless one run's lanes stand beside its code.
    pub fn lane_columns(&self, options: DrawOptions, area: Rect) -> Option<LaneColumns> {
        let has_lanes = self.shows(Pane::Source) || self.shows(Pane::Timeline);
        let context = column_context(&self.player, &self.panes, options, area);
        (has_lanes && self.versus.is_none()).then_some(context.columns)
    }

    /// For an area that is too low for the view.
    pub fn draw_briefly(&self, options: DrawOptions, area: Rect, canvas: &mut Canvas) {
        let context = column_context(&self.player, &self.panes, options, area);
        pane::draw_column(&context, &BRIEF_PANES, area, canvas);
    }

    /// Gives the room that is left below the paths, if the learner is playing scheduler.
    fn draw_runnable(&self, area: Rect, canvas: &mut Canvas) -> Rect {
        let Some(paths) = self.player.runnable_paths() else {
            return area;
        };
        let height = usize::from(area.height / 3);
        canvas.draw_at_top(
            area,
            runnable::draw(&self.player, paths, area.width.into(), height),
        )
    }

    /// Across the whole width. Gives the room that is left below it.
    fn draw_picture_on_top(&self, options: DrawOptions, area: Rect, canvas: &mut Canvas) -> Rect {
        let (room, _) = split_rows(
            area,
            usize::from(area.height).saturating_sub(LEAST_ROWS_UNDER_PICTURE),
        );
        let context = column_context(&self.player, &[Pane::Data], options, room);
        pane::draw_column(&context, &[Pane::Data], room, canvas);
        let (_, below) = split_rows(area, pane::comfortable_rows(&context, &[Pane::Data]));
        below
    }

    /// Gives the room that is left for the view itself, and the panes that it drew.
    fn draw_second_column(
        &self,
        options: DrawOptions,
        area: Rect,
        canvas: &mut Canvas,
    ) -> (Rect, Vec<Pane>) {
        let side_width = (u32::from(area.width) * SIDE_PERCENT / 100) as u16;
        let (main, side) = split_columns(area, area.width - side_width - COLUMN_GAP, COLUMN_GAP);
        let mut panes = Vec::new();
        // The source is too wide for this column, and goes under the view.
        let elsewhere = [&self.panes[..], &SOURCE_PANES.map(|(pane, _)| pane)].concat();
        self.fill(&mut panes, &elsewhere, options, side);
        let mut context = column_context(&self.player, &panes, options, side).without_code();
        context.neighbours.describe_lane = true;
        context.height = context.height * 3 / 4;
        pane::draw_column(&context, &panes, side, canvas);
        (main, panes)
    }

    /// Adds extra panes to a column for as long as it has rows to spare.
    fn fill(&self, column: &mut Vec<Pane>, elsewhere: &[Pane], options: DrawOptions, area: Rect) {
        let mut context = column_context(&self.player, column, options, area);
        context.height = context.height * 3 / 4;
        for (extra, least_rows) in SOURCE_PANES.into_iter().chain(EXTRA_PANES) {
            let is_shown = column.contains(&extra) || elsewhere.contains(&extra);
            let spare =
                usize::from(area.height).saturating_sub(pane::comfortable_rows(&context, column));
            if !is_shown && spare > least_rows && self.can_add(extra) {
                column.push(extra);
            }
        }
    }

    /// An extra pane is not worth its room if it can only say that it was not recorded.
    fn can_add(&self, extra: Pane) -> bool {
        match extra {
            Pane::Data => self.player.simulated_job().is_some(),
            Pane::Timeline => !self.shows(Pane::Source),
            _ => {
                self.cursor().block().detail.is_some()
                    || pane::specs(&[extra]).all(|spec| !spec.needs_simulator)
            }
        }
    }

    fn draw_side_by_side(
        &self,
        other: &Player,
        options: DrawOptions,
        area: Rect,
        canvas: &mut Canvas,
    ) {
        let (left, right) = halves(area);
        let width = left.width;
        // A lesson's text speaks of left and right, even where the two are stacked.
        let sides = if left.y == right.y {
            ["", ""]
        } else {
            ["left: ", "right: "]
        };
        let own_label = self.label(sides[0], &self.player, width.into());
        let other_label = self.label(sides[1], other, width.into());
        let label_rows = own_label.len().max(other_label.len());
        for (player, label, half) in [(&self.player, own_label, left), (other, other_label, right)]
        {
            canvas.draw(half, label);
            let (_, below) = split_rows(half, label_rows);
            let context = column_context(player, &self.panes, options, below);
            pane::draw_column(&context, &self.panes, below, canvas);
        }
    }

    /// Says where one of the two runs comes from.
    fn label(&self, side: &str, player: &Player, width: usize) -> Lines {
        let mut label = side.to_string() + &player.cursor.trace.origin.label_within(width);
        // Only the run from before an edit has no job, since its text is gone.
        if player.job.is_none() && self.player.job.is_some() {
            label += " · before the edit";
        }
        text::wrap(vec![text::styled(label, theme::KEY)], width)
    }
}

/// The rooms of two runs: side by side, or on a page for a phone, one above the other.
fn halves(area: Rect) -> (Rect, Rect) {
    if area.width < SIDE_BY_SIDE_WIDTH {
        let (upper, rest) = split_rows(area, usize::from(area.height / 2).saturating_sub(1));
        return (upper, split_rows(rest, 1).1);
    }
    let width = (area.width - VERSUS_GAP) / 2;
    let (left, right) = split_columns(area, width, VERSUS_GAP);
    (left, Rect { width, ..right })
}

/// `panes` are those on the screen.
fn column_context<'a>(
    player: &'a Player,
    panes: &[Pane],
    options: DrawOptions,
    area: Rect,
) -> PaneContext<'a> {
    let mut context = PaneContext::new(player, pane::neighbours(panes), area.as_size());
    context.medium = options.medium;
    if options.is_enlarged {
        context.enlarged()
    } else {
        context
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
