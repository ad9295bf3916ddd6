//! The kernel's source with each line's counters beside it, fitted to the terminal.

use strum::{EnumIter, IntoEnumIterator};

use super::ProfiledRun;
use crate::cli::report::ratio;
use crate::cli::report::table::{TextTable, row};
use crate::source::grouped;
use crate::trace::{Counters, Traffic};

/// How many lines of source are shown before and after one that ran.
const CONTEXT_LINES: u32 = 2;
/// A line of source is cut after this many characters.
const MAX_SOURCE_WIDTH: usize = 100;
/// If the counters leave the source less than this, they are shared out among several tables.
const MIN_SOURCE_WIDTH: usize = 24;

/// On a narrow terminal, each of these gets a table of its own.
#[derive(Clone, Copy, PartialEq, EnumIter)]
enum CounterTopic {
    Threads,
    GlobalMemory,
    SharedMemory,
    ConstantMemory,
    Atomics,
}

struct CounterColumn {
    topic: CounterTopic,
    /// The two rows of the heading.
    above: &'static str,
    name: &'static str,
    /// Gives `None` for a line that does nothing of this kind.
    cell: fn(&Counters) -> Option<String>,
}

const COLUMNS: &[CounterColumn] = &[
    CounterColumn {
        topic: CounterTopic::Threads,
        above: "",
        name: "executions",
        cell: |line| Some(grouped(line.executions)),
    },
    CounterColumn {
        topic: CounterTopic::Threads,
        above: "active",
        name: "threads",
        cell: |line| Some(format!("{:.1}", line.active_threads())),
    },
    CounterColumn {
        topic: CounterTopic::Threads,
        above: "divergent",
        name: "branches",
        cell: |line| (line.branches > 0).then(|| grouped(line.divergent_branches)),
    },
    CounterColumn {
        topic: CounterTopic::GlobalMemory,
        above: "load",
        name: "sectors/req",
        cell: |line| sectors_per_request(line.global_load),
    },
    CounterColumn {
        topic: CounterTopic::GlobalMemory,
        above: "store",
        name: "sectors/req",
        cell: |line| sectors_per_request(line.global_store),
    },
    CounterColumn {
        topic: CounterTopic::SharedMemory,
        above: "load",
        name: "wavefronts",
        cell: |line| wavefronts(line.shared_load),
    },
    CounterColumn {
        topic: CounterTopic::SharedMemory,
        above: "bank",
        name: "conflicts",
        cell: |line| bank_conflicts(line.shared_load),
    },
    CounterColumn {
        topic: CounterTopic::SharedMemory,
        above: "store",
        name: "wavefronts",
        cell: |line| wavefronts(line.shared_store),
    },
    CounterColumn {
        topic: CounterTopic::SharedMemory,
        above: "bank",
        name: "conflicts",
        cell: |line| bank_conflicts(line.shared_store),
    },
    CounterColumn {
        topic: CounterTopic::ConstantMemory,
        above: "constant",
        name: "addresses/req",
        cell: |line| cost_per_request(line.constant_load),
    },
    CounterColumn {
        topic: CounterTopic::Atomics,
        above: "",
        name: "atomics",
        cell: |line| (line.atomics > 0).then(|| grouped(line.atomics)),
    },
    CounterColumn {
        topic: CounterTopic::Atomics,
        above: "atomic",
        name: "sectors/req",
        cell: |line| cost_per_request(line.global_atomic),
    },
];

fn sectors_per_request(traffic: Traffic) -> Option<String> {
    let sectors = ratio(traffic.cost, traffic.requests);
    let ideal = ratio(traffic.ideal, traffic.requests);
    (traffic.requests > 0).then(|| format!("{sectors:.1} (ideal {ideal:.1})"))
}

fn cost_per_request(traffic: Traffic) -> Option<String> {
    let cost = ratio(traffic.cost, traffic.requests);
    (traffic.requests > 0).then(|| format!("{cost:.1}"))
}

fn wavefronts(traffic: Traffic) -> Option<String> {
    (traffic.requests > 0).then(|| grouped(traffic.cost))
}

fn bank_conflicts(traffic: Traffic) -> Option<String> {
    (traffic.requests > 0).then(|| grouped(traffic.excess()))
}

struct AnnotatedLine<'a> {
    number: u32,
    text: String,
    /// `None` for a line that is shown only as context.
    counters: Option<&'a Counters>,
}

impl AnnotatedLine<'_> {
    fn cell(&self, column: &CounterColumn) -> Option<String> {
        self.counters.and_then(column.cell)
    }
}

/// The lines to print. `width` is the terminal's, if they go to one.
pub fn lines(run: &ProfiledRun, width: Option<usize>) -> Vec<String> {
    let source = shown_source(run);
    let columns: Vec<&CounterColumn> = COLUMNS.iter().collect();
    let whole = table(&source, &columns);
    let Some(width) = width else {
        return whole.lines();
    };
    let is_crowded = whole.start_of(rule_column(&columns)) + MIN_SOURCE_WIDTH > width;
    let lines = if is_crowded && whole.has_rows() {
        tables_by_topic(&source)
    } else {
        whole.lines()
    };
    lines.iter().map(|line| cut(line, width)).collect()
}

/// The lines that ran, and those near them.
fn shown_source(ProfiledRun { trace, profile, .. }: &ProfiledRun) -> Vec<AnnotatedLine<'_>> {
    let mut shown = Vec::new();
    for (file, source) in (0..).zip(&trace.files) {
        for (number, text) in (1u32..).zip(source.text.lines()) {
            let first_near = (file, number.saturating_sub(CONTEXT_LINES));
            let last_near = (file, number + CONTEXT_LINES);
            if profile.lines.range(first_near..=last_near).next().is_none() {
                continue;
            }
            shown.push(AnnotatedLine {
                number,
                text: text.trim_end().chars().take(MAX_SOURCE_WIDTH).collect(),
                counters: profile.lines.get(&(file, number)),
            });
        }
    }
    shown
}

/// The first table has all the source. Each of the others has only the lines with something to say on its topic.
fn tables_by_topic(source: &[AnnotatedLine]) -> Vec<String> {
    let mut tables = Vec::new();
    for topic in CounterTopic::iter() {
        let columns: Vec<_> = COLUMNS.iter().filter(|each| each.topic == topic).collect();
        let is_shown = |line: &&AnnotatedLine| {
            topic == CounterTopic::Threads || columns.iter().any(|each| line.cell(each).is_some())
        };
        let table = table(source.iter().filter(is_shown), &columns);
        if table.has_rows() {
            tables.push(table.lines());
        }
    }
    let blank_line = String::new();
    tables.join(&blank_line)
}

/// Each row holds the line's number, its counters, a vertical rule, and its text.
fn table<'a>(
    source: impl IntoIterator<Item = &'a AnnotatedLine<'a>>,
    columns: &[&CounterColumn],
) -> TextTable {
    let text_column = rule_column(columns) + 1;
    let mut table = TextTable::with_left_aligned(&[text_column]);
    let mut above = row![""];
    let mut names = row!["line"];
    for column in columns {
        above.push(column.above.into());
        names.push(column.name.into());
    }
    table.add_header(above);
    table.add_header(names);
    for line in source {
        let mut cells = row![line.number];
        for column in columns {
            cells.push(line.cell(column).unwrap_or_default());
        }
        cells.extend(row!["│", line.text]);
        table.add_row(cells);
    }
    table
}

/// The index of the column that parts the counters from the source.
fn rule_column(columns: &[&CounterColumn]) -> usize {
    1 + columns.len()
}

fn cut(line: &str, width: usize) -> String {
    if line.chars().count() <= width {
        return line.into();
    }
    line.chars().take(width - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_shows_only_the_lines_that_touch_it() {
        let atomic = Counters {
            executions: 1,
            threads: 32,
            atomics: 32,
            ..Counters::default()
        };
        let source = [
            AnnotatedLine {
                number: 1,
                text: "// count".into(),
                counters: None,
            },
            AnnotatedLine {
                number: 2,
                text: "atomic_inc(n);".into(),
                counters: Some(&atomic),
            },
        ];
        let expected = [
            "                   active",
            "line  executions  threads",
            "   1                       │  // count",
            "   2           1     32.0  │  atomic_inc(n);",
            "",
            "",
            "line  atomics",
            "   2       32  │  atomic_inc(n);",
        ];
        assert_eq!(tables_by_topic(&source), expected);
    }

    #[test]
    fn only_a_line_that_is_too_long_is_cut() {
        assert_eq!(cut("│ abc", 5), "│ abc");
        assert_eq!(cut("│ abcd", 5), "│ ab…");
    }
}
