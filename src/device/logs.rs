//! Reads the probes' logs. `cl/device/probe.cl` gives their layout.

use std::collections::BTreeMap;

use crate::trace::{Block, Ending, Mask, Stay, Step, Timetable, lanes};

const ENTRY_BYTES: usize = 16;
const TIMED_BLOCKS: usize = 4096;
/// The ticket counter, and the log that unrecorded blocks share.
const LEADING_ENTRIES: usize = 3;

#[derive(Clone, Copy)]
pub struct Entry {
    pub site: u32,
    pub stamp: u32,
    pub mask: Mask,
}

/// What one block's threads logged.
pub struct Recording {
    index: u64,
    /// For each warp and lane, the thread and its entries.
    warps: Vec<Vec<(u32, Vec<Entry>)>>,
    /// The most entries that a thread had to log.
    pub wanted: u32,
    is_cut: bool,
}

pub fn log_bytes(threads: u64, room: u32) -> u64 {
    (LEADING_ENTRIES as u64 + threads * (u64::from(room) + 2)) * ENTRY_BYTES as u64
}

pub fn read(bytes: &[u8], blocks: &[u64], threads: usize, room: u32) -> Vec<Recording> {
    let words = |entry: &[u8; ENTRY_BYTES]| -> [u32; 4] {
        std::array::from_fn(|word| u32::from_le_bytes(entry.as_chunks().0[word]))
    };
    let mut logs = bytes.as_chunks::<ENTRY_BYTES>().0[LEADING_ENTRIES..].chunks(room as usize + 2);
    let block = |&index: &u64| {
        let (mut warps, mut wanted) = (BTreeMap::<u32, BTreeMap<u32, _>>::new(), 0);
        for (log, thread) in logs.by_ref().take(threads).zip(0..) {
            let [count, warp, lane, _] = words(&log[0]);
            let entries = log[1..].iter().take(count.min(room) as usize).map(words);
            let entries = entries.map(|[site, stamp, low, high]| Entry {
                site,
                stamp,
                mask: Mask::from(high) << 32 | Mask::from(low),
            });
            warps
                .entry(warp)
                .or_default()
                .insert(lane, (thread, entries.collect::<Vec<_>>()));
            wanted = wanted.max(count);
        }
        // The hardware's numbers for warps are slots, in no useful order.
        let mut warps: Vec<Vec<_>> = warps
            .into_values()
            .map(|lanes| lanes.into_values().collect())
            .collect();
        warps.sort_by_key(|lanes| lanes[0].0);
        Recording {
            index,
            warps,
            wanted,
            is_cut: wanted > room,
        }
    };
    blocks.iter().map(block).collect()
}

/// The list of the blocks to record, with room after it for each block's times.
pub fn block_list(blocks: &[u64]) -> Vec<u8> {
    blocks
        .iter()
        .copied()
        .chain([0; 3 * (TIMED_BLOCKS + 1)])
        .flat_map(u64::to_le_bytes)
        .collect()
}

/// `None` from a device with no clock.
pub fn timetable(list: &[u8], recorded: usize, multiprocessors: u32) -> Option<Timetable> {
    let words: Vec<u64> = list
        .as_chunks()
        .0
        .iter()
        .skip(recorded)
        .map(|&word| u64::from_le_bytes(word))
        .collect();
    let rows = words
        .as_chunks::<3>()
        .0
        .iter()
        .take(TIMED_BLOCKS)
        .take_while(|[_, start, _]| *start > 0);
    let first = rows.clone().map(|[_, start, _]| *start).min()?;
    let stay = |(&[multiprocessor, start, end], block): (&[u64; 3], u64)| Stay {
        block,
        multiprocessor: multiprocessor as u32,
        start: start - first,
        end: end.max(start + 1) - first,
    };
    let stays: Vec<Stay> = rows.zip(0..).map(stay).collect();
    let multiprocessors = stays
        .iter()
        .map(|stay| stay.multiprocessor + 1)
        .fold(multiprocessors, u32::max);
    Some(Timetable {
        multiprocessors,
        length: stays.iter().map(|stay| stay.end).max()?,
        stays,
        ..Timetable::default()
    })
}

impl Recording {
    /// Gives each entry the mask that `group` chooses from the sites that each lane of its warp ran.
    pub fn regroup(&mut self, group: impl Fn(&[Vec<u32>]) -> Vec<Mask>) {
        let mut stamp = 0;
        for warp in &mut self.warps {
            let paths: Vec<Vec<u32>> = warp
                .iter()
                .map(|(_, entries)| entries.iter().map(|entry| entry.site).collect())
                .collect();
            let mut done = vec![0; warp.len()];
            for mask in group(&paths) {
                stamp += 1;
                for lane in lanes(mask) {
                    warp[lane].1[done[lane]] = Entry {
                        site: paths[lane][done[lane]],
                        stamp,
                        mask,
                    };
                    done[lane] += 1;
                }
            }
        }
    }

    /// Joins the lanes' entries into steps. `None` if the lanes of a mask do not all agree on it.
    pub fn into_block(self, site_count: usize) -> Option<Block> {
        let first = self
            .warps
            .iter()
            .flatten()
            .find_map(|(_, entries)| entries.first())
            .map_or(0, |entry| entry.stamp);
        let mut steps = Vec::new();
        for (lanes_of_warp, warp) in self.warps.iter().zip(0..) {
            let mut done = vec![0; lanes_of_warp.len()];
            let mut latest = i32::MIN;
            loop {
                let head = |lane: usize| lanes_of_warp.get(lane)?.1.get(done[lane]);
                let is_agreed = |entry: &&Entry| {
                    lanes(entry.mask).all(|lane| {
                        head(lane).is_some_and(|other| {
                            (other.site, other.mask) == (entry.site, entry.mask)
                        })
                    })
                };
                let leaders = (0..done.len()).filter_map(|lane| {
                    head(lane).filter(|entry| entry.mask.trailing_zeros() as usize == lane)
                });
                // Stamps wrap, so only their distance counts.
                let time = |entry: &Entry| entry.stamp.wrapping_sub(first) as i32;
                let Some(&entry) = leaders.filter(is_agreed).min_by_key(|entry| time(entry)) else {
                    break;
                };
                latest = latest.max(time(&entry));
                steps.push((
                    latest,
                    Step {
                        warp,
                        site: entry.site,
                        mask: entry.mask,
                        idle: 0,
                    },
                ));
                lanes(entry.mask).for_each(|lane| done[lane] += 1);
                // Past the end of one lane's log, the others no longer tell the whole story.
                if self.is_cut
                    && lanes(entry.mask).any(|lane| {
                        done[lane]
                            == lanes_of_warp
                                .iter()
                                .map(|(_, entries)| entries.len())
                                .max()
                                .unwrap_or(0)
                    })
                {
                    break;
                }
            }
            if !self.is_cut
                && lanes_of_warp
                    .iter()
                    .zip(&done)
                    .any(|((_, entries), &done)| done < entries.len())
                || lanes_of_warp.len() > 64
            {
                return None;
            }
        }
        steps.sort_by_key(|(time, _)| *time);
        let warps = self
            .warps
            .iter()
            .map(|lanes| lanes.iter().map(|(thread, _)| *thread).collect())
            .collect();
        let ending = if self.is_cut {
            Ending::Cut
        } else {
            Ending::Finished
        };
        let block = Block {
            index: self.index,
            warps,
            steps: steps.into_iter().map(|(_, step)| step).collect(),
            ending,
            ..Block::default()
        };
        block
            .steps
            .iter()
            .all(|step| (step.site as usize) < site_count)
            .then_some(block)
    }
}
