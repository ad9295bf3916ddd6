//! The special functions that CUDA has and the `libm` crate lacks.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

/// Newton's method doubles the correct digits each time, and these starts are never far off.
const NEWTON_STEPS: usize = 12;
/// The time that a Bessel function takes grows with its order.
const MAX_ORDER: f64 = 10_000.0;

pub fn inverse_erf(y: f64) -> f64 {
    if y.abs() > 0.5 {
        return inverse_erfc(1.0 - y.abs()).copysign(y);
    }
    let mut x = y;
    for _ in 0..NEWTON_STEPS {
        x -= (libm::erf(x) - y) / (FRAC_2_SQRT_PI * libm::exp(-x * x));
    }
    x
}

pub fn inverse_erfc(y: f64) -> f64 {
    if y > 1.5 {
        return -inverse_erfc(2.0 - y);
    }
    if y >= 0.5 {
        return inverse_erf(1.0 - y);
    }
    if y == 0.0 {
        return f64::INFINITY;
    }
    // Solving for the logarithm keeps the far tail from underflowing.
    let target = libm::log(y);
    let mut x = (-target).sqrt();
    for _ in 0..NEWTON_STEPS {
        let scaled = scaled_erfc(x);
        x += (libm::log(scaled) - x * x - target) * scaled / FRAC_2_SQRT_PI;
    }
    x
}

/// `exp(x * x) * erfc(x)`, which stays in range where each factor does not.
pub fn scaled_erfc(x: f64) -> f64 {
    const FRACTION_FROM: f64 = 4.0;
    const FRACTION_TERMS: u32 = 40;
    if x < FRACTION_FROM {
        return libm::exp(x * x) * libm::erfc(x);
    }
    // Laplace's continued fraction.
    let mut denominator = x;
    for term in (1..=FRACTION_TERMS).rev() {
        denominator = x + f64::from(term) / 2.0 / denominator;
    }
    1.0 / (PI.sqrt() * denominator)
}

/// The modified Bessel function of the first kind, of order 0 or 1, by its series. No term cancels another.
pub fn modified_bessel(order: u32, x: f64) -> f64 {
    let half = x / 2.0;
    let mut term = if order == 0 { 1.0 } else { half };
    let mut sum = term;
    let mut index = 1;
    while sum.is_finite() && term.abs() > sum.abs() * f64::EPSILON {
        term *= half * half / f64::from(index * (index + order));
        sum += term;
        index += 1;
    }
    sum
}

/// CUDA gives NaN for a negative order.
pub fn of_order(order: f64, function: impl Fn(i32) -> f64) -> f64 {
    if (0.0..=MAX_ORDER).contains(&order) {
        function(order as i32)
    } else {
        f64::NAN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(got: f64, want: f64) {
        assert!((got / want - 1.0).abs() < 1e-12, "{got} is not {want}");
    }

    #[test]
    fn the_inverses_undo_their_functions_far_into_the_tails() {
        for x in [-2.0, -0.3, 1e-200, 0.6, 1.5] {
            assert_close(inverse_erf(libm::erf(x)), x);
        }
        for x in [-1.0, 0.2, 0.5, 3.9, 4.1, 26.0] {
            assert_close(inverse_erfc(libm::erfc(x)), x);
        }
        assert_eq!(inverse_erf(-1.0), f64::NEG_INFINITY);
        assert!(inverse_erf(1.5).is_nan() && inverse_erfc(f64::NAN).is_nan());
    }

    #[test]
    fn the_series_and_the_fraction_give_the_tabled_values() {
        assert_close(scaled_erfc(5.0), libm::exp(25.0) * libm::erfc(5.0));
        assert_close(modified_bessel(0, 1.0), 1.266_065_877_752_008_4);
        assert_close(modified_bessel(1, -1.0), -0.565_159_103_992_485);
    }
}
