//! `warpscope regroup`: finds an order of threads with less divergence, or asks what dynamic warp formation would gain.

use std::io;
use std::path::{Path, PathBuf};

use npyz::{WriteOptions, WriterBuilder};
use serde_json::json;

use super::Command;
use crate::analysis::formation::Packing;
use crate::cli::options::{KernelOptions, RecordingOptions};
use crate::cli::overwrite::OutputKind;
use crate::cli::progress::with_progress_bar;
use crate::cli::report::regroup;
use crate::cli::{Status, output};
use crate::engine::Job;
use crate::source::{Error, Result, write_whole};

const EXAMPLES: &str = "Example:
  warpscope regroup kernel.cl -o order.npy";

/// Unless blocks are chosen, `--dynamic` looks at as many as fit in this many steps.
const DYNAMIC_STEPS: usize = 200_000;

/// Find an order of threads with less divergence
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The kernel; `-` for standard input
    file: PathBuf,

    /// Write the index table to a .npy or .csv file, which a launch can read with file("...")
    #[arg(short, long, value_name = "OUT", conflicts_with = "dynamic")]
    output: Option<PathBuf>,

    /// Ask instead what hardware that forms warps anew would gain (Fung et al., 2007)
    #[arg(long)]
    dynamic: bool,

    /// Save that what-if as a trace, which `warpscope OUT` plays
    #[arg(long, value_name = "OUT", requires = "dynamic")]
    record: Option<PathBuf>,

    /// In the trace, let threads change lanes
    #[arg(long, requires = "record")]
    any_lane: bool,

    /// Print the order and the figures as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    recording: RecordingOptions,
    #[command(flatten)]
    kernel: KernelOptions,
}

impl Command for Arguments {
    const NAME: &str = "regroup";

    fn run(self) -> Result<Status> {
        let job = self.kernel.open_kernel(&self.file)?;
        if self.dynamic {
            self.form_warps(&job)
        } else {
            self.reorder_threads(&job)
        }
    }
}

impl Arguments {
    fn reorder_threads(&self, job: &Job) -> Result<Status> {
        // The search may be long, so a name that cannot be used is refused before it.
        let order_file = self.output.as_deref().map(OrderFile::at).transpose()?;
        let regrouping = with_progress_bar(job, Job::regroup)?;
        output::notes(&regrouping.trace.notes);
        if let Some(file) = order_file {
            file.write(&regrouping.order)?;
        }
        if self.json {
            output::json(&regroup::to_json(&regrouping))?;
        } else {
            output::data(|out| regroup::write_text(out, &regrouping, self.output.as_deref()))?;
        }
        Ok(Status::success_if(regrouping.results_match))
    }

    fn form_warps(&self, job: &Job) -> Result<Status> {
        if let Some(path) = &self.record {
            OutputKind::Trace.check(path)?;
        }
        let mut selection = self.recording.selection();
        if selection.blocks.is_none() {
            selection.max_steps = DYNAMIC_STEPS;
        }
        let packing = if self.any_lane {
            Packing::AnyLane
        } else {
            Packing::KeepLanes
        };
        let (trace, counts) = job.form_warps(&selection, packing)?;
        self.recording.check_blocks_exist(&trace)?;
        if let Some(path) = &self.record {
            trace.save(path)?;
        }
        output::notes(&trace.notes);
        if self.json {
            output::json(&json!({"issues": counts}))?;
        } else {
            output::data(|out| regroup::write_issue_counts(out, &trace.origin, &counts))?;
        }
        Ok(Status::Success)
    }
}

/// Where and how the order of the threads is saved.
struct OrderFile<'a> {
    path: &'a Path,
    format: OrderFormat,
}

/// Each is named for its file extension.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(ascii_case_insensitive)]
enum OrderFormat {
    Csv,
    Npy,
}

impl OrderFile<'_> {
    fn at(path: &Path) -> Result<OrderFile<'_>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let format: OrderFormat = extension.parse().map_err(|_| {
            Error::new(
                format!("cannot tell what `{}` should hold", path.display()),
                "end its name in `.npy` or `.csv`",
            )
        })?;
        let kind = match format {
            OrderFormat::Csv => OutputKind::Numbers,
            OrderFormat::Npy => OutputKind::Npy,
        };
        kind.check(path)?;
        Ok(OrderFile { path, format })
    }

    fn write(&self, order: &[u32]) -> Result<()> {
        let bytes = match self.format {
            OrderFormat::Csv => to_csv(order),
            OrderFormat::Npy => to_npy(order).map_err(|_| Error::own_bug())?,
        };
        write_whole(self.path, &bytes)
    }
}

fn to_csv(order: &[u32]) -> Vec<u8> {
    let lines: String = order.iter().map(|thread| format!("{thread}\n")).collect();
    lines.into_bytes()
}

fn to_npy(order: &[u32]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = WriteOptions::new()
        .default_dtype()
        .shape(&[order.len() as u64])
        .writer(&mut bytes)
        .begin_nd()?;
    writer.extend(order.iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}
