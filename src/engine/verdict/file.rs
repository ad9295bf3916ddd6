//! Checks every kernel that a job is for, and gathers what they come to.

use std::collections::BTreeSet;

use super::gap::Gap;
use super::plausible::try_launches;
use super::slips::{add_mixed_axes, transposed_product};
use super::surprises::{early_return, idle_blocks, rounding_in_sums};
use super::trial::coverage_of;
use super::unset::find_unset_reads;
use super::unwritten::find_unwritten;

use crate::engine::coverage::Coverage;
use crate::engine::job::Job;
use crate::engine::run::Run;
use crate::lang::token::Name;
use crate::launch::{Guess, Plan, Survey};
use crate::source::{Error, Result};
use crate::trace::{Finding, Kind, Label, Severity};

/// A file's further kernels are only named.
const MAX_KERNELS: usize = 64;

#[derive(Default)]
pub struct Verdict {
    /// For each kernel, or for all the launches that the user gives, the run that its findings are from.
    pub runs: Vec<Run>,
    /// Errors come first.
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The launches that were guessed and run, in the launch notation.
    pub tried: Vec<String>,
    pub gaps: Vec<Gap>,
    /// Why some of the kernels could not be run.
    pub failures: Vec<Error>,
    /// One of them is the kernel that `run` would choose.
    pub first_kernel_failed: bool,
    reached_lines: BTreeSet<u32>,
    /// The lines of the kernels whose coverage is known.
    covered_lines: BTreeSet<u32>,
}

impl Job {
    /// Checks the launches that the job gives, or else plausible launches of every kernel in its file.
    pub fn verdict(&self) -> Result<Verdict> {
        let mut job = self.simulated(self.watch);
        job.watch.checks = true;
        job.watch.outputs = true;
        let survey = Survey::of(&job.input, &job.request)?;
        let mut verdict = Verdict::default();
        if survey.leaves_kernel_open && survey.kernels.len() > 1 && job.against.is_none() {
            verdict.add_each_kernel(&job, &survey.kernels)?;
        } else {
            verdict.add(&job, &survey)?;
        }

        let unreached: Vec<u32> = verdict
            .covered_lines
            .difference(&verdict.reached_lines)
            .copied()
            .collect();
        if !unreached.is_empty() {
            verdict.gaps.push(Gap::Unreached(unreached));
        }
        let launches = verdict.runs.iter().flat_map(|run| &run.plan.launches);
        let launched: Vec<&str> = launches.map(|launch| launch.kernel_name()).collect();
        let mut others = survey.kernels;
        others.retain(|name| {
            !launched.contains(&name.as_str())
                && !verdict.gaps.contains(&Gap::DoesNotCompile(name.clone()))
        });
        if !others.is_empty() {
            verdict.gaps.push(Gap::NotLaunched(others));
        }
        let command = job.exec_command();
        if command.is_some() || survey.has_host_launch {
            verdict.gaps.push(Gap::HostCode(command));
        }
        if !verdict.tried.is_empty() {
            verdict.gaps.push(Gap::OtherLaunches);
            if job.against.is_none()
                && verdict
                    .runs
                    .iter()
                    .all(|run| run.plan.expectations.is_empty())
            {
                verdict.gaps.push(Gap::Results);
            }
        }
        verdict.findings.sort_by_key(|finding| !finding.is_error());
        Ok(verdict)
    }
}

impl Verdict {
    fn add_each_kernel(&mut self, job: &Job, kernels: &[Name]) -> Result<()> {
        for name in kernels.iter().take(MAX_KERNELS) {
            let mut job = job.clone();
            job.request.kernel = Some(name.to_string());
            if let Err(error) = self.add_guessed(&job) {
                self.first_kernel_failed |= *name == kernels[0];
                self.gaps.push(Gap::DoesNotCompile(name.clone()));
                // Kernels that call one broken function fail alike.
                if self
                    .failures
                    .iter()
                    .all(|known| known.diagnostics != error.diagnostics)
                {
                    self.failures.push(error);
                }
            }
        }
        if self.runs.is_empty() {
            return Err(self.failures.remove(0));
        }
        Ok(())
    }

    fn add(&mut self, job: &Job, survey: &Survey) -> Result<()> {
        if survey.has_one_open_launch {
            return self.add_guessed(job);
        }
        let run = job.check(None)?;
        let guessed = run.plan.launches.iter().filter(|launch| launch.guessed);
        self.tried.extend(guessed.map(|launch| launch.text.clone()));
        let coverage = coverage_of(job, &run, None);
        let reached = coverage.as_ref().map(|coverage| coverage.reached.clone());
        self.add_run(job, run, coverage, reached)
    }

    fn add_guessed(&mut self, job: &Job) -> Result<()> {
        let trials = try_launches(job)?;
        if trials.base.plan().launches[0].guessed {
            self.tried.push(trials.base.launch_text().into());
        }
        self.tried.extend(trials.others);
        for gap in trials.gaps {
            if !self.gaps.contains(&gap) {
                self.gaps.push(gap);
            }
        }
        self.add_run(
            job,
            trials.base.simulation.run,
            trials.base.coverage,
            trials.reached,
        )
    }

    fn add_run(
        &mut self,
        job: &Job,
        mut run: Run,
        coverage: Option<Coverage>,
        reached: Option<Vec<bool>>,
    ) -> Result<()> {
        job.judge(&mut run)?;
        // A long run has no coverage, but it has noted what it did to its outputs.
        let outputs = std::mem::take(&mut run.outputs);
        let buffers = coverage.as_ref().map_or(&outputs, |all| &all.buffers);
        let is_whole = coverage.is_some() || (run.has_ended() && !run.trace.is_partly_checked);
        if is_whole && job.against.is_none() {
            run.trace
                .findings
                .extend(find_unwritten(&run.plan, buffers));
        }
        if let Some(coverage) = &coverage {
            let notes = [
                early_return(&run.plan, coverage),
                idle_blocks(&run.plan, coverage),
                rounding_in_sums(&run),
            ];
            for note in notes.into_iter().flatten() {
                run.add_note(note);
            }
        }
        run.trace.findings.extend(empty_grid(&run.plan));
        if let Some(reached) = &reached {
            let unset = find_unset_reads(&run.plan, reached, &run.trace.findings);
            run.trace.findings.extend(unset);
        }
        add_mixed_axes(&run.plan, &mut run.trace.findings);
        if run.trace.findings.is_empty()
            && run.plan.expectations.is_empty()
            && job.against.is_none()
        {
            run.trace.findings.extend(transposed_product(&run.plan));
        }
        for (site, is_reached) in run.trace.sites.iter().zip(reached.unwrap_or_default()) {
            if site.file == 0 {
                self.covered_lines.insert(site.line);
                self.reached_lines.extend(is_reached.then_some(site.line));
            }
        }
        for finding in &run.trace.findings {
            // Kernels that share a function share its faults.
            let is_same = |known: &Finding| {
                known.labels == finding.labels && known.message == finding.message
            };
            if !self.findings.iter().any(is_same) {
                self.findings.push(finding.clone());
            }
        }
        for note in &run.trace.notes {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
        self.runs.push(run);
        Ok(())
    }
}

/// The host's launch has no blocks, so a guessed one stood in for it.
fn empty_grid(plan: &Plan) -> Option<Finding> {
    let span = plan.guesses.iter().find_map(|guess| match guess {
        Guess::NonEmptyGrid(span) => Some(*span),
        _ => None,
    })?;
    let message = "the host's launch has a size of 0, so it fails, and nothing is written";
    let fix = "round the division up, as in `(n + 255) / 256`";
    let mut finding = Finding::new(Kind::Unwritten, Severity::Warning, message.into(), fix);
    finding.add_label(Label::new(&plan.sources, span, "runs no thread".into()));
    Some(finding)
}
