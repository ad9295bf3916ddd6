//! Reads an array that NumPy has saved.

use std::io::ErrorKind;

use npyz::{DType, Deserialize, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};

use super::contents::{Doubt, FileContents};
use super::error::DataFileError;
use crate::lang::scalar::{Scalar, Value};
use crate::launch::buffer_shape::BufferShape;

/// NumPy itself refuses a longer header.
const MAX_HEADER_BYTES: usize = 10_000;
/// Only an array of records nests deeper than two, and the parser's time grows exponentially with the depth.
const MAX_HEADER_DEPTH: i32 = 5;

/// The array's elements in row-major order, which is how a kernel indexes, whichever way they were stored.
pub fn read_npy(bytes: &[u8]) -> Result<FileContents, DataFileError> {
    if has_damaged_header(bytes) {
        return Err(DataFileError::NpyHeaderDamaged);
    }
    let mut data = bytes;
    let header = NpyHeader::from_reader(&mut data).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => DataFileError::NpyCutShort,
        _ => DataFileError::MalformedNpy(cause),
    })?;
    let file = NpyFile::with_header(header, data);
    let DType::Plain(ty) = file.dtype() else {
        return Err(DataFileError::NpyOfRecords);
    };
    let mut shape = file.shape().to_vec();
    if shape.is_empty() {
        shape.push(1);
    }
    // This comes before any reading, so that a wrong header cannot ask for all of memory.
    let spare_bytes = array_bytes(&shape, ty.size_field())
        .and_then(|needed| (data.len() as u64).checked_sub(needed))
        .ok_or(DataFileError::NpyCutShort)?;
    let order = file.order();
    let mut values = read_elements(file, &ty)?;
    if order == Order::Fortran {
        values = to_row_major(&values, &shape);
    }
    Ok(FileContents {
        stored_as: stored_type(&ty),
        doubt: (spare_bytes > 0).then_some(Doubt::DataPastShape { bytes: spare_bytes }),
        ..FileContents::new(values, BufferShape(shape))
    })
}

/// Looks at what the library would trust: the length that the header claims, and how deep its brackets go.
fn has_damaged_header(bytes: &[u8]) -> bool {
    let (length, rest) = match bytes.get(6..) {
        Some([1, _, low, high, rest @ ..]) => (u16::from_le_bytes([*low, *high]).into(), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        // The library says what is wrong with this.
        _ => return false,
    };
    let length = length as usize;
    let header = rest.get(..length).unwrap_or(rest);
    let mut depth = 0;
    let mut deepest = 0;
    for byte in header {
        depth += i32::from(b"([{".contains(byte));
        depth = 0.max(depth - i32::from(b")]}".contains(byte)));
        deepest = deepest.max(depth);
    }
    length > MAX_HEADER_BYTES || deepest > MAX_HEADER_DEPTH
}

fn stored_type(ty: &TypeStr) -> Option<Scalar> {
    match (ty.type_char(), ty.size_field()) {
        (TypeChar::Float, 2) => Some(Scalar::F16),
        (TypeChar::Float, 4) => Some(Scalar::F32),
        (TypeChar::Float, 8) => Some(Scalar::F64),
        (TypeChar::Int, size) => Some(Scalar::integer(size, true)),
        (TypeChar::Uint, size) => Some(Scalar::integer(size, false)),
        _ => None,
    }
}

/// Gives `None` if the size overflows.
fn array_bytes(shape: &[u64], element_bytes: u64) -> Option<u64> {
    let mut bytes = element_bytes;
    for &length in shape {
        bytes = bytes.checked_mul(length)?;
    }
    Some(bytes)
}

fn read_elements(file: NpyFile<&[u8]>, ty: &TypeStr) -> Result<Vec<Value>, DataFileError> {
    match (ty.type_char(), ty.size_field()) {
        (TypeChar::Float, 2) => read_halves(file, ty.endianness()),
        (TypeChar::Float, 4) => read_as(file, |x: f32| Value::float(Scalar::F32, x.into())),
        (TypeChar::Float, 8) => read_as(file, |x: f64| Value::float(Scalar::F64, x)),
        (TypeChar::Bool, _) => read_as(file, long::<bool>),
        (TypeChar::Int, 1) => read_as(file, long::<i8>),
        (TypeChar::Int, 2) => read_as(file, long::<i16>),
        (TypeChar::Int, 4) => read_as(file, long::<i32>),
        (TypeChar::Int, 8) => read_as(file, long::<i64>),
        (TypeChar::Uint, 1) => read_as(file, long::<u8>),
        (TypeChar::Uint, 2) => read_as(file, long::<u16>),
        (TypeChar::Uint, 4) => read_as(file, long::<u32>),
        (TypeChar::Uint, 8) => read_as(file, |x: u64| Value::integer(Scalar::U64, x.into())),
        _ => Err(DataFileError::NpyElementType(ty.to_string())),
    }
}

fn read_halves(file: NpyFile<&[u8]>, order: Endianness) -> Result<Vec<Value>, DataFileError> {
    let count = file.len() as usize;
    let (pairs, _) = file.into_inner().as_chunks();
    let to_value = |&pair: &[u8; 2]| {
        let bits = match order {
            Endianness::Big => u16::from_be_bytes(pair),
            _ => u16::from_le_bytes(pair),
        };
        Value {
            scalar: Scalar::F16,
            bits: bits.into(),
        }
    };
    let pairs = pairs.get(..count).ok_or(DataFileError::NpyCutShort)?;
    Ok(pairs.iter().map(to_value).collect())
}

fn read_as<T: Deserialize>(
    file: NpyFile<&[u8]>,
    to_value: impl Fn(T) -> Value,
) -> Result<Vec<Value>, DataFileError> {
    let elements = file.into_vec().map_err(DataFileError::MalformedNpy)?;
    Ok(elements.into_iter().map(to_value).collect())
}

fn long<T: Into<i128>>(integer: T) -> Value {
    Value::integer(Scalar::I64, integer.into())
}

fn to_row_major(column_major: &[Value], shape: &[u64]) -> Vec<Value> {
    (0..column_major.len() as u64)
        .map(|index| column_major[column_major_index(index, shape) as usize])
        .collect()
}

/// Where column-major order puts the element that row-major order puts at `index`.
fn column_major_index(mut index: u64, shape: &[u64]) -> u64 {
    let mut position = 0;
    for &length in shape.iter().rev() {
        position = position * length + index % length;
        index /= length;
    }
    position
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npy(ty: &str, order: Order, shape: &str, data: &[u8]) -> Result<Vec<i128>, DataFileError> {
        let is_fortran = if order == Order::C { "False" } else { "True" };
        let header =
            format!("{{'descr': '{ty}', 'fortran_order': {is_fortran}, 'shape': {shape}}}\n");
        let mut bytes = b"\x93NUMPY\x01\x00".to_vec();
        bytes.extend((header.len() as u16).to_le_bytes());
        bytes.extend(header.bytes());
        bytes.extend(data);
        let values = read_npy(&bytes)?.numbers;
        Ok(values.into_iter().map(Value::as_integer).collect())
    }

    #[test]
    fn elements_come_in_row_major_order() {
        let by_rows = npy("|u1", Order::C, "(2, 3)", &[1, 2, 3, 4, 5, 6]);
        let by_columns = npy("|u1", Order::Fortran, "(2, 3)", &[1, 4, 2, 5, 3, 6]);
        assert_eq!(by_rows.unwrap(), [1, 2, 3, 4, 5, 6]);
        assert_eq!(by_columns.unwrap(), [1, 2, 3, 4, 5, 6]);
    }

    #[test]
    fn the_header_gives_the_sign_and_the_byte_order() {
        let values = npy(">i2", Order::C, "(2,)", &[0xFF, 0xFE, 1, 0]);
        assert_eq!(values.unwrap(), [-2, 256]);
        let halves = npy(">f2", Order::C, "(2,)", &[0xC0, 0, 0x7B, 0xFF]);
        assert_eq!(halves.unwrap(), [-2, 65504]);
    }

    #[test]
    fn a_shape_larger_than_the_file_is_refused() {
        let values = npy("<f4", Order::C, "(1000000, 1000000)", &[0; 4]);
        assert!(matches!(values, Err(DataFileError::NpyCutShort)));
    }

    #[test]
    fn a_header_that_is_too_deep_or_too_long_is_refused_unread() {
        let nested = npy("<f4", Order::C, &"[".repeat(30), &[]);
        assert!(matches!(nested, Err(DataFileError::NpyHeaderDamaged)));
        let long = read_npy(b"\x93NUMPY\x02\x00\xf0\xff\xff\xff{");
        assert!(matches!(long, Err(DataFileError::NpyHeaderDamaged)));
    }

    #[test]
    fn an_unusable_element_type_is_named() {
        let values = npy("<c8", Order::C, "(1,)", &[0; 8]);
        assert!(matches!(values, Err(DataFileError::NpyElementType(ty)) if ty == "<c8"));
    }

    #[test]
    fn a_file_with_too_little_is_refused_and_one_with_too_much_is_noticed() {
        let header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,)}\n";
        let preamble = b"\x93NUMPY\x01\x00";
        let whole = [
            preamble,
            &[header.len() as u8, 0][..],
            header.as_bytes(),
            &[7; 4],
        ]
        .concat();
        assert_eq!(read_npy(&whole).unwrap().doubt, None);
        for length in [8, 30, whole.len() - 1] {
            let cut = read_npy(&whole[..length]);
            assert!(matches!(cut, Err(DataFileError::NpyCutShort)), "{length}");
        }
        let longer = read_npy(&[&whole[..], &[7; 6]].concat()).unwrap();
        assert_eq!(longer.doubt, Some(Doubt::DataPastShape { bytes: 6 }));
    }
}
