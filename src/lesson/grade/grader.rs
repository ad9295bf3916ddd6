//! Runs a solution through its cases, and judges it by each criterion.

use std::cmp::Reverse;

use super::attempt::{Attempt, failure, runs_lanes_alone};
use super::buffer_text;
use super::case::Case;
use super::criterion::Criterion;
use super::mark::{CaseMark, Goal, Mark};
use super::outputs::buffer_of;
use super::shortfall::{GoalVerdict, Shortfall, ShortfallCause, Success};
use super::timing::TimedCase;
use crate::analysis::profile::{Metric, Profile};
use crate::engine::{Job, Schedule, Watch};
use crate::lang::Input;
use crate::lang::scalar::Value;
use crate::lesson::exercise::{Budget, Exercise};
use crate::source::Result;

/// Feedback names the random schedule, so it is one of few, and tells little of the seed behind hidden cases.
const RANDOM_SCHEDULES: u64 = 1000;

/// An exercise with its right answers for one seed.
pub struct Grader {
    pub(super) exercise: Exercise,
    /// The first is [`Criterion::Results`].
    pub(super) criteria: Vec<Criterion>,
    /// The machine and limits that each submission is run with, and the starter's launches.
    pub frame: Job,
    pub(super) seed: u64,
    pub(super) max_seconds: u32,
    /// The easiest first, and the hidden ones last.
    pub(super) cases: Vec<Case>,
    /// Which of them is the starter's own.
    pub(super) example: usize,
    pub(super) timed: Option<TimedCase>,
    /// For an exercise that is a whole program, which has no cases.
    pub(super) reference_program: Option<Input>,
}

/// A seed that is short enough to type again.
pub fn fresh_seed() -> u64 {
    fastrand::u64(1..1_000_000_000)
}

impl Grader {
    /// `input` may be the reason why the file could not be read. No host code is run.
    pub fn mark(&self, file: &str, input: Result<Input>) -> Mark {
        if self.is_for_a_program() {
            return self.unrun_mark(file);
        }
        let attempt = input
            .map_err(|error| ShortfallCause::DoesNotRun(error).without_case())
            .and_then(|input| Attempt::new(self, file, input));
        let mut shortfalls = Vec::new();
        for case in &self.cases {
            let outcome = attempt.as_ref().map_err(Clone::clone).and_then(|attempt| {
                attempt.vet_and_run(case, &attempt.job(case, &Schedule::InOrder))
            });
            shortfalls.push(outcome.err());
        }

        let mut goals = Vec::new();
        let is_right = shortfalls.iter().all(Option::is_none);
        for &criterion in &self.criteria {
            // A kernel that does nothing has no findings and costs nothing, so the other goals wait for the results.
            let verdict = match &attempt {
                _ if criterion == Criterion::Results => self.judge_results(&shortfalls),
                Ok(attempt) if is_right => self.judge(attempt, criterion),
                _ => Err(ShortfallCause::NotJudged.without_case()),
            };
            goals.push(Goal::new(&self.exercise, criterion, verdict));
        }
        let outcomes = self.cases.iter().zip(&shortfalls);
        let cases = outcomes.map(|(case, shortfall)| CaseMark::new(case, shortfall.as_deref()));
        Mark::new(file, goals, cases.collect())
    }

    /// `job` with the launches that its text has for the starter's own case, for the scope to show.
    pub fn example_job(&self, mut job: Job) -> Job {
        // What the last case should have given says nothing of this one.
        job.request.expectations.clear();
        if self.exercise.own_launch
            && let Ok(attempt) = Attempt::new(self, &job.path, job.input.clone())
        {
            job.request = attempt.job(self.example(), &job.schedule).request;
        }
        job
    }

    /// The numbers of the starter's own case, in and out. `None` if they are too many to read.
    pub fn example_picture(&self) -> Option<String> {
        let example = self.cases.get(self.example)?;
        let mut tables = Vec::new();
        let mut results = Vec::new();
        for buffer in &example.inputs {
            let is_output = example.outputs.iter().any(|name| buffer.name == name);
            let before: Vec<Value> = buffer.values(&buffer.bytes).collect();
            let is_blank = before.iter().all(|value| value.bits == before[0].bits);
            if !(is_output && is_blank) {
                tables.push(buffer_text::number_table(&buffer.name, buffer, &before)?);
            }
            if is_output {
                let (_, bytes) = buffer_of(&example.answer, &buffer.name)?;
                let after: Vec<Value> = buffer.values(bytes).collect();
                results.push(buffer_text::number_table(
                    &format!("→ {}", buffer.name),
                    buffer,
                    &after,
                )?);
            }
        }
        tables.extend(results);
        Some(buffer_text::side_by_side(tables))
    }

    pub fn has_hidden_cases(&self) -> bool {
        self.cases.iter().any(|case| case.is_hidden)
    }

    pub(super) fn example(&self) -> &Case {
        &self.cases[self.example]
    }

    /// `shortfalls` has an entry for each case.
    fn judge_results(&self, shortfalls: &[Option<Box<Shortfall>>]) -> GoalVerdict {
        let Some(mut first) = shortfalls.iter().flatten().next().cloned() else {
            return Ok(Success::Plain);
        };
        if self.exercise.partial {
            let right_count = shortfalls.iter().filter(|each| each.is_none()).count();
            first.credit = right_count as f64 / shortfalls.len() as f64;
        }
        Err(first)
    }

    /// Judges a solution whose results are right.
    fn judge(&self, attempt: &Attempt, criterion: Criterion) -> GoalVerdict {
        match criterion {
            Criterion::Results | Criterion::Output => Ok(Success::Plain),
            Criterion::Schedules => {
                let mut schedules = Schedule::HOSTILE.to_vec();
                schedules.push(Schedule::Random(self.seed % RANDOM_SCHEDULES));
                self.judge_runs(attempt, &schedules, Watch::default())
            }
            Criterion::Findings => self.judge_runs(attempt, &[Schedule::InOrder], Watch::CHECKS),
            Criterion::Time(budget) => self.judge_time(attempt, budget),
            Criterion::Budget { metric, budget } => self.judge_cost(attempt, metric, budget),
        }
    }

    fn judge_runs(&self, attempt: &Attempt, schedules: &[Schedule], watch: Watch) -> GoalVerdict {
        for (index, case) in self.cases.iter().enumerate() {
            // Lanes that run alone are slow to simulate, so that is not repeated for the same launch with other data.
            let is_repeat = index > 0 && self.cases[index - 1].launches == case.launches;
            for schedule in schedules {
                if !(is_repeat && runs_lanes_alone(schedule)) {
                    attempt.run(case, &attempt.job(case, schedule), watch)?;
                }
            }
        }
        Ok(Success::Plain)
    }

    /// A budget holds for every case, so the costliest decides.
    fn judge_cost(&self, attempt: &Attempt, metric: Metric, budget: Budget) -> GoalVerdict {
        let watch = Watch {
            costs: true,
            ..Watch::default()
        };
        let mut costs = Vec::new();
        for case in &self.cases {
            let run = attempt.run(case, &attempt.job(case, &Schedule::InOrder), watch)?;
            costs.push((metric.of(&Profile::of(&run.trace)), case));
        }
        let highest = costs.iter().map(|&(cost, _)| cost).max().unwrap_or(0);
        costs.retain(|&(cost, _)| cost as f64 > budget.most());
        // A student can try only a case that is shown.
        let example = costs
            .into_iter()
            .min_by_key(|&(cost, case)| (case.is_hidden, Reverse(cost)));
        let Some((cost, case)) = example else {
            return Ok(Success::WithinBudget { cost: highest });
        };
        let job = attempt.job(case, &Schedule::InOrder);
        let mut shortfall = failure(ShortfallCause::OverBudget { cost, highest }, case, &job);
        shortfall.credit = budget.credit(highest as f64);
        Err(shortfall)
    }
}
