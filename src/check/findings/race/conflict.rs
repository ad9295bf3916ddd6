//! Two accesses to one place that nothing orders.

use crate::ir::Pc;
use crate::sim::{Pointer, ThreadPosition};

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    /// The access that came first in this run. Its count of statements is not known.
    pub first: ThreadPosition,
    pub second: ThreadPosition,
    pub pointer: Pointer,
    /// Both write the same value, so their order does not matter.
    pub is_benign: bool,
    /// A barrier between the two whose flags do not fence their memory.
    pub unfenced_barrier: Option<Pc>,
}

/// The widest boundary that lies between two threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separation {
    Lanes,
    Warps,
    Blocks,
}

impl Separation {
    pub fn between(one: ThreadPosition, other: ThreadPosition) -> Separation {
        if one.block != other.block {
            Separation::Blocks
        } else if one.warp != other.warp {
            Separation::Warps
        } else {
            Separation::Lanes
        }
    }
}

impl Conflict {
    pub fn separation(&self) -> Separation {
        Separation::between(self.first, self.second)
    }

    pub fn instructions(&self) -> [Pc; 2] {
        [self.first.pc, self.second.pc]
    }

    /// Whichever of its two instructions stands first in the kernel.
    pub fn lower_pc(&self) -> Pc {
        self.first.pc.min(self.second.pc)
    }

    pub fn upper_pc(&self) -> Pc {
        self.first.pc.max(self.second.pc)
    }

    /// Whether it makes the better example: one that does harm, and then one whose threads are farther apart, since
    /// the fix for those covers the nearer ones too.
    pub fn is_worse_than(&self, other: &Conflict) -> bool {
        if self.is_benign != other.is_benign {
            return other.is_benign;
        }
        self.separation() > other.separation()
    }
}
