//! The bytes behind each kind of allocation, as the warps of one block see them.

use super::allocation::Backing;
use super::global::Storage;
use super::journal::Journal;
use super::layout::MemoryLayout;
use super::pointer::{AllocationId, Pointer};
use crate::lang::scalar::Scalar;

/// The buffers of global memory, as one core may use them.
pub enum GlobalView<'a> {
    /// No other core runs this launch.
    Exclusive(&'a mut [Storage]),
    /// Other cores read the buffers too, so writes go to the journal.
    Speculative {
        buffers: &'a [Storage],
        journal: &'a mut Journal,
    },
}

impl GlobalView<'_> {
    #[inline(always)]
    pub fn reborrow(&mut self) -> GlobalView<'_> {
        match self {
            GlobalView::Exclusive(buffers) => GlobalView::Exclusive(buffers),
            GlobalView::Speculative { buffers, journal } => {
                GlobalView::Speculative { buffers, journal }
            }
        }
    }
}

/// The bytes from the start of an allocation. They may run on past its end.
pub struct AllocationBytes<B> {
    pub bytes: B,
    /// How far apart the lanes' copies of a private allocation are. It is 0 where all threads see the same bytes.
    pub lane_stride: usize,
}

impl<B> AllocationBytes<B> {
    #[inline(always)]
    fn common(bytes: B) -> AllocationBytes<B> {
        AllocationBytes {
            bytes,
            lane_stride: 0,
        }
    }

    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.lane_stride != 0
    }
}

/// All memory but the private memory of a warp, which the methods that may need it take as `private`.
pub struct MemoryView<'a> {
    pub layout: &'a MemoryLayout,
    pub global: GlobalView<'a>,
    pub texts: &'a mut [Vec<u8>],
    pub shared: &'a mut [u8],
}

impl MemoryView<'_> {
    /// Gives `None` for a buffer that must be read through a journal.
    #[inline(always)]
    pub fn bytes<'m>(
        &'m self,
        private: &'m [u8],
        allocation: AllocationId,
    ) -> Option<AllocationBytes<&'m [u8]>> {
        let bytes: &[u8] = match self.layout.allocations[allocation].backing {
            Backing::Shared(start) => &self.shared[start..],
            Backing::Text(index) => &self.texts[index],
            Backing::Buffer(buffer) => match &self.global {
                GlobalView::Exclusive(buffers) => &buffers[buffer],
                GlobalView::Speculative { journal, .. } if journal.covers(buffer) => return None,
                GlobalView::Speculative { buffers, .. } => &buffers[buffer],
            },
            Backing::Private(start) => {
                return Some(AllocationBytes {
                    bytes: private.get(start..)?,
                    lane_stride: self.layout.private_bytes,
                });
            }
        };
        Some(AllocationBytes::common(bytes))
    }

    /// Gives `None` for a buffer that must be written through a journal.
    #[inline(always)]
    pub fn bytes_mut<'m>(
        &'m mut self,
        private: &'m mut [u8],
        allocation: AllocationId,
    ) -> Option<AllocationBytes<&'m mut [u8]>> {
        let bytes: &mut [u8] = match self.layout.allocations[allocation].backing {
            Backing::Shared(start) => &mut self.shared[start..],
            Backing::Text(index) => &mut self.texts[index],
            Backing::Buffer(buffer) => match &mut self.global {
                GlobalView::Exclusive(buffers) => &mut buffers[buffer],
                GlobalView::Speculative { .. } => return None,
            },
            Backing::Private(start) => {
                return Some(AllocationBytes {
                    bytes: &mut private[start..],
                    lane_stride: self.layout.private_bytes,
                });
            }
        };
        Some(AllocationBytes::common(bytes))
    }

    /// Reads for one lane, through a pointer that has been checked.
    #[inline(always)]
    pub fn read(&mut self, private: &[u8], pointer: Pointer, lane: usize, scalar: Scalar) -> u64 {
        let allocation = pointer.allocation();
        let offset = pointer.offset() as usize;
        if let Some(source) = self.bytes(private, allocation) {
            return scalar.read(&source.bytes[lane * source.lane_stride + offset..]);
        }
        match &mut self.global {
            GlobalView::Speculative { buffers, journal } => {
                journal.read(buffers, allocation, offset, scalar)
            }
            GlobalView::Exclusive(_) => 0,
        }
    }

    /// Writes for one lane, through a pointer that has been checked.
    ///
    /// Tells whether memory that other threads can see is known to have changed.
    #[inline(always)]
    pub fn write(
        &mut self,
        private: &mut [u8],
        pointer: Pointer,
        lane: usize,
        scalar: Scalar,
        value: u64,
    ) -> bool {
        let allocation = pointer.allocation();
        let offset = pointer.offset() as usize;
        if let Some(target) = self.bytes_mut(private, allocation) {
            let is_private = target.is_private();
            let cell = &mut target.bytes[lane * target.lane_stride + offset..];
            let is_different = scalar.read(cell) != value;
            scalar.write(value, cell);
            return is_different && !is_private;
        }
        if let GlobalView::Speculative { journal, .. } = &mut self.global {
            journal.write(allocation, offset, scalar, value);
        }
        false
    }

    /// The bytes of shared or global memory from a pointer that has been checked. For private memory there are none.
    pub fn peek(&self, pointer: Pointer) -> &[u8] {
        let Some(source) = self.bytes(&[], pointer.allocation()) else {
            return &[];
        };
        let offset = pointer.offset() as usize;
        source.bytes.get(offset..).unwrap_or_default()
    }

    /// One lane's bytes from where `pointer` points to the end of its allocation, if it points into one.
    pub fn rest_of_allocation<'m>(
        &'m mut self,
        private: &'m mut [u8],
        pointer: Pointer,
        lane: usize,
    ) -> Option<&'m mut [u8]> {
        let size = self.layout.allocations.get(pointer.allocation())?.bytes as usize;
        let offset = usize::try_from(pointer.offset()).ok()?;
        let target = self.bytes_mut(private, pointer.allocation())?;
        let own_copy = &mut target.bytes[lane * target.lane_stride..][..size];
        own_copy.get_mut(offset..)
    }
}
