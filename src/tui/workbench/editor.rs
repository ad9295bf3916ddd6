//! The built-in editor: a text area, and the keys that it adds to the text area's own.

use std::hash::BuildHasher;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui_textarea::{CursorMove, TextArea};
use rustc_hash::FxBuildHasher;

use crate::tui::canvas::Canvas;
use crate::tui::theme;

/// Each key of [`Editor::press`], with its word for the footer.
pub const EDITOR_HINTS: [(&str, &str); 4] = [
    ("Esc", "save and close"),
    ("Ctrl-S", "save"),
    ("Ctrl-Z", "undo"),
    ("Ctrl-Y", "redo"),
];

/// The text area remembers this many edits, each of which may be one character.
const MOST_EDITS: usize = 100_000;
const USUAL_INDENT: &str = "  ";

/// What a key did, or asks for.
pub enum EditorEvent {
    Unchanged,
    Changed,
    Save,
    SaveAndClose,
}

/// What the last key did, which decides whether the next is undone together with it.
#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    /// Part of a word or a number.
    Letter,
    /// A space or a sign, which goes with the word before it.
    Separator,
    Deletion,
    Other,
}

impl Stroke {
    fn of(key: KeyEvent) -> Stroke {
        if key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)
        {
            return Stroke::Other;
        }
        match key.code {
            KeyCode::Char(letter) if letter.is_alphanumeric() || letter == '_' => Stroke::Letter,
            KeyCode::Char(_) => Stroke::Separator,
            KeyCode::Backspace | KeyCode::Delete => Stroke::Deletion,
            _ => Stroke::Other,
        }
    }

    fn continues(self, last: Stroke) -> bool {
        match self {
            Stroke::Letter | Stroke::Deletion => last == self,
            Stroke::Separator => matches!(last, Stroke::Letter | Stroke::Separator),
            Stroke::Other => false,
        }
    }
}

pub struct Editor {
    area: TextArea<'static>,
    last_stroke: Stroke,
    /// Hashes of the texts at which undoing and redoing stop, the nearest last.
    undo_stops: Vec<u64>,
    redo_stops: Vec<u64>,
}

impl Editor {
    /// Opens with the cursor on `row`, which counts from 0.
    pub fn new(text: &str, row: usize) -> Editor {
        let mut area = TextArea::from(text.split('\n'));
        area.set_line_number_style(theme::DIM);
        area.set_cursor_line_style(theme::BOLD);
        area.set_tab_length(2);
        area.set_max_histories(MOST_EDITS);
        area.move_cursor(CursorMove::Jump(row.try_into().unwrap_or(u16::MAX), 0));
        Editor {
            area,
            last_stroke: Stroke::Other,
            undo_stops: Vec::new(),
            redo_stops: Vec::new(),
        }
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
        self.edit(Stroke::Other, |editor| editor.area.insert_str(text));
    }

    pub fn press(&mut self, key: KeyEvent) -> EditorEvent {
        let stroke = Stroke::of(key);
        let has_changed = match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => return EditorEvent::SaveAndClose,
            (KeyCode::Char('s'), KeyModifiers::CONTROL) => return EditorEvent::Save,
            (KeyCode::Char('z' | 'u'), KeyModifiers::CONTROL) => self.undo(),
            (KeyCode::Char('y' | 'r'), KeyModifiers::CONTROL) => self.redo(),
            (KeyCode::Enter, _) => self.edit(stroke, Editor::break_line),
            (KeyCode::Char('}'), _) => self.edit(stroke, Editor::close_block),
            _ => self.edit(stroke, |editor| editor.area.input(key)),
        };
        if has_changed {
            EditorEvent::Changed
        } else {
            EditorEvent::Unchanged
        }
    }

    fn hash(&self) -> u64 {
        FxBuildHasher.hash_one(self.area.lines())
    }

    /// `change` says whether it changed the text, and so does this.
    fn edit(&mut self, stroke: Stroke, change: impl FnOnce(&mut Editor) -> bool) -> bool {
        let before = self.hash();
        if !change(self) {
            self.last_stroke = Stroke::Other;
            return false;
        }
        if !stroke.continues(self.last_stroke) {
            self.undo_stops.push(before);
        }
        self.redo_stops.clear();
        self.last_stroke = stroke;
        true
    }

    fn undo(&mut self) -> bool {
        let Some(stop) = self.undo_stops.pop() else {
            return false;
        };
        self.redo_stops.push(self.hash());
        self.travel(TextArea::undo, stop);
        true
    }

    fn redo(&mut self) -> bool {
        let Some(stop) = self.redo_stops.pop() else {
            return false;
        };
        self.undo_stops.push(self.hash());
        self.travel(TextArea::redo, stop);
        true
    }

    /// Goes through the text area's history, an edit at a time, to the text that has this hash.
    fn travel(&mut self, step: fn(&mut TextArea<'static>) -> bool, stop: u64) {
        while step(&mut self.area) && self.hash() != stop {}
        self.last_stroke = Stroke::Other;
    }

    fn before_cursor(&self) -> String {
        let row = self.area.cursor().0;
        let column = self.area.cursor().1;
        self.area.lines()[row].chars().take(column).collect()
    }

    /// What the text adds to a line's indentation after a `{`.
    fn indent_unit(&self) -> String {
        let pairs = self.area.lines().windows(2);
        let mut openings = pairs.filter(|pair| pair[0].trim_end().ends_with('{'));
        let unit = openings.find_map(|pair| {
            let added = indentation(&pair[1]).strip_prefix(indentation(&pair[0]));
            added.filter(|added| !added.is_empty())
        });
        unit.unwrap_or(USUAL_INDENT).into()
    }

    /// Starts a new line with the indentation of this one, and after a `{` with more.
    fn break_line(&mut self) -> bool {
        let before = self.before_cursor();
        let indent = indentation(&before);
        if !before.trim_end().ends_with('{') {
            return self.area.insert_str(format!("\n{indent}"));
        }
        let closes_at_once =
            self.area.lines()[self.area.cursor().0][before.len()..].starts_with('}');
        self.area
            .insert_str(format!("\n{indent}{}", self.indent_unit()));
        if closes_at_once {
            self.area.insert_str(format!("\n{indent}"));
            self.area.move_cursor(CursorMove::Up);
            self.area.move_cursor(CursorMove::End);
        }
        true
    }

    /// A `}` that starts its line goes under the line that has its `{`.
    fn close_block(&mut self) -> bool {
        let before = self.before_cursor();
        if before.trim().is_empty()
            && let Some(indent) = self.indentation_of_open_block()
            && indent != before
        {
            for _ in before.chars() {
                self.area.delete_char();
            }
            self.area.insert_str(indent);
        }
        self.area.insert_str("}")
    }

    fn indentation_of_open_block(&self) -> Option<String> {
        let mut open_blocks = 0;
        for line in self.area.lines()[..self.area.cursor().0].iter().rev() {
            for sign in line.chars().rev() {
                open_blocks += i32::from(sign == '{') - i32::from(sign == '}');
                if open_blocks > 0 {
                    return Some(indentation(line).into());
                }
            }
        }
        None
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        canvas.render(area, &self.area);
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, keys: &str) -> Editor {
        let mut editor = Editor::new(text, usize::MAX);
        editor.press(KeyCode::End.into());
        for key in keys.chars() {
            editor.press(
                if key == '\n' {
                    KeyCode::Enter
                } else {
                    KeyCode::Char(key)
                }
                .into(),
            );
        }
        editor
    }

    fn after_control(editor: &mut Editor, letter: char) -> String {
        editor.press(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL));
        editor.text()
    }

    #[test]
    fn undoing_takes_back_a_word_at_a_time_however_much_was_typed() {
        let mut editor = typed("", "int total = first;");
        assert_eq!(after_control(&mut editor, 'z'), "int total = ");
        assert_eq!(after_control(&mut editor, 'z'), "int ");
        assert_eq!(after_control(&mut editor, 'y'), "int total = ");

        let mut editor = typed("x", &" word".repeat(100));
        for _ in 0..101 {
            after_control(&mut editor, 'z');
        }
        assert_eq!(editor.text(), "x");
    }

    #[test]
    fn braces_indent_as_the_file_does() {
        let editor = typed("void f() {\n\tint x;", "\nif (x) {\nx++;\n}\n}");
        assert_eq!(
            editor.text(),
            "void f() {\n\tint x;\n\tif (x) {\n\t\tx++;\n\t}\n}"
        );
    }
}
