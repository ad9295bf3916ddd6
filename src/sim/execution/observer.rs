//! What the simulator announces. An observer can look at anything and change nothing.

use crate::ir::{Op, Pc};
use crate::sim::memory::view::MemoryView;
use crate::sim::scheduling::machine::ThreadPosition;
use crate::sim::state::warp::Warp;
use crate::trace::Mask;

/// Some lanes of a warp, at an instruction.
#[derive(Clone, Copy)]
pub struct WarpEvent<'a> {
    pub block: u64,
    /// Numbers the resident blocks from 0, and is used again when a block retires.
    pub slot: usize,
    /// How many statements the block has started.
    pub statements: u64,
    /// Its paths are all but this one.
    pub warp: &'a Warp,
    pub pc: Pc,
    pub op: &'a Op,
    pub mask: Mask,
}

impl WarpEvent<'_> {
    pub fn place(&self, lane: usize) -> ThreadPosition {
        ThreadPosition {
            block: self.block,
            warp: self.warp.index,
            lane: lane as u32,
            pc: self.pc,
            statements: self.statements,
        }
    }
}

#[allow(unused_variables)]
pub trait Observer {
    /// Whether to hear about this block. One that nobody watches runs at full speed.
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool;

    fn block_ended(&mut self, block: u64, slot: usize) {}

    /// Whether the run must go on past its deadline, because a block that was asked for has not ended.
    fn awaits_block(&self) -> bool {
        false
    }

    fn before(&mut self, at: WarpEvent) {}

    /// Follows an instruction that neither branches nor waits.
    fn after(&mut self, at: WarpEvent) {}

    /// A load, store or atomic is about to use these pointers, one for each lane. Those of active lanes are good.
    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {}

    /// A barrier is about to release every path that waits at one.
    fn barrier(&mut self, slot: usize, warps: &[Warp]) {}

    /// The lanes of `at` are about to complete a warp function together, each at its own place in `pcs`.
    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; 64]) {}
}

/// Several observers, each of which hears only about the blocks that it wants.
#[derive(Default)]
pub struct Observers<'a> {
    /// With, for each slot, whether it watches the block there.
    members: Vec<(&'a mut dyn Observer, Vec<bool>)>,
}

impl<'a> Observers<'a> {
    pub fn add(&mut self, observer: Option<&'a mut impl Observer>) {
        self.members
            .extend(observer.map(|observer| (observer as _, Vec::new())));
    }

    /// A lone member is spared the detour.
    pub fn observer(&mut self) -> Option<&mut dyn Observer> {
        match self.members.len() {
            0 => None,
            1 => Some(self.members[0].0),
            _ => Some(self),
        }
    }

    fn tell(&mut self, slot: usize, event: impl Fn(&mut dyn Observer)) {
        self.members
            .iter_mut()
            .filter(|(_, watches)| watches[slot])
            .for_each(|(observer, _)| event(*observer));
    }
}

impl Observer for Observers<'_> {
    fn block_started(&mut self, block: u64, slot: usize, warps: &[Warp]) -> bool {
        for (observer, watches) in &mut self.members {
            watches.resize(watches.len().max(slot + 1), false);
            watches[slot] = observer.block_started(block, slot, warps);
        }
        self.members.iter().any(|(_, watches)| watches[slot])
    }

    fn block_ended(&mut self, block: u64, slot: usize) {
        self.tell(slot, |observer| observer.block_ended(block, slot));
    }

    fn awaits_block(&self) -> bool {
        self.members
            .iter()
            .any(|(observer, _)| observer.awaits_block())
    }

    fn before(&mut self, at: WarpEvent) {
        self.tell(at.slot, |observer| observer.before(at));
    }

    fn after(&mut self, at: WarpEvent) {
        self.tell(at.slot, |observer| observer.after(at));
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        self.tell(at.slot, |observer| observer.access(at, pointers, memory));
    }

    fn barrier(&mut self, slot: usize, warps: &[Warp]) {
        self.tell(slot, |observer| observer.barrier(slot, warps));
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; 64]) {
        self.tell(at.slot, |observer| observer.collective(at, pcs));
    }
}
