//! Draws a workbench: the run under its notices, and the editor while it is open.

use ratatui::layout::{Rect, Size};
use ratatui::text::Line;

use super::Workbench;
use super::editor::Editor;
use super::notices::{MOST_ERROR_ROWS, RunNotices, error_lines};
use crate::lesson::Pane;
use crate::tui::canvas::{Canvas, split_columns, split_rows};
use crate::tui::lanes::LaneColumns;
use crate::tui::text::Lines;
use crate::tui::ui::Ui;
use crate::tui::viewer::DrawOptions;
use crate::tui::{theme, view};

/// From this width the run goes beside the editor, and not under it.
const SIDE_BY_SIDE_WIDTH: u16 = 140;
const LARGE_LESSON_WIDTH: u16 = 90;
const EDITOR_WIDTH_PERCENT: usize = 45;
const EDITOR_GAP: u16 = 2;
/// The rows that the whole view needs, and those that a summary of it does.
const VIEW_ROWS: u16 = 14;
const SUMMARY_ROWS: u16 = 4;

impl Workbench {
    /// Whether it takes the whole body of the screen, and leaves none for a lesson's text.
    pub fn fills_body(&self) -> bool {
        self.is_exploring || self.is_editing()
    }

    pub fn draw(&self, ui: &Ui, area: Rect, canvas: &mut Canvas) {
        let notices = |room: Size| self.notices(ui, room.width.into());
        self.draw_with_notices(ui, MOST_ERROR_ROWS, notices, area, canvas);
    }

    /// Like [`Self::draw`], with other lines above the run. The editor leaves `notice_rows` for them.
    pub fn draw_with_notices(
        &self,
        ui: &Ui,
        notice_rows: usize,
        notices: impl Fn(Size) -> Lines,
        mut area: Rect,
        canvas: &mut Canvas,
    ) {
        if let Some(editor) = &self.editor {
            area = draw_editor(editor, notice_rows, area, canvas);
        }
        area = canvas.draw_at_top(area, notices(area.as_size()));
        let Some(viewer) = &self.viewer else { return };
        if !self.is_editing() {
            viewer.draw_with_extras(self.draw_options(ui, area), area, canvas);
        } else if area.height >= VIEW_ROWS {
            viewer.draw(self.draw_options(ui, area), area, canvas);
        } else if area.height >= SUMMARY_ROWS {
            viewer.draw_briefly(self.draw_options(ui, area), area, canvas);
        }
    }

    /// The panes alone, to go under a lesson's text.
    pub fn draw_panes(&self, ui: &Ui, area: Rect, canvas: &mut Canvas) {
        if let Some(viewer) = &self.viewer {
            viewer.draw(self.draw_options(ui, area), area, canvas);
        }
    }

    /// Where the panes will have their lanes, in an area this wide.
    pub fn lane_columns(&self, ui: &Ui, area: Rect) -> Option<LaneColumns> {
        self.viewer
            .as_ref()?
            .lane_columns(self.draw_options(ui, area), area)
    }

    /// Empty if the text runs.
    pub fn error_lines(&self, width: usize) -> Lines {
        let lines = self.error.as_ref().map(|error| error_lines(error, width));
        lines.unwrap_or_default()
    }

    /// More panes than a lesson asks for could give away an answer, so its own grow.
    fn draw_options(&self, ui: &Ui, area: Rect) -> DrawOptions {
        DrawOptions {
            is_enlarged: ui.is_presenting
                || (!self.fills_body() && area.width >= LARGE_LESSON_WIDTH),
            medium: ui.medium,
            tells_difference: self.is_exploring,
        }
    }

    /// Why the text does not run, or else what there is to know about the run.
    fn notices(&self, ui: &Ui, width: usize) -> Lines {
        if self.error.is_some() {
            return self.error_lines(width);
        }
        let Some(viewer) = &self.viewer else {
            return Vec::new();
        };
        if viewer.shows(Pane::Findings) {
            return Vec::new();
        }
        let notices = RunNotices {
            trace: &viewer.cursor().trace,
            chosen_finding: self.finding,
            width,
            has_keys: !self.is_editing() && !ui.is_exporting,
            has_room: viewer.view() == Some(view::DEFAULT),
        };
        notices.lines()
    }
}

/// Gives the room that is left for the run.
fn draw_editor(editor: &Editor, notice_rows: usize, area: Rect, canvas: &mut Canvas) -> Rect {
    if area.width >= SIDE_BY_SIDE_WIDTH {
        let width = usize::from(area.width) * EDITOR_WIDTH_PERCENT / 100;
        let (left, right) = split_columns(area, width as u16, EDITOR_GAP);
        editor.draw(left, canvas);
        return right;
    }
    // However long the kernel is, the notices must fit under it and the rule.
    let height = usize::from(area.height);
    let most_rows = height.saturating_sub(notice_rows + 1).max(height / 3);
    let rows = (editor.line_count() + 1).max(height / 3).min(most_rows);
    let (top, below) = split_rows(area, rows);
    let (rule, rest) = split_rows(below, 1);
    editor.draw(top, canvas);
    canvas.draw_line(
        rule,
        Line::styled("─".repeat(area.width.into()), theme::DIM),
    );
    rest
}
