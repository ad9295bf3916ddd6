//! The streams and events that a program holds.

use std::collections::HashMap;

use super::refusal::CudaRefusal;
use crate::exec::context::{Clock, StreamId, Streams};

/// 0, `cudaStreamLegacy` and `cudaStreamPerThread`. The last is taken for the default stream too, which can only hide
/// a race and never invent one.
const LAST_DEFAULT_HANDLE: u64 = 2;
/// Handles look like pointers, so that a small number or a variable with no value is never taken for one.
const FIRST_HANDLE: u64 = 0x5753_0000_0000;

#[derive(Clone, Copy, Default)]
pub struct CudaStream {
    pub id: StreamId,
    pub flags: u64,
    pub priority: i32,
}

pub struct CudaEvent {
    pub keeps_time: bool,
    /// The work that it comes after, and when a GPU would reach it, in microseconds.
    pub recorded: Option<(Clock, f64)>,
}

#[derive(Default)]
pub struct Handles {
    pub streams: HashMap<u64, CudaStream>,
    pub events: HashMap<u64, CudaEvent>,
    made: u64,
}

impl Handles {
    pub fn next(&mut self) -> u64 {
        self.made += 1;
        FIRST_HANDLE + 16 * self.made
    }

    pub fn stream(&self, handle: u64) -> Result<CudaStream, CudaRefusal> {
        if handle <= LAST_DEFAULT_HANDLE {
            return Ok(CudaStream {
                id: Streams::DEFAULT,
                ..CudaStream::default()
            });
        }
        self.streams
            .get(&handle)
            .copied()
            .ok_or(CudaRefusal::NoSuchStream)
    }

    pub fn event(&mut self, handle: u64) -> Result<&mut CudaEvent, CudaRefusal> {
        self.events.get_mut(&handle).ok_or(CudaRefusal::NoSuchEvent)
    }
}
