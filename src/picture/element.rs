//! Finds the scalars, or *cells*, in the bytes of an array.

use std::ops::Range;

use crate::lang::scalar::{Scalar, Value};
use crate::lang::types::Leaf;

/// The layout of one element.
#[derive(Clone, Debug)]
pub struct Element {
    bytes: usize,
    /// In the order of their offsets. There is at least one.
    leaves: Vec<Leaf>,
    /// Set if all the scalars have one size and no gaps, so that a shift turns an offset into a cell.
    shift: Option<u32>,
}

impl Element {
    pub fn new(bytes: u64, leaves: Vec<Leaf>) -> Element {
        let size = leaves[0].scalar.size();
        let is_packed = size * leaves.len() as u64 == bytes
            && leaves.iter().all(|leaf| leaf.scalar.size() == size);
        Element {
            bytes: bytes as usize,
            leaves,
            shift: is_packed.then_some(size.ilog2()),
        }
    }

    /// As many of `scalar` as fill `bytes`, for memory whose type is known only from how a kernel uses it.
    pub fn filled_with(scalar: Scalar, bytes: u64) -> Element {
        let count = (bytes / scalar.size()).max(1);
        let leaf = |index| Leaf {
            offset: index * scalar.size(),
            scalar,
        };
        Element::new(count * scalar.size(), (0..count).map(leaf).collect())
    }

    /// How many scalars it has.
    pub fn members(&self) -> usize {
        self.leaves.len()
    }

    pub fn first_scalar(&self) -> Scalar {
        self.leaves[0].scalar
    }

    pub fn cell_count(&self, array_bytes: usize) -> usize {
        array_bytes / self.bytes * self.leaves.len()
    }

    /// The cells that hold any of these bytes.
    #[inline]
    pub fn cells_at(&self, offset: usize, bytes: usize) -> Range<usize> {
        let end = offset + bytes;
        if let Some(shift) = self.shift {
            return offset >> shift..((end - 1) >> shift) + 1;
        }
        let count = |byte: usize, passes: fn(&Leaf, u64) -> bool| {
            let within = (byte % self.bytes) as u64;
            let passed = self.leaves.partition_point(|leaf| passes(leaf, within));
            byte / self.bytes * self.leaves.len() + passed
        };
        let first = count(offset, |leaf, at| leaf.offset + leaf.scalar.size() <= at);
        first..count(end, |leaf, at| leaf.offset < at)
    }

    /// Where a cell starts, and its type.
    #[inline]
    pub fn locate(&self, cell: usize) -> (usize, Scalar) {
        if let [only] = self.leaves[..] {
            return (cell * self.bytes + only.offset as usize, only.scalar);
        }
        let leaf = self.leaves[cell % self.leaves.len()];
        let start = cell / self.leaves.len() * self.bytes;
        (start + leaf.offset as usize, leaf.scalar)
    }

    #[inline]
    pub fn read(&self, bytes: &[u8], cell: usize) -> Value {
        let (offset, scalar) = self.locate(cell);
        let bits = scalar.read(&bytes[offset..]);
        Value { scalar, bits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_belongs_to_no_cell() {
        let leaf = |offset, scalar| Leaf { offset, scalar };
        let element = Element::new(8, vec![leaf(0, Scalar::U8), leaf(4, Scalar::F32)]);
        assert_eq!(element.cells_at(8, 8), 2..4);
        assert_eq!(element.cells_at(12, 4), 3..4);
        assert!(element.cells_at(9, 2).is_empty());
    }

    #[test]
    fn a_wide_access_covers_several_cells() {
        assert_eq!(Element::filled_with(Scalar::F32, 4).cells_at(16, 16), 4..8);
    }
}
