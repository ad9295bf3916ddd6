//! Holds the simulator against a device or a saved trace, and looks for the likely cause of each difference.

use serde::Serialize;

use super::difference::{Difference, LikelyCause};
use super::error::EngineError;
use super::job::{Job, is_warp_size};
use super::run::Run;
use crate::analysis::compare::{Differences, Parting, differences};
use crate::ir::{self, Kernel, Op};
use crate::sim::{Schedule, Selection};
use crate::source::Result;
use crate::trace::{Origin, Trace};

const MAX_RECORDED_STEPS: usize = 8_000_000;

/// Whether the two sides match at each level. A level is `None` where the other side cannot tell.
#[derive(Serialize)]
pub struct Comparison {
    pub against: String,
    pub blocks_compared: u64,
    pub results_match: Option<bool>,
    pub paths_match: bool,
    pub masks_match: Option<bool>,
    pub order_match: Option<bool>,
    pub differences: Vec<Difference>,
    pub notes: Vec<String>,
}

impl Job {
    /// The job that a saved trace was made from. `self` gives the flags, and the source if it has one.
    pub fn of_trace(&self, trace: &Trace) -> Job {
        let mut job = self.clone();
        if job.input.text.is_empty() {
            job.input.name = trace.files[0].name.clone();
            job.input.text = trace.files[0].text.clone();
        }
        job.input.defines.extend_from_slice(&trace.defines);
        let launches = trace.launches.iter().map(|launch| launch.text.clone());
        job.request.launches = launches.collect();
        if let Origin::Simulated { arch, .. } = &trace.origin {
            job.request.arch.get_or_insert(arch.clone());
        }
        let warp_size = trace.launches[0].warp_size;
        if is_warp_size(warp_size) {
            job.request.warp_size.get_or_insert(warp_size);
        }
        job
    }

    /// Simulates the blocks that `other` holds. `results` are the other side's buffers, if it has them.
    pub fn compare(&self, other: &Trace, results: Option<&[Vec<u8>]>) -> Result<Comparison> {
        let mut job = self.simulated(self.watch);
        if !other.origin.is_simulated() {
            job.schedule = Schedule::InOrder;
        }
        let run = job.run(Some(&same_blocks_as(other)))?;
        if let Some(finding) = run.first_error() {
            return Err(EngineError::NothingToCompare(finding.clone()).into());
        }
        if !is_same_launch(&run.trace, other) {
            return Err(EngineError::TraceOfAnotherLaunch.into());
        }

        let results = results.filter(|results| have_same_sizes(results, &run.results));
        let in_results = results.and_then(|results| difference_in_results(&job, &run, results));
        let has_masks = !matches!(other.origin, Origin::Device { inferred: true, .. });
        let found = differences(&run.trace, other);
        let in_steps = difference_in_steps(&run, &found, has_masks);
        Ok(Comparison {
            against: other.origin.label(),
            blocks_compared: found.blocks,
            results_match: results.map(|_| in_results.is_none()),
            paths_match: found.path.is_none(),
            masks_match: has_masks.then_some(found.grouping.is_none()),
            order_match: has_masks.then_some(found.order.is_none()),
            differences: in_results.into_iter().chain(in_steps).collect(),
            notes: other.notes.clone(),
        })
    }
}

fn same_blocks_as(trace: &Trace) -> Selection {
    let blocks = trace.launches.iter().flat_map(|launch| &launch.blocks);
    Selection {
        blocks: Some(blocks.map(|block| block.index).collect()),
        max_steps: MAX_RECORDED_STEPS,
        values: false,
    }
}

/// Whether two traces have the same statements, and launch them in the same shapes.
fn is_same_launch(own: &Trace, other: &Trace) -> bool {
    let mut sites = own.sites.iter().zip(&other.sites);
    let mut launches = own.launches.iter().zip(&other.launches);
    own.sites.len() == other.sites.len()
        && sites.all(|(a, b)| a.line == b.line && a.text == b.text)
        && launches.all(|(a, b)| a.shape == b.shape)
}

fn have_same_sizes(buffers: &[Vec<u8>], others: &[Vec<u8>]) -> bool {
    buffers.iter().map(Vec::len).eq(others.iter().map(Vec::len))
}

fn difference_in_results(job: &Job, run: &Run, results: &[Vec<u8>]) -> Option<Difference> {
    let mut mismatches = run.mismatches(results);
    let first = mismatches.next()?;
    let total = 1 + mismatches.count();
    let checked = job.check(None);
    let cause = if checked.is_ok_and(|checked| checked.first_error().is_some()) {
        Some(LikelyCause::Fault)
    } else {
        general_cause(run)
    };
    Some(Difference::in_results(&first, total, cause))
}

/// Only the deepest level that differs, since the others follow from it.
fn difference_in_steps(run: &Run, found: &Differences, has_masks: bool) -> Option<Difference> {
    if let Some(parting) = &found.path {
        let cause = if kernels(run).any(|kernel| parts_in_a_spin(&kernel, parting)) {
            Some(LikelyCause::Spin)
        } else {
            general_cause(run)
        };
        return Some(Difference::in_paths(&run.trace, parting, cause));
    }
    if !has_masks {
        return None;
    }
    if let Some(regrouped) = &found.grouping {
        return Some(Difference::in_masks(&run.trace, regrouped));
    }
    let (block, first_sites) = found.order?;
    Some(Difference::in_order(&run.trace, block, first_sites))
}

/// A cause that could be behind any difference in this run.
fn general_cause(run: &Run) -> Option<LikelyCause> {
    if run.uses_atomics() {
        return Some(LikelyCause::Atomics);
    }
    let compares_floats = |op: &Op| matches!(op, Op::Compare { scalar, .. } if scalar.is_float());
    if kernels(run).any(|kernel| kernel.ops.iter().any(compares_floats)) {
        return Some(LikelyCause::FloatComparison);
    }
    None
}

/// Whether the last statement that both sides ran is in a loop that polls memory.
fn parts_in_a_spin(kernel: &Kernel, parting: &Parting) -> bool {
    kernel.ops.iter().enumerate().any(|(end, op)| match op {
        Op::Repeat {
            target,
            deciding: Some(_),
        } => (*target as usize..end).any(|pc| kernel.origins[pc].site == parting.after),
        _ => false,
    })
}

/// The instructions of each launch.
fn kernels(run: &Run) -> impl Iterator<Item = Kernel> {
    let launches = run.plan.launches.iter();
    launches.filter_map(|launch| ir::lower(&run.plan.program, launch.kernel).ok())
}
