//! Where a buffer is wrong, in a few lines of plain text that can go into any report.

use super::shape::{Position, Shape};
use super::viewport::{Room, Scale, Viewport};

/// A character is two pixels high, so this is six lines.
const ROOM: Room = Room {
    width: 48,
    height: 12,
};

/// `sizes` count the values, rows first. An `X` stands where any is wrong, and a `.` where all are right.
pub fn sketch(sizes: &[usize], wrong: &[usize]) -> Vec<String> {
    let cells = sizes.iter().product();
    let (Some(shape), Some(&first)) = (Shape::from_sizes(sizes, cells, 1), wrong.first()) else {
        return Vec::new();
    };
    let fitting = Scale::fitting(shape, ROOM);
    let readable = Scale::ACTUAL.larger();
    let scale = if fitting > readable {
        readable
    } else {
        fitting
    };
    let centre = Position {
        slice: shape.position(first).slice,
        ..Position::default()
    };
    let viewport = Viewport::around(centre, shape, scale, ROOM);
    let size = scale.bin_pixels();
    let blank = |x: usize, y: usize| {
        if viewport.cell_under(x, y) < cells {
            '.'
        } else {
            ' '
        }
    };
    let mut rows: Vec<Vec<char>> = (0..viewport.height())
        .map(|y| (0..viewport.width()).map(|x| blank(x, y)).collect())
        .collect();
    for (column, row) in wrong.iter().filter_map(|&cell| viewport.bin_of(cell)) {
        rows[row * size / 2][column * size..][..size].fill('X');
    }
    rows.into_iter().map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_cell_in_a_million_still_shows() {
        let lines = sketch(&[1024, 1024], &[1024 * 1024 - 1]);
        assert_eq!(lines.concat().matches('X').count(), 1);
        assert!(lines.last().unwrap().ends_with('X'));
        assert_eq!(sketch(&[2, 3], &[2]), ["....XX", "......"]);
    }
}
