//! Works out, before a launch runs, which allocations each access can reach.

use std::collections::HashMap;

use crate::ir::{Kernel, Op, Pc, Reg};
use crate::lang::scalar::Scalar;
use crate::sim::memory::layout::{Backing, MemoryLayout, Pointer};

/// A set of allocations. The last bit stands for all from the 64th on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AllocationSet(u64);

impl AllocationSet {
    const ANY: AllocationSet = AllocationSet(u64::MAX);

    fn of(allocation: usize) -> AllocationSet {
        AllocationSet(1 << allocation.min(63))
    }

    pub fn contains(self, allocation: usize) -> bool {
        self.0 & AllocationSet::of(allocation).0 != 0
    }

    pub fn overlaps(self, other: AllocationSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn union(self, other: AllocationSet) -> AllocationSet {
        AllocationSet(self.0 | other.0)
    }
}

/// For each instruction. The order of instructions is ignored, so it may say too much but never too little.
pub fn of_accesses(kernel: &Kernel, layout: &MemoryLayout) -> Vec<AllocationSet> {
    let pointed_to = layout
        .fixed
        .iter()
        .map(|&(reg, bits)| (reg, Pointer(bits).allocation()));
    let mut registers: HashMap<Reg, AllocationSet> = pointed_to
        .filter(|&(reg, allocation)| reg.is_wide() && allocation < layout.allocations.len())
        .map(|(reg, allocation)| (reg, AllocationSet::of(allocation)))
        .collect();
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for op in &kernel.ops {
            let held = |reg: Reg| registers.get(&reg).copied().unwrap_or_default();
            let reach = match *op {
                Op::Move { src, .. } => held(src),
                Op::Select { yes, no, .. } => held(yes).union(held(no)),
                Op::Address { ref address, .. } => held(address.base),
                Op::Binary {
                    scalar: Scalar::F64,
                    ..
                }
                | Op::Convert {
                    to: Scalar::F64, ..
                } => continue,
                // A pointer can be made from any 64-bit integer.
                _ => AllocationSet::ANY,
            };
            for reg in op.writes().into_iter().filter(|reg| reg.is_wide()) {
                let known = registers.entry(reg).or_default();
                grew |= known.union(reach) != *known;
                *known = known.union(reach);
            }
        }
    }
    let reach = |op: &Op| {
        op.access()
            .map(|(address, _)| registers.get(&address.base).copied().unwrap_or_default())
    };
    kernel
        .ops
        .iter()
        .map(|op| reach(op).unwrap_or_default())
        .collect()
}

impl MemoryLayout {
    /// PTX's name for the memory that the access at `pc` reaches, or nothing if it may be of several kinds.
    pub fn space(&self, pc: Pc) -> &'static str {
        let reached = self
            .allocations
            .iter()
            .enumerate()
            .filter(|(index, _)| self.reach[pc as usize].contains(*index));
        let mut names = reached.map(|(_, allocation)| match allocation.backing {
            Backing::Shared(_) => ".shared",
            Backing::Private(_) => ".local",
            _ => ".global",
        });
        names
            .next()
            .filter(|first| names.all(|name| name == *first))
            .unwrap_or("")
    }

    /// All that the instructions which pass `test` can reach.
    pub fn reached_by(&self, kernel: &Kernel, test: impl Fn(&Op) -> bool) -> AllocationSet {
        kernel
            .ops
            .iter()
            .zip(&self.reach)
            .filter(|(op, _)| test(op))
            .fold(AllocationSet::default(), |all, (_, each)| all.union(*each))
    }
}
