//! The shadow state of one block: a tag for each lane of each register, and for each byte of its own memory.

use crate::ir::Reg;
use crate::sim::{Backing, LaunchContext, Warp};
use crate::trace::{Mask, has_lane};

/// Says whether a value is defined and, if not, which source it came from.
///
/// A value that is made from several others gets the greatest of their tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(u8);

impl Tag {
    pub const DEFINED: Tag = Tag(0);
    /// Read back from a buffer in which a kernel stored an undefined value. It is the least of the undefined tags, so
    /// that it never hides a source that has not been reported.
    pub const POISONED: Tag = Tag(1);
    /// Memory that nothing has written. No register has this tag, since the read becomes a source.
    pub const UNWRITTEN: Tag = Tag(2);
    const FIRST_SOURCE: u8 = 3;
    pub const MAX_SOURCES: usize = (u8::MAX - Tag::FIRST_SOURCE) as usize + 1;

    pub fn of_source(index: usize) -> Tag {
        Tag(Tag::FIRST_SOURCE + index as u8)
    }

    /// `None` for a tag that names no source.
    pub fn source_index(self) -> Option<usize> {
        self.0.checked_sub(Tag::FIRST_SOURCE).map(usize::from)
    }
}

/// The tags of one warp's registers.
pub struct RegisterTags {
    /// For each register, the lanes in which it is undefined.
    undefined: Vec<Mask>,
    /// For each register and lane. Only those of undefined lanes mean anything.
    tags: Vec<[Tag; Mask::BITS as usize]>,
    /// How many registers are undefined in some lane.
    undefined_registers: usize,
}

impl RegisterTags {
    /// There are `count` narrow registers and as many wide ones.
    fn new(count: usize) -> RegisterTags {
        RegisterTags {
            undefined: vec![0; 2 * count],
            tags: vec![[Tag::DEFINED; Mask::BITS as usize]; 2 * count],
            undefined_registers: 0,
        }
    }

    /// Narrow and wide registers are numbered apart, so here they alternate.
    #[inline]
    fn index(reg: Reg) -> usize {
        2 * reg.index() + usize::from(reg.is_wide())
    }

    #[inline]
    pub fn are_all_defined(&self) -> bool {
        self.undefined_registers == 0
    }

    #[inline]
    pub fn undefined_lanes(&self, reg: Reg) -> Mask {
        self.undefined[Self::index(reg)]
    }

    pub fn get(&self, reg: Reg, lane: usize) -> Tag {
        if has_lane(self.undefined_lanes(reg), lane) {
            self.tags[Self::index(reg)][lane]
        } else {
            Tag::DEFINED
        }
    }

    pub fn set(&mut self, reg: Reg, lane: usize, tag: Tag) {
        if tag == Tag::DEFINED {
            self.define(reg, 1 << lane);
            return;
        }
        let index = Self::index(reg);
        if self.undefined[index] == 0 {
            self.undefined_registers += 1;
        }
        self.undefined[index] |= 1 << lane;
        self.tags[index][lane] = tag;
    }

    pub fn define(&mut self, reg: Reg, lanes: Mask) {
        let undefined = &mut self.undefined[Self::index(reg)];
        if *undefined != 0 && *undefined & !lanes == 0 {
            self.undefined_registers -= 1;
        }
        *undefined &= !lanes;
    }

    fn define_all(&mut self) {
        self.undefined.fill(0);
        self.undefined_registers = 0;
    }
}

/// Where a byte of shared or private memory has its tag.
#[derive(Clone, Copy)]
pub enum TagAddress {
    Shared { offset: usize },
    Private { warp: usize, offset: usize },
}

#[derive(Default)]
pub struct BlockTags {
    /// By warp.
    pub registers: Vec<RegisterTags>,
    /// By warp: each lane's private memory, one after the other.
    private: Vec<Vec<Tag>>,
    shared: Vec<Tag>,
    /// How many bytes of the shared arrays are undefined. The gaps between the arrays do not count.
    undefined_shared_bytes: usize,
}

impl BlockTags {
    /// Prepares for a block that starts: its registers are defined, and its memory is not.
    pub fn reset(&mut self, context: &LaunchContext, warps: &[Warp]) {
        // Every block of a launch has the same warps, so those of the slot's last block serve again.
        if self.registers.is_empty() {
            let [narrow, wide] = context.kernel.registers;
            let count = narrow.max(wide) as usize;
            for warp in warps {
                self.registers.push(RegisterTags::new(count));
                self.private.push(vec![Tag::UNWRITTEN; warp.private.len()]);
            }
        }
        for registers in &mut self.registers {
            registers.define_all();
        }
        for private in &mut self.private {
            private.fill(Tag::UNWRITTEN);
        }
        let layout = &context.layout;
        self.shared.clear();
        self.shared.resize(layout.shared_bytes, Tag::UNWRITTEN);
        self.undefined_shared_bytes = layout
            .allocations
            .iter()
            .filter(|allocation| matches!(allocation.backing, Backing::Shared(_)))
            .map(|allocation| allocation.bytes as usize)
            .sum();
    }

    #[inline]
    pub fn is_shared_memory_defined(&self) -> bool {
        self.undefined_shared_bytes == 0
    }

    /// The tag of a value that is made of `length` bytes.
    #[inline]
    pub fn read(&self, address: TagAddress, length: usize) -> Tag {
        let tags = match address {
            TagAddress::Shared { offset } => &self.shared[offset..][..length],
            TagAddress::Private { warp, offset } => &self.private[warp][offset..][..length],
        };
        tags.iter().copied().max().unwrap_or(Tag::DEFINED)
    }

    #[inline]
    pub fn write(&mut self, address: TagAddress, length: usize, tag: Tag) {
        match address {
            TagAddress::Private { warp, offset } => {
                self.private[warp][offset..][..length].fill(tag)
            }
            TagAddress::Shared { offset } => {
                let tags = &mut self.shared[offset..][..length];
                let were_undefined = tags.iter().filter(|&&old| old != Tag::DEFINED).count();
                tags.fill(tag);
                self.undefined_shared_bytes -= were_undefined;
                if tag != Tag::DEFINED {
                    self.undefined_shared_bytes += length;
                }
            }
        }
    }
}
