//! The reconvergence stack at a step. A trace holds no stack, so it is read off from what the warp goes on to do.

use crate::trace::{Cursor, Mask};

/// How many steps ahead are looked at, which keeps the scope quick in a long loop.
const HORIZON: usize = 20_000;

/// What an entry of the stack stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Running,
    /// Another side of a branch, whose turn is still to come.
    Pending,
    /// These lanes will go on together from here.
    Rejoin,
}

/// Each entry's role, site and lanes, from the top of the stack.
pub fn entries(cursor: &Cursor) -> Vec<(Role, u32, Mask)> {
    let Some(now) = cursor.step() else {
        return Vec::new();
    };
    let unfinished = now.mask | waiting_lanes(cursor);
    let mut entries = vec![(Role::Running, now.site, now.mask)];
    // Each group of lanes that is on the stack and has not yet rejoined another.
    let mut groups = vec![now.mask];
    let mut seen = now.mask;
    let ahead = (cursor.position() + 1..cursor.len()).take(HORIZON);
    for step in ahead.filter_map(|position| cursor.step_at(position)) {
        if groups == [unfinished] {
            break;
        }
        let takes_part = |group: Mask| group & step.mask != 0;
        let groups_met = groups.iter().filter(|&&group| takes_part(group)).count();
        let has_new_lanes = step.mask & !seen != 0;
        if groups_met == 0 {
            entries.push((Role::Pending, step.site, step.mask));
            groups.push(step.mask);
        } else if groups_met > 1 || has_new_lanes {
            entries.push((Role::Rejoin, step.site, step.mask));
            let mut joined = step.mask;
            for group in groups.extract_if(.., |group| takes_part(*group)) {
                joined |= group;
            }
            groups.push(joined);
        }
        seen |= step.mask;
    }
    entries
}

/// The idle lanes that have a statement left to run.
fn waiting_lanes(cursor: &Cursor) -> Mask {
    let waiting = cursor.idle().iter().filter(|idle| idle.at.is_some());
    waiting.fold(0, |all, idle| all | idle.lanes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{ALL_LANES, IF_SITE, cursor, if_else};
    use crate::trace::{Idle, Reason};

    #[test]
    fn a_whole_warp_has_one_entry() {
        let stack = entries(&cursor(if_else(), 0, 0));
        assert_eq!(stack, [(Role::Running, IF_SITE, ALL_LANES)]);
    }

    #[test]
    fn the_first_arm_is_above_the_second_and_the_place_where_they_rejoin() {
        let mut block = if_else();
        block.idle.push(vec![Idle {
            lanes: 0b1010,
            at: Some(2),
            reason: Reason::ConditionFalse,
            cause: IF_SITE,
        }]);
        block.steps[1].idle = 1;
        let expected = [
            (Role::Running, 1, 0b0101),
            (Role::Pending, 2, 0b1010),
            (Role::Rejoin, 3, ALL_LANES),
        ];
        assert_eq!(entries(&cursor(block, 0, 1)), expected);
    }
}
