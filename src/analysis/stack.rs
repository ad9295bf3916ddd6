//! The reconvergence stack at a step, read off from what the warp goes on to do.

use crate::trace::{Cursor, Mask};

const HORIZON: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Running,
    /// Another side of a branch, whose turn is still to come.
    Pending,
    /// These lanes will go on together from here.
    Rejoin,
}

/// Sites and masks, from the top.
pub fn entries(cursor: &Cursor) -> Vec<(Role, u32, Mask)> {
    let Some(now) = cursor.step() else {
        return Vec::new();
    };
    let left = cursor
        .idle()
        .iter()
        .filter(|idle| idle.at.is_some())
        .fold(now.mask, |all, idle| all | idle.lanes);
    let (mut entries, mut seen) = (vec![(Role::Running, now.site, now.mask)], now.mask);
    // Each group of lanes that is on the stack and has not yet rejoined another.
    let mut groups = vec![now.mask];
    for step in (cursor.position() + 1..cursor.len())
        .take(HORIZON)
        .filter_map(|position| cursor.step_at(position))
    {
        let met = groups
            .iter()
            .filter(|&&group| group & step.mask != 0)
            .count();
        if groups == [left] {
            break;
        } else if met == 0 {
            entries.push((Role::Pending, step.site, step.mask));
            groups.push(step.mask);
        } else if met > 1 || step.mask & !seen != 0 {
            entries.push((Role::Rejoin, step.site, step.mask));
            let joined = groups
                .extract_if(.., |group| *group & step.mask != 0)
                .fold(step.mask, |all, group| all | group);
            groups.push(joined);
        }
        seen |= step.mask;
    }
    entries
}
