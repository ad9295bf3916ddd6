//! Buffers in a GPU's global memory, as a client describes and names them.

use crate::lang::token::Name;

/// Numbers the buffers of one [`Gpu`](super::Gpu). The first allocations get 0, 1, 2 and so on.
pub type BufferId = usize;

/// One byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeviceAddress {
    pub buffer: BufferId,
    pub offset: u64,
}

/// How findings and pictures speak of a buffer.
#[derive(Clone, Debug)]
pub struct BufferInfo {
    pub name: Name,
    pub element_bytes: u64,
    /// It is in constant memory, which has a cache of its own.
    pub is_constant: bool,
}

/// What a new buffer holds.
pub enum Contents {
    /// This many bytes that nothing has written, as from `cudaMalloc`.
    Undefined(u64),
    Bytes(Vec<u8>),
}
