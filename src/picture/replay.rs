//! Runs one block again, to learn each write that it makes and what the written value was made from.

use std::time::Instant;

use rustc_hash::FxHashMap;

use super::array::Arrays;
use super::lineage::{Ancestors, Ancestry, CellId, Lineage, ThreadAncestries};
use super::outcome::{Flaw, Outcome, ValueRange};
use super::races::RaceMarker;
use super::survey::{Survey, Thread};
use super::touches::{Touches, access_of, thread_number};
use crate::ir::{Access, Atomic, Op, Pc};
use crate::lang::scalar::{Scalar, Value};
use crate::sim::{self, GlobalMemory, Limits, MemoryView, Observer, Pointer, Warp, WarpEvent};
use crate::trace::{Mask, lanes};

/// About 170 MB of them.
const MOST_WRITES: usize = 1 << 22;

/// A thread of the block writes one cell.
#[derive(Clone, Copy)]
pub struct Write {
    pub value: Value,
    /// Among the block's steps, as a trace counts them.
    pub step: u32,
    /// Within the block.
    pub thread: u32,
    pc: Pc,
    /// What the value was made from.
    from: Ancestry,
    /// The same with this cell added, for whatever reads it.
    stored: Ancestry,
}

/// Where the value of a cell came from.
pub struct Origin {
    pub thread: Thread,
    pub step: u32,
    pub line: u32,
    /// `None` if the block does too much for that to be followed.
    pub ancestors: Option<Ancestors>,
}

pub struct Replay {
    pub block: u64,
    /// By array, the bytes with which the block found each buffer that the launch writes.
    pub(super) starts: Vec<Option<Vec<u8>>>,
    /// By array. Only shared memory has them.
    pub(super) outcomes: Vec<Option<Outcome>>,
    log: WriteLog,
}

#[derive(Default)]
struct WriteLog {
    writes: Vec<Write>,
    /// The places among those of each cell's own, in order.
    by_cell: FxHashMap<CellId, Vec<u32>>,
    lineage: Lineage,
}

impl WriteLog {
    fn is_full(&self) -> bool {
        self.writes.len() == MOST_WRITES
    }

    fn last(&self, id: CellId) -> Option<&Write> {
        self.of_cell(id).next_back()
    }

    fn places(&self, id: CellId) -> &[u32] {
        self.by_cell.get(&id).map_or(&[], Vec::as_slice)
    }

    fn of_cell(&self, id: CellId) -> impl DoubleEndedIterator<Item = &Write> {
        let places = self.places(id).iter();
        places.map(|&place| &self.writes[place as usize])
    }
}

impl Replay {
    pub fn of(survey: &Survey, block: u64, mut limits: Limits) -> Replay {
        let mut memory = survey.snapshot.memory();
        let mut replayer = Replayer::new(survey, block);
        if survey.has_separate_blocks {
            add_earlier_results(survey, block, &mut memory);
            sim::run_block(&survey.context, block, &mut memory, limits, &mut replayer);
        } else {
            // The run goes past its deadline only for as long as the block is awaited.
            limits.deadline = Some(Instant::now());
            let observer = Some(&mut replayer as &mut dyn Observer);
            survey
                .snapshot
                .run(&survey.context, &mut memory, limits, observer);
        }
        replayer.finish()
    }

    /// Of a block that does nothing.
    pub fn empty(block: u64) -> Replay {
        Replay {
            block,
            starts: Vec::new(),
            outcomes: Vec::new(),
            log: WriteLog::default(),
        }
    }

    /// The last write to a cell in the block's first `steps` steps.
    pub(super) fn write_within(&self, id: CellId, steps: usize) -> Option<&Write> {
        let write = |&place: &u32| &self.log.writes[place as usize];
        let places = self.log.places(id);
        let count = places.partition_point(|place| (write(place).step as usize) < steps);
        places[..count].last().map(write)
    }

    /// The step of the last write to a cell in the block's first `steps` steps.
    pub fn step_of_write(&self, id: CellId, steps: usize) -> Option<u32> {
        Some(self.write_within(id, steps)?.step)
    }

    /// Of what a cell holds after the block's first `steps` steps, if the block has written it by then.
    pub fn origin(&self, survey: &Survey, id: CellId, steps: usize) -> Option<Origin> {
        let write = self.write_within(id, steps)?;
        let lineage = &self.log.lineage;
        Some(Origin {
            thread: Thread {
                block: self.block,
                index: write.thread,
            },
            step: write.step,
            line: survey.line(write.pc),
            ancestors: (!lineage.is_full() && !self.log.is_full())
                .then(|| lineage.ancestors(write.from)),
        })
    }
}

/// Puts into `memory` all that the blocks before this one write, which spares running them.
fn add_earlier_results(survey: &Survey, block: u64, memory: &mut GlobalMemory) {
    let earlier_threads = 1..=block * survey.shape().block.count();
    for (index, array) in survey.arrays().iter().enumerate() {
        let (Some(buffer), Some(after)) = (array.buffer, survey.after(index)) else {
            continue;
        };
        let bytes = survey.snapshot.bytes_in(memory, buffer);
        for (cell, &writer) in survey.outcomes[index].touches.writers.iter().enumerate() {
            if earlier_threads.contains(&writer.into()) {
                let (offset, scalar) = array.element.locate(cell);
                scalar.write(scalar.read(&after[offset..]), &mut bytes[offset..]);
            }
        }
    }
}

struct Replayer<'a> {
    survey: &'a Survey,
    arrays: &'a Arrays,
    block: u64,
    has_ended: bool,
    step_count: u32,
    /// By warp.
    current_steps: Vec<u32>,
    threads: ThreadAncestries<'a>,
    log: WriteLog,
    /// Empty until the block's first access.
    starts: Vec<Option<Vec<u8>>>,
    /// By array, for shared memory.
    touches: Vec<Touches>,
    races: RaceMarker<'a>,
}

/// One lane of a load, store or atomic.
struct LaneAccess<'a> {
    at: &'a WarpEvent<'a>,
    lane: usize,
    thread: usize,
    pointer: Pointer,
    /// What the address was made from, as when one array holds indices into another.
    address: Ancestry,
}

impl<'a> Replayer<'a> {
    fn new(survey: &'a Survey, block: u64) -> Self {
        let context = &survey.context;
        let arrays = &survey.arrays;
        let threads = context.shape().block.count() as usize;
        Replayer {
            survey,
            arrays,
            block,
            has_ended: false,
            step_count: 0,
            current_steps: Vec::new(),
            threads: ThreadAncestries::new(&context.kernel, threads, survey.warp_size() as usize),
            log: WriteLog::default(),
            starts: Vec::new(),
            touches: arrays.list.iter().map(|_| Touches::default()).collect(),
            races: RaceMarker::new(context, arrays, &survey.racing_lines),
        }
    }

    fn copy_starts(&mut self, memory: &MemoryView) {
        for (array, outcome) in self.arrays.list.iter().zip(&self.survey.outcomes) {
            let bytes = || memory.peek(Pointer::to(array.allocation)).to_vec();
            self.starts.push(outcome.touches.is_written().then(bytes));
        }
    }

    /// What the scalar at `pointer` was made from, its own cells included.
    fn read(&mut self, thread: usize, pointer: Pointer, scalar: Scalar) -> Ancestry {
        let Some((array, cells)) = self.arrays.touched(pointer, scalar.size() as usize) else {
            return *self.threads.private(thread, pointer.0);
        };
        let mut all = Ancestry::default();
        for cell in cells {
            let id = CellId { array, cell };
            let ancestry = match self.log.last(id) {
                Some(write) => write.stored,
                None => self.log.lineage.input(id),
            };
            all = self.log.lineage.both(all, ancestry);
        }
        all
    }

    fn write(
        &mut self,
        access: &LaneAccess,
        pointer: Pointer,
        value: Value,
        from: Ancestry,
        memory: &MemoryView,
    ) {
        let size = value.scalar.size() as usize;
        let Some((array, cells)) = self.arrays.touched(pointer, size) else {
            *self.threads.private(access.thread, pointer.0) = from;
            return;
        };
        for cell in cells {
            if self.log.is_full() {
                return;
            }
            let id = CellId { array, cell };
            let write = Write {
                value: self.cell_after(id, pointer, value, memory),
                step: self.current_steps[access.at.warp.index as usize],
                thread: access.thread as u32,
                pc: access.at.pc,
                from,
                stored: self.log.lineage.stored(id, from),
            };
            let place = self.log.writes.len() as u32;
            self.log.by_cell.entry(id).or_default().push(place);
            self.log.writes.push(write);
        }
    }

    /// What a cell holds once `value` is stored at `pointer`. A cast may make the two differ in type and size.
    fn cell_after(&self, id: CellId, pointer: Pointer, value: Value, memory: &MemoryView) -> Value {
        let array = &self.arrays.list[id.array];
        let (start, scalar) = array.element.locate(id.cell);
        let old = memory.peek(Pointer::to(array.allocation).plus(start as u64));
        let new = &value.bits.to_le_bytes()[..value.scalar.size() as usize];
        let mut bytes = [0; size_of::<u64>()];
        for (index, byte) in bytes.iter_mut().enumerate().take(scalar.size() as usize) {
            let in_value = (start + index).checked_sub(pointer.offset() as usize);
            *byte = in_value
                .and_then(|at| new.get(at))
                .copied()
                .unwrap_or(old[index]);
        }
        let bits = scalar.read(&bytes);
        Value { scalar, bits }
    }

    fn load(&mut self, access: &LaneAccess, load: &Access) {
        for &(leaf, reg) in &load.parts {
            let read = self.read(access.thread, access.pointer.plus(leaf.offset), leaf.scalar);
            let ancestry = self.log.lineage.both(read, access.address);
            self.threads.set(access.thread, reg, ancestry);
        }
    }

    fn store(&mut self, access: &LaneAccess, store: &Access, memory: &MemoryView) {
        for &(leaf, reg) in &store.parts {
            let value = Value {
                scalar: leaf.scalar,
                bits: access.at.warp.registers.get(reg, access.lane),
            };
            let from = self.threads.get(access.thread, reg);
            let from = self.log.lineage.both(from, access.address);
            self.write(
                access,
                access.pointer.plus(leaf.offset),
                value,
                from,
                memory,
            );
        }
    }

    /// `updated` holds what the lanes before this one have left, since memory is as it was before them all.
    fn update(
        &mut self,
        access: &LaneAccess,
        atomic: &Atomic,
        memory: &MemoryView,
        updated: &mut FxHashMap<u64, u64>,
    ) {
        if self.arrays.index_at(access.pointer).is_none() {
            return;
        }
        let scalar = atomic.scalar;
        let register = |reg| access.at.warp.registers.get(reg, access.lane);
        let bits = updated.entry(access.pointer.0);
        let bits = bits.or_insert_with(|| scalar.read(memory.peek(access.pointer)));
        *bits = sim::atomic_result(
            atomic,
            *bits,
            register(atomic.operand),
            atomic.expected.map(register),
        );

        let old = self.read(access.thread, access.pointer, scalar);
        let operand = self.threads.get(access.thread, atomic.operand);
        let added = self.log.lineage.both(operand, access.address);
        let from = self.log.lineage.both(old, added);
        self.threads.set(access.thread, atomic.dst, old);
        self.write(
            access,
            access.pointer,
            Value {
                scalar,
                bits: *bits,
            },
            from,
            memory,
        );
    }

    fn note_shared_touch(&mut self, access: &LaneAccess) {
        if let Some((kind, bytes)) = access_of(access.at.op)
            && let Some((index, cells)) = self.arrays.touched(access.pointer, bytes)
            && self.arrays.list[index].is_shared()
        {
            let thread = thread_number(&self.survey.context, access.at, access.lane);
            self.touches[index].note(self.arrays.list[index].cells, cells, kind, thread);
        }
    }

    fn finish(mut self) -> Replay {
        let mut outcomes = Vec::new();
        for (index, touches) in std::mem::take(&mut self.touches).into_iter().enumerate() {
            let is_shared = self.arrays.list[index].is_shared();
            outcomes.push(is_shared.then(|| self.shared_outcome(index, touches)));
        }
        Replay {
            block: self.block,
            starts: self.starts,
            outcomes,
            log: self.log,
        }
    }

    /// A tile takes the colours of the input that it could be a copy of, so that it can be recognised there.
    fn shared_outcome(&self, index: usize, touches: Touches) -> Outcome {
        let array = &self.arrays.list[index];
        let cells = (0..array.cells).map(|cell| CellId { array: index, cell });
        let last_writes = cells.clone().filter_map(|id| self.log.last(id));
        let writes = cells.flat_map(|id| self.log.of_cell(id));
        let own_range = ValueRange::of(writes.map(|write| write.value));

        let sources = last_writes
            .take(1)
            .flat_map(|write| self.log.lineage.ancestors(write.from).inputs);
        let source = sources
            .map(|id| &self.survey.outcomes[id.array])
            .find(|source| source.range.holds(own_range));
        let mut outcome = match source {
            Some(source) => Outcome::new(touches, source.range, source.is_image, true),
            None => Outcome::new(touches, own_range, false, true),
        };
        outcome.mark(Flaw::Raced, array.cells, self.races.raced_cells(index));
        outcome
    }
}

impl Observer for Replayer<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        if block != self.block {
            return false;
        }
        self.current_steps = vec![0; warps.len()];
        self.races.block_started(slot, warps.len());
        true
    }

    fn block_ended(&mut self, block: u64, _: usize) {
        self.has_ended |= block == self.block;
    }

    fn awaits_block(&self) -> bool {
        !self.has_ended
    }

    fn before(&mut self, at: WarpEvent) {
        if matches!(at.op, Op::Statement(_)) {
            self.current_steps[at.warp.index as usize] = self.step_count;
            self.step_count += 1;
        }
        self.threads.compute(&mut self.log.lineage, &at);
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        let Some((address, _)) = at.op.access() else {
            return;
        };
        if self.starts.is_empty() {
            self.copy_starts(memory);
        }
        self.races.access(self.arrays, true, &at, pointers);
        let mut updated = FxHashMap::default();
        for lane in lanes(at.mask) {
            let thread = self.threads.thread(&at, lane);
            let access = LaneAccess {
                at: &at,
                lane,
                thread,
                pointer: Pointer(pointers[lane]),
                address: self
                    .threads
                    .of_all(&mut self.log.lineage, thread, address.registers()),
            };
            self.note_shared_touch(&access);
            match at.op {
                Op::Load(load) => self.load(&access, load),
                Op::Store(store) => self.store(&access, store, memory),
                Op::Atomic(atomic) => self.update(&access, atomic, memory, &mut updated),
                _ => {}
            }
        }
    }

    fn barrier(&mut self, slot: usize, _: &[Warp]) {
        self.races.barrier(slot);
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; Mask::BITS as usize]) {
        self.races.collective(&at);
        self.threads.exchange(&mut self.log.lineage, &at, pcs);
    }
}
