//! Writes down where and when blocks ran in the latency model, and what the warps of one multiprocessor were doing.

use crate::sim::execution::prepared::PreparedLaunch;
use crate::sim::state::block::ResidentBlock;
use crate::trace::{Activity, Stay, Timetable, WarpTimes};

/// Only this multiprocessor has its warps charted and its busy cycles counted.
pub const CHARTED_MULTIPROCESSOR: usize = 0;

const MAX_STAYS: usize = 8192;
const MAX_CHARTED_WARPS: usize = 256;
const MAX_CHARTED_STATES: usize = 400_000;

/// A warp's row in the chart.
#[derive(Clone, Copy)]
pub struct ChartRow(usize);

pub struct TimetableBuilder {
    table: Timetable,
    charted_states: usize,
    /// The cycles in which the charted multiprocessor issued an instruction.
    busy_cycles: u64,
    /// All its cycles so far.
    charted_cycles: u64,
}

impl TimetableBuilder {
    pub fn new(launch: &PreparedLaunch) -> TimetableBuilder {
        let resource = launch.limiting_resource.to_string();
        TimetableBuilder {
            table: Timetable {
                multiprocessors: launch.arch.multiprocessors,
                room: Some((launch.blocks_per_multiprocessor, resource)),
                ..Timetable::default()
            },
            charted_states: 0,
            busy_cycles: 0,
            charted_cycles: 0,
        }
    }

    pub fn finish(self) -> Timetable {
        Timetable {
            busy: Some((self.busy_cycles, self.charted_cycles)),
            ..self.table
        }
    }

    /// The cycles that have passed on the multiprocessor that has got furthest.
    pub fn length(&self) -> u64 {
        self.table.length
    }

    pub fn start_block(&mut self, block: &ResidentBlock, cycle: u64) {
        if self.table.stays.len() < MAX_STAYS {
            self.table.stays.push(Stay {
                block: block.index,
                multiprocessor: block.multiprocessor,
                start: cycle,
                end: u64::MAX,
            });
        }
    }

    pub fn end_block(&mut self, index: u64, cycle: u64) {
        // Blocks start in the order of their indices, so a block's index is also the place of its stay.
        if let Some(stay) = self.table.stays.get_mut(index as usize) {
            stay.end = cycle;
        }
    }

    /// Gives the warp a row, if it is one of those that are charted.
    pub fn start_warp(&mut self, block: &ResidentBlock, warp: usize) -> Option<ChartRow> {
        let row = self.table.warps.len();
        if block.multiprocessor as usize != CHARTED_MULTIPROCESSOR || row >= MAX_CHARTED_WARPS {
            return None;
        }
        self.table.warps.push(WarpTimes {
            block: block.index,
            warp: warp as u32,
            states: Vec::new(),
        });
        Some(ChartRow(row))
    }

    pub fn end_warp(&mut self, row: ChartRow, cycle: u64) {
        self.table.warps[row.0].states.push((cycle, Activity::Gone));
    }

    /// Notes what a warp does from `cycle` on. Once the chart is full, every row ends.
    pub fn chart(&mut self, row: ChartRow, cycle: u64, mut activity: Activity) {
        if self.charted_states > MAX_CHARTED_STATES {
            activity = Activity::Gone;
        }
        let states = &mut self.table.warps[row.0].states;
        // A cycle in which nothing was issued is charted again, and the later word stands.
        states.pop_if(|(start, _)| *start == cycle);
        if states.last().is_none_or(|&(_, last)| last != activity) {
            states.push((cycle, activity));
            self.charted_states += 1;
        }
    }

    /// Notes that a multiprocessor gave a warp a turn in `cycle`, which took that cycle if it issued an instruction.
    pub fn note_turn(&mut self, multiprocessor: usize, cycle: u64, has_issued: bool) {
        let cycles_taken = u64::from(has_issued);
        self.table.length = self.table.length.max(cycle + cycles_taken);
        if multiprocessor == CHARTED_MULTIPROCESSOR {
            self.busy_cycles += cycles_taken;
            self.charted_cycles = cycle + cycles_taken;
        }
    }
}
