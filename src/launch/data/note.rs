//! What a user should know of how a data file was read, and the sentence for each.

use std::fmt;

use crate::lang::scalar::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub enum DataNote {
    /// The file's numbers are of another type than the buffer's.
    Converted {
        path: String,
        from: Scalar,
        to: Scalar,
    },
    /// The first row was read as data, though it may be a heading.
    ColumnNumbers { path: String },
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
            DataNote::ColumnNumbers { path } => write!(
                f,
                "The first row of `{path}` looks like column numbers, but it was read as data. \
                 If it is a heading, delete it, or save with `header=False`."
            ),
        }
    }
}
