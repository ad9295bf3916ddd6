//! A scalar value together with its type.

use std::fmt;

use super::Scalar;
use super::operation::{BinaryOp, as_f32, convert};

/// How far apart two floats may be and still count as the same result, whichever of the two allows more.
const ABSOLUTE_TOLERANCE: f64 = 1e-5;
const RELATIVE_TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Value {
    /// `value`, converted to `scalar` as C would.
    pub fn integer(scalar: Scalar, value: i128) -> Value {
        let from = if value < 0 { Scalar::I64 } else { Scalar::U64 };
        let bits = convert(from, scalar, value as u64);
        Value { scalar, bits }
    }

    /// `value`, converted to `scalar` as C would.
    pub fn float(scalar: Scalar, value: f64) -> Value {
        let bits = convert(Scalar::F64, scalar, value.to_bits());
        Value { scalar, bits }
    }

    /// The identity element of `op`, which is what a reduction over no values gives.
    pub fn identity(op: BinaryOp, scalar: Scalar) -> Value {
        match op {
            BinaryOp::Min if scalar.is_float() => Value::float(scalar, f64::INFINITY),
            BinaryOp::Max if scalar.is_float() => Value::float(scalar, f64::NEG_INFINITY),
            BinaryOp::Min => Value::integer(scalar, *scalar.range().end()),
            BinaryOp::Max => Value::integer(scalar, *scalar.range().start()),
            BinaryOp::And => Value::integer(scalar, -1),
            BinaryOp::Multiply => Value::integer(scalar, 1),
            _ => Value::integer(scalar, 0),
        }
    }

    pub fn to(self, scalar: Scalar) -> Value {
        let bits = convert(self.scalar, scalar, self.bits);
        Value { scalar, bits }
    }

    pub fn as_integer(self) -> i128 {
        if self.scalar == Scalar::U64 {
            i128::from(self.bits)
        } else {
            i128::from(self.to(Scalar::I64).bits as i64)
        }
    }

    pub fn as_float(self) -> f64 {
        f64::from_bits(self.to(Scalar::F64).bits)
    }

    pub fn is_true(self) -> bool {
        self.to(Scalar::Bool).bits != 0
    }

    /// Whether C leaves a division by this value undefined.
    pub fn is_integer_zero(self) -> bool {
        !self.scalar.is_float() && !self.is_true()
    }

    /// The number with the fewest digits that rounds to this float of 16 bits.
    fn shortest_decimal(self) -> f64 {
        const MAX_DECIMALS: usize = 5;
        let exact = self.as_float();
        // A whole number reads best in full.
        if exact.fract() == 0.0 && exact.abs() < 1e6 {
            return exact;
        }
        let mut candidates =
            (0..MAX_DECIMALS).filter_map(|decimals| format!("{exact:.decimals$e}").parse().ok());
        let shortest = candidates.find(|&candidate| Value::float(self.scalar, candidate) == self);
        shortest.unwrap_or(exact)
    }

    /// Integers must be equal. Floats may differ by as much as rounding in another order gives.
    pub fn is_close_to(self, other: Value) -> bool {
        if !self.scalar.is_float() && !other.scalar.is_float() {
            return self.as_integer() == other.as_integer();
        }
        let x = self.as_float();
        let y = other.as_float();
        let relative = relative_tolerance(self.scalar).max(relative_tolerance(other.scalar));
        let tolerance = ABSOLUTE_TOLERANCE.max(relative * x.abs().min(y.abs()));
        x == y || (x.is_nan() && y.is_nan()) || (x - y).abs() <= tolerance
    }
}

/// A float of 16 bits is allowed two units in its last place.
fn relative_tolerance(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::F16 => 1.0 / 512.0,
        Scalar::BF16 => 1.0 / 64.0,
        _ => RELATIVE_TOLERANCE,
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::F32 => write!(f, "{:?}", as_f32(self.bits)),
            Scalar::F16 | Scalar::BF16 => write!(f, "{:?}", self.shortest_decimal()),
            Scalar::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_integer()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    #[test]
    fn an_integer_wraps_to_its_type() {
        assert_eq!(Value::integer(I8, 200).as_integer(), -56);
        assert_eq!(Value::integer(U64, -1).as_integer(), u64::MAX.into());
        assert_eq!(Value::integer(F32, -3).as_float(), -3.0);
    }

    #[test]
    fn a_float_is_shown_at_its_own_precision() {
        assert_eq!(Value::float(F32, 0.1).to_string(), "0.1");
        assert_eq!(Value::float(F64, 2.0).to_string(), "2.0");
    }

    #[test]
    fn each_reduction_has_its_identity() {
        let identity = |op, scalar| Value::identity(op, scalar).to_string();
        assert_eq!(identity(BinaryOp::Min, I16), "32767");
        assert_eq!(identity(BinaryOp::Max, F32), "-inf");
        assert_eq!(identity(BinaryOp::And, U8), "255");
        assert_eq!(identity(BinaryOp::Multiply, I32), "1");
        assert_eq!(identity(BinaryOp::Xor, I32), "0");
    }

    #[test]
    fn only_floats_may_differ_and_be_close() {
        let close = |x, y| Value::float(F32, x).is_close_to(Value::float(F32, y));
        assert!(close(1000.0, 1000.05));
        assert!(close(f64::NAN, f64::NAN));
        assert!(!close(1.0, 1.001));
        assert!(!Value::integer(I32, 1_000_000).is_close_to(Value::integer(I32, 1_000_001)));
    }
}
