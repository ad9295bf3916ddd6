//! The lines of source that are worth showing: the functions that hold statements.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::highlight::Highlighter;
use crate::trace::{Site, Trace};
use crate::tui::text::{self, Spans};

/// A function's head, or a run of lines with no statement, may be this long.
const LONGEST_GAP: usize = 12;
/// The lines shown on each side of a statement whose function starts or ends further off.
const CONTEXT_LINES: usize = 3;

/// A line of one of a trace's files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileLine {
    pub file: u32,
    /// From 1.
    pub line: u32,
}

impl FileLine {
    pub fn of(site: &Site) -> FileLine {
        FileLine {
            file: site.file,
            line: site.line,
        }
    }
}

/// A line of source, or one statement of a line that holds several.
pub struct ListingRow {
    pub at: FileLine,
    /// Where in its line it starts, in bytes.
    column: usize,
    pub has_statement: bool,
    pub code: Spans,
}

impl ListingRow {
    pub fn starts_line(&self) -> bool {
        self.column == 0
    }
}

pub struct Listing {
    pub rows: Vec<ListingRow>,
    /// For each site, the index of its row.
    site_rows: Vec<usize>,
    /// The width of the longest row that has a statement.
    pub code_width: usize,
    /// The width of the largest line number.
    pub digits: usize,
}

impl Listing {
    /// Some lines of any source, coloured. They count from 0.
    pub fn excerpt(source: &str, lines: std::ops::Range<usize>) -> Vec<Spans> {
        let mut highlighter = Highlighter::default();
        let in_excerpt = source.lines().take(lines.end).skip(lines.start);
        in_excerpt
            .map(|line| highlighter.highlight(&line.replace('\t', "    ")))
            .collect()
    }

    pub fn of(trace: &Trace) -> Listing {
        let rows = rows_of(trace);
        let row_of = |site: &Site| {
            let start = (FileLine::of(site), site.column as usize);
            rows.partition_point(|row| (row.at, row.column) <= start) - 1
        };
        let statements = rows.iter().filter(|row| row.has_statement);
        let code_width = statements.map(|row| text::width(&row.code)).max();
        let last_line = rows.iter().map(|row| row.at.line).max();
        Listing {
            site_rows: trace.sites.iter().map(row_of).collect(),
            code_width: code_width.unwrap_or(0),
            digits: last_line.unwrap_or(1).to_string().len(),
            rows,
        }
    }

    pub fn index_of(&self, site: u32) -> usize {
        self.site_rows[site as usize]
    }

    pub fn row_of(&self, site: u32) -> &ListingRow {
        &self.rows[self.index_of(site)]
    }

    /// From the first row that has a statement to the last.
    pub fn statement_rows(&self) -> RangeInclusive<usize> {
        let first = self.site_rows.iter().min().copied().unwrap_or(0);
        let last = self.site_rows.iter().max().copied().unwrap_or(0);
        first..=last
    }

    /// The room before the code: a pointer, a breakpoint's dot, the line's number and a space.
    pub fn gutter_width(&self) -> usize {
        self.digits + 3
    }
}

fn rows_of(trace: &Trace) -> Vec<ListingRow> {
    let statement_columns = trace.pieces();
    let mut rows = Vec::new();
    for (source, file) in trace.files.iter().zip(0..) {
        let lines: Vec<&str> = source.text.split('\n').collect();
        let mut shown = BTreeSet::new();
        for (&(_, line), _) in statement_columns.range((file, 0)..(file + 1, 0)) {
            shown.extend(surroundings(&lines, line as usize - 1));
            // In a fragment with no indentation, an `else` is part of no statement's function.
            let above = (line as usize).checked_sub(2);
            shown.extend(above.filter(|&above| {
                lines[above]
                    .trim_start_matches(['}', ' '])
                    .starts_with("else")
            }));
        }
        let mut highlighter = Highlighter::default();
        for index in shown {
            let line = index as u32 + 1;
            let columns = statement_columns.get(&(file, line));
            let starts = columns.map_or(&[0][..], Vec::as_slice);
            for (column, code) in split_line(lines[index], starts) {
                rows.push(ListingRow {
                    at: FileLine { file, line },
                    column,
                    has_statement: columns.is_some(),
                    code: highlighter.highlight(&code),
                });
            }
        }
    }
    rows
}

/// Cuts a line at each of `starts`, and gives each piece with its start. Later pieces are indented below the first.
fn split_line(line: &str, starts: &[usize]) -> Vec<(usize, String)> {
    let indent = &line[..line.len() - line.trim_start().len()];
    let mut pieces = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(line.len());
        let code = &line[start..end];
        if start == 0 {
            pieces.push((start, code.to_string()));
        } else {
            pieces.push((start, format!("{indent}  {code}")));
        }
    }
    pieces
}

/// The lines from the head of the function round `line` down to its closing brace, where those are near.
///
/// It goes by indentation, since a saved trace has the source's text but not its syntax.
fn surroundings(lines: &[&str], line: usize) -> RangeInclusive<usize> {
    let is_top_level =
        |at: usize| lines[at].starts_with(|c: char| !c.is_whitespace() && !"#{/".contains(c));
    let is_closing_brace = |at: usize| lines.get(at).is_some_and(|text| text.starts_with('}'));

    let is_function_head = lines[line].trim_end().ends_with(['{', ',']);
    if is_top_level(line) && !is_function_head {
        return line..=line + usize::from(is_closing_brace(line + 1));
    }
    let above = (line.saturating_sub(LONGEST_GAP)..=line).rfind(|&at| is_top_level(at));
    let first = match above {
        Some(head) if !is_closing_brace(head) => head,
        _ => line.saturating_sub(CONTEXT_LINES),
    };
    let mut below = (line + 1..lines.len()).take(LONGEST_GAP);
    let last = match below.find(|&at| is_top_level(at)) {
        Some(brace) if is_closing_brace(brace) => brace,
        Some(next_item) => next_item - 1,
        None => (line + CONTEXT_LINES).min(lines.len() - 1),
    };
    first..=last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_brings_its_function_and_no_other() {
        let lines = ["int f() {", "}", "void g()", "{", "  x = 1;", "}", "int h;"];
        assert_eq!(surroundings(&lines, 4), 2..=5);
    }

    #[test]
    fn a_second_statement_on_a_line_is_indented_below_the_first() {
        let pieces = split_line(" if (a) b();", &[0, 8]);
        assert_eq!(pieces, [(0, " if (a) ".into()), (8, "   b();".into())]);
    }
}
