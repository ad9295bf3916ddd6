//! `warpscope profile`: counts what each line costs, in one run or in two side by side.

use std::path::PathBuf;

use super::Command;
use crate::cli::options::KernelOptions;
use crate::cli::progress::with_progress_bar;
use crate::cli::report::profile::{self, ProfiledRun};
use crate::cli::{Status, output};
use crate::engine::{Job, Opened};
use crate::source::Result;

const EXAMPLES: &str = "Example:
  warpscope profile naive.cu tiled.cu";

/// Count what each line costs, and say what to do about it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The kernel or saved trace; `-` for standard input
    file: PathBuf,

    /// A second one, to show beside it
    other: Option<PathBuf>,

    /// A second launch, to show beside the first
    #[arg(long, value_name = "TEXT")]
    versus: Option<String>,

    /// Print the counters as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "profile";

    fn run(self) -> Result<Status> {
        let first = self.kernel.open(&self.file)?;
        let second = self.open_second(&first)?;
        let mut runs = vec![count_costs(first)?];
        if let Some(second) = second {
            runs.push(count_costs(second)?);
        }
        for run in &runs {
            output::notes(&run.trace.notes);
        }
        if self.json {
            output::json(&profile::to_json(&runs))?;
        } else {
            output::data(|out| profile::write_text(out, &runs, output::terminal_width()))?;
        }
        let mut all_passed = true;
        for run in &runs {
            output::findings(&run.trace.findings);
            all_passed &= Status::of_trace(&run.trace) == Status::Success;
        }
        Ok(Status::success_if(all_passed))
    }
}

impl Arguments {
    /// What to show beside `first`: another file, another launch, or another file with another launch.
    fn open_second(&self, first: &Opened) -> Result<Option<Opened>> {
        let mut second = match (&self.other, first) {
            (Some(path), _) => self.kernel.open(path)?,
            (None, Opened::Kernel(job)) if self.versus.is_some() => Opened::Kernel(job.clone()),
            (None, _) => return Ok(None),
        };
        if let Some(launch) = &self.versus
            && let Opened::Kernel(job) = &mut second
        {
            job.request.launches = vec![launch.clone()];
        }
        Ok(Some(second))
    }
}

fn count_costs(opened: Opened) -> Result<ProfiledRun> {
    let trace = match opened {
        Opened::Kernel(job) => with_progress_bar(&job, Job::profile)?,
        Opened::Trace(trace) => *trace,
    };
    Ok(ProfiledRun::new(trace))
}
