//! `warpscope compare`: holds the simulator against a device or a saved trace.

use std::path::PathBuf;

use serde::Serialize;

use super::Command;
use crate::cli::options::{KernelOptions, RecordingOptions};
use crate::cli::{Status, output};
use crate::engine::{self, Job, Level, Opened};
use crate::estimate::words::duration;
use crate::estimate::{DEFAULT_GPU, GpuModel, estimate_job};
use crate::source::{Error, Result, count, printable};
use crate::trace::Trace;

const EXAMPLES: &str = "Example:
  warpscope compare kernel.cl --via 'ssh cluster'";

/// The width of the column that names what was compared.
const LEVEL_WIDTH: usize = 9;

/// Hold the simulator against a device or a saved trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The kernel, to run on a device, or a saved trace
    file: PathBuf,

    /// A saved trace of that kernel, in place of a device
    trace: Option<PathBuf>,

    /// The GPU whose estimate stands beside the device's time [default: the device, if it is known, or else h100]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,

    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    kernel: KernelOptions,
}

#[derive(Serialize)]
struct Report<T> {
    #[serde(flatten)]
    comparison: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Times>,
}

/// A measurement, and an estimate of the same launches.
#[derive(Serialize)]
struct Times {
    device: String,
    measured_microseconds: f64,
    gpu: String,
    estimated_microseconds: f64,
    /// Whether the estimate is for the device that was measured.
    is_same_gpu: bool,
}

impl Times {
    fn of(job: &Job, chosen: Option<GpuModel>) -> Result<Times> {
        let (timing, _) = job.time(&job.device.clone().unwrap_or_default())?;
        let known = || GpuModel::all().find(|gpu| gpu.describes(&timing.device));
        let gpu = chosen
            .or_else(known)
            .map_or_else(|| GpuModel::named(DEFAULT_GPU), Ok)?;
        Ok(Times {
            measured_microseconds: 1000.0 * timing.median_ms,
            estimated_microseconds: estimate_job(&gpu, &gpu.adopt(job))?.microseconds,
            is_same_gpu: gpu.describes(&timing.device),
            device: timing.device,
            gpu: gpu.title,
        })
    }

    fn describe(&self) -> String {
        let measured = duration(self.measured_microseconds);
        let estimated = duration(self.estimated_microseconds);
        let remark = if self.is_same_gpu {
            format!(
                "{:.2}× the measurement",
                self.estimated_microseconds / self.measured_microseconds
            )
        } else {
            "which is another device; `warpscope calibrate` describes this one".into()
        };
        format!(
            "\n{:<LEVEL_WIDTH$}measured {measured} on {}\n{:LEVEL_WIDTH$}estimated {estimated} \
             for {}, {remark}",
            "time", self.device, "", self.gpu
        )
    }
}

impl Command for Arguments {
    const NAME: &str = "compare";

    fn run(self) -> Result<Status> {
        let gpu = self.gpu.as_deref().map(GpuModel::named).transpose()?;
        let first = self.kernel.open(&self.file)?;
        let is_kernel = matches!(first, Opened::Kernel(_));
        let (job, reference) = self.open_both_sides(first)?;
        let comparison = job.compare(&reference, reference.results.as_deref())?;
        output::notes(&comparison.notes);
        let is_harmless = comparison.differences.iter().all(|each| each.harmless);
        let status = Status::success_if(is_harmless);
        let mut time = None;
        if self.trace.is_none() && is_kernel {
            time = Some(Times::of(&job, gpu)?);
        }
        if self.json {
            output::json(&Report {
                comparison: &comparison,
                time,
            })?;
            return Ok(status);
        }

        let against = printable(&comparison.against);
        let blocks = count(comparison.blocks_compared, "block");
        let mut text = format!("simulated, against {against} ({blocks} compared)\n");
        let levels = [
            (Level::Results, comparison.results_match),
            (Level::Paths, Some(comparison.paths_match)),
            (Level::Masks, comparison.masks_match),
            (Level::Order, comparison.order_match),
        ];
        for (level, is_same) in levels {
            let mut differences = comparison.differences.iter();
            let verdict = match (is_same, differences.find(|each| each.level == level)) {
                (Some(true), _) => "the same".into(),
                (None, _) => "unknown: the other side does not tell".into(),
                (_, None) => "different, which follows from the above".into(),
                (_, Some(first)) => describe(&first.message, first.explanation, first.harmless),
            };
            text += &format!("\n{level:<LEVEL_WIDTH$}{verdict}");
        }
        if let Some(time) = time {
            text += &time.describe();
        }
        output::text(&text)?;
        Ok(status)
    }
}

impl Arguments {
    /// The job to simulate, and the trace to hold it against.
    fn open_both_sides(&self, first: Opened) -> Result<(Job, Trace)> {
        let second = match &self.trace {
            Some(path) => Some(engine::open(path, Job::default())?),
            None => None,
        };
        match (first, second) {
            (Opened::Trace(trace), None) => Ok((self.kernel.job().of_trace(&trace), *trace)),
            (Opened::Kernel(job), Some(Opened::Trace(trace))) => Ok((job.of_trace(&trace), *trace)),
            (Opened::Kernel(job), None) => {
                let trace = self.record_on_device(&job)?;
                Ok((*job, trace))
            }
            _ => Err(Error::new(
                "of two files, the first must be a kernel and the second a trace",
                "record one with `warpscope run FILE --record OUT`",
            )),
        }
    }

    /// Runs `job` on the device that the flags name, or else on the best one. The trace holds the results too.
    fn record_on_device(&self, job: &Job) -> Result<Trace> {
        let mut job = job.clone();
        job.device.get_or_insert_default();
        let mut run = job.run(Some(&self.recording.selection()))?;
        self.recording.check_blocks_exist(&run.trace)?;
        run.trace.results = Some(run.results);
        Ok(run.trace)
    }
}

/// Says what differs, with any explanation on a line below.
fn describe(difference: &str, explanation: Option<&str>, is_harmless: bool) -> String {
    let verdict = format!("different: {}", printable(difference));
    let Some(explanation) = explanation else {
        return verdict;
    };
    let label = if is_harmless {
        "harmless"
    } else {
        "likely cause"
    };
    let indent = " ".repeat(LEVEL_WIDTH);
    format!("{verdict}\n{indent}{label}: {explanation}")
}
