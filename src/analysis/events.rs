//! Finds moments worth going to: where a warp splits, rejoins or waits, and where a lane's values were written.

use crate::trace::{Access, AccessKind, Cursor, Mask, lanes, of_lane};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// The step after which some of its lanes go another way.
    Divergence,
    /// The step in which the lanes of the step before are joined by others.
    Rejoin,
    Barrier,
}

impl Event {
    /// The nearest position of the cursor's warp at which this happens.
    pub fn find(self, cursor: &Cursor, forwards: bool) -> Option<usize> {
        search(cursor, forwards, |position| self.is_at(cursor, position))
    }

    fn is_at(self, cursor: &Cursor, position: usize) -> bool {
        let Some(step) = cursor.step_at(position) else {
            return false;
        };
        let neighbour = match self {
            Event::Barrier => return cursor.site(step.site).is_barrier,
            Event::Divergence => position.checked_add(1),
            Event::Rejoin => position.checked_sub(1),
        };
        let neighbour = neighbour.and_then(|position| cursor.step_at(position));
        neighbour.is_some_and(|other| has_some_but_not_all(other.mask, step.mask))
    }
}

fn has_some_but_not_all(mask: Mask, of: Mask) -> bool {
    let common = mask & of;
    common != 0 && common != of
}

/// The nearest other position of the cursor's warp that passes `test`.
pub fn search(cursor: &Cursor, forwards: bool, test: impl Fn(usize) -> bool) -> Option<usize> {
    if forwards {
        (cursor.position() + 1..cursor.len()).find(|&at| test(at))
    } else {
        (0..cursor.position()).rfind(|&at| test(at))
    }
}

/// A value that a lane has or reads at the cursor's step.
pub struct Source {
    /// Such as `x[3] = 7`.
    pub value: String,
    /// The step of the block, and the lane, that wrote it. `None` if no recorded step of this block did.
    pub writer: Option<(usize, usize)>,
}

/// What the step loads comes first, then the lane's variables, the newest first.
pub fn sources(cursor: &Cursor, lane: usize) -> Vec<Source> {
    let is_in_step = |access: &&Access| access.step as usize == cursor.block_step();
    let mut sources = Vec::new();
    for access in cursor.accesses().take_while(is_in_step) {
        if access.kind != AccessKind::Store {
            sources.extend(loaded_value(cursor, access, lane));
        }
    }
    let variables = cursor.writes(lane).into_iter().zip(cursor.values(lane));
    for ((variable, write), (_, bits)) in variables.rev() {
        sources.push(Source {
            value: format!("{} = {}", variable.name, variable.number.show(bits)),
            writer: Some((write.step as usize, lane)),
        });
    }
    sources
}

/// `None` if the lane takes no part in the load.
fn loaded_value(cursor: &Cursor, load: &Access, lane: usize) -> Option<Source> {
    let offset = of_lane(&load.offsets, load.mask, lane)?;
    let bits = of_lane(&load.values, load.mask, lane)?;
    let array = &cursor.launch().arrays[load.array as usize];
    let index = u64::from(offset) / array.element_bytes;

    let accesses = &cursor.block().detail.as_ref()?.accesses;
    let position = accesses.iter().position(|each| std::ptr::eq(each, load))?;
    let newest_first = accesses[..position].iter().rev();
    let writer = newest_first
        .filter(|store| store.kind != AccessKind::Load && store.array == load.array)
        .find_map(|store| Some((store.step as usize, lane_that_covers(store, offset)?)));
    Some(Source {
        value: format!("{}[{index}] = {}", array.name, load.number.show(bits)),
        writer,
    })
}

/// Of the lanes that store to the byte at `offset`, the last, whose value is the one that stays.
fn lane_that_covers(store: &Access, offset: u32) -> Option<usize> {
    let covers = |start: u32| offset.wrapping_sub(start) < u32::from(store.bytes);
    let starts = lanes(store.mask).zip(&store.offsets);
    let (lane, _) = starts.filter(|(_, start)| covers(**start)).last()?;
    Some(lane)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{cursor, if_else};
    use crate::trace::Number;

    #[test]
    fn a_warp_diverges_at_the_test_and_rejoins_after_both_arms() {
        let start = cursor(if_else(), 0, 0);
        let end = cursor(if_else(), 0, 3);
        assert_eq!(Event::Divergence.find(&end, false), Some(0));
        assert_eq!(Event::Rejoin.find(&start, true), Some(3));
        // Going from one arm to the other is neither.
        assert_eq!(Event::Divergence.find(&start, true), None);
        assert_eq!(Event::Rejoin.find(&end, false), None);
    }

    #[test]
    fn of_the_lanes_that_store_to_one_byte_the_last_wins() {
        let store = Access {
            step: 0,
            kind: AccessKind::Store,
            array: 0,
            mask: 0b1011,
            bytes: 4,
            number: Number::Signed,
            offsets: vec![0, 8, 8],
            values: vec![1, 2, 3],
        };
        let writers = [3, 4, 11].map(|offset| lane_that_covers(&store, offset));
        assert_eq!(writers, [Some(0), None, Some(3)]);
    }
}
