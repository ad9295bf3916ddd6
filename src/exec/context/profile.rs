//! Adds up the costs of a program's launches, for `exec --profile`.

use std::sync::Arc;

use super::GpuContext;
use crate::engine::{LaunchReport, trace_of_source};
use crate::estimate::{self, Estimate, LaunchEstimate};
use crate::exec::log::KernelProfile;
use crate::exec::site::Site;
use crate::gpu::Launch;
use crate::source::Result;
use crate::trace::{self, Origin, Trace};

impl GpuContext {
    /// An estimate needs the memory as the launch finds it, so this comes first. `None` if it is not to be profiled.
    pub(super) fn estimate_for_profile(
        &self,
        index: usize,
        launch: &Launch,
    ) -> Result<Option<LaunchEstimate>> {
        let inspection = self.options.inspection;
        if !inspection.profiles || !inspection.includes(index) {
            return Ok(None);
        }
        let options = estimate::Options {
            registers: self.options.flags.request.registers,
            limits: self.options.simulator.limits.clone(),
            ..estimate::Options::default()
        };
        let memory = self.simulator.memory();
        estimate::estimate_slightly(&self.options.gpu, launch, memory, &options).map(Some)
    }

    /// The simulator has counted the costs in the launch's own run.
    pub(super) fn profile_simulated(
        &mut self,
        site: &Site,
        report: &LaunchReport,
        estimate: LaunchEstimate,
    ) {
        let launch = &report.context.launch;
        let origin = Origin::Simulated {
            arch: self.options.arch.name.clone(),
            schedule: self.options.simulator.schedule.to_string(),
        };
        let module = &launch.module;
        let empty_trace = || trace_of_source(&module.program, &module.sources, origin);
        let profile = self.profile_of(site, launch, empty_trace);
        profile.trace.launches.push(trace::Launch {
            text: launch.text(),
            ..report.trace.clone()
        });
        profile.estimate.push(estimate);
    }

    /// A device gives its masks only from a run with probes, which is made on copies of the buffers.
    pub(super) fn profile_on_device(
        &mut self,
        site: &Site,
        launch: &Launch,
        estimate: LaunchEstimate,
    ) -> Result<()> {
        let mut trace = self.capture(launch)?.profile()?;
        let launches = std::mem::take(&mut trace.launches);
        let profile = self.profile_of(site, launch, || trace);
        profile.trace.launches.extend(launches);
        profile.estimate.push(estimate);
        Ok(())
    }

    /// Launches of one kernel from one line add up to one profile.
    fn profile_of(
        &mut self,
        site: &Site,
        launch: &Launch,
        empty_trace: impl FnOnce() -> Trace,
    ) -> &mut KernelProfile {
        let profiles = &mut self.log.profiles;
        let is_same = |known: &KernelProfile| {
            Arc::ptr_eq(&known.site, site)
                && Arc::ptr_eq(&known.module, &launch.module)
                && known.kernel == launch.kernel
        };
        let position = profiles.iter().position(is_same).unwrap_or(profiles.len());
        if position == profiles.len() {
            profiles.push(KernelProfile {
                site: site.clone(),
                module: launch.module.clone(),
                kernel: launch.kernel,
                trace: empty_trace(),
                estimate: Estimate::default(),
                gpu: self.options.gpu.clone(),
            });
        }
        &mut profiles[position]
    }
}
