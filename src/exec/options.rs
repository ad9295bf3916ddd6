//! How a program is to be run.

use crate::arch::Arch;
use crate::engine::{Job, SimulatorOptions, Watch};
use crate::estimate::{DEFAULT_GPU, GpuModel};
use crate::launch::choose_arch;
use crate::source::Result;

#[derive(Clone)]
pub struct ExecOptions {
    pub arch: Arch,
    /// The GPU whose times are estimated.
    pub gpu: GpuModel,
    /// Its `watch.checks` also decides whether the program's own calls are checked.
    pub simulator: SimulatorOptions,
    /// The flags of the machine and the device, as a job with no file. A launch that is kept becomes one like it.
    pub flags: Job,
    pub inspection: Inspection,
}

/// What is wanted of the launches, besides their findings.
#[derive(Clone, Copy, Default)]
pub struct Inspection {
    pub profiles: bool,
    pub keeps: KeptLaunches,
    /// The index of the one launch to profile or keep.
    pub only: Option<usize>,
}

impl Inspection {
    pub fn includes(self, launch_index: usize) -> bool {
        self.only.is_none_or(|only| only == launch_index)
    }
}

/// The launches to keep with their memory, so that they can be run again once the program has ended.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum KeptLaunches {
    #[default]
    None,
    /// The first that has an error, or else the very first.
    MostTelling,
    /// As many as there is room for.
    All,
}

impl ExecOptions {
    /// `gpu` names the GPU to estimate for, which then also decides the machine.
    pub fn new(
        mut flags: Job,
        gpu: Option<&str>,
        checks: bool,
        inspection: Inspection,
    ) -> Result<ExecOptions> {
        let model = GpuModel::named(gpu.unwrap_or(DEFAULT_GPU))?;
        if gpu.is_some() {
            model.apply_to(&mut flags.request)?;
        }
        let simulator = SimulatorOptions {
            schedule: flags.schedule.clone(),
            limits: flags.limits.clone(),
            watch: Watch {
                checks,
                ..Watch::default()
            },
            ..SimulatorOptions::default()
        };
        Ok(ExecOptions {
            arch: choose_arch(&flags.input, &flags.request)?,
            gpu: model,
            simulator,
            flags,
            inspection,
        })
    }

    pub fn checks(&self) -> bool {
        self.simulator.watch.checks
    }

    /// Whoever keeps a launch shows it among the calls around it.
    pub fn lists_calls(&self) -> bool {
        self.inspection.keeps != KeptLaunches::None
    }
}
