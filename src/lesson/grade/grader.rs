//! Runs a solution through its cases, and judges it by each criterion.

use super::criterion::Criterion;
use super::mark::{Goal, Mark};
use super::outputs;
use super::shortfall::{GoalVerdict, ShortfallCause, Success, does_not_run};
use crate::analysis::profile::{Metric, Profile};
use crate::engine::{Job, Run, Schedule};
use crate::lang::Input;
use crate::lesson::exercise::Exercise;
use crate::source::Result;
use crate::trace::Finding;

/// Lanes that run alone take a step each, so a warp may need this many times as many.
const MAX_WARP_SIZE: u64 = 64;

/// An exercise with its right answers for one seed.
pub struct Grader {
    pub(super) exercise: Exercise,
    /// The first is [`Criterion::Results`].
    pub(super) criteria: Vec<Criterion>,
    /// The launches, machine and limits that each submission is run with.
    pub frame: Job,
    pub(super) seed: u64,
    pub(super) answers: Vec<ReferenceRun>,
}

/// What the reference gives for one random input.
pub struct ReferenceRun {
    pub input_seed: u64,
    pub run: Run,
}

/// A seed that is short enough to type again.
pub fn fresh_seed() -> u64 {
    fastrand::u64(1..1_000_000_000)
}

pub fn first_error(run: &Run) -> Option<&Finding> {
    run.trace.findings.iter().find(|finding| finding.is_error())
}

impl Grader {
    /// `input` may be the reason why the file could not be read.
    pub fn mark(&self, file: &str, input: Result<Input>) -> Mark {
        let solution = input.map(|input| Job {
            input,
            path: file.into(),
            ..self.frame.clone()
        });
        let mut goals: Vec<Goal> = Vec::new();
        for &criterion in &self.criteria {
            // A kernel that does nothing has no findings and costs nothing, so the other goals wait for the results.
            let has_wrong_results = goals.first().is_some_and(|results| !results.passed);
            let verdict = if has_wrong_results {
                Err(ShortfallCause::NotJudged.without_case())
            } else {
                let solution = solution
                    .as_ref()
                    .map_err(|error| does_not_run(error.clone()));
                solution.and_then(|solution| self.judge(solution, criterion))
            };
            goals.push(Goal::new(&self.exercise, criterion, verdict));
        }
        Mark::new(file, goals)
    }

    fn judge(&self, solution: &Job, criterion: Criterion) -> GoalVerdict {
        match criterion {
            Criterion::Results => self.judge_results(solution, &Schedule::InOrder),
            Criterion::Schedules => {
                for schedule in &Schedule::HOSTILE {
                    self.judge_results(solution, schedule)?;
                }
                self.judge_results(solution, &Schedule::Random(self.seed))
            }
            Criterion::Findings => self.judge_findings(solution),
            Criterion::Budget { metric, most } => self.judge_cost(solution, metric, most),
        }
    }

    fn judge_results(&self, solution: &Job, schedule: &Schedule) -> GoalVerdict {
        for answer in &self.answers {
            let mut case = answer.case_for(solution);
            case.schedule = schedule.clone();
            if matches!(schedule, Schedule::Lanes | Schedule::LanesReverse) {
                case.limits.max_steps = case.limits.max_steps.saturating_mul(MAX_WARP_SIZE);
            }
            let run = case.run(None).map_err(does_not_run)?;
            if !self.has_exercises_launches(&run) {
                return Err(ShortfallCause::ChangesLaunch.without_case());
            }
            if let Some(finding) = first_error(&run) {
                return Err(ShortfallCause::Finding(finding.clone()).in_case(case));
            }
            for name in &self.exercise.outputs {
                if let Some(difference) = outputs::difference(name, &run, &answer.run) {
                    return Err(difference.in_case(case));
                }
            }
        }
        Ok(Success::Plain)
    }

    /// A launch is expanded with the solution's macros, so a solution could redefine `random` to get easy inputs.
    fn has_exercises_launches(&self, run: &Run) -> bool {
        let launches = run.plan.launches.iter().map(|launch| &launch.text);
        launches.eq(&self.frame.request.launches)
    }

    fn judge_findings(&self, solution: &Job) -> GoalVerdict {
        for answer in &self.answers {
            let case = answer.case_for(solution);
            let mut checked = case.clone();
            checked.watch.checks = true;
            let run = checked.run(None).map_err(does_not_run)?;
            if let Some(finding) = first_error(&run) {
                return Err(ShortfallCause::Finding(finding.clone()).in_case(case));
            }
        }
        Ok(Success::Plain)
    }

    /// A budget holds for every input.
    fn judge_cost(&self, solution: &Job, metric: Metric, most: u64) -> GoalVerdict {
        let mut highest = 0;
        for answer in &self.answers {
            let case = answer.case_for(solution);
            let trace = case.profile().map_err(does_not_run)?;
            let cost = metric.of(&Profile::of(&trace));
            if cost > most {
                return Err(ShortfallCause::OverBudget { cost }.in_case(case));
            }
            highest = highest.max(cost);
        }
        Ok(Success::WithinBudget { cost: highest })
    }
}

impl ReferenceRun {
    /// The solution on the same input.
    fn case_for(&self, solution: &Job) -> Job {
        let mut case = solution.clone();
        case.request.input_seed = self.input_seed;
        case
    }
}
