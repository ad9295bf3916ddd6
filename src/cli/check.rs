//! `warpscope check`

use std::path::PathBuf;

use super::{KernelOptions, Status, output};
use crate::source::{Error, Result, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let job = arguments.kernel.open_kernel(&arguments.file)?;
    if job.device.is_some() {
        return Err(Error::new(
            "only the simulator can check a kernel",
            "leave out `--device`, or hold a device against it with `warpscope compare`",
        ));
    }
    let trace = output::with_progress(job, |job| job.check(None))?.trace;
    output::notes(&trace);
    if arguments.json {
        output::json(&serde_json::json!({"findings": trace.findings}))?;
        return Ok(output::status(&trace));
    }
    let errors = trace
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .count() as u64;
    output::data(|out| {
        trace.findings.iter().try_for_each(|finding| {
            writeln!(out, "{}\n", finding.render(output::stdout_has_colour()))
        })?;
        match trace.findings.len() as u64 {
            0 => writeln!(out, "No findings ({}).", trace.origin.label()),
            all => writeln!(
                out,
                "{}, {} ({}).",
                count(errors, "error"),
                count(all - errors, "warning"),
                trace.origin.label()
            ),
        }
    })?;
    Ok(output::status(&trace))
}
