//! What all the processes of a program have left behind, put into words.

use serde::Serialize;

use super::log::{KernelProfile, LaunchRecord, Log};
use crate::arch::Dim;
use crate::engine::Job;
use crate::estimate::{Estimate, GpuModel};
use crate::source::{Error, count};
use crate::trace::{Finding, HostCall, Trace};

/// What `--report` writes, and what else there is to say.
#[derive(Default, Serialize)]
pub struct ProgramReport {
    pub findings: Vec<Finding>,
    pub launches: Vec<LaunchSummary>,
    pub notes: Vec<String>,
    /// Listed only if launches are kept.
    #[serde(skip)]
    pub calls: Vec<HostCall>,
    #[serde(skip)]
    pub profiles: Vec<LabelledProfile>,
    /// What kernels had printed when the program was stopped in one.
    #[serde(skip)]
    pub stranded_output: String,
    /// Why warpscope could not run the program to its end.
    #[serde(skip)]
    pub failure: Option<Error>,
    /// The program's own exit status, as a shell would give it.
    #[serde(skip)]
    pub status: i32,
}

#[derive(Serialize)]
pub struct LaunchSummary {
    pub kernel: String,
    pub grid: Dim,
    pub block: Dim,
    /// The host's line, where that is known.
    pub line: Option<u32>,
    #[serde(skip)]
    pub has_error: bool,
    /// Runs it again, if it was kept.
    #[serde(skip)]
    pub job: Option<Box<Job>>,
}

pub struct LabelledProfile {
    /// Says which launches it adds up.
    pub label: String,
    pub trace: Trace,
    pub estimate: Estimate,
    pub gpu: GpuModel,
}

impl ProgramReport {
    pub(super) fn add(&mut self, log: Log) {
        let (findings, notes) = log.explain();
        // Several processes may run the same code.
        for finding in findings {
            let is_same = |known: &Finding| {
                known.fingerprint().matches(&finding.fingerprint()) && known.fix == finding.fix
            };
            if !self.findings.iter().any(is_same) {
                self.findings.push(finding);
            }
        }
        for note in notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        self.calls
            .extend(log.calls.into_host_calls(self.launches.len()));
        self.launches
            .extend(log.launches.into_iter().map(LaunchSummary::of));
        self.profiles
            .extend(log.profiles.into_iter().map(LabelledProfile::of));
        self.stranded_output.extend(log.stranded_output);
        self.failure = self.failure.take().or(log.failure);
    }

    /// Of the launches that were kept, the first with an error, or else the first. It comes with its index.
    pub fn most_telling_launch(&self) -> Option<(usize, &Job)> {
        let kept = self
            .launches
            .iter()
            .enumerate()
            .filter(|(_, launch)| launch.job.is_some());
        let (index, launch) = kept.min_by_key(|(_, launch)| !launch.has_error)?;
        Some((index, launch.job.as_deref()?))
    }
}

impl LaunchSummary {
    fn of(launch: LaunchRecord) -> LaunchSummary {
        LaunchSummary {
            kernel: launch.kernel.to_string(),
            grid: launch.shape.grid,
            block: launch.shape.block,
            line: launch.site.line().map(|line| line.line),
            has_error: launch.has_error,
            job: launch.job,
        }
    }
}

impl LabelledProfile {
    fn of(profile: KernelProfile) -> LabelledProfile {
        let name = &profile.module.program.functions[profile.kernel].name;
        let launches = count(profile.trace.launches.len() as u64, "launch");
        LabelledProfile {
            label: format!("Profile of `{name}`: {launches}{}", profile.site.on_line()),
            trace: profile.trace,
            estimate: profile.estimate,
            gpu: profile.gpu,
        }
    }
}
