//! Looks for an order of a launch's threads that puts those with the same path in the same warp.

use std::sync::Arc;

use super::error::{Cooperation, EngineError};
use super::index_edit::one_line_edit;
use super::job::Job;
use super::on_device::Timing;
use super::run::Run;
use super::simulate::simulate_to_the_end;
use super::simulator::Watch;
use crate::analysis::profile::Profile;
use crate::analysis::regroup::{candidates, distinct_paths};
use crate::gpu::Argument;
use crate::lang::Dialect;
use crate::lang::builtins::Intrinsic;
use crate::lang::types::Space;
use crate::launch::Plan;
use crate::source::Result;
use crate::trace::Trace;

const MAX_THREADS: u64 = 1 << 25;

pub struct Regrouping {
    pub launch: usize,
    /// For each thread, the one whose work it does. Threads are numbered through the grid, block after block.
    pub order: Arc<Vec<u32>>,
    pub distinct_paths: usize,
    /// Before and after.
    pub profiles: [Profile; 2],
    pub results_match: bool,
    /// A line of the source, as it is and as it should be. `None` if no one line makes the thread's index.
    pub change: Option<(u32, String, String)>,
    /// A name for the order that the kernel does not use yet.
    pub table: &'static str,
    pub dialect: Dialect,
    /// Before and after, if the job names a device.
    pub times: Option<[Timing; 2]>,
    /// Of the run in the present order.
    pub trace: Trace,
}

impl Regrouping {
    pub fn gains(&self) -> bool {
        let [before, after] = &self.profiles;
        after.efficiency() > before.efficiency()
    }

    /// Takes `order`, under which the job gave `after`, if that issues less than the best order so far.
    fn consider(&mut self, order: Arc<Vec<u32>>, before: &Run, after: &Run) {
        // Reading the table is work at full width, so efficiency would rise even if nothing were gained.
        let issued = |profile: &Profile| (profile.total.executions, profile.total.instructions);
        let profile = profile_of(&after.trace, self.launch);
        let [_, best] = &mut self.profiles;
        if issued(&profile) < issued(best) {
            *best = profile;
            self.order = order;
            self.results_match = before.mismatches(&after.results).next().is_none();
        }
    }
}

impl Job {
    /// Regroups the launch that wastes most lanes.
    pub fn regroup(&self) -> Result<Regrouping> {
        let plan = Plan::new(&self.input, &self.request)?;
        let movable = movable_launches(&plan)?;
        let counting = self.simulated(Watch {
            costs: true,
            ..Watch::default()
        });
        let mut summarising = counting.clone();
        summarising.watch.paths = true;
        let mut before = simulate_to_the_end(&summarising, None)?;

        let most_wasteful = movable
            .into_iter()
            .max_by_key(|&launch| idle_lanes(&before, launch));
        let launch = most_wasteful.unwrap_or(0);
        let paths = std::mem::take(&mut before.trace.launches[launch].paths);
        let table = table_name(&plan);
        let mut best = Regrouping {
            launch,
            order: Arc::new((0..paths.len() as u32).collect()),
            distinct_paths: distinct_paths(&paths),
            profiles: std::array::from_fn(|_| profile_of(&before.trace, launch)),
            results_match: true,
            change: one_line_edit(&before.trace, launch, table),
            table,
            dialect: plan.program.dialect,
            times: None,
            trace: before.trace.clone(),
        };
        for order in candidates(&paths) {
            if order.is_sorted() {
                continue;
            }
            let order = Arc::new(order);
            let after = simulate_to_the_end(&counting.reordered(launch, &order), None)?;
            best.consider(order, &before, &after);
        }

        if let Some(device) = &self.device
            && best.gains()
        {
            let (time_before, _) = self.time(device)?;
            let (time_after, _) = self.reordered(launch, &best.order).time(device)?;
            best.times = Some([time_before, time_after]);
        }
        Ok(best)
    }

    fn reordered(&self, launch: usize, order: &Arc<Vec<u32>>) -> Job {
        let mut job = self.clone();
        job.request.order = Some((launch, order.clone()));
        job
    }
}

/// The launches whose threads may move to other warps and blocks. It is an error if there is none.
fn movable_launches(plan: &Plan) -> Result<Vec<usize>> {
    let mut sizes = plan.launches.iter().map(|launch| launch.shape.threads());
    if sizes.any(|threads| threads > MAX_THREADS) {
        let max_threads = MAX_THREADS;
        return Err(EngineError::TooManyToRegroup { max_threads }.into());
    }
    let movable: Vec<usize> = (0..plan.launches.len())
        .filter(|&launch| cooperation(plan, launch).is_none())
        .collect();
    if movable.is_empty()
        && let Some(way) = cooperation(plan, 0)
    {
        return Err(EngineError::ThreadsCooperate(way).into());
    }
    Ok(movable)
}

/// How the threads of a launch work together, if they do.
fn cooperation(plan: &Plan, launch: usize) -> Option<Cooperation> {
    let program = &plan.program;
    let launch = &plan.launches[launch];
    let is_barrier = |intrinsic| matches!(intrinsic, Intrinsic::Barrier { .. });
    if program.uses(launch.kernel, is_barrier) {
        return Some(Cooperation::Barriers);
    }
    let shared_variables = program.variables_used(launch.kernel, Space::Shared);
    let is_local = |argument: &Argument| matches!(argument, Argument::Local { .. });
    if !shared_variables.is_empty() || launch.arguments.iter().any(is_local) {
        return Some(Cooperation::SharedMemory);
    }
    let concerns_warps = |intrinsic| match intrinsic {
        Intrinsic::Warp(..) => true,
        Intrinsic::Query(query) => query.concerns_warps(),
        _ => false,
    };
    if program.uses(launch.kernel, concerns_warps) {
        return Some(Cooperation::WarpFunctions);
    }
    None
}

/// How many lanes were idle, summed over the instructions of a launch.
fn idle_lanes(run: &Run, launch: usize) -> u64 {
    let totals = run.trace.launches[launch].totals.unwrap_or_default();
    totals.instructions * u64::from(run.plan.arch.warp_size) - totals.thread_instructions
}

fn profile_of(trace: &Trace, launch: usize) -> Profile {
    Profile::of_launches(trace, &trace.launches[launch..=launch])
}

fn table_name(plan: &Plan) -> &'static str {
    let mut variables = plan.program.variables.iter();
    if variables.any(|variable| variable.name == "order") {
        "thread_order"
    } else {
        "order"
    }
}
