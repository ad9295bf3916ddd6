//! Who has arrived at the block's barrier, and who is awaited.

use crate::trace::{Cursor, Mask};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// These lanes wait at this site.
    Arrived(u32, Mask),
    /// It last ran this site, if any.
    Running(Option<u32>),
    Ended,
}

/// For each warp, just before the cursor's step. Like the hardware's barrier, this only counts.
pub fn standings(cursor: &Cursor) -> Vec<Standing> {
    let steps = &cursor.block().steps;
    let passes = |warp: usize| {
        let masks = cursor
            .arrivals(warp)
            .iter()
            .map(|&step| steps[step as usize].mask);
        let last = masks.clone().next_back().unwrap_or(0);
        masks.filter(|mask| mask & last != 0).count()
    };
    let progress: Vec<(&[u32], bool, usize)> = cursor
        .progress()
        .enumerate()
        .map(|(warp, (taken, has_more))| (taken, has_more, passes(warp)))
        .collect();
    let least = progress
        .iter()
        .filter(|(_, has_more, _)| *has_more)
        .map(|(.., passes)| *passes)
        .min()
        .unwrap_or(usize::MAX);
    let standing = |(warp, &(taken, has_more, passes)): (usize, &(&[u32], bool, usize))| match taken
        .last()
        .map(|&step| steps[step as usize])
    {
        Some(last)
            if cursor.site(last.site).is_barrier
                && passes > least
                && (warp != cursor.warp() || cursor.at_end()) =>
        {
            Standing::Arrived(last.site, last.mask)
        }
        last if has_more => Standing::Running(last.map(|step| step.site)),
        _ => Standing::Ended,
    };
    progress.iter().enumerate().map(standing).collect()
}
