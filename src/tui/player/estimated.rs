//! The estimate of the kernel's time, which is made in the background when a pane wants it.

use std::time::Duration;

use super::Player;
use crate::engine::Job;
use crate::estimate::{DEFAULT_GPU, Estimate, GpuModel, LaunchEstimate, estimate_job};
use crate::launch::choose_arch;
use crate::lesson::Timed;
use crate::source::{Error, Result};

/// A quick estimate is waited for this long, so that it shows no sign of waiting.
const GRACE: Duration = Duration::from_millis(40);

pub struct Estimated {
    pub gpu: GpuModel,
    /// One for each of a lesson's timings, or else one for the kernel on the screen.
    pub estimates: Vec<Estimate>,
}

impl Estimated {
    /// On the GPU that is most like the simulated machine.
    fn of_kernel(job: Job) -> Result<Estimated> {
        let arch = choose_arch(&job.input, &job.request)?;
        let gpu = GpuModel::nearest_to(&arch).ok_or_else(|| {
            let cause = format!("no GPU that it knows has warps of {}", arch.warp_size);
            Error::new(cause, "choose an NVIDIA architecture")
        })?;
        Estimated::on(gpu, &[job])
    }

    /// On the GPU that was timed, if that is known. `running` has the limits through which it is cancelled.
    fn of_timings(timings: Vec<Timed>, running: &Job) -> Result<Estimated> {
        let known = GpuModel::all().find(|gpu| gpu.describes(&timings[0].timing.device));
        let gpu = known.map_or_else(|| GpuModel::named(DEFAULT_GPU), Ok)?;
        let jobs = timings.into_iter().map(|timed| Job {
            limits: running.limits.clone(),
            ..timed.job
        });
        Estimated::on(gpu, &Vec::from_iter(jobs))
    }

    fn on(gpu: GpuModel, jobs: &[Job]) -> Result<Estimated> {
        let mut estimates = Vec::new();
        for job in jobs {
            let estimate = estimate_job(&gpu, &gpu.adopt(job))?;
            if !estimate.findings.is_empty() {
                return Err(Error::new("the kernel stops at a fault", "mend that first"));
            }
            estimates.push(estimate);
        }
        Ok(Estimated { gpu, estimates })
    }
}

impl Player {
    /// Starts or takes in the estimate, and says whether it is still under way.
    pub fn update_estimate(&mut self, patience: Duration) -> bool {
        let Some(job) = &self.job else {
            return false;
        };
        self.estimate.look_at(&self.cursor);
        if !self.estimate.is_pending() {
            return false;
        }
        let timings = self.timings.clone();
        let is_new = self.estimate.start(job, move |job| {
            if timings.is_empty() {
                Estimated::of_kernel(job)
            } else {
                Estimated::of_timings(timings, &job)
            }
        });
        self.estimate.collect(if is_new { GRACE } else { patience });
        self.estimate.is_pending()
    }

    /// With the launch that is on the screen, or else why there is none to show.
    pub fn estimated(&self) -> Result<(&Estimated, &LaunchEstimate), String> {
        if self.job.is_none() {
            return Err("a saved trace does not hold it, so open its kernel".into());
        }
        if self.estimate.is_pending() {
            return Err("working it out".into());
        }
        let estimated = self.estimate.get().ok_or_else(|| self.estimate.status())?;
        let chosen = estimated.estimates.get(self.chosen_timing.unwrap_or(0));
        let launches = &chosen.unwrap_or(&estimated.estimates[0]).launches;
        let launch = launches.get(self.cursor.launch_index());
        Ok((estimated, launch.ok_or("this launch has none")?))
    }
}
