//! Draws the menu.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::MenuScreen;
use crate::lesson::microseconds;
use crate::source::{count, list, printable};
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
/// Under the list: the overview, the selected lesson's title, and the invitation to paste.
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

/// A row of the list.
#[derive(Clone, Copy, PartialEq)]
enum MenuRow {
    Part(&'static str),
    Lesson(usize),
}

fn menu_rows(curriculum: &Curriculum) -> Vec<MenuRow> {
    let mut rows = Vec::new();
    for (index, lesson) in curriculum.lessons().iter().enumerate() {
        if let Some(heading) = lesson.part().map(MenuRow::Part)
            && !rows.contains(&heading)
        {
            rows.push(heading);
        }
        rows.push(MenuRow::Lesson(index));
    }
    rows
}

fn lesson_list(curriculum: &Curriculum, width: usize, height: usize) -> Drawing {
    let lessons = curriculum.lessons();
    let selected = curriculum.selected;
    let rows = menu_rows(curriculum);
    let selected_row = rows
        .iter()
        .position(|&row| row == MenuRow::Lesson(selected));
    let room = height.saturating_sub(FOOT_ROWS);
    let mut drawing = Drawing::default();
    for row in text::viewport(rows.len(), selected_row.unwrap_or(0), room) {
        match rows[row] {
            MenuRow::Part(title) => drawing.lines.push(part_row(curriculum, title, width)),
            MenuRow::Lesson(lesson) => {
                drawing.target_next_line(width, Action::Choose(lesson));
                drawing.lines.push(lesson_row(curriculum, lesson, width));
            }
        }
    }
    let title = printable(&lessons[selected].title);
    let status = status(
        curriculum.progress_in(selected),
        lessons[selected].steps.len(),
    );
    drawing.lines.extend([
        text::fit_line([text::dim(overview(curriculum))], width),
        Line::from(vec![
            Span::styled(format!("{FOOT_INDENT}{title}"), theme::KEY),
            text::dim(format!(" · {status}")),
        ]),
        text::dim(format!("{FOOT_INDENT}Or paste a kernel of your own.")).into(),
    ]);
    drawing
}

/// A part's title, and a square for each of its lessons that is full once the lesson is done.
fn part_row(curriculum: &Curriculum, title: &'static str, width: usize) -> Line<'static> {
    let mut spans = vec![Span::styled(
        format!("{title} "),
        theme::RUNNING.patch(theme::BOLD),
    )];
    for (index, lesson) in curriculum.lessons().iter().enumerate() {
        if lesson.part() != Some(title) {
            continue;
        }
        spans.push(if curriculum.progress_in(index).is_done() {
            Span::styled("■", theme::REJOIN)
        } else {
            text::dim("·")
        });
    }
    text::fit_line(spans, width)
}

/// How much of the whole course is done, which also tells of what lies below the screen's edge.
fn overview(curriculum: &Curriculum) -> String {
    let mut tallies = Vec::new();
    for (is_problem, noun) in [(false, "lesson"), (true, "problem")] {
        let lessons = curriculum.lessons();
        let of_kind = (0..lessons.len()).filter(|&index| lessons[index].is_problem == is_problem);
        let total = of_kind.clone().count();
        let done = of_kind.filter(|&index| curriculum.progress_in(index).is_done());
        if total > 0 {
            tallies.push(format!("{} of {}", done.count(), count(total as u64, noun)));
        }
    }
    format!("──── {} done", list(tallies))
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
    if let Some(best) = curriculum.progress_in(index).best_microseconds {
        spans.push(text::dim(format!(" {}", microseconds(best))));
    }
    if curriculum.suggestion() == Some(index) {
        spans.push(Span::styled(" ← next", theme::WAITING));
    }
    text::fit_line(spans, width)
}

fn badge(progress: LessonProgress) -> Span<'static> {
    if progress.is_done() {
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
    } else if let Some(best) = progress.best_microseconds {
        format!("your best estimate is {}", microseconds(best))
    } else if !progress.is_finished {
        count(steps as u64, "step")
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
