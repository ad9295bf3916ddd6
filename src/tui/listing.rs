//! The lines of source that are worth showing, highlighted: the functions that hold statements.

use std::collections::BTreeSet;

use ratatui::text::Span;

use super::theme;
use crate::lang::token::{Kind, lex};
use crate::source::printable;
use crate::trace::{Site, Trace};

const KEYWORDS: &str = "if else for while do switch case default break continue return kernel __kernel __global__ __device__ \
    global __global local __local __shared__ constant __constant const volatile extern template struct void bool char \
    short int long unsigned uint ulong float double size_t auto";
/// A function's head, or a run of lines with no statement, may be this long.
const LONGEST_GAP: usize = 12;

pub struct Row {
    pub file: u32,
    pub line: u32,
    /// Not 0 for a later piece of a line that holds several statements.
    pub column: usize,
    pub has_statement: bool,
    pub code: Vec<Span<'static>>,
}

pub struct Listing {
    pub rows: Vec<Row>,
    /// For each site, its row.
    pub row_of: Vec<usize>,
    pub widest: usize,
}

impl Listing {
    pub fn of(trace: &Trace) -> Listing {
        let pieces = trace.pieces();
        let mut rows = Vec::new();
        for (source, file) in trace.files.iter().zip(0..) {
            let lines: Vec<&str> = source.text.split('\n').collect();
            let with_statements = pieces
                .range((file, 0)..(file + 1, 0))
                .map(|(&(_, line), _)| line as usize - 1);
            let shown: BTreeSet<usize> = with_statements
                .flat_map(|line| surroundings(&lines, line))
                .collect();
            let mut in_comment = false;
            for (text, line) in shown
                .into_iter()
                .map(|index| (lines[index], index as u32 + 1))
            {
                let starts = pieces.get(&(file, line)).map_or(&[0][..], Vec::as_slice);
                let indent = &text[..text.len() - text.trim_start().len()];
                for (&column, end) in starts
                    .iter()
                    .zip(starts[1..].iter().copied().chain([text.len()]))
                {
                    let piece = if column == 0 {
                        text[..end].into()
                    } else {
                        format!("{indent}  {}", &text[column..end])
                    };
                    rows.push(Row {
                        file,
                        line,
                        column,
                        has_statement: pieces.contains_key(&(file, line)),
                        code: highlight(&piece, &mut in_comment),
                    });
                }
            }
        }
        let row_of = |site: &Site| {
            rows.partition_point(|row| {
                (row.file, row.line, row.column) <= (site.file, site.line, site.column as usize)
            }) - 1
        };
        let row_of = trace.sites.iter().map(row_of).collect();
        let widest = rows
            .iter()
            .filter(|row| row.has_statement)
            .map(|row| row.code.iter().map(Span::width).sum())
            .max()
            .unwrap_or(0);
        Listing {
            rows,
            row_of,
            widest,
        }
    }
}

/// Up to the head of the function and down to its closing brace, where those are near.
fn surroundings(lines: &[&str], line: usize) -> std::ops::RangeInclusive<usize> {
    let is_outer =
        |&at: &usize| lines[at].starts_with(|c: char| !c.is_whitespace() && !"#{/".contains(c));
    if is_outer(&line) && !lines[line].trim_end().ends_with(['{', ',']) {
        let is_closing = |at: &usize| lines.get(*at).is_some_and(|next| next.starts_with('}'));
        return line..=Some(line + 1).filter(is_closing).unwrap_or(line);
    }
    let first = (line.saturating_sub(LONGEST_GAP)..=line)
        .rev()
        .find(is_outer)
        .filter(|&at| !lines[at].starts_with('}'));
    let last = (line + 1..lines.len())
        .take(LONGEST_GAP)
        .find(is_outer)
        .map(|at| {
            if lines[at].starts_with('}') {
                at
            } else {
                at - 1
            }
        });
    first.unwrap_or(line.saturating_sub(3))..=last.unwrap_or((line + 3).min(lines.len() - 1))
}

fn highlight(line: &str, in_comment: &mut bool) -> Vec<Span<'static>> {
    let line: String = printable(line.trim_end()).chars().take(400).collect();
    let mut done = if *in_comment {
        line.find("*/").map_or(line.len(), |end| end + 2)
    } else {
        0
    };
    *in_comment &= !line.contains("*/");
    let (mut spans, skipped) = (
        vec![Span::styled(line[..done].to_string(), theme::DIM)],
        done,
    );
    for token in lex(&line[skipped..], 0, 0) {
        let (start, end) = (
            skipped + token.span.start as usize,
            skipped + token.span.end as usize,
        );
        let Some((gap, word)) = line.get(done..start).zip(line.get(start..end)) else {
            break;
        };
        *in_comment |= word.starts_with("/*");
        let style = match token.kind {
            _ if *in_comment => theme::DIM,
            Kind::Word if KEYWORDS.split_whitespace().any(|keyword| keyword == word) => {
                theme::KEYWORD
            }
            Kind::Number | Kind::String | Kind::Character => theme::CODE,
            _ => theme::PLAIN,
        };
        spans.extend([
            Span::styled(gap.to_string(), theme::DIM),
            Span::styled(word.to_string(), style),
        ]);
        done = end;
    }
    spans.push(Span::styled(line[done..].to_string(), theme::DIM));
    spans
}
