//! One line to type, in the footer.

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui_textarea::{CursorMove, TextArea};

use crate::tui::canvas::{Canvas, split_columns};
use crate::tui::theme;

/// What is being asked for.
#[derive(Clone, Copy)]
pub enum PromptKind {
    Launch,
    Breakpoint,
    Cell,
    Shape,
}

pub struct Prompt {
    pub kind: PromptKind,
    field: TextArea<'static>,
}

impl Prompt {
    pub(super) fn new(kind: PromptKind, text: &str) -> Prompt {
        let mut field = TextArea::from([text.replace('\n', " ")]);
        field.set_cursor_line_style(theme::PLAIN);
        // In a launch, the first comma ends the grid, which is what is most often changed.
        match text.find(',') {
            Some(column) => field.move_cursor(CursorMove::Jump(0, column as u16)),
            None => field.move_cursor(CursorMove::End),
        }
        Prompt { kind, field }
    }

    pub fn text(&self) -> String {
        self.field.lines().concat()
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.field.input(key);
    }

    pub fn paste(&mut self, text: &str) {
        self.field.insert_str(text.replace('\n', " "));
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        let label = match self.kind {
            PromptKind::Launch => "launch: ",
            PromptKind::Breakpoint => "breakpoint on line: ",
            PromptKind::Cell => "cell, such as c[17][41]: ",
            PromptKind::Shape => "shape, such as 48x64: ",
        };
        let (label_area, field_area) = split_columns(area, label.len() as u16, 0);
        canvas.draw_line(label_area, Line::styled(label, theme::KEY));
        canvas.render(field_area, &self.field);
    }
}
