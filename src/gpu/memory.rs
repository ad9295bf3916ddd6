//! Buffers in a GPU's global memory, as a client describes and names them.

use std::ops::Range;

use memmap2::MmapMut;

use crate::lang::token::Name;

/// Numbers the buffers of one [`Gpu`](super::Gpu). The first allocations get 0, 1, 2 and so on.
pub type BufferId = usize;

/// One byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeviceAddress {
    pub buffer: BufferId,
    pub offset: u64,
}

impl DeviceAddress {
    /// The offsets of `length` bytes from here.
    #[inline]
    pub fn range(self, length: u64) -> Range<u64> {
        self.offset..self.offset + length
    }
}

/// How findings and pictures speak of a buffer.
#[derive(Clone, Debug)]
pub struct BufferInfo {
    pub name: Name,
    pub element_bytes: u64,
    /// It is in constant memory, which has a cache of its own.
    pub is_constant: bool,
    /// Set for a whole program's buffer, whose address the program knows and may store in memory.
    pub placement: Option<Placement>,
}

/// Where a buffer lies among a program's own addresses.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub address: u64,
    /// This many addresses on each side belong to no other buffer, so a pointer to one has strayed from this buffer.
    pub guard: u64,
}

/// What a host has promised that no kernel will do with a buffer, as with OpenCL's `CL_MEM_READ_ONLY`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Restriction {
    ReadOnly,
    WriteOnly,
}

/// What a new buffer holds.
pub enum Contents {
    /// This many bytes that nothing has written, as from `cudaMalloc`.
    Undefined(u64),
    Bytes(Vec<u8>),
    /// Memory that a program's host code has mapped too, as from `cudaMallocManaged`.
    Shared(MmapMut),
}
