//! Draws an exercise: its task, how each goal stands, and a hint.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::ExerciseScreen;
use crate::lesson::{Goal, Mark, Step};
use crate::tui::canvas::Canvas;
use crate::tui::screen::prose;
use crate::tui::text::{self, Lines};
use crate::tui::theme;
use crate::tui::ui::Ui;

const MOST_ROWS_PER_GOAL: usize = 3;

impl ExerciseScreen {
    pub(in crate::tui::screen) fn draw(&self, ui: &Ui, body: Rect, canvas: &mut Canvas) {
        let workbench = &self.workbench;
        let is_mark_current = !workbench.is_dirty() && workbench.error.is_none();
        if let Some(mark) = &self.mark
            && workbench.is_editing()
            && is_mark_current
        {
            workbench.draw_with_notices(ui, |width| goals(mark, width), body, canvas);
        } else if workbench.fills_body() {
            workbench.draw(ui, body, canvas);
        } else {
            canvas.draw(
                body,
                self.task(ui.curriculum.step(self.id), prose::width(body)),
            );
        }
    }

    fn task(&self, step: &Step, width: usize) -> Lines {
        let mut lines = vec![prose::heading(step, Vec::new(), width)];
        lines.extend(text::markdown(step.text(), width));
        lines.push(Line::default());
        lines.extend(text::markdown(&self.how_to_edit(), width));
        lines.push(Line::default());
        if let Some(mark) = &self.mark {
            lines.extend(goals(mark, width));
        }
        if let Some(hint) = self.hint(step) {
            lines.push(Line::default());
            lines.extend(text::markdown(&hint, width));
        }
        lines
    }

    fn how_to_edit(&self) -> String {
        match self.workbench.file().map(text::short_path) {
            Some(path) => format!("Press **e**, or edit `{path}` anywhere. It is graded on save."),
            None => "Press **e** to edit it here. Its file could not be made.".into(),
        }
    }

    /// One hint at a time, and after the last the first again.
    fn hint(&self, step: &Step) -> Option<String> {
        let latest = self.hints_asked_for.checked_sub(1)?;
        let hints = &step.exercise.as_ref()?.hints;
        if hints.is_empty() {
            return Some("This exercise has no hints.".into());
        }
        let index = latest % hints.len();
        Some(format!(
            "**Hint {} of {}.** {}",
            index + 1,
            hints.len(),
            hints[index]
        ))
    }
}

fn goals(mark: &Mark, width: usize) -> Lines {
    let mut lines = Vec::new();
    for (index, goal) in mark.goals.iter().enumerate() {
        lines.extend(goal_lines(goal, mark.is_judged(index), width));
    }
    if mark.passed() {
        lines.push(Line::styled(
            "Solved. PgDn goes on.",
            theme::REJOIN.patch(theme::BOLD),
        ));
    }
    lines
}

fn goal_lines(goal: &Goal, is_judged: bool, width: usize) -> Lines {
    let bullet = if goal.passed {
        Span::styled("✓ ", theme::REJOIN)
    } else if is_judged {
        Span::styled("✗ ", theme::ERROR)
    } else {
        text::dim("· ")
    };
    let mut words = goal.description.clone();
    if is_judged && !goal.message.is_empty() {
        words += &format!(": {}", goal.message);
    }
    let style = if is_judged { theme::PLAIN } else { theme::DIM };
    let room = width.saturating_sub(bullet.width());
    let mut lines = text::wrap(text::with_code(&words, style), room);
    lines.truncate(MOST_ROWS_PER_GOAL);
    text::bulleted(bullet, lines)
}
