//! A list to choose from, in which each item is an action. A long one can be searched by typing.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::tui::action::Action;
use crate::tui::canvas::{Canvas, Drawing};
use crate::tui::{text, theme};

const MOST_QUERY_LENGTH: usize = 40;

pub struct PickerItem {
    /// It may mark `code`.
    pub label: String,
    pub action: Action,
}

struct Search {
    query: String,
    /// For each item, more text in which a word may be found, in lower case.
    texts: Vec<String>,
}

pub struct Picker {
    title: &'static str,
    items: Vec<PickerItem>,
    /// The indices of the items that are listed.
    listed: Vec<usize>,
    /// Among those that are listed.
    pub selected: usize,
    search: Option<Search>,
}

impl Picker {
    pub(super) fn new(title: &'static str, items: Vec<PickerItem>, selected: usize) -> Picker {
        Picker {
            title,
            listed: (0..items.len()).collect(),
            items,
            selected,
            search: None,
        }
    }

    /// Lets typing narrow the list. A word is looked for in the labels first, and then in `texts`.
    pub(super) fn searchable(mut self, texts: &[String]) -> Picker {
        self.search = Some(Search {
            query: String::new(),
            texts: texts.iter().map(|text| text.to_lowercase()).collect(),
        });
        self
    }

    /// Says whether the key was part of a search.
    pub fn type_in_search(&mut self, key: KeyCode) -> bool {
        let Some(search) = &mut self.search else {
            return false;
        };
        match key {
            KeyCode::Char(letter) if search.query.len() < MOST_QUERY_LENGTH => {
                search.query.push(letter)
            }
            KeyCode::Char(_) => {}
            KeyCode::Backspace => drop(search.query.pop()),
            _ => return false,
        }
        let query = search.query.to_lowercase();
        let label = |index: usize| self.items[index].label.to_lowercase();
        let has_all = |text: &str| query.split_whitespace().all(|word| text.contains(word));
        let (by_label, others): (Vec<usize>, Vec<usize>) =
            (0..self.items.len()).partition(|&index| has_all(&label(index)));
        let by_text = others
            .into_iter()
            .filter(|&index| has_all(&(label(index) + " " + &search.texts[index])));
        self.listed = by_label.into_iter().chain(by_text).collect();
        self.selected = 0;
        true
    }

    pub fn move_selection(&mut self, by: isize) {
        let last = self.listed.len().saturating_sub(1);
        self.selected = self.selected.saturating_add_signed(by).min(last);
    }

    pub fn action(&self, index: usize) -> Option<Action> {
        Some(self.items[*self.listed.get(index)?].action)
    }

    fn heading(&self) -> Line<'static> {
        let mut line = Line::from(Span::styled(self.title, theme::BOLD));
        if let Some(search) = &self.search {
            line.push_span(text::styled(format!("  {}▁", search.query), theme::KEY));
            if search.query.is_empty() {
                line.push_span(text::dim(" type to search"));
            } else if self.listed.is_empty() {
                line.push_span(text::dim(" nothing has those words"));
            }
        }
        line
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        let list = canvas.draw_at_top(area, vec![self.heading()]);
        // The last row stays blank, to part the list from the footer.
        let rows = usize::from(list.height).saturating_sub(1);
        let mut drawing = Drawing::default();
        for index in text::viewport(self.listed.len(), self.selected, rows) {
            let is_selected = index == self.selected;
            let pointer = Span::styled(format!("{} ", text::pointer(is_selected)), theme::KEY);
            let label = text::with_code(
                &self.items[self.listed[index]].label,
                theme::bold_if(is_selected),
            );
            drawing.target_next_line(list.width.into(), Action::Choose(index));
            drawing.lines.push(text::prefixed(pointer, label).into());
        }
        canvas.draw(list, drawing);
    }
}
