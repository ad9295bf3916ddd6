//! Fills a buffer with what an argument asks for.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;

use super::error::FillError;
use super::file::{DataFileError, Doubt, FileContents, read_data_file, read_image_file};
use super::note::DataNote;
use super::numbers::{convert_exactly, flatten_numbers};
use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer::Buffer;
use crate::launch::buffer_shape::BufferShape;
use crate::launch::notation::ArgumentValue;

/// A smaller buffer is filled in less time than it takes to wake other threads.
const MIN_PARALLEL_BYTES: usize = 1 << 20;
/// `fill(n, value)` copies about this much at a time, which is far quicker than one element at a time.
const PATTERN_BYTES: usize = 4096;

pub struct FillOptions<'a> {
    /// The size of what `zeros(n)` and the like count. For a pointer to an array, it is the whole array's.
    pub item_bytes: u64,
    /// The most that the buffer may take.
    pub max_bytes: u64,
    /// With the buffer's name, it decides what `random` gives.
    pub seed: u64,
    /// Where data files are. `None` forbids them.
    pub folder: Option<&'a Path>,
}

/// Gives `buffer` its size and its contents.
pub fn fill(
    buffer: &mut Buffer,
    value: &ArgumentValue,
    options: &FillOptions,
) -> Result<Option<DataNote>, FillError> {
    match value {
        ArgumentValue::Zeros(shape) => allocate_items(buffer, shape, options)?,
        ArgumentValue::Undefined(shape) => {
            buffer.undefined = true;
            allocate_items(buffer, shape, options)?;
        }
        ArgumentValue::Fill { shape, value } => {
            allocate_items(buffer, shape, options)?;
            write_repeated(buffer, *value)?;
        }
        ArgumentValue::Iota { shape, step } => {
            allocate_items(buffer, shape, options)?;
            write_each(buffer, |index, _| {
                Value::integer(Scalar::U64, index as i128 * i128::from(*step))
            });
        }
        ArgumentValue::Random { shape, low, high } => {
            allocate_items(buffer, shape, options)?;
            write_random(buffer, *low, *high, options.seed)?;
        }
        ArgumentValue::List(_) => {
            let numbers = flatten_numbers(value)?;
            let shape = shape_of_list(value, numbers.len());
            fill_with_numbers(buffer, &numbers, shape, options)?;
        }
        ArgumentValue::File(path) => {
            let read = read_data_file(path, options.folder);
            return fill_from_file(buffer, path, read, options);
        }
        ArgumentValue::Image { path, channels } => {
            // An element such as `uchar4` is a whole pixel.
            let of_element = [3, 4]
                .into_iter()
                .find(|&n| buffer.leaves.len() == usize::from(n));
            let read = read_image_file(path, options.folder, channels.or(of_element));
            return fill_from_file(buffer, path, read, options);
        }
        ArgumentValue::Number(_)
        | ArgumentValue::Named { .. }
        | ArgumentValue::Local(_)
        | ArgumentValue::Texture { .. }
        | ArgumentValue::Offset { .. } => {
            let buffer = buffer.name.clone();
            return Err(FillError::NotABuffer { buffer });
        }
    }
    Ok(None)
}

fn fill_from_file(
    buffer: &mut Buffer,
    path: &str,
    read: Result<FileContents, DataFileError>,
    options: &FillOptions,
) -> Result<Option<DataNote>, FillError> {
    let path = path.to_string();
    let contents = match read {
        Ok(contents) => contents,
        Err(cause) => return Err(FillError::File { path, cause }),
    };
    fill_with_numbers(buffer, &contents.numbers, contents.shape, options)?;
    buffer.is_image = contents.is_image;
    let to = buffer.leaves[0].scalar;
    // Whole numbers are just what a buffer of integers expects.
    let applies = |doubt: &Doubt| *doubt != Doubt::DecimalCommas || to.is_float();
    if let Some(doubt) = contents.doubt.filter(applies) {
        return Ok(Some(DataNote::Doubtful { path, doubt }));
    }
    let has_other_bits =
        |from: &Scalar| from.size() != to.size() || from.is_float() != to.is_float();
    let from = contents.stored_as.filter(has_other_bits);
    Ok(from.map(|from| DataNote::Converted { path, from, to }))
}

/// The lengths of a list, of its first item, and so on, if those account for all its numbers.
fn shape_of_list(mut value: &ArgumentValue, numbers: usize) -> BufferShape {
    let mut shape = BufferShape(Vec::new());
    while let ArgumentValue::List(items) = value
        && let Some(first) = items.first()
    {
        shape.0.push(items.len() as u64);
        value = first;
    }
    if shape.0.is_empty() || shape.count() != numbers as u64 {
        return BufferShape::from(numbers as u64);
    }
    shape
}

fn allocate_items(
    buffer: &mut Buffer,
    shape: &BufferShape,
    options: &FillOptions,
) -> Result<(), FillError> {
    allocate(
        buffer,
        shape.count().saturating_mul(options.item_bytes),
        options,
    )?;
    buffer.shape = shape.clone();
    // An item that is an array is a row of elements.
    let elements_per_item = options.item_bytes / buffer.element_bytes;
    if elements_per_item != 1 {
        buffer.shape.0.push(elements_per_item);
    }
    Ok(())
}

fn allocate(buffer: &mut Buffer, bytes: u64, options: &FillOptions) -> Result<(), FillError> {
    if bytes > options.max_bytes {
        let buffer = buffer.name.clone();
        return Err(FillError::TooLarge { buffer, bytes });
    }
    buffer.bytes = vec![0; bytes as usize];
    Ok(())
}

fn fill_with_numbers(
    buffer: &mut Buffer,
    numbers: &[Value],
    shape: BufferShape,
    options: &FillOptions,
) -> Result<(), FillError> {
    let numbers_per_element = buffer.leaves.len();
    if !numbers.len().is_multiple_of(numbers_per_element) {
        return Err(FillError::PartialElement {
            buffer: buffer.name.clone(),
            numbers: numbers.len(),
            numbers_per_element,
        });
    }
    let elements = (numbers.len() / numbers_per_element) as u64;
    allocate(buffer, elements * buffer.element_bytes, options)?;
    for (&number, leaf) in numbers.iter().zip(buffer.leaves.iter().cycle()) {
        convert_exactly(number, leaf.scalar)?;
    }
    write_each(buffer, |index, _| numbers[index]);
    buffer.shape = shape.in_elements_of(numbers_per_element as u64);
    Ok(())
}

/// Sets every scalar to `value`.
fn write_repeated(buffer: &mut Buffer, value: Value) -> Result<(), FillError> {
    // A struct's fields may differ in type, and it is enough that the widest holds the value.
    if let Some(widest) = buffer.leaves.iter().map(|leaf| leaf.scalar).max() {
        convert_exactly(value, widest)?;
    }
    let mut element = vec![0; buffer.element_bytes as usize];
    for leaf in &buffer.leaves {
        let bits = value.to(leaf.scalar).bits;
        leaf.scalar
            .write(bits, &mut element[leaf.offset as usize..]);
    }

    let pattern = element.repeat(PATTERN_BYTES.div_ceil(element.len()));
    let copy_pattern = |part: &mut [u8]| part.copy_from_slice(&pattern[..part.len()]);
    if buffer.bytes.len() < MIN_PARALLEL_BYTES {
        for part in buffer.bytes.chunks_mut(pattern.len()) {
            copy_pattern(part);
        }
    } else {
        // Most of the cost is the first touch of each page, which cores can share.
        let parts = buffer.bytes.par_chunks_mut(pattern.len());
        parts.for_each(copy_pattern);
    }
    Ok(())
}

/// Sets each scalar, in order, to what `value` gives for its index and its type.
fn write_each(buffer: &mut Buffer, mut value: impl FnMut(usize, Scalar) -> Value) {
    let mut index = 0;
    for element in buffer.bytes.chunks_exact_mut(buffer.element_bytes as usize) {
        for leaf in &buffer.leaves {
            let bits = value(index, leaf.scalar).to(leaf.scalar).bits;
            leaf.scalar
                .write(bits, &mut element[leaf.offset as usize..]);
            index += 1;
        }
    }
}

fn write_random(buffer: &mut Buffer, low: Value, high: Value, seed: u64) -> Result<(), FillError> {
    let has_numbers = low.as_float() < high.as_float();
    if !has_numbers {
        return Err(FillError::EmptyRange);
    }
    let mut random = Rng::with_seed(mix_name_into_seed(&buffer.name, seed));
    let only_floats = buffer.leaves.iter().all(|leaf| leaf.scalar == Scalar::F32);
    if only_floats && buffer.element_bytes == 4 * buffer.leaves.len() as u64 {
        write_random_floats(&mut buffer.bytes, &mut random, low, high);
        return Ok(());
    }
    // A range such as 0.25 to 0.75 holds no integer, and gives the one above it.
    let first_integer = round_up(low);
    let last_integer = round_up(high).saturating_sub(1).max(first_integer);
    write_each(buffer, |_, scalar| {
        if scalar.is_float() {
            random_float(&mut random, scalar, low, high)
        } else {
            Value::integer(scalar, random.i128(first_integer..=last_integer))
        }
    });
    Ok(())
}

/// Gives what [`random_float`] does, many times faster, for the commonest large buffers.
fn write_random_floats(bytes: &mut [u8], random: &mut Rng, low: Value, high: Value) {
    let lowest = low.to(Scalar::F32).as_float() as f32;
    let start = low.as_float();
    let end = high.as_float();
    for place in bytes.chunks_exact_mut(4) {
        let drawn = (start + random.f64() * (end - start)) as f32;
        let value = if f64::from(drawn) < end {
            drawn
        } else {
            lowest
        };
        place.copy_from_slice(&value.to_le_bytes());
    }
}

/// Two buffers get different numbers, and each gets the same on every run.
fn mix_name_into_seed(name: &str, mut seed: u64) -> u64 {
    const MULTIPLIER: u64 = 257;
    for byte in name.bytes() {
        seed = seed.wrapping_mul(MULTIPLIER).wrapping_add(byte.into());
    }
    seed
}

fn round_up(bound: Value) -> i128 {
    if bound.scalar.is_float() {
        bound.as_float().ceil() as i128
    } else {
        bound.as_integer()
    }
}

fn random_float(random: &mut Rng, scalar: Scalar, low: Value, high: Value) -> Value {
    let width = high.as_float() - low.as_float();
    let value = Value::float(scalar, low.as_float() + random.f64() * width);
    // Rounding to the buffer's type may reach `high`, which the range leaves out.
    if value.as_float() < high.as_float() {
        value
    } else {
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::types::{Layouts, Type};

    const FLOAT3: Type = Type::Vector(Scalar::F32, 3);

    fn number(value: f64) -> Value {
        Value::float(Scalar::F64, value)
    }

    fn list(numbers: &[f64]) -> ArgumentValue {
        let items = numbers.iter().map(|&each| number(each));
        ArgumentValue::List(items.map(ArgumentValue::Number).collect())
    }

    fn random(low: f64, high: f64) -> ArgumentValue {
        ArgumentValue::Random {
            shape: 64.into(),
            low: number(low),
            high: number(high),
        }
    }

    fn filled(name: &str, ty: &Type, value: &ArgumentValue) -> Result<Vec<f64>, FillError> {
        let mut buffer = Buffer::new(name.into(), ty, &Layouts::default());
        let options = FillOptions {
            item_bytes: buffer.element_bytes,
            max_bytes: 2 << 20,
            seed: 0,
            folder: None,
        };
        fill(&mut buffer, value, &options)?;
        Ok(buffer.values(&buffer.bytes).map(Value::as_float).collect())
    }

    #[test]
    fn iota_counts_scalars_and_skips_padding() {
        let values = filled(
            "x",
            &FLOAT3,
            &ArgumentValue::Iota {
                shape: 2.into(),
                step: 1,
            },
        )
        .unwrap();
        assert_eq!(values, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    }

    #[test]
    fn fill_reaches_the_end_of_small_and_large_buffers() {
        for count in [3, MIN_PARALLEL_BYTES / 8 + 3] {
            let value = ArgumentValue::Fill {
                shape: (count as u64).into(),
                value: number(7.0),
            };
            assert!(filled("x", &Type::LONG, &value).unwrap() == vec![7.0; count]);
        }
    }

    #[test]
    fn random_depends_only_on_the_name_and_leaves_out_its_upper_bound() {
        let draw = |name| filled(name, &Type::INT, &random(1.0, 3.0)).unwrap();
        let values = draw("x");
        assert_eq!(values, draw("x"));
        assert_ne!(values, draw("y"));
        assert!(values.iter().all(|&value| value == 1.0 || value == 2.0));
    }

    #[test]
    fn random_takes_bounds_beyond_every_integer() {
        let values = filled("x", &Type::INT, &random(1e300, 1e301)).unwrap();
        assert_eq!(values.len(), 64);
    }

    #[test]
    fn each_refusal_has_its_own_cause() {
        use FillError::*;
        let error = |ty, value| filled("x", &ty, &value).unwrap_err();
        assert!(matches!(
            error(FLOAT3, list(&[1.0, 2.0])),
            PartialElement { numbers: 2, .. }
        ));
        assert!(matches!(error(Type::INT, list(&[0.5])), Inexact { .. }));
        assert!(matches!(error(Type::INT, random(2.0, 2.0)), EmptyRange));
        assert!(matches!(
            error(Type::INT, ArgumentValue::Zeros(u64::MAX.into())),
            TooLarge { .. }
        ));
        assert!(matches!(
            error(Type::INT, ArgumentValue::Local(4)),
            NotABuffer { .. }
        ));
    }
}
