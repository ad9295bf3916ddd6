//! `warpscope run`

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::{KernelOptions, Recording, Status, output};
use crate::engine::Run;
use crate::lang::FragmentKind;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::Buffer;
use crate::source::{Result, count, grouped, printable, printable_lines};
use crate::trace::{Finding, Launch, Origin, Timetable, Totals};

const VALUES_SHOWN: usize = 32;
/// A trace keeps this many bytes of results, for `compare`.
const MAX_SAVED_RESULTS: usize = 1 << 20;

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
    /// Print only this buffer or element, as in x or 'x[40]'
    #[arg(long, value_name = "ELEMENT", conflicts_with = "json")]
    show: Vec<String>,
    /// Time the kernel on a device, with no probes
    #[arg(long, conflicts_with = "record", help_heading = "Device")]
    time: bool,
    /// Time it for each value of an argument, a macro, `block` or `grid`, as in ways=1,2,4
    #[arg(
        long,
        value_name = "NAME=VALUES",
        conflicts_with = "record",
        help_heading = "Device"
    )]
    sweep: Option<String>,
    /// Print the OpenCL C that a device is sent, and run nothing
    #[arg(long, help_heading = "Device")]
    emit: bool,
    /// Print the PTX that NVIDIA's driver makes, and run nothing
    #[arg(long, help_heading = "Device")]
    ptx: bool,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments
        .record
        .iter()
        .try_for_each(|out| output::may_record_to(out))?;
    let mut job = arguments.kernel.open_kernel(&arguments.file)?;
    if arguments.emit || arguments.ptx {
        let text = if arguments.ptx {
            job.compiled(&job.device.clone().unwrap_or_default())?.0
        } else {
            job.emit(false)?
        };
        return output::data(|out| writeln!(out, "{}", printable_lines(&text)))
            .map(|()| Status::Fine);
    }
    if arguments.time || arguments.sweep.is_some() {
        return super::time::run(&job, arguments.sweep.as_deref(), arguments.json);
    }
    job.watch.costs = arguments.record.is_some();
    let selection = arguments
        .record
        .as_ref()
        .map(|_| arguments.recording.selection(true));
    let mut run = output::with_progress(job, |job| job.run(selection.as_ref()))?;
    if arguments.record.is_some()
        && run.results.iter().map(Vec::len).sum::<usize>() <= MAX_SAVED_RESULTS
    {
        run.trace.results = Some(run.results.clone());
    }
    arguments.recording.check(&run.trace)?;
    arguments
        .record
        .iter()
        .try_for_each(|out| run.trace.save(out))?;
    output::notes(&run.trace);
    if arguments.json {
        let launches = run.trace.launches.iter().map(|launch| LaunchReport {
            launch: &launch.text,
            grid: launch.shape.grid.0,
            block: launch.shape.block.0,
            totals: launch.totals,
            model_cycles: launch
                .timetable
                .as_ref()
                .filter(|times| times.busy.is_some())
                .map(|times| times.length),
        });
        let (findings, output, origin) =
            (&run.trace.findings, &run.trace.output, &run.trace.origin);
        output::json(&Report {
            buffers: Buffers(&run),
            findings,
            output,
            origin,
            launches: launches.collect(),
        })?;
    } else {
        let chosen = arguments
            .show
            .iter()
            .map(|element| show(&run, element))
            .collect::<Result<Vec<_>>>()?;
        output::data(|out| {
            if chosen.is_empty() {
                summary(out, &run)
            } else {
                writeln!(out, "{}", chosen.join("\n"))
            }
        })?;
        output::findings(&run.trace);
    }
    Ok(output::status(&run.trace))
}

/// `x[5]`, or `x` for all of it.
fn show(run: &Run, element: &str) -> Result<String> {
    let (name, index) = element
        .trim_end_matches(']')
        .split_once('[')
        .map_or((element, None), |(name, index)| {
            (name, Some(index.parse::<usize>().unwrap_or(usize::MAX)))
        });
    let values = shown(run)
        .find(|(buffer, _)| buffer.name == name)
        .into_iter()
        .flat_map(|(buffer, bytes)| buffer.values(bytes));
    let values: Vec<String> = values
        .skip(index.unwrap_or(0))
        .take(index.map_or(usize::MAX, |_| 1))
        .map(|value| value.to_string())
        .collect();
    if values.is_empty() {
        let names = crate::source::list(shown(run).map(|(buffer, _)| format!("`{}`", buffer.name)));
        return Err(crate::source::Error::new(
            format!("there is no `{element}` to show"),
            format!("name a buffer or an element inside one; there are {names}"),
        ));
    }
    Ok(printable(&format!("{element} = {}", values.join(", "))))
}

fn shown(run: &Run) -> impl Iterator<Item = (&Buffer, &Vec<u8>)> {
    run.plan
        .buffers
        .iter()
        .zip(&run.results)
        .filter(|(buffer, _)| buffer.shown)
}

fn summary(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    if !run.trace.output.is_empty() {
        writeln!(
            out,
            "{}\n",
            printable_lines(
                run.trace
                    .output
                    .strip_suffix('\n')
                    .unwrap_or(&run.trace.output)
            )
        )?;
    }
    let width = shown(run)
        .map(|(buffer, _)| buffer.name.len())
        .max()
        .unwrap_or(0);
    for (buffer, bytes) in shown(run) {
        let total = bytes.len() / buffer.element_bytes as usize * buffer.leaves.len();
        let first: Vec<String> = buffer
            .values(bytes)
            .take(VALUES_SHOWN)
            .map(|value| value.to_string())
            .collect();
        let rest = if total > VALUES_SHOWN {
            format!(", … {} more", grouped((total - VALUES_SHOWN) as u64))
        } else {
            String::new()
        };
        writeln!(
            out,
            "{:width$} = [{}{rest}]",
            printable(&buffer.name),
            first.join(", ")
        )?;
    }
    let origin = match &run.trace.origin {
        Origin::Device { device, .. } => format!("live on {device}"),
        simulated => simulated.label(),
    };
    for launch in &run.trace.launches {
        writeln!(
            out,
            "\n{}\n{} · {}",
            printable(&launch.text),
            printable(&origin),
            sizes(launch)
        )?;
        if run.plan.fragment == Some(FragmentKind::Launch) {
            grid_picture(out, launch)?;
        } else if let Some(Totals {
            instructions,
            thread_instructions,
            ..
        }) = launch.totals
        {
            let active = thread_instructions as f64 / instructions.max(1) as f64;
            writeln!(
                out,
                "{}, with {active:.1} of {} lanes active on average",
                count(instructions, "warp instruction"),
                launch.warp_size
            )?;
        }
        if let Some(Timetable {
            length,
            busy: Some((busy, all)),
            room: Some((blocks, resource)),
            ..
        }) = &launch.timetable
        {
            writeln!(
                out,
                "{} in the latency model, which predicts no real time. A multiprocessor holds {}, limited by {resource}, and the first issued in {} of its cycles",
                count(*length, "cycle"),
                count(*blocks, "block"),
                output::percent(*busy as f64 / (*all).max(1) as f64)
            )?;
        }
    }
    Ok(())
}

fn sizes(launch: &Launch) -> String {
    let (shape, warps) = (
        launch.shape,
        launch.shape.block.count().div_ceil(launch.warp_size.into()),
    );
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
    let (blocks, threads, width) = (
        launch.shape.grid.count(),
        launch.shape.block.count(),
        u64::from(launch.warp_size),
    );
    let warps: String = (0..threads.div_ceil(width))
        .map(|warp| {
            if (warp + 1) * width <= threads {
                "█ "
            } else {
                "▌ "
            }
        })
        .collect();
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
    #[serde(skip_serializing_if = "Option::is_none")]
    model_cycles: Option<u64>,
}

/// Streams the numbers, which may be many.
struct Buffers<'a>(&'a Run);
struct Numbers<'a>(&'a Buffer, &'a [u8]);
struct Number(Value);

impl Serialize for Buffers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        shown(self.0).try_for_each(|(buffer, bytes)| {
            map.serialize_entry(&buffer.name, &Numbers(buffer, bytes))
        })?;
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
