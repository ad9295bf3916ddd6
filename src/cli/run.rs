//! `warpscope run`

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::{KernelOptions, Recording, Status, output};
use crate::engine::Run;
use crate::lang::FragmentKind;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::Buffer;
use crate::source::{Result, count, grouped, printable, printable_lines};
use crate::trace::{Finding, Launch, Origin, Totals};

const VALUES_SHOWN: usize = 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,
    /// Print every buffer whole, and the findings, as JSON
    #[arg(long)]
    json: bool,
    /// Also save a trace, which `warpscope OUT` plays
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    if let Some(out) = arguments.record.as_ref().filter(|out| holds_something_else(out)) {
        return Err(crate::source::Error::new(
            format!("`{}` exists and is not a trace, so it was left alone", out.display()),
            "record to another name, such as `run.wstrace`",
        ));
    }
    let job = arguments.kernel.open_kernel(&arguments.file)?;
    let run = job.run(arguments.record.as_ref().map(|_| arguments.recording.selection(true)).as_ref())?;
    arguments.recording.check(&run.trace)?;
    arguments.record.iter().try_for_each(|out| run.trace.save(out))?;
    output::notes(&run.trace);
    if arguments.json {
        let launches = run.trace.launches.iter().map(|launch| LaunchReport {
            launch: &launch.text,
            grid: launch.shape.grid.0,
            block: launch.shape.block.0,
            totals: launch.totals,
        });
        let (findings, output, origin) = (&run.trace.findings, &run.trace.output, &run.trace.origin);
        output::json(&Report { buffers: Buffers(&run), findings, output, origin, launches: launches.collect() })?;
    } else {
        output::data(|out| summary(out, &run))?;
        output::findings(&run.trace);
    }
    Ok(output::status(&run.trace))
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_special = path.exists() && !path.is_file();
    is_special
        || std::fs::File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .is_ok_and(|length| length > 0 && !crate::trace::is_trace(&start))
}

fn shown(run: &Run) -> impl Iterator<Item = (&Buffer, &Vec<u8>)> {
    run.plan.buffers.iter().zip(&run.results).filter(|(buffer, _)| buffer.shown)
}

fn summary(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    if !run.trace.output.is_empty() {
        writeln!(out, "{}\n", printable_lines(run.trace.output.strip_suffix('\n').unwrap_or(&run.trace.output)))?;
    }
    let width = shown(run).map(|(buffer, _)| buffer.name.len()).max().unwrap_or(0);
    for (buffer, bytes) in shown(run) {
        let total = bytes.len() / buffer.element_bytes as usize * buffer.leaves.len();
        let first: Vec<String> = buffer.values(bytes).take(VALUES_SHOWN).map(|value| value.to_string()).collect();
        let rest = if total > VALUES_SHOWN {
            format!(", … {} more", grouped((total - VALUES_SHOWN) as u64))
        } else {
            String::new()
        };
        writeln!(out, "{:width$} = [{}{rest}]", printable(&buffer.name), first.join(", "))?;
    }
    let origin = match &run.trace.origin {
        Origin::Device { device, .. } => format!("live on {device}"),
        simulated => simulated.label(),
    };
    for launch in &run.trace.launches {
        writeln!(out, "\n{}\n{} · {}", printable(&launch.text), printable(&origin), sizes(launch))?;
        if run.plan.fragment == Some(FragmentKind::Launch) {
            grid_picture(out, launch)?;
        } else if let Some(Totals { instructions, thread_instructions, .. }) = launch.totals {
            let active = thread_instructions as f64 / instructions.max(1) as f64;
            writeln!(
                out,
                "{}, with {active:.1} of {} lanes active on average",
                count(instructions, "warp instruction"),
                launch.warp_size
            )?;
        }
    }
    Ok(())
}

fn sizes(launch: &Launch) -> String {
    let (shape, warps) = (launch.shape, launch.shape.block.count().div_ceil(launch.warp_size.into()));
    format!(
        "{} of {} ({} each) = {}",
        count(shape.grid.count(), "block"),
        count(shape.block.count(), "thread"),
        count(warps, "warp"),
        count(shape.threads(), "thread")
    )
}

/// The first and last blocks, each as its warps.
fn grid_picture(out: &mut dyn Write, launch: &Launch) -> io::Result<()> {
    let (blocks, threads, width) = (launch.shape.grid.count(), launch.shape.block.count(), u64::from(launch.warp_size));
    let warps: String =
        (0..threads.div_ceil(width)).map(|warp| if (warp + 1) * width <= threads { "█ " } else { "▌ " }).collect();
    for block in (0..blocks.min(8)).chain((blocks > 8).then_some(blocks - 1)) {
        let gap = if block > 8 { "  ⋮\n" } else { "" };
        writeln!(
            out,
            "{gap}  block {:<10} {warps} threads {} to {}",
            launch.shape.grid.name(block),
            block * threads,
            (block + 1) * threads - 1
        )?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Report<'a> {
    buffers: Buffers<'a>,
    findings: &'a [Finding],
    output: &'a str,
    origin: &'a Origin,
    launches: Vec<LaunchReport<'a>>,
}

#[derive(Serialize)]
struct LaunchReport<'a> {
    launch: &'a str,
    grid: [u32; 3],
    block: [u32; 3],
    totals: Option<Totals>,
}

/// Streams the numbers, which may be many.
struct Buffers<'a>(&'a Run);
struct Numbers<'a>(&'a Buffer, &'a [u8]);
struct Number(Value);

impl Serialize for Buffers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        shown(self.0).try_for_each(|(buffer, bytes)| map.serialize_entry(&buffer.name, &Numbers(buffer, bytes)))?;
        map.end()
    }
}

impl Serialize for Numbers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.values(self.1).map(Number))
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.scalar {
            // JSON has no numbers for these.
            Scalar::F32 | Scalar::F64 if !self.0.as_float().is_finite() => {
                serializer.serialize_str(&self.0.to_string().to_lowercase())
            }
            Scalar::F32 => serializer.serialize_f32(f32::from_bits(self.0.bits as u32)),
            Scalar::F64 => serializer.serialize_f64(self.0.as_float()),
            Scalar::U64 => serializer.serialize_u64(self.0.bits),
            scalar => serializer.serialize_i64(scalar.widen(self.0.bits)),
        }
    }
}
