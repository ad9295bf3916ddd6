//! Runs one solution on one case at a time.

use std::time::{Duration, Instant};

use super::case::Case;
use super::grader::Grader;
use super::launches::WrittenLaunches;
use super::outputs;
use super::shortfall::{Shortfall, ShortfallCause};
use crate::engine::{Job, Run, Schedule, Watch};
use crate::lang::Input;
use crate::launch::{Buffer, Plan};

/// Lanes that run alone take a step each, so a warp may need this many times as many.
const MAX_WARP_SIZE: u64 = 64;
const MAX_LAUNCHES: usize = 256;
/// A solution's own launches may have this many threads in all, and more for each byte of the case's buffers.
const THREADS_FOR_ANY_CASE: u64 = 1 << 21;
const THREADS_PER_BYTE: u64 = 8;

/// A solution that is being marked.
pub struct Attempt<'a> {
    grader: &'a Grader,
    solution: Job,
    /// `None` if it runs with the exercise's launches.
    own_launches: Option<WrittenLaunches>,
    deadline: Instant,
}

impl<'a> Attempt<'a> {
    pub fn new(grader: &'a Grader, file: &str, input: Input) -> Result<Self, Box<Shortfall>> {
        let written = grader
            .exercise
            .own_launch
            .then(|| WrittenLaunches::of(&input));
        let own_launches = written.filter(|written| written.count() > 0);
        if let Some(written) = &own_launches {
            if written.count() > MAX_LAUNCHES {
                let most = MAX_LAUNCHES;
                return Err(ShortfallCause::TooManyLaunches { most }.without_case());
            }
            if written.names_a_file(&grader.example().lets) {
                return Err(ShortfallCause::ReadsFile.without_case());
            }
        }
        Ok(Attempt {
            grader,
            solution: Job {
                input,
                path: file.into(),
                ..grader.frame.clone()
            },
            own_launches,
            deadline: Instant::now() + Duration::from_secs(grader.max_seconds.into()),
        })
    }

    pub fn job(&self, case: &Case, schedule: &Schedule) -> Job {
        let mut job = self.solution.clone();
        job.request.input_seed = case.input_seed;
        job.request.launches = match &self.own_launches {
            Some(written) => written.with(&case.lets),
            None => case.launches.clone(),
        };
        job.schedule = schedule.clone();
        if runs_lanes_alone(schedule) {
            job.limits.max_steps = job.limits.max_steps.saturating_mul(MAX_WARP_SIZE);
        }
        job
    }

    /// The first run of a case, before which a solution's own launches are vetted.
    pub fn vet_and_run(&self, case: &Case, job: &Job) -> Result<Run, Box<Shortfall>> {
        // A plan that cannot be made is reported by the run.
        if self.own_launches.is_some()
            && let Ok(plan) = Plan::new(&job.input, &job.request)
            && let Some(cause) =
                too_many_threads(&plan, case).or_else(|| replaced_buffer(&plan, case))
        {
            return Err(failure(cause, case, job));
        }
        self.run(case, job, Watch::default())
    }

    /// Gives the run only if it ends, with no error, and with the right outputs.
    pub fn run(&self, case: &Case, job: &Job, watch: Watch) -> Result<Run, Box<Shortfall>> {
        let mut watched = job.clone();
        watched.watch = watch;
        watched.limits.deadline = Some(self.deadline);
        let run = watched
            .run(None)
            .map_err(|error| failure_to_start(ShortfallCause::DoesNotRun(error), case))?;
        if run.plan.launches.iter().any(|launch| launch.guessed) {
            return Err(ShortfallCause::IncompleteLaunch.without_case());
        }
        match self.fault_in(&run, case) {
            Some(cause) => Err(failure(cause, case, job)),
            None => Ok(run),
        }
    }

    fn fault_in(&self, run: &Run, case: &Case) -> Option<ShortfallCause> {
        if let Some(finding) = run.first_error() {
            return Some(ShortfallCause::Finding(finding.clone()));
        }
        let has_ended = run.trace.launches.iter().all(|each| each.totals.is_some());
        if !has_ended || run.trace.is_partly_checked {
            let seconds = self.grader.max_seconds;
            return Some(ShortfallCause::OutOfTime { seconds });
        }
        outputs::difference(run, case, self.grader.exercise.tolerance)
    }
}

/// A launch that is out of all proportion to its case is refused at once.
fn too_many_threads(plan: &Plan, case: &Case) -> Option<ShortfallCause> {
    let counts = plan.launches.iter().map(|launch| launch.shape.threads());
    let threads = counts.fold(0, u64::saturating_add);
    let most = THREADS_FOR_ANY_CASE + THREADS_PER_BYTE * case.bytes() as u64;
    (threads > most).then_some(ShortfallCause::TooManyThreads { threads, most })
}

/// A launch could otherwise write the answer in, or choose easier inputs.
fn replaced_buffer(plan: &Plan, case: &Case) -> Option<ShortfallCause> {
    let is_replaced = |given: &&Buffer| {
        // Another type has a message of its own.
        let mut own = plan
            .buffers
            .iter()
            .filter(|own| own.name == given.name && outputs::has_type_of(own, given));
        case.lets.has(&given.name) && own.any(|own| own.bytes != given.bytes)
    };
    let replaced = case.inputs.iter().find(is_replaced)?;
    Some(ShortfallCause::ReplacesBuffer(replaced.name.to_string()))
}

pub fn runs_lanes_alone(schedule: &Schedule) -> bool {
    matches!(schedule, Schedule::Lanes | Schedule::LanesReverse)
}

pub fn failure(cause: ShortfallCause, case: &Case, job: &Job) -> Box<Shortfall> {
    Box::new(Shortfall {
        cause,
        job: Some(job.clone()),
        sizes: case.sizes(),
        is_hidden: case.is_hidden,
        credit: 0.0,
    })
}

/// A launch may be refused for its case's sizes. A mistake in the source has nothing to do with them.
fn failure_to_start(cause: ShortfallCause, case: &Case) -> Box<Shortfall> {
    let is_in_source = matches!(&cause, ShortfallCause::DoesNotRun(error)
        if error.diagnostics[0].span.is_some_and(|span| span.file == 0));
    let mut shortfall = cause.without_case();
    if !is_in_source {
        shortfall.sizes = case.sizes();
        shortfall.is_hidden = case.is_hidden;
    }
    shortfall
}
