//! All the flags of a command that runs a kernel file, and the job that they make.

use std::path::Path;

use super::device::DeviceOptions;
use super::launch::LaunchOptions;
use super::machine::MachineOptions;
use super::results::ResultOptions;
use crate::cli::output;
use crate::engine::{self, Job, Opened};
use crate::source::{Error, Result};

#[derive(clap::Args)]
pub struct KernelOptions {
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl KernelOptions {
    /// A job that has everything but its file.
    pub fn job(&self) -> Job {
        let mut job = Job::default();
        self.launch.apply_to(&mut job);
        self.results.apply_to(&mut job);
        self.machine.apply_to(&mut job);
        job.device = self.device.requested();
        job
    }

    /// Opens a kernel or a saved trace.
    pub fn open(&self, file: &Path) -> Result<Opened> {
        let mut opened = engine::open(file, self.job())?;
        if let Opened::Kernel(job) = &mut opened {
            self.results.open_reference(job)?;
            if let Some(warnings) = job.warnings() {
                output::warning(warnings);
            }
        }
        Ok(opened)
    }

    /// Opens a kernel, for a command that has no use for a saved trace.
    pub fn open_kernel(&self, file: &Path) -> Result<Job> {
        match self.open(file)? {
            Opened::Kernel(job) => Ok(*job),
            Opened::Trace(_) => Err(Error::new(
                format!("`{}` is a saved trace, not a kernel", file.display()),
                "play it with `warpscope FILE`, or print it with `warpscope trace FILE`",
            )),
        }
    }
}
