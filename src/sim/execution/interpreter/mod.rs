//! The interpreter, which runs one warp for one turn.
//!
//! This file holds its state. [`dispatch`] is its main loop, and says what each kind of instruction does, with the help
//! of [`load_store`], [`atomic`], [`collective`], [`query`] and [`print`]. Every access first goes through [`locate`],
//! and most then move their values with [`gather`]. The [`fast_path`] is an inner loop for the commonest work.
//!
//! Most methods are compiled twice. `FAST` promises that there is no observer, that the warp is one chunk of lanes,
//! and that its quantum is [`Quantum::Warp`]. Without it nothing is assumed.

mod atomic;
mod collective;
mod dispatch;
mod fast_path;
pub mod gather;
mod load_store;
mod locate;
mod print;
mod query;

use super::observer::{Observer, WarpEvent};
use super::prepared::PreparedLaunch;
use super::printf::PrintfBuffer;
use super::stop::ThreadPosition;
use crate::ir::Pc;
use crate::sim::memory::view::MemoryView;
use crate::sim::state::path::Direction;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;
use crate::trace::{Mask, Totals};
pub use atomic::atomic_result;
pub use collective::{Meeting, collective_at, named_lanes};
pub use dispatch::switch_target;
pub use locate::LaneAddresses;
pub use query::WarpPlace;

/// How much a warp does in a turn, before the schedule chooses again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantum {
    /// All that it can, taking its paths in this direction.
    Warp(Direction),
    /// One path, up to and including its next access to memory.
    Access,
    /// One path, through this many statements and up to the start of the next.
    Statements(u64),
    /// One lane, which waits for no other where paths reconverge.
    Lane(usize),
    Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnEnd {
    /// The warp has had its quantum, or cannot go on.
    Yielded,
    /// The warp could go on, but has run for long enough.
    Preempted,
}

/// All that one turn may read or change. Most of it is borrowed from the warp's block.
pub struct Interpreter<'a> {
    pub launch: &'a PreparedLaunch<'a>,
    pub memory: MemoryView<'a>,
    /// Counts the changes to shared and global memory, which polling loops wait for.
    pub memory_changes: &'a mut u64,
    pub output: &'a mut PrintfBuffer,
    pub observer: Option<&'a mut dyn Observer>,
    pub addresses: &'a mut LaneAddresses,

    pub block_index: u64,
    pub block_slot: usize,
    pub block_coordinates: [u32; 3],
    /// What the block has done so far.
    pub totals: &'a mut Totals,
    /// What the block's slow instructions have counted towards the step limit, beyond one step each.
    pub extra_steps: &'a mut u64,

    pub warp: &'a mut Warp,
    /// The warps that the schedule would run next, each as the one before stops. Going straight on to them saves
    /// time. There are none where the schedule might choose otherwise.
    pub next_warps: std::slice::IterMut<'a, Warp>,
}

/// What an observer is told of.
#[derive(Clone, Copy)]
enum Announcement<'a> {
    Before,
    After,
    Access,
    /// With the place of each lane's call.
    Collective(&'a [Pc; MAX_WARP_LANES]),
}

impl Interpreter<'_> {
    /// Tells the observer, if there is one, about the lanes of `mask` at `pc`.
    #[inline(always)]
    fn announce(&mut self, announcement: Announcement, pc: Pc, mask: Mask) {
        let Some(observer) = &mut self.observer else {
            return;
        };
        let at = WarpEvent {
            block: self.block_index,
            slot: self.block_slot,
            statements: self.totals.statements,
            warp: self.warp,
            pc,
            op: &self.launch.kernel.ops[pc as usize],
            mask,
        };
        match announcement {
            Announcement::Before => observer.before(at),
            Announcement::After => observer.after(at),
            Announcement::Access => observer.access(at, self.addresses.pointers(), &self.memory),
            Announcement::Collective(pcs) => observer.collective(at, pcs),
        }
    }

    fn position(&self, pc: Pc, lane: usize) -> ThreadPosition {
        ThreadPosition {
            block: self.block_index,
            warp: self.warp.index,
            lane: lane as u32,
            pc,
            statements: self.totals.statements,
        }
    }
}
