//! What an exercise can ask of a solution.

use crate::analysis::profile::Metric;
use crate::lesson::exercise::Budget;
use crate::source::{grouped, list};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    /// The outputs are the reference's.
    Results,
    /// They still are under hostile schedules.
    Schedules,
    /// The checks find no error.
    Findings,
    Budget {
        metric: Metric,
        budget: Budget,
    },
}

impl Criterion {
    /// Those that every exercise has, before its budgets.
    pub const STANDARD: [Criterion; 3] = [
        Criterion::Results,
        Criterion::Schedules,
        Criterion::Findings,
    ];

    /// The name by which an exercise gives it points, and by which a mark reports it.
    pub fn name(self) -> String {
        match self {
            Criterion::Results => "results".into(),
            Criterion::Schedules => "schedules".into(),
            Criterion::Findings => "findings".into(),
            Criterion::Budget { metric, .. } => metric.to_string(),
        }
    }

    /// What it asks for, in an exercise that compares these buffers.
    pub fn description(self, outputs: &[String]) -> String {
        match self {
            Criterion::Results => {
                let outputs = list(outputs.iter().map(|name| format!("`{name}`")));
                format!("right {outputs} from random inputs")
            }
            Criterion::Schedules => "right under hostile schedules".into(),
            Criterion::Findings => "no findings".into(),
            Criterion::Budget { metric, budget } => {
                let words = metric.to_string().replace('-', " ");
                format!("{words} at most {}", grouped(budget.most() as u64))
            }
        }
    }

    /// The command of warpscope's that shows what is wrong with a case that fails it.
    pub fn replay_command(self) -> &'static str {
        match self {
            Criterion::Results | Criterion::Schedules => "run",
            Criterion::Findings => "check",
            Criterion::Budget { .. } => "profile",
        }
    }
}
