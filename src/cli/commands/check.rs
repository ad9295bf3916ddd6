//! `warpscope check`: runs a kernel with every check, and prints the findings.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::Command;
use crate::cli::options::{KernelOptions, SaveOptions};
use crate::cli::progress::with_progress_bar;
use crate::cli::report::buffers;
use crate::cli::{Status, output};
use crate::engine::{Job, Verdict};
use crate::source::{Error, Result, count, printable};
use crate::trace::Finding;

const EXAMPLES: &str = "Examples:
  warpscope check kernel.cu --arch sm_61
  warpscope check tiled.cu --against plain.cu";

/// More launches than this are listed only in the JSON.
const MAX_LISTED_LAUNCHES: usize = 8;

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
        self.save.check_files()?;
        let job = self.kernel.open_kernel(&self.file)?;
        if job.device.is_some() {
            return Err(Error::new(
                "only the simulator can check a kernel",
                "leave out `--device`, or hold a device against it with `warpscope compare`",
            ));
        }
        let verdict = with_progress_bar(&job, Job::verdict)?;
        for failure in &verdict.failures {
            output::error(failure);
        }
        output::notes(&verdict.notes);
        self.save.save(&verdict.runs[0])?;
        let gaps: Vec<String> = verdict.gaps.iter().map(ToString::to_string).collect();
        if self.json {
            output::json(
                &json!({"findings": verdict.findings, "tried": verdict.tried, "not_checked": gaps}),
            )?;
        } else {
            output::data(|out| write_verdict(out, &verdict, &gaps))?;
            output::data(|out| buffers::write_pictures(out, &job, &verdict.runs[0]))?;
        }
        let has_error = verdict.findings.iter().any(Finding::is_error);
        if verdict.first_kernel_failed && !has_error {
            return Err(Error::new(
                "the file's first kernel could not be checked",
                "mend the error above, or choose another with `--kernel`",
            ));
        }
        Ok(Status::success_if(!has_error))
    }
}

fn write_verdict(out: &mut dyn Write, verdict: &Verdict, gaps: &[String]) -> io::Result<()> {
    for finding in &verdict.findings {
        writeln!(out, "{}\n", finding.render(output::stdout_has_colour()))?;
    }
    let errors = verdict
        .findings
        .iter()
        .filter(|each| each.is_error())
        .count();
    let warnings = verdict.findings.len() - errors;
    let mut summary = if verdict.findings.is_empty() {
        "No findings".into()
    } else {
        format!(
            "{}, {}",
            count(errors as u64, "error"),
            count(warnings as u64, "warning")
        )
    };
    if !verdict.tried.is_empty() {
        summary += &format!(" in {}", count(verdict.tried.len() as u64, "launch"));
    }
    if verdict.runs.len() > 1 {
        summary += &format!(" of {} kernels", verdict.runs.len());
    }
    writeln!(out, "{summary} ({}).", verdict.runs[0].trace.origin.label())?;
    if (2..=MAX_LISTED_LAUNCHES).contains(&verdict.tried.len()) {
        write_list(out, "Tried", &verdict.tried)?;
    }
    write_list(out, "Not checked", gaps)
}

fn write_list(out: &mut dyn Write, heading: &str, items: &[String]) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "{heading}:")?;
    }
    for item in items {
        writeln!(out, "  - {}", printable(item))?;
    }
    Ok(())
}
