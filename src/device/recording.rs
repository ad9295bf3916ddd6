//! Joins what each thread of a block logged into the steps of its warps.

use crate::trace::{Block, Ending, Mask, Step, lanes};

/// One statement that one thread ran.
#[derive(Clone, Copy)]
pub struct Entry {
    pub site: u32,
    /// When it ran. Stamps wrap, so only the distance between two counts.
    pub stamp: u32,
    /// The lanes that ran it together, as this one saw them.
    pub mask: Mask,
}

pub struct LaneLog {
    pub thread: u32,
    pub entries: Vec<Entry>,
}

/// What one block's threads logged.
pub struct Recording {
    pub(super) index: u64,
    pub(super) warps: Vec<Vec<LaneLog>>,
    /// The most entries that a thread had to log.
    pub(super) entries_wanted: u32,
    /// Some log had no room for them all.
    pub(super) is_cut: bool,
}

impl Recording {
    /// Gives each entry the mask that `group` chooses from the sites that each lane of its warp ran.
    pub fn regroup(&mut self, group: impl Fn(&[Vec<u32>]) -> Vec<Mask>) {
        let mut stamp = 0;
        for warp in &mut self.warps {
            let paths: Vec<Vec<u32>> = warp.iter().map(LaneLog::sites).collect();
            let mut entries_done = vec![0; warp.len()];
            for mask in group(&paths) {
                stamp += 1;
                for lane in lanes(mask) {
                    let entry = &mut warp[lane].entries[entries_done[lane]];
                    entry.stamp = stamp;
                    entry.mask = mask;
                    entries_done[lane] += 1;
                }
            }
        }
    }

    /// `None` if the lanes of a mask do not all agree on it, or one names a site that the program does not have.
    pub fn into_block(self, site_count: usize) -> Option<Block> {
        let mut logs = self.warps.iter().flatten();
        let first_entry = logs.find_map(|log| log.entries.first());
        let first_stamp = first_entry.map_or(0, |entry| entry.stamp);

        let mut timed_steps = Vec::new();
        let mut threads = Vec::new();
        for (logs, warp) in self.warps.iter().zip(0..) {
            let mut time = i32::MIN;
            for entry in WarpReader::new(logs, first_stamp).read_all(self.is_cut)? {
                if entry.site as usize >= site_count {
                    return None;
                }
                // A warp's own order is certain, and the stamps only place it among the others.
                time = time.max(entry.time_since(first_stamp));
                let step = Step {
                    warp,
                    site: entry.site,
                    mask: entry.mask,
                    idle: 0,
                };
                timed_steps.push((time, step));
            }
            threads.push(logs.iter().map(|log| log.thread).collect());
        }
        timed_steps.sort_by_key(|(time, _)| *time);
        Some(Block {
            index: self.index,
            warps: threads,
            steps: timed_steps.into_iter().map(|(_, step)| step).collect(),
            ending: if self.is_cut {
                Ending::Cut
            } else {
                Ending::Finished
            },
            ..Block::default()
        })
    }
}

impl Entry {
    fn time_since(&self, stamp: u32) -> i32 {
        self.stamp.wrapping_sub(stamp) as i32
    }
}

impl LaneLog {
    fn sites(&self) -> Vec<u32> {
        self.entries.iter().map(|entry| entry.site).collect()
    }
}

/// Goes through the logs of one warp's lanes side by side.
struct WarpReader<'a> {
    logs: &'a [LaneLog],
    /// For each lane.
    entries_read: Vec<usize>,
    first_stamp: u32,
}

impl<'a> WarpReader<'a> {
    fn new(logs: &'a [LaneLog], first_stamp: u32) -> WarpReader<'a> {
        WarpReader {
            logs,
            entries_read: vec![0; logs.len()],
            first_stamp,
        }
    }

    /// One entry for each of the warp's steps, or `None` if the logs contradict each other.
    fn read_all(mut self, is_cut: bool) -> Option<Vec<Entry>> {
        if self.logs.len() > Mask::BITS as usize {
            return None;
        }
        let longest = self.logs.iter().map(|log| log.entries.len()).max()?;
        let mut steps = Vec::new();
        while let Some(entry) = self.earliest_step() {
            steps.push(entry);
            for lane in lanes(entry.mask) {
                self.entries_read[lane] += 1;
            }
            // Past the end of a log that was full, the others no longer tell the whole story.
            if is_cut && self.entries_read.contains(&longest) {
                break;
            }
        }
        let has_leftovers = (0..self.logs.len()).any(|lane| self.next_entry(lane).is_some());
        (is_cut || !has_leftovers).then_some(steps)
    }

    fn next_entry(&self, lane: usize) -> Option<Entry> {
        let log = self.logs.get(lane)?;
        log.entries.get(self.entries_read[lane]).copied()
    }

    fn earliest_step(&self) -> Option<Entry> {
        let steps = (0..self.logs.len()).filter_map(|lane| self.step_led_by(lane));
        steps.min_by_key(|entry| entry.time_since(self.first_stamp))
    }

    /// The lane's next entry, if it is the first lane of that mask and all the others have the same entry next.
    fn step_led_by(&self, leader: usize) -> Option<Entry> {
        let entry = self.next_entry(leader)?;
        let agrees = |lane| {
            let next = self.next_entry(lane);
            next.is_some_and(|other| other.site == entry.site && other.mask == entry.mask)
        };
        let leads = entry.mask.trailing_zeros() as usize == leader;
        (leads && lanes(entry.mask).all(agrees)).then_some(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One warp, with the site, stamp and mask of each entry of each lane.
    fn recording(lanes: &[&[(u32, u32, Mask)]]) -> Recording {
        let mut logs = Vec::new();
        for (entries, thread) in lanes.iter().zip(0..) {
            let entry = |&(site, stamp, mask)| Entry { site, stamp, mask };
            let entries = entries.iter().map(entry).collect();
            logs.push(LaneLog { thread, entries });
        }
        Recording {
            index: 0,
            warps: vec![logs],
            entries_wanted: 3,
            is_cut: false,
        }
    }

    #[test]
    fn the_sides_of_a_branch_are_ordered_by_their_stamps_even_where_those_wrap() {
        let late_side = [(0, u32::MAX - 1, 0b11), (1, 0, 0b01), (3, 1, 0b11)];
        let early_side = [(0, u32::MAX - 1, 0b11), (2, u32::MAX, 0b10), (3, 1, 0b11)];
        let block = recording(&[&late_side, &early_side]).into_block(4).unwrap();
        let sites: Vec<u32> = block.steps.iter().map(|step| step.site).collect();
        assert_eq!(sites, [0, 2, 1, 3]);
    }

    #[test]
    fn lanes_that_disagree_on_a_mask_give_no_block() {
        let disagreeing = recording(&[&[(0, 0, 0b11)], &[(0, 0, 0b10)]]);
        assert!(disagreeing.into_block(1).is_none());
    }
}
