//! Draws buffers as plain text, for feedback that may end up in a spreadsheet or on a web page.

use crate::lang::scalar::Value;
use crate::launch::Buffer;

/// A buffer with more columns or rows than these is drawn as a map, without its numbers.
const MOST_NUMBER_COLUMNS: usize = 12;
const MOST_NUMBER_ROWS: usize = 6;
const MOST_MAP_COLUMNS: usize = 64;
const MOST_MAP_ROWS: usize = 12;
const GAP: &str = "    ";
const WIDTH: usize = 76;

/// How many values a buffer has in a row, if it has rows.
fn row_length(buffer: &Buffer) -> Option<usize> {
    match buffer.shape.0[..] {
        [rows, _, ..] => Some(buffer.value_count() / rows.max(1) as usize),
        _ => None,
    }
}

/// A small buffer beside what it should be, or a map of where a large one is wrong.
pub fn difference(
    buffer: &Buffer,
    values: &[Value],
    expected: &[Value],
    wrong: &[usize],
) -> String {
    let name = &buffer.name;
    let own = number_table(&format!("your {name}"), buffer, values);
    let right = number_table("should be", buffer, expected);
    match (own, right) {
        (Some(own), Some(right)) => side_by_side(vec![own, right]),
        _ => map(name, values.len(), row_length(buffer), wrong),
    }
}

/// A title over a table of numbers, as lines. `None` if there are too many to read.
pub fn number_table(title: &str, buffer: &Buffer, values: &[Value]) -> Option<Vec<String>> {
    let columns = row_length(buffer).unwrap_or(values.len()).max(1);
    if columns > MOST_NUMBER_COLUMNS || values.len() > columns * MOST_NUMBER_ROWS {
        return None;
    }
    let texts: Vec<String> = values.iter().map(|&value| short(value)).collect();
    let width = texts.iter().map(String::len).max()?;
    let mut lines = vec![title.to_string()];
    for row in texts.chunks(columns) {
        let cells: Vec<String> = row.iter().map(|text| format!("{text:>width$}")).collect();
        lines.push(cells.join(" "));
    }
    Some(lines)
}

/// A number with few decimals, or with an exponent if it is very large or very small.
fn short(value: Value) -> String {
    let number = value.as_float();
    if !value.scalar.is_float() || !number.is_finite() {
        value.to_string()
    } else if number != 0.0 && !(1e-3..1e6).contains(&number.abs()) {
        format!("{number:.1e}")
    } else {
        let decimals = if number.abs() < 1.0 { 3 } else { 2 };
        let text = format!("{number:.decimals$}");
        text.trim_end_matches('0').trim_end_matches('.').into()
    }
}

/// Sets tables beside one another, and starts a new row of them where the next would not fit.
pub fn side_by_side(tables: Vec<Vec<String>>) -> String {
    let mut finished: Vec<String> = Vec::new();
    let mut row: Vec<String> = Vec::new();
    for table in tables {
        if !row.is_empty() && width_of(&row) + GAP.len() + width_of(&table) > WIDTH {
            finished.append(&mut row);
        }
        let indent = if row.is_empty() {
            0
        } else {
            width_of(&row) + GAP.len()
        };
        row.resize(row.len().max(table.len()), String::new());
        for (line, addition) in row.iter_mut().zip(table) {
            *line = format!("{line:<indent$}{addition}");
        }
    }
    finished.append(&mut row);
    finished.join("\n")
}

fn width_of(lines: &[String]) -> usize {
    let widths = lines.iter().map(|line| line.chars().count());
    widths.max().unwrap_or(0)
}

/// A character for each cell, or for each patch of cells: `x` if any is wrong.
fn map(name: &str, count: usize, row_length: Option<usize>, wrong: &[usize]) -> String {
    let columns = row_length.unwrap_or(count);
    let rows = count.div_ceil(columns);
    let patch_width = columns.div_ceil(MOST_MAP_COLUMNS);
    let patch_height = rows.div_ceil(MOST_MAP_ROWS);
    let mut patches = vec![vec!['.'; columns.div_ceil(patch_width)]; rows.div_ceil(patch_height)];
    for index in wrong {
        patches[index / columns / patch_height][index % columns / patch_width] = 'x';
    }
    let scale = match (patch_height, patch_width) {
        (1, 1) => String::new(),
        (1, cells) => format!(", {cells} cells to a character"),
        (height, width) => format!(", {height} × {width} cells to a character"),
    };
    let mut lines = vec![format!("x where {name} is wrong{scale}")];
    lines.extend(patches.into_iter().map(String::from_iter));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_keeps_the_shape_and_loses_no_wrong_cell() {
        assert_eq!(
            map("c", 6, Some(3), &[2, 5]),
            "x where c is wrong\n..x\n..x"
        );
        assert!(map("y", 1000, None, &[999]).ends_with("..x"));
    }

    #[test]
    fn tables_of_different_heights_line_up() {
        let table = |lines: &[&str]| lines.iter().map(|line| line.to_string()).collect();
        let tables = vec![table(&["a", "1 2"]), table(&["b", "3", "4"])];
        assert_eq!(side_by_side(tables), "a      b\n1 2    3\n       4");
    }
}
