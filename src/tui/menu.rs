//! The first screen: the lessons' questions, beside a warp that splits and rejoins.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use super::lanes::Columns;
use super::scope::Scope;
use super::{text, theme};
use crate::lesson::{Course, built_in_job};
use crate::source::{Error, Result, printable};
use crate::trace::Cursor;

pub struct Menu {
    pub course: Course,
    pub selected: usize,
    pub demo: Scope,
}

impl Menu {
    pub fn new(course: Course) -> Result<Menu> {
        let trace = built_in_job("welcome.cl").ok_or_else(Error::own_bug)?.explore(0)?;
        let mut demo = Scope::new(None, Cursor::new(Arc::new(trace), 0, 0, 0).ok_or_else(Error::own_bug)?);
        demo.cursor.seek(demo.cursor.len() / 2);
        demo.loops = true;
        demo.change_speed(2);
        demo.toggle_play();
        Ok(Menu { course, selected: 0, demo })
    }

    pub fn select(&mut self, by: isize) {
        self.selected = self.selected.saturating_add_signed(by).min(self.course.lessons.len() - 1);
    }

    pub fn questions(&self, width: usize, height: usize) -> Vec<Line<'static>> {
        let (mut lines, mut end_of_selected) = (Vec::new(), 0);
        for (index, lesson) in self.course.lessons.iter().enumerate() {
            let (marker, style) = if index == self.selected { ("▶", theme::KEY) } else { (" ", theme::DIM) };
            lines.push(Line::styled(format!("{marker} {:>2}  {}", lesson.number, printable(&lesson.title)), style));
            let question = text::markdown(&lesson.question, width.saturating_sub(6));
            lines.extend(question.into_iter().map(|line| text::indent(6, line)));
            end_of_selected = if index == self.selected { lines.len() } else { end_of_selected };
            lines.push(Line::default());
        }
        lines.push(Line::styled("      Or paste a kernel of your own.", theme::DIM));
        lines.split_off((end_of_selected + 2).saturating_sub(height).min(end_of_selected))
    }

    /// The warp's last steps, the newest lowest, under a caption.
    pub fn waterfall(&self, width: usize, height: usize) -> Vec<Line<'static>> {
        let cursor = &self.demo.cursor;
        let (columns, rows) = (Columns::within(width, cursor.launch().warp_size as usize), height.saturating_sub(2));
        let row = |age: usize| {
            let mask = cursor
                .step_at((cursor.position() + cursor.len() * height - age) % cursor.len())
                .map_or(0, |step| step.mask);
            let style = if mask == cursor.present() { theme::RUNNING } else { theme::WAITING };
            Line::from(columns.squares(mask, cursor.present(), style))
        };
        let caption = Line::from(Span::styled("one warp's lanes, against time", theme::DIM));
        [caption, Line::default()].into_iter().chain((0..rows).rev().map(row)).collect()
    }
}
