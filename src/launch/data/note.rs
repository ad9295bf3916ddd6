//! What a user should know of how a data file was read, and the sentence for each.

use std::fmt;

use super::file::Doubt;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::Name;
use crate::launch::buffer_shape::BufferShape;
use crate::source::count;

#[derive(Clone, Debug, PartialEq)]
pub enum DataNote {
    /// The file's numbers are of another type than the buffer's.
    Converted {
        path: String,
        from: Scalar,
        to: Scalar,
    },
    /// The buffer's type holds the bits of this number, but reads them with another sign.
    Wrapped {
        path: String,
        value: Value,
        to: Scalar,
    },
    /// A file of expected values has as many as the buffer, in other rows.
    OtherShape {
        path: String,
        shape: BufferShape,
        buffer: Name,
        buffer_shape: BufferShape,
    },
    Doubtful {
        path: String,
        doubt: Doubt,
    },
}

/// NumPy's name for a type, such as `int64`.
fn numpy_name(scalar: Scalar) -> String {
    let family = if scalar.is_float() {
        "float"
    } else if scalar.is_signed() {
        "int"
    } else {
        "uint"
    };
    format!("{family}{}", scalar.width())
}

impl fmt::Display for DataNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DataNote::Converted { path, from, to } => write!(
                f,
                "`{path}` holds {}, which was converted to the kernel's `{}`. CuPy and PyCUDA \
                 would pass its raw bytes, and the kernel would read other numbers: there, use \
                 `.astype(numpy.{})`.",
                numpy_name(*from),
                to.name(),
                numpy_name(*to)
            ),
            DataNote::Wrapped { path, value, to } => write!(
                f,
                "`{path}` holds {value}, which is outside the range of the kernel's `{}` and \
                 became {}. If those bits are not what you mean, give the kernel a type that \
                 holds it.",
                to.name(),
                Value::integer(*to, value.as_integer())
            ),
            DataNote::OtherShape {
                path,
                shape,
                buffer,
                buffer_shape,
            } => write!(
                f,
                "`{path}` has the shape {shape}, and `{buffer}` has {buffer_shape}. Their values \
                 were compared in order, row after row: check that neither is transposed."
            ),
            DataNote::Doubtful { path, doubt } => f.write_str(&sentence(path, *doubt)),
        }
    }
}

fn sentence(path: &str, doubt: Doubt) -> String {
    match doubt {
        Doubt::ColumnNumbers => format!(
            "The first row of `{path}` looks like column numbers, but it was read as data. If it \
             is a heading, delete it, or save with `header=False`."
        ),
        Doubt::BlankLineInColumn { line } => format!(
            "Line {line} of `{path}` is blank, and was skipped. If it is an empty cell, the \
             numbers after it are one place early: fill it in."
        ),
        Doubt::DecimalCommas => format!(
            "`{path}` was read as two columns of whole numbers. If it is one column with decimal \
             commas, write `.` instead; if not, give it a heading such as `x,y`."
        ),
        Doubt::UnevenRow { line } => format!(
            "Line {line} of `{path}` is not as long as the rows above, so the file was read as \
             one list. If it is a table, give every row as many numbers."
        ),
        Doubt::NumberLikeHeading { line } => format!(
            "Line {line} of `{path}` starts like a number but is none, and was skipped as a \
             heading. If it is data, write it like `1234.5`."
        ),
        Doubt::DataPastShape { bytes } => format!(
            "`{path}` goes on for {} after the array that its header describes, and the rest was \
             not read. Save one array to a file, with `numpy.save`.",
            count(bytes, "byte")
        ),
        Doubt::DeepSamples => format!(
            "`{path}` has 16 bits to a sample, which were scaled to 0 to 255. To keep them all, \
             save it as `.npy`."
        ),
    }
}
