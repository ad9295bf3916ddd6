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
    /// The first row is 0, 1, 2 and so on, and unlike the others.
    pub starts_with_column_numbers: bool,
}

impl FileContents {
    pub fn new(numbers: Vec<Value>, shape: BufferShape) -> FileContents {
        FileContents {
            numbers,
            shape,
            is_image: false,
            stored_as: None,
            starts_with_column_numbers: false,
        }
    }
}
