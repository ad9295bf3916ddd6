//! `warpscope estimate`: how long the launches would take on a real GPU, and what holds each back.

use std::path::PathBuf;

use super::Command;
use crate::cli::options::KernelOptions;
use crate::cli::report::estimate::{self, Named};
use crate::cli::{Status, output};
use crate::engine::Job;
use crate::estimate::{DEFAULT_GPU, GpuModel, estimate_job};
use crate::source::{Error, Result};

const EXAMPLES: &str = "Examples:
  warpscope estimate matmul.cu --gpu t4
  warpscope estimate naive.cu tiled.cu
  warpscope estimate matmul.cu --kernel naive --versus tiled";

/// Estimate how long the launches would take on a real GPU, and what holds them back
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,

    /// A second one, to say which is faster and why
    other: Option<PathBuf>,

    /// h100, h200, a100, t4, rtx4090, or a .toml file from `calibrate`
    #[arg(long, value_name = "NAME", default_value = DEFAULT_GPU)]
    gpu: String,

    /// A second kernel's name or a second launch, to say which is faster and why
    #[arg(long, value_name = "TEXT")]
    versus: Option<String>,

    /// Print the estimate as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "estimate";

    fn run(self) -> Result<Status> {
        let gpu = GpuModel::named(&self.gpu)?;
        let mut sides = Vec::new();
        for job in self.jobs()? {
            let estimate = estimate_job(&gpu, &job)?;
            output::notes(&estimate.notes);
            if !estimate.findings.is_empty() {
                output::findings(&estimate.findings);
                output::note("a kernel that stops at a fault has no time to estimate");
                return Ok(Status::Failure);
            }
            let file = job.input.name;
            sides.push(Named { file, estimate });
        }
        if self.json {
            output::json(&estimate::to_json(&gpu, &sides))?;
        } else {
            output::text(&estimate::to_text(&gpu, &sides, output::terminal_width()))?;
        }
        Ok(Status::Success)
    }
}

impl Arguments {
    /// One job, or two to compare.
    fn jobs(&self) -> Result<Vec<Job>> {
        let first = self.kernel.open_kernel(&self.file)?;
        if first.device.is_some() {
            return Err(Error::new(
                "an estimate comes from a model, and runs on no device",
                "choose a GPU with `--gpu`, or see it beside a measurement with `warpscope \
                 compare`",
            ));
        }
        let mut second = match &self.other {
            Some(path) => self.kernel.open_kernel(path)?,
            None if self.versus.is_some() => first.clone(),
            None => return Ok(vec![first]),
        };
        if let Some(versus) = &self.versus {
            if versus.contains("<<<") {
                second.request.launches = vec![versus.clone()];
                second.request.kernel = None;
            } else {
                second.request.kernel = Some(versus.clone());
            }
        }
        Ok(vec![first, second])
    }
}
