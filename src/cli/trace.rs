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
    /// Print instructions in PTX's style, and not statements
    #[arg(long, conflicts_with = "json")]
    instructions: bool,
    /// Show short `if`s predicated, and not branched
    #[arg(long, conflicts_with = "json")]
    predicated: bool,
    /// Print the OpenCL C with probes that a device is sent, and run nothing
    #[arg(long, help_heading = "Device")]
    emit: bool,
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
    let by_instruction = arguments.instructions || arguments.predicated;
    let mut trace = match arguments.kernel.open(&arguments.file)? {
        Opened::Kernel(job) if arguments.emit => {
            let source = crate::source::printable_lines(&job.emit(true)?);
            return output::data(|out| writeln!(out, "{source}")).map(|()| Status::Fine);
        }
        Opened::Kernel(job) => output::with_progress(*job, |job| {
            job.record(&arguments.recording.selection(by_instruction))
        })?,
        Opened::Trace(trace) => *trace,
    };
    arguments.recording.check(&trace)?;
    for launch in &mut trace.launches {
        launch.blocks.retain(|block| {
            arguments
                .recording
                .blocks
                .as_ref()
                .is_none_or(|chosen| chosen.contains(&block.index))
        });
    }
    output::notes(&trace);
    if arguments.json {
        output::message(&printable(&trace.origin.label()));
    }
    if by_instruction
        && trace
            .launches
            .iter()
            .all(|launch| launch.listing.is_empty())
    {
        return Err(crate::source::Error::new(
            "instructions are not recorded in this trace: only the simulator has them",
            "simulate the kernel, or see NVIDIA's code with `warpscope run FILE --ptx`",
        ));
    }
    output::data(|out| match arguments.json {
        true => json(out, &trace),
        _ if by_instruction => instructions(out, &trace, arguments.predicated),
        _ => text(out, &trace),
    })?;
    output::findings(&trace);
    Ok(output::status(&trace))
}

fn json(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    for (index, launch) in trace.launches.iter().enumerate() {
        let digits = if launch.warp_size > 32 { 16 } else { 8 };
        for (block, step) in launch
            .blocks
            .iter()
            .flat_map(|block| block.steps.iter().map(move |step| (block, step)))
        {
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
    let lines: Vec<Vec<&str>> = trace
        .files
        .iter()
        .map(|file| file.text.split('\n').collect())
        .collect();
    let pieces = trace.pieces();
    let piece = |site: &Site| {
        let (text, starts) = (
            lines[site.file as usize][site.line as usize - 1],
            &pieces[&(site.file, site.line)],
        );
        let next = starts.partition_point(|&start| start <= site.column as usize);
        printable(text[starts[next - 1]..starts.get(next).copied().unwrap_or(text.len())].trim())
            .chars()
            .take(60)
            .collect()
    };
    let sources: Vec<String> = trace.sites.iter().map(piece).collect();
    for launch in &trace.launches {
        writeln!(
            out,
            "{}\n{}",
            printable(&launch.text),
            printable(&trace.origin.label())
        )?;
        launch.blocks.iter().try_for_each(|block| {
            (0..block.warps.len())
                .try_for_each(|warp| warp_text(out, trace, launch, block, warp, &sources))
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
    writeln!(
        out,
        "\nblock {} · warp {warp}",
        launch.shape.grid.name(block.index)
    )?;
    let (threads, width) = (block.warps[warp].len(), launch.warp_size as usize);
    for step in block.steps.iter().filter(|step| step.warp as usize == warp) {
        let lanes = picture(step.mask, threads, width);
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

fn picture(mask: u64, threads: usize, width: usize) -> String {
    (0..width)
        .map(|lane| {
            if mask >> lane & 1 == 1 {
                '█'
            } else if lane < threads {
                '·'
            } else {
                ' '
            }
        })
        .collect()
}

fn instructions(out: &mut dyn Write, trace: &Trace, predicated: bool) -> io::Result<()> {
    use crate::analysis::instructions::{issues, text};
    for launch in &trace.launches {
        writeln!(
            out,
            "{}\n{} · warpscope's own instructions, not a driver's",
            printable(&launch.text),
            trace.origin.label()
        )?;
        for (block, warp) in launch
            .blocks
            .iter()
            .flat_map(|block| (0..block.warps.len()).map(move |warp| (block, warp)))
        {
            writeln!(
                out,
                "\nblock {} · warp {warp}",
                launch.shape.grid.name(block.index)
            )?;
            for issue in issues(launch, block, warp, predicated) {
                let (instruction, lanes) = (
                    &launch.listing[issue.instruction as usize],
                    picture(
                        issue.mask,
                        block.warps[warp].len(),
                        launch.warp_size as usize,
                    ),
                );
                let (line, label) = (
                    instruction
                        .site
                        .map_or(0, |site| trace.sites[site as usize].line),
                    instruction
                        .label
                        .as_ref()
                        .map_or(String::new(), |label| format!("{label}:")),
                );
                writeln!(
                    out,
                    "{line:>5}  {lanes} {}",
                    printable(&format!(
                        "{label:<4} {}",
                        text(instruction, predicated).unwrap_or_default()
                    ))
                )?;
            }
            if block
                .detail
                .as_ref()
                .is_none_or(|detail| detail.cut_at.is_some())
            {
                writeln!(out, "       (not recorded past here)")?;
            }
        }
    }
    Ok(())
}
