//! Follows the warps of one block through the machine code, and keeps what each one did.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHasher};

use super::compiler::{BlockId, Code, Position};
use super::pattern::{LINE_BYTES, Memory, Pattern};
use crate::gpu::BufferId;
use crate::ir::Op;
use crate::lang::types::Space;
use crate::sim::{Backing, LaunchContext, MemoryView, Observer, Pointer, Warp, WarpEvent};
use crate::trace::{BANK_BYTES, Mask, lanes, lowest_lane};

/// Looking at an access takes about as long as simulating this many ops, and a new pattern this many.
const ACCESS_EFFORT: u64 = 3;
const PATTERN_EFFORT: u64 = 24;
/// Each warp's local memory has this many bytes of addresses, below those of every buffer.
const LOCAL_BYTES_PER_WARP: u64 = 1 << 32;

#[derive(Default)]
pub struct BlockRecord {
    pub warps: Vec<WarpRecord>,
    pub patterns: Vec<Pattern>,
    /// The simulator's own instructions that it covers.
    pub ops: u64,
    /// What it took to make, in the time of one simulated op.
    pub effort: u64,
}

#[derive(Clone, Default)]
pub struct WarpRecord {
    pub steps: Vec<Step>,
    /// One for each access instruction of each step, in order.
    pub accesses: Vec<Access>,
    /// How many steps and accesses it had when each barrier opened, and at its end.
    pub phase_ends: Vec<(usize, usize)>,
}

/// A run of one basic block.
#[derive(Clone, Copy)]
pub struct Step {
    pub block: u32,
    pub lanes: u8,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: u32,
    /// `None` if the warp went another way before it came to the instruction.
    pub pattern: Option<u32>,
    /// The line of the first lane's address.
    pub line: u64,
}

/// The buffer that a line of global memory lies in.
pub fn buffer_of(line: u64) -> BufferId {
    Pointer(line * LINE_BYTES).allocation()
}

#[derive(Clone, Default)]
struct WarpState {
    position: Position,
    block: BlockId,
    /// For each access instruction, its latest entry in the warp's accesses.
    latest_access: FxHashMap<usize, usize>,
}

pub struct Recorder<'a> {
    context: &'a LaunchContext,
    code: &'a Code,
    /// For each allocation.
    memories: Vec<Memory>,
    states: Vec<WarpState>,
    known_patterns: FxHashMap<u64, u32>,
    max_effort: u64,
    /// Set once the record is full, which stops the simulator.
    is_full: Arc<AtomicBool>,
    record: BlockRecord,
}

impl<'a> Recorder<'a> {
    pub fn new(
        context: &'a LaunchContext,
        code: &'a Code,
        max_effort: u64,
        is_full: Arc<AtomicBool>,
    ) -> Self {
        Recorder {
            context,
            code,
            memories: memories(context),
            states: Vec::new(),
            known_patterns: FxHashMap::default(),
            max_effort,
            is_full,
            record: BlockRecord::default(),
        }
    }

    pub fn finish(mut self) -> BlockRecord {
        self.end_phase();
        self.record
    }

    fn end_phase(&mut self) {
        for warp in &mut self.record.warps {
            warp.phase_ends
                .push((warp.steps.len(), warp.accesses.len()));
        }
    }

    fn has_room(&self) -> bool {
        self.record.effort < self.max_effort
    }

    /// Where the lanes' bytes lie in their kind of memory.
    fn addresses(&self, at: WarpEvent, mask: Mask, pointers: &[u64]) -> [u64; Mask::BITS as usize] {
        let mut addresses = [0; Mask::BITS as usize];
        for lane in lanes(mask) {
            let pointer = Pointer(pointers[lane]);
            let offset = pointer.offset() as u64;
            addresses[lane] = match self.context.layout.allocations[pointer.allocation()].backing {
                Backing::Shared(start) => start as u64 + offset,
                Backing::Private(start) => {
                    let word = (start as u64 + offset) / BANK_BYTES;
                    let own = u64::from(at.warp.index) * LOCAL_BYTES_PER_WARP;
                    own + word * LINE_BYTES + lane as u64 % 32 * BANK_BYTES
                }
                // A pointer's own bits keep buffers apart, and start each on a whole line.
                Backing::Buffer(_) | Backing::Text(_) => pointer.0,
            };
        }
        addresses
    }

    fn pattern(&mut self, memory: Memory, mask: Mask, addresses: &[u64], bytes: u8) -> u32 {
        let start = addresses[lowest_lane(mask)] / LINE_BYTES * LINE_BYTES;
        let mut hasher = FxHasher::default();
        (memory, mask, bytes).hash(&mut hasher);
        for lane in lanes(mask) {
            hasher.write_u64(addresses[lane].wrapping_sub(start));
        }
        let record = &mut self.record;
        *self
            .known_patterns
            .entry(hasher.finish())
            .or_insert_with(|| {
                record.effort += PATTERN_EFFORT;
                record
                    .patterns
                    .push(Pattern::of(memory, mask, addresses, bytes));
                record.patterns.len() as u32 - 1
            })
    }
}

fn add_step(code: &Code, warp: &mut WarpRecord, state: &mut WarpState, block: BlockId, mask: Mask) {
    state.block = block;
    warp.steps.push(Step {
        block: block as u32,
        lanes: mask.count_ones() as u8,
    });
    for &instruction in &code.blocks[block].access_instructions {
        state.latest_access.insert(instruction, warp.accesses.len());
        warp.accesses.push(Access {
            instruction: instruction as u32,
            pattern: None,
            line: 0,
        });
    }
}

impl Observer for Recorder<'_> {
    fn block_started(&mut self, _: u64, _: usize, warps: &[Warp]) -> bool {
        for warp in warps {
            let mut record = WarpRecord::default();
            let mut state = WarpState::default();
            add_step(self.code, &mut record, &mut state, 0, warp.present);
            self.record.warps.push(record);
            self.states.push(state);
        }
        true
    }

    fn before(&mut self, at: WarpEvent) {
        if !self.has_room() {
            self.is_full.store(true, Ordering::Relaxed);
            return;
        }
        self.record.effort += 1;
        self.record.ops += u64::from(!at.op.is_mark());
        let code = self.code;
        let state = &mut self.states[at.warp.index as usize];
        if code.map.starts_block[at.pc as usize] {
            let warp = &mut self.record.warps[at.warp.index as usize];
            let mut position = state.position;
            code.map.enter(&mut position, at.pc, |block| {
                add_step(code, warp, state, block, at.mask)
            });
            state.position = position;
        }
        if matches!(at.op, Op::Repeat { .. }) {
            code.map.repeat(&mut state.position, at.pc);
        }
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        let warp = at.warp.index as usize;
        let state = &self.states[warp];
        let mut listed = self.code.blocks[state.block].accesses.iter();
        let Some(&(_, instruction)) = listed.find(|&&(pc, _)| pc == at.pc) else {
            return;
        };
        let Some(&index) = state.latest_access.get(&instruction) else {
            return;
        };
        // A load that was hoisted out of a loop is done only once.
        let is_done = self.record.warps[warp].accesses[index].pattern.is_some();
        let Some(plan) = self.code.instructions[instruction].role.access() else {
            return;
        };
        if is_done || !self.has_room() {
            return;
        }

        // Where lanes point into different kinds of memory, the first lane's kind stands for them.
        let memory_of = |lane: usize| self.memories[Pointer(pointers[lane]).allocation()];
        let memory = memory_of(lowest_lane(at.mask));
        let mut mask = at.mask;
        if plan.is_aggregated {
            mask = 1 << lowest_lane(mask);
        }
        let mut addresses = self.addresses(at, mask, pointers);
        let mut bytes = plan.bytes;
        if memory == Memory::Local {
            bytes = BANK_BYTES as u8;
        } else if at
            .op
            .access()
            .is_some_and(|(_, own_bytes)| own_bytes < bytes)
        {
            for address in &mut addresses {
                *address -= *address % u64::from(bytes);
            }
        }
        let pattern = self.pattern(memory, mask, &addresses, bytes);
        self.record.effort +=
            ACCESS_EFFORT + self.record.patterns[pattern as usize].lines.len() as u64 / 2;
        let access = &mut self.record.warps[warp].accesses[index];
        access.pattern = Some(pattern);
        access.line = addresses[lowest_lane(mask)] / LINE_BYTES;
    }

    fn barrier(&mut self, _: usize, _: &[Warp]) {
        if self.has_room() {
            self.end_phase();
        }
    }
}

/// The kind of memory that each allocation is.
fn memories(context: &LaunchContext) -> Vec<Memory> {
    let mut memories = Vec::new();
    for allocation in &context.layout.allocations {
        memories.push(match allocation.backing {
            Backing::Buffer(_) if allocation.is_constant => Memory::Constant,
            Backing::Buffer(_) => Memory::Global,
            Backing::Shared(_) => Memory::Shared,
            Backing::Private(_) => Memory::Local,
            Backing::Text(_) => Memory::Constant,
        });
    }
    let launch = &context.launch;
    for (index, argument) in launch.arguments.iter().enumerate() {
        let pointee = launch.parameter(index).ty.pointee();
        if pointee.is_some_and(|(_, qualifiers)| qualifiers.space == Space::Constant) {
            for (_, buffer, _) in argument.targets() {
                memories[buffer] = Memory::Constant;
            }
        }
    }
    memories
}
