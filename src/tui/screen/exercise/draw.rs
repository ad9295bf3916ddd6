//! Draws an exercise: its task, how each goal stands, and a hint.

use ratatui::layout::{Rect, Size};
use ratatui::text::{Line, Span};

use super::ExerciseScreen;
use crate::lesson::{Goal, Mark, Step};
use crate::tui::canvas::Canvas;
use crate::tui::screen::prose;
use crate::tui::text::{self, Lines};
use crate::tui::theme;
use crate::tui::ui::Ui;

const MOST_ROWS_PER_GOAL: usize = 3;
/// The rows under the editor that the task and the goals may take, however long the solution is.
const REMINDER_ROWS: usize = 10;
const LEAST_TASK_ROWS: usize = 3;

impl ExerciseScreen {
    pub(in crate::tui::screen) fn draw(&self, ui: &Ui, body: Rect, canvas: &mut Canvas) {
        let workbench = &self.workbench;
        let step = ui.curriculum.step(self.id);
        if workbench.is_editing() {
            workbench.draw_with_notices(
                ui,
                REMINDER_ROWS,
                |room| self.reminder(step, room),
                body,
                canvas,
            );
        } else if workbench.fills_body() {
            workbench.draw(ui, body, canvas);
        } else {
            canvas.draw(
                body,
                self.task(step, prose::width(body), body.height.into()),
            );
        }
    }

    /// What stays in sight while the learner types: the task, the goals and any error. The task is the first to be cut.
    fn reminder(&self, step: &Step, room: Size) -> Lines {
        let width = usize::from(room.width);
        let height = usize::from(room.height);
        let mut error = self.workbench.error_lines(width);
        error.truncate((height / 2).saturating_sub(1));
        let rows_for_goals = height.saturating_sub(error.len() + LEAST_TASK_ROWS);
        let goals = self.goals_within(width, rows_for_goals);

        let mut lines = text::markdown(step.text(), width);
        lines.retain(|line| line.width() > 0);
        let rows_for_task = height.saturating_sub(error.len() + goals.len());
        if lines.len() > rows_for_task {
            lines.truncate(rows_for_task);
            if let Some(last) = lines.last_mut() {
                last.push_span(text::dim("…"));
            }
        }
        lines.extend(goals);
        lines.extend(error);
        lines
    }

    /// They are dimmed while they are about a text that has since changed.
    fn goals_within(&self, width: usize, rows: usize) -> Lines {
        let Some(mark) = &self.mark else {
            return Vec::new();
        };
        let is_current = !self.workbench.is_dirty() && self.workbench.error.is_none();
        let in_full = goals(mark, width);
        if is_current && in_full.len() <= rows {
            return in_full;
        }
        let mut briefs = Vec::new();
        for (index, goal) in mark.goals.iter().enumerate() {
            let mut brief = vec![bullet(goal, mark.is_judged(index))];
            brief.extend(text::with_code(&goal.description, theme::PLAIN));
            brief.push(text::blank(2));
            if !is_current {
                brief = brief
                    .into_iter()
                    .map(|span| span.style(theme::DIM))
                    .collect();
            }
            briefs.push(brief);
        }
        if briefs.len() <= rows {
            return briefs
                .into_iter()
                .map(|brief| text::fit_line(brief, width))
                .collect();
        }
        let mut run_together = text::wrap(briefs.concat(), width);
        run_together.truncate(rows);
        run_together
    }

    /// A picture is left out where it would push the rest off the screen: the example first, then the goal's.
    fn task(&self, step: &Step, width: usize, height: usize) -> Lines {
        let mut lines = vec![prose::heading(step, Vec::new(), width)];
        lines.extend(text::markdown(step.text(), width));
        lines.push(Line::default());
        let example_row = lines.len();
        lines.extend(text::markdown(&self.how_to_edit(step), width));
        lines.push(Line::default());
        let mut illustration = Vec::new();
        if let Some(mark) = &self.mark {
            lines.extend(goals(mark, width));
            illustration.extend(mark.goals.iter().flat_map(Goal::illustration));
        }
        let illustration_row = lines.len();
        if let Some(hint) = self.hint(step) {
            lines.push(Line::default());
            lines.extend(text::markdown(&hint, width));
        }

        let example: Vec<String> = self
            .example
            .iter()
            .flat_map(|text| text.lines())
            .map(String::from)
            .collect();
        let mut pictures = vec![(illustration_row, illustration), (example_row, example)];
        // Until there is an attempt, what it gets wrong tells less than the example does.
        if self.is_untouched() && self.example.is_some() {
            pictures.remove(0);
        }
        for (row, picture) in pictures {
            if !picture.is_empty() && lines.len() + picture.len() < height {
                let drawn = picture
                    .iter()
                    .map(|line| text::fit_line([text::blank(2), text::plain(line)], width));
                lines.splice(row..row, drawn.chain([Line::default()]));
            }
        }
        lines
    }

    fn is_untouched(&self) -> bool {
        let document = self.workbench.document.as_ref();
        document.is_some_and(|document| document.text() == self.starter)
    }

    fn how_to_edit(&self, step: &Step) -> String {
        let grading = if step.is_program_exercise() {
            "**R** builds and runs it."
        } else {
            "It is graded on save."
        };
        match self.workbench.file().map(text::short_path) {
            Some(path) => format!("Press **e**, or edit `{path}` anywhere. {grading}"),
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
    for index in 0..mark.goals.len() {
        lines.extend(goal_lines(mark, index, width));
    }
    if mark.passed() {
        lines.push(Line::styled(
            "Solved. PgDn goes on.",
            theme::REJOIN.patch(theme::BOLD),
        ));
    }
    lines
}

fn bullet(goal: &Goal, is_judged: bool) -> Span<'static> {
    if goal.passed {
        Span::styled("✓ ", theme::REJOIN)
    } else if is_judged {
        Span::styled("✗ ", theme::ERROR)
    } else {
        text::dim("· ")
    }
}

fn goal_lines(mark: &Mark, index: usize, width: usize) -> Lines {
    let goal = &mark.goals[index];
    let is_judged = mark.is_judged(index);
    let bullet = bullet(goal, is_judged);
    let mut words = goal.description.clone();
    // Where none is judged, the first says why.
    if (is_judged || index == 0) && !goal.message.is_empty() {
        words += &format!(": {}", goal.message);
    }
    let style = if is_judged { theme::PLAIN } else { theme::DIM };
    let room = width.saturating_sub(bullet.width());
    let mut lines = text::wrap(text::with_code(&words, style), room);
    lines.truncate(MOST_ROWS_PER_GOAL);
    text::bulleted(bullet, lines)
}
