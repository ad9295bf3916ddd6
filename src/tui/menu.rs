//! The first screen: the lessons' questions, beside a warp that splits and rejoins.

use std::sync::Arc;
use std::time::SystemTime;

use ratatui::text::{Line, Span};

use super::lanes::Columns;
use super::scope::Scope;
use super::{text, theme};
use crate::lesson::{Course, Record, built_in_job};
use crate::source::{Error, Result, printable};
use crate::trace::Cursor;

pub struct Menu {
    pub course: Course,
    /// Of the course's folder, when it was read.
    pub stamp: Option<(SystemTime, u64)>,
    pub selected: usize,
    pub demo: Scope,
}

impl Menu {
    pub fn new(course: Course, selected: usize) -> Result<Menu> {
        let trace = built_in_job("welcome.cl")
            .ok_or_else(Error::own_bug)?
            .explore(0)?;
        let mut demo = Scope::new(
            None,
            Cursor::new(Arc::new(trace), 0, 0, 0).ok_or_else(Error::own_bug)?,
        );
        demo.seek(demo.extent() / 2);
        demo.loops = true;
        demo.change_speed(2);
        demo.toggle_play();
        Ok(Menu {
            stamp: course.stamp(),
            course,
            selected,
            demo,
        })
    }

    pub fn select(&mut self, by: isize) {
        self.selected = self
            .selected
            .saturating_add_signed(by)
            .min(self.course.lessons.len() - 1);
    }

    /// With the row of each lesson that is in sight.
    pub fn questions(
        &self,
        record: &Record,
        width: usize,
        height: usize,
    ) -> (Vec<Line<'static>>, Vec<(usize, usize)>) {
        let progress = |index: usize| {
            record
                .lessons
                .get(&self.course.key(index))
                .cloned()
                .unwrap_or_default()
        };
        let exercises = |index: usize| {
            self.course.lessons[index]
                .steps
                .iter()
                .filter(|step| step.exercise.is_some())
                .count()
        };
        let shown = super::pane::page(
            self.course.lessons.len(),
            self.selected,
            height.saturating_sub(3),
        );
        let row = |index: usize| {
            let (lesson, done, is_selected) = (
                &self.course.lessons[index],
                progress(index),
                index == self.selected,
            );
            let sign = match () {
                () if done.finished && done.solved.len() >= exercises(index) => {
                    Span::styled("✓", theme::REJOIN)
                }
                () if done.finished || done.step > 0 => Span::styled("◆", theme::WAITING),
                () => Span::raw(" "),
            };
            let number = Span::styled(
                format!(
                    "{}{:>2} ",
                    if is_selected { '▶' } else { ' ' },
                    lesson.number
                ),
                if is_selected { theme::KEY } else { theme::DIM },
            );
            let question = if lesson.question.is_empty() {
                &lesson.title
            } else {
                &lesson.question
            };
            Line::from(text::fit(
                [
                    vec![sign, number],
                    text::with_code(
                        question,
                        if is_selected {
                            theme::BOLD
                        } else {
                            theme::PLAIN
                        },
                    ),
                ]
                .concat(),
                width,
            ))
        };
        let (lesson, done) = (&self.course.lessons[self.selected], progress(self.selected));
        let state = match done.step {
            0 if !done.finished => format!("{} steps", lesson.steps.len()),
            0 if done.solved.len() < exercises(self.selected) => "exercise to do".into(),
            0 => "done".into(),
            step => format!("at step {} of {}", step + 1, lesson.steps.len()),
        };
        let about = Line::from(vec![
            Span::styled(format!("     {}", printable(&lesson.title)), theme::KEY),
            text::dim(format!(" · {state}")),
        ]);
        let lines = shown
            .clone()
            .map(row)
            .chain([
                Line::default(),
                about,
                Line::styled("     Or paste a kernel of your own.", theme::DIM),
            ])
            .collect();
        (lines, shown.enumerate().collect())
    }

    /// The warp's last steps, the newest lowest, under a caption.
    pub fn waterfall(&self, width: usize, height: usize) -> Vec<Line<'static>> {
        let cursor = &self.demo.cursor;
        let (columns, rows) = (
            Columns::within(width, width.min(cursor.launch().warp_size as usize)),
            height.saturating_sub(1),
        );
        let row = |age: usize| {
            let mask = cursor
                .step_at((cursor.position() + cursor.len() * height - age) % cursor.len())
                .map_or(0, |step| step.mask);
            Line::from(columns.squares(
                mask,
                cursor.present(),
                if mask == cursor.present() {
                    theme::RUNNING
                } else {
                    theme::WAITING
                },
            ))
        };
        [Line::styled("lanes, in time", theme::DIM)]
            .into_iter()
            .chain((0..rows).rev().map(row))
            .collect()
    }
}
