//! Columns of text, each as wide as it needs.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::source::printable;

/// Columns in `text_columns` start at the left, and the others are numbers. One that is empty below the `heads` rows is left out.
pub fn write(
    out: &mut dyn Write,
    rows: &[Vec<String>],
    heads: usize,
    text_columns: &[usize],
) -> io::Result<()> {
    lines(rows, heads, text_columns)
        .iter()
        .try_for_each(|line| writeln!(out, "{line}"))
}

pub fn lines(rows: &[Vec<String>], heads: usize, text_columns: &[usize]) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let widest = |rows: &[Vec<String>], column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.width())
            .max()
            .unwrap_or(0)
    };
    let columns = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .filter(|&column| widest(&rows[heads..], column) > 0);
    let columns: Vec<(usize, usize)> = columns
        .map(|column| (column, widest(&rows, column)))
        .collect();
    let line = |row: &Vec<String>| {
        let cell = |&(column, width): &(usize, usize)| {
            let text = row.get(column).map_or("", String::as_str);
            let padding = " ".repeat(width - text.width());
            if text_columns.contains(&column) {
                format!("{text}{padding}")
            } else {
                format!("{padding}{text}")
            }
        };
        columns
            .iter()
            .map(cell)
            .collect::<Vec<_>>()
            .join("  ")
            .trim_end()
            .to_string()
    };
    rows.iter().map(line).collect()
}

/// A row from cells of any kind that prints.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;
