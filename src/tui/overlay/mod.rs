//! What takes the keys from a screen for a moment: text to read, a list to choose from, or a line to type.

mod pager;
mod picker;
mod prompt;

pub use pager::{Pager, coloured_report};
pub use picker::{Picker, PickerItem};
pub use prompt::{Prompt, PromptKind};

pub enum Overlay {
    Pager(Pager),
    Picker(Picker),
    /// It takes only the footer, and leaves the picture in sight.
    Prompt(Box<Prompt>),
}

impl Overlay {
    pub fn picker(title: &'static str, items: Vec<PickerItem>, selected: usize) -> Overlay {
        Overlay::Picker(Picker::new(title, items, selected))
    }

    /// A picker that typing narrows. `texts` has, for each item, more words by which to find it.
    pub fn search(
        title: &'static str,
        items: Vec<PickerItem>,
        texts: &[String],
        selected: usize,
    ) -> Overlay {
        Overlay::Picker(Picker::new(title, items, selected).searchable(texts))
    }

    pub fn prompt(kind: PromptKind, text: &str) -> Overlay {
        Overlay::Prompt(Box::new(Prompt::new(kind, text)))
    }

    pub fn covers_body(&self) -> bool {
        !matches!(self, Overlay::Prompt(_))
    }
}
