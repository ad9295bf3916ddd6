//! `warpscope trace`: prints lanes against time, from a kernel or a saved trace.

use std::path::PathBuf;

use super::Command;
use crate::cli::options::{DeviceOptions, KernelOptions, RecordingOptions};
use crate::cli::progress::with_progress_bar;
use crate::cli::report::steps;
use crate::cli::{Status, output};
use crate::engine::{Job, Opened};
use crate::source::{Error, Result, printable};
use crate::trace::Trace;

const EXAMPLES: &str = "Example:
  warpscope trace kernel.cl --blocks 0 --instructions";

/// Print lanes against time, from a kernel or a saved trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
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
    #[arg(long, help_heading = DeviceOptions::HEADING)]
    emit: bool,

    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "trace";

    fn run(self) -> Result<Status> {
        let mut trace = match self.kernel.open(&self.file)? {
            Opened::Kernel(job) if self.emit => return emit_with_probes(&job),
            Opened::Kernel(job) => self.record(&job)?,
            Opened::Trace(trace) => *trace,
        };
        self.recording.check_blocks_exist(&trace)?;
        self.recording.keep_chosen_blocks(&mut trace);
        output::notes(&trace.notes);
        self.print(&trace)?;
        output::findings(&trace.findings);
        Ok(Status::of_trace(&trace))
    }
}

impl Arguments {
    fn shows_instructions(&self) -> bool {
        self.instructions || self.predicated
    }

    fn record(&self, job: &Job) -> Result<Trace> {
        let mut selection = self.recording.selection();
        // Instructions are recorded only together with values.
        selection.values = self.shows_instructions();
        with_progress_bar(job, |job| job.record(&selection))
    }

    fn print(&self, trace: &Trace) -> Result<()> {
        if self.json {
            // The lines of JSON have no field that says where they come from.
            output::message(&printable(&trace.origin.label()));
            return output::data(|out| steps::write_json_lines(out, trace));
        }
        if !self.shows_instructions() {
            return output::data(|out| steps::write_statements(out, trace));
        }
        let mut launches = trace.launches.iter();
        if launches.all(|launch| launch.listing.is_empty()) {
            return Err(Error::new(
                "instructions are not recorded in this trace: only the simulator has them",
                "simulate the kernel, or see NVIDIA's code with `warpscope run FILE --ptx`",
            ));
        }
        output::data(|out| steps::write_instructions(out, trace, self.predicated))
    }
}

fn emit_with_probes(job: &Job) -> Result<Status> {
    let with_probes = true;
    output::text(&job.emit(with_probes)?)?;
    Ok(Status::Success)
}
