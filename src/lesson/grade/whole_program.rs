//! Judges the solution to an exercise that is a whole program. That runs its host code, so only its learner can ask.

use std::sync::atomic::AtomicBool;

use super::criterion::Criterion;
use super::gpu_work::GpuWork;
use super::grader::Grader;
use super::mark::{Goal, Mark};
use super::shortfall::{GoalVerdict, Shortfall, ShortfallCause, Success};
use crate::lang::Input;
use crate::lesson::exercise::Budget;
use crate::lesson::program::{ProgramError, ProgramFolder, ProgramOutcome};
use crate::source::Result;
use crate::trace::{CallKind, HostCall};

impl Grader {
    pub fn is_for_a_program(&self) -> bool {
        self.reference_program.is_some()
    }

    /// Like [`Grader::mark`], but a whole program is built and run.
    pub fn run_and_mark(&self, file: &str, input: Input, cancelled: &AtomicBool) -> Mark {
        let Some(reference) = &self.reference_program else {
            return self.mark(file, Ok(input));
        };
        let outcome = self.outcome_if_right(&input, reference, cancelled);
        let mut goals = Vec::new();
        for &criterion in &self.criteria {
            let verdict = match &outcome {
                Ok(outcome) => judge(outcome, criterion),
                Err(shortfall) if criterion == Criterion::Output => Err(shortfall.clone()),
                Err(_) => Err(ShortfallCause::NotJudged.without_case()),
            };
            goals.push(Goal::new(&self.exercise, criterion, verdict));
        }
        Mark::new(file, goals, Vec::new())
    }

    /// The mark of a program that has been saved, and not yet run.
    pub(super) fn unrun_mark(&self, file: &str) -> Mark {
        let not_run = |&criterion: &Criterion| {
            Goal::new(
                &self.exercise,
                criterion,
                Err(ShortfallCause::NotRun.without_case()),
            )
        };
        let goals = self.criteria.iter().map(not_run).collect();
        Mark {
            is_unrun: true,
            ..Mark::new(file, goals, Vec::new())
        }
    }

    fn outcome_if_right(
        &self,
        solution: &Input,
        reference: &Input,
        cancelled: &AtomicBool,
    ) -> Result<ProgramOutcome, Box<Shortfall>> {
        let outcome = self.exec(solution, None, cancelled)?;
        if outcome.trace.is_none() {
            let no_launch = ShortfallCause::DoesNotRun(ProgramError::NoLaunch.into_error());
            return Err(first_error(&outcome).unwrap_or(no_launch).without_case());
        }
        let expected = self.exec(reference, None, cancelled)?;
        let cause = match wrong_line(&outcome.output, &expected.output) {
            None => self.missing_work(solution, &outcome, GpuWork::of(&expected), cancelled)?,
            wrong => wrong,
        };
        match cause {
            Some(cause) => Err(first_error(&outcome).unwrap_or(cause).without_case()),
            None => Ok(outcome),
        }
    }

    /// Every program gets the seed as its argument, so no solution can know what to print.
    fn exec(
        &self,
        program: &Input,
        recorded_launch: Option<usize>,
        cancelled: &AtomicBool,
    ) -> Result<ProgramOutcome, Box<Shortfall>> {
        let arguments = [self.seed.to_string()];
        let outcome = ProgramFolder::of(program)
            .and_then(|folder| folder.exec_recording(recorded_launch, &arguments, cancelled));
        outcome.map_err(|error| ShortfallCause::DoesNotRun(error).without_case())
    }

    /// What a solution leaves undone of the work that the reference gives the GPU.
    fn missing_work(
        &self,
        solution: &Input,
        outcome: &ProgramOutcome,
        reference: GpuWork,
        cancelled: &AtomicBool,
    ) -> Result<Option<ShortfallCause>, Box<Shortfall>> {
        let mut work = GpuWork::of(outcome);
        let threads = &outcome.launch_threads;
        // The first launch may be only a warm-up, so the last of the largest is tried too.
        if work.idle_kernels(reference).is_some() && threads.len() > 1 {
            let largest = (1..threads.len()).max_by_key(|&index| threads[index]);
            work = GpuWork::of(&self.exec(solution, largest, cancelled)?);
        }
        // Managed memory needs no copies, so they are asked for only where their time counts.
        let is_timed = self.exercise.budget.contains_key(Criterion::TIME);
        let skipped_copies = work.skipped_copies(reference).filter(|_| is_timed);
        Ok(work.idle_kernels(reference).or(skipped_copies))
    }
}

fn judge(outcome: &ProgramOutcome, criterion: Criterion) -> GoalVerdict {
    match criterion {
        Criterion::Findings => match first_error(outcome) {
            Some(cause) => Err(cause.without_case()),
            None => Ok(Success::Plain),
        },
        Criterion::Time(Some(budget)) => {
            let calls = outcome.trace.as_ref().map(|trace| &trace.host_calls[..]);
            judge_time(calls.unwrap_or_default(), budget)
        }
        _ => Ok(Success::Plain),
    }
}

fn first_error(outcome: &ProgramOutcome) -> Option<ShortfallCause> {
    let finding = outcome.findings.iter().find(|finding| finding.is_error())?;
    Some(ShortfallCause::Finding(finding.clone()))
}

fn judge_time(calls: &[HostCall], budget: Budget) -> GoalVerdict {
    let microseconds = working_time(calls);
    if microseconds <= budget.most() {
        return Ok(Success::ProgramInTime { microseconds });
    }
    Err(ShortfallCause::ProgramTooSlow { microseconds }.without_case())
}

/// From the start of the first copy or launch to the end of the last.
fn working_time(calls: &[HostCall]) -> f64 {
    let is_work = |call: &&HostCall| matches!(call.kind, CallKind::Copy(_) | CallKind::Launch(_));
    let periods = calls
        .iter()
        .filter(is_work)
        .filter_map(|call| call.microseconds);
    let whole = periods.reduce(|(first, last), (start, end)| (first.min(start), last.max(end)));
    whole.map_or(0.0, |(start, end)| end - start)
}

/// The first line in which two outputs differ.
fn wrong_line(printed: &str, expected: &str) -> Option<ShortfallCause> {
    let mut printed = printed.lines();
    let mut expected = expected.lines();
    loop {
        match (printed.next(), expected.next()) {
            (None, None) => return None,
            (one, other) if one == other => {}
            (printed, expected) => {
                return Some(ShortfallCause::WrongLine {
                    printed: printed.map(String::from),
                    expected: expected.map(String::from),
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_differs_is_quoted_and_so_is_one_that_is_missing() {
        let words =
            |printed, expected| wrong_line(printed, expected).map(|cause| cause.to_string());
        assert_eq!(words("a\nb\n", "a\nb"), None);
        assert_eq!(
            words("a\n0\n", "a\n7\n").unwrap(),
            "it prints `0`, and should print `7`"
        );
        assert_eq!(
            words("a\n", "a\n7\n").unwrap(),
            "it prints nothing more, and should print `7`"
        );
    }
}
