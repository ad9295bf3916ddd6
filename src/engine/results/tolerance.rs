//! Decides which values of a result differ from the expected ones by more than rounding.

use crate::lang::scalar::{Scalar, Value};

/// Up to here a `float` has three bits after its point, so rounding seldom moves one whole number to another.
const MAX_EXACT_FLOAT: f64 = (1 << 21) as f64;

/// How far a float may lie from the expected one.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// What the user asked for, in place of the default for the type.
    relative: Option<f64>,
    /// The size of a typical expected value. Terms that cancel leave a small sum with the error of a large one.
    scale: f64,
}

impl Tolerance {
    pub fn new(expected: &[Value], relative: Option<f64>) -> Tolerance {
        let floats = expected.iter().filter(|value| value.scalar.is_float());
        let mut sizes: Vec<f64> = floats.map(|value| value.as_float().abs()).collect();
        sizes.retain(|size| size.is_normal());
        let mut scale = 0.0;
        if !sizes.is_empty() {
            let middle = (sizes.len() - 1) / 2;
            scale = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
        }
        // Where nothing but 0 is expected, the terms are taken to be about 1.
        if scale == 0.0 {
            scale = 1.0;
        }
        Tolerance { relative, scale }
    }

    /// The type of `expected` decides how many digits count.
    pub fn allows(self, actual: Value, expected: Value) -> bool {
        if !expected.scalar.is_float() && !actual.scalar.is_float() {
            return actual.as_integer() == expected.as_integer();
        }
        let got = actual.as_float();
        let wanted = expected.as_float();
        if got == wanted || (got.is_nan() && wanted.is_nan()) {
            return true;
        }
        // A sum of small whole numbers is exact in any order.
        let is_exact = |number: f64| number.fract() == 0.0 && number.abs() <= MAX_EXACT_FLOAT;
        if self.relative.is_none()
            && expected.scalar.size() >= 4
            && is_exact(got)
            && is_exact(wanted)
        {
            return false;
        }
        let allowed = self.relative.unwrap_or(default_tolerance(expected.scalar));
        self.relative_error(actual, expected) <= allowed
    }

    /// It is NaN or infinite if either value is.
    pub fn relative_error(self, actual: Value, expected: Value) -> f64 {
        let wanted = expected.as_float();
        (actual.as_float() - wanted).abs() / wanted.abs().max(self.scale)
    }
}

/// For a `float` this is about 80 units in the last place, which adding 100,000 terms in another order stays within.
fn default_tolerance(scalar: Scalar) -> f64 {
    match scalar.size() {
        8 => 1e-9,
        4 => 1e-5,
        _ => 1e-2,
    }
}

/// The indices at which `actual` is not `expected`. `relative` replaces the default tolerance for floats.
pub fn differing(actual: &[Value], expected: &[Value], relative: Option<f64>) -> Vec<usize> {
    let tolerance = Tolerance::new(expected, relative);
    let pairs = actual.iter().zip(expected).enumerate();
    pairs
        .filter(|(_, (actual, expected))| !tolerance.allows(**actual, **expected))
        .map(|(index, _)| index)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(actual: f32, expected: f32) -> bool {
        let [actual, expected] = [actual, expected].map(|x| Value::float(Scalar::F32, x.into()));
        differing(&[actual], &[expected], None).is_empty()
    }

    #[test]
    fn a_reordered_sum_passes_and_a_missing_term_fails() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [10, 1000, 10_000] {
            let terms: Vec<f32> = (0..length).map(|_| 0.5 + random.f32()).collect();
            let sum = terms.iter().sum();
            assert!(matches(terms.iter().rev().sum(), sum), "{length}");
            assert!(!matches(terms[1..].iter().sum(), sum), "{length}");
        }
    }

    #[test]
    fn whole_numbers_must_be_equal() {
        assert!(!matches(523_775.0, 523_776.0));
    }

    #[test]
    fn only_a_nan_matches_a_nan_and_only_an_infinity_an_infinity() {
        assert!(matches(f32::NAN, f32::NAN));
        assert!(!matches(f32::NAN, 1.5));
        assert!(!matches(1.5, f32::INFINITY));
    }

    #[test]
    fn a_cell_whose_terms_cancel_is_measured_against_its_neighbours() {
        let floats = |numbers: [f64; 3]| numbers.map(|x| Value::float(Scalar::F32, x));
        let expected = floats([10.5, 1e-4, -12.5]);
        assert!(differing(&floats([10.5, 1.2e-4, -12.5]), &expected, None).is_empty());
        assert_eq!(differing(&floats([10.5, 0.1, -12.5]), &expected, None), [1]);
    }
}
