//! The formulas of the math built-ins that are too long for their row of the table.

use std::cmp::Ordering;
use std::f64::consts::PI;

use crate::lang::scalar::{self, BinaryOp, Scalar, as_f32};

/// The bits of a function's arguments. Those past its arity are ignored.
pub type ArgumentBits = [u64; 3];

/// At a whole number this is exactly zero, which `sin(x * PI)` is not.
pub fn sin_pi(x: f64) -> f64 {
    if x.fract() == 0.0 {
        0.0f64.copysign(x)
    } else {
        libm::sin(x % 2.0 * PI)
    }
}

pub fn cos_pi(x: f64) -> f64 {
    sin_pi(x.abs() % 2.0 + 0.5)
}

/// This is `exp2(y * log2(x))`, so unlike `pow` it is NaN wherever that is.
pub fn powr(x: f64, y: f64) -> f64 {
    if (y * libm::log2(x)).is_nan() {
        return f64::NAN;
    }
    libm::pow(x.abs(), y)
}

/// A negative number has odd roots only.
pub fn rootn(x: f64, n: f64) -> f64 {
    let is_even = n % 2.0 == 0.0;
    if n == 0.0 || (is_even && x < 0.0) {
        return f64::NAN;
    }
    let root = libm::pow(x.abs(), 1.0 / n);
    if is_even { root } else { root.copysign(x) }
}

pub fn sign(x: f64) -> f64 {
    if x.is_nan() {
        0.0
    } else if x == 0.0 {
        x
    } else {
        x.signum()
    }
}

pub fn logb(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x.is_finite() {
        libm::ilogb(x).into()
    } else {
        x.abs()
    }
}

pub fn max_magnitude(x: f64, y: f64) -> f64 {
    match x.abs().partial_cmp(&y.abs()) {
        Some(Ordering::Greater) => x,
        Some(Ordering::Less) => y,
        Some(Ordering::Equal) | None => x.max(y),
    }
}

pub fn min_magnitude(x: f64, y: f64) -> f64 {
    match x.abs().partial_cmp(&y.abs()) {
        Some(Ordering::Less) => x,
        Some(Ordering::Greater) => y,
        Some(Ordering::Equal) | None => x.min(y),
    }
}

pub fn smooth_step(low: f64, high: f64, x: f64) -> f64 {
    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

pub fn fused_multiply_add(scalar: Scalar, arguments: ArgumentBits) -> u64 {
    if scalar == Scalar::F32 {
        let [x, y, z] = arguments.map(as_f32);
        x.mul_add(y, z).to_bits().into()
    } else {
        let [x, y, z] = arguments.map(f64::from_bits);
        x.mul_add(y, z).to_bits()
    }
}

pub fn next_after(scalar: Scalar, [from, towards, _]: ArgumentBits) -> u64 {
    if scalar == Scalar::F32 {
        let next = libm::nextafterf(as_f32(from), as_f32(towards));
        next.to_bits().into()
    } else {
        libm::nextafter(f64::from_bits(from), f64::from_bits(towards)).to_bits()
    }
}

pub fn is_normal(scalar: Scalar, [x, _, _]: ArgumentBits) -> u64 {
    if scalar == Scalar::F32 {
        as_f32(x).is_normal().into()
    } else {
        f64::from_bits(x).is_normal().into()
    }
}

pub fn minimum(scalar: Scalar, [x, y, _]: ArgumentBits) -> u64 {
    scalar::binary(BinaryOp::Min, scalar, x, y)
}

pub fn maximum(scalar: Scalar, [x, y, _]: ArgumentBits) -> u64 {
    scalar::binary(BinaryOp::Max, scalar, x, y)
}

pub fn clamp(scalar: Scalar, [x, low, high]: ArgumentBits) -> u64 {
    let raised = scalar::binary(BinaryOp::Max, scalar, x, low);
    scalar::binary(BinaryOp::Min, scalar, raised, high)
}

pub fn saturate(scalar: Scalar, x: i128) -> i128 {
    let range = scalar.range();
    x.clamp(*range.start(), *range.end())
}

pub fn saturating_multiply_add(scalar: Scalar, x: i128, y: i128, z: i128) -> i128 {
    saturate(scalar, x.saturating_mul(y).saturating_add(z))
}

pub fn high_half_of_product(scalar: Scalar, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> scalar.width()
}

/// The low 24 bits of `x`, as a signed number if its type is signed.
pub fn low_24(scalar: Scalar, x: i128) -> i128 {
    const UNUSED_BITS: u32 = i128::BITS - 24;
    if scalar.is_signed() {
        (x << UNUSED_BITS) >> UNUSED_BITS
    } else {
        x & 0xFF_FFFF
    }
}

/// How many bits of a `u64` lie above a value of this type.
fn bits_above(scalar: Scalar) -> u32 {
    u64::BITS - scalar.width() as u32
}

/// The bits of `x` with no sign extension.
fn zero_extended(scalar: Scalar, x: i128) -> u64 {
    x as u64 & (u64::MAX >> bits_above(scalar))
}

pub fn leading_zeros(scalar: Scalar, x: i128) -> u32 {
    zero_extended(scalar, x).leading_zeros() - bits_above(scalar)
}

pub fn trailing_zeros(scalar: Scalar, x: i128) -> u32 {
    x.trailing_zeros().min(scalar.width() as u32)
}

pub fn count_ones(scalar: Scalar, x: i128) -> u32 {
    zero_extended(scalar, x).count_ones()
}

pub fn rotate_left(scalar: Scalar, x: i128, count: i128) -> i128 {
    let width = scalar.width() as u32;
    let shifted = u128::from(zero_extended(scalar, x)) << (count as u32 % width);
    (shifted | (shifted >> width)) as i128
}
