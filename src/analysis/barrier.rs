//! Which warps have arrived at the block's barrier, and which are awaited.

use crate::trace::{Cursor, Mask, Step};

/// Where a warp is with respect to the barrier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// These lanes wait at this site.
    Arrived(u32, Mask),
    /// It last ran this site, if any.
    Running(Option<u32>),
    Ended,
}

/// How far one warp has come.
struct WarpProgress {
    last_step: Option<Step>,
    has_more_steps: bool,
    arrivals: usize,
}

/// For each warp, just before the cursor's step. Like the hardware's barrier, this only counts arrivals: a warp
/// waits if it has arrived more often than some warp that is still running.
pub fn standings(cursor: &Cursor) -> Vec<Standing> {
    let warps = progress_of_warps(cursor);
    let running = warps.iter().filter(|warp| warp.has_more_steps);
    let fewest_arrivals = running.map(|warp| warp.arrivals).min();
    let standing = |(index, warp): (usize, &WarpProgress)| {
        let is_ahead = fewest_arrivals.is_some_and(|fewest| warp.arrivals > fewest);
        // The cursor's own warp is about to take a step, so it cannot be waiting.
        let is_stepping = index == cursor.warp() && !cursor.at_end();
        if let Some(last) = warp.last_step
            && cursor.site(last.site).is_barrier
            && is_ahead
            && !is_stepping
        {
            Standing::Arrived(last.site, last.mask)
        } else if warp.has_more_steps {
            Standing::Running(warp.last_step.map(|step| step.site))
        } else {
            Standing::Ended
        }
    };
    warps.iter().enumerate().map(standing).collect()
}

fn progress_of_warps(cursor: &Cursor) -> Vec<WarpProgress> {
    let steps = &cursor.block().steps;
    let mut warps = Vec::new();
    for (warp, (taken, has_more_steps)) in cursor.progress().enumerate() {
        warps.push(WarpProgress {
            last_step: taken.last().map(|&step| steps[step as usize]),
            has_more_steps,
            arrivals: count_arrivals(cursor, warp),
        });
    }
    warps
}

/// A split warp comes to one barrier in several steps, so only the arrivals of its latest lanes are counted.
fn count_arrivals(cursor: &Cursor, warp: usize) -> usize {
    let lanes_of = |&step: &u32| cursor.block().steps[step as usize].mask;
    let arrivals = cursor.arrivals(warp);
    let latest = arrivals.last().map_or(0, lanes_of);
    let masks = arrivals.iter().map(lanes_of);
    masks.filter(|mask| mask & latest != 0).count()
}

#[cfg(test)]
mod tests {
    use super::Standing::{Arrived, Ended, Running};
    use super::*;
    use crate::analysis::testing::{ALL_LANES, BARRIER_SITE, block, cursor};

    #[test]
    fn a_warp_waits_until_the_others_have_arrived_as_often() {
        let block = block(&[
            (0, BARRIER_SITE, ALL_LANES),
            (1, 1, ALL_LANES),
            (1, BARRIER_SITE, ALL_LANES),
            (1, 2, ALL_LANES),
            (0, 2, ALL_LANES),
        ]);
        let before = |warp, position| standings(&cursor(block.clone(), warp, position));
        let passed = Running(Some(BARRIER_SITE));
        let waiting = Arrived(BARRIER_SITE, ALL_LANES);
        assert_eq!(before(1, 1), [waiting, Running(Some(1))]);
        assert_eq!(before(1, 2), [passed, passed]);
        assert_eq!(before(0, 1), [passed, Ended]);
    }

    #[test]
    fn the_two_halves_of_a_split_warp_arrive_once() {
        let block = block(&[
            (0, BARRIER_SITE, 0b0011),
            (0, BARRIER_SITE, 0b1100),
            (1, BARRIER_SITE, ALL_LANES),
            (1, 2, ALL_LANES),
            (0, 2, ALL_LANES),
        ]);
        let passed = Running(Some(BARRIER_SITE));
        assert_eq!(standings(&cursor(block, 1, 1)), [passed, passed]);
    }
}
