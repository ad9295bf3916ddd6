//! `warpscope check`: runs a kernel with every check, and prints the findings.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::Command;
use crate::cli::options::{KernelOptions, SaveOptions};
use crate::cli::progress::with_progress_bar;
use crate::cli::{Status, output};
use crate::source::{Error, Result, count};
use crate::trace::Trace;

const EXAMPLES: &str = "Example:
  warpscope check kernel.cu --arch sm_61";

/// Look for races, barrier misuse, deadlocks and other faults, and explain them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,

    /// Print the findings as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    save: SaveOptions,
    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "check";

    fn run(self) -> Result<Status> {
        let job = self.kernel.open_kernel(&self.file)?;
        if job.device.is_some() {
            return Err(Error::new(
                "only the simulator can check a kernel",
                "leave out `--device`, or hold a device against it with `warpscope compare`",
            ));
        }
        let mut run = with_progress_bar(&job, |job| job.check(None))?;
        job.judge(&mut run)?;
        output::notes(&run.trace.notes);
        self.save.save(&run)?;
        let trace = run.trace;
        if self.json {
            output::json(&json!({"findings": trace.findings}))?;
        } else {
            output::data(|out| write_findings(out, &trace))?;
        }
        Ok(Status::of_trace(&trace))
    }
}

fn write_findings(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    let origin = trace.origin.label();
    if trace.findings.is_empty() {
        return writeln!(out, "No findings ({origin}).");
    }
    let mut errors = 0;
    let mut warnings = 0;
    for finding in &trace.findings {
        writeln!(out, "{}\n", finding.render(output::stdout_has_colour()))?;
        if finding.is_error() {
            errors += 1;
        } else {
            warnings += 1;
        }
    }
    let errors = count(errors, "error");
    let warnings = count(warnings, "warning");
    writeln!(out, "{errors}, {warnings} ({origin}).")
}
