//! Records a clean launch. No block reads what another writes, so the block-wide engine runs and checks them all,
//! and the interpreter runs again only those that the recording needs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::{LaunchReport, Simulator};
use crate::sim::{self, LaunchContext, Observers, Profiler, Recorder, Schedule};

impl Simulator {
    /// With `None`, nothing has changed.
    pub(super) fn record_clean_launch(
        &mut self,
        context: &Arc<LaunchContext>,
    ) -> Option<LaunchReport> {
        let block_count = context.shape().grid.count();
        let limits = self.limits(context);
        // Under a deadline the recorded blocks must come first, since there may be no time for the others.
        if block_count == 1 || limits.deadline.is_some() {
            return None;
        }
        let selection = self.options.selection.clone()?;
        let mut run = self.run_blockwide(context, 0..block_count).ok()?;
        if run.blocks_to_check > 0 || !run.withholds_results() {
            return None;
        }

        let chosen = selection.blocks.as_ref();
        let mut recorder = Recorder::new(context, &selection);
        let counts_chosen = self.options.watch.costs && chosen.is_some();
        let mut profiler = counts_chosen.then(|| Profiler::new(context, chosen));
        let ranges = match chosen {
            Some(chosen) if run.shares_cells => up_to_last(chosen, block_count),
            Some(chosen) => consecutive_ranges(chosen, block_count),
            None => doubling_ranges(block_count),
        };
        // Only the user can stop these blocks, since they have ended once already.
        let mut stop = None;
        for blocks in ranges {
            if stop.is_some() || (chosen.is_none() && recorder.is_full()) {
                break;
            }
            let mut observers = Observers::default();
            observers.add(Some(&mut recorder));
            observers.add(profiler.as_mut());
            let outcome = sim::run_blocks(
                context,
                blocks,
                &mut self.memory,
                &mut self.output,
                limits.clone(),
                observers.observer(),
                &Schedule::InOrder,
            );
            stop = outcome.stop;
        }

        run.release_results(&mut self.memory);
        let mut report = self.complete(context, run);
        recorder.finish(&mut report.trace);
        if let Some(profiler) = profiler {
            report.trace.costs = Some(profiler.costs);
        }
        if stop.is_some() {
            report.trace.totals = None;
            report.stop = stop;
        }
        Some(report)
    }
}

/// A recording has the value that each access finds, which here the earlier blocks decide.
fn up_to_last(blocks: &BTreeSet<u64>, block_count: u64) -> Vec<Range<u64>> {
    let last = blocks.range(..block_count).next_back();
    Vec::from_iter(last.map(|last| 0..last + 1))
}

fn consecutive_ranges(blocks: &BTreeSet<u64>, block_count: u64) -> Vec<Range<u64>> {
    let mut ranges: Vec<Range<u64>> = Vec::new();
    for &block in blocks.range(..block_count) {
        match ranges.last_mut() {
            Some(last) if last.end == block => last.end += 1,
            _ => ranges.push(block..block + 1),
        }
    }
    ranges
}

/// Each is as long as all before it, so that at most half of the work comes after the recording is full.
fn doubling_ranges(block_count: u64) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    while start < block_count {
        let end = block_count.min((2 * start).max(1));
        ranges.push(start..end);
        start = end;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranges_hold_each_wanted_block_once() {
        assert_eq!(doubling_ranges(6), [0..1, 1..2, 2..4, 4..6]);
        let chosen = BTreeSet::from([1, 2, 5, 9]);
        assert_eq!(consecutive_ranges(&chosen, 9), [1..3, 5..6]);
        assert_eq!(up_to_last(&chosen, 9).pop(), Some(0..6));
    }
}
