//! What a user should know of how a data file was read, and the sentence for each.

use std::fmt;

use super::file::Doubt;
use crate::lang::scalar::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub enum DataNote {
    /// The file's numbers are of another type than the buffer's.
    Converted {
        path: String,
        from: Scalar,
        to: Scalar,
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
            DataNote::Doubtful { path, doubt } => f.write_str(&sentence(path, *doubt)),
        }
    }
}

fn sentence(path: &str, doubt: Doubt) -> String {
    match doubt {
        Doubt::ColumnNumbers => format!(
            "The first row of `{path}` looks like column numbers, but it was read as data. If it is a heading, delete it, or save with `header=False`."
        ),
        Doubt::BlankLineInColumn { line } => format!(
            "Line {line} of `{path}` is blank, and was skipped. If it is an empty cell, the numbers after it are one place early: fill it in."
        ),
        Doubt::DecimalCommas => format!(
            "`{path}` was read as two columns of whole numbers. If it is one column with decimal commas, write `.` instead; if not, give it a heading such as `x,y`."
        ),
        Doubt::DeepSamples => format!(
            "`{path}` has 16 bits to a sample, which were scaled to 0 to 255. To keep them all, save it as `.npy`."
        ),
    }
}
