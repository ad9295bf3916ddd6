//! An estimate as text: each launch's time, its limits, its costliest lines, and what to try.

use super::{Named, compared};
use crate::cli::report::table::{TextTable, row};
use crate::estimate::figure::{Point, hierarchy, roofline};
use crate::estimate::words::{duration, percent, rounded};
use crate::estimate::{Count, GpuModel, LaunchEstimate};
use crate::source::{count, grouped};

const WIDEST: usize = 100;
const NARROWEST: usize = 40;
const BAR_CELLS: f64 = 24.0;
/// A limit or a line with a smaller share of the time is left out.
const NEGLIGIBLE: f64 = 0.03;
const ROOFLINE_ROWS: usize = 12;
const MOST_LINES: usize = 5;
/// What the columns before a line's text take.
const LINE_COLUMNS: usize = 38;

pub fn to_text(gpu: &GpuModel, sides: &[Named], terminal_width: Option<usize>) -> String {
    let width = terminal_width.unwrap_or(WIDEST).clamp(NARROWEST, WIDEST);
    let mut lines = wrapped(
        "",
        &format!("estimated for {} ({})", gpu.title, gpu.basis),
        width,
    );
    for side in sides {
        if sides.len() > 1 && sides[0].file != sides[1].file {
            lines.extend([String::new(), format!("── {} ──", side.file)]);
        }
        for launch in &side.estimate.launches {
            lines.push(String::new());
            lines.extend(describe(gpu, launch, width));
        }
        let launches = side.estimate.launches.len();
        if launches > 1 {
            let total = duration(side.estimate.microseconds);
            lines.extend([
                String::new(),
                format!("all {launches} launches: about {total}"),
            ]);
        }
    }
    let points = Vec::from_iter(
        sides
            .iter()
            .flat_map(|side| &side.estimate.launches)
            .map(Point::of),
    );
    if points
        .iter()
        .any(|point| point.launch.work[Count::Flops] > 0.0)
    {
        lines.push(String::new());
        lines.extend(roofline(gpu, &points, width, ROOFLINE_ROWS).lines());
    }
    if let [first, second] = sides {
        let (_, words) = compared([first, second]);
        lines.push(String::new());
        lines.extend(wrapped("verdict: ", &words, width));
    }
    lines.join("\n")
}

fn wrapped(label: &str, text: &str, width: usize) -> Vec<String> {
    let indent = " ".repeat(label.chars().count());
    let options = textwrap::Options::new(width)
        .initial_indent(label)
        .subsequent_indent(&indent);
    textwrap::wrap(text, options)
        .into_iter()
        .map(String::from)
        .collect()
}

fn describe(gpu: &GpuModel, launch: &LaunchEstimate, width: usize) -> Vec<String> {
    let shape = launch.shape;
    let mut lines = vec![format!(
        "{}<<<{}, {}>>>",
        launch.kernel, shape.grid, shape.block
    )];
    let verdict = format!(
        "about {} (likely {} to {}), bound by {}",
        duration(launch.microseconds),
        duration(launch.range.0),
        duration(launch.range.1),
        launch.bound_by
    );
    lines.extend(wrapped("  ", &verdict, width));
    lines.extend(wrapped("  ", &residency(launch), width));
    for table in [limits(launch), costliest_lines(launch, width)] {
        if table.has_rows() {
            lines.push(String::new());
            lines.extend(table.lines().iter().map(|line| format!("  {line}")));
        }
    }
    lines.push(String::new());
    let traffic = hierarchy(gpu, launch, width - 2).lines();
    lines.extend(traffic.iter().map(|line| format!("  {line}")));
    lines.push(String::new());
    for advice in &launch.advice {
        lines.extend(wrapped("  try: ", &advice.to_string(), width));
    }
    for doubt in &launch.doubts {
        lines.extend(wrapped("  less sure: ", &doubt.to_string(), width));
    }
    lines
}

fn residency(launch: &LaunchEstimate) -> String {
    let residency = &launch.residency;
    format!(
        "{} registers · occupancy {} (limited by {}) · {} waves · {} of {} simulated",
        launch.registers,
        percent(residency.occupancy),
        residency.limited_by,
        rounded(residency.waves()),
        grouped(launch.sampled_blocks),
        count(residency.blocks, "block")
    )
}

fn limits(launch: &LaunchEstimate) -> TextTable {
    let mut table = TextTable::with_left_aligned(&[0, 2]);
    table.add_header(row!["limit", "by itself"]);
    for limit in &launch.limits {
        let share = limit.microseconds / launch.microseconds;
        if share >= NEGLIGIBLE {
            let bar = "█".repeat((share.min(1.0) * BAR_CELLS).ceil() as usize);
            table.add_row(row![limit.bound, duration(limit.microseconds), bar]);
        }
    }
    table
}

fn costliest_lines(launch: &LaunchEstimate, width: usize) -> TextTable {
    let mut table = TextTable::with_left_aligned(&[2, 3]);
    table.add_header(row!["line", "time", "mostly"]);
    for line in launch.lines.iter().take(MOST_LINES) {
        if line.microseconds >= NEGLIGIBLE * launch.microseconds {
            let room = width.saturating_sub(LINE_COLUMNS);
            let mut text: String = line.text.chars().take(room).collect();
            if text.len() < line.text.len() {
                text.push('…');
            }
            let mut place = line.line.to_string();
            if line.is_in_header {
                place = format!("{}:{place}", line.file);
            }
            table.add_row(row![place, duration(line.microseconds), line.bound, text]);
        }
    }
    table
}
