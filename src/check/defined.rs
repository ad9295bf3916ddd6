//! Remembers which bytes of global memory have never been written, from one launch to the next.

use std::collections::HashMap;
use std::ops::Range;

use crate::gpu::{BufferId, DeviceAddress};

const WORD_BITS: u64 = u64::BITS as u64;

/// Only the buffers that still have undefined bytes take any room.
#[derive(Default)]
pub struct UndefinedBytes {
    buffers: HashMap<BufferId, Bitmap>,
}

/// One bit for each byte of a buffer, set where the byte is undefined.
struct Bitmap {
    words: Vec<u64>,
    set_bits: u64,
}

impl UndefinedBytes {
    /// Notes a new buffer that nothing has written.
    pub fn add(&mut self, buffer: BufferId, length: u64) {
        let words = vec![0; length.div_ceil(WORD_BITS) as usize];
        let mut bitmap = Bitmap { words, set_bits: 0 };
        bitmap.set(0..length);
        self.buffers.insert(buffer, bitmap);
    }

    /// Takes a whole buffer as defined, as when it is freed or an unchecked launch may have written it.
    pub fn forget(&mut self, buffer: BufferId) {
        self.buffers.remove(&buffer);
    }

    pub fn is_empty(&self) -> bool {
        self.buffers.is_empty()
    }

    /// Whether any of the `length` bytes from `start` is undefined.
    pub fn any(&self, start: DeviceAddress, length: u64) -> bool {
        let Some(bitmap) = self.buffers.get(&start.buffer) else {
            return false;
        };
        word_masks(start.offset..start.offset + length)
            .any(|(word, mask)| bitmap.words[word] & mask != 0)
    }

    pub fn define(&mut self, start: DeviceAddress, length: u64) {
        let Some(bitmap) = self.buffers.get_mut(&start.buffer) else {
            return;
        };
        bitmap.clear(start.offset..start.offset + length);
        if bitmap.set_bits == 0 {
            self.forget(start.buffer);
        }
    }
}

impl Bitmap {
    fn set(&mut self, bits: Range<u64>) {
        for (word, mask) in word_masks(bits) {
            self.set_bits += u64::from((!self.words[word] & mask).count_ones());
            self.words[word] |= mask;
        }
    }

    fn clear(&mut self, bits: Range<u64>) {
        for (word, mask) in word_masks(bits) {
            self.set_bits -= u64::from((self.words[word] & mask).count_ones());
            self.words[word] &= !mask;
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
        assert!(undefined.any(at(59), 1));
        assert!(!undefined.any(at(60), 70));
        assert!(undefined.any(at(128), 4));
    }

    #[test]
    fn a_buffer_that_is_wholly_written_takes_no_room() {
        let mut undefined = UndefinedBytes::default();
        undefined.add(3, 100);
        undefined.define(at(0), 64);
        undefined.define(at(32), 68);
        assert!(undefined.is_empty());
    }
}
