//! A set of a buffer's bytes, as one bit for each.

use std::ops::Range;

const WORD_BITS: u64 = u64::BITS as u64;

#[derive(Clone, Debug)]
pub struct ByteSet {
    /// Zeroed pages cost nothing until they are touched, so a few bytes of a large buffer are cheap.
    words: Vec<u64>,
    count: u64,
    /// No byte outside this has ever been in the set.
    hull: Range<u64>,
}

impl ByteSet {
    /// An empty set, for a buffer of `length` bytes.
    pub fn new(length: u64) -> ByteSet {
        ByteSet {
            words: vec![0; length.div_ceil(WORD_BITS) as usize],
            count: 0,
            hull: length..0,
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn hull(&self) -> Range<u64> {
        self.hull.clone()
    }

    #[inline]
    pub fn insert(&mut self, bytes: Range<u64>) {
        self.hull = self.hull.start.min(bytes.start)..self.hull.end.max(bytes.end);
        for (word, mask) in word_masks(bytes) {
            self.count += u64::from((!self.words[word] & mask).count_ones());
            self.words[word] |= mask;
        }
    }

    /// The other set must be of the same buffer.
    pub fn insert_all(&mut self, other: &ByteSet) {
        self.hull = self.hull.start.min(other.hull.start)..self.hull.end.max(other.hull.end);
        for (word, _) in word_masks(other.hull()) {
            let new = other.words[word] & !self.words[word];
            // A write would take up a page that may never be needed.
            if new != 0 {
                self.count += u64::from(new.count_ones());
                self.words[word] |= new;
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, bytes: Range<u64>) {
        for (word, mask) in word_masks(bytes) {
            self.count -= u64::from((self.words[word] & mask).count_ones());
            self.words[word] &= !mask;
        }
    }

    /// The first of `bytes` that is in the set.
    #[inline]
    pub fn first_in(&self, bytes: Range<u64>) -> Option<u64> {
        word_masks(bytes).find_map(|(word, mask)| first_bit(word, self.words[word] & mask))
    }

    /// The first byte that is in both sets, which must be of one buffer.
    pub fn first_shared(&self, other: &ByteSet) -> Option<u64> {
        let both = self.hull.start.max(other.hull.start)..self.hull.end.min(other.hull.end);
        word_masks(both).find_map(|(word, _)| first_bit(word, self.words[word] & other.words[word]))
    }

    /// The runs of the set's bytes within `bytes`, in order.
    pub fn runs_in(&self, bytes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let mut next = bytes.start;
        std::iter::from_fn(move || {
            let start = self.first_in(next..bytes.end)?;
            let gap = |(word, mask): (usize, u64)| first_bit(word, !self.words[word] & mask);
            next = word_masks(start..bytes.end)
                .find_map(gap)
                .unwrap_or(bytes.end);
            Some(start..next)
        })
    }
}

fn first_bit(word: usize, bits: u64) -> Option<u64> {
    (bits != 0).then(|| word as u64 * WORD_BITS + u64::from(bits.trailing_zeros()))
}

/// Each word that holds some of `bits`, with the mask of those that it holds.
#[inline]
fn word_masks(bits: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
    let end = if bits.is_empty() {
        0
    } else {
        bits.end.div_ceil(WORD_BITS)
    };
    (bits.start / WORD_BITS..end).map(move |word| {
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

    #[test]
    fn runs_cross_the_edges_of_words() {
        let mut set = ByteSet::new(300);
        set.insert(10..200);
        set.remove(60..130);
        assert_eq!(set.runs_in(20..300).collect::<Vec<_>>(), [20..60, 130..200]);
        assert_eq!(set.count(), 120);
    }

    #[test]
    fn a_union_counts_each_byte_once() {
        let mut set = ByteSet::new(300);
        let mut other = ByteSet::new(300);
        set.insert_all(&other);
        assert!(set.hull().is_empty());
        set.insert(10..100);
        other.insert(90..250);
        set.insert_all(&other);
        assert_eq!((set.count(), set.hull()), (240, 10..250));
    }

    #[test]
    fn interleaved_sets_share_nothing() {
        let mut even = ByteSet::new(200);
        let mut odd = ByteSet::new(200);
        for cell in (0..200).step_by(8) {
            even.insert(cell..cell + 4);
            odd.insert(cell + 4..cell + 8);
        }
        assert_eq!(even.first_shared(&odd), None);
        odd.insert(130..131);
        assert_eq!(even.first_shared(&odd), Some(130));
    }
}
