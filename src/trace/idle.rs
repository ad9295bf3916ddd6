//! The lanes that do not run in a step, and why.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::mask::{Mask, lowest_lane};

/// Lanes that are idle at one place for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Idle {
    pub lanes: Mask,
    /// The site that they run next, or `None` if no statement is left for them.
    pub at: Option<u32>,
    pub reason: Reason,
    /// The site that the reason speaks of.
    pub cause: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// They did not enter an `if`.
    ConditionFalse,
    /// They entered an `if` or a loop, and other lanes go first.
    ConditionTrue,
    /// `&&`, `||` or `?:` skipped a call that other lanes make.
    ShortCircuit,
    LeftLoop,
    OtherCase,
    Broke,
    Continued,
    Returned,
    /// They have run their side of a branch.
    Ahead,
    Barrier,
    /// They wait for other lanes at a warp function.
    WarpSync,
    /// They wait in a loop for memory to change.
    Polling,
    Exited,
}

impl Idle {
    /// Whether the two differ only in their lanes.
    fn is_like(&self, other: &Idle) -> bool {
        self.at == other.at && self.reason == other.reason && self.cause == other.cause
    }
}

/// Builds a block's list of sets of idle lanes, storing each set once. The first set is empty.
pub struct IdleTable {
    sets: Vec<Vec<Idle>>,
    index_of: HashMap<Vec<Idle>, u32>,
}

impl Default for IdleTable {
    fn default() -> Self {
        IdleTable {
            sets: vec![Vec::new()],
            index_of: HashMap::from([(Vec::new(), 0)]),
        }
    }
}

impl IdleTable {
    /// Joins the lanes that are idle alike, and gives the index of the set that they all make.
    pub fn add(&mut self, idle_lanes: impl IntoIterator<Item = Idle>) -> u32 {
        let mut set: Vec<Idle> = Vec::new();
        for idle in idle_lanes {
            match set.iter_mut().find(|known| known.is_like(&idle)) {
                Some(known) => known.lanes |= idle.lanes,
                None => set.push(idle),
            }
        }
        set.sort_by_key(|idle| lowest_lane(idle.lanes));
        *self.index_of.entry(set).or_insert_with_key(|set| {
            self.sets.push(set.clone());
            self.sets.len() as u32 - 1
        })
    }

    pub fn finish(self) -> Vec<Vec<Idle>> {
        self.sets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_barrier(lanes: Mask) -> Idle {
        Idle {
            lanes,
            at: Some(3),
            reason: Reason::Barrier,
            cause: 3,
        }
    }

    #[test]
    fn lanes_that_are_idle_alike_are_joined_and_each_set_is_stored_once() {
        let mut table = IdleTable::default();
        assert_eq!(table.add([]), 0);
        assert_eq!(table.add([at_barrier(0b100), at_barrier(0b001)]), 1);
        assert_eq!(table.add([at_barrier(0b101)]), 1);
        assert_eq!(table.finish(), [vec![], vec![at_barrier(0b101)]]);
    }
}
