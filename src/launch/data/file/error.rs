//! The reasons why a data file gives no numbers, and the words for each.

use std::fmt::Display;
use std::io::{self, ErrorKind};

use crate::source::{Diagnostic, count};

#[derive(Debug)]
pub enum DataFileError {
    /// The kernel's text has no folder, as when it was pasted, and may read no files.
    Forbidden,
    /// The path leads to a folder, a pipe or a device.
    NotAPlainFile,
    /// The file is missing, unreadable or too large, as the diagnostic says.
    Unreadable(Box<Diagnostic>),
    UnknownFormat,
    MalformedNpy(io::Error),
    /// A `.npy` file holds a structured array.
    NpyOfRecords,
    /// A `.npy` file holds a type with this name in NumPy, which is not a plain integer or float.
    NpyElementType(String),
    /// A `.npy` file is smaller than its shape needs.
    NpyCutShort,
    /// The header of a `.npy` file is longer, or nests deeper, than any that NumPy writes.
    NpyHeaderDamaged,
    MalformedImage(image::ImageError),
    ImageCutShort,
    ImageTooLarge {
        width: u32,
        height: u32,
    },
    MalformedTable(csv::Error),
    /// A table with decimal commas has a point too, which may group thousands.
    MixedDecimalMarks {
        line: u64,
        cell: String,
    },
    EmptyCell {
        line: u64,
    },
    NotANumber {
        line: u64,
        cell: String,
    },
    /// A row has more cells than those above it, which is a sign of decimal commas.
    LongRow {
        line: u64,
        cells: usize,
    },
    /// A row has fewer cells than the first, and is not the last.
    ShortRow {
        line: u64,
        cells: usize,
        expected: usize,
    },
    NoNumbers,
}

impl From<image::ImageError> for DataFileError {
    fn from(cause: image::ImageError) -> DataFileError {
        match cause {
            image::ImageError::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                DataFileError::ImageCutShort
            }
            cause => DataFileError::MalformedImage(cause),
        }
    }
}

impl DataFileError {
    /// `name` is the file's path, as the user wrote it.
    pub fn into_diagnostic(self, name: &str) -> Diagnostic {
        const KEEP_ONLY_NUMBERS: &str = "keep only numbers below the heading, written like \
                                         `1234.5`, with one kind of separator";
        match self {
            Self::Forbidden => Diagnostic::new("this launch may not read files")
                .help("write the numbers out as `[1, 2, 3]`"),
            Self::NotAPlainFile => Diagnostic::new(format!("`{name}` is not a plain file"))
                .help("name a `.npy` or `.csv` file"),
            Self::Unreadable(diagnostic) => *diagnostic,
            Self::UnknownFormat => Diagnostic::new(format!(
                "`{name}` is neither text, a `.npy` file, nor a PNG, JPEG or PPM image"
            ))
            .help("save an array with `numpy.save` or as CSV, and an image as PNG"),
            Self::MalformedNpy(cause) => bad_npy(name, cause),
            Self::NpyOfRecords => bad_npy(name, "its elements are records"),
            Self::NpyElementType(ty) => bad_npy(name, format!("its elements are of type `{ty}`")),
            Self::NpyCutShort => bad_npy(name, "it is cut short"),
            Self::NpyHeaderDamaged => bad_npy(name, "its header is damaged"),
            Self::MalformedImage(cause) => {
                Diagnostic::new(format!("cannot read `{name}` as an image: {cause}"))
                    .help("save it as PNG, JPEG or PPM")
            }
            Self::ImageCutShort => Diagnostic::new(format!("the image `{name}` is cut short"))
                .help("download or save it again"),
            Self::ImageTooLarge { width, height } => Diagnostic::new(format!(
                "`{name}` is {width} × {height}, and an image may have 16 million pixels"
            ))
            .help("scale it down"),
            Self::MixedDecimalMarks { line, cell } => Diagnostic::new(format!(
                "`{name}` has decimal commas, so `{cell}` on line {line} could mean two numbers"
            ))
            .help("save it with no separator of thousands, and one kind of decimal mark"),
            Self::MalformedTable(cause) => {
                Diagnostic::new(format!("cannot read `{name}`: {cause}"))
                    .help("save it again as CSV")
            }
            Self::EmptyCell { line } => {
                Diagnostic::new(format!("line {line} of `{name}` has an empty cell"))
                    .help(KEEP_ONLY_NUMBERS)
            }
            Self::NotANumber { line, cell } => {
                let message =
                    format!("line {line} of `{name}` holds `{cell}`, which is not a number");
                Diagnostic::new(message).help(KEEP_ONLY_NUMBERS)
            }
            Self::LongRow { line, cells } => {
                let message =
                    format!("line {line} of `{name}` has {cells} cells, more than the rows above");
                Diagnostic::new(message).help("if its commas are decimal commas, write `.` instead")
            }
            Self::ShortRow {
                line,
                cells,
                expected,
            } => {
                let cells = count(cells as u64, "cell");
                let message = format!(
                    "line {line} of `{name}` has {cells}, and the rows above have {expected}"
                );
                Diagnostic::new(message).help(
                    "fill in the row; if the file's commas are decimal commas, write `.` instead",
                )
            }
            Self::NoNumbers => Diagnostic::new(format!("`{name}` holds no numbers"))
                .help("put them in rows, separated by commas"),
        }
    }
}

fn bad_npy(name: &str, cause: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read `{name}`: {cause}"))
        .help("save an array of integers or floats with `numpy.save`")
}
