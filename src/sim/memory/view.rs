//! The bytes behind each kind of allocation, as one warp sees them.

use crate::lang::scalar::Scalar;
use crate::sim::memory::journal::Journal;
use crate::sim::memory::layout::{Backing, MemoryLayout, Pointer};

/// Global memory.
pub enum Buffers<'a> {
    Own(&'a mut [Vec<u8>]),
    /// Other cores read them too, so writes go to a journal.
    Ahead(&'a [Vec<u8>], &'a mut Journal),
}

impl Buffers<'_> {
    #[inline(always)]
    pub fn lend(&mut self) -> Buffers<'_> {
        match self {
            Buffers::Own(buffers) => Buffers::Own(buffers),
            Buffers::Ahead(buffers, journal) => Buffers::Ahead(buffers, journal),
        }
    }
}

pub struct MemoryView<'a> {
    pub layout: &'a MemoryLayout,
    pub buffers: Buffers<'a>,
    pub texts: &'a mut [Vec<u8>],
    pub shared: &'a mut [u8],
}

impl MemoryView<'_> {
    /// The allocation's bytes, and how far apart each lane's copy is. `None` for one that goes through a journal.
    #[inline(always)]
    pub fn bytes<'m>(&'m self, private: &'m [u8], allocation: usize) -> Option<(&'m [u8], usize)> {
        Some(
            match (self.layout.allocations[allocation].backing, &self.buffers) {
                (Backing::Shared(start), _) => (&self.shared[start..], 0),
                (Backing::Buffer(index), Buffers::Own(buffers)) => (&buffers[index], 0),
                (Backing::Buffer(index), Buffers::Ahead(_, journal))
                    if journal.written.contains(index) =>
                {
                    return None;
                }
                (Backing::Buffer(index), Buffers::Ahead(buffers, _)) => (&buffers[index], 0),
                (Backing::Text(index), _) => (&self.texts[index], 0),
                (Backing::Private(start), _) => (private.get(start..)?, self.layout.private_bytes),
            },
        )
    }

    #[inline(always)]
    pub fn bytes_mut<'m>(
        &'m mut self,
        private: &'m mut [u8],
        allocation: usize,
    ) -> Option<(&'m mut [u8], usize)> {
        Some(
            match (
                self.layout.allocations[allocation].backing,
                &mut self.buffers,
            ) {
                (Backing::Shared(start), _) => (&mut self.shared[start..], 0),
                (Backing::Buffer(index), Buffers::Own(buffers)) => (&mut buffers[index], 0),
                (Backing::Buffer(_), Buffers::Ahead(..)) => return None,
                (Backing::Text(index), _) => (&mut self.texts[index], 0),
                (Backing::Private(start), _) => (&mut private[start..], self.layout.private_bytes),
            },
        )
    }

    /// Through a pointer that has been checked, as is [`Memory::write`].
    #[inline(always)]
    pub fn read(&mut self, private: &[u8], pointer: Pointer, lane: usize, scalar: Scalar) -> u64 {
        let (allocation, offset) = (pointer.allocation(), pointer.offset() as usize);
        match (
            self.bytes(private, allocation)
                .map(|(bytes, stride)| scalar.read(&bytes[lane * stride + offset..])),
            &mut self.buffers,
        ) {
            (None, Buffers::Ahead(buffers, journal)) => {
                journal.read(buffers, allocation, offset, scalar)
            }
            (value, _) => value.unwrap_or(0),
        }
    }

    /// Whether memory that other threads can see is known to have changed.
    #[inline(always)]
    pub fn write(
        &mut self,
        private: &mut [u8],
        pointer: Pointer,
        lane: usize,
        scalar: Scalar,
        value: u64,
    ) -> bool {
        let (allocation, offset) = (pointer.allocation(), pointer.offset() as usize);
        if let Some((bytes, stride)) = self.bytes_mut(private, allocation) {
            let cell = &mut bytes[lane * stride + offset..];
            let changed = scalar.read(cell) != value;
            scalar.write(value, cell);
            return changed && stride == 0;
        }
        if let Buffers::Ahead(_, journal) = &mut self.buffers {
            journal.write(allocation, offset, scalar, value);
        }
        false
    }

    /// Shared or global memory, from a pointer that has been checked.
    pub fn peek(&self, pointer: Pointer) -> &[u8] {
        self.bytes(&[], pointer.allocation())
            .and_then(|(bytes, _)| bytes.get(pointer.offset() as usize..))
            .unwrap_or_default()
    }

    /// From where `pointer` points to the end of its allocation, if it points into one.
    pub fn tail<'m>(
        &'m mut self,
        private: &'m mut [u8],
        pointer: Pointer,
        lane: usize,
    ) -> Option<&'m mut [u8]> {
        let size = self.layout.allocations.get(pointer.allocation())?.bytes as usize;
        let (bytes, stride) = self.bytes_mut(private, pointer.allocation())?;
        bytes[lane * stride..][..size].get_mut(usize::try_from(pointer.offset()).ok()?..)
    }
}
