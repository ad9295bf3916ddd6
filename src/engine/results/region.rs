//! Says where in a buffer some cells lie, as a person would who saw them in a picture.

use std::fmt;

use crate::launch::BufferShape;
use crate::source::count;

/// A last axis of up to this length holds the channels of a pixel, or the fields of an element.
const MAX_CHANNELS: u64 = 4;
/// A few cells inside a range may be right by chance.
const MIN_DENSITY: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    All,
    Cells(Interval),
    Rows(Interval),
    Columns(Interval),
    Rectangle {
        rows: Interval,
        columns: Interval,
    },
    /// Everywhere but in this rectangle.
    Outside {
        rows: Interval,
        columns: Interval,
    },
    EveryNth {
        first: u64,
        step: u64,
    },
    Scattered,
}

/// The indices from `first` to `last`, along an axis of this length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub first: u64,
    pub last: u64,
    pub length: u64,
}

/// A buffer seen as rows and columns of cells, each of which has `channels` indices of the buffer.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub rows: u64,
    pub columns: u64,
    pub channels: u64,
}

impl Matrix {
    pub fn of(shape: &BufferShape) -> Option<Matrix> {
        let (rows, columns, channels) = match shape.0[..] {
            [rows, columns] => (rows, columns, 1),
            [rows, columns, channels] if channels <= MAX_CHANNELS => (rows, columns, channels),
            _ => return None,
        };
        (rows > 1 && columns > 1).then_some(Matrix {
            rows,
            columns,
            channels,
        })
    }
}

impl Region {
    /// `indices` rise, and there is at least one.
    pub fn of(indices: &[u64], shape: &BufferShape) -> Region {
        let length = shape.count();
        if indices.len() as u64 == length {
            return Region::All;
        }
        if let Some(region) = Matrix::of(shape).and_then(|matrix| in_matrix(indices, matrix)) {
            return region;
        }
        let first = indices[0];
        let last = indices[indices.len() - 1];
        if indices.len() as f64 >= MIN_DENSITY * (last - first + 1) as f64 {
            return Region::Cells(Interval {
                first,
                last,
                length,
            });
        }
        let step = indices[1] - first;
        if indices.len() > 2 && indices.windows(2).all(|pair| pair[1] - pair[0] == step) {
            return Region::EveryNth { first, step };
        }
        Region::Scattered
    }

    /// Whether it says more than the number of its cells does.
    pub fn is_telling(self) -> bool {
        match self {
            Region::All | Region::Scattered => false,
            Region::Cells(cells) => !cells.is_whole(),
            _ => true,
        }
    }
}

fn in_matrix(indices: &[u64], matrix: Matrix) -> Option<Region> {
    let mut is_marked = vec![false; (matrix.rows * matrix.columns) as usize];
    for index in indices {
        is_marked[(index / matrix.channels) as usize] = true;
    }
    let cells_that = |marked: bool| {
        let cells = (0..).zip(&is_marked);
        let chosen = cells.filter(|&(_, &mark)| mark == marked);
        chosen.map(|(cell, _)| cell).collect::<Vec<u64>>()
    };
    if let Some((rows, columns)) = filled_rectangle(&cells_that(true), matrix) {
        match (rows.is_whole(), columns.is_whole()) {
            (false, true) => return Some(Region::Rows(rows)),
            (true, false) => return Some(Region::Columns(columns)),
            (false, false) => return Some(Region::Rectangle { rows, columns }),
            (true, true) => {}
        }
    }
    let unmarked = cells_that(false);
    let (rows, columns) = filled_rectangle(&unmarked, matrix)?;
    // One cell that is left, such as a 0 that is right by chance, is no pattern.
    (unmarked.len() > 1).then_some(Region::Outside { rows, columns })
}

/// The rows and columns of a rectangle that `cells` fill, or nearly. They are in order.
fn filled_rectangle(cells: &[u64], matrix: Matrix) -> Option<(Interval, Interval)> {
    let rows = Interval {
        first: cells.first()? / matrix.columns,
        last: cells.last()? / matrix.columns,
        length: matrix.rows,
    };
    let column_of = |cell: &u64| cell % matrix.columns;
    let columns = Interval {
        first: cells.iter().map(column_of).min()?,
        last: cells.iter().map(column_of).max()?,
        length: matrix.columns,
    };
    let area = rows.size() * columns.size();
    (cells.len() as f64 >= MIN_DENSITY * area as f64).then_some((rows, columns))
}

impl Interval {
    fn size(self) -> u64 {
        self.last - self.first + 1
    }

    fn is_whole(self) -> bool {
        self.size() == self.length
    }

    /// The number of indices after it.
    fn margin(self) -> u64 {
        self.length - self.last - 1
    }

    /// "the last 3 rows", "row 7"
    fn describe(self, noun: &str) -> String {
        let Interval { first, last, .. } = self;
        if self.is_whole() {
            return format!("all {noun}s");
        }
        let end = if first == 0 {
            "first"
        } else if self.margin() == 0 {
            "last"
        } else if first == last {
            return format!("{noun} {first}");
        } else {
            return format!("{noun}s {first} to {last}");
        };
        at_end(end, self.size(), noun)
    }
}

fn at_end(end: &str, size: u64, noun: &str) -> String {
    if size == 1 {
        format!("the {end} {noun}")
    } else {
        format!("the {end} {}", count(size, noun))
    }
}

/// A noun phrase, such as "the last 3 rows".
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrase = match *self {
            Region::All => "every cell".into(),
            Region::Cells(cells) => cells.describe("cell"),
            Region::Rows(rows) => rows.describe("row"),
            Region::Columns(columns) => columns.describe("column"),
            Region::Rectangle { rows, columns } => {
                format!("{} of {}", columns.describe("column"), rows.describe("row"))
            }
            Region::Outside { rows, columns } => describe_outside(rows, columns),
            Region::EveryNth { first, step } => {
                format!("one cell in every {step}, from {first} on")
            }
            Region::Scattered => "scattered cells".into(),
        };
        f.write_str(&phrase)
    }
}

fn describe_outside(rows: Interval, columns: Interval) -> String {
    let margins = [rows.first, rows.margin(), columns.first, columns.margin()];
    match margins {
        [width, ..] if margins.iter().all(|&margin| margin == width) => {
            format!("the border, {} wide", count(width, "cell"))
        }
        [0, below, 0, right] if below > 0 && right > 0 => format!(
            "{} and {}",
            at_end("last", below, "row"),
            at_end("last", right, "column")
        ),
        _ => format!("all but {}", Region::Rectangle { rows, columns }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes the cells of an 8 × 10 matrix whose row and column pass `test`.
    fn in_matrix(test: impl Fn(u64, u64) -> bool) -> String {
        let indices: Vec<u64> = (0..80).filter(|i| test(i / 10, i % 10)).collect();
        Region::of(&indices, &BufferShape(vec![8, 10])).to_string()
    }

    #[test]
    fn the_parts_of_a_matrix_have_their_everyday_names() {
        assert_eq!(in_matrix(|row, _| row >= 5), "the last 3 rows");
        assert_eq!(in_matrix(|_, column| column == 0), "the first column");
        assert_eq!(
            in_matrix(|row, column| row % 7 == 0 || column % 9 == 0),
            "the border, 1 cell wide"
        );
        assert_eq!(
            in_matrix(|row, column| row == 7 || column >= 8),
            "the last row and the last 2 columns"
        );
    }

    #[test]
    fn the_parts_of_a_vector_have_theirs() {
        let describe = |indices: &[u64]| Region::of(indices, &10.into()).to_string();
        assert_eq!(describe(&[7, 8, 9]), "the last 3 cells");
        assert_eq!(describe(&[3, 4]), "cells 3 to 4");
        assert_eq!(describe(&[1, 5, 9]), "one cell in every 4, from 1 on");
        assert_eq!(describe(&[1, 5, 6]), "scattered cells");
    }
}
