//! The two buffers that a probed kernel fills. `cl/device/probe.cl` gives their layout.

use std::collections::BTreeMap;

use super::recording::{Entry, LaneLog, Recording};
use crate::trace::{Mask, Stay, Timetable};

const ENTRY_BYTES: usize = 16;
/// The ticket counter, and the log that unrecorded blocks share.
const LEADING_ENTRIES: usize = 3;
/// A log starts with a heading, and ends with an entry that takes whatever does not fit.
const EXTRA_ENTRIES: u32 = 2;
/// The blocks whose multiprocessor, start and end are noted.
const TIMED_BLOCKS: usize = 4096;
const FIRST_ROOM: u32 = 256;
const MAX_LOG_BYTES: u64 = 256 << 20;

/// The entries that each thread's log can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogRoom {
    pub(super) entries: u32,
    most: u32,
}

/// What the probes of one launch logged.
pub struct LaunchLog {
    pub blocks: Vec<Recording>,
    /// `None` from a device with no clock.
    pub timetable: Option<Timetable>,
}

/// Which blocks of a launch are recorded, and how.
pub struct Probes {
    pub blocks: Vec<u64>,
    pub block_threads: u64,
    pub room: LogRoom,
}

impl LogRoom {
    /// The room to try first, when this many threads are recorded in all.
    pub fn for_threads(threads: u64) -> LogRoom {
        let extra = u64::from(EXTRA_ENTRIES);
        let affordable = MAX_LOG_BYTES / log_bytes(threads, 0) * extra;
        let most = affordable.saturating_sub(extra).max(1) as u32;
        LogRoom {
            entries: FIRST_ROOM.min(most),
            most,
        }
    }

    /// The room for another run, if these logs were cut short and there is more to give.
    pub fn grown_for(self, logs: &[LaunchLog]) -> Option<LogRoom> {
        let blocks = logs.iter().flat_map(|log| &log.blocks);
        let wanted = blocks.map(|block| block.entries_wanted).max()?;
        if wanted <= self.entries || self.entries == self.most {
            return None;
        }
        // A spin may take more laps the next time.
        let with_margin = wanted.saturating_add(wanted / 2);
        let entries = with_margin.max(2 * self.entries).min(self.most);
        Some(LogRoom { entries, ..self })
    }
}

fn log_bytes(threads: u64, entries: u32) -> u64 {
    let per_thread = u64::from(entries + EXTRA_ENTRIES);
    (LEADING_ENTRIES as u64 + threads * per_thread) * ENTRY_BYTES as u64
}

impl Probes {
    /// The size of the buffer of logs, which starts as zeros.
    pub fn log_bytes(&self) -> u64 {
        log_bytes(
            self.block_threads * self.blocks.len() as u64,
            self.room.entries,
        )
    }

    /// The other buffer: the blocks to record, and then room for each block's times.
    pub fn block_list(&self) -> Vec<u8> {
        let times = [0; 3 * (TIMED_BLOCKS + 1)];
        let words = self.blocks.iter().chain(&times);
        words.flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Takes the two buffers as the kernel has left them.
    pub fn read(&self, logs: &[u8], block_list: &[u8], multiprocessors: u32) -> LaunchLog {
        let (entries, _) = logs.as_chunks::<ENTRY_BYTES>();
        let thread_entries = (self.room.entries + EXTRA_ENTRIES) as usize;
        let block_entries = thread_entries * self.block_threads as usize;
        let mut blocks = Vec::new();
        for (&index, entries) in self
            .blocks
            .iter()
            .zip(entries[LEADING_ENTRIES..].chunks(block_entries))
        {
            blocks.push(self.read_block(index, entries.chunks(thread_entries)));
        }
        let (words, _) = block_list.as_chunks();
        let times: Vec<u64> = words[self.blocks.len()..]
            .iter()
            .map(|&word| u64::from_le_bytes(word))
            .collect();
        LaunchLog {
            blocks,
            timetable: timetable(&times, multiprocessors),
        }
    }

    fn read_block<'a>(
        &self,
        index: u64,
        logs: impl Iterator<Item = &'a [[u8; ENTRY_BYTES]]>,
    ) -> Recording {
        let mut lanes_by_warp = BTreeMap::<u32, BTreeMap<u32, LaneLog>>::new();
        let mut entries_wanted = 0;
        for (log, thread) in logs.zip(0..) {
            let [count, warp, lane, _] = words(&log[0]);
            let kept = count.min(self.room.entries) as usize;
            let entries = log[1..=kept].iter().map(entry).collect();
            let lanes = lanes_by_warp.entry(warp).or_default();
            lanes.insert(lane, LaneLog { thread, entries });
            entries_wanted = entries_wanted.max(count);
        }
        let mut warps: Vec<Vec<LaneLog>> = Vec::new();
        for lanes in lanes_by_warp.into_values() {
            warps.push(lanes.into_values().collect());
        }
        // The hardware's numbers for warps are slots, in no useful order.
        warps.sort_by_key(|lanes| lanes[0].thread);
        Recording {
            index,
            warps,
            entries_wanted,
            is_cut: entries_wanted > self.room.entries,
        }
    }
}

fn words(bytes: &[u8; ENTRY_BYTES]) -> [u32; 4] {
    let (words, _) = bytes.as_chunks();
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}

fn entry(bytes: &[u8; ENTRY_BYTES]) -> Entry {
    let [site, stamp, low_lanes, high_lanes] = words(bytes);
    let mask = Mask::from(high_lanes) << 32 | Mask::from(low_lanes);
    Entry { site, stamp, mask }
}

/// `times` has a multiprocessor, a start and an end for each block. A device with no clock leaves them 0.
fn timetable(times: &[u64], multiprocessors: u32) -> Option<Timetable> {
    let (rows, _) = times.as_chunks::<3>();
    let rows = rows
        .iter()
        .take(TIMED_BLOCKS)
        .take_while(|[_, start, _]| *start > 0);
    let first_start = rows.clone().map(|[_, start, _]| *start).min()?;
    let mut timetable = Timetable {
        multiprocessors,
        ..Timetable::default()
    };
    for (&[multiprocessor, start, end], block) in rows.zip(0..) {
        let stay = Stay {
            block,
            multiprocessor: multiprocessor as u32,
            start: start - first_start,
            end: end.max(start + 1) - first_start,
        };
        timetable.multiprocessors = timetable.multiprocessors.max(stay.multiprocessor + 1);
        timetable.length = timetable.length.max(stay.end);
        timetable.stays.push(stay);
    }
    Some(timetable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log_wanting(entries_wanted: u32) -> [LaunchLog; 1] {
        let block = Recording {
            index: 0,
            warps: Vec::new(),
            entries_wanted,
            is_cut: true,
        };
        [LaunchLog {
            blocks: vec![block],
            timetable: None,
        }]
    }

    #[test]
    fn a_log_grows_until_it_reaches_the_limit() {
        let threads = 16_384;
        let first = LogRoom::for_threads(threads);
        assert_eq!(first.grown_for(&log_wanting(FIRST_ROOM)), None);
        assert_eq!(first.grown_for(&log_wanting(600)).unwrap().entries, 900);

        let largest = first.grown_for(&log_wanting(u32::MAX)).unwrap();
        assert!(log_bytes(threads, largest.entries) <= MAX_LOG_BYTES);
        assert_eq!(largest.grown_for(&log_wanting(u32::MAX)), None);
    }

    #[test]
    fn times_count_from_the_first_block_to_start() {
        let found = timetable(&[5, 1010, 1030, 0, 1000, 1000, 0, 0, 0], 2).unwrap();
        let spans: Vec<_> = found
            .stays
            .iter()
            .map(|stay| stay.start..stay.end)
            .collect();
        assert_eq!(spans, [10..30, 0..1]);
        assert_eq!(found.multiprocessors, 6);
        assert!(timetable(&[0; 6], 2).is_none());
    }
}
