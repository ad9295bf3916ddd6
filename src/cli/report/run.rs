//! Sums up a run: what the kernel printed, its buffers, and the size and work of each launch.

use std::io::{self, Write};

use serde::Serialize;

use super::buffers::{self, BuffersJson};
use super::{percent, ratio};
use crate::engine::Run;
use crate::lang::FragmentKind;
use crate::source::{count, printable, printable_lines};
use crate::trace::{Finding, Launch, Origin, Timetable, Totals};

/// A picture of a grid shows this many of its first blocks, and its last.
const PICTURED_BLOCKS: u64 = 8;

pub fn write_text(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let printed = &run.trace.output;
    if !printed.is_empty() {
        let lines = printed.strip_suffix('\n').unwrap_or(printed);
        writeln!(out, "{}\n", printable_lines(lines))?;
    }
    buffers::write_previews(out, run)?;

    // A device's results come from a run with no probes, which its usual label would deny.
    let origin = match &run.trace.origin {
        Origin::Device { device, .. } => format!("live on {device}"),
        simulated => simulated.label(),
    };
    let has_no_kernel = run.plan.fragment == Some(FragmentKind::Launch);
    for launch in &run.trace.launches {
        writeln!(out, "\n{}", printable(&launch.text))?;
        writeln!(out, "{} · {}", printable(&origin), describe_size(launch))?;
        if has_no_kernel {
            write_grid(out, launch)?;
        } else if let Some(totals) = launch.totals {
            write_totals(out, totals, launch.warp_size)?;
        }
        if let Some(timetable) = &launch.timetable {
            write_model_cycles(out, timetable)?;
        }
    }
    Ok(())
}

/// "4 blocks of 64 threads (2 warps each) = 256 threads"
fn describe_size(launch: &Launch) -> String {
    let shape = launch.shape;
    let warps = shape.block.count().div_ceil(launch.warp_size.into());
    format!(
        "{} of {} ({} each) = {}",
        count(shape.grid.count(), "block"),
        count(shape.block.count(), "thread"),
        count(warps, "warp"),
        count(shape.threads(), "thread")
    )
}

fn write_totals(out: &mut dyn Write, totals: Totals, warp_size: u32) -> io::Result<()> {
    let instructions = count(totals.instructions, "warp instruction");
    let active = ratio(totals.thread_instructions, totals.instructions);
    writeln!(
        out,
        "{instructions}, with {active:.1} of {warp_size} lanes active on average"
    )
}

/// Writes nothing for a device's timetable, which knows neither the busy cycles nor the room.
fn write_model_cycles(out: &mut dyn Write, timetable: &Timetable) -> io::Result<()> {
    let Some((busy_cycles, all_cycles)) = timetable.busy else {
        return Ok(());
    };
    let Some((resident_blocks, resource)) = &timetable.room else {
        return Ok(());
    };
    let cycles = count(timetable.length, "cycle");
    let blocks = count(*resident_blocks, "block");
    let busy = percent(ratio(busy_cycles, all_cycles));
    writeln!(
        out,
        "{cycles} in the latency model, which predicts no real time. A multiprocessor holds \
         {blocks}, limited by {resource}, and the first issued in {busy} of its cycles"
    )
}

/// Draws the first blocks and the last, each as a row of its warps.
fn write_grid(out: &mut dyn Write, launch: &Launch) -> io::Result<()> {
    let blocks = launch.shape.grid.count();
    for block in 0..blocks.min(PICTURED_BLOCKS) {
        write_block(out, launch, block)?;
    }
    if blocks > PICTURED_BLOCKS + 1 {
        writeln!(out, "  ⋮")?;
    }
    if blocks > PICTURED_BLOCKS {
        write_block(out, launch, blocks - 1)?;
    }
    Ok(())
}

fn write_block(out: &mut dyn Write, launch: &Launch, block: u64) -> io::Result<()> {
    let threads = launch.shape.block.count();
    let warp_size = u64::from(launch.warp_size);
    let mut warps = "█ ".repeat((threads / warp_size) as usize);
    if !threads.is_multiple_of(warp_size) {
        warps += "▌ ";
    }
    let name = launch.shape.grid.name(block);
    let first = block * threads;
    let last = first + threads - 1;
    writeln!(out, "  block {name:<10} {warps} threads {first} to {last}")
}

pub fn to_json(run: &Run) -> impl Serialize {
    RunJson {
        buffers: BuffersJson(run),
        findings: &run.trace.findings,
        output: &run.trace.output,
        origin: &run.trace.origin,
        launches: run.trace.launches.iter().map(LaunchJson::of).collect(),
    }
}

#[derive(Serialize)]
struct RunJson<'a> {
    buffers: BuffersJson<'a>,
    findings: &'a [Finding],
    output: &'a str,
    origin: &'a Origin,
    launches: Vec<LaunchJson<'a>>,
}

#[derive(Serialize)]
struct LaunchJson<'a> {
    launch: &'a str,
    grid: [u32; 3],
    block: [u32; 3],
    totals: Option<Totals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_cycles: Option<u64>,
}

impl LaunchJson<'_> {
    fn of(launch: &Launch) -> LaunchJson<'_> {
        // Only the latency model counts busy cycles. A device's timetable is in nanoseconds.
        let model_cycles = match &launch.timetable {
            Some(timetable) if timetable.busy.is_some() => Some(timetable.length),
            _ => None,
        };
        LaunchJson {
            launch: &launch.text,
            grid: launch.shape.grid.0,
            block: launch.shape.block.0,
            totals: launch.totals,
            model_cycles,
        }
    }
}
