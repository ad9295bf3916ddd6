//! Estimates how long a right solution would take on its exercise's large case, beside the marks to beat.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;

use super::attempt::{Attempt, failure};
use super::case::Case;
use super::grader::Grader;
use super::setup::CaseMaker;
use super::shortfall::{GoalVerdict, Shortfall, ShortfallCause, Success};
use crate::engine::{Job, Limits, Schedule};
use crate::estimate::{GpuModel, estimate_after};
use crate::lang::Input;
use crate::lesson::exercise::{Budget, CaseValues};
use crate::source::Result;

/// For all of a solution's buffers together.
const MAX_BUFFER_BYTES: u64 = 256 << 20;
/// A time within this share of a mark counts as level with it.
const LEVEL_WITHIN: f64 = 0.02;

/// The large case. It takes a while to make, so that is put off until a solution has passed the others.
pub struct TimedCase {
    maker: CaseMaker,
    values: CaseValues,
    input_seed: u64,
    /// The solutions whose times are the marks to beat.
    rivals: Vec<Input>,
    case: OnceLock<Result<Case>>,
    marks: OnceLock<Vec<MarkToBeat>>,
}

#[derive(Clone, Serialize)]
pub struct MarkToBeat {
    pub name: String,
    pub microseconds: f64,
}

/// A solution's estimated time, and those that it is up against.
#[derive(Clone, Serialize)]
pub struct EstimatedTime {
    pub gpu: String,
    pub microseconds: f64,
    /// Of the case that is timed.
    pub sizes: String,
    /// The slowest first.
    pub marks: Vec<MarkToBeat>,
    /// Says what holds the solution back.
    pub command: String,
}

/// Such as `12.3 µs`, with three digits.
pub fn microseconds(time: f64) -> String {
    match time {
        ..10.0 => format!("{time:.2} µs"),
        ..100.0 => format!("{time:.1} µs"),
        ..1000.0 => format!("{time:.0} µs"),
        _ => format!("{:.2} ms", time / 1000.0),
    }
}

impl TimedCase {
    pub fn new(maker: CaseMaker, values: CaseValues, input_seed: u64, rivals: Vec<Input>) -> Self {
        TimedCase {
            maker,
            values,
            input_seed,
            rivals,
            case: OnceLock::new(),
            marks: OnceLock::new(),
        }
    }

    pub fn case(&self) -> &Result<Case> {
        self.case
            .get_or_init(|| self.maker.case(&self.values, self.input_seed))
    }
}

impl Grader {
    /// The solution must be right at this size too, or it could win by doing nothing when `n` is large.
    pub(super) fn judge_time(&self, attempt: &Attempt, budget: Option<Budget>) -> GoalVerdict {
        let Some(timed) = &self.timed else {
            return Ok(Success::Plain);
        };
        let case = timed.case().as_ref();
        let case =
            case.map_err(|error| ShortfallCause::DoesNotRun(error.clone()).without_case())?;
        let (job, microseconds) = self.run_and_estimate(attempt, case)?;
        let time = EstimatedTime {
            gpu: self.exercise.gpu.clone(),
            microseconds,
            sizes: case.sizes(),
            marks: timed
                .marks
                .get_or_init(|| self.marks_to_beat(timed, case))
                .clone(),
            command: format!("{} --gpu {}", job.command("estimate"), self.exercise.gpu),
        };
        let credit = budget.map_or(1.0, |budget| budget.credit(time.microseconds));
        if credit == 1.0 {
            return Ok(Success::InTime(time));
        }
        let mut shortfall = failure(ShortfallCause::TooSlow(time), case, &job);
        shortfall.credit = credit;
        Err(shortfall)
    }

    /// Gives the job and its time. The run's count of instructions keeps any work from hiding in an unsampled block.
    fn run_and_estimate(
        &self,
        attempt: &Attempt,
        case: &Case,
    ) -> Result<(Job, f64), Box<Shortfall>> {
        let does_not_run = |error| ShortfallCause::DoesNotRun(error).without_case();
        let gpu = GpuModel::named(&self.exercise.gpu).map_err(does_not_run)?;
        let mut job = attempt.job(case, &Schedule::InOrder);
        // The GPU that is estimated chooses the machine, whatever the solution's comments ask for.
        job.request.arch = Some(gpu.machine().name);
        job.request.max_bytes = Some(MAX_BUFFER_BYTES);
        job.limits = Limits::default();
        let run = attempt.vet_and_run(case, &job)?;
        let estimate = estimate_after(&gpu, &job, &run.trace.launches).map_err(does_not_run)?;
        Ok((job, estimate.microseconds))
    }

    /// One that cannot be estimated is left out here, and is reported by `lessons check`.
    fn marks_to_beat(&self, timed: &TimedCase, case: &Case) -> Vec<MarkToBeat> {
        let mut marks = Vec::new();
        for rival in &timed.rivals {
            if let Ok(attempt) = Attempt::new(self, &rival.name, rival.clone())
                && let Ok((_, microseconds)) = self.run_and_estimate(&attempt, case)
            {
                let stem = Path::new(&rival.name).file_stem().unwrap_or_default();
                let name = stem.to_string_lossy().replace(['-', '_'], " ");
                marks.push(MarkToBeat { name, microseconds });
            }
        }
        marks.sort_by(|a, b| b.microseconds.total_cmp(&a.microseconds));
        marks
    }
}

impl EstimatedTime {
    /// A line for each mark, with the solution's own in its place among them.
    pub fn ladder(&self) -> Vec<String> {
        let is_reached =
            |mark: &&MarkToBeat| self.microseconds <= mark.microseconds * (1.0 + LEVEL_WITHIN);
        let mut lines = Vec::new();
        for mark in &self.marks {
            let tick = if is_reached(&mark) { '✓' } else { '·' };
            lines.push(format!(
                "{tick} {:>8}  {}",
                microseconds(mark.microseconds),
                mark.name
            ));
        }
        if !lines.is_empty() {
            let place = self.marks.iter().filter(is_reached).count();
            lines.insert(
                place,
                format!("▸ {:>8}  yours", microseconds(self.microseconds)),
            );
        }
        lines
    }
}

impl fmt::Display for EstimatedTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on the {}",
            microseconds(self.microseconds),
            self.gpu.to_uppercase()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solution_stands_among_the_marks_and_is_level_with_its_equal() {
        let mark = |name: &str, microseconds| MarkToBeat {
            name: name.into(),
            microseconds,
        };
        let time = EstimatedTime {
            gpu: "h100".into(),
            microseconds: 20.1,
            sizes: String::new(),
            marks: vec![mark("slow", 2500.0), mark("fair", 20.0), mark("fast", 8.0)],
            command: String::new(),
        };
        let expected = [
            "✓  2.50 ms  slow",
            "✓  20.0 µs  fair",
            "▸  20.1 µs  yours",
            "·  8.00 µs  fast",
        ];
        assert_eq!(time.ladder(), expected);
    }
}
