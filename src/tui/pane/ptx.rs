//! The PTX that a real GPU's driver made of the kernel, with its branches and selects picked out.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use super::timing::provenance;
use crate::lesson::Pane;
use crate::source::count;
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Ptx, size, draw);

const LEAST_COLUMN_WIDTH: usize = 38;
/// The heading and the summary.
const OTHER_ROWS: usize = 2;

fn size(_context: &PaneContext) -> SizeHint {
    SizeHint::between(6, 60)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let player = context.player;
    let Some(timed) = player.timings.get(player.chosen_timing.unwrap_or(0)) else {
        return context.not_recorded("PTX");
    };
    let Some(ptx) = &timed.timing.ptx else {
        return context.not_recorded("PTX");
    };
    let code = excerpt(ptx);
    let subject = if timed.is_borrowed {
        "OpenCL kernel's PTX,"
    } else {
        "PTX"
    };
    let heading = text::styled(format!("{subject} {}", provenance(timed)), theme::WAITING);
    let rows = height.saturating_sub(OTHER_ROWS).max(1);
    let mut lines = vec![Line::from(heading)];
    lines.extend(in_columns(&code, context.width, rows));
    lines.push(context.caption(summary(&code)));
    lines.into()
}

/// The last kernel's code from its first test on, without the lines that only fetch arguments.
fn excerpt(ptx: &str) -> Vec<String> {
    let kernel = ptx.rsplit(".entry").next().unwrap_or("");
    let is_worth_showing = |line: &String| {
        !line.is_empty() && !line.starts_with(['.', '{', '}']) && !line.starts_with("ld.param")
    };
    kernel
        .lines()
        .map(tidied)
        .skip_while(|line| !line.starts_with("setp"))
        .filter(is_worth_showing)
        .collect()
}

/// With no comment, and one space between words.
fn tidied(line: &str) -> String {
    let code = line.split("//").next().unwrap_or("");
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// In one column if it fits, and otherwise in as many as there is room for, of equal length.
fn in_columns(code: &[String], width: usize, most_rows: usize) -> Lines {
    let columns = (width / LEAST_COLUMN_WIDTH).max(1);
    let shown = &code[..code.len().min(most_rows * columns)];
    let rows = if shown.len() <= most_rows {
        shown.len()
    } else {
        shown.len().div_ceil(columns)
    };
    let mut lines = vec![Line::default(); rows];
    for (index, code) in shown.iter().enumerate() {
        lines[index % rows].extend(text::fit([highlighted(code)], width / columns));
    }
    lines
}

fn highlighted(code: &str) -> Span<'static> {
    let is_label = code.ends_with(':');
    let style = if code.contains("bra") {
        theme::BLOCKED.patch(theme::BOLD)
    } else if code.contains("selp") {
        theme::KEY
    } else if is_label {
        theme::DIM
    } else {
        theme::PLAIN
    };
    let indent = if is_label { "" } else { " " };
    text::styled(format!("{indent}{code}"), style)
}

fn summary(code: &[String]) -> String {
    let tally = |opcode: &str| code.iter().filter(|line| line.contains(opcode)).count();
    format!(
        "{} from the first test on, with {} bra and {} selp",
        count(code.len() as u64, "line"),
        tally("bra"),
        tally("selp")
    )
}
