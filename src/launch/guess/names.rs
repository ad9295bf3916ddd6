//! Guesses a parameter's value from what it is called.

use crate::arch::{Dim, Shape};
use crate::lang::scalar::{Scalar, Value};

/// A name that holds one of these measures something other than the grid, as `blockSize` and `numBins` do.
const NOT_SIZE_WORDS: &[&str] = &[
    "iter", "round", "time", "repeat", "radius", "kernel", "filter", "mask", "chan", "batch",
    "bins", "tile", "block", "stride", "offset", "halo", "pad", "border",
];
const WIDTH_WORDS: &[&str] = &[
    "width", "col", "w", "nx", "n", "k", "ds", "size", "len", "num", "count", "elem", "dim",
    "total", "order", "points",
];
const HEIGHT_WORDS: &[&str] = &["height", "row", "h", "ny", "m", "dy"];
const DEPTH_WORDS: &[&str] = &["depth", "nz"];

/// The axis of the grid that a parameter would measure, if its name sounds like a size.
pub fn size_axis(name: &str) -> Option<usize> {
    let name = last_word(name);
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

/// The name of a field, or else the whole name, in lower case.
fn last_word(path: &str) -> String {
    path.rsplit('.').next().unwrap_or(path).to_lowercase()
}

/// Whether a name is that of a border or a start, which is small beside the sizes.
pub fn is_margin(path: &str) -> bool {
    contains_any(
        &last_word(path),
        &["radius", "halo", "pad", "border", "start", "begin"],
    )
}

/// Whether a name is that of the distance between rows, which may be more than their length.
pub fn is_row_pitch(path: &str) -> bool {
    let name = last_word(path);
    // BLAS calls it the leading dimension, as in `lda`.
    name.contains("pitch") || name.starts_with("ld") || path.ends_with(".stride")
}

/// Whether a name is that of a step, which says nothing of how much lies between two steps.
pub fn is_step(path: &str) -> bool {
    contains_any(&last_word(path), &["stride", "step"])
}

pub fn counts_blocks(path: &str) -> bool {
    let name = last_word(path);
    contains_any(&name, &["blocks", "groups"]) && !name.contains("size")
}

fn contains_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// A value for a number that the code says nothing of. `path` is a variable's name, or a field's as in `matrix.width`.
pub fn guess_number(path: &str, scalar: Scalar, shape: Shape) -> Value {
    if scalar.is_float() {
        return Value::float(scalar, guess_float(&last_word(path)));
    }
    let value = named_integer(path, shape).unwrap_or(1);
    Value::integer(scalar, i128::from(value).min(*scalar.range().end()))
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

/// The value that an integer's name suggests, if it suggests any.
pub fn named_integer(path: &str, shape: Shape) -> Option<i64> {
    const ITERATION_LIMIT: u64 = 64;
    let name = last_word(path);
    let value = if counts_blocks(path) {
        shape.grid.count()
    } else if let Some(axis) = size_axis(&name) {
        shape.extent(if axis < shape.rank() { axis } else { 0 })
    } else if is_row_pitch(path) {
        shape.extent(0)
    } else if name.contains("iter") && name.contains("max") {
        ITERATION_LIMIT
    } else if contains_any(&name, &["block", "tile"]) {
        shape.block.0[0].into()
    } else if contains_any(&name, &["offset", "start", "base", "begin", "pad"]) {
        0
    } else if contains_any(&name, &["stride", "step", "radius", "halo"]) {
        1
    } else {
        return None;
    };
    Some(value as i64)
}

/// A number for a template. It agrees with the host's block, or else with a guessed one: 256 in a row, or 16 a side.
pub fn guess_template_number(name: &str, block: Option<Dim>) -> u32 {
    let name = name.to_lowercase();
    let counts_threads = contains_any(&name, &["block", "threads"]);
    let is_one_side = contains_any(&name, &["x", "y", "dim"]);
    match block {
        Some(block) if counts_threads && name.ends_with('y') => block.0[1],
        Some(block) if counts_threads || name.contains("tile") => block.0[0],
        None if counts_threads && !is_one_side => 256,
        _ => 16,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            ("numBlocks", 4),
        ];
        for (name, expected) in rows {
            let value = guess_number(name, Scalar::I32, SHAPE);
            assert_eq!(value.as_integer(), expected, "{name}");
        }
    }

    #[test]
    fn a_number_suits_its_type() {
        let guess = |name, scalar| guess_number(name, scalar, SHAPE).as_float();
        assert_eq!(guess("flag", Scalar::Bool), 1.0);
        assert_eq!(guess("dt", Scalar::F32), 0.125);
    }
}
