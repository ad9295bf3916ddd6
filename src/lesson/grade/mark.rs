//! The result of grading one file. These types are also the JSON that `grade` prints.

use serde::Serialize;

use super::case::Case;
use super::criterion::Criterion;
use super::shortfall::{GoalVerdict, Shortfall, ShortfallCause, Success};
use super::timing::EstimatedTime;
use crate::engine::{Job, shell_quoted};
use crate::lesson::exercise::{Exercise, Visibility};

/// What a goal is worth unless the exercise says otherwise.
const DEFAULT_POINTS: u32 = 1;
/// A command holds the expected values only if they take no more than this, so that it can still be read and copied.
const MOST_TYPED_BYTES: usize = 400;
/// Keeps a share such as two thirds of 3 points from being rounded down to 1.
const ROUNDING_SLACK: f64 = 1e-9;

#[derive(Clone, Serialize)]
pub struct Mark {
    pub file: String,
    pub points: u32,
    pub out_of: u32,
    /// The first is always that the results are right.
    pub goals: Vec<Goal>,
    /// Whether the results are right, case by case.
    pub cases: Vec<CaseMark>,
    /// It is of a whole program that has been saved, and not yet run.
    #[serde(skip)]
    pub(super) is_unrun: bool,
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
    /// Opens that case in the scope.
    pub scope_command: Option<String>,
    /// Lines of plain text that show where an output is wrong.
    pub picture: Option<String>,
    /// The figure that a budget is for.
    pub cost: Option<f64>,
    pub estimate: Option<EstimatedTime>,
    /// The case that failed is a hidden one.
    pub hidden: bool,
    #[serde(skip)]
    pub visibility: Visibility,
    /// The case that failed, for the scope to open.
    #[serde(skip)]
    pub case: Option<Job>,
}

#[derive(Clone, Serialize)]
pub struct CaseMark {
    /// Such as `n = 1000`. Empty if the exercise names none.
    pub sizes: String,
    pub hidden: bool,
    pub passed: bool,
    pub message: String,
}

impl Mark {
    pub(super) fn new(file: &str, goals: Vec<Goal>, cases: Vec<CaseMark>) -> Mark {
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
            cases,
            is_unrun: false,
        }
    }

    /// The goals after the first wait until the results are right.
    pub fn is_judged(&self, goal: usize) -> bool {
        !self.is_unrun && (goal == 0 || self.goals[0].passed)
    }

    /// Its estimated time, if it was timed.
    pub fn microseconds(&self) -> Option<f64> {
        let estimate = self.goals.iter().find_map(|goal| goal.estimate.as_ref())?;
        Some(estimate.microseconds)
    }

    pub fn passed(&self) -> bool {
        self.goals.iter().all(|goal| goal.passed)
    }
}

impl Goal {
    pub(super) fn new(exercise: &Exercise, criterion: Criterion, verdict: GoalVerdict) -> Goal {
        let name = criterion.name();
        let out_of = *exercise.points.get(&name).unwrap_or(&DEFAULT_POINTS);
        let mut goal = Goal {
            visibility: exercise.visibility.get(&name).copied().unwrap_or_default(),
            name,
            description: criterion.description(&exercise.outputs),
            passed: verdict.is_ok(),
            points: out_of,
            out_of,
            message: String::new(),
            command: None,
            scope_command: None,
            picture: None,
            cost: None,
            estimate: None,
            hidden: false,
            case: None,
        };
        match verdict {
            Ok(success) => {
                goal.message = success.to_string();
                goal.cost = success.cost();
                if let Success::InTime(time) = success {
                    goal.estimate = Some(time);
                }
            }
            Err(shortfall) => goal.miss(*shortfall, criterion),
        }
        goal
    }

    /// The lines that go under its message: the marks to beat, or where an output is wrong.
    pub fn illustration(&self) -> Vec<String> {
        match (&self.estimate, &self.picture) {
            (Some(time), _) => time.ladder(),
            (None, Some(picture)) => picture.lines().map(String::from).collect(),
            (None, None) => Vec::new(),
        }
    }

    fn miss(&mut self, shortfall: Shortfall, criterion: Criterion) {
        self.points = (shortfall.credit * f64::from(self.out_of) + ROUNDING_SLACK) as u32;
        self.message = shortfall.to_string();
        let wrong_values = shortfall.wrong_values();
        self.picture = wrong_values.map(|wrong| wrong.picture.clone());
        let expectation = wrong_values.and_then(|wrong| wrong.expectation.clone());
        self.cost = shortfall.cost();
        self.hidden = shortfall.is_hidden;
        if let Some(mut job) = shortfall.job {
            self.command = Some(job.command(criterion.replay_command()));
            // The scope is the command with no verb.
            let mut scope_command = job.command("").replacen("  ", " ", 1);
            if let Some(typed) = expectation
                .as_ref()
                .filter(|text| text.len() <= MOST_TYPED_BYTES)
            {
                scope_command += &format!(" --expect {}", shell_quoted(typed));
            }
            self.scope_command = Some(scope_command);
            job.request.expectations.extend(expectation);
            self.case = Some(job);
        }
        if let ShortfallCause::TooSlow(time) = shortfall.cause {
            self.command = Some(time.command.clone());
            self.estimate = Some(time);
        }
    }
}

impl CaseMark {
    pub(super) fn new(case: &Case, shortfall: Option<&Shortfall>) -> CaseMark {
        CaseMark {
            sizes: case.sizes(),
            hidden: case.is_hidden,
            passed: shortfall.is_none(),
            message: shortfall.map_or(String::new(), |each| each.cause.to_string()),
        }
    }
}
