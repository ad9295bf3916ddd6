//! Guesses a parameter's value from what it is called.

use crate::arch::Shape;
use crate::lang::Kernel;
use crate::lang::scalar::{Scalar, Value};

/// A name that holds one of these measures something other than the grid, as `blockSize` and `numBins` do.
const NOT_SIZE_WORDS: &[&str] = &[
    "iter", "round", "time", "repeat", "radius", "kernel", "filter", "mask", "chan", "batch",
    "bins", "tile", "block", "stride", "offset", "halo", "pad",
];
const WIDTH_WORDS: &[&str] = &[
    "width", "col", "w", "nx", "n", "k", "ds", "size", "len", "num", "count", "elem", "dim",
    "total", "order", "points",
];
const HEIGHT_WORDS: &[&str] = &["height", "row", "h", "ny", "m", "dy"];
const DEPTH_WORDS: &[&str] = &["depth", "nz"];

/// The axis of the grid that a parameter would measure, if its name sounds like a size.
pub fn size_axis(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let sounds_like = |words: &[&str]| words.iter().any(|word| matches_size_word(&name, word));
    if sounds_like(NOT_SIZE_WORDS) {
        return None;
    }
    if sounds_like(HEIGHT_WORDS) {
        return Some(1);
    }
    if sounds_like(DEPTH_WORDS) {
        return Some(2);
    }
    (sounds_like(WIDTH_WORDS) || name.starts_with('n')).then_some(0)
}

/// A word of one or two letters would be found in almost any name, so it must be the whole name.
fn matches_size_word(name: &str, word: &str) -> bool {
    if word.len() <= 2 {
        name == word
    } else {
        name.contains(word)
    }
}

fn contains_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// A value for a number. `path` is a variable's name, or a field's as in `matrix.width`.
pub fn guess_number(path: &str, scalar: Scalar, shape: Shape) -> Value {
    let name = path.rsplit('.').next().unwrap_or(path).to_lowercase();
    if scalar.is_float() {
        return Value::float(scalar, guess_float(&name));
    }
    let value = if path.ends_with(".stride") {
        // A struct with a stride is a matrix, and the stride is the length of its rows.
        shape.extent(0)
    } else {
        guess_integer(&name, scalar, shape)
    };
    let greatest = *scalar.range().end();
    Value::integer(scalar, i128::from(value).min(greatest))
}

/// Each is a power of two, which keeps the results exact and easy to check by eye.
fn guess_float(name: &str) -> f64 {
    const SMALL_STEP: f64 = 0.125;
    const LOWER_BOUND: f64 = -2.0;
    const FACTOR: f64 = 2.0;
    if contains_any(name, &["eps", "tol", "dt"]) {
        SMALL_STEP
    } else if contains_any(name, &["min", "x0", "y0", "low", "left"]) {
        LOWER_BOUND
    } else {
        FACTOR
    }
}

fn guess_integer(name: &str, scalar: Scalar, shape: Shape) -> u64 {
    /// Room for a `float4`, so that a row holds elements of any usual type.
    const PITCH_BYTES_PER_THREAD: u64 = 16;
    const ITERATION_LIMIT: u64 = 64;
    /// Enough for a loop to repeat, and little enough for an index to stay in bounds.
    const SMALL_NUMBER: u64 = 3;

    if let Some(axis) = size_axis(name) {
        let launch_has_axis = axis < shape.rank();
        return shape.extent(if launch_has_axis { axis } else { 0 });
    }
    let row_length = shape.extent(0);
    if name.contains("pitch") && scalar == Scalar::U64 {
        // `cudaMallocPitch` gives a `size_t`, which counts bytes.
        PITCH_BYTES_PER_THREAD * row_length
    } else if contains_any(name, &["pitch", "ld"]) {
        // BLAS calls the length of a row the leading dimension, as in `lda`.
        row_length
    } else if name.contains("iter") && name.contains("max") {
        ITERATION_LIMIT
    } else if contains_any(name, &["block", "tile"]) {
        shape.block.0[0].into()
    } else if contains_any(name, &["offset", "start", "base", "begin", "pad"]) {
        0
    } else if contains_any(name, &["stride", "step", "radius", "halo"]) {
        1
    } else {
        SMALL_NUMBER
    }
}

/// Arguments such as `<float, 16>`. There are none for a kernel that is no template, or has a default for each.
pub fn guess_template_arguments(kernel: &Kernel) -> Option<String> {
    let mut arguments = Vec::new();
    for parameter in kernel.template_parameters() {
        if parameter.default.is_some() {
            break;
        }
        let is_type = parameter.value_type.is_none();
        if is_type {
            arguments.push("float");
        } else {
            arguments.push(guess_template_number(&parameter.name));
        }
    }
    if arguments.is_empty() {
        return None;
    }
    Some(format!("<{}>", arguments.join(", ")))
}

/// The numbers agree with the guessed blocks: 64 threads in a row, or 16 along each side.
fn guess_template_number(name: &str) -> &'static str {
    let name = name.to_lowercase();
    let counts_threads = contains_any(&name, &["block", "threads"]);
    let is_one_side = contains_any(&name, &["x", "y", "dim"]);
    if counts_threads && !is_one_side {
        "64"
    } else {
        "16"
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::Dim;
    use crate::launch::testing::unit;

    /// 64 threads wide and 16 high.
    const SHAPE: Shape = Shape {
        grid: Dim([2, 2, 1]),
        block: Dim([32, 8, 1]),
    };

    #[test]
    fn a_name_says_which_axis_it_measures() {
        assert_eq!(size_axis("N"), Some(0));
        assert_eq!(size_axis("numRows"), Some(1));
        assert_eq!(size_axis("nz"), Some(2));
        assert_eq!(size_axis("numBins"), None);
        assert_eq!(size_axis("alpha"), None);
    }

    #[test]
    fn an_integer_suits_its_name_and_the_shape() {
        let rows = [
            ("width", 64),
            ("height", 16),
            ("depth", 64),
            ("lda", 64),
            ("matrix.stride", 64),
            ("stride", 1),
            ("blockSize", 32),
            ("offset", 0),
            ("value", 3),
        ];
        for (name, expected) in rows {
            let value = guess_number(name, Scalar::I32, SHAPE);
            assert_eq!(value.as_integer(), expected, "{name}");
        }
    }

    #[test]
    fn a_number_suits_its_type() {
        let guess = |name, scalar| guess_number(name, scalar, SHAPE).as_float();
        assert_eq!(guess("pitch", Scalar::U64), 1024.0);
        assert_eq!(guess("flag", Scalar::Bool), 1.0);
        assert_eq!(guess("dt", Scalar::F32), 0.125);
    }

    #[test]
    fn template_arguments_stop_at_the_first_default() {
        let unit =
            unit("template <class T, int BLOCK, int BLOCK_X, int U = 2> __global__ void k() {}");
        let arguments = guess_template_arguments(&unit.kernels()[0]);
        assert_eq!(arguments.unwrap(), "<float, 64, 16>");
    }
}
