//! What a caller may steer the guesses by, in order to try another plausible launch.

use std::collections::{BTreeMap, BTreeSet};

use crate::arch::Dim;

/// Each part takes the place of a guess, and never of what the user or the host says. Keys are parameters' names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assumptions {
    /// This is one launch of several that are tried, so it need not be the most telling by itself.
    pub is_trial: bool,
    pub block: Option<Dim>,
    pub grid: Option<Dim>,
    pub numbers: BTreeMap<String, i64>,
    pub data: BTreeMap<String, Data>,
    /// The buffers that are only as long as the sizes make them, and do not grow.
    pub exact_buffers: BTreeSet<String>,
}

/// What a buffer holds in place of `iota`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Zeros,
    /// Numbers that are safe as an index, a divisor or the length of a loop. Most come several times.
    Small,
    Unsorted,
}
