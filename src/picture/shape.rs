//! How the cells of an array are laid out as a picture, and what each is called there.

use std::ops::RangeInclusive;

/// An array of one dimension is folded into rows of at least this many elements, which is a warp's worth.
const LEAST_FOLD: usize = 32;
/// A shape that is offered as another choice is at most this many times as wide as high, or as high as wide.
const MOST_ASPECT: usize = 16;

/// A *cell* is one scalar. Cells run through the channels first, then the columns, the rows and the slices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub slices: usize,
    /// The last may be only partly filled.
    pub rows: usize,
    pub columns: usize,
    /// The scalars at one place: a pixel's colours, or the members of a vector or struct.
    pub channels: usize,
    /// It has one dimension, and its rows are only folds.
    pub is_flat: bool,
}

/// Where a cell lies in its [`Shape`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub slice: usize,
    pub row: usize,
    pub column: usize,
    pub channel: usize,
}

impl Shape {
    pub fn flat(cells: usize, channels: usize) -> Shape {
        let elements = cells / channels;
        let fold = (2 * elements).isqrt().next_power_of_two().max(LEAST_FOLD);
        Shape {
            is_flat: true,
            ..Shape::with_columns(cells, fold.min(elements), channels)
        }
    }

    pub fn with_columns(cells: usize, columns: usize, channels: usize) -> Shape {
        let columns = columns.max(1);
        Shape {
            slices: 1,
            rows: cells.div_ceil(columns * channels).max(1),
            columns,
            channels,
            is_flat: false,
        }
    }

    /// From sizes as NumPy gives them, for elements of `members` scalars. `None` unless they count all the cells.
    pub fn from_sizes(sizes: &[usize], cells: usize, members: usize) -> Option<Shape> {
        let product = sizes
            .iter()
            .try_fold(1usize, |product, &size| product.checked_mul(size))?;
        if product == 0 {
            return None;
        }
        let (sizes, channels) = match sizes {
            _ if members > 1 && product == cells / members => (sizes, members),
            _ if product != cells => return None,
            [.., last] if members > 1 && *last == members => (&sizes[..sizes.len() - 1], members),
            [.., rows, columns, last @ (3 | 4)] if rows.min(columns) > last => {
                (&sizes[..sizes.len() - 1], *last)
            }
            [.., _, _, 1] => (&sizes[..sizes.len() - 1], 1),
            _ => (sizes, 1),
        };
        let [outer @ .., rows, columns] = sizes else {
            return Some(Shape::flat(cells, channels));
        };
        Some(Shape {
            slices: outer.iter().product(),
            rows: *rows,
            columns: *columns,
            channels,
            is_flat: false,
        })
    }

    /// Reads sizes such as `64x48` or `(64, 48, 3)`. A lone number that is not the whole length is that of a row.
    pub fn parse(text: &str, cells: usize, members: usize) -> Option<Shape> {
        let sizes = numbers_in(text)?;
        match sizes[..] {
            [columns] if (1..cells / members).contains(&columns) => {
                Some(Shape::with_columns(cells, columns, members))
            }
            _ => Shape::from_sizes(&sizes, cells, members),
        }
    }

    /// Itself, one dimension, and then each rectangle that the cells fill, from the narrowest.
    pub fn alternatives(self, cells: usize) -> Vec<Shape> {
        let elements = cells / self.channels;
        let mut shapes = vec![self];
        if !self.is_flat {
            shapes.push(Shape::flat(cells, self.channels));
        }
        let widths = (elements / MOST_ASPECT).isqrt().max(2)..=(elements * MOST_ASPECT).isqrt();
        for columns in widths.filter(|&columns| columns < elements) {
            let shape = Shape::with_columns(cells, columns, self.channels);
            if elements.is_multiple_of(columns) && shape != self {
                shapes.push(shape);
            }
        }
        shapes
    }

    pub fn position(self, cell: usize) -> Position {
        let element = cell / self.channels;
        Position {
            slice: element / self.columns / self.rows,
            row: element / self.columns % self.rows,
            column: element % self.columns,
            channel: cell % self.channels,
        }
    }

    pub fn cell(self, at: Position) -> usize {
        let row = at.slice * self.rows + at.row;
        (row * self.columns + at.column) * self.channels + at.channel
    }

    /// The nearest place that it has.
    pub fn clamp(self, at: Position) -> Position {
        Position {
            slice: at.slice.min(self.slices - 1),
            row: at.row.min(self.rows - 1),
            column: at.column.min(self.columns - 1),
            channel: at.channel.min(self.channels - 1),
        }
    }

    /// The size of each dimension that a cell's name has, the outermost first.
    pub fn sizes(self, cells: usize) -> Vec<usize> {
        let mut sizes = if self.is_flat {
            vec![cells / self.channels]
        } else {
            vec![self.rows, self.columns]
        };
        if self.slices > 1 {
            sizes.insert(0, self.slices);
        }
        if self.channels > 1 {
            sizes.push(self.channels);
        }
        sizes
    }

    fn indices(self, cell: usize, cells: usize) -> Vec<usize> {
        let mut indices = self.sizes(cells);
        let mut rest = cell;
        for index in indices.iter_mut().rev() {
            let size = (*index).max(1);
            *index = rest % size;
            rest /= size;
        }
        indices
    }

    /// `[17][41]`
    pub fn subscripts(self, cell: usize, cells: usize) -> String {
        let indices = self.indices(cell, cells);
        indices.iter().map(|index| format!("[{index}]")).collect()
    }

    /// The cell that subscripts such as `[17][41]` name. A lone one counts elements from the start, as C does.
    pub fn find(self, subscripts: &str, cells: usize) -> Option<usize> {
        let indices = numbers_in(subscripts)?;
        if let [element] = indices[..] {
            return element
                .checked_mul(self.channels)
                .filter(|&cell| cell < cells);
        }
        let sizes = self.sizes(cells);
        let lacks_channel = self.channels > 1 && indices.len() + 1 == sizes.len();
        if indices.len() != sizes.len() && !lacks_channel {
            return None;
        }
        let mut cell = 0;
        for (dimension, &size) in sizes.iter().enumerate() {
            let index = indices.get(dimension).copied().unwrap_or(0);
            if index >= size {
                return None;
            }
            cell = cell * size + index;
        }
        (cell < cells).then_some(cell)
    }

    /// The smallest box round some cells, as the range of each subscript.
    pub fn bounds(self, some: &[usize], cells: usize) -> Vec<RangeInclusive<usize>> {
        let sizes = self.sizes(cells);
        let mut bounds = Vec::new();
        let mut stride: usize = sizes.iter().product();
        for size in sizes {
            stride /= size;
            let indices = some.iter().map(|cell| cell / stride % size);
            bounds.push(indices.clone().min().unwrap_or(0)..=indices.max().unwrap_or(0));
        }
        bounds
    }
}

/// The whole numbers in a text, whatever brackets, commas or crosses part them.
fn numbers_in(text: &str) -> Option<Vec<usize>> {
    let words = text.split([' ', ',', 'x', 'X', '×', '*', '(', ')', '[', ']']);
    let words = words.filter(|word| !word.is_empty());
    let numbers: Vec<usize> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    (!numbers.is_empty()).then_some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes_of(text: &str, cells: usize, members: usize) -> Option<[usize; 4]> {
        let shape = Shape::parse(text, cells, members)?;
        Some([shape.slices, shape.rows, shape.columns, shape.channels])
    }

    #[test]
    fn a_last_size_of_three_or_four_is_a_pixels_colours() {
        assert_eq!(sizes_of("(10, 20, 3)", 600, 1), Some([1, 10, 20, 3]));
        assert_eq!(sizes_of("3x10x20", 600, 1), Some([3, 10, 20, 1]));
        assert_eq!(sizes_of("10 × 20", 600, 3), Some([1, 10, 20, 3]));
        assert_eq!(sizes_of("10x20x3", 600, 3), Some([1, 10, 20, 3]));
    }

    #[test]
    fn sizes_must_count_every_cell_but_a_row_need_not_divide_them() {
        assert_eq!(sizes_of("10x10", 99, 1), None);
        assert_eq!(sizes_of("0x10", 0, 1), None);
        assert_eq!(sizes_of("99999999999x99999999999", 99, 1), None);
        assert_eq!(sizes_of("10", 99, 1), Some([1, 10, 10, 1]));
    }

    #[test]
    fn a_cells_name_finds_it_again() {
        for (text, cells) in [("4x5x6", 120), ("8x5x3", 120), ("120", 120), ("7", 120)] {
            let shape = Shape::parse(text, cells, 1).unwrap();
            for cell in 0..cells {
                assert_eq!(
                    shape.find(&shape.subscripts(cell, cells), cells),
                    Some(cell)
                );
                assert_eq!(shape.cell(shape.position(cell)), cell);
            }
            assert_eq!(shape.find("[120]", cells), None);
        }
    }
}
