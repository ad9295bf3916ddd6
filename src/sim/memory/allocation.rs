//! The pieces of memory that a kernel can point into, and sets of them.

use super::pointer::AllocationId;
use crate::gpu::BufferId;
use crate::lang::token::Name;

/// A buffer, a string, or a variable that lives in memory.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub name: Name,
    pub backing: Backing,
    pub bytes: u64,
    /// The size of one element, or `None` if it is not an array.
    pub element_bytes: Option<u64>,
    pub sized_by: Option<LaunchSize>,
    /// It is in constant memory, which has a cache of its own.
    pub is_constant: bool,
}

/// Where an allocation's bytes are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backing {
    Buffer(BufferId),
    /// In the launch's string literal with this index.
    Text(usize),
    /// From this offset in the block's shared memory.
    Shared(usize),
    /// From this offset in each thread's private memory.
    Private(usize),
}

/// The part of a launch that gives a shared array its size, where the source does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchSize {
    /// The OpenCL local argument with this index.
    LocalArgument(usize),
    DynamicShared,
}

impl Allocation {
    /// Names the element that holds a byte, as in `tile[3]`. What is not an array has only its name.
    pub fn name_at(&self, offset: i64) -> String {
        let Some(element_bytes) = self.element_bytes else {
            return self.name.to_string();
        };
        let index = offset.div_euclid(element_bytes as i64);
        format!("{}[{index}]", self.name)
    }
}

/// A set of allocations, as one bit for each.
///
/// All allocations from the 64th on share the last bit, so a set may hold more than was put in it, but never less.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AllocationSet(u64);

impl AllocationSet {
    pub const ALL: AllocationSet = AllocationSet(u64::MAX);

    const LAST_BIT: usize = u64::BITS as usize - 1;

    #[inline]
    pub fn of(allocation: AllocationId) -> AllocationSet {
        AllocationSet(1 << allocation.min(Self::LAST_BIT))
    }

    #[inline]
    pub fn contains(self, allocation: AllocationId) -> bool {
        self.overlaps(AllocationSet::of(allocation))
    }

    #[inline]
    pub fn overlaps(self, other: AllocationSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn union(self, other: AllocationSet) -> AllocationSet {
        AllocationSet(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_before_the_start_is_in_element_minus_one() {
        let tile = Allocation {
            name: "tile".into(),
            backing: Backing::Shared(0),
            bytes: 64,
            element_bytes: Some(4),
            sized_by: None,
            is_constant: false,
        };
        assert_eq!(tile.name_at(13), "tile[3]");
        assert_eq!(tile.name_at(-1), "tile[-1]");
    }

    #[test]
    fn a_set_is_exact_for_early_allocations_and_generous_for_late_ones() {
        let set = AllocationSet::of(2).union(AllocationSet::of(70));
        assert!(set.contains(2));
        assert!(!set.contains(62));
        assert!(set.contains(70));
        assert!(set.contains(200));
    }
}
