//! A block's registers: 32 lanes for each warp, or 32 for all where the register is uniform.
//!
//! A register that is affine along each half of a warp also has a *compact* form: the first lane of each warp's low
//! half, and then of each high half. It is computed in that form, and expanded only if something needs its lanes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::threads::{PerWarp, ThreadSet};
use crate::ir::optimize::{FlowGraph, RegisterUse};
use crate::ir::{Op, Reg};
use crate::sim::execution::code::routine::RoutineMaker;
use crate::sim::execution::code::semantics;
use crate::sim::execution::interpreter::gather::{
    HALVES, HalfChunk, blend_half, each_half_lane, halves_mut,
};
use crate::sim::execution::simd::{Routine, vector_routine};
use crate::sim::state::registers::{
    CHUNK_LANES, ChunkMask, LaneBits, PerLane, RegisterChunk, chunk_lanes, each_lane, write_lanes,
};

/// Where a register's rows are.
#[derive(Clone, Copy)]
pub struct Slot {
    first_row: usize,
    /// All ones, or 0 for a uniform register. A warp's row is found with it, and with no branch.
    warp_bits: usize,
    pub is_wide: bool,
}

impl Slot {
    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.warp_bits == 0
    }

    #[inline(always)]
    fn row(self, warp: usize) -> usize {
        self.first_row + (warp & self.warp_bits)
    }
}

/// A register that is being written.
#[derive(Clone, Copy)]
pub struct Target {
    pub slot: Slot,
    /// All ones if no idle thread will read the register, so that whole rows can be written.
    spare_lanes: ChunkMask,
}

/// Fills in the lanes of a register from its compact form.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub compact: Slot,
    pub stride: u32,
    pub lanes: Slot,
}

pub struct BlockRegisters(RegisterChunk);

impl BlockRegisters {
    pub fn new(slots: &SlotTable) -> BlockRegisters {
        BlockRegisters(RegisterChunk::new(slots.rows))
    }

    /// A warp's lanes of a register, whose width `T` must match.
    #[inline(always)]
    pub fn read<T: LaneBits>(&self, slot: Slot, warp: usize) -> &PerLane<T> {
        T::row(&self.0, slot.row(warp))
    }

    #[inline(always)]
    pub fn write<T: LaneBits>(
        &mut self,
        target: Target,
        warp: usize,
        mask: ChunkMask,
        values: PerLane<T>,
    ) {
        let row = T::row_mut(&mut self.0, target.slot.row(warp));
        write_lanes(row, mask | target.spare_lanes, values);
    }

    /// `mask` has a bit for each lane of the half.
    #[inline(always)]
    pub fn write_half(
        &mut self,
        target: Target,
        warp: usize,
        half: usize,
        mask: ChunkMask,
        values: HalfChunk<u32>,
    ) {
        let lanes = &mut halves_mut(u32::row_mut(&mut self.0, target.slot.row(warp)))[half];
        *lanes = blend_half(mask | target.spare_lanes, values, *lanes);
    }

    /// Writes the active threads' bits of a [predicate](super::predicates).
    #[inline(always)]
    pub fn write_masks(&mut self, compact: Slot, active: &ThreadSet, masks: PerWarp<ChunkMask>) {
        let row = u32::row_mut(&mut self.0, compact.row(0));
        *row = each_lane(|warp| masks[warp] & active.mask(warp) | row[warp] & !active.mask(warp));
    }

    #[inline(always)]
    pub fn expand(&mut self, expansion: Expansion, active: &ThreadSet) {
        if expansion.lanes.is_wide {
            self.expand_as::<u64>(expansion, active, |first, _| first);
            return;
        }
        let distances = each_half_lane(|lane| expansion.stride.wrapping_mul(lane as u32));
        self.expand_as::<u32>(expansion, active, |first, lane| {
            first.wrapping_add(distances[lane])
        });
    }

    /// `value` takes what the first lane of a half holds, and a lane of that half.
    #[inline(always)]
    fn expand_as<T: LaneBits>(
        &mut self,
        expansion: Expansion,
        active: &ThreadSet,
        value: impl Fn(T, usize) -> T,
    ) {
        let lows = *self.read::<T>(expansion.compact, 0);
        let highs = *self.read::<T>(expansion.compact, 1);
        for (warp, _) in active.warps() {
            let lanes = halves_mut(T::row_mut(&mut self.0, expansion.lanes.row(warp)));
            lanes[0] = each_half_lane(|lane| value(lows[warp], lane));
            lanes[1] = each_half_lane(|lane| value(highs[warp], lane));
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot, warp: usize, lane: usize) -> u64 {
        if slot.is_wide {
            self.read::<u64>(slot, warp)[lane]
        } else {
            self.read::<u32>(slot, warp)[lane].into()
        }
    }

    /// Writes a register of either width.
    #[inline(always)]
    pub fn set(&mut self, target: Target, warp: usize, mask: ChunkMask, values: PerLane<u64>) {
        if target.slot.is_wide {
            self.write(target, warp, mask, values);
        } else {
            self.write(target, warp, mask, each_lane(|lane| values[lane] as u32));
        }
    }
}

/// The slot of every register. Those that are never needed at the same time share one, which keeps a block in cache.
pub struct SlotTable {
    slots: FxHashMap<Reg, Slot>,
    /// How many narrow and wide rows they take.
    rows: [u32; 2],
    warps: u32,
}

impl SlotTable {
    /// A linear scan, for blocks of this many warps.
    pub fn new(graph: &FlowGraph, usage: &RegisterUse, warps: u32) -> SlotTable {
        let mut table = SlotTable {
            slots: FxHashMap::default(),
            rows: [0; 2],
            warps,
        };
        for &(reg, _) in &graph.fixed {
            let slot = table.new_slot(reg, true);
            table.slots.insert(reg, slot);
        }
        let mut lifetimes = Vec::from_iter(usage.lifetimes(graph));
        lifetimes.sort_unstable_by_key(|(reg, lifetime)| (lifetime.start, *reg));
        // For each kind of slot, the registers that hold one, and when they give it up.
        let mut holders: FxHashMap<_, BinaryHeap<Reverse<(usize, Reg)>>> = FxHashMap::default();
        for (reg, lifetime) in lifetimes {
            let is_uniform = usage.is_uniform(reg);
            let holders = holders.entry((reg.width(), is_uniform)).or_default();
            let slot = match holders.peek() {
                Some(&Reverse((end, holder))) if end <= lifetime.start => {
                    holders.pop();
                    table.slot(holder)
                }
                _ => table.new_slot(reg, is_uniform),
            };
            holders.push(Reverse((lifetime.end, reg)));
            table.slots.insert(reg, slot);
        }
        table
    }

    fn new_slot(&mut self, reg: Reg, is_uniform: bool) -> Slot {
        let rows = &mut self.rows[reg.width() as usize];
        let slot = Slot {
            first_row: *rows as usize,
            warp_bits: if is_uniform { 0 } else { usize::MAX },
            is_wide: reg.is_wide(),
        };
        // An odd number of rows keeps one warp's registers from all falling into the same sets of the cache.
        *rows += if is_uniform {
            1
        } else {
            (self.warps + HALVES as u32) | 1
        };
        slot
    }

    pub fn slot(&self, reg: Reg) -> Slot {
        self.slots[&reg]
    }

    /// The compact form, which stands after the lanes. A uniform register serves as its own.
    pub fn compact(&self, reg: Reg) -> Slot {
        let mut slot = self.slot(reg);
        if !slot.is_uniform() {
            slot.first_row += self.warps as usize;
        }
        slot
    }

    pub fn compact_target(&self, reg: Reg) -> Target {
        Target {
            slot: self.compact(reg),
            spare_lanes: ChunkMask::MAX,
        }
    }

    pub fn target(&self, reg: Reg, spares_idle_threads: bool) -> Target {
        Target {
            slot: self.slot(reg),
            spare_lanes: if spares_idle_threads {
                0
            } else {
                ChunkMask::MAX
            },
        }
    }
}

pub type BlockRoutine = Routine<BlockRegisters, ThreadSet>;

/// Makes the routine of one instruction, for a whole block. One that writes a uniform register is run for one warp.
pub struct ForBlock<'a> {
    pub slots: &'a SlotTable,
    pub spares_idle_threads: bool,
    /// It works on compact forms, whose two halves it takes for two warps.
    pub is_compact: bool,
}

impl ForBlock<'_> {
    fn slot(&self, reg: Reg) -> Slot {
        if self.is_compact {
            return self.slots.compact(reg);
        }
        self.slots.slot(reg)
    }

    fn target(&self, reg: Reg) -> Target {
        if self.is_compact {
            return self.slots.compact_target(reg);
        }
        self.slots.target(reg, self.spares_idle_threads)
    }

    /// `values` gives a warp's results.
    #[inline(always)]
    fn for_each_warp<Out: LaneBits>(
        &self,
        dst: Reg,
        values: impl Fn(&BlockRegisters, usize) -> PerLane<Out> + Send + Sync + 'static,
    ) -> BlockRoutine {
        let target = self.target(dst);
        vector_routine(
            #[inline(always)]
            move |registers: &mut BlockRegisters, active: &ThreadSet| {
                for (warp, mask) in active.warps() {
                    registers.write(target, warp, mask, values(registers, warp));
                }
            },
        )
    }
}

impl RoutineMaker for ForBlock<'_> {
    type Routine = BlockRoutine;

    fn map_one<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        a: Reg,
        rule: impl Fn(u64) -> u64 + Send + Sync + 'static,
    ) -> BlockRoutine {
        let a = self.slot(a);
        self.for_each_warp(
            dst,
            #[inline(always)]
            move |registers, warp| {
                let a = registers.read::<A>(a, warp);
                each_lane(|lane| Out::truncate(rule(a[lane].into())))
            },
        )
    }

    fn map_two<A: LaneBits, B: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        operands: [Reg; 2],
        rule: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
    ) -> BlockRoutine {
        let [a, b] = operands.map(|reg| self.slot(reg));
        self.for_each_warp(
            dst,
            #[inline(always)]
            move |registers, warp| {
                let a = registers.read::<A>(a, warp);
                let b = registers.read::<B>(b, warp);
                each_lane(|lane| Out::truncate(rule(a[lane].into(), b[lane].into())))
            },
        )
    }

    fn map_three<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        operands: [Reg; 3],
        rule: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> BlockRoutine {
        let [a, b, c] = operands.map(|reg| self.slot(reg));
        self.for_each_warp(
            dst,
            #[inline(always)]
            move |registers, warp| {
                let a = registers.read::<A>(a, warp);
                let b = registers.read::<Out>(b, warp);
                let c = registers.read::<Out>(c, warp);
                each_lane(|lane| {
                    Out::truncate(rule(a[lane].into(), b[lane].into(), c[lane].into()))
                })
            },
        )
    }

    fn lane_by_lane(&self, op: Op, dst: Reg) -> BlockRoutine {
        let target = self.target(dst);
        if let Op::Math {
            function,
            scalar,
            arguments,
            ..
        } = op
        {
            let [x, y, z] = arguments.map(|reg| self.slot(reg));
            return for_each_thread(target, move |registers, warp, lane| {
                let get = |slot| registers.get(slot, warp, lane);
                function.apply(scalar, [get(x), get(y), get(z)])
            });
        }
        let operands = op.reads().into_iter();
        let operands: Vec<(Reg, Slot)> = operands.map(|reg| (reg, self.slot(reg))).collect();
        for_each_thread(target, move |registers, warp, lane| {
            semantics::compute(&op, |reg| {
                let found = operands.iter().find(|(operand, _)| *operand == reg);
                found.map_or(0, |&(_, slot)| registers.get(slot, warp, lane))
            })
        })
    }
}

/// `value` takes a warp and a lane.
fn for_each_thread(
    target: Target,
    value: impl Fn(&BlockRegisters, usize, usize) -> u64 + Send + Sync + 'static,
) -> BlockRoutine {
    Box::new(move |registers, active| {
        for (warp, mask) in active.warps() {
            let mut values = [0; CHUNK_LANES];
            if target.slot.is_uniform() {
                values = [value(registers, warp, 0); CHUNK_LANES];
            } else {
                for lane in chunk_lanes(mask) {
                    values[lane] = value(registers, warp, lane);
                }
            }
            registers.set(target, warp, mask, values);
        }
    })
}
