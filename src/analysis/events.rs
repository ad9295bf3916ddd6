//! Moments worth going to.

use crate::trace::{AccessKind, Cursor, Mask, lanes, of_lane};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// The step after which some of its lanes go another way.
    Divergence,
    Rejoin,
    Barrier,
}

impl Event {
    fn is_at(self, cursor: &Cursor, position: usize) -> bool {
        let mask = |position: usize| cursor.step_at(position).map_or(0, |step| step.mask);
        let Some(step) = cursor.step_at(position) else {
            return false;
        };
        let (before, after): (Mask, Mask) = (mask(position.wrapping_sub(1)), mask(position + 1));
        match self {
            Event::Divergence => after & step.mask != 0 && step.mask & !after != 0,
            Event::Rejoin => before & step.mask != 0 && step.mask & !before != 0,
            Event::Barrier => cursor.site(step.site).is_barrier,
        }
    }

    pub fn find(self, cursor: &Cursor, forwards: bool) -> Option<usize> {
        search(cursor, forwards, |position| self.is_at(cursor, position))
    }
}

/// The nearest other position of the warp that passes `test`.
pub fn search(cursor: &Cursor, forwards: bool, test: impl Fn(usize) -> bool) -> Option<usize> {
    if forwards {
        (cursor.position() + 1..cursor.len()).find(|&at| test(at))
    } else {
        (0..cursor.position()).rfind(|&at| test(at))
    }
}

/// A value that a lane has or reads at this step, and the step of the block and the lane that wrote it.
pub struct Source {
    pub value: String,
    pub writer: Option<(usize, usize)>,
}

/// What the step loads comes first, then its variables, the newest first.
pub fn sources(cursor: &Cursor, lane: usize) -> Vec<Source> {
    let all = cursor
        .block()
        .detail
        .as_ref()
        .map_or(&[][..], |detail| &detail.accesses);
    let loads = cursor
        .accesses()
        .take_while(|access| access.step as usize == cursor.block_step())
        .filter(|access| access.kind != AccessKind::Store);
    let loaded = loads.filter_map(|load| {
        let (offset, array) = (
            of_lane(&load.offsets, load.mask, lane)?,
            &cursor.launch().arrays[load.array as usize],
        );
        let earlier = all[..all.iter().position(|each| std::ptr::eq(each, load))?]
            .iter()
            .rev();
        let writer = earlier
            .filter(|store| store.kind != AccessKind::Load && store.array == load.array)
            .find_map(|store| {
                let covers =
                    |&(_, &start): &(usize, &u32)| offset.wrapping_sub(start) < store.bytes.into();
                lanes(store.mask)
                    .zip(&store.offsets)
                    .filter(covers)
                    .last()
                    .map(|(lane, _)| (store.step as usize, lane))
            });
        let value = load.number.show(of_lane(&load.values, load.mask, lane)?);
        Some(Source {
            value: format!(
                "{}[{}] = {value}",
                array.name,
                u64::from(offset) / array.element_bytes
            ),
            writer,
        })
    });
    let held = cursor
        .writes(lane)
        .into_iter()
        .zip(cursor.values(lane))
        .rev()
        .map(|((variable, write), (_, bits))| Source {
            value: format!("{} = {}", variable.name, variable.number.show(bits)),
            writer: Some((write.step as usize, lane)),
        });
    loaded.chain(held).collect()
}
