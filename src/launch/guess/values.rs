//! Guesses the sizes and the contents of what a kernel is given.

use super::names::guess_number;
use super::shape::ProblemSize;
use super::usage::KernelUsage;
use crate::arch::Shape;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::tree::{Variable, VariableId};
use crate::lang::types::{Layouts, Type};
use crate::launch::buffer::element_bytes;
use crate::launch::notation::ArgumentValue;

/// The most that a first guess gives to one buffer.
pub const MAX_GUESSED_BYTES: u64 = 64 << 20;
/// Numbers that are safe as an index, a divisor or the length of a loop.
const SMALL_NUMBERS: std::ops::Range<i128> = 1..4;

/// Guesses values for a launch whose shape is settled.
pub struct ValueGuesser<'a> {
    pub usage: &'a KernelUsage,
    pub shape: Shape,
    pub sizes: &'a [ProblemSize],
    /// Whether buffers hold small random numbers in place of `iota`.
    pub small_data: bool,
}

impl ValueGuesser<'_> {
    /// `path` is a variable's name, or a field's as in `matrix.width`.
    pub fn number(&self, path: &str, scalar: Scalar) -> ArgumentValue {
        ArgumentValue::Number(guess_number(path, scalar, self.shape))
    }

    /// A buffer has an item for each thread, or as many as the largest size that the user gave.
    pub fn buffer_length(&self, item_bytes: u64) -> u64 {
        let largest_size = self.sizes.iter().map(|size| size.elements).max();
        let length = self.shape.threads().max(largest_size.unwrap_or(0));
        length.min(MAX_GUESSED_BYTES / item_bytes)
    }

    /// Data that is not all zero, unless the kernel only writes it. There is no `parameter` for a pointer in a struct.
    pub fn buffer_contents(&self, parameter: Option<VariableId>, length: u64) -> ArgumentValue {
        if parameter.is_some_and(|id| self.usage.only_writes_through(id)) {
            ArgumentValue::Zeros(length.into())
        } else if self.small_data {
            small_numbers(length)
        } else {
            ArgumentValue::Iota {
                shape: length.into(),
                step: 1,
            }
        }
    }

    /// A value for a variable in constant memory, unless it holds pointers.
    pub fn constant(&self, variable: &Variable, layouts: &Layouts) -> Option<ArgumentValue> {
        if layouts.holds_pointer(&variable.ty) {
            return None;
        }
        if let Type::Scalar(scalar) = variable.ty {
            return Some(self.number(&variable.name, scalar));
        }
        let length = layouts.size(&variable.ty) / element_bytes(&variable.ty, layouts);
        Some(small_numbers(length))
    }
}

fn small_numbers(count: u64) -> ArgumentValue {
    ArgumentValue::Random {
        shape: count.into(),
        low: Value::integer(Scalar::I32, SMALL_NUMBERS.start),
        high: Value::integer(Scalar::I32, SMALL_NUMBERS.end),
    }
}
