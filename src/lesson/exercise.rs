//! A step's `exercise` block. `docs/instructors.md` describes each key.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scene::TomlText;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Exercise {
    /// The kernel that the learner starts from. Its launches and architecture are the exercise's.
    pub starter: String,
    pub solution: Option<String>,
    /// A kernel that gives the right outputs from the same inputs, however slowly. By default the starter does.
    pub reference: Option<String>,
    /// The starter is a whole program, which must print what the reference prints.
    #[serde(default)]
    pub program: bool,
    /// The buffers that are compared with the reference's.
    #[serde(default)]
    pub(super) outputs: Vec<String>,
    /// Those besides the starter's own.
    #[serde(default)]
    pub(super) cases: Vec<CaseValues>,
    /// The large case, whose time is estimated.
    pub(super) timed: Option<CaseValues>,
    #[serde(default = "default_gpu")]
    pub(super) gpu: String,
    /// Solutions whose estimated times are there to be beaten.
    #[serde(default)]
    pub(super) marks: Vec<String>,
    /// A solution's own `// launch:` lines are used.
    #[serde(default)]
    pub(super) own_launch: bool,
    /// How far a float may be off, as a share of the size of its buffer's values.
    pub(super) tolerance: Option<f64>,
    /// The results earn their points case by case.
    #[serde(default)]
    pub(super) partial: bool,
    /// The most that each metric may be, by its name.
    #[serde(default)]
    pub(super) budget: BTreeMap<String, Budget>,
    /// What each goal is worth, by its name.
    #[serde(default)]
    pub(super) points: BTreeMap<String, u32>,
    /// When Gradescope shows each goal, by its name.
    #[serde(default)]
    pub(super) visibility: BTreeMap<String, Visibility>,
    #[serde(default)]
    pub hints: Vec<String>,
    /// For each block.
    pub(super) max_steps: Option<u64>,
    /// For all the runs of one solution.
    pub(super) max_seconds: Option<u32>,
}

fn default_gpu() -> String {
    "h100".into()
}

/// One case, as it differs from the starter's.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct CaseValues {
    /// Students do not get it, and Gradescope keeps it from them until marks are published.
    #[serde(default)]
    pub hidden: bool,
    /// Other values for names that the starter's `// let:` lines give.
    #[serde(flatten)]
    pub values: BTreeMap<String, TomlText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "a budget is a number, or a pair such as `[700, 2000]`"
)]
pub enum Budget {
    Sharp(f64),
    /// A cost earns less and less from the first to the second.
    Sloped([f64; 2]),
}

impl Budget {
    /// The highest cost that meets the goal.
    pub fn most(self) -> f64 {
        match self {
            Budget::Sharp(most) | Budget::Sloped([most, _]) => most,
        }
    }

    /// The share of the goal's points that a cost earns.
    pub fn credit(self, cost: f64) -> f64 {
        if cost <= self.most() {
            return 1.0;
        }
        match self {
            Budget::Sloped([most, none]) if cost < none => (none - cost) / (none - most),
            _ => 0.0,
        }
    }
}

/// Gradescope's own words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[default]
    Visible,
    AfterDueDate,
    AfterPublished,
    Hidden,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sloped_budget_gives_part_of_the_credit_between_its_ends() {
        let credits = [50.0, 100.0, 150.0, 300.0, 900.0].map(|cost| {
            let sloped = Budget::Sloped([100.0, 300.0]).credit(cost);
            (Budget::Sharp(100.0).credit(cost), sloped)
        });
        let expected = [(1.0, 1.0), (1.0, 1.0), (0.0, 0.75), (0.0, 0.0), (0.0, 0.0)];
        assert_eq!(credits, expected);
    }
}
