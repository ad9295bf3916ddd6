//! What a reader makes of a data file.

use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer_shape::BufferShape;

#[derive(Debug)]
pub struct FileContents {
    /// Row by row.
    pub numbers: Vec<Value>,
    /// It counts numbers, not a buffer's elements.
    pub shape: BufferShape,
    pub is_image: bool,
    /// The type of the numbers, in a format that stores one.
    pub stored_as: Option<Scalar>,
    pub doubt: Option<Doubt>,
}

/// A sign that a file's writer meant other numbers than were read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// The first row is 0, 1, 2 and so on, and unlike the others.
    ColumnNumbers,
    /// A spreadsheet saves an empty cell as an empty line, if its table has one column.
    BlankLineInColumn { line: u64 },
    /// Two columns of whole numbers with no heading look just like one column with decimal commas.
    DecimalCommas,
    /// A row has another length than the first, as it may where a long list is wrapped over lines.
    UnevenRow { line: u64 },
    /// Each cell of a heading starts as a number does, like `1O`, `1.0f` or `0x10`.
    NumberLikeHeading { line: u64 },
    /// A `.npy` file goes on for this many bytes after its array.
    DataPastShape { bytes: u64 },
    /// An image has more than 8 bits to a sample.
    DeepSamples,
}

impl FileContents {
    pub fn new(numbers: Vec<Value>, shape: BufferShape) -> FileContents {
        FileContents {
            numbers,
            shape,
            is_image: false,
            stored_as: None,
            doubt: None,
        }
    }
}
