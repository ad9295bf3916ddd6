//! The built-in editor: a text area, and the keys that it adds to the text area's own.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui_textarea::{CursorMove, TextArea};

use crate::tui::canvas::Canvas;
use crate::tui::theme;

/// Each key of [`Editor::press`], with its word for the footer.
pub const EDITOR_HINTS: [(&str, &str); 4] = [
    ("Esc", "save and close"),
    ("Ctrl-S", "save"),
    ("Ctrl-Z", "undo"),
    ("Ctrl-Y", "redo"),
];

/// What a key did, or asks for.
pub enum EditorEvent {
    Unchanged,
    Changed,
    Save,
    SaveAndClose,
}

pub struct Editor {
    area: TextArea<'static>,
}

impl Editor {
    /// Opens with the cursor on `row`, which counts from 0.
    pub fn new(text: &str, row: usize) -> Editor {
        let mut area = TextArea::from(text.split('\n'));
        area.set_line_number_style(theme::DIM);
        area.set_cursor_line_style(theme::BOLD);
        area.set_tab_length(2);
        area.move_cursor(CursorMove::Jump(row.try_into().unwrap_or(u16::MAX), 0));
        Editor { area }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn line_count(&self) -> usize {
        self.area.lines().len()
    }

    /// Shows another text, with the cursor on the same row.
    pub fn replace_text(&mut self, text: &str) {
        *self = Editor::new(text, self.area.cursor().0);
    }

    pub fn paste(&mut self, text: &str) {
        self.area.insert_str(text);
    }

    pub fn press(&mut self, key: KeyEvent) -> EditorEvent {
        let has_changed = match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => return EditorEvent::SaveAndClose,
            (KeyCode::Char('s'), KeyModifiers::CONTROL) => return EditorEvent::Save,
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => self.area.undo(),
            (KeyCode::Char('y'), KeyModifiers::CONTROL) => self.area.redo(),
            (KeyCode::Enter, _) => self.break_line(),
            _ => self.area.input(key),
        };
        if has_changed {
            EditorEvent::Changed
        } else {
            EditorEvent::Unchanged
        }
    }

    /// Starts a new line with the indentation of this one.
    fn break_line(&mut self) -> bool {
        let row = self.area.cursor().0;
        let column = self.area.cursor().1;
        let before_cursor = self.area.lines()[row].chars().take(column);
        let indent: String = before_cursor.take_while(|c| c.is_whitespace()).collect();
        self.area.insert_str(format!("\n{indent}"))
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        canvas.render(area, &self.area);
    }
}
