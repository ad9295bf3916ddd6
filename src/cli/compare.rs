//! `warpscope compare`

use std::path::PathBuf;

use super::{KernelOptions, Recording, Status, output};
use crate::engine::{self, Job, Opened};
use crate::source::{Error, Result, count, printable};

#[derive(clap::Args)]
pub struct Arguments {
    /// The kernel, to run on a device, or a saved trace
    file: PathBuf,
    /// A saved trace of that kernel, in place of a device
    trace: Option<PathBuf>,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    kernel: KernelOptions,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let flags = arguments.kernel.job();
    let saved = arguments
        .trace
        .map(|path| engine::open(&path, Job::default()))
        .transpose()?;
    let comparison = match (engine::open(&arguments.file, flags.clone())?, saved) {
        (Opened::Trace(trace), None) => flags
            .of_trace(&trace)
            .compare(&trace, trace.results.as_deref())?,
        (Opened::Kernel(job), Some(Opened::Trace(trace))) => job
            .of_trace(&trace)
            .compare(&trace, trace.results.as_deref())?,
        (Opened::Kernel(job), None) => {
            let run = Job {
                device: Some(job.device.clone().unwrap_or_default()),
                ..*job.clone()
            }
            .run(Some(&arguments.recording.selection(false)))?;
            arguments.recording.check(&run.trace)?;
            job.compare(&run.trace, Some(&run.results))?
        }
        _ => {
            return Err(Error::new(
                "of two files, the first must be a kernel and the second a trace",
                "record one with `warpscope run FILE --record OUT`",
            ));
        }
    };
    comparison.notes.iter().for_each(|note| {
        output::message(&format!("note: {}", crate::source::printable_lines(note)))
    });
    if arguments.json {
        output::json(&comparison)?;
    } else {
        let levels = [
            ("results", comparison.results_match),
            ("paths", Some(comparison.paths_match)),
            ("masks", comparison.masks_match),
            ("order", comparison.order_match),
        ];
        output::data(|out| {
            writeln!(
                out,
                "simulated, against {} ({} compared)\n",
                printable(&comparison.against),
                count(comparison.blocks_compared, "block")
            )?;
            for (level, matches) in levels {
                let verdict = match (
                    matches,
                    comparison
                        .differences
                        .iter()
                        .find(|each| each.level == level),
                ) {
                    (Some(true), _) => "the same".into(),
                    (None, _) => "unknown: the other side does not tell".into(),
                    (_, None) => "different, which follows from the above".into(),
                    (_, Some(each)) => {
                        let why = each.explanation.map_or(String::new(), |why| {
                            format!(
                                "\n         {}: {why}",
                                if each.harmless {
                                    "harmless"
                                } else {
                                    "likely cause"
                                }
                            )
                        });
                        format!("different: {}{why}", printable(&each.message))
                    }
                };
                writeln!(out, "{level:<9}{verdict}")?;
            }
            Ok(())
        })?;
    }
    Ok(if comparison.differences.iter().all(|each| each.harmless) {
        Status::Fine
    } else {
        Status::Faulty
    })
}
