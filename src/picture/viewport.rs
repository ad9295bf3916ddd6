//! Which part of an array is in sight, and how large. A *pixel* is half a character, which is about square.

use super::shape::{Position, Shape};

/// The sizes, in pixels, to which a cell is enlarged. From 4 on there is room for its number.
const ENLARGEMENTS: [usize; 9] = [1, 2, 3, 4, 6, 8, 12, 16, 24];
/// A picture that is only being fitted into its room is enlarged no more than this.
const MOST_FITTED: usize = 8;

/// Pixels to a cell: a whole number from 1 up, or any fraction below.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Scale(f64);

/// A width and a height, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    pub width: usize,
    pub height: usize,
}

impl Scale {
    pub const ACTUAL: Scale = Scale(1.0);

    /// The largest at which all of a slice fits.
    pub fn fitting(shape: Shape, room: Room) -> Scale {
        let across = room.width.max(1) as f64 / shape.columns as f64;
        let down = room.height.max(1) as f64 / shape.rows as f64;
        let ratio = across.min(down);
        let fits = |&size: &usize| size <= MOST_FITTED && size as f64 <= ratio;
        let enlargement = ENLARGEMENTS.into_iter().rfind(fits);
        if let Some(size) = enlargement {
            return Scale(size as f64);
        }
        // With the same number of cells in every pixel, tiles stay even, which is worth a little room.
        let even = 1.0 / (1.0 / ratio).ceil();
        Scale(if even >= 0.75 * ratio { even } else { ratio })
    }

    pub fn larger(self) -> Scale {
        if self.0 < 1.0 {
            // The next power of two that is plainly larger.
            return Scale((self.0 * 1.4).log2().ceil().exp2().min(1.0));
        }
        let next = ENLARGEMENTS
            .into_iter()
            .find(|&size| size != 3 && size as f64 > self.0);
        next.map_or(self, |size| Scale(size as f64))
    }

    pub fn smaller(self) -> Scale {
        let next = ENLARGEMENTS
            .into_iter()
            .rfind(|&size| size != 3 && (size as f64) < self.0);
        Scale(next.map_or(self.0 / 2.0, |size| size as f64))
    }

    /// The pixels along one side of a bin.
    pub fn bin_pixels(self) -> usize {
        self.0.max(1.0) as usize
    }

    /// The cells along one side of a bin, which need not be a whole number.
    pub fn bin_cells(self) -> f64 {
        (1.0 / self.0).max(1.0)
    }
}

/// The rows or the columns that are in sight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub first: usize,
    pub cells: usize,
    /// A *bin* is one cell, or where cells are smaller than a pixel, all those that share one.
    pub bins: usize,
}

impl Axis {
    fn around(centre: usize, length: usize, scale: Scale, pixels: usize) -> Axis {
        let most_bins = (pixels / scale.bin_pixels()).max(1);
        let all_bins = (length as f64 / scale.bin_cells()).round().max(1.0) as usize;
        if all_bins <= most_bins {
            return Axis {
                first: 0,
                cells: length,
                bins: all_bins,
            };
        }
        let bin_cells = scale.bin_cells().round() as usize;
        let cells = (most_bins * bin_cells).min(length);
        // Starting at a whole bin keeps each bin's cells together as the picture pans.
        let first = centre.saturating_sub(cells / 2) / bin_cells * bin_cells;
        let reaches_centre = centre < first + cells;
        let first = if reaches_centre {
            first
        } else {
            first + bin_cells
        };
        Axis {
            first: first.min(length - cells),
            cells,
            bins: most_bins.min(cells),
        }
    }

    pub fn cells_of(self, bin: usize) -> std::ops::Range<usize> {
        let start = |bin: usize| self.first + (bin * self.cells).div_ceil(self.bins);
        start(bin)..start(bin + 1)
    }

    pub fn bin_of(self, cell: usize) -> Option<usize> {
        let offset = cell
            .checked_sub(self.first)
            .filter(|&offset| offset < self.cells)?;
        Some(offset * self.bins / self.cells)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub shape: Shape,
    pub scale: Scale,
    pub slice: usize,
    /// The one that is drawn, unless the channels are colours.
    pub channel: usize,
    pub rows: Axis,
    pub columns: Axis,
}

impl Viewport {
    /// As much as fits in `room`, with `centre` as near the middle as the edges allow.
    pub fn around(centre: Position, shape: Shape, scale: Scale, room: Room) -> Viewport {
        Viewport {
            shape,
            scale,
            slice: centre.slice,
            channel: centre.channel,
            rows: Axis::around(centre.row, shape.rows, scale, room.height),
            columns: Axis::around(centre.column, shape.columns, scale, room.width),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.rows.cells == self.shape.rows && self.columns.cells == self.shape.columns
    }

    /// In characters.
    pub fn width(&self) -> usize {
        self.columns.bins * self.scale.bin_pixels()
    }

    /// In characters.
    pub fn height(&self) -> usize {
        (self.rows.bins * self.scale.bin_pixels()).div_ceil(2)
    }

    pub fn cell(&self, row: usize, column: usize) -> usize {
        self.shape.cell(Position {
            slice: self.slice,
            row,
            column,
            channel: self.channel,
        })
    }

    /// The column and the row of the bin that holds a cell, if it is in sight.
    pub fn bin_of(&self, cell: usize) -> Option<(usize, usize)> {
        let at = self.shape.position(cell);
        if at.slice != self.slice {
            return None;
        }
        Some((self.columns.bin_of(at.column)?, self.rows.bin_of(at.row)?))
    }

    /// The cell at the middle of the bin under a character. It may lie past the end of a last row that is not full.
    pub fn cell_under(&self, x: usize, y: usize) -> usize {
        let size = self.scale.bin_pixels();
        let rows = self.rows.cells_of((2 * y / size).min(self.rows.bins - 1));
        let columns = self.columns.cells_of((x / size).min(self.columns.bins - 1));
        self.cell(
            rows.start + rows.len() / 2,
            columns.start + columns.len() / 2,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOM: Room = Room {
        width: 50,
        height: 30,
    };

    #[test]
    fn every_cell_is_in_one_bin_and_the_centre_is_in_sight_at_every_scale() {
        let shape = Shape::with_columns(4096 * 1000, 4096, 1);
        let mut scale = Scale::fitting(shape, ROOM);
        assert!(Viewport::around(Position::default(), shape, scale, ROOM).is_whole());
        for _ in 0..20 {
            for cell in [0, 4095, 2_000_123, 4096 * 1000 - 1] {
                let viewport = Viewport::around(shape.position(cell), shape, scale, ROOM);
                let (x, y) = viewport.bin_of(cell).unwrap();
                assert!(viewport.columns.cells_of(x).contains(&(cell % 4096)));
                assert!(viewport.rows.cells_of(y).contains(&(cell / 4096)));
                assert!(viewport.width() <= ROOM.width && viewport.height() <= ROOM.height / 2);
            }
            scale = scale.larger();
        }
        assert_eq!(scale.bin_pixels(), 24);
    }
}
