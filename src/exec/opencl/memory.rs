//! Buffers, their flags and their mappings.

use super::cl;
use super::image::Image;
use super::objects::{Handle, Kind, Object};
use super::refusal::ClRefusal;
use crate::exec::context::{Extent, Region};
use crate::exec::site::Site;

const KERNEL_ACCESS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 =
    cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 =
    cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flags(pub u64);

pub struct Buffer {
    /// On the device.
    pub address: u64,
    pub size: u64,
    pub flags: Flags,
    pub made_at: Site,
    /// For a sub-buffer, the buffer that it is part of, and its origin there.
    pub part_of: Option<(Handle, u64)>,
    /// The host's copy, into which it is mapped. A sub-buffer uses that of its whole.
    pub on_host: HostCopy,
    pub mappings: Vec<Mapping>,
    pub image: Option<Image>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HostCopy {
    None,
    /// Pinned memory of ours, from the first time that it was mapped.
    Pinned(u64),
    /// The program's own array. As on a GPU, it is copied to the device only when a command first uses the buffer.
    Own {
        address: u64,
        is_sent: bool,
    },
}

pub struct Mapping {
    pub pointer: u64,
    /// On the device.
    pub region: Region,
    pub extent: Extent,
    pub is_for_writing: bool,
    pub made_at: Site,
}

impl Object for Buffer {
    const KIND: Kind = Kind::Buffer;
}

impl Flags {
    pub fn of_buffer(bits: u64, host_pointer: u64) -> Result<Flags, ClRefusal> {
        let flags = Flags::checked(bits)?;
        let needs_pointer = flags.has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
        if needs_pointer && host_pointer == 0 {
            return Err(ClRefusal::FlagWithoutHostPointer);
        }
        if !needs_pointer && host_pointer != 0 {
            return Err(ClRefusal::HostPointerWithoutFlag);
        }
        Ok(flags.inheriting(Flags(cl::CL_MEM_READ_WRITE)))
    }

    /// A sub-buffer may allow less than its whole, and never more.
    pub fn of_sub_buffer(bits: u64, whole: Flags) -> Result<Flags, ClRefusal> {
        let own = Flags::checked(bits)?;
        let flags = own.inheriting(whole);
        let differs = |group: u64| flags.0 & group != whole.0 & group;
        let widens_kernels = differs(KERNEL_ACCESS) && !whole.has(cl::CL_MEM_READ_WRITE);
        let widens_host =
            differs(HOST_ACCESS) && whole.has(HOST_ACCESS) && !own.has(cl::CL_MEM_HOST_NO_ACCESS);
        if own.has(HOST_POINTER) || widens_kernels || widens_host {
            return Err(ClRefusal::ConflictingFlags);
        }
        Ok(flags)
    }

    fn checked(bits: u64) -> Result<Flags, ClRefusal> {
        if bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) != 0 {
            return Err(ClRefusal::BadParameter("flags"));
        }
        let has_several = |group: u64| (bits & group).count_ones() > 1;
        let uses_and_copies = bits & cl::CL_MEM_USE_HOST_PTR != 0 && has_several(HOST_POINTER);
        if has_several(KERNEL_ACCESS) || has_several(HOST_ACCESS) || uses_and_copies {
            return Err(ClRefusal::ConflictingFlags);
        }
        Ok(Flags(bits))
    }

    /// Each group of flags that it says nothing of is taken from `other`.
    fn inheriting(mut self, other: Flags) -> Flags {
        for group in [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER] {
            if !self.has(group) {
                self.0 |= other.0 & group;
            }
        }
        self
    }

    pub fn has(self, any: u64) -> bool {
        self.0 & any != 0
    }

    pub fn check_host_access(self, is_write: bool) -> Result<(), ClRefusal> {
        let opposite = if is_write {
            cl::CL_MEM_HOST_READ_ONLY
        } else {
            cl::CL_MEM_HOST_WRITE_ONLY
        };
        if self.has(opposite | cl::CL_MEM_HOST_NO_ACCESS) {
            return Err(ClRefusal::HostAccessDenied);
        }
        Ok(())
    }
}

impl Buffer {
    /// A sub-buffer of this one, whose handle is `whole`.
    pub fn part(
        &self,
        whole: Handle,
        origin: u64,
        size: u64,
        flags: u64,
        site: &Site,
    ) -> Result<Buffer, ClRefusal> {
        Ok(Buffer {
            address: self
                .locate(Region::linear(origin), Extent::linear(size))?
                .address,
            size,
            flags: Flags::of_sub_buffer(flags, self.flags)?,
            made_at: site.clone(),
            part_of: Some((whole, origin)),
            on_host: HostCopy::None,
            mappings: Vec::new(),
            image: None,
        })
    }

    /// Takes a region that counts from the buffer's start, and gives its place on the device.
    pub fn locate(&self, region: Region, extent: Extent) -> Result<Region, ClRefusal> {
        let end = region.address.saturating_add(region.span(extent));
        if end > self.size {
            return Err(ClRefusal::OutsideBuffer {
                end,
                size: self.size,
                made_at: self.made_at.clone(),
            });
        }
        Ok(Region {
            address: self.address + region.address,
            ..region
        })
    }
}

/// Whether two regions of one extent share a byte.
pub fn overlap(first: Region, second: Region, extent: Extent) -> bool {
    // The rows of each are in order and apart, so this is a merge.
    let mut others = second.starts(extent).peekable();
    for start in first.starts(extent) {
        while others
            .next_if(|other| other + extent.width <= start)
            .is_some()
        {}
        if others
            .peek()
            .is_some_and(|&other| other < start + extent.width)
        {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_buffer_inherits_what_it_leaves_out_and_may_not_allow_more() {
        let whole = Flags(cl::CL_MEM_READ_ONLY | cl::CL_MEM_COPY_HOST_PTR);
        assert_eq!(Flags::of_sub_buffer(0, whole).ok(), Some(whole));
        assert!(Flags::of_sub_buffer(cl::CL_MEM_READ_WRITE, whole).is_err());
        assert!(Flags::of_sub_buffer(cl::CL_MEM_READ_ONLY, Flags(cl::CL_MEM_READ_WRITE)).is_ok());
    }

    #[test]
    fn rectangles_side_by_side_do_not_overlap() {
        let extent = Extent {
            width: 4,
            rows: 3,
            slices: 1,
        };
        assert!(!overlap(Region::rows(0, 8), Region::rows(4, 8), extent));
        assert!(overlap(Region::rows(0, 8), Region::rows(19, 8), extent));
    }
}
