//! Remembers which bytes of global memory are undefined, from one launch to the next.

use std::collections::HashMap;
use std::ops::Range;

use super::tags::Tag;
use crate::gpu::{BufferId, DeviceAddress};

const WORD_BITS: u64 = u64::BITS as u64;

#[derive(Default)]
pub struct UndefinedBytes {
    /// The bytes that nothing has written.
    unwritten: ByteSet,
    /// The bytes in which a kernel has stored an undefined value.
    poisoned: ByteSet,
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
#[derive(Default)]
struct ByteSet {
    buffers: HashMap<BufferId, Bitmap>,
}

/// One bit for each byte of a buffer.
struct Bitmap {
    words: Vec<u64>,
    set_bits: u64,
}

impl ByteSet {
    fn contains_any(&self, start: DeviceAddress, length: u64) -> bool {
        let Some(bitmap) = self.buffers.get(&start.buffer) else {
            return false;
        };
        word_masks(start.offset..start.offset + length)
            .any(|(word, mask)| bitmap.words[word] & mask != 0)
    }

    fn insert(&mut self, start: DeviceAddress, length: u64, buffer_length: u64) {
        let bitmap = self.buffers.entry(start.buffer).or_insert_with(|| Bitmap {
            words: vec![0; buffer_length.div_ceil(WORD_BITS) as usize],
            set_bits: 0,
        });
        for (word, mask) in word_masks(start.offset..start.offset + length) {
            bitmap.set_bits += u64::from((!bitmap.words[word] & mask).count_ones());
            bitmap.words[word] |= mask;
        }
    }

    fn remove(&mut self, start: DeviceAddress, length: u64) {
        let Some(bitmap) = self.buffers.get_mut(&start.buffer) else {
            return;
        };
        for (word, mask) in word_masks(start.offset..start.offset + length) {
            bitmap.set_bits -= u64::from((bitmap.words[word] & mask).count_ones());
            bitmap.words[word] &= !mask;
        }
        if bitmap.set_bits == 0 {
            self.buffers.remove(&start.buffer);
        }
    }
}

/// Each word that holds some of `bits`, with the mask of those that it holds.
fn word_masks(bits: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
    let words = bits.start / WORD_BITS..bits.end.div_ceil(WORD_BITS);
    words.map(move |word| {
        let first = word * WORD_BITS;
        let below = |bit: u64| match bit.saturating_sub(first) {
            WORD_BITS.. => u64::MAX,
            count => (1 << count) - 1,
        };
        (word as usize, below(bits.end) & !below(bits.start))
    })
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
    fn poisoned_bytes_stay_undefined_until_they_are_written_again() {
        let mut undefined = UndefinedBytes::default();
        undefined.poison(at(8), 4, 100);
        assert_eq!(undefined.tag(at(4), 4), Tag::DEFINED);
        assert_eq!(undefined.tag(at(4), 8), Tag::POISONED);
        undefined.define(at(8), 4);
        assert!(undefined.is_empty());
    }
}
