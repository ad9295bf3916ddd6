//! Splits a row of the screen into runs of text that share a style.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::palette::Ink;
use crate::source::printable;

pub struct TextRun {
    pub column: usize,
    pub text: String,
    pub ink: Ink,
    /// What lies behind it, if not the page.
    pub paper: Option<Ink>,
    pub is_bold: bool,
}

impl TextRun {
    /// A space looks the same in every style, so it never starts a run of its own.
    fn can_absorb(&self, next: &TextRun) -> bool {
        let is_alike = self.ink == next.ink && self.is_bold == next.is_bold;
        self.paper == next.paper && (next.text == " " || is_alike)
    }
}

pub fn text_runs(buffer: &Buffer, row: u16) -> Vec<TextRun> {
    let mut runs: Vec<TextRun> = Vec::new();
    let mut column = 0;
    while column < buffer.area.width {
        let cell = &buffer[(column, row)];
        let next = TextRun {
            column: column.into(),
            text: printable(cell.symbol()),
            ink: Ink::of(cell.fg),
            paper: (cell.bg != Color::Reset).then(|| Ink::of(cell.bg)),
            is_bold: cell.modifier.contains(Modifier::BOLD),
        };
        // A wide character covers the cell after it.
        column += next.text.width().max(1) as u16;
        match runs.last_mut() {
            Some(last) if last.can_absorb(&next) => last.text += &next.text,
            _ => runs.push(next),
        }
    }
    runs
}
