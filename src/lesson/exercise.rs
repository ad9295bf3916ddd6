//! A step's `exercise` block. `docs/lessons.md` describes each key.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Exercise {
    /// The kernel that the learner starts from. Its launches and architecture are the exercise's.
    pub starter: String,
    pub solution: Option<String>,
    /// A kernel that gives the right outputs from the same inputs, however slowly. By default the starter does.
    pub(super) reference: Option<String>,
    /// The buffers that are compared with the reference's.
    pub(super) outputs: Vec<String>,
    /// The most that each metric may be, by its name.
    #[serde(default)]
    pub(super) budget: BTreeMap<String, u64>,
    /// What each goal is worth, by its name.
    #[serde(default)]
    pub(super) points: BTreeMap<String, u32>,
    #[serde(default)]
    pub hints: Vec<String>,
    /// For each block.
    pub(super) max_steps: Option<u64>,
}
