//! `race`: two threads access one place, at least one of them writes, and nothing orders them.

mod effects;
mod order;
mod report;
mod shadow;

use std::collections::{BTreeMap, HashSet};

use crate::ir::{Op, Pc, Reg};
use crate::lang::builtins::{AtomicOp, FenceScope, GLOBAL_FENCE, LOCAL_FENCE, WarpOp};
use crate::lang::scalar::BinaryOp;
use crate::sim::{
    Backing, LaunchContext, MemoryView, PathState, Pointer, ThreadPosition, Warp, WarpEvent,
    named_lanes, with_vectors,
};
use crate::trace::{AccessKind, Finding, Mask, first_lanes, lanes};
use order::{BlockClock, Order, Space, Stamp};
use shadow::{Packing, Record, Shadow};

const READS: usize = AccessKind::Load as usize;
const WRITES: usize = AccessKind::Store as usize;
const ATOMICS: usize = AccessKind::Atomic as usize;

/// How far apart two threads are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Apart {
    Lanes,
    Warps,
    Blocks,
}

/// The widest example of a race between two instructions.
#[derive(Clone, Copy)]
struct Conflict {
    first: ThreadPosition,
    second: ThreadPosition,
    pointer: Pointer,
    apart: Apart,
    same_value: bool,
    /// A barrier between the two that does not fence their memory.
    barrier: Option<Pc>,
}

#[derive(Default)]
struct BlockState {
    clock: BlockClock,
    /// By allocation.
    shadows: Vec<Shadow>,
    last_barrier: Option<(Pc, order::Time)>,
}

pub struct Races<'a> {
    context: &'a LaunchContext,
    packing: Packing,
    /// The kernel's loads, stores and atomics, and each one's place among them.
    accesses: Vec<Pc>,
    ordinals: Vec<usize>,
    /// By ordinal: a load that only tells a compare-and-swap what to look for, and so is as good as atomic.
    is_guess: Vec<bool>,
    has_block_atomics: bool,
    /// By allocation. Private memory, and what the launch never writes, cannot race.
    spaces: Vec<Option<Space>>,
    global: Vec<Shadow>,
    blocks: Vec<BlockState>,
    order: Order,
    conflicts: BTreeMap<(Pc, Pc), Conflict>,
}

impl<'a> Races<'a> {
    pub fn new(context: &'a LaunchContext) -> Self {
        let (kernel, layout) = (&*context.kernel, &context.layout);
        let accesses: Vec<Pc> = kernel
            .ops
            .iter()
            .zip(0..)
            .filter(|(op, _)| op.access().is_some())
            .map(|(_, pc)| pc)
            .collect();
        let written = layout.reached_by(kernel, |op| matches!(op, Op::Store(_) | Op::Atomic(_)));
        let spaces = layout
            .allocations
            .iter()
            .enumerate()
            .map(|(index, allocation)| match allocation.backing {
                Backing::Shared(_) => Some(Space::Shared),
                Backing::Buffer(_) if written.contains(index) => Some(Space::Global),
                _ => None,
            });
        let expected = |op: &Op| {
            if let Op::Atomic(atomic) = op {
                atomic.expected
            } else {
                None
            }
        };
        let swapped = layout.reached_by(kernel, |op| expected(op).is_some());
        let is_guess = |&pc: &Pc| {
            swapped.union(layout.reach[pc as usize]) == swapped
                && kernel.load_reaches(pc, |op| matches!(op, Op::Move { .. }), expected)
        };
        Races {
            context,
            has_block_atomics: kernel.ops.iter().any(is_block_atomic),
            is_guess: accesses.iter().map(is_guess).collect(),
            packing: Packing::new(accesses.len(), context.shape().grid.count()),
            ordinals: (0..kernel.ops.len() as Pc)
                .map(|pc| accesses.partition_point(|&access| access < pc))
                .collect(),
            accesses,
            spaces: spaces.collect(),
            global: vec![Shadow::default(); layout.allocations.len()],
            blocks: Vec::new(),
            order: Order::new(context.arch.warp_size),
            conflicts: BTreeMap::new(),
        }
    }

    /// Those that take part in a race that is an error.
    pub fn instructions(&self) -> HashSet<Pc> {
        self.conflicts
            .iter()
            .filter(|(_, conflict)| !conflict.same_value)
            .flat_map(|(&(a, b), _)| [a, b])
            .collect()
    }

    /// Whether a racing read decides a branch, and so may be why threads miss a barrier.
    pub fn steers(&self) -> bool {
        let test = |op: &Op| {
            if let Op::Branch { test, .. } = op {
                Some(*test)
            } else {
                None
            }
        };
        self.instructions()
            .into_iter()
            .any(|pc| self.context.kernel.load_reaches(pc, |_| true, test))
    }

    pub fn finish(self, after_divergence: bool) -> Vec<Finding> {
        report::findings(
            self.context,
            self.conflicts.into_values().collect(),
            after_divergence,
        )
    }

    pub fn start(&mut self, index: u64, slot: usize, warps: &[Warp]) {
        self.blocks
            .resize_with(self.blocks.len().max(slot + 1), BlockState::default);
        let block = &mut self.blocks[slot];
        (block.clock, block.last_barrier) = (BlockClock::new(index, warps.len()), None);
        block
            .shadows
            .resize_with(self.spaces.len(), Shadow::default);
        block.shadows.iter_mut().for_each(Shadow::clear);
    }

    pub fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        let (mut flags, mut pc) = (u64::MAX, 0);
        for (warp, path) in warps
            .iter()
            .flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)))
        {
            if let (PathState::AtBarrier, Op::Barrier(barrier)) =
                (path.state, &self.context.kernel.ops[path.pc as usize])
            {
                (flags, pc) = (
                    flags
                        & warp
                            .registers
                            .get(barrier.flags, path.mask.trailing_zeros() as usize),
                    path.pc,
                );
            }
        }
        let block = &mut self.blocks[slot];
        block.clock.pass_barrier(fenced(flags));
        block.last_barrier = Some((pc, block.clock.now));
    }

    pub fn collective(&mut self, at: &WarpEvent) {
        if let Op::Collective(call) = at.op
            && call.op == WarpOp::Sync
        {
            let first = at.mask.trailing_zeros() as usize;
            let (gone, spaces) = (
                named_lanes(call, at.warp, first, at.mask) & !at.warp.live,
                fenced(at.warp.registers.get(call.value, first)),
            );
            self.order.pass_warp_barrier(
                &mut self.blocks[at.slot].clock,
                at.warp.index,
                at.mask,
                gone,
                at.warp.present,
                spaces,
            );
        }
    }

    pub fn fence(&mut self, at: &WarpEvent, scope: FenceScope, flags: Reg) {
        let spaces = fenced(
            at.warp
                .registers
                .get(flags, at.mask.trailing_zeros() as usize),
        );
        self.order.fence(
            &mut self.blocks[at.slot].clock,
            at.warp.index,
            at.mask,
            scope,
            spaces,
        );
    }

    pub fn access(&mut self, at: &WarpEvent, pointers: &[u64], memory: &MemoryView) {
        let (alignment, bytes) = match at.op {
            Op::Load(access) | Op::Store(access) => (access.alignment, access.bytes),
            Op::Atomic(atomic) => (atomic.scalar.size() as u8, atomic.scalar.size() as u8),
            _ => return,
        };
        let (plane, mut rest) = (self.plane(at), at.mask);
        while let Some(first) = lanes(rest)
            .next()
            .filter(|_| self.packing.holds(at.block, self.blocks[at.slot].clock.now))
        {
            let allocation = Pointer(pointers[first]).allocation();
            let alike = pointers
                .iter()
                .take(self.context.arch.warp_size as usize)
                .zip(0..)
                .map(|(&pointer, lane)| {
                    u64::from(Pointer(pointer).allocation() == allocation) << lane
                });
            let mask = alike.fold(0, |all, bit| all | bit) & rest;
            rest &= !mask;
            if let Some(space) = self.spaces[allocation] {
                self.shadow(at.slot, allocation).prepare(
                    plane,
                    alignment,
                    memory.layout.allocations[allocation].bytes,
                );
                with_vectors(
                    #[inline(always)]
                    || {
                        self.sweep(
                            &WarpEvent { mask, ..*at },
                            pointers,
                            memory,
                            (allocation, space),
                            plane,
                            bytes,
                        )
                    },
                );
                if self.order.has_fences() {
                    self.signal(&WarpEvent { mask, ..*at }, pointers, memory, space);
                }
            }
        }
    }

    fn plane(&self, at: &WarpEvent) -> usize {
        match at.op {
            Op::Load(_) if !self.is_guess[self.ordinals[at.pc as usize]] => READS,
            Op::Store(_) => WRITES,
            _ => ATOMICS,
        }
    }

    fn shadow(&mut self, slot: usize, allocation: usize) -> &mut Shadow {
        if self.spaces[allocation] == Some(Space::Shared) {
            &mut self.blocks[slot].shadows[allocation]
        } else {
            &mut self.global[allocation]
        }
    }

    #[inline(always)]
    fn sweep(
        &mut self,
        at: &WarpEvent,
        pointers: &[u64],
        memory: &MemoryView,
        (allocation, space): (usize, Space),
        plane: usize,
        bytes: u8,
    ) {
        let clock = &self.blocks[at.slot].clock;
        let glance = self.packing.glance(at.block, clock.barrier[space as usize]);
        let stamp = Stamp {
            block: at.block,
            thread: at.warp.index * self.context.arch.warp_size,
            time: clock.now,
        };
        let lane_0 = self.packing.pack(stamp, self.ordinals[at.pc as usize]);
        let fights_itself = [
            false,
            true,
            self.has_block_atomics && space == Space::Global,
        ];
        let mut shadow = self.shadow(at.slot, allocation);
        let (shift, cells) = (shadow.shift, usize::from(bytes).div_ceil(1 << shadow.shift));
        let rivals = [READS, WRITES, ATOMICS].map(|rival| {
            (rival != plane || fights_itself[rival]) && !shadow.planes[rival].latest.is_empty()
        });
        let only_reads = failing_swaps(at, pointers, memory);
        for lane in lanes(at.mask) {
            let (own, start) = (
                lane_0 + lane as u64 * glance.lane,
                Pointer(pointers[lane]).offset() as usize >> shift,
            );
            for cell in start..start + cells {
                for rival in [READS, WRITES, ATOMICS] {
                    if rivals[rival]
                        && (rival == WRITES || only_reads >> lane & 1 == 0)
                        && !shadow.planes[rival].is_quiet(cell, own, glance)
                    {
                        self.examine(at, pointers, memory, lane, rival, cell);
                        shadow = self.shadow(at.slot, allocation);
                    }
                }
                if only_reads >> lane & 1 == 0 {
                    shadow.planes[plane].remember(cell, own, glance);
                }
            }
        }
    }

    /// Looks closely at two records that a glance could not clear.
    #[inline(never)]
    fn examine(
        &mut self,
        at: &WarpEvent,
        pointers: &[u64],
        memory: &MemoryView,
        lane: usize,
        plane: usize,
        cell: usize,
    ) {
        let (pointer, warp_size) = (Pointer(pointers[lane]), self.context.arch.warp_size);
        let (space, thread) = (
            self.spaces[pointer.allocation()].unwrap_or(Space::Global),
            at.warp.index * warp_size + lane as u32,
        );
        // An atomic's result tells of all the atomics before it, which is how the last block knows that it is the last.
        let latest = *self.record(at.slot, pointer, plane, cell, true);
        let (stamp, access) = self.packing.unpack(latest);
        let knows_all = latest != 0
            && matches!(&self.context.kernel.ops[self.accesses[access] as usize], Op::Atomic(atomic) if !atomic.dropped)
            && self
                .order
                .precedes(stamp, &self.blocks[at.slot].clock, thread, space);
        for is_latest in [true, false] {
            let record: Record = *self.record(at.slot, pointer, plane, cell, is_latest);
            let ((stamp, access), block) = (self.packing.unpack(record), &self.blocks[at.slot]);
            if record == 0 || knows_all || self.order.precedes(stamp, &block.clock, thread, space) {
                // What comes after this write comes after that access too.
                if record != 0 && matches!(at.op, Op::Store(_)) {
                    *self.record(at.slot, pointer, plane, cell, is_latest) = 0;
                }
                continue;
            }
            let first = ThreadPosition {
                block: stamp.block,
                warp: stamp.thread / warp_size,
                lane: stamp.thread % warp_size,
                pc: self.accesses[access],
                statements: 0,
            };
            let apart = match first {
                _ if first.block != at.block => Apart::Blocks,
                _ if first.warp != at.warp.index => Apart::Warps,
                _ => Apart::Lanes,
            };
            let is_narrow = is_block_atomic(at.op)
                || is_block_atomic(&self.context.kernel.ops[first.pc as usize]);
            if plane == ATOMICS
                && self.plane(at) == ATOMICS
                && !(is_narrow && apart == Apart::Blocks)
            {
                continue;
            }
            let barrier = block
                .last_barrier
                .filter(|&(_, time)| apart != Apart::Blocks && stamp.time < time)
                .map(|(pc, _)| pc);
            let same_value = plane == WRITES && writes_the_same(at, pointers, memory, lane);
            let conflict = Conflict {
                first,
                second: at.place(lane),
                pointer,
                apart,
                same_value,
                barrier,
            };
            let known = self
                .conflicts
                .entry((first.pc.min(at.pc), first.pc.max(at.pc)))
                .or_insert(conflict);
            if (!same_value, apart) > (!known.same_value, known.apart) {
                *known = conflict;
            }
        }
    }

    fn record(
        &mut self,
        slot: usize,
        pointer: Pointer,
        plane: usize,
        cell: usize,
        is_latest: bool,
    ) -> &mut Record {
        let plane = &mut self.shadow(slot, pointer.allocation()).planes[plane];
        if is_latest {
            &mut plane.latest[cell]
        } else {
            &mut plane.other[cell]
        }
    }

    /// A `volatile` flag is itself a race, but what it guards is not reported as a second one.
    fn signal(&mut self, at: &WarpEvent, pointers: &[u64], memory: &MemoryView, space: Space) {
        let only_reads = failing_swaps(at, pointers, memory);
        for lane in lanes(at.mask) {
            let (reads, writes) = match at.op {
                Op::Load(access) => (access.volatile, false),
                Op::Store(access) => (false, access.volatile),
                Op::Atomic(atomic)
                    if matches!(atomic.op, AtomicOp::Combine(BinaryOp::Add | BinaryOp::Or)) =>
                {
                    (true, at.warp.registers.get(atomic.operand, lane) != 0)
                }
                Op::Atomic(_) => (true, only_reads >> lane & 1 == 0),
                _ => return,
            };
            let (clock, thread) = (
                &mut self.blocks[at.slot].clock,
                at.warp.index * self.context.arch.warp_size + lane as u32,
            );
            if reads {
                self.order.acquire(clock, thread, pointers[lane], space);
            }
            if writes {
                self.order.release(clock, thread, pointers[lane], space);
            }
        }
    }
}

fn is_block_atomic(op: &Op) -> bool {
    matches!(op, Op::Atomic(atomic) if atomic.scope == FenceScope::Block)
}

fn fenced(flags: u64) -> [bool; 2] {
    [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| flags & u64::from(flag) != 0)
}

/// Whether a lane's store changes nothing, after those of the lanes before it.
fn writes_the_same(at: &WarpEvent, pointers: &[u64], memory: &MemoryView, lane: usize) -> bool {
    let Op::Store(access) = at.op else {
        return false;
    };
    let neighbour = lanes(at.mask)
        .take_while(|&other| other < lane)
        .find(|&other| pointers[other] == pointers[lane]);
    access.parts.iter().all(|&(leaf, reg)| {
        let there = neighbour.map_or_else(
            || {
                leaf.scalar
                    .read(memory.peek(Pointer(pointers[lane] + leaf.offset)))
            },
            |other| at.warp.registers.get(reg, other),
        );
        there == at.warp.registers.get(reg, lane)
    })
}

/// The lanes whose compare-and-swap will find another value, and so only read.
fn failing_swaps(at: &WarpEvent, pointers: &[u64], memory: &MemoryView) -> Mask {
    let Op::Atomic(atomic) = at.op else { return 0 };
    let Some(expected) = atomic.expected else {
        return 0;
    };
    lanes(at.mask).fold(0, |failing, lane| {
        let last_writer = lanes(at.mask & !failing & first_lanes(lane))
            .filter(|&other| pointers[other] == pointers[lane])
            .last();
        let there = last_writer.map_or_else(
            || atomic.scalar.read(memory.peek(Pointer(pointers[lane]))),
            |other| at.warp.registers.get(atomic.operand, other),
        );
        failing | Mask::from(there != at.warp.registers.get(expected, lane)) << lane
    })
}
