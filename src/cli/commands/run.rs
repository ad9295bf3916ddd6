//! `warpscope run`: runs a kernel for its results, times it on a device, or prints the code that a device gets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Command;
use crate::cli::options::{DeviceOptions, KernelOptions, RecordingOptions, SaveOptions};
use crate::cli::overwrite::OutputKind;
use crate::cli::progress::with_progress_bar;
use crate::cli::report::timing::{self, SweepTimings, TimedValue};
use crate::cli::report::{buffers, run};
use crate::cli::{Status, output};
use crate::engine::{DeviceJob, Job, Run};
use crate::source::{Error, Result};

const EXAMPLES: &str = "Examples:
  warpscope run kernel.cu --set n=500
  warpscope run kernel.cu --device auto --sweep block=64,128,256";

/// A saved trace holds the buffers too, for `compare`, if they take no more than this.
const MAX_SAVED_RESULT_BYTES: usize = 1 << 20;

/// Run a kernel, and print its buffers and a summary
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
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
    #[arg(long, conflicts_with = "record", help_heading = DeviceOptions::HEADING)]
    time: bool,

    /// Time it for each value of an argument, a macro, `block` or `grid`, as in ways=1,2,4
    #[arg(long, value_name = "NAME=VALUES", conflicts_with = "record")]
    #[arg(help_heading = DeviceOptions::HEADING)]
    sweep: Option<String>,

    /// Print the OpenCL C that a device is sent, and run nothing
    #[arg(long, help_heading = DeviceOptions::HEADING)]
    emit: bool,

    /// Print the PTX that NVIDIA's driver makes, and run nothing
    #[arg(long, help_heading = DeviceOptions::HEADING)]
    ptx: bool,

    #[command(flatten)]
    save: SaveOptions,
    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "run";

    fn run(self) -> Result<Status> {
        if let Some(path) = &self.record {
            OutputKind::Trace.check(path)?;
        }
        self.save.check_files()?;
        let job = self.kernel.open_kernel(&self.file)?;
        if self.ptx {
            let device = job.device.clone().unwrap_or_default();
            let (ptx, _registers) = job.compiled(&device)?;
            output::text(&ptx)?;
        } else if self.emit {
            let with_probes = false;
            output::text(&job.emit(with_probes)?)?;
        } else if let Some(sweep) = &self.sweep {
            self.time_sweep(&job, sweep)?;
        } else if self.time {
            self.time_once(&job)?;
        } else {
            return self.run_for_results(job);
        }
        Ok(Status::Success)
    }
}

impl Arguments {
    fn run_for_results(&self, job: Job) -> Result<Status> {
        let run = match &self.record {
            Some(path) => self.run_and_record(job.clone(), path)?,
            None => {
                let run = with_progress_bar(&job, |job| job.run_and_judge(None))?;
                self.recording.check_blocks_exist(&run.trace)?;
                run
            }
        };
        output::notes(&run.trace.notes);
        self.save.save(&run)?;
        if self.json {
            output::json(&run::to_json(&run))?;
        } else {
            self.print_results(&job, &run)?;
            output::findings(&run.trace.findings);
        }
        Ok(Status::of_trace(&run.trace))
    }

    fn run_and_record(&self, mut job: Job, path: &Path) -> Result<Run> {
        job.watch.costs = true;
        let mut selection = self.recording.selection();
        selection.values = true;
        let mut run = with_progress_bar(&job, |job| job.run_and_judge(Some(&selection)))?;
        self.recording.check_blocks_exist(&run.trace)?;
        let result_bytes: usize = run.results.iter().map(Vec::len).sum();
        if result_bytes <= MAX_SAVED_RESULT_BYTES {
            run.trace.results = Some(run.results.clone());
        }
        run.trace.save(path)?;
        Ok(run)
    }

    fn print_results(&self, job: &Job, run: &Run) -> Result<()> {
        if self.show.is_empty() {
            output::data(|out| run::write_text(out, run))?;
            return output::data(|out| buffers::write_pictures(out, job, run));
        }
        let mut lines = Vec::new();
        for element in &self.show {
            lines.push(buffers::show_element(run, element)?);
        }
        output::text(&lines.join("\n"))
    }

    fn time_once(&self, job: &Job) -> Result<()> {
        let (timing, notes) = job.time(device_to_time(job)?)?;
        note_once(notes, &mut HashSet::new());
        if self.json {
            output::json(&timing::to_json(&timing))
        } else {
            output::data(|out| timing::write_text(out, &timing))
        }
    }

    /// Times the job once for each value in `sweep`, which is written `NAME=VALUE,VALUE,...`.
    fn time_sweep(&self, job: &Job, sweep: &str) -> Result<()> {
        let device = device_to_time(job)?;
        let Some((parameter, values)) = sweep.split_once('=') else {
            return Err(Error::new(
                "`--sweep` needs a name and values",
                "write it as `--sweep ways=1,2,4`",
            ));
        };
        let mut timings = Vec::new();
        let mut noted = HashSet::new();
        for value in values.split(',').map(str::trim) {
            let varied = match parameter.trim() {
                "block" => job.with_block_over_same_threads(value)?,
                name => job.with_value(name, value)?,
            };
            let (timing, notes) = varied.time(device)?;
            note_once(notes, &mut noted);
            timings.push(TimedValue { value, timing });
        }
        let sweep = SweepTimings { parameter, timings };
        if self.json {
            output::json(&sweep.to_json())
        } else {
            output::data(|out| sweep.write_text(out))
        }
    }
}

fn device_to_time(job: &Job) -> Result<&DeviceJob> {
    job.device.as_ref().ok_or_else(|| {
        Error::new(
            "only a device can be timed: the simulator counts, and measures no time",
            "add `--device auto`, or use `warpscope profile`",
        )
    })
}

/// Prints the notes that are not in `noted` yet, since the runs of a sweep mostly have the same ones.
fn note_once(notes: Vec<String>, noted: &mut HashSet<String>) {
    for note in notes {
        if !noted.contains(&note) {
            output::note(&note);
            noted.insert(note);
        }
    }
}
