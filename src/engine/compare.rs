//! Holds the simulator against a device or a saved trace, and explains the differences that do no harm.

use serde::Serialize;

use super::{Job, Run, Schedule, Selection};
use crate::analysis::compare::{Parting, differences};
use crate::ir::{self, Op};
use crate::lang::Input;
use crate::lang::builtins::Intrinsic;
use crate::source::{Error, Result, count};
use crate::trace::{Finding, Origin, Trace};

const MAX_STEPS: usize = 8_000_000;
const FUSED: &str = "a driver may fuse a multiply and an add into one rounding, which the simulator never does, and that can tip a comparison of floats";
const ATOMICS: &str = "atomics may take their turns in any order, and what a thread gets from one can decide what it does";

/// A level is `None` where the other side cannot tell.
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

#[derive(Serialize)]
pub struct Difference {
    pub level: &'static str,
    pub line: Option<u32>,
    pub message: String,
    pub explanation: Option<&'static str>,
    pub harmless: bool,
}

impl Job {
    /// The job that a saved trace was made from. `self` gives the flags.
    pub fn of_trace(&self, trace: &Trace) -> Job {
        let mut job = self.clone();
        if job.input.text.is_empty() {
            job.input = Input {
                name: trace.files[0].name.clone(),
                text: trace.files[0].text.clone(),
                ..job.input
            };
        }
        job.input.defines.extend(trace.defines.iter().cloned());
        job.request.launches = trace
            .launches
            .iter()
            .map(|launch| launch.text.clone())
            .collect();
        if let Origin::Simulated { arch, .. } = &trace.origin {
            job.request.arch.get_or_insert(arch.clone());
        }
        job.request.warp_size = job
            .request
            .warp_size
            .or(Some(trace.launches[0].warp_size).filter(|size| [4, 8, 16, 32, 64].contains(size)));
        job
    }

    /// `results` are the other side's buffers, if it has them.
    pub fn compare(&self, other: &Trace, results: Option<&[Vec<u8>]>) -> Result<Comparison> {
        let blocks = other
            .launches
            .iter()
            .flat_map(|launch| &launch.blocks)
            .map(|block| block.index)
            .collect();
        let job = Job {
            device: None,
            schedule: if other.origin.is_simulated() {
                self.schedule.clone()
            } else {
                Schedule::InOrder
            },
            ..self.clone()
        };
        let run = job.run(Some(&Selection {
            blocks: Some(blocks),
            max_steps: MAX_STEPS,
            values: false,
        }))?;
        let is_same_launch =
            |(a, b): (&crate::trace::Launch, &crate::trace::Launch)| a.shape == b.shape;
        if let Some(finding) = run.trace.findings.iter().find(|finding| finding.is_error()) {
            return Err(Error::new(
                format!(
                    "the simulator stops, so there is nothing to compare: {}",
                    finding.message
                ),
                &finding.fix,
            ));
        }
        let statements = |trace: &Trace| {
            trace
                .sites
                .iter()
                .map(|site| (site.line, site.text.clone()))
                .collect::<Vec<_>>()
        };
        if statements(&run.trace) != statements(other)
            || !run
                .trace
                .launches
                .iter()
                .zip(&other.launches)
                .all(is_same_launch)
        {
            return Err(Error::new(
                "the trace is of another kernel or launch",
                "record it again, or pass the trace alone",
            ));
        }
        let has_masks = !matches!(other.origin, Origin::Device { inferred: true, .. });
        let results = results.filter(|results| {
            results
                .iter()
                .map(Vec::len)
                .eq(run.results.iter().map(Vec::len))
        });
        let (found, line) = (differences(&run.trace, other), |site: u32| {
            other.sites[site as usize].line
        });
        let mut all: Vec<Difference> = results
            .and_then(|results| in_results(&job, &run, results))
            .into_iter()
            .collect();
        let results_match = results.map(|_| all.is_empty());
        all.extend(found.path.as_ref().map(|parting| in_path(&run, parting)));
        all.extend(found.grouping.as_ref().filter(|_| has_masks && found.path.is_none()).map(|each| Difference {
            level: "masks",
            line: Some(line(each.site)),
            message: format!(
                "in block {}, line {} runs as {} in the simulator, and as {} on the other side",
                other.launches[each.launch].shape.grid.name(each.block), line(each.site), count(each.groups[0] as u64, "group"), count(each.groups[1] as u64, "group")
            ),
            explanation: Some("every thread runs the same statements; a compiler may unroll a loop, copy a case or move code past a loop, and a device may cut warps its own way, which changes only who runs together"),
            harmless: true,
        }));
        all.extend(found.order.filter(|_| has_masks && found.path.is_none() && found.grouping.is_none()).map(
            |(block, [own, theirs])| Difference {
                level: "order",
                line: Some(line(own)),
                message: format!(
                    "in block {block}, the simulator runs line {} first, and the other side line {}",
                    line(own),
                    line(theirs)
                ),
                explanation: Some("nothing promises which side of a branch goes first"),
                harmless: true,
            },
        ));
        Ok(Comparison {
            against: other.origin.label(),
            blocks_compared: found.blocks,
            results_match,
            paths_match: found.path.is_none(),
            masks_match: has_masks.then_some(found.grouping.is_none()),
            order_match: has_masks.then_some(found.order.is_none()),
            differences: all,
            notes: other.notes.clone(),
        })
    }
}

fn instructions(run: &Run) -> impl Iterator<Item = ir::Kernel> {
    run.plan
        .launches
        .iter()
        .filter_map(|launch| ir::lower(&run.plan.program, launch.kernel).ok())
}

fn compares_floats(run: &Run) -> bool {
    instructions(run).any(|kernel| {
        kernel
            .ops
            .iter()
            .any(|op| matches!(op, Op::Compare { scalar, .. } if scalar.is_float()))
    })
}

fn in_results(job: &Job, run: &Run, results: &[Vec<u8>]) -> Option<Difference> {
    let super::run::Mismatch {
        buffer,
        index,
        own,
        other: theirs,
    } = run.mismatches(results).next()?;
    let differing = count(run.mismatches(results).count() as u64, "value");
    let explanation = if job
        .check(None)
        .is_ok_and(|checked| checked.trace.findings.iter().any(Finding::is_error))
    {
        Some("the kernel has a fault that `warpscope check` explains")
    } else if run
        .plan
        .uses(|intrinsic| matches!(intrinsic, Intrinsic::Atomic(..)))
    {
        Some(ATOMICS)
    } else {
        compares_floats(run).then_some(FUSED)
    };
    let message = format!(
        "`{}[{index}]` is {own} in the simulator and {theirs} on the other side, the first of {differing} to differ",
        buffer.name
    );
    Some(Difference {
        level: "results",
        line: None,
        message,
        explanation,
        harmless: false,
    })
}

fn in_path(run: &Run, parting: &Parting) -> Difference {
    let sites = &run.trace.sites;
    let goes = |site: Option<u32>| {
        site.map_or("ends".into(), |site| {
            format!("goes to line {}", sites[site as usize].line)
        })
    };
    let is_in_spin = |kernel: ir::Kernel| {
        let body = |(op, pc): (&Op, usize)| {
            if let Op::Repeat {
                target,
                deciding: Some(_),
            } = op
            {
                *target as usize..pc
            } else {
                0..0
            }
        };
        kernel
            .ops
            .iter()
            .zip(0..)
            .flat_map(body)
            .any(|pc| kernel.origins[pc].site == parting.after)
    };
    let explanation = if instructions(run).any(is_in_spin) {
        Some("this loop waits for another thread, so its laps depend on timing")
    } else if run
        .plan
        .uses(|intrinsic| matches!(intrinsic, Intrinsic::Atomic(..)))
    {
        Some(ATOMICS)
    } else {
        compares_floats(run).then_some(FUSED)
    };
    let (thread, line) = (
        run.trace.launches[parting.launch]
            .shape
            .thread_name(parting.block, parting.thread),
        parting.after.map(|site| sites[site as usize].line),
    );
    let message = format!(
        "after line {}, {thread} {} in the simulator, but {} on the other side",
        line.unwrap_or(0),
        goes(parting.next[0]),
        goes(parting.next[1])
    );
    Difference {
        level: "paths",
        line,
        message,
        explanation,
        harmless: explanation.is_some(),
    }
}
