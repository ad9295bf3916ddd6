//! Finds what the wrong values of a buffer have in common.

use std::fmt;

use super::region::{Matrix, Region};
use super::tolerance::Tolerance;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::BufferShape;

/// Fewer wrong values than this fit a pattern by chance.
const MIN_EVIDENCE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Transposed,
    /// Each cell holds what was expected in its neighbour, in the `next` row or cell or in the one before.
    Shifted {
        by_row: bool,
        next: bool,
    },
    /// Each wrong value is the expected one plus this.
    Added(f64),
    Multiplied(f64),
    /// Nothing is known but where they are.
    In(Region),
}

impl Pattern {
    /// `shape` counts values. `wrong` has the indices that differ, in order, and there is at least one.
    pub fn of(
        actual: &[Value],
        expected: &[Value],
        wrong: &[usize],
        shape: &BufferShape,
    ) -> Pattern {
        let indices: Vec<u64> = wrong.iter().map(|&index| index as u64).collect();
        let region = Region::of(&indices, shape);
        if wrong.len() < MIN_EVIDENCE {
            return Pattern::In(region);
        }
        let sides = Sides {
            actual,
            expected,
            wrong,
            tolerance: Tolerance::new(expected, None),
        };
        let matrix = Matrix::of(shape);
        if sides.is_transposed(matrix) {
            return Pattern::Transposed;
        }
        if region.is_telling() && wrong.len() * 4 < expected.len() * 3 {
            return Pattern::In(region);
        }
        let explained = sides.shift(matrix).or_else(|| sides.arithmetic());
        explained.unwrap_or(Pattern::In(region))
    }
}

struct Sides<'a> {
    actual: &'a [Value],
    expected: &'a [Value],
    wrong: &'a [usize],
    tolerance: Tolerance,
}

impl Sides<'_> {
    /// Whether each value is the expected one at the index that `source` gives, where there is one.
    fn is_moved(&self, source: impl Fn(usize) -> Option<usize>) -> bool {
        let mut evidence = 0;
        for (index, &value) in self.actual.iter().enumerate() {
            let Some(&expected) = source(index).and_then(|from| self.expected.get(from)) else {
                continue;
            };
            if !self.tolerance.allows(value, expected) {
                return false;
            }
            if evidence < MIN_EVIDENCE && self.wrong.binary_search(&index).is_ok() {
                evidence += 1;
            }
        }
        evidence >= MIN_EVIDENCE
    }

    /// A buffer with no shape is tried as a square.
    fn is_transposed(&self, matrix: Option<Matrix>) -> bool {
        let side = self.expected.len().isqrt();
        let (rows, columns, channels) = match matrix {
            Some(matrix) => (
                matrix.rows as usize,
                matrix.columns as usize,
                matrix.channels as usize,
            ),
            None if side * side == self.expected.len() => (side, side, 1),
            None => return false,
        };
        let swaps = |rows: usize, columns: usize| {
            self.is_moved(|index| {
                let cell = index / channels;
                Some((cell % rows * columns + cell / rows) * channels + index % channels)
            })
        };
        swaps(rows, columns) || swaps(columns, rows)
    }

    fn shift(&self, matrix: Option<Matrix>) -> Option<Pattern> {
        let cell = matrix.map_or(1, |matrix| matrix.channels);
        let mut distances = vec![(false, cell as isize)];
        distances.extend(matrix.map(|matrix| (true, (matrix.columns * cell) as isize)));
        for (by_row, distance) in distances {
            for (next, sign) in [(true, 1), (false, -1)] {
                if self.is_moved(|index| index.checked_add_signed(sign * distance)) {
                    return Some(Pattern::Shifted { by_row, next });
                }
            }
        }
        None
    }

    fn arithmetic(&self) -> Option<Pattern> {
        let first = self.wrong[0];
        let got = self.actual[first].as_float();
        let wanted = self.expected[first].as_float();
        let is_everywhere = |change: &dyn Fn(f64) -> f64| {
            self.wrong.iter().all(|&index| {
                let actual = self.actual[index].to(Scalar::F32);
                let changed = Value::float(Scalar::F32, change(self.expected[index].as_float()));
                self.tolerance.allows(actual, changed)
            })
        };
        // Cells that all hold one value, as when none was written, are better told by where they are.
        if self
            .wrong
            .iter()
            .all(|&index| self.actual[index] == self.actual[first])
        {
            return None;
        }
        let term = got - wanted;
        if term.is_finite() && is_everywhere(&|value| value + term) {
            return Some(Pattern::Added(term));
        }
        let factor = got / wanted;
        (factor.is_normal() && is_everywhere(&|value| value * factor))
            .then_some(Pattern::Multiplied(factor))
    }
}

/// A clause, such as "the result is transposed".
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Pattern::Transposed => f.write_str("the result is transposed"),
            Pattern::Shifted { by_row, next } => {
                let unit = if by_row { "row" } else { "cell" };
                let side = if next { "after" } else { "before" };
                write!(
                    f,
                    "it is off by one: each {unit} holds what the {unit} {side} it should"
                )
            }
            Pattern::Added(term) => {
                let way = if term > 0.0 { "large" } else { "small" };
                write!(f, "each is too {way} by {}", term.abs() as f32)
            }
            Pattern::Multiplied(factor) => {
                write!(f, "each is {} times what it should be", factor as f32)
            }
            Pattern::In(Region::All) => f.write_str("none is right"),
            Pattern::In(region) if !region.is_telling() => f.write_str("they are all over it"),
            Pattern::In(region) => write!(f, "the difference is in {region}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tolerance::differing;
    use super::*;

    /// The pattern of a 3 × 4 result, where the square of each index is expected.
    fn pattern(actual: impl Fn(i128) -> i128) -> Pattern {
        let int = |number| Value::integer(Scalar::I32, number);
        let expected: Vec<Value> = (0..12).map(|index| int(index * index)).collect();
        let actual: Vec<Value> = (0..12).map(|index| int(actual(index))).collect();
        let wrong = differing(&actual, &expected, None);
        Pattern::of(&actual, &expected, &wrong, &BufferShape(vec![3, 4]))
    }

    #[test]
    fn moved_values_are_traced_to_where_they_belong() {
        assert_eq!(pattern(|i| (i % 3 * 4 + i / 3).pow(2)), Pattern::Transposed);
        let (by_row, next) = (false, true);
        assert_eq!(
            pattern(|i| (i + 1).pow(2)),
            Pattern::Shifted { by_row, next }
        );
    }

    #[test]
    fn a_constant_term_or_factor_is_found() {
        assert_eq!(pattern(|i| i * i - 5), Pattern::Added(-5.0));
        assert_eq!(pattern(|i| i * i * 2), Pattern::Multiplied(2.0));
    }

    #[test]
    fn otherwise_the_place_is_named() {
        let last_row = pattern(|i| if i < 8 { i * i } else { 0 });
        assert_eq!(last_row.to_string(), "the difference is in the last row");
    }
}
