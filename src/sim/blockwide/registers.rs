//! A block's registers: a row of lanes for each warp, or one row for all where the register is uniform.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::threads::ThreadSet;
use crate::ir::optimize::{FlowGraph, RegisterUse};
use crate::ir::{Op, Reg};
use crate::sim::execution::code::routine::RoutineMaker;
use crate::sim::execution::code::semantics;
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
        *rows += if is_uniform { 1 } else { self.warps | 1 };
        slot
    }

    pub fn slot(&self, reg: Reg) -> Slot {
        self.slots[&reg]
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
}

impl ForBlock<'_> {
    /// `values` gives a warp's results.
    #[inline(always)]
    fn for_each_warp<Out: LaneBits>(
        &self,
        dst: Reg,
        values: impl Fn(&BlockRegisters, usize) -> PerLane<Out> + Send + Sync + 'static,
    ) -> BlockRoutine {
        let target = self.slots.target(dst, self.spares_idle_threads);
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
        let a = self.slots.slot(a);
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
        let [a, b] = operands.map(|reg| self.slots.slot(reg));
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
        let [a, b, c] = operands.map(|reg| self.slots.slot(reg));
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
        let target = self.slots.target(dst, self.spares_idle_threads);
        if let Op::Math {
            function,
            scalar,
            arguments,
            ..
        } = op
        {
            let [x, y, z] = arguments.map(|reg| self.slots.slot(reg));
            return for_each_thread(target, move |registers, warp, lane| {
                let get = |slot| registers.get(slot, warp, lane);
                function.apply(scalar, [get(x), get(y), get(z)])
            });
        }
        let operands = op.reads().into_iter();
        let operands: Vec<(Reg, Slot)> = operands.map(|reg| (reg, self.slots.slot(reg))).collect();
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
