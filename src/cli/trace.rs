//! `warpscope trace`

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::{KernelOptions, Recording, Status, output};
use crate::engine::Opened;
use crate::source::{Result, printable};
use crate::trace::{Block, Ending, Launch, Site, Trace};

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel or saved trace; `-` for standard input
    file: PathBuf,
    /// Print a line of JSON for each statement that a warp starts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    kernel: KernelOptions,
}

#[derive(Serialize)]
struct Line<'a> {
    launch: usize,
    block: u64,
    warp: u32,
    line: u32,
    mask: String,
    /// Only for a statement in a header.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut trace = match arguments.kernel.open(&arguments.file)? {
        Opened::Kernel(job) => job.record(&arguments.recording.selection(false))?,
        Opened::Trace(trace) => *trace,
    };
    arguments.recording.check(&trace)?;
    for launch in &mut trace.launches {
        launch
            .blocks
            .retain(|block| arguments.recording.blocks.as_ref().is_none_or(|chosen| chosen.contains(&block.index)));
    }
    output::notes(&trace);
    if arguments.json {
        output::message(&printable(&trace.origin.label()));
    }
    output::data(|out| if arguments.json { json(out, &trace) } else { text(out, &trace) })?;
    output::findings(&trace);
    Ok(output::status(&trace))
}

fn json(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    for (index, launch) in trace.launches.iter().enumerate() {
        let digits = if launch.warp_size > 32 { 16 } else { 8 };
        for (block, step) in launch.blocks.iter().flat_map(|block| block.steps.iter().map(move |step| (block, step))) {
            let site = &trace.sites[step.site as usize];
            let file = (site.file > 0).then(|| trace.files[site.file as usize].name.as_str());
            serde_json::to_writer(
                &mut *out,
                &Line {
                    launch: index,
                    block: block.index,
                    warp: step.warp,
                    line: site.line,
                    mask: format!("0x{:0digits$x}", step.mask),
                    file,
                },
            )?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn text(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    let lines: Vec<Vec<&str>> = trace.files.iter().map(|file| file.text.split('\n').collect()).collect();
    let pieces = trace.pieces();
    let piece = |site: &Site| {
        let (text, starts) = (lines[site.file as usize][site.line as usize - 1], &pieces[&(site.file, site.line)]);
        let next = starts.partition_point(|&start| start <= site.column as usize);
        printable(text[starts[next - 1]..starts.get(next).copied().unwrap_or(text.len())].trim())
            .chars()
            .take(60)
            .collect()
    };
    let sources: Vec<String> = trace.sites.iter().map(piece).collect();
    for launch in &trace.launches {
        writeln!(out, "{}\n{}", printable(&launch.text), printable(&trace.origin.label()))?;
        launch.blocks.iter().try_for_each(|block| {
            (0..block.warps.len()).try_for_each(|warp| warp_text(out, trace, launch, block, warp, &sources))
        })?;
    }
    Ok(())
}

fn warp_text(
    out: &mut dyn Write,
    trace: &Trace,
    launch: &Launch,
    block: &Block,
    warp: usize,
    sources: &[String],
) -> io::Result<()> {
    writeln!(out, "\nblock {} · warp {warp}", launch.shape.grid.name(block.index))?;
    let (threads, width) = (block.warps[warp].len(), launch.warp_size as usize);
    for step in block.steps.iter().filter(|step| step.warp as usize == warp) {
        let lanes: String = (0..width)
            .map(|lane| {
                if step.mask >> lane & 1 == 1 {
                    '█'
                } else if lane < threads {
                    '·'
                } else {
                    ' '
                }
            })
            .collect();
        writeln!(
            out,
            "{:>5}  {lanes} {:>2}/{width}  {}",
            trace.sites[step.site as usize].line,
            step.mask.count_ones(),
            sources[step.site as usize]
        )?;
    }
    match block.ending {
        Ending::Finished => Ok(()),
        Ending::Stopped => writeln!(out, "       (the run stopped here)"),
        Ending::Cut => writeln!(out, "       (not recorded past here)"),
    }
}
