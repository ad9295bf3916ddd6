//! What an exercise can ask of a solution.

use super::timing::microseconds;
use crate::analysis::profile::Metric;
use crate::lesson::exercise::Budget;
use crate::source::{grouped, list};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    /// The outputs are the reference's.
    Results,
    /// A whole program prints what the reference prints.
    Output,
    /// The outputs are still right under hostile schedules.
    Schedules,
    /// The checks find no error.
    Findings,
    Budget {
        metric: Metric,
        budget: Budget,
    },
    /// It is right on the large case too, and its estimated time is within the budget if there is one.
    Time(Option<Budget>),
}

impl Criterion {
    /// The name of the goal for time, which is also the unit of its budget.
    pub const TIME: &str = "microseconds";

    /// Those that every exercise has, before its budgets.
    pub const STANDARD: [Criterion; 3] = [
        Criterion::Results,
        Criterion::Schedules,
        Criterion::Findings,
    ];

    /// The name by which an exercise gives it points, and by which a mark reports it.
    pub fn name(self) -> String {
        match self {
            Criterion::Results | Criterion::Output => "results".into(),
            Criterion::Schedules => "schedules".into(),
            Criterion::Findings => "findings".into(),
            Criterion::Budget { metric, .. } => metric.to_string(),
            Criterion::Time(_) => Criterion::TIME.into(),
        }
    }

    /// What it asks for, in an exercise that compares these buffers.
    pub fn description(self, outputs: &[String]) -> String {
        match self {
            Criterion::Results => {
                let outputs = list(outputs.iter().map(|name| format!("`{name}`")));
                format!("right {outputs} from random inputs")
            }
            Criterion::Output => "right output from a random input".into(),
            Criterion::Schedules => "right under hostile schedules".into(),
            Criterion::Findings => "no findings".into(),
            Criterion::Time(None) => "estimated time".into(),
            Criterion::Time(Some(budget)) => {
                format!("estimated time at most {}", microseconds(budget.most()))
            }
            Criterion::Budget { metric, budget } => {
                let words = metric.to_string().replace('-', " ");
                format!("{words} at most {}", grouped(budget.most() as u64))
            }
        }
    }

    /// The command of warpscope's that shows what is wrong with a case that fails it.
    pub fn replay_command(self) -> &'static str {
        match self {
            Criterion::Results | Criterion::Schedules | Criterion::Time(_) => "run",
            Criterion::Output => "exec",
            Criterion::Findings => "check",
            Criterion::Budget { .. } => "profile",
        }
    }
}
