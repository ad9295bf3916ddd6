//! The shape of a buffer, as NumPy gives one.

use std::fmt;

/// The length along each axis, rows first. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct BufferShape(pub Vec<u64>);

impl BufferShape {
    /// The product of the lengths. It saturates, so that the limit on memory refuses an overflow.
    pub fn count(&self) -> u64 {
        let lengths = self.0.iter();
        lengths.fold(1, |count, &length| count.saturating_mul(length))
    }

    /// The index along each axis of the element that is `index` elements from the start.
    pub fn locate(&self, mut index: u64) -> Vec<u64> {
        let mut indices = vec![0; self.0.len()];
        for (slot, &length) in indices.iter_mut().zip(&self.0).skip(1).rev() {
            *slot = index % length.max(1);
            index /= length.max(1);
        }
        indices[0] = index;
        indices
    }

    /// Whether two shapes of one count disagree. One that only joins the other's last axes, or all of them, agrees.
    pub fn has_other_rows_than(&self, other: &BufferShape) -> bool {
        let outer_axes = |shape: &BufferShape| {
            let mut lengths = shape.0.clone();
            lengths.retain(|&length| length != 1);
            lengths.pop();
            lengths
        };
        let mut pairs = outer_axes(self).into_iter().zip(outer_axes(other));
        pairs.any(|(own, others)| own != others)
    }

    /// The same numbers as elements of `width` numbers each. The last axis holds those, where it can.
    pub fn in_elements_of(mut self, width: u64) -> BufferShape {
        let count = self.count();
        match &mut self.0[..] {
            _ if width == 1 => {}
            [_, .., last] if *last == width => drop(self.0.pop()),
            [.., last] if last.is_multiple_of(width) => *last /= width,
            _ => return BufferShape::from(count / width),
        }
        self
    }
}

impl From<u64> for BufferShape {
    fn from(length: u64) -> BufferShape {
        BufferShape(vec![length])
    }
}

/// As the launch notation writes it: `64` or `(8, 8)`.
impl fmt::Display for BufferShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [length] = self.0[..] {
            return length.fmt(f);
        }
        let lengths: Vec<String> = self.0.iter().map(u64::to_string).collect();
        write!(f, "({})", lengths.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_axis_runs_fastest() {
        assert_eq!(BufferShape(vec![2, 3, 4]).locate(23), [1, 2, 3]);
        assert_eq!(BufferShape::from(9).locate(7), [7]);
    }

    #[test]
    fn wide_elements_take_their_numbers_from_the_last_axis() {
        let in_threes = |lengths: &[u64]| BufferShape(lengths.into()).in_elements_of(3).0;
        assert_eq!(in_threes(&[5, 4, 3]), [5, 4]);
        assert_eq!(in_threes(&[5, 6]), [5, 2]);
        assert_eq!(in_threes(&[3, 2]), [2]);
        assert_eq!(in_threes(&[3]), [1]);
    }

    #[test]
    fn a_transposed_shape_has_other_rows_and_a_flattened_one_does_not() {
        let differs = |lengths: &[u64]| {
            BufferShape(lengths.into()).has_other_rows_than(&BufferShape(vec![2, 3, 4]))
        };
        assert!(differs(&[2, 4, 3]));
        assert!(differs(&[12, 2]));
        assert!(!differs(&[2, 12]));
        assert!(!differs(&[1, 24]));
    }
}
