//! A list to choose from, in which each item is an action.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::tui::action::Action;
use crate::tui::canvas::{Canvas, Drawing};
use crate::tui::{text, theme};

pub struct PickerItem {
    /// It may mark `code`.
    pub label: String,
    pub action: Action,
}

pub struct Picker {
    title: &'static str,
    /// Never empty.
    items: Vec<PickerItem>,
    pub selected: usize,
}

impl Picker {
    pub(super) fn new(title: &'static str, items: Vec<PickerItem>, selected: usize) -> Picker {
        Picker {
            title,
            items,
            selected,
        }
    }

    pub fn move_selection(&mut self, by: isize) {
        let last = self.items.len() - 1;
        self.selected = self.selected.saturating_add_signed(by).min(last);
    }

    pub fn action(&self, index: usize) -> Option<Action> {
        self.items.get(index).map(|item| item.action)
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        let list = canvas.draw_at_top(area, vec![Line::styled(self.title, theme::BOLD)]);
        // The last row stays blank, to part the list from the footer.
        let rows = usize::from(list.height).saturating_sub(1);
        let mut drawing = Drawing::default();
        for index in text::viewport(self.items.len(), self.selected, rows) {
            let is_selected = index == self.selected;
            let pointer = Span::styled(format!("{} ", text::pointer(is_selected)), theme::KEY);
            let label = text::with_code(&self.items[index].label, theme::bold_if(is_selected));
            drawing.target_next_line(list.width.into(), Action::Choose(index));
            drawing.lines.push(text::prefixed(pointer, label).into());
        }
        canvas.draw(list, drawing);
    }
}
