//! Writes the marks of a grading: as text or as CSV.
//!
//! There is at least one mark, and every mark has the same goals.

pub mod gradescope;

use std::io::{self, Write};

use super::table::{TextTable, row};
use crate::lesson::{Goal, Mark};
use crate::source::printable;

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

pub fn write_text(out: &mut dyn Write, marks: &[Mark], seed: u64) -> io::Result<()> {
    overview(marks).write(out)?;
    for mark in marks {
        if !mark.passed() || mark.microseconds().is_some() {
            write_feedback(out, mark)?;
        }
    }
    writeln!(out, "\n`--seed {seed}` gives the same marks again.")
}

/// A row for each submission, and a column for each goal.
fn overview(marks: &[Mark]) -> TextTable {
    let mut table = TextTable::with_left_aligned(&[0]);
    let mut header = row!["file", "points"];
    header.extend(goal_names(marks));
    table.add_header(header);
    for mark in marks {
        let mut cells = row![mark.file, format!("{}/{}", mark.points, mark.out_of)];
        for index in 0..mark.goals.len() {
            cells.push(goal_outcome(mark, index));
        }
        table.add_row(cells);
    }
    table
}

fn goal_names(marks: &[Mark]) -> impl Iterator<Item = String> {
    marks[0].goals.iter().map(|goal| goal.name.clone())
}

fn goal_outcome(mark: &Mark, index: usize) -> String {
    let goal = &mark.goals[index];
    if goal.passed {
        "ok".into()
    } else if goal.points > 0 {
        format!("{}/{}", goal.points, goal.out_of)
    } else if mark.is_judged(index) {
        "FAIL".into()
    } else {
        "-".into()
    }
}

fn write_feedback(out: &mut dyn Write, mark: &Mark) -> io::Result<()> {
    writeln!(out, "\n{}", printable(&mark.file))?;
    for (index, goal) in mark.goals.iter().enumerate() {
        if (goal.passed && goal.estimate.is_none()) || !mark.is_judged(index) {
            continue;
        }
        writeln!(out, "  {}", printable(&feedback(goal)))?;
        for line in evidence(goal) {
            writeln!(out, "    {line}")?;
        }
    }
    Ok(())
}

/// The lines that follow a goal's message: its picture, and the command that shows the case.
fn evidence(goal: &Goal) -> Vec<String> {
    let mut lines: Vec<String> = goal
        .illustration()
        .iter()
        .map(|line| printable(line))
        .collect();
    // A cost is best seen in a table, and anything else as it happens.
    let command = match (&goal.estimate, goal.cost) {
        (Some(time), _) => Some(time.command.as_str()),
        (None, Some(_)) => goal.command.as_deref(),
        (None, None) => goal.scope_command.as_deref(),
    };
    lines.extend(command.map(printable));
    lines
}

fn feedback(goal: &Goal) -> String {
    format!("{}: {}", goal.description, goal.message)
}

pub fn to_csv(marks: &[Mark], seed: u64) -> csv::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut header = row!["file", "points", "out_of"];
    header.extend(goal_names(marks));
    header.extend(row!["seed", "feedback", "command"]);
    csv.write_record(header)?;
    for mark in marks {
        csv.write_record(csv_record(mark, seed))?;
    }
    csv.into_inner().map_err(|error| error.into_error().into())
}

fn csv_record(mark: &Mark, seed: u64) -> Vec<String> {
    let first_failure = mark.goals.iter().find(|goal| !goal.passed);
    let first_command = mark.goals.iter().find_map(|goal| goal.command.as_deref());
    let mut cells = row![text_cell(&mark.file), mark.points, mark.out_of];
    cells.extend(mark.goals.iter().map(|goal| goal.points.to_string()));
    cells.push(seed.to_string());
    cells.push(text_cell(&first_failure.map(feedback).unwrap_or_default()));
    cells.push(text_cell(first_command.unwrap_or_default()));
    cells
}

/// A student's text, in a form that a spreadsheet shows and does not run.
fn text_cell(text: &str) -> String {
    if text.trim_start().starts_with(FORMULA_STARTS) {
        format!("'{}", printable(text))
    } else {
        printable(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheet_never_runs_a_students_text() {
        assert_eq!(text_cell("=1+1.cl"), "'=1+1.cl");
        assert_eq!(text_cell("\t@sum"), "'    @sum");
        assert_eq!(text_cell("a=b.cl"), "a=b.cl");
    }
}
