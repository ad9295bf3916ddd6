//! Holds each access against the earlier ones in shadow memory, and keeps the pairs that nothing orders.

use std::collections::{BTreeMap, TryReserveError};

use super::access::{AccessTable, WarpAccess, is_block_atomic};
use super::clock::{BlockClock, Epoch, FenceSpace, FencedSpaces, Time, WarpBarrier};
use super::conflict::{Conflict, Separation};
use super::fault::Race;
use super::happens_before::HappensBefore;
use super::shadow::{Remembered, ShadowMemory, ShadowWord, WordLayout};
use crate::check::detector::{Detector, paths_at_barriers};
use crate::check::taint::Taint;
use crate::ir::{Op, Pc, Reg};
use crate::lang::builtins::{FenceScope, WarpOp};
use crate::sim::{
    Backing, LaunchContext, MemoryView, Pointer, ThreadPosition, Warp, WarpEvent, named_lanes,
    with_vectors,
};
use crate::trace::{AccessKind, Mask, has_lane, lanes, lowest_lane};

const ACCESS_KINDS: [AccessKind; 3] = [AccessKind::Load, AccessKind::Store, AccessKind::Atomic];

pub struct RaceDetector<'a> {
    context: &'a LaunchContext,
    accesses: AccessTable,
    has_block_atomics: bool,
    /// Of the reads that a cell has no room for, those that something in this kernel could leave unordered alone.
    kept_readers: KeptReaders,
    word_layout: WordLayout,
    /// By allocation. `None` for what cannot race: private memory, and buffers that the launch never writes.
    spaces: Vec<Option<FenceSpace>>,
    /// By allocation.
    global_shadows: Vec<ShadowMemory>,
    /// By slot.
    blocks: Vec<ShadowBlock>,
    happens_before: HappensBefore,
    /// The worst for each pair of instructions, the lower one first.
    conflicts: BTreeMap<(Pc, Pc), Conflict>,
    /// There was no memory for the shadow, or no room in its words.
    has_given_up: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KeptReaders {
    /// A barrier orders all of a block's readers at once.
    None,
    /// Warp barriers and named barriers order some threads of a block.
    OfOwnBlock,
    /// Fences can order any threads.
    All,
}

impl KeptReaders {
    fn needed_for(op: &Op) -> KeptReaders {
        match op {
            Op::Fence(..) => KeptReaders::All,
            Op::Collective(call) if call.op == WarpOp::Sync => KeptReaders::OfOwnBlock,
            Op::Barrier(barrier) if barrier.named.is_some() => KeptReaders::OfOwnBlock,
            _ => KeptReaders::None,
        }
    }
}

/// What the detector keeps for a block while it runs.
#[derive(Default)]
struct ShadowBlock {
    clock: BlockClock,
    /// By allocation.
    shared_shadows: Vec<ShadowMemory>,
    /// The last barrier that it passed, whatever that fenced.
    last_barrier: Option<PassedBarrier>,
}

#[derive(Clone, Copy)]
struct PassedBarrier {
    pc: Pc,
    time: Time,
}

/// An access that shadow memory remembers.
#[derive(Clone, Copy)]
struct EarlierAccess {
    epoch: Epoch,
    pc: Pc,
    kind: AccessKind,
}

impl<'a> Detector<'a> for RaceDetector<'a> {
    type Found = Race;

    fn new(context: &'a LaunchContext) -> Self {
        let accesses = AccessTable::new(context);
        let needs = context.kernel.ops.iter().map(KeptReaders::needed_for);
        RaceDetector {
            context,
            kept_readers: needs.fold(KeptReaders::None, Ord::max),
            has_block_atomics: context.kernel.ops.iter().any(is_block_atomic),
            word_layout: WordLayout::new(accesses.count(), context.shape().grid.count()),
            accesses,
            spaces: racing_spaces(context),
            global_shadows: vec![ShadowMemory::default(); context.layout.allocations.len()],
            blocks: Vec::new(),
            happens_before: HappensBefore::default(),
            conflicts: BTreeMap::new(),
            has_given_up: false,
        }
    }

    fn block_started(&mut self, index: u64, slot: usize, warps: &[Warp]) {
        if slot >= self.blocks.len() {
            self.blocks.resize_with(slot + 1, ShadowBlock::default);
        }
        let block = &mut self.blocks[slot];
        block.clock = BlockClock::new(index, warps.len(), self.context.arch.warp_size);
        block.last_barrier = None;
        let shadows = &mut block.shared_shadows;
        shadows.resize_with(self.spaces.len(), ShadowMemory::default);
        for shadow in shadows {
            shadow.clear();
        }
    }

    #[inline(always)]
    fn before(&mut self, at: &WarpEvent, _: &Taint) {
        if let Op::Fence(scope, flags) = *at.op {
            self.pass_fence(at, scope, flags);
        }
    }

    fn access(&mut self, at: &WarpEvent, pointers: &[u64], memory: &MemoryView, _: &Taint) {
        let Some(instruction) = self.accesses.at(at.pc) else {
            return;
        };
        let now = self.blocks[at.slot].clock.now;
        self.has_given_up |= !self.word_layout.has_room_for(at.block, now);
        if self.has_given_up {
            return;
        }
        // The lanes nearly always share one allocation, so that this loop runs once.
        let mut rest = at.mask;
        while rest != 0 {
            let allocation = Pointer(pointers[lowest_lane(rest)]).allocation();
            let mask = rest & self.lanes_pointing_into(allocation, pointers);
            rest &= !mask;
            if let Some(space) = self.spaces[allocation] {
                let access = WarpAccess {
                    at: WarpEvent { mask, ..*at },
                    instruction,
                    allocation,
                    space,
                    pointers,
                    memory,
                };
                if self.access_allocation(&access).is_err() {
                    // The rest of the run needs some of that memory back.
                    self.global_shadows.clear();
                    self.has_given_up = true;
                    return;
                }
            }
        }
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        // Threads at different barriers are ordered only in the spaces that all those barriers fence.
        let mut flags = u64::MAX;
        let mut pc = 0;
        for (warp, path) in paths_at_barriers(warps) {
            if let Op::Barrier(barrier) = &self.context.kernel.ops[path.pc as usize] {
                flags &= warp.registers.get(barrier.flags, lowest_lane(path.mask));
                pc = path.pc;
            }
        }
        let block = &mut self.blocks[slot];
        block.clock.pass_barrier(FencedSpaces::from_flags(flags));
        let time = block.clock.now;
        block.last_barrier = Some(PassedBarrier { pc, time });
    }

    fn named_barrier(&mut self, slot: usize, warp: u32, id: usize, released: Option<&[u32]>) {
        self.blocks[slot]
            .clock
            .reach_named_barrier(warp, id, released);
    }

    fn collective(&mut self, at: &WarpEvent, _: &[Pc; 64]) {
        let Op::Collective(call) = at.op else { return };
        if call.op != WarpOp::Sync {
            return;
        }
        let first = lowest_lane(at.mask);
        let flags = at.warp.registers.get(call.value, first);
        self.blocks[at.slot].clock.pass_warp_barrier(&WarpBarrier {
            warp: at.warp.index,
            callers: at.mask,
            exited: named_lanes(call, at.warp, first, at.mask) & !at.warp.live,
            present: at.warp.present,
            spaces: FencedSpaces::from_flags(flags),
        });
    }

    fn has_found_error(&self) -> bool {
        self.conflicts.values().any(|conflict| !conflict.is_benign)
    }

    fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    fn finish(self) -> Vec<Race> {
        Race::gather(self.context, self.conflicts.into_values())
    }
}

/// The space of each allocation in which threads can race.
fn racing_spaces(context: &LaunchContext) -> Vec<Option<FenceSpace>> {
    let layout = &context.layout;
    let writes = |op: &Op| matches!(op, Op::Store(_) | Op::Atomic(_));
    let written = layout.reached_by(&context.kernel, writes);
    let allocations = layout.allocations.iter().enumerate();
    let spaces = allocations.map(|(index, allocation)| match allocation.backing {
        Backing::Shared(_) => Some(FenceSpace::Shared),
        Backing::Buffer(_) if written.contains(index) => Some(FenceSpace::Global),
        _ => None,
    });
    spaces.collect()
}

impl RaceDetector<'_> {
    fn pass_fence(&mut self, at: &WarpEvent, scope: FenceScope, flags: Reg) {
        let flags = at.warp.registers.get(flags, lowest_lane(at.mask));
        let spaces = FencedSpaces::from_flags(flags);
        let clock = &mut self.blocks[at.slot].clock;
        self.happens_before
            .fence(clock, at.warp.index, at.mask, scope, spaces);
    }

    /// Looks at idle lanes too, so that the loop has no branch and becomes vector instructions.
    #[inline(always)]
    fn lanes_pointing_into(&self, allocation: usize, pointers: &[u64]) -> Mask {
        let warp_size = self.context.arch.warp_size as usize;
        let mut mask = 0;
        for (lane, &pointer) in pointers.iter().take(warp_size).enumerate() {
            mask |= Mask::from(Pointer(pointer).allocation() == allocation) << lane;
        }
        mask
    }

    #[inline(always)]
    fn thread_in(&self, at: &WarpEvent, lane: usize) -> u32 {
        at.warp.index * self.context.arch.warp_size + lane as u32
    }

    #[inline(always)]
    fn shadow_mut(&mut self, access: &WarpAccess) -> &mut ShadowMemory {
        match access.space {
            FenceSpace::Shared => {
                &mut self.blocks[access.at.slot].shared_shadows[access.allocation]
            }
            FenceSpace::Global => &mut self.global_shadows[access.allocation],
        }
    }

    #[inline(always)]
    fn access_allocation(&mut self, access: &WarpAccess) -> Result<(), TryReserveError> {
        self.shadow_mut(access)
            .prepare(access.instruction.alignment)?;
        with_vectors(
            #[inline(always)]
            || self.check_and_record(access),
        )?;
        if self.happens_before.has_fences() {
            self.synchronise(access);
        }
        Ok(())
    }

    /// Whether accesses of the kind `earlier` can race with this one.
    #[inline(always)]
    fn can_conflict(&self, earlier: AccessKind, access: &WarpAccess) -> bool {
        match (earlier, access.instruction.kind) {
            (AccessKind::Load, AccessKind::Load) => false,
            (AccessKind::Atomic, AccessKind::Atomic) => {
                self.has_block_atomics && access.space == FenceSpace::Global
            }
            _ => true,
        }
    }

    /// The hot path: for each cell that a lane touches, it filters the earlier accesses and records this one.
    #[inline(always)]
    fn check_and_record(&mut self, access: &WarpAccess) -> Result<(), TryReserveError> {
        let at = &access.at;
        let instruction = access.instruction;
        let layout = self.word_layout;
        let clock = &self.blocks[at.slot].clock;
        let filter = layout.filter(at.block, clock.last_barrier[access.space]);
        let epoch_of_lane_0 = Epoch {
            block: at.block,
            thread: self.thread_in(at, 0),
            time: clock.now,
        };
        let word_of_lane_0 = layout.pack(epoch_of_lane_0, instruction.number);
        let failing_swaps = access.failing_swaps();
        let kept = match instruction.kind {
            AccessKind::Load => self.kept_readers,
            _ => KeptReaders::None,
        };
        let is_kept = |word: &ShadowWord| match kept {
            KeptReaders::None => false,
            KeptReaders::OfOwnBlock => filter.is_of_this_block(*word),
            KeptReaders::All => true,
        };

        let can_conflict = ACCESS_KINDS.map(|kind| self.can_conflict(kind, access));
        let mut shadow = self.shadow_mut(access);
        // Even the first access of a kind can race, among its own lanes.
        let is_used = |kind| kind == instruction.kind || !shadow[kind].is_unused();
        let needs_check = ACCESS_KINDS.map(|kind| can_conflict[kind as usize] && is_used(kind));
        let cell_shift = shadow.cell_shift();
        let cell_count = usize::from(instruction.bytes).div_ceil(1 << cell_shift);

        for lane in lanes(at.mask) {
            let word = word_of_lane_0 + lane as u64 * layout.thread_step();
            // A swap that fails is an atomic read: it races only with plain stores, and is not remembered.
            let only_reads = has_lane(failing_swaps, lane);
            let first_cell = access.pointer(lane).offset() as usize >> cell_shift;
            for cell in first_cell..first_cell + cell_count {
                for kind in ACCESS_KINDS {
                    if needs_check[kind as usize]
                        && (kind == AccessKind::Store || !only_reads)
                        && shadow[kind].may_race(cell, word, filter)
                    {
                        self.check_cell(access, lane, cell, kind);
                        shadow = self.shadow_mut(access);
                    }
                }
                if only_reads {
                    continue;
                }
                let history = &mut shadow[instruction.kind];
                if let Some(forgotten) = history.record(cell, word, filter)?.filter(is_kept) {
                    history.keep(cell, forgotten, filter)?;
                }
            }
        }
        Ok(())
    }

    /// The slow path: holds one lane's access against the accesses of `kind` that a cell remembers.
    #[inline(never)]
    fn check_cell(&mut self, access: &WarpAccess, lane: usize, cell: usize, kind: AccessKind) {
        // Whatever is ordered after a store is ordered after all that the store is, so that can be forgotten.
        let is_store = access.instruction.kind == AccessKind::Store;
        // An atomic's result tells of all the atomics before it, which is how the last block knows that it is the last.
        let latest = self.remembered(access, cell, kind, Remembered::Latest);
        let follows_all = latest.is_some_and(|latest| {
            self.is_atomic_with_result(latest.pc) && self.is_ordered(latest, access, lane)
        });
        for which in [Remembered::Latest, Remembered::Farthest] {
            let Some(earlier) = self.remembered(access, cell, kind, which) else {
                continue;
            };
            if !follows_all && !self.is_ordered(earlier, access, lane) {
                self.add_conflict(earlier, access, lane);
            } else if is_store {
                self.shadow_mut(access)[kind].forget(cell, which);
            }
        }
        for word in self.shadow_mut(access)[kind].others(cell, is_store) {
            if let Some(earlier) = self.unpack(word, kind)
                && !self.is_ordered(earlier, access, lane)
            {
                self.add_conflict(earlier, access, lane);
            }
        }
    }

    #[inline]
    fn remembered(
        &mut self,
        access: &WarpAccess,
        cell: usize,
        kind: AccessKind,
        which: Remembered,
    ) -> Option<EarlierAccess> {
        let word = self.shadow_mut(access)[kind].word(cell, which);
        self.unpack(word, kind)
    }

    #[inline]
    fn unpack(&self, word: ShadowWord, kind: AccessKind) -> Option<EarlierAccess> {
        let (epoch, number) = self.word_layout.unpack(word)?;
        let pc = self.accesses.pc_of(number);
        Some(EarlierAccess { epoch, pc, kind })
    }

    fn is_atomic_with_result(&self, pc: Pc) -> bool {
        matches!(&self.context.kernel.ops[pc as usize], Op::Atomic(atomic) if !atomic.dropped)
    }

    fn is_ordered(&self, earlier: EarlierAccess, access: &WarpAccess, lane: usize) -> bool {
        let clock = &self.blocks[access.at.slot].clock;
        let thread = self.thread_in(&access.at, lane);
        self.happens_before
            .orders(earlier.epoch, clock, thread, access.space)
    }

    /// Notes two accesses that nothing orders, unless they are atomic to each other.
    fn add_conflict(&mut self, earlier: EarlierAccess, access: &WarpAccess, lane: usize) {
        let warp_size = self.context.arch.warp_size;
        let first = ThreadPosition {
            block: earlier.epoch.block,
            warp: earlier.epoch.thread / warp_size,
            lane: earlier.epoch.thread % warp_size,
            pc: earlier.pc,
            statements: 0,
        };
        let second = access.at.place(lane);
        let is_same_block = Separation::between(first, second) != Separation::Blocks;
        if earlier.kind == AccessKind::Atomic && access.instruction.kind == AccessKind::Atomic {
            let earlier_op = &self.context.kernel.ops[earlier.pc as usize];
            let has_block_scope = is_block_atomic(earlier_op) || is_block_atomic(access.at.op);
            if is_same_block || !has_block_scope {
                return;
            }
        }
        let barrier_between = self.blocks[access.at.slot]
            .last_barrier
            .filter(|barrier| is_same_block && earlier.epoch.time < barrier.time);
        let conflict = Conflict {
            first,
            second,
            pointer: access.pointer(lane),
            is_benign: earlier.kind == AccessKind::Store && access.stores_same_value(lane),
            unfenced_barrier: barrier_between.map(|barrier| barrier.pc),
        };
        let instructions = (conflict.lower_pc(), conflict.upper_pc());
        let known = self.conflicts.entry(instructions).or_insert(conflict);
        if conflict.is_worse_than(known) {
            *known = conflict;
        }
    }

    /// Tells happens-before of the lanes that acquire or release with this access.
    fn synchronise(&mut self, access: &WarpAccess) {
        let sync = access.sync_lanes();
        for lane in lanes(sync.acquiring | sync.releasing) {
            let thread = self.thread_in(&access.at, lane);
            let pointer = access.pointer(lane);
            let clock = &mut self.blocks[access.at.slot].clock;
            if has_lane(sync.acquiring, lane) {
                self.happens_before
                    .acquire(clock, thread, pointer, access.space);
            }
            if has_lane(sync.releasing, lane) {
                self.happens_before
                    .release(clock, thread, pointer, access.space);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{TestKernel, facts};

    #[track_caller]
    fn example(kernel: TestKernel) -> Conflict {
        *facts!(Race, kernel).example()
    }

    #[test]
    fn the_example_is_the_pair_of_threads_farthest_apart() {
        let separation = |blocks, threads| {
            example(TestKernel::cuda("x[0] = b * 64 + t;").shape(blocks, threads)).separation()
        };
        assert_eq!(separation(1, 32), Separation::Lanes);
        assert_eq!(separation(1, 64), Separation::Warps);
        assert_eq!(separation(2, 64), Separation::Blocks);
    }

    #[test]
    fn reads_do_not_race_with_reads_nor_atomics_with_atomics() {
        let body = "atomicAdd(x, x[1]);";
        TestKernel::cuda(body).shape(2, 64).assert_clean();
    }

    #[test]
    fn a_reader_that_a_warp_barrier_leaves_out_is_found_among_any_number() {
        let leaving_out = |lane: u32| {
            TestKernel::cuda(&format!(
                "y[t] = x[0]; if (t != {lane}) __syncwarp(~(1ul << {lane})); if (t == 31) x[0] = 9;"
            ))
        };
        for lane in [0, 7, 15, 30] {
            assert_eq!(example(leaving_out(lane)).first.lane, lane);
        }
        leaving_out(32).assert_clean();
    }

    #[test]
    fn a_block_that_reads_outside_the_lock_is_found_among_those_inside() {
        let reading_late = |block: u32| {
            let body = format!(
                "while (atomicCAS(x, 0, 1)) {{}} __threadfence();
                if (b == 5) y[0] = 1; else if (b != {block}) y[b + 1] = y[0];
                __threadfence(); atomicExch(x, 0);
                if (b == {block}) y[b + 1] = y[0];"
            );
            TestKernel::cuda(&body).shape(6, 1)
        };
        for block in 0..5 {
            assert_eq!(example(reading_late(block)).first.block, u64::from(block));
        }
        reading_late(9).assert_clean();
    }

    #[test]
    fn a_named_barrier_orders_a_consumer_after_its_producer() {
        let consumer_calling = |function: &str| {
            let body = format!(
                "if (t < 32) {{ x[t] = t; __ws_barrier_arrive(1, 64); }}
                else {{ {function}(1, 64); y[t] = x[t - 32]; }}"
            );
            TestKernel::cuda(&body).shape(1, 64)
        };
        consumer_calling("__ws_barrier_sync").assert_clean();
        assert!(!example(consumer_calling("__ws_barrier_arrive")).is_benign);
    }

    #[test]
    fn stores_of_one_value_are_benign() {
        assert!(example(TestKernel::cuda("x[0] = 7;")).is_benign);
        assert!(!example(TestKernel::cuda("x[0] = t;")).is_benign);
    }

    #[test]
    fn accesses_of_different_widths_race_only_where_they_overlap() {
        let with_int_at = |index: u32| {
            TestKernel::cuda(&format!("if (t == 0) x[{index}] = 999; ((char*)x)[t] = t;"))
        };
        assert_eq!(example(with_int_at(7)).pointer.offset(), 28);
        with_int_at(8).assert_clean();
    }

    #[test]
    fn a_barrier_with_the_wrong_flag_is_named() {
        let with_flag = |flag: &str| {
            TestKernel::opencl(&format!("x[t] = t; barrier({flag}); y[t] = x[31 - t];"))
        };
        assert!(
            example(with_flag("CLK_LOCAL_MEM_FENCE"))
                .unfenced_barrier
                .is_some()
        );
        with_flag("CLK_GLOBAL_MEM_FENCE").assert_clean();
    }

    #[test]
    fn block_atomics_race_only_across_blocks() {
        let kernel = || TestKernel::cuda("atomicAdd_block(x, 1);");
        kernel().shape(1, 64).assert_clean();
        assert_eq!(
            example(kernel().shape(2, 1)).separation(),
            Separation::Blocks
        );
    }

    #[test]
    fn a_swap_that_fails_does_not_race_with_a_read() {
        let looking_for = |value: u32| {
            TestKernel::cuda(&format!(
                "if (t == 0) y[0] = x[0]; else atomicCAS(x, {value}, 1);"
            ))
        };
        looking_for(5).assert_clean();
        assert!(!example(looking_for(0)).is_benign);
    }

    #[test]
    fn a_lock_orders_what_it_guards_only_with_fences() {
        let with_fence = |fence: &str| {
            let body = format!(
                "while (atomicCAS(x, 0, 1)) {{}} {fence}; y[0] += 1; {fence}; atomicExch(x, 0);"
            );
            TestKernel::cuda(&body).shape(3, 1)
        };
        with_fence("__threadfence()").assert_clean();
        assert_eq!(example(with_fence("")).separation(), Separation::Blocks);
    }
}
