//! Draws the menu.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::MenuScreen;
use crate::source::printable;
use crate::trace::Cursor;
use crate::tui::action::Action;
use crate::tui::canvas::{Canvas, Drawing, split_columns};
use crate::tui::curriculum::{Curriculum, LessonProgress};
use crate::tui::lanes::LaneColumns;
use crate::tui::text::{self, Lines};
use crate::tui::theme;
use crate::tui::ui::Ui;

const GAP: u16 = 2;
const MOST_LIST_WIDTH: u16 = 96;
/// Under the list: a blank row, the selected lesson's title, and the invitation to paste.
const FOOT_ROWS: usize = 3;
/// Lines those up with the questions above them.
const FOOT_INDENT: &str = "     ";

impl MenuScreen {
    pub(in crate::tui::screen) fn draw(&self, ui: &Ui, body: Rect, canvas: &mut Canvas) {
        let demo_width = match body.width {
            150.. => 64,
            116.. => 32,
            _ => 16,
        };
        let list_width = (body.width - demo_width - GAP).min(MOST_LIST_WIDTH);
        let (list, demo) = split_columns(body, list_width, GAP);
        let height = usize::from(body.height);
        canvas.draw(list, lesson_list(&ui.curriculum, list_width.into(), height));
        canvas.draw(
            demo,
            waterfall(self.demo.cursor(), demo_width.into(), height),
        );
    }
}

fn lesson_list(curriculum: &Curriculum, width: usize, height: usize) -> Drawing {
    let lessons = curriculum.lessons();
    let selected = curriculum.selected;
    let mut drawing = Drawing::default();
    for lesson in text::viewport(lessons.len(), selected, height.saturating_sub(FOOT_ROWS)) {
        drawing.target_next_line(width, Action::Choose(lesson));
        drawing.lines.push(lesson_row(curriculum, lesson, width));
    }
    let title = printable(&lessons[selected].title);
    let status = status(
        curriculum.progress_in(selected),
        lessons[selected].steps.len(),
    );
    drawing.lines.extend([
        Line::default(),
        Line::from(vec![
            Span::styled(format!("{FOOT_INDENT}{title}"), theme::KEY),
            text::dim(format!(" · {status}")),
        ]),
        text::dim(format!("{FOOT_INDENT}Or paste a kernel of your own.")).into(),
    ]);
    drawing
}

fn lesson_row(curriculum: &Curriculum, index: usize, width: usize) -> Line<'static> {
    let lesson = &curriculum.lessons()[index];
    let is_selected = index == curriculum.selected;
    let number = format!("{}{:>2} ", text::pointer(is_selected), lesson.number);
    let question = if lesson.question.is_empty() {
        &lesson.title
    } else {
        &lesson.question
    };
    let mut spans = vec![
        badge(curriculum.progress_in(index)),
        Span::styled(number, theme::key_or_dim(is_selected)),
    ];
    spans.extend(text::with_code(question, theme::bold_if(is_selected)));
    text::fit_line(spans, width)
}

fn badge(progress: LessonProgress) -> Span<'static> {
    if progress.is_finished && !progress.has_unsolved_exercise {
        Span::styled("✓", theme::REJOIN)
    } else if progress.is_finished || progress.step > 0 {
        Span::styled("◆", theme::WAITING)
    } else {
        text::blank(1)
    }
}

fn status(progress: LessonProgress, steps: usize) -> String {
    if progress.step > 0 {
        format!("at step {} of {steps}", progress.step + 1)
    } else if !progress.is_finished {
        format!("{steps} steps")
    } else if progress.has_unsolved_exercise {
        "exercise to do".into()
    } else {
        "done".into()
    }
}

/// The warp's last steps, the newest lowest. It plays in a loop, so before its first step comes its last.
fn waterfall(cursor: &Cursor, width: usize, height: usize) -> Lines {
    let lanes = width.min(cursor.launch().warp_size as usize);
    let columns = LaneColumns::within(width, lanes);
    // The caption takes a row, and the last stays blank.
    let rows = height.saturating_sub(2);
    let mut lines = vec![Line::styled("lanes, in time", theme::DIM)];
    for age in (0..rows).rev() {
        let position = (cursor.position() + cursor.len() - age % cursor.len()) % cursor.len();
        let mask = cursor.step_at(position).map_or(0, |step| step.mask);
        let style = if mask == cursor.present() {
            theme::RUNNING
        } else {
            theme::WAITING
        };
        lines.push(columns.squares(mask, cursor.present(), style).into());
    }
    lines
}
