//! Reads the numbers in a `.npy` or CSV file.

use std::path::Path;

use npyz::{DType, NpyFile, Order, TypeChar};

use crate::lang::scalar::{Scalar, Value};
use crate::source::{Diagnostic, Error, decode, read_limited};

const MAX_BYTES: u64 = 512 << 20;

pub fn read(name: &str, folder: Option<&Path>) -> Result<Vec<Value>, Diagnostic> {
    let folder = folder.ok_or_else(|| {
        Diagnostic::new("this launch may not read files")
            .help("write the numbers out as `[1, 2, 3]`")
    })?;
    // Beside the kernel first, and then where the user is.
    let path = Some(folder.join(name))
        .filter(|path| path.exists() || !Path::new(name).exists())
        .unwrap_or(name.into());
    let first = |mut error: Error| error.diagnostics.remove(0);
    if path.exists() && !path.is_file() {
        return Err(Diagnostic::new(format!("`{name}` is not a plain file"))
            .help("name a `.npy` or `.csv` file"));
    }
    let bytes = read_limited(&path, MAX_BYTES).map_err(first)?;
    if bytes.starts_with(b"\x93NUMPY") || name.to_lowercase().ends_with(".npy") {
        return npy(&bytes).map_err(|cause| {
            Diagnostic::new(format!("cannot read `{name}`: {cause}"))
                .help("save an array of integers or floats with `numpy.save`")
        });
    }
    table(
        name,
        &decode(name, &bytes).map_err(|_| {
            Diagnostic::new(format!("`{name}` is neither text nor a `.npy` file"))
                .help("save it with `numpy.save`, or as CSV")
        })?,
    )
}

fn npy(bytes: &[u8]) -> std::io::Result<Vec<Value>> {
    let file = NpyFile::new(bytes)?;
    let (shape, order) = (file.shape().to_vec(), file.order());
    let DType::Plain(ty) = file.dtype() else {
        return Err(std::io::Error::other("its elements are records"));
    };
    if shape
        .iter()
        .try_fold(ty.size_field(), |size, &length| size.checked_mul(length))
        .is_none_or(|size| size > bytes.len() as u64)
    {
        return Err(std::io::Error::other("it is cut short"));
    }
    macro_rules! read {
        ($type:ty, $make:expr) => {
            file.into_vec::<$type>()?.into_iter().map($make).collect()
        };
    }
    let signed = |value: i64| Value::integer(Scalar::I64, value.into());
    let values: Vec<Value> = match (ty.type_char(), ty.size_field()) {
        (TypeChar::Float, 4) => read!(f32, |value| Value::float(Scalar::F32, value.into())),
        (TypeChar::Float, 8) => read!(f64, |value| Value::float(Scalar::F64, value)),
        (TypeChar::Bool, _) => read!(bool, |value| signed(value.into())),
        (TypeChar::Int, 1) => read!(i8, |value| signed(value.into())),
        (TypeChar::Int, 2) => read!(i16, |value| signed(value.into())),
        (TypeChar::Int, 4) => read!(i32, |value| signed(value.into())),
        (TypeChar::Int, 8) => read!(i64, signed),
        (TypeChar::Uint, 1) => read!(u8, |value| signed(value.into())),
        (TypeChar::Uint, 2) => read!(u16, |value| signed(value.into())),
        (TypeChar::Uint, 4) => read!(u32, |value| signed(value.into())),
        (TypeChar::Uint, 8) => read!(u64, |bits| Value {
            scalar: Scalar::U64,
            bits
        }),
        _ => {
            return Err(std::io::Error::other(format!(
                "its elements are of type `{ty}`"
            )));
        }
    };
    // A kernel indexes by rows, whichever way the array was stored.
    let stored_at = |index: u64| {
        shape
            .iter()
            .rev()
            .fold((index, 0), |(rest, at), &length| {
                (rest / length, at * length + rest % length)
            })
            .1
    };
    Ok(if order == Order::C {
        values
    } else {
        (0..values.len() as u64)
            .map(|index| values[stored_at(index) as usize])
            .collect()
    })
}

/// Reads row by row. Rows before the first with a number are headings, and `#` starts a comment.
fn table(name: &str, text: &str) -> Result<Vec<Value>, Diagnostic> {
    let body = || {
        text.lines().filter(|line| {
            !line.starts_with('#')
                && !line.starts_with("sep=")
                && line.contains(|c: char| c.is_ascii_digit())
        })
    };
    let delimiter = [b';', b'\t', b',', b'|'].into_iter().find(|&delimiter| {
        body()
            .next_back()
            .is_some_and(|line| line.contains(char::from(delimiter)))
    });
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .delimiter(delimiter.unwrap_or(b' '))
        .from_reader(text.as_bytes());
    let (mut values, mut columns, mut has_index) = (Vec::new(), None, false);
    for record in reader.records() {
        let record = record.map_err(|cause| {
            Diagnostic::new(format!("cannot read `{name}`: {cause}")).help("save it again as CSV")
        })?;
        let line = record.position().map_or(0, |position| position.line());
        let problem = |what: String, help: &str| {
            Diagnostic::new(format!("line {line} of `{name}` {what}")).help(help)
        };
        let mut cells: Vec<&str> = record
            .iter()
            .map(str::trim)
            .filter(|cell| delimiter.is_some() || !cell.is_empty())
            .collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // pandas and R leave the heading of their column of row numbers empty.
        if values.is_empty() && !has_index && cells.first().is_some_and(|cell| cell.is_empty()) {
            has_index = true;
            continue;
        }
        cells.drain(..cells.len().min(has_index.into()));
        let parsed: Vec<Option<Value>> = cells
            .iter()
            .map(|cell| number(cell, delimiter == Some(b';')))
            .collect();
        let has_words = cells.iter().any(|cell| cell.contains(char::is_alphabetic));
        if cells.is_empty() || values.is_empty() && has_words && parsed.iter().all(Option::is_none)
        {
            continue;
        }
        for (cell, value) in cells.iter().zip(parsed) {
            let what = if cell.is_empty() {
                "has an empty cell".into()
            } else {
                format!("holds `{cell}`, which is not a number")
            };
            values.push(value.ok_or_else(|| {
                problem(what, "keep only numbers below the heading, written like `1234.5`, with one kind of separator")
            })?);
        }
        if delimiter == Some(b',') && *columns.get_or_insert(cells.len()) < cells.len() {
            return Err(problem(
                format!("has {} cells, more than the rows above", cells.len()),
                "if its commas are decimal commas, write `.` instead",
            ));
        }
    }
    if values.is_empty() {
        Err(Diagnostic::new(format!("`{name}` holds no numbers"))
            .help("put them in rows, separated by commas"))
    } else {
        Ok(values)
    }
}

/// Spreadsheets that separate cells with `;` write a decimal comma.
fn number(cell: &str, decimal_comma: bool) -> Option<Value> {
    let cell = cell.replace('−', "-");
    let cell = if decimal_comma && !cell.contains('.') {
        cell.replacen(',', ".", 1)
    } else {
        cell
    };
    let integer = cell
        .parse::<i64>()
        .map(|value| Value::integer(Scalar::I64, value.into()))
        .or(cell.parse().map(|bits| Value {
            scalar: Scalar::U64,
            bits,
        }));
    integer.ok().or(cell
        .parse()
        .ok()
        .map(|value| Value::float(Scalar::F64, value)))
}
