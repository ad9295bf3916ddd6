//! Runs a job on the simulator, and tries again where only a guess about its launch made it fail.

use std::time::{Duration, Instant};

use super::assemble;
use super::buffer_coverage::BufferCoverage;
use super::error::EngineError;
use super::job::Job;
use super::overrun::Overrun;
use super::run::Run;
use super::simulation::Simulation;
use super::simulator::{Simulator, SimulatorOptions};
use crate::lang::FragmentKind;
use crate::launch::{Plan, Request};
use crate::sim::{Selection, Stop};
use crate::source::{Error, Result};
use crate::trace::{Kind, Origin};

/// A launch with no kernel runs for this long at most. Only its grid matters, and that may be of any size.
const LONE_LAUNCH_TIME: Duration = Duration::from_millis(500);

/// How often a job may run with larger guessed sizes.
const MAX_ATTEMPTS: usize = 48;

enum Attempt {
    Done(Box<Simulation>),
    Overran(Overrun),
}

pub fn simulate(job: &Job, selection: Option<&Selection>) -> Result<Simulation> {
    simulate_request(job, selection, &mut job.request.clone())
}

/// For work that needs each thread's whole path, so that a fault in the kernel is an error.
pub fn simulate_to_the_end(job: &Job, selection: Option<&Selection>) -> Result<Run> {
    let run = simulate(job, selection)?.run;
    match run.first_error() {
        Some(finding) => Err(EngineError::Unfinished(finding.clone()).into()),
        None => Ok(run),
    }
}

/// Runs a plan as it is. `None` if it overruns a guessed size, or cannot be run at all.
pub fn simulate_plan(job: &Job, plan: Plan) -> Option<Simulation> {
    match attempt(job, plan, None) {
        Ok(Attempt::Done(simulation)) => Some(*simulation),
        _ => None,
    }
}

/// Runs `request` in place of the job's own, and leaves in it the guesses that the run needed.
pub fn simulate_request(
    job: &Job,
    selection: Option<&Selection>,
    request: &mut Request,
) -> Result<Simulation> {
    request.cores = job.limits.cores;
    let mut with_small_data = Request {
        small_data: true,
        ..request.clone()
    };
    let first = simulate_growing(job, selection, request, |_, _| {})?;
    // A guessed `iota` holds large numbers, which do not suit a kernel that indexes or loops by its data.
    let launches = &first.run.plan.launches;
    let has_guessed_iota = launches.iter().any(|launch| launch.has_guessed_iota());
    if has_guessed_iota
        && !request.small_data
        && may_have_stopped_for_its_data(&first)
        && let Ok(second) = simulate_growing(job, selection, &mut with_small_data, |_, _| {})
        && !may_have_stopped_for_its_data(&second)
    {
        *request = with_small_data;
        return Ok(second);
    }
    Ok(first)
}

fn may_have_stopped_for_its_data(simulation: &Simulation) -> bool {
    let mut kinds = simulation.faults.iter().map(|each| each.fault.kind());
    kinds.any(|kind| matches!(kind, Kind::OutOfBounds | Kind::StepLimit | Kind::Assert))
}

/// Makes each guessed size that the kernel overruns larger, until it stays in bounds.
///
/// `prepare` sees each plan before it runs, and may change the limits that it runs with.
pub fn simulate_growing(
    job: &Job,
    selection: Option<&Selection>,
    request: &mut Request,
    mut prepare: impl FnMut(&Plan, &mut Job),
) -> Result<Simulation> {
    let mut job = job.clone();
    let mut plan = Plan::new(&job.input, request)?;
    let mut attempts = 0;
    loop {
        prepare(&plan, &mut job);
        let overrun = match attempt(&job, plan, selection)? {
            Attempt::Done(simulation) => return Ok(*simulation),
            Attempt::Overran(overrun) => overrun,
        };
        let error = Error::from(*overrun.error);
        let Some(size) = overrun.next_size else {
            return Err(error);
        };
        request.least_sizes.insert(overrun.guess, size);
        attempts += 1;
        if attempts == MAX_ATTEMPTS {
            return Err(error);
        }
        // A guess that has grown too large for the machine is still the guess's fault.
        plan = Plan::new(&job.input, request).map_err(|_| error)?;
    }
}

fn attempt(job: &Job, mut plan: Plan, selection: Option<&Selection>) -> Result<Attempt> {
    let mut simulator = Simulator::new(plan.arch.clone(), options(job, &plan, selection));
    let watched = plan.buffers.iter().filter(|_| job.watch.outputs);
    let outputs = watched.map(BufferCoverage::new).collect();
    let results = plan.run_on_simulator(&mut simulator)?;
    let origin = Origin::Simulated {
        arch: plan.arch.name.clone(),
        schedule: job.schedule.to_string(),
    };
    let mut trace = assemble::empty_trace(job, &plan, origin);
    trace.output = results.output;
    let mut simulation = Simulation {
        run: Run {
            plan,
            results: results.buffers,
            trace,
            outputs,
        },
        faults: Vec::new(),
    };

    for report in simulator.take_reports() {
        if let Some(Stop::BadPick(pick)) = report.stop {
            return Err(EngineError::BadPick(pick).into());
        }
        if let Some(overrun) = Overrun::of_launch(&simulation.run.plan, &report) {
            return Ok(Attempt::Overran(overrun));
        }
        simulation.add_launch(report, selection);
    }
    simulation.add_output_notes(simulator.output());

    let run = &mut simulation.run;
    if run.has_ended() {
        run.trace.buffers = assemble::previews(&run.plan, &run.results);
    }
    Ok(Attempt::Done(Box::new(simulation)))
}

fn options(job: &Job, plan: &Plan, selection: Option<&Selection>) -> SimulatorOptions {
    let mut options = SimulatorOptions {
        schedule: job.schedule.clone(),
        limits: job.limits.clone(),
        watch: job.watch,
        selection: selection.cloned(),
        uninterrupted_launches: 0,
        ..SimulatorOptions::default()
    };
    if plan.fragment == Some(FragmentKind::Launch) {
        options.limits.deadline = Some(Instant::now() + LONE_LAUNCH_TIME);
    } else if selection.is_some() {
        // The last launch can be recorded only once those before it have ended.
        options.uninterrupted_launches = plan.launches.len() - 1;
    }
    options
}
