//! The flag that chooses which blocks a trace records.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::engine::Selection;
use crate::source::{Error, Result};
use crate::trace::Trace;

/// The most steps that a trace holds, which is about 200 MB of them.
const MAX_RECORDED_STEPS: usize = 8_000_000;
const MAX_BLOCKS_IN_RANGE: u64 = 65_536;

#[derive(clap::Args)]
pub struct RecordingOptions {
    /// The blocks to record, as 0,5,8-11 [default: as many as fit]
    #[arg(long, value_name = "LIST", value_parser = parse_blocks)]
    blocks: Option<BTreeSet<u64>>,
}

impl RecordingOptions {
    /// Records the masks of the chosen blocks.
    pub fn selection(&self) -> Selection {
        Selection {
            blocks: self.blocks.clone(),
            max_steps: MAX_RECORDED_STEPS,
            values: false,
        }
    }

    /// Fails if a block was chosen that no launch of `trace` has.
    pub fn check_blocks_exist(&self, trace: &Trace) -> Result<()> {
        let Some(chosen) = &self.blocks else {
            return Ok(());
        };
        let launches = trace.launches.iter();
        let grid_sizes = launches.map(|launch| launch.shape.grid.count());
        let block_count = grid_sizes.max().unwrap_or(0);
        let Some(missing) = chosen.range(block_count..).next() else {
            return Ok(());
        };
        let last = block_count.saturating_sub(1);
        Err(Error::new(
            format!("there is no block {missing}"),
            format!("the blocks are numbered from 0 to {last}"),
        ))
    }

    /// Drops the blocks that were not chosen, which a saved trace may hold.
    pub fn keep_chosen_blocks(&self, trace: &mut Trace) {
        let Some(chosen) = &self.blocks else {
            return;
        };
        for launch in &mut trace.launches {
            launch.blocks.retain(|block| chosen.contains(&block.index));
        }
    }
}

fn parse_blocks(text: &str) -> Result<BTreeSet<u64>, &'static str> {
    let remedy = "write numbers and ranges of up to 65,536 blocks, such as 0,5,8-11";
    let mut blocks = BTreeSet::new();
    for part in text.split(',') {
        blocks.extend(parse_block_range(part).ok_or(remedy)?);
    }
    Ok(blocks)
}

fn parse_block_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first: u64 = first.trim().parse().ok()?;
    let last: u64 = last.trim().parse().ok()?;
    let is_valid = first <= last && last - first < MAX_BLOCKS_IN_RANGE;
    is_valid.then_some(first..=last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_numbers_and_ranges() {
        let blocks = parse_blocks("5, 0,8 - 10,9");
        assert_eq!(blocks, Ok(BTreeSet::from([0, 5, 8, 9, 10])));
    }

    #[test]
    fn a_range_must_rise_and_stay_within_the_limit() {
        assert_eq!(parse_block_range("0-65535"), Some(0..=65_535));
        for text in ["0-65536", "3-2", "-1", "", "x"] {
            assert_eq!(parse_block_range(text), None, "{text}");
        }
    }
}
