//! `warpscope profile`: counts what each line costs, in one run or in two side by side.

use std::path::PathBuf;

use super::Command;
use crate::cli::options::KernelOptions;
use crate::cli::progress::with_progress_bar;
use crate::cli::report::profile::{self, ProfiledRun};
use crate::cli::{Status, output};
use crate::engine::{Job, Opened, Run};
use crate::estimate::{GpuModel, estimate_run};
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

    /// The GPU for hit rates and times, as in `estimate` [default: the one nearest to --arch]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,

    /// Print the counters as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "profile";

    fn run(self) -> Result<Status> {
        let gpu = self.gpu.as_deref().map(GpuModel::named).transpose()?;
        let first = self.kernel.open(&self.file)?;
        let second = self.open_second(&first)?;
        let mut runs = vec![count_costs(first, gpu.as_ref())?];
        if let Some(second) = second {
            runs.push(count_costs(second, gpu.as_ref())?);
        }
        for run in &runs {
            output::notes(&run.trace.notes);
        }
        if self.json {
            output::json(&profile::to_json(&runs))?;
        } else if runs.iter().any(ProfiledRun::has_counts) {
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

fn count_costs(opened: Opened, gpu: Option<&GpuModel>) -> Result<ProfiledRun> {
    let mut job = match opened {
        Opened::Kernel(job) => job,
        Opened::Trace(trace) => return Ok(ProfiledRun::new(*trace)),
    };
    if let Some(gpu) = gpu {
        gpu.apply_to(&mut job.request)?;
    }
    if job.device.is_some() {
        return Ok(ProfiledRun::new(job.profile()?));
    }
    job.watch.costs = true;
    let run = with_progress_bar(&job, Job::run_counting)?;
    let has_ended = run.has_ended();
    let Run {
        plan,
        results,
        trace,
        ..
    } = run;
    let mut profiled = ProfiledRun::new(trace);
    let gpu = gpu.cloned().or_else(|| GpuModel::nearest_to(&plan.arch));
    if let Some(gpu) = gpu.filter(|_| has_ended) {
        profiled.add_estimate(&gpu, &estimate_run(&gpu, &job, plan, results)?);
    }
    Ok(profiled)
}
