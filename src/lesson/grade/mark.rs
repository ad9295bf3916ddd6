//! The result of grading one file. These types are also the JSON that `grade` prints.

use serde::Serialize;

use super::criterion::Criterion;
use super::shortfall::GoalVerdict;
use crate::engine::Job;
use crate::lesson::exercise::Exercise;

/// What a goal is worth unless the exercise says otherwise.
const DEFAULT_POINTS: u32 = 1;

#[derive(Clone, Serialize)]
pub struct Mark {
    pub file: String,
    pub points: u32,
    pub out_of: u32,
    /// The first is always that the results are right.
    pub goals: Vec<Goal>,
}

/// How a solution did against one criterion.
#[derive(Clone, Serialize)]
pub struct Goal {
    pub name: String,
    pub description: String,
    pub passed: bool,
    pub points: u32,
    pub out_of: u32,
    /// What went wrong, or for a budget that was met the cost.
    pub message: String,
    /// Runs the case that failed.
    pub command: Option<String>,
    /// The case that failed, for the scope to open.
    #[serde(skip)]
    pub case: Option<Job>,
}

impl Mark {
    pub(super) fn new(file: &str, goals: Vec<Goal>) -> Mark {
        let mut points: u32 = 0;
        let mut out_of: u32 = 0;
        for goal in &goals {
            points = points.saturating_add(goal.points);
            out_of = out_of.saturating_add(goal.out_of);
        }
        Mark {
            file: file.into(),
            points,
            out_of,
            goals,
        }
    }

    /// The goals after the first wait until the results are right.
    pub fn is_judged(&self, goal: usize) -> bool {
        goal == 0 || self.goals[0].passed
    }

    pub fn passed(&self) -> bool {
        self.goals.iter().all(|goal| goal.passed)
    }
}

impl Goal {
    pub(super) fn new(exercise: &Exercise, criterion: Criterion, verdict: GoalVerdict) -> Goal {
        let name = criterion.name();
        let out_of = exercise
            .points
            .get(&name)
            .copied()
            .unwrap_or(DEFAULT_POINTS);
        let passed = verdict.is_ok();
        let message = match &verdict {
            Ok(success) => success.to_string(),
            Err(shortfall) => shortfall.to_string(),
        };
        let case = verdict.err().and_then(|shortfall| shortfall.case);
        let verb = criterion.replay_command();
        Goal {
            name,
            description: criterion.description(&exercise.outputs),
            passed,
            points: if passed { out_of } else { 0 },
            out_of,
            message,
            command: case.as_ref().map(|case| case.command(verb)),
            case,
        }
    }
}
