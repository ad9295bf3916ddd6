//! Columns of text, each as wide as it needs to be.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::source::printable;

const GAP: &str = "  ";

/// A row, from cells of any types that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;

/// A column that is empty in every row of the body is left out, whatever its heading.
pub struct TextTable {
    /// The indices of the columns that hold text. The others hold numbers, which are aligned to the right.
    left_aligned: Vec<usize>,
    header: Vec<Vec<String>>,
    body: Vec<Vec<String>>,
}

impl TextTable {
    pub fn with_left_aligned(columns: &[usize]) -> TextTable {
        TextTable {
            left_aligned: columns.to_vec(),
            header: Vec::new(),
            body: Vec::new(),
        }
    }

    pub fn add_header(&mut self, cells: Vec<String>) {
        self.header.push(printable_cells(&cells));
    }

    pub fn add_row(&mut self, cells: Vec<String>) {
        self.body.push(printable_cells(&cells));
    }

    pub fn has_rows(&self) -> bool {
        !self.body.is_empty()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for line in self.lines() {
            writeln!(out, "{line}")?;
        }
        Ok(())
    }

    pub fn lines(&self) -> Vec<String> {
        let widths = self.widths();
        let rows = self.header.iter().chain(&self.body);
        rows.map(|row| self.line(row, &widths)).collect()
    }

    /// How far from the left edge a column starts.
    pub fn start_of(&self, column: usize) -> usize {
        let widths_before = self.widths().into_iter().take(column).flatten();
        widths_before.map(|width| width + GAP.len()).sum()
    }

    /// The width of each column, or `None` for one that is left out.
    fn widths(&self) -> Vec<Option<usize>> {
        let column_count = self.body.iter().map(Vec::len).max().unwrap_or(0);
        (0..column_count).map(|column| self.width(column)).collect()
    }

    fn width(&self, column: usize) -> Option<usize> {
        let body_width = widest_cell(&self.body, column);
        let header_width = widest_cell(&self.header, column);
        (body_width > 0).then_some(body_width.max(header_width))
    }

    fn line(&self, row: &[String], widths: &[Option<usize>]) -> String {
        let mut cells = Vec::new();
        for (column, width) in widths.iter().enumerate() {
            let Some(width) = width else {
                continue;
            };
            let text = row.get(column).map_or("", String::as_str);
            // `format!` would pad by characters, but some take two cells of a terminal.
            let padding = " ".repeat(width - text.width());
            if self.left_aligned.contains(&column) {
                cells.push(format!("{text}{padding}"));
            } else {
                cells.push(format!("{padding}{text}"));
            }
        }
        cells.join(GAP).trim_end().to_string()
    }
}

fn printable_cells(cells: &[String]) -> Vec<String> {
    cells.iter().map(|cell| printable(cell)).collect()
}

fn widest_cell(rows: &[Vec<String>], column: usize) -> usize {
    let cells = rows.iter().filter_map(|row| row.get(column));
    cells.map(|cell| cell.width()).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_goes_left_numbers_go_right_and_an_empty_column_goes() {
        let mut table = TextTable::with_left_aligned(&[0]);
        table.add_header(row!["file", "unused", "points"]);
        table.add_row(row!["a.cl", "", 7]);
        table.add_row(row!["long.cl", "", 10]);
        let expected = ["file     points", "a.cl          7", "long.cl      10"];
        assert_eq!(table.lines(), expected);
        assert_eq!(table.start_of(2), 9);
    }

    #[test]
    fn wide_and_control_characters_keep_the_columns_straight() {
        let mut table = TextTable::with_left_aligned(&[0]);
        table.add_row(row!["核", 1]);
        table.add_row(row!["\u{1b}ab", 2]);
        assert_eq!(table.lines(), ["核   1", "␛ab  2"]);
    }
}
