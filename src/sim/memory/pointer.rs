//! A pointer that knows which allocation it points into, so that every access can be checked and named.

/// Numbers the allocations of a launch from 0. A buffer's allocation has the buffer's own id.
pub type AllocationId = usize;

/// The top 16 bits hold the allocation's id plus one, which leaves 0 for the null pointer. The rest hold an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer(pub u64);

impl Pointer {
    pub const NULL: Pointer = Pointer(0);

    const OFFSET_BITS: u32 = 48;
    const OFFSET_MASK: u64 = (1 << Self::OFFSET_BITS) - 1;
    /// Offset 0 lies half way up its bits, so that a pointer keeps its allocation when it goes below the start.
    const OFFSET_BIAS: u64 = 1 << (Self::OFFSET_BITS - 1);

    /// Points to the first byte of an allocation.
    #[inline(always)]
    pub fn to(allocation: AllocationId) -> Pointer {
        let tag = (allocation as u64 + 1) << Self::OFFSET_BITS;
        Pointer(tag | Self::OFFSET_BIAS)
    }

    #[inline(always)]
    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer(self.0.wrapping_add(bytes))
    }

    /// For a null or wild pointer, this is an id that the launch does not have.
    #[inline(always)]
    pub fn allocation(self) -> AllocationId {
        let tag = (self.0 >> Self::OFFSET_BITS) as usize;
        tag.wrapping_sub(1)
    }

    /// It has no tag, so it is null or one of a program's own addresses.
    #[inline(always)]
    pub fn is_address(self) -> bool {
        self.0 >> Self::OFFSET_BITS == 0
    }

    /// How many bytes it is from the start of its allocation.
    #[inline(always)]
    pub fn offset(self) -> i64 {
        (self.0 & Self::OFFSET_MASK) as i64 - Self::OFFSET_BIAS as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_keeps_its_allocation_far_past_either_end() {
        for offset in [0, 4, -4, 1 << 40, -(1 << 40)] {
            let pointer = Pointer::to(3).plus(offset as u64);
            assert_eq!(pointer.allocation(), 3);
            assert_eq!(pointer.offset(), offset);
        }
    }

    #[test]
    fn the_null_pointer_names_no_allocation() {
        assert_eq!(Pointer::NULL.allocation(), usize::MAX);
        assert_eq!(Pointer::NULL.plus(400).allocation(), usize::MAX);
    }
}
