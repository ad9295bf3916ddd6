//! Remembers which bytes of global memory are undefined, from one launch to the next.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::tags::Tag;
use crate::gpu::{BufferId, ByteSet, DeviceAddress};

#[derive(Clone, Default)]
pub struct UndefinedBytes {
    /// The bytes that nothing has written.
    unwritten: GlobalBytes,
    /// The bytes in which a kernel has stored an undefined value.
    poisoned: GlobalBytes,
}

impl UndefinedBytes {
    /// Notes a new buffer that nothing has written.
    pub fn add(&mut self, buffer: BufferId, length: u64) {
        let start = DeviceAddress { buffer, offset: 0 };
        self.unwritten.insert(start, length, length);
    }

    /// Takes a whole buffer as defined, as when it is freed or an unchecked launch may have written it.
    pub fn forget(&mut self, buffer: BufferId) {
        self.unwritten.buffers.remove(&buffer);
        self.poisoned.buffers.remove(&buffer);
    }

    /// Notes a write of `length` defined bytes.
    #[inline]
    pub fn define(&mut self, start: DeviceAddress, length: u64) {
        self.unwritten.remove(start, length);
        self.poisoned.remove(start, length);
    }

    /// Notes a copy, whose bytes are as defined as their source was. `buffer_length` is that of the target.
    pub fn copy(
        &mut self,
        to: DeviceAddress,
        from: DeviceAddress,
        length: u64,
        buffer_length: u64,
    ) {
        self.unwritten.copy(to, from, length, buffer_length);
        self.poisoned.copy(to, from, length, buffer_length);
    }

    /// The bytes of a buffer that nothing has written, if there are any.
    pub fn unwritten_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.unwritten.buffers.get(&buffer)
    }

    /// The bytes of a buffer that hold an undefined value, if there are any.
    pub fn poisoned_in(&self, buffer: BufferId) -> Option<&ByteSet> {
        self.poisoned.buffers.get(&buffer)
    }

    /// The sets that hold the undefined bytes of a buffer. None is empty.
    pub fn sets_of(&self, buffer: BufferId) -> Vec<&ByteSet> {
        let kinds = [&self.unwritten, &self.poisoned].into_iter();
        kinds.filter_map(|kind| kind.buffers.get(&buffer)).collect()
    }

    /// Whether every byte of every buffer is defined.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.unwritten.buffers.is_empty() && self.poisoned.buffers.is_empty()
    }

    /// Notes that `length` bytes which have been written hold an undefined value.
    pub(super) fn poison(&mut self, start: DeviceAddress, length: u64, buffer_length: u64) {
        self.poisoned.insert(start, length, buffer_length);
    }

    /// The tag of a value that is made of `length` bytes.
    pub(super) fn tag(&self, start: DeviceAddress, length: u64) -> Tag {
        if self.unwritten.contains_any(start, length) {
            Tag::UNWRITTEN
        } else if self.poisoned.contains_any(start, length) {
            Tag::POISONED
        } else {
            Tag::DEFINED
        }
    }
}

/// A set of bytes of global memory. Only the buffers that have some of them take any room.
#[derive(Clone, Default)]
struct GlobalBytes {
    buffers: FxHashMap<BufferId, ByteSet>,
}

impl GlobalBytes {
    fn contains_any(&self, start: DeviceAddress, length: u64) -> bool {
        let bytes = self.buffers.get(&start.buffer);
        bytes.is_some_and(|bytes| bytes.first_in(start.range(length)).is_some())
    }

    fn insert(&mut self, start: DeviceAddress, length: u64, buffer_length: u64) {
        let entry = self.buffers.entry(start.buffer);
        let bytes = entry.or_insert_with(|| ByteSet::new(buffer_length));
        bytes.insert(start.range(length));
    }

    fn remove(&mut self, start: DeviceAddress, length: u64) {
        let Some(bytes) = self.buffers.get_mut(&start.buffer) else {
            return;
        };
        bytes.remove(start.range(length));
        if bytes.count() == 0 {
            self.buffers.remove(&start.buffer);
        }
    }

    fn copy(&mut self, to: DeviceAddress, from: DeviceAddress, length: u64, buffer_length: u64) {
        let runs: Vec<Range<u64>> = match self.buffers.get(&from.buffer) {
            Some(bytes) => bytes.runs_in(from.range(length)).collect(),
            None => Vec::new(),
        };
        self.remove(to, length);
        for run in runs {
            let offset = to.offset + (run.start - from.offset);
            let start = DeviceAddress { offset, ..to };
            self.insert(start, run.end - run.start, buffer_length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(offset: u64) -> DeviceAddress {
        DeviceAddress { buffer: 3, offset }
    }

    #[test]
    fn a_write_defines_exactly_its_bytes() {
        let mut undefined = UndefinedBytes::default();
        undefined.add(3, 200);
        undefined.define(at(60), 70);
        assert_eq!(undefined.tag(at(59), 1), Tag::UNWRITTEN);
        assert_eq!(undefined.tag(at(60), 70), Tag::DEFINED);
        assert_eq!(undefined.tag(at(128), 4), Tag::UNWRITTEN);
    }

    #[test]
    fn a_buffer_that_is_wholly_written_takes_no_room() {
        let mut undefined = UndefinedBytes::default();
        undefined.add(3, 100);
        undefined.define(at(0), 64);
        undefined.define(at(32), 68);
        assert!(undefined.is_empty());
    }

    #[test]
    fn a_copy_carries_undefined_bytes_along() {
        let mut undefined = UndefinedBytes::default();
        undefined.add(3, 100);
        undefined.define(at(0), 4);
        undefined.define(at(50), 8);
        undefined.copy(at(50), at(0), 8, 100);
        assert_eq!(undefined.tag(at(50), 4), Tag::DEFINED);
        assert_eq!(undefined.tag(at(54), 1), Tag::UNWRITTEN);
    }

    #[test]
    fn poisoned_bytes_stay_undefined_until_they_are_written_again() {
        let mut undefined = UndefinedBytes::default();
        undefined.poison(at(8), 4, 100);
        assert_eq!(undefined.tag(at(4), 4), Tag::DEFINED);
        assert_eq!(undefined.tag(at(4), 8), Tag::POISONED);
        undefined.define(at(8), 4);
        assert!(undefined.is_empty());
    }
}
