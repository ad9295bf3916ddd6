//! Which threads should share a warp: through an index table, or through hardware that forms warps anew.

use std::sync::Arc;

use super::{Job, Run, Selection, Timing, Watch, grouping};
use crate::analysis::formation::{self, IssueCounts, Packing};
use crate::analysis::profile::Profile;
use crate::analysis::{regroup, thread_paths};
use crate::ir;
use crate::lang::Dialect;
use crate::lang::builtins::Intrinsic;
use crate::lang::types::Space;
use crate::launch::{Argument, Plan};
use crate::source::{Error, Result, grouped};
use crate::trace::{Origin, SiteKind, Trace};

const MAX_THREADS: u64 = 1 << 25;

pub struct Regrouping {
    pub launch: usize,
    /// For each slot, the thread whose work it does. A thread's number is its block's, times the block's size, plus its own.
    pub order: Arc<Vec<u32>>,
    pub distinct_paths: usize,
    pub profiles: [Profile; 2],
    pub results_match: bool,
    /// A line of the source, as it is and as it should be. `None` if no one line makes the thread's index.
    pub change: Option<(u32, String, String)>,
    /// A name for the order that the kernel does not use yet.
    pub table: &'static str,
    pub dialect: Dialect,
    pub times: Option<[Timing; 2]>,
    pub trace: Trace,
}

impl Regrouping {
    pub fn gains(&self) -> bool {
        self.profiles[1].efficiency() > self.profiles[0].efficiency()
    }
}

/// How the threads of a launch work together, if they do.
fn cooperation(plan: &Plan, launch: usize) -> Option<&'static str> {
    let (program, launch) = (&plan.program, &plan.launches[launch]);
    let shares = !program
        .variables_used(launch.kernel, Space::Shared)
        .is_empty()
        || launch
            .arguments
            .iter()
            .any(|argument| matches!(argument, Argument::Local { .. }));
    let uses_warps = |intrinsic| {
        matches!(intrinsic, Intrinsic::Warp(..))
            || matches!(intrinsic, Intrinsic::Query(query) if query.concerns_warps())
    };
    let ways = [
        (
            program.uses(launch.kernel, |intrinsic| {
                matches!(intrinsic, Intrinsic::Barrier { .. })
            }),
            "barriers",
        ),
        (shares, "shared memory"),
        (
            program.uses(launch.kernel, uses_warps),
            "shuffles, votes or lane numbers",
        ),
    ];
    ways.into_iter()
        .find(|(is_used, _)| *is_used)
        .map(|(_, way)| way)
}

fn must_finish(run: Run) -> Result<Run> {
    match run.trace.findings.iter().find(|finding| finding.is_error()) {
        Some(finding) => Err(Error::new(
            format!("the kernel does not run to its end: {}", finding.message),
            &finding.fix,
        )),
        None => Ok(run),
    }
}

/// Wraps the expression that gives the thread its index, if one statement holds all that a 1-D kernel asks of it.
fn one_line_change(trace: &Trace, launch: usize, table: &str) -> Option<(u32, String, String)> {
    let asks = |text: &str| {
        [
            "get_global_id",
            "get_local_id",
            "get_group_id",
            "threadIdx",
            "blockIdx",
        ]
        .iter()
        .any(|name| text.contains(name))
    };
    let mut asking = trace.sites.iter().filter(|site| asks(&site.text));
    let site = asking.next().filter(|site| {
        site.file == 0
            && site.kind == SiteKind::Plain
            && asking.next().is_none()
            && trace.launches[launch].shape.rank() == 1
    })?;
    let old = trace.files[0]
        .text
        .split('\n')
        .nth(site.line as usize - 1)?
        .trim();
    let index = match old
        .split_once('=')
        .and_then(|(_, value)| value.split([';', ',']).next())
    {
        _ if old.contains("get_global_id(0)") => "get_global_id(0)",
        Some(value)
            if trace.launches[launch].shape.grid.count() == 1
                && ["threadIdx.x", "get_local_id(0)"].contains(&value.trim()) =>
        {
            value.trim()
        }
        value => value
            .filter(|value| {
                value.matches(['+', '*']).count() == 2
                    && value.matches(['(', '[', '%', '/', '-']).count() <= 1
                    && value.contains("Dim") | value.contains("size")
            })?
            .trim(),
    };
    Some((
        site.line,
        old.into(),
        old.replace(index, &format!("{table}[{index}]")),
    ))
}

impl Job {
    /// Regroups the launch that wastes most lanes.
    pub fn regroup(&self) -> Result<Regrouping> {
        let plan = Plan::new(&self.input, &self.request)?;
        if plan
            .launches
            .iter()
            .any(|launch| launch.shape.threads() > MAX_THREADS)
        {
            return Err(Error::new(
                format!(
                    "`regroup` takes launches of up to {} threads",
                    grouped(MAX_THREADS)
                ),
                "launch fewer blocks",
            ));
        }
        let free: Vec<usize> = (0..plan.launches.len())
            .filter(|&launch| cooperation(&plan, launch).is_none())
            .collect();
        if let (true, Some(way)) = (free.is_empty(), cooperation(&plan, 0)) {
            return Err(Error::new(
                format!(
                    "these threads cooperate through {way}, so they cannot be regrouped: a thread that moved to another warp or block would have other partners"
                ),
                "regroup the part that diverges as a kernel of its own, or see what `--dynamic` would gain within each block",
            ));
        }
        let counting = Job {
            device: None,
            watch: Watch {
                costs: true,
                ..Watch::default()
            },
            ..self.clone()
        };
        let mut before = must_finish(
            Job {
                watch: Watch {
                    paths: true,
                    ..counting.watch
                },
                ..counting.clone()
            }
            .run(None)?,
        )?;
        let waste = |&launch: &usize| {
            before.trace.launches[launch].totals.map_or(0, |totals| {
                totals.instructions * u64::from(plan.arch.warp_size) - totals.thread_instructions
            })
        };
        let launch = free.into_iter().max_by_key(waste).unwrap_or(0);
        let (paths, profile) = (
            std::mem::take(&mut before.trace.launches[launch].paths),
            |trace: &Trace| Profile::of_launches(trace, &trace.launches[launch..=launch]),
        );
        let table = if plan
            .program
            .variables
            .iter()
            .any(|variable| variable.name == "order")
        {
            "thread_order"
        } else {
            "order"
        };
        let mut best = Regrouping {
            launch,
            order: Arc::new((0..paths.len() as u32).collect()),
            distinct_paths: regroup::distinct_paths(&paths),
            profiles: [profile(&before.trace), profile(&before.trace)],
            results_match: true,
            change: one_line_change(&before.trace, launch, table),
            table,
            dialect: plan.program.dialect,
            times: None,
            trace: before.trace.clone(),
        };
        let reordered = |job: &Job, order: &Arc<Vec<u32>>| Job {
            request: crate::launch::Request {
                order: Some((launch, order.clone())),
                ..job.request.clone()
            },
            ..job.clone()
        };
        for order in regroup::candidates(&paths)
            .into_iter()
            .map(Arc::new)
            .filter(|order| !order.is_sorted())
        {
            let after = must_finish(reordered(&counting, &order).run(None)?)?;
            // Reading the table is full-width work, which must not pass for a gain.
            let issued = |profile: &Profile| (profile.total.executions, profile.total.instructions);
            if issued(&profile(&after.trace)) < issued(&best.profiles[1]) {
                (best.profiles[1], best.results_match, best.order) = (
                    profile(&after.trace),
                    before.mismatches(&after.results).next().is_none(),
                    order,
                );
            }
        }
        if let Some(device) = self.device.as_ref().filter(|_| best.gains()) {
            best.times = Some([
                self.time(device)?.0,
                reordered(self, &best.order).time(device)?.0,
            ]);
        }
        Ok(best)
    }

    /// Turns the blocks that `selection` asks for into what they would be with warps formed anew.
    pub fn form_warps(
        &self,
        selection: &Selection,
        packing: Packing,
    ) -> Result<(Trace, IssueCounts)> {
        let Run {
            plan, mut trace, ..
        } = must_finish(
            Job {
                device: None,
                ..self.clone()
            }
            .run(Some(selection))?,
        )?;
        let mut counts = IssueCounts::default();
        for (launch, planned) in trace.launches.iter_mut().zip(&plan.launches) {
            let kernel =
                ir::lower(&plan.program, planned.kernel).map_err(|error| plan.error(error))?;
            for block in &mut launch.blocks {
                let paths = thread_paths(block);
                let groups = grouping::group(&kernel, &paths);
                let [kept, free] = [Packing::KeepLanes, Packing::AnyLane].map(|packing| {
                    formation::form(block, &paths, &groups, launch.warp_size as usize, packing)
                });
                counts.no_reconvergence += formation::issues_without_reconvergence(block, &paths);
                counts.reconvergence += block.steps.len() as u64;
                counts.formation_keeping_lanes += kept.steps.len() as u64;
                counts.formation_in_any_lane += free.steps.len() as u64;
                *block = if packing == Packing::KeepLanes {
                    kept
                } else {
                    free
                };
            }
            (launch.totals, launch.costs) = (None, None);
        }
        trace.origin = Origin::Simulated {
            arch: plan.arch.name,
            schedule: "what-if".into(),
        };
        Ok((trace, counts))
    }
}
