//! Fills a buffer with what an argument asks for.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;

use super::error::FillError;
use super::file::{DataFileError, Doubt, FileContents, read_data_file, read_image_file};
use super::note::DataNote;
use super::numbers::{convert_exactly, flatten_numbers};
use crate::gpu::expect_dense_writes;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer::Buffer;
use crate::launch::buffer_shape::BufferShape;
use crate::launch::notation::ArgumentValue;
use crate::launch::room::has_room_for;

/// Cores share a buffer in parts of about this size. A smaller one is filled before another core would wake.
const PART_BYTES: usize = 2 << 20;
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

/// Gives `buffer` its size and its contents, and says what is worth knowing of how a file was read.
pub fn fill(
    buffer: &mut Buffer,
    value: &ArgumentValue,
    options: &FillOptions,
) -> Result<Vec<DataNote>, FillError> {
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
            write_each(buffer, |index| {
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
    Ok(Vec::new())
}

fn fill_from_file(
    buffer: &mut Buffer,
    path: &str,
    read: Result<FileContents, DataFileError>,
    options: &FillOptions,
) -> Result<Vec<DataNote>, FillError> {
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
    let mut notes = Vec::new();
    if let Some(doubt) = contents.doubt.filter(applies) {
        let path = path.clone();
        notes.push(DataNote::Doubtful { path, doubt });
    }
    if let Some((value, to)) = first_wrapped(buffer, &contents.numbers) {
        let path = path.clone();
        notes.push(DataNote::Wrapped { path, value, to });
    }
    let has_other_bits =
        |from: &Scalar| from.size() != to.size() || from.is_float() != to.is_float();
    if let Some(from) = contents.stored_as.filter(has_other_bits) {
        notes.push(DataNote::Converted { path, from, to });
    }
    Ok(notes)
}

/// The first number that its place in the buffer holds with another sign, and the type of that place.
fn first_wrapped(buffer: &Buffer, numbers: &[Value]) -> Option<(Value, Scalar)> {
    let scalars = buffer.leaves.iter().map(|leaf| leaf.scalar).cycle();
    numbers
        .iter()
        .copied()
        .zip(scalars)
        .find(|&(number, scalar)| {
            let is_integer = !scalar.is_float() && scalar != Scalar::Bool;
            is_integer && !scalar.range().contains(&number.as_integer())
        })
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
    if !has_room_for(bytes) {
        let buffer = buffer.name.clone();
        return Err(FillError::OutOfMemory { buffer, bytes });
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
    write_each(buffer, |index| numbers[index]);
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
    write_parts(&mut buffer.bytes, element.len(), |_, part| {
        for piece in part.chunks_mut(pattern.len()) {
            piece.copy_from_slice(&pattern[..piece.len()]);
        }
    });
    Ok(())
}

/// Has `write` fill each part of `bytes`, given the index of the part's first element.
fn write_parts(bytes: &mut [u8], element_bytes: usize, write: impl Fn(usize, &mut [u8]) + Sync) {
    if bytes.len() <= PART_BYTES {
        return write(0, bytes);
    }
    expect_dense_writes(bytes);
    let elements = PART_BYTES.div_ceil(element_bytes);
    let parts = bytes.par_chunks_mut(elements * element_bytes).enumerate();
    parts.for_each(|(index, part)| write(index * elements, part));
}

/// Sets each scalar to a value. `values_from` takes an element's index, and gives what makes the values from there on.
fn write_values<Values: FnMut(Scalar) -> Value>(
    buffer: &mut Buffer,
    values_from: impl Fn(usize) -> Values + Sync,
) {
    let element_bytes = buffer.element_bytes as usize;
    write_parts(&mut buffer.bytes, element_bytes, |first, part| {
        let mut next_value = values_from(first);
        for element in part.chunks_exact_mut(element_bytes) {
            for leaf in &buffer.leaves {
                let bits = next_value(leaf.scalar).to(leaf.scalar).bits;
                leaf.scalar
                    .write(bits, &mut element[leaf.offset as usize..]);
            }
        }
    });
}

/// Sets each scalar to what `value` gives for its index.
fn write_each(buffer: &mut Buffer, value: impl Fn(usize) -> Value + Sync) {
    let scalars = buffer.leaves.len();
    let value = &value;
    write_values(buffer, |element| {
        let mut next = element * scalars;
        move |_| {
            next += 1;
            value(next - 1)
        }
    });
}

fn write_random(buffer: &mut Buffer, low: Value, high: Value, seed: u64) -> Result<(), FillError> {
    let has_numbers = low.as_float() < high.as_float();
    if !has_numbers {
        return Err(FillError::EmptyRange);
    }
    let seed = mix_name_into_seed(&buffer.name, seed);
    // A range such as 0.25 to 0.75 holds no integer, and gives the one above it.
    let first_integer = round_up(low);
    let last_integer = round_up(high).saturating_sub(1).max(first_integer);
    let draw = move |random: &mut Rng, scalar: Scalar| {
        if scalar.is_float() {
            random_float(random, scalar, low, high)
        } else {
            Value::integer(scalar, random.i128(first_integer..=last_integer))
        }
    };

    // The generator's state is a counter, so a part can start just where the elements before it would leave it.
    let mut probe = Rng::with_seed(seed);
    for leaf in &buffer.leaves {
        draw(&mut probe, leaf.scalar);
    }
    let step = probe.get_seed().wrapping_sub(seed);
    let random_at =
        |element: usize| Rng::with_seed(seed.wrapping_add(step.wrapping_mul(element as u64)));

    let element_bytes = buffer.element_bytes as usize;
    let only_floats = buffer.leaves.iter().all(|leaf| leaf.scalar == Scalar::F32);
    if only_floats && element_bytes == 4 * buffer.leaves.len() {
        write_parts(&mut buffer.bytes, element_bytes, |first, part| {
            write_random_floats(part, random_at(first), low, high);
        });
    } else {
        write_values(buffer, |first| {
            let mut random = random_at(first);
            move |scalar| draw(&mut random, scalar)
        });
    }
    Ok(())
}

/// Gives what [`random_float`] does, many times faster, for the commonest large buffers.
fn write_random_floats(bytes: &mut [u8], mut random: Rng, low: Value, high: Value) {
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
            max_bytes: 4 << 20,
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
        for count in [3, PART_BYTES / 8 + 3] {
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
    fn a_buffer_of_several_parts_holds_one_run_of_random_numbers() {
        let count = PART_BYTES / 4 + 9;
        let value = ArgumentValue::Random {
            shape: (count as u64).into(),
            low: number(0.0),
            high: number(1000.0),
        };
        let draws = |draw: fn(&mut Rng) -> f64| {
            let mut random = Rng::with_seed(mix_name_into_seed("x", 0));
            Vec::from_iter((0..count).map(|_| draw(&mut random)))
        };
        let integers = draws(|random| random.i128(0..=999) as f64);
        assert!(filled("x", &Type::INT, &value).unwrap() == integers);
        let floats = draws(|random| f64::from((random.f64() * 1000.0) as f32));
        assert!(filled("x", &Type::Scalar(Scalar::F32), &value).unwrap() == floats);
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
