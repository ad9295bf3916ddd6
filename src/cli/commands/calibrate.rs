//! `warpscope calibrate`: describes a device for `estimate`, by running micro-benchmarks on it.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::Command;
use crate::cli::options::DeviceOptions;
use crate::cli::overwrite::OutputKind;
use crate::cli::{Status, output};
use crate::estimate::calibrate;
use crate::source::{Result, write_whole};

const EXAMPLES: &str = "Example:
  warpscope calibrate --via 'ssh cluster' -o lab.toml
  warpscope estimate kernel.cu --gpu lab.toml";

/// Measure a device, so that `estimate` can stand in for it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Write the description to this .toml file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    device: DeviceOptions,
}

impl Command for Arguments {
    const NAME: &str = "calibrate";

    fn run(self) -> Result<Status> {
        if let Some(path) = &self.output {
            OutputKind::GpuDescription.check(path)?;
        }
        let stem = self.output.as_ref().and_then(|path| path.file_stem());
        let name = stem.map_or("calibrated".into(), |stem| stem.to_string_lossy());
        let spinner = ProgressBar::new_spinner();
        let report = |kernel: &str| spinner.set_message(format!("measuring {kernel}"));
        let gpu = calibrate(&self.device.requested_or_auto(), &name, &report);
        spinner.finish_and_clear();
        let text = gpu?.to_toml()?;
        match &self.output {
            Some(path) => write_whole(path, text.as_bytes())?,
            None => output::text(text.trim_end())?,
        }
        output::note("copies to and from the host were not measured: their figures are the H100's");
        Ok(Status::Success)
    }
}
