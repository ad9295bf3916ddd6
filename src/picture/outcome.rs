//! What became of one array by the end of a launch, or for shared memory by the end of a block.

use super::touches::Touches;
use crate::lang::scalar::Value;

/// Something that makes a cell stand out. Each is a bit, so that a stretch of cells is quickly searched for any.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// It is not what was expected.
    Wrong = 1,
    Raced = 2,
    /// Other cells of its array were written, and it was not.
    Unwritten = 4,
}

impl Flaw {
    /// The gravest first.
    pub const ALL: [Flaw; 3] = [Flaw::Raced, Flaw::Wrong, Flaw::Unwritten];

    pub fn is_in(self, bits: u8) -> bool {
        bits & self as u8 != 0
    }
}

/// The least and the greatest of some finite values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    pub low: f64,
    pub high: f64,
}

impl ValueRange {
    pub fn of(values: impl Iterator<Item = Value>) -> ValueRange {
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for value in values
            .map(Value::as_float)
            .filter(|value| value.is_finite())
        {
            low = low.min(value);
            high = high.max(value);
        }
        if low > high {
            return ValueRange {
                low: 0.0,
                high: 0.0,
            };
        }
        ValueRange { low, high }
    }

    /// From black to white, which is 1 or 255 unless some value is brighter still.
    pub fn as_brightness(self) -> ValueRange {
        let white = [1.0, 255.0].into_iter().find(|&white| self.high <= white);
        ValueRange {
            low: self.low.min(0.0),
            high: white.unwrap_or(self.high),
        }
    }

    pub fn holds(self, other: ValueRange) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// From 0 at its low end to 1 at its high end.
    pub fn share(self, value: f64) -> f64 {
        if self.high == self.low {
            return 0.0;
        }
        // Halving first keeps the difference of two huge values finite.
        let share = (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        share.clamp(0.0, 1.0)
    }
}

pub struct Outcome {
    pub touches: Touches,
    pub most_touches: u16,
    /// What its colours span.
    pub range: ValueRange,
    /// Its values are drawn as brightness or colour.
    pub is_image: bool,
    /// Its cells hold nothing of interest until they are written.
    pub starts_blank: bool,
    /// For each cell, the bits of its flaws. It is empty if no cell has any.
    pub flaws: Vec<u8>,
    /// In the order of [`Flaw::ALL`].
    flaw_counts: [usize; 3],
}

impl Outcome {
    pub fn new(touches: Touches, range: ValueRange, is_image: bool, starts_blank: bool) -> Outcome {
        Outcome {
            most_touches: touches.counts.iter().copied().max().unwrap_or(0),
            touches,
            range,
            is_image,
            starts_blank,
            flaws: Vec::new(),
            flaw_counts: [0; 3],
        }
    }

    /// Of an array that nothing has touched.
    pub fn blank() -> Outcome {
        Outcome::new(
            Touches::default(),
            ValueRange::of(std::iter::empty()),
            false,
            true,
        )
    }

    /// Marks some cells of an array of `length`.
    pub fn mark(&mut self, flaw: Flaw, length: usize, cells: impl IntoIterator<Item = usize>) {
        for cell in cells {
            self.flaws.resize(length, 0);
            self.flaws[cell] |= flaw as u8;
            self.flaw_counts[rank(flaw)] += 1;
        }
    }

    pub fn count(&self, flaw: Flaw) -> usize {
        self.flaw_counts[rank(flaw)]
    }

    pub fn has(&self, flaw: Flaw, cell: usize) -> bool {
        self.flaws.get(cell).is_some_and(|&bits| flaw.is_in(bits))
    }

    pub fn first(&self, flaw: Flaw) -> Option<usize> {
        self.flaws.iter().position(|&bits| flaw.is_in(bits))
    }
}

fn rank(flaw: Flaw) -> usize {
    Flaw::ALL.iter().position(|&each| each == flaw).unwrap_or(0)
}
