//! The simulated GPU's global memory, which outlives its launches.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::gpu::{BufferId, BufferInfo, DeviceAddress, Restriction};

/// The bytes of one buffer.
pub enum Storage {
    Owned(Vec<u8>),
    /// A program's host code sees the same bytes.
    Shared(MmapMut),
}

impl From<Vec<u8>> for Storage {
    fn from(bytes: Vec<u8>) -> Storage {
        Storage::Owned(bytes)
    }
}

impl Deref for Storage {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Storage::Owned(bytes) => bytes,
            Storage::Shared(mapping) => mapping,
        }
    }
}

impl DerefMut for Storage {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Storage::Owned(bytes) => bytes,
            Storage::Shared(mapping) => mapping,
        }
    }
}

#[derive(Default)]
pub struct GlobalMemory {
    infos: Vec<BufferInfo>,
    /// A buffer that has been freed has no bytes, so every access to it is out of bounds.
    contents: Vec<Storage>,
    free_ids: Vec<BufferId>,
    pub restrictions: Vec<(BufferId, Restriction)>,
}

impl GlobalMemory {
    pub fn allocate(&mut self, info: BufferInfo, bytes: impl Into<Storage>) -> BufferId {
        let bytes = bytes.into();
        if let Some(buffer) = self.free_ids.pop() {
            self.infos[buffer] = info;
            self.contents[buffer] = bytes;
            return buffer;
        }
        self.infos.push(info);
        self.contents.push(bytes);
        self.contents.len() - 1
    }

    /// Gives the bytes that the buffer held, unless it shared them with the host.
    pub fn free(&mut self, buffer: BufferId) -> Vec<u8> {
        self.free_ids.push(buffer);
        self.restrictions.retain(|&(other, _)| other != buffer);
        self.infos[buffer].placement = None;
        match std::mem::replace(&mut self.contents[buffer], Vec::new().into()) {
            Storage::Owned(bytes) => bytes,
            Storage::Shared(_) => Vec::new(),
        }
    }

    pub fn info_mut(&mut self, buffer: BufferId) -> &mut BufferInfo {
        &mut self.infos[buffer]
    }

    pub fn length(&self, buffer: BufferId) -> u64 {
        self.contents[buffer].len() as u64
    }

    pub fn is_shared_with_host(&self, buffer: BufferId) -> bool {
        matches!(self.contents[buffer], Storage::Shared(_))
    }

    /// Each buffer and its size in bytes, in the order of their ids.
    pub fn buffers(&self) -> impl Iterator<Item = (&BufferInfo, u64)> {
        let sizes = self.contents.iter().map(|bytes| bytes.len() as u64);
        self.infos.iter().zip(sizes)
    }

    pub fn bytes(&self, from: DeviceAddress, length: usize) -> &[u8] {
        &self.contents[from.buffer][from.offset as usize..][..length]
    }

    pub fn bytes_mut(&mut self, from: DeviceAddress, length: usize) -> &mut [u8] {
        &mut self.contents[from.buffer][from.offset as usize..][..length]
    }

    /// The two ranges may overlap.
    pub fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: usize) {
        let source = from.offset as usize..from.offset as usize + length;
        let target = to.offset as usize;
        match self.contents.get_disjoint_mut([to.buffer, from.buffer]) {
            Ok([to, from]) => to[target..][..length].copy_from_slice(&from[source]),
            // Both ranges are in one buffer.
            Err(_) => self.contents[to.buffer].copy_within(source, target),
        }
    }

    /// The bytes of every buffer, in the order of their ids.
    pub(in crate::sim) fn contents(&self) -> &[Storage] {
        &self.contents
    }

    pub(in crate::sim) fn contents_mut(&mut self) -> &mut [Storage] {
        &mut self.contents
    }
}

/// `None` if the host has no room for it.
pub fn try_copy(bytes: &[u8]) -> Option<Box<[u8]>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).ok()?;
    copy.extend_from_slice(bytes);
    Some(copy.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocate(memory: &mut GlobalMemory, bytes: &[u8]) -> BufferId {
        let info = BufferInfo {
            name: "buffer".into(),
            element_bytes: 1,
            is_constant: false,
            placement: None,
        };
        memory.allocate(info, bytes.to_vec())
    }

    fn at(buffer: BufferId, offset: u64) -> DeviceAddress {
        DeviceAddress { buffer, offset }
    }

    #[test]
    fn a_freed_buffer_has_no_bytes_until_its_id_is_used_again() {
        let mut memory = GlobalMemory::default();
        let first = allocate(&mut memory, &[1, 2]);
        allocate(&mut memory, &[3]);

        assert_eq!(memory.free(first), [1, 2]);
        let sizes: Vec<u64> = memory.buffers().map(|(_, size)| size).collect();
        assert_eq!(sizes, [0, 1]);
        assert_eq!(allocate(&mut memory, &[4]), first);
    }

    #[test]
    fn a_copy_may_overlap_itself_or_cross_buffers() {
        let mut memory = GlobalMemory::default();
        let first = allocate(&mut memory, &[1, 2, 3, 4]);
        let second = allocate(&mut memory, &[0, 0, 0]);

        memory.copy(at(first, 1), at(first, 0), 3);
        assert_eq!(memory.bytes(at(first, 0), 4), [1, 1, 2, 3]);
        memory.copy(at(second, 1), at(first, 2), 2);
        assert_eq!(memory.bytes(at(second, 0), 3), [0, 2, 3]);
    }
}
