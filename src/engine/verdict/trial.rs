//! One checked run of a kernel, under some assumptions about its launch.

use std::time::{Duration, Instant};

use crate::check::Fault;
use crate::engine::coverage::Coverage;
use crate::engine::job::Job;
use crate::engine::run::Run;
use crate::engine::simulate::simulate_growing;
use crate::engine::simulation::{LaunchFault, Simulation};
use crate::launch::{Assumptions, FaultSite, Inference, Plan, Suspects};
use crate::sim::Backing;
use crate::source::Result;
use crate::trace::{Finding, Kind, SiteKind};

/// A longer run is not replayed for its coverage, since an observer is far slower than the checks.
const MAX_COVERED_INSTRUCTIONS: u64 = 2_000_000;
const MAX_KEPT_BYTES: usize = 32 << 20;
/// Only the host's launches have more blocks, and those are checked for [`SAMPLING_TIME`] from each end.
const MAX_WHOLE_BLOCKS: u64 = 256;
/// Coverage needs the buffers a second time, and two flags for each element.
const MAX_COVERED_BYTES: u64 = 256 << 20;
const SAMPLING_TIME: Duration = Duration::from_millis(600);

pub struct Trial {
    /// Its request has the assumptions.
    pub job: Job,
    pub simulation: Simulation,
    /// `None` for a run that stopped early or is long.
    pub coverage: Option<Coverage>,
}

/// The coverage of a run of `job` that ended, unless it is long or large. `start` is its plan before it ran, if that was kept.
pub fn coverage_of(job: &Job, run: &Run, start: Option<Plan>) -> Option<Coverage> {
    let bytes = run
        .plan
        .buffers
        .iter()
        .map(|buffer| buffer.shape.count() * buffer.element_bytes);
    if run.instructions()? > MAX_COVERED_INSTRUCTIONS || bytes.sum::<u64>() > MAX_COVERED_BYTES {
        return None;
    }
    let start = start.or_else(|| Plan::new(&job.input, &run.plan.request).ok())?;
    Coverage::of(job, start).ok()
}

impl Trial {
    pub fn run(job: &Job, assumptions: Assumptions) -> Result<Trial> {
        let mut job = job.clone();
        job.request.assumptions = assumptions;
        let mut start = None;
        let simulation = simulate_growing(&job, None, &mut job.request.clone(), |plan, job| {
            let bytes: usize = plan.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
            start = (bytes <= MAX_KEPT_BYTES).then(|| plan.clone());
            if plan.launches[0].shape.grid.count() > MAX_WHOLE_BLOCKS
                && plan.launches[0].host_span.is_some()
            {
                job.limits.deadline = Some(Instant::now() + SAMPLING_TIME);
            }
        })?;
        Ok(Trial {
            coverage: coverage_of(&job, &simulation.run, start),
            job,
            simulation,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.simulation.run.plan
    }

    pub fn assumptions(&self) -> &Assumptions {
        &self.job.request.assumptions
    }

    pub fn inference(&self) -> Option<&Inference> {
        self.plan().launches[0].inference.as_deref()
    }

    pub fn launch_text(&self) -> &str {
        &self.plan().launches[0].text
    }

    pub fn has_ended(&self) -> bool {
        self.simulation.run.has_ended()
    }

    /// Whether it is known to have written to no buffer.
    pub fn is_idle(&self) -> bool {
        let is_unwritten = |coverage: &Coverage| {
            coverage
                .buffers
                .iter()
                .all(|buffer| buffer.first_write.is_none())
        };
        self.coverage.as_ref().is_some_and(is_unwritten)
    }

    pub fn finding(&self, fault: &LaunchFault) -> Option<&Finding> {
        Some(&self.simulation.run.trace.findings[fault.finding?])
    }

    /// Each reported fault that is an error, with its finding.
    pub fn errors(&self) -> impl Iterator<Item = (&LaunchFault, &Finding)> {
        let faults = self.simulation.faults.iter();
        let reported = faults.filter_map(|fault| Some((fault, self.finding(fault)?)));
        reported.filter(|(_, finding)| finding.is_error())
    }

    /// The warning that several threads store one value to one cell.
    pub fn same_value_race(&self) -> Option<&Finding> {
        let mut findings = self.simulation.run.trace.findings.iter();
        findings.find(|finding| finding.kind == Kind::Race && !finding.is_error())
    }

    pub fn shows(&self, finding: &Finding) -> bool {
        let fingerprint = finding.fingerprint();
        self.errors()
            .any(|(_, own)| own.fingerprint().matches(&fingerprint))
    }

    /// Whether this run went through the lines of another's finding to the end, and found nothing like it.
    pub fn refutes(&self, finding: &Finding) -> bool {
        let Some(coverage) = &self.coverage else {
            return false;
        };
        let sites = self
            .simulation
            .run
            .trace
            .sites
            .iter()
            .zip(&coverage.reached);
        let mut on_lines = sites.filter(|(site, _)| finding.lines.contains(&site.line));
        // A statement that holds the fault is not refuted by one that leaves the kernel from the same line.
        !self.shows(finding) && on_lines.all(|(site, &reached)| reached || is_jump(site.kind))
    }

    pub fn suspects(&self, fault: &LaunchFault, finding: &Finding) -> Suspects {
        let plan = self.plan();
        let Some(inference) = self.inference() else {
            return Suspects::default();
        };
        inference.suspects(&FaultSite {
            kind: finding.kind,
            lines: &finding.lines,
            allocation: finding.cell.as_ref().map(|cell| cell.allocation.as_str()),
            is_in_array: fault.is_in_array(),
            program: &plan.program,
            sources: &plan.sources,
        })
    }

    /// Whether the fault is the step limit, in loops that count towards their ends and are long enough to explain it.
    pub fn is_only_long(&self, fault: &LaunchFault) -> bool {
        let Fault::StepLimit(limit) = &fault.fault else {
            return false;
        };
        let Some(laps) = self.inference().and_then(Inference::most_laps) else {
            return false;
        };
        let context = &fault.context;
        let warps = context
            .shape()
            .block
            .count()
            .div_ceil(context.arch.warp_size.into());
        // No lap can take more steps than the whole kernel has instructions.
        let steps_in_lap = warps * context.kernel.ops.len() as u64;
        laps.saturating_mul(steps_in_lap) >= limit.max_steps
    }

    /// Whether the fault is that the kernel followed a pointer in a buffer, for which no guess was made.
    pub fn follows_unset_pointer(&self, fault: &LaunchFault) -> bool {
        let plan = self.plan();
        let launch = &plan.launches[0];
        let holds_pointers = |&index: &usize| {
            let pointee = plan.parameter(0, index).ty.pointee();
            pointee.is_some_and(|(item, _)| plan.program.layouts.holds_pointer(item))
        };
        let has_unset_variable = plan
            .buffers
            .iter()
            .filter_map(|buffer| buffer.variable)
            .any(|id| {
                plan.program
                    .layouts
                    .holds_pointer(&plan.program.variables[id].ty)
            });
        let is_wild = matches!(&fault.fault, Fault::OutOfBounds(access) if access.allocation(&fault.context).is_none());
        is_wild && (has_unset_variable || launch.guessed_arguments.iter().any(holds_pointers))
    }
}

fn is_jump(kind: SiteKind) -> bool {
    matches!(
        kind,
        SiteKind::Break | SiteKind::Continue | SiteKind::Return
    )
}

impl LaunchFault {
    /// Whether it is in shared, private or constant memory, which no guess can make longer at will.
    pub(super) fn is_in_array(&self) -> bool {
        let allocations = &self.context.layout.allocations;
        let allocation = self
            .fault
            .pointer()
            .and_then(|pointer| allocations.get(pointer.allocation()));
        allocation.is_some_and(|allocation| {
            allocation.is_constant || !matches!(allocation.backing, Backing::Buffer(_))
        })
    }

    pub(super) fn overflows_array(&self) -> bool {
        self.is_in_array() && matches!(self.fault.kind(), Kind::OutOfBounds | Kind::Uninitialized)
    }
}
