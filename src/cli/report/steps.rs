//! Prints a trace step by step, with the lanes that were active in each.

use std::io::{self, Write};

use serde::Serialize;

use super::header_name;
use crate::analysis::instructions;
use crate::source::printable;
use crate::trace::{Block, Ending, Launch, Mask, Site, Step, Trace};

/// A statement's source is cut after this many characters.
const MAX_STATEMENT_WIDTH: usize = 60;
const NOT_RECORDED: &str = "       (not recorded past here)";
const STOPPED: &str = "       (the run stopped here)";

/// One warp of one recorded block.
struct RecordedWarp<'a> {
    launch: &'a Launch,
    block: &'a Block,
    index: usize,
}

impl RecordedWarp<'_> {
    fn all_of(launch: &Launch) -> Vec<RecordedWarp<'_>> {
        let mut warps = Vec::new();
        for block in &launch.blocks {
            for index in 0..block.warps.len() {
                warps.push(RecordedWarp {
                    launch,
                    block,
                    index,
                });
            }
        }
        warps
    }

    fn write_heading(&self, out: &mut dyn Write) -> io::Result<()> {
        let block = self.launch.shape.grid.name(self.block.index);
        writeln!(out, "\nblock {block} · warp {}", self.index)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        let steps = self.block.steps.iter();
        steps.filter(|step| step.warp as usize == self.index)
    }

    fn draw_lanes(&self, mask: Mask) -> String {
        let threads = self.block.warps[self.index].len();
        draw_lanes(mask, threads, self.launch.warp_size as usize)
    }
}

/// A character for each lane: active, idle, or blank where a short warp has no thread.
fn draw_lanes(mask: Mask, threads: usize, warp_size: usize) -> String {
    let symbol = |lane: usize| {
        if mask >> lane & 1 == 1 {
            '█'
        } else if lane < threads {
            '·'
        } else {
            ' '
        }
    };
    (0..warp_size).map(symbol).collect()
}

/// Writes a line for each statement that a warp starts, warp by warp.
pub fn write_statements(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    let sources = statement_sources(trace);
    let else_lines = else_lines(trace);
    for launch in &trace.launches {
        writeln!(out, "{}", printable(&launch.text))?;
        writeln!(out, "{}", printable(&trace.origin.label()))?;
        let warp_size = launch.warp_size;
        for warp in RecordedWarp::all_of(launch) {
            warp.write_heading(out)?;
            for step in warp.steps() {
                let line = trace.sites[step.site as usize].line;
                let lanes = warp.draw_lanes(step.mask);
                let active = step.mask.count_ones();
                let source = &sources[step.site as usize];
                if let Some(otherwise) = &else_lines[step.site as usize] {
                    writeln!(
                        out,
                        "{:>5}  {lanes} {active:>2}/{warp_size}  {otherwise}",
                        line - 1
                    )?;
                }
                writeln!(out, "{line:>5}  {lanes} {active:>2}/{warp_size}  {source}")?;
            }
            match warp.block.ending {
                Ending::Finished => {}
                Ending::Stopped => writeln!(out, "{STOPPED}")?,
                Ending::Cut => writeln!(out, "{NOT_RECORDED}")?,
            }
        }
    }
    Ok(())
}

/// The source to show for each site: its line, or its own piece of a line that holds several statements.
fn statement_sources(trace: &Trace) -> Vec<String> {
    let mut lines_by_file: Vec<Vec<&str>> = Vec::new();
    for file in &trace.files {
        lines_by_file.push(file.text.split('\n').collect());
    }
    let piece_starts = trace.pieces();
    let mut sources = Vec::new();
    for site in &trace.sites {
        let line = lines_by_file[site.file as usize][site.line as usize - 1];
        let starts = &piece_starts[&(site.file, site.line)];
        let piece = printable(piece_at(line, starts, site.column as usize).trim());
        sources.push(piece.chars().take(MAX_STATEMENT_WIDTH).collect());
    }
    sources
}

/// For each site, the `else` on the line above that leads to it. That is no statement, but it says why these lanes run.
fn else_lines(trace: &Trace) -> Vec<Option<String>> {
    let lines_by_file: Vec<Vec<&str>> = trace
        .files
        .iter()
        .map(|file| file.text.split('\n').collect())
        .collect();
    let piece_starts = trace.pieces();
    let else_above = |site: &Site| {
        let above = lines_by_file[site.file as usize][(site.line as usize).checked_sub(2)?].trim();
        let starts = &piece_starts[&(site.file, site.line)];
        let is_first_on_line = starts
            .get(1)
            .is_none_or(|&second| (site.column as usize) < second);
        (is_first_on_line && above.trim_matches(['{', '}', ' ']) == "else")
            .then(|| above.to_string())
    };
    trace.sites.iter().map(else_above).collect()
}

/// The piece of `line` that holds `column`. The pieces begin at `starts`, of which the first is 0.
fn piece_at<'a>(line: &'a str, starts: &[usize], column: usize) -> &'a str {
    let next = starts.partition_point(|&start| start <= column);
    let end = starts.get(next).copied().unwrap_or(line.len());
    &line[starts[next - 1]..end]
}

/// Writes a line for each instruction that a warp issues, warp by warp.
pub fn write_instructions(out: &mut dyn Write, trace: &Trace, predicated: bool) -> io::Result<()> {
    let origin = trace.origin.label();
    let caveat = "warpscope's own instructions, not a driver's";
    for launch in &trace.launches {
        writeln!(out, "{}", printable(&launch.text))?;
        writeln!(out, "{origin} · {caveat}")?;
        for warp in RecordedWarp::all_of(launch) {
            warp.write_heading(out)?;
            write_issues(out, trace, &warp, predicated)?;
        }
    }
    Ok(())
}

fn write_issues(
    out: &mut dyn Write,
    trace: &Trace,
    warp: &RecordedWarp,
    predicated: bool,
) -> io::Result<()> {
    for issue in instructions::issues(warp.launch, warp.block, warp.index, predicated) {
        let instruction = &warp.launch.listing[issue.instruction as usize];
        let line = match instruction.site {
            Some(site) => trace.sites[site as usize].line,
            None => 0,
        };
        let label = match &instruction.label {
            Some(label) => format!("{label}:"),
            None => String::new(),
        };
        let text = instructions::text(instruction, predicated).unwrap_or_default();
        let code = printable(&format!("{label:<4} {text}"));
        writeln!(out, "{line:>5}  {} {code}", warp.draw_lanes(issue.mask))?;
    }
    let detail = warp.block.detail.as_ref();
    let is_complete = detail.is_some_and(|detail| detail.cut_at.is_none());
    if !is_complete {
        writeln!(out, "{NOT_RECORDED}")?;
    }
    Ok(())
}

#[derive(Serialize)]
struct StepJson<'a> {
    launch: usize,
    block: u64,
    warp: u32,
    line: u32,
    mask: String,
    /// Only a statement in a header has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

/// Writes a line of JSON for each statement that a warp starts, in the order in which each block ran them.
pub fn write_json_lines(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    for (index, launch) in trace.launches.iter().enumerate() {
        let hex_digits = if launch.warp_size > 32 { 16 } else { 8 };
        for block in &launch.blocks {
            for step in &block.steps {
                let site = &trace.sites[step.site as usize];
                let record = StepJson {
                    launch: index,
                    block: block.index,
                    warp: step.warp,
                    line: site.line,
                    mask: format!("0x{:0hex_digits$x}", step.mask),
                    file: header_name(trace, site.file),
                };
                serde_json::to_writer(&mut *out, &record)?;
                writeln!(out)?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lane_0_is_on_the_left_and_a_short_warp_ends_in_blanks() {
        assert_eq!(draw_lanes(0b1_0011, 6, 8), "██··█·  ");
    }

    #[test]
    fn a_statement_shows_its_own_piece_of_a_line() {
        let line = "a = 1; b = 2;";
        assert_eq!(piece_at(line, &[0, 7], 0), "a = 1; ");
        assert_eq!(piece_at(line, &[0, 7], 7), "b = 2;");
    }
}
