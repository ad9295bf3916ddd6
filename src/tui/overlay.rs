//! What covers the screen for a moment: a page of text, a list to choose from, or a line to type.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui_textarea::{CursorMove, TextArea};

use super::app::{App, Flow};
use super::keys::{Action, Setting};
use super::sheet::Sheet;

pub enum Overlay {
    Sheet(Sheet),
    List {
        title: &'static str,
        items: Vec<(String, Action)>,
        selected: usize,
    },
    Prompt(Setting, Box<TextArea<'static>>),
}

impl Overlay {
    pub fn list(title: &'static str, items: Vec<(String, Action)>, selected: usize) -> Overlay {
        Overlay::List {
            title,
            items,
            selected,
        }
    }

    pub fn prompt(setting: Setting, text: &str) -> Overlay {
        let mut line = TextArea::from([text.replace('\n', " ")]);
        line.set_cursor_line_style(super::theme::PLAIN);
        // The grid is what is most often changed.
        line.move_cursor(
            text.find(',')
                .map_or(CursorMove::End, |column| CursorMove::Jump(0, column as u16)),
        );
        Overlay::Prompt(setting, line.into())
    }
}

impl App {
    pub(super) fn act_in_overlay(&mut self, action: Action) -> Flow {
        match (action, &mut self.overlay) {
            (Action::Select(by), Some(Overlay::Sheet(sheet))) => sheet.scroll(by),
            (
                Action::Select(by),
                Some(Overlay::List {
                    items, selected, ..
                }),
            ) => *selected = selected.saturating_add_signed(by).min(items.len() - 1),
            (
                Action::Open | Action::Choose(_),
                Some(Overlay::List {
                    items, selected, ..
                }),
            ) => {
                let chosen = items
                    .get(if let Action::Choose(index) = action {
                        index
                    } else {
                        *selected
                    })
                    .map(|(_, action)| *action);
                self.overlay = None;
                return chosen.map_or(Flow::Go, |action| self.act(action));
            }
            _ => self.overlay = None,
        }
        Flow::Go
    }

    pub(super) fn type_in_prompt(&mut self, key: KeyEvent) {
        match (self.overlay.take(), key.code) {
            (Some(Overlay::Prompt(setting, line)), KeyCode::Enter) => {
                self.change(setting, &line.lines().concat())
            }
            (Some(Overlay::Prompt(setting, mut line)), code) if code != KeyCode::Esc => {
                line.input(key);
                self.overlay = Some(Overlay::Prompt(setting, line));
            }
            _ => {}
        }
    }
}
