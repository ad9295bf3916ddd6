//! Runs a whole launch once, to learn what becomes of each cell of its buffers and who touches it.

use std::collections::BTreeSet;

use super::array::{Array, Arrays};
use super::infer::IndexLog;
use super::lineage::CellId;
use super::outcome::{Flaw, Outcome, ValueRange};
use super::races::{RaceMarker, racing_lines};
use super::snapshot::Snapshot;
use super::touches::{ThreadNumber, Touches, access_of, thread_number};
use crate::engine::{Job, Run, differing};
use crate::ir::Pc;
use crate::lang::scalar::Value;
use crate::launch::Plan;
use crate::sim::{
    self, LaunchContext, Limits, MemoryView, Observer, Pointer, Schedule, Stop, Warp, WarpEvent,
};
use crate::source::{Error, Result};
use crate::trace::{AccessKind, Finding, Mask, Trace, lanes};

/// More than this would take gigabytes to keep track of.
const MOST_CELLS: usize = 1 << 27;
/// A block shows how it indexes well within this many instructions.
const STEPS_TO_INFER: u64 = 200_000;

/// A thread of the launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thread {
    pub block: u64,
    /// Within its block.
    pub index: u32,
}

/// The access at which the launch stopped, because it was outside its array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overrun {
    pub array: usize,
    /// The cell that it would have been, counted on from the array's start.
    pub cell: i64,
    pub thread: Thread,
}

pub struct Survey {
    pub(super) snapshot: Snapshot,
    pub(super) context: LaunchContext,
    pub(super) arrays: Arrays,
    pub(super) racing_lines: BTreeSet<u32>,
    /// By array. Those of shared memory say nothing, since each block has its own.
    pub(super) outcomes: Vec<Outcome>,
    /// By buffer, its bytes at the end, if the launch wrote any.
    results: Vec<Option<Vec<u8>>>,
    /// By array, whether the launch touched it.
    is_used: Vec<bool>,
    /// Blocks run one after the other, and no two write one cell, so the results tell what each starts with.
    pub(super) has_separate_blocks: bool,
    pub overrun: Option<Overrun>,
    /// A fault stopped it before its end.
    pub is_stopped: bool,
}

impl Survey {
    /// Of the launch with this index. `trace` is of the same job.
    pub fn of_launch(job: &Job, trace: &Trace, launch: usize) -> Result<Survey> {
        Survey::of_snapshot(Snapshot::of_job(job, trace, launch)?, job, &trace.findings)
    }

    /// Of a job that replays one launch of a program. `findings` are that program's.
    pub fn of_only_launch(job: &Job, findings: &[Finding]) -> Result<Survey> {
        let plan = Plan::new(&job.input, &job.request)?;
        Survey::of_snapshot(Snapshot::of_plan(job, &plan, 0)?, job, findings)
    }

    fn of_snapshot(snapshot: Snapshot, job: &Job, findings: &[Finding]) -> Result<Survey> {
        let racing_lines = racing_lines(findings);
        let mut memory = snapshot.memory();
        let context = snapshot.context(&memory)?;
        let mut arrays = Arrays::new(&snapshot, &context);
        check_size(&arrays)?;
        let mut surveyor = Surveyor::new(&context, &arrays, &racing_lines);
        let stop = snapshot.run(
            &context,
            &mut memory,
            job.limits.clone(),
            Some(&mut surveyor),
        );
        let raced: Vec<Vec<usize>> = (0..arrays.list.len())
            .map(|array| surveyor.races.raced_cells(array))
            .collect();
        let Surveyor {
            touches,
            is_used,
            index_log,
            has_shared_cells,
            ..
        } = surveyor;
        index_log.apply(&context, &mut arrays);

        let mut results = vec![None; snapshot.buffers.len()];
        let mut outcomes = Vec::new();
        for ((array, touches), raced) in arrays.list.iter().zip(touches).zip(raced) {
            let Some(buffer) = array.buffer else {
                outcomes.push(Outcome::blank());
                continue;
            };
            results[buffer] = touches.is_written().then(|| memory.free(buffer));
            let mut outcome = judge(
                &snapshot,
                array,
                buffer,
                results[buffer].as_deref(),
                touches,
            );
            outcome.mark(Flaw::Raced, array.cells, raced);
            outcomes.push(outcome);
        }
        let runs_in_order = snapshot.schedule == Schedule::InOrder && !context.kernel.polls();
        Ok(Survey {
            overrun: stop
                .as_ref()
                .and_then(|stop| overrun(&context, &arrays, stop)),
            is_stopped: stop.is_some(),
            has_separate_blocks: runs_in_order && !has_shared_cells,
            snapshot,
            context,
            arrays,
            racing_lines,
            outcomes,
            results,
            is_used,
        })
    }

    /// What a run has left, with no word of who wrote it. Only one block runs again, to show how it indexes.
    pub fn of_results(job: &Job, run: &Run) -> Result<Survey> {
        let snapshot = Snapshot::of_results(job, run)?;
        let mut memory = snapshot.memory();
        let context = snapshot.context(&memory)?;
        let mut arrays = Arrays::new(&snapshot, &context);
        check_size(&arrays)?;
        let mut surveyor = Surveyor::new(&context, &arrays, &BTreeSet::new());
        let limits = Limits {
            max_steps: STEPS_TO_INFER,
            ..Limits::default()
        };
        sim::run_block(&context, 0, &mut memory, limits, &mut surveyor);
        let index_log = surveyor.index_log;
        index_log.apply(&context, &mut arrays);

        let mut outcomes = Vec::new();
        for array in &arrays.list {
            outcomes.push(match array.buffer {
                Some(buffer) => judge(&snapshot, array, buffer, None, Touches::default()),
                None => Outcome::blank(),
            });
        }
        let is_shown = |array: &Array| array.buffer.is_some_and(|id| run.plan.buffers[id].shown);
        Ok(Survey {
            is_used: arrays.list.iter().map(is_shown).collect(),
            results: vec![None; snapshot.buffers.len()],
            snapshot,
            context,
            arrays,
            racing_lines: BTreeSet::new(),
            outcomes,
            has_separate_blocks: false,
            overrun: None,
            is_stopped: false,
        })
    }

    pub fn arrays(&self) -> &[Array] {
        &self.arrays.list
    }

    /// The arrays that are worth drawing, in the order in which data flows: inputs, shared memory, outputs.
    pub fn used_arrays(&self) -> Vec<usize> {
        let is_overrun = |array| self.overrun.is_some_and(|overrun| overrun.array == array);
        let mut used: Vec<usize> = (0..self.is_used.len()).collect();
        used.retain(|&array| {
            self.is_used[array] || is_overrun(array) || self.expected(array).is_some()
        });
        used.retain(|&array| self.arrays()[array].cells > 0);
        used.sort_by_key(|&array| (self.is_output(array), self.arrays()[array].is_shared()));
        used
    }

    /// Of several with this name, one that the launch touches.
    pub fn array_named(&self, name: &str) -> Option<usize> {
        let has_name =
            |&array: &usize| self.arrays()[array].name == name && self.arrays()[array].cells > 0;
        (0..self.is_used.len())
            .filter(has_name)
            .max_by_key(|&array| self.is_used[array])
    }

    /// For shared memory it says nothing.
    pub fn outcome(&self, array: usize) -> &Outcome {
        &self.outcomes[array]
    }

    /// Whether a block that reads this cell before it has written it gets no proper value.
    pub fn is_undefined_at_first(&self, id: CellId) -> bool {
        match self.arrays()[id.array].buffer {
            Some(buffer) => {
                self.snapshot.buffers[buffer].undefined && self.writer(id.array, id.cell).is_none()
            }
            None => true,
        }
    }

    pub fn is_output(&self, array: usize) -> bool {
        self.outcomes[array].touches.is_written() || self.expected(array).is_some()
    }

    pub fn has_expectations(&self) -> bool {
        self.snapshot.expected.iter().any(Option::is_some)
    }

    pub(super) fn before(&self, array: usize) -> Option<&[u8]> {
        Some(&self.snapshot.buffers[self.arrays()[array].buffer?].bytes)
    }

    pub(super) fn after(&self, array: usize) -> Option<&[u8]> {
        let result = &self.results[self.arrays()[array].buffer?];
        result.as_deref().or(self.before(array))
    }

    pub fn expected(&self, array: usize) -> Option<&[u8]> {
        self.snapshot.expected[self.arrays()[array].buffer?].as_deref()
    }

    pub fn shape(&self) -> crate::arch::Shape {
        self.context.shape()
    }

    pub fn warp_size(&self) -> u32 {
        self.context.arch.warp_size
    }

    pub(super) fn thread(&self, number: ThreadNumber) -> Thread {
        let threads = self.shape().block.count() as u32;
        Thread {
            block: u64::from((number - 1) / threads),
            index: (number - 1) % threads,
        }
    }

    /// The thread that last wrote a cell of a buffer.
    pub fn writer(&self, array: usize, cell: usize) -> Option<Thread> {
        Some(self.thread(self.outcomes[array].touches.writer(cell)?))
    }

    pub(super) fn line(&self, pc: Pc) -> u32 {
        self.context.line(pc)
    }
}

fn check_size(arrays: &Arrays) -> Result<()> {
    if arrays.list.iter().map(|array| array.cells).sum::<usize>() <= MOST_CELLS {
        return Ok(());
    }
    Err(Error::new(
        "the buffers hold more than 134 million values, which is too many to draw",
        "try a smaller launch",
    ))
}

/// `result` is what the launch left in the buffer, if it wrote any of it.
fn judge(
    snapshot: &Snapshot,
    array: &Array,
    id: usize,
    result: Option<&[u8]>,
    touches: Touches,
) -> Outcome {
    let buffer = &snapshot.buffers[id];
    let expected = snapshot.expected[id].as_deref();
    let is_only_written = touches.is_written() && !touches.is_read();
    let starts_blank =
        buffer.undefined || (is_only_written && buffer.bytes.iter().all(|&byte| byte == 0));
    let cells = 0..array.cells;
    let values = |bytes| {
        cells
            .clone()
            .map(move |cell| array.element.read(bytes, cell))
    };
    let after = result.unwrap_or(&buffer.bytes);

    let is_shown = |&(cell, _): &(usize, Value)| !starts_blank || touches.writer(cell).is_some();
    let shown = values(after)
        .enumerate()
        .filter(is_shown)
        .map(|(_, value)| value);
    let before = result.filter(|_| !starts_blank).map(|_| &buffer.bytes[..]);
    let others = before.into_iter().chain(expected);
    let mut range = ValueRange::of(shown.chain(others.flat_map(values)));
    if array.is_image {
        range = range.as_brightness();
    }

    let unwritten = touches.writers.iter().enumerate();
    let unwritten = unwritten.filter(|(_, writer)| **writer == 0);
    let unwritten: Vec<usize> = unwritten.map(|(cell, _)| cell).collect();
    let mut outcome = Outcome::new(touches, range, array.is_image, starts_blank);
    outcome.mark(Flaw::Unwritten, array.cells, unwritten);
    if let Some(expected) = expected {
        let [own, expected] = [after, expected].map(|bytes| values(bytes).collect::<Vec<_>>());
        outcome.mark(
            Flaw::Wrong,
            array.cells,
            differing(&own, &expected, snapshot.tolerance),
        );
    }
    outcome
}

fn overrun(context: &LaunchContext, arrays: &Arrays, stop: &Stop) -> Option<Overrun> {
    let Stop::OutOfBounds { place, pointer, .. } = *stop else {
        return None;
    };
    let array = arrays.index_at(pointer)?;
    let element = &arrays.list[array].element;
    let distance = pointer.offset().unsigned_abs() as usize;
    let cell = element.cells_at(distance, 1).start as i64;
    Some(Overrun {
        array,
        // A wide access may start inside and end outside.
        cell: if pointer.offset() < 0 {
            -cell.max(1)
        } else {
            cell.max(arrays.list[array].cells as i64)
        },
        thread: Thread {
            block: place.block,
            index: place.warp * context.arch.warp_size + place.lane,
        },
    })
}

struct Surveyor<'a> {
    context: &'a LaunchContext,
    arrays: &'a Arrays,
    /// By array.
    touches: Vec<Touches>,
    is_used: Vec<bool>,
    /// Two blocks have written one cell.
    has_shared_cells: bool,
    races: RaceMarker<'a>,
    index_log: IndexLog,
}

impl<'a> Surveyor<'a> {
    fn new(context: &'a LaunchContext, arrays: &'a Arrays, racing_lines: &BTreeSet<u32>) -> Self {
        Surveyor {
            context,
            arrays,
            touches: arrays.list.iter().map(|_| Touches::default()).collect(),
            is_used: vec![false; arrays.list.len()],
            has_shared_cells: false,
            races: RaceMarker::new(context, arrays, racing_lines),
            index_log: IndexLog::default(),
        }
    }

    fn note_touches(&mut self, at: &WarpEvent, pointers: &[u64], kind: AccessKind, bytes: usize) {
        let first_in_warp = thread_number(self.context, at, 0);
        let first_in_block = first_in_warp - at.warp.index * self.context.arch.warp_size;
        let block_threads = self.context.shape().block.count() as u32;
        let is_of_other_block =
            |thread: ThreadNumber| thread.wrapping_sub(first_in_block) >= block_threads;
        for lane in lanes(at.mask) {
            let Some((index, cells)) = self.arrays.touched(Pointer(pointers[lane]), bytes) else {
                continue;
            };
            let array = &self.arrays.list[index];
            self.is_used[index] = true;
            if array.is_shared() {
                continue;
            }
            let touches = &mut self.touches[index];
            if kind != AccessKind::Load {
                let mut writers = cells.clone().filter_map(|cell| touches.writer(cell));
                self.has_shared_cells |= writers.any(is_of_other_block);
            }
            touches.note(
                array.cells,
                cells,
                kind,
                first_in_warp.saturating_add(lane as u32),
            );
        }
    }
}

impl Observer for Surveyor<'_> {
    fn block_started(&mut self, _: u64, slot: usize, warps: &[Warp]) -> bool {
        self.races.block_started(slot, warps.len());
        true
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let Some((kind, bytes)) = access_of(at.op) else {
            return;
        };
        self.note_touches(&at, pointers, kind, bytes);
        self.races.access(self.arrays, false, &at, pointers);
        if at.block == 0 {
            self.index_log
                .note(self.context, self.arrays, &at, pointers);
        }
    }

    fn barrier(&mut self, slot: usize, _: &[Warp]) {
        self.races.barrier(slot);
    }

    fn collective(&mut self, at: WarpEvent, _: &[Pc; Mask::BITS as usize]) {
        self.races.collective(&at);
    }
}
