//! Conversions and operators on the bits of scalars.
//!
//! These functions are always inlined: the simulator calls them in its inner loops with a constant operator and
//! type, so that each `match` here is gone by the time that it runs.

use strum::IntoStaticStr;

use super::Scalar::{self, *};
use super::half_float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
pub enum BinaryOp {
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
    #[strum(serialize = "&")]
    And,
    #[strum(serialize = "|")]
    Or,
    #[strum(serialize = "^")]
    Xor,
    /// OpenCL's shifts take the count modulo the width.
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    /// On CUDA hardware a count past the width shifts everything out.
    #[strum(serialize = "<<")]
    ShiftLeftClamped,
    #[strum(serialize = ">>")]
    ShiftRightClamped,
    #[strum(serialize = "min")]
    Min,
    #[strum(serialize = "max")]
    Max,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        self.into()
    }

    pub fn is_shift(self) -> bool {
        matches!(
            self,
            Self::ShiftLeft | Self::ShiftRight | Self::ShiftLeftClamped | Self::ShiftRightClamped
        )
    }

    pub fn divides(self) -> bool {
        matches!(self, Self::Divide | Self::Remainder)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
pub enum CompareOp {
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        self.into()
    }

    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            Self::Less => a < b,
            Self::LessOrEqual => a <= b,
            Self::Greater => a > b,
            Self::GreaterOrEqual => a >= b,
        }
    }
}

#[inline(always)]
pub fn as_f32(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// Converts as a C cast does on NVIDIA's hardware.
///
/// A float that an integer type cannot hold saturates. A NaN gives 0, but from a `double` or to 64 bits the top bit.
#[inline(always)]
pub fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                Bool => u64::from($value as f64 != 0.0),
                F32 => u64::from(($value as f32).to_bits()),
                F64 => ($value as f64).to_bits(),
F16 | BF16 => half_float::narrow(from, to, bits),
                I8 | U8 | I16 | U16 | I32 | U32 | I64 | U64 if !from.is_float() => {
                    to.wrap($value as u64)
                }
                I64 | U64 if ($value as f64).is_nan() => 1 << 63,
                I32 | U32 if from == F64 && ($value as f64).is_nan() => 1 << 31,
                // A compiler converts to a narrow type by saturating to 32 bits, and cutting that down.
                I8 | I16 | I32 => to.wrap($value as i32 as u64),
                U8 | U16 | U32 => to.wrap(u64::from($value as u32)),
                I64 => $value as i64 as u64,
                U64 => $value as u64,
            }
        };
    }
    if from == to {
        return bits;
    }
    match from {
        F16 | BF16 => cast!(as_f32(half_float::widen(from, bits))),
        F32 => cast!(as_f32(bits)),
        F64 => cast!(f64::from_bits(bits)),
        I64 => cast!(bits as i64),
        U64 => cast!(bits),
        I8 | I16 | I32 => cast!(bits as i32),
        Bool | U8 | U16 | U32 => cast!(bits as u32),
    }
}

#[inline(always)]
pub fn unary(op: UnaryOp, scalar: Scalar, a: u64) -> u64 {
    match op {
        UnaryOp::Negate if scalar.is_float() => {
            let sign_bit = 1 << (scalar.width() - 1);
            a ^ sign_bit
        }
        UnaryOp::Negate => scalar.wrap(a.wrapping_neg()),
        UnaryOp::Complement => scalar.wrap(!a),
    }
}

/// Integers wrap, and dividing one by zero gives all ones, as on NVIDIA's hardware.
#[inline(always)]
pub fn binary(op: BinaryOp, scalar: Scalar, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    macro_rules! float {
        ($x:expr, $y:expr) => {{
            let result = match op {
                Add => $x + $y,
                Subtract => $x - $y,
                Multiply => $x * $y,
                Divide => $x / $y,
                // Of two zeros, the negative one is the lesser.
                Min if $x == $y => {
                    if $x.is_sign_negative() {
                        $x
                    } else {
                        $y
                    }
                }
                Max if $x == $y => {
                    if $x.is_sign_negative() {
                        $y
                    } else {
                        $x
                    }
                }
                Min => $x.min($y),
                Max => $x.max($y),
                // Typing never applies a bitwise operator to floats, so this is the remainder.
                _ => $x % $y,
            };
            result.to_bits()
        }};
    }
    macro_rules! integer {
        ($type:ty) => {{
            let x = a as $type;
            let y = b as $type;
            let width = scalar.width();
            let shift = (b & (width - 1)) as u32;
            let result = match op {
                Add => x.wrapping_add(y),
                Subtract => x.wrapping_sub(y),
                Multiply => x.wrapping_mul(y),
                Divide | Remainder if y == 0 => !0,
                Divide => x.wrapping_div(y),
                Remainder => x.wrapping_rem(y),
                And => x & y,
                Or => x | y,
                Xor => x ^ y,
                ShiftLeftClamped if b >= width => 0,
                // Rust cannot shift by the whole width at once.
                ShiftRightClamped if b >= width => x >> (width - 1) >> 1,
                ShiftLeft | ShiftLeftClamped => x << shift,
                ShiftRight | ShiftRightClamped => x >> shift,
                Min => x.min(y),
                Max => x.max(y),
            };
            scalar.wrap(result as u64)
        }};
    }
    match scalar {
        F16 | BF16 => {
            let x = as_f32(half_float::widen(scalar, a));
            let y = as_f32(half_float::widen(scalar, b));
            half_float::narrow(F32, scalar, float!(x, y).into())
        }
        F32 => u64::from(float!(as_f32(a), as_f32(b))),
        F64 => float!(f64::from_bits(a), f64::from_bits(b)),
        I64 => integer!(i64),
        U64 => integer!(u64),
        I8 | I16 | I32 => integer!(i32),
        Bool | U8 | U16 | U32 => integer!(u32),
    }
}

#[inline(always)]
pub fn compare(op: CompareOp, scalar: Scalar, a: u64, b: u64) -> bool {
    match scalar {
        F16 | BF16 => op.holds(
            as_f32(half_float::widen(scalar, a)),
            as_f32(half_float::widen(scalar, b)),
        ),
        F32 => op.holds(as_f32(a), as_f32(b)),
        F64 => op.holds(f64::from_bits(a), f64::from_bits(b)),
        I64 => op.holds(a as i64, b as i64),
        U64 => op.holds(a, b),
        I8 | I16 | I32 => op.holds(a as i32, b as i32),
        Bool | U8 | U16 | U32 => op.holds(a as u32, b as u32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::*;

    fn on_ints(op: BinaryOp, a: i32, b: i32) -> i32 {
        binary(op, I32, u64::from(a as u32), u64::from(b as u32)) as i32
    }

    #[test]
    fn integer_division_truncates_and_never_traps() {
        assert_eq!(on_ints(Divide, -7, 2), -3);
        assert_eq!(on_ints(Remainder, -7, 3), -1);
        assert_eq!(on_ints(Divide, 5, 0), -1);
        assert_eq!(on_ints(Divide, i32::MIN, -1), i32::MIN);
    }

    #[test]
    fn a_shift_past_the_width_wraps_in_opencl_and_clamps_in_cuda() {
        assert_eq!(on_ints(ShiftLeft, 1, 33), 2);
        assert_eq!(on_ints(ShiftLeftClamped, 1, 33), 0);
        assert_eq!(on_ints(ShiftRight, -8, 33), -4);
        assert_eq!(on_ints(ShiftRightClamped, -8, 33), -1);
    }

    #[test]
    fn a_float_saturates_when_it_becomes_an_integer() {
        let from_double = |to, x: f64| convert(F64, to, x.to_bits());
        assert_eq!(from_double(I32, 1e20), 0x7FFF_FFFF);
        assert_eq!(from_double(U32, -5.0), 0);
        assert_eq!(from_double(I32, f64::NAN), 0x8000_0000);
        assert_eq!(convert(F32, I32, f32::NAN.to_bits().into()), 0);
        assert_eq!(from_double(U8, 300.0), 44);
        assert_eq!(from_double(Bool, 0.25), 1);
    }

    #[test]
    fn negating_a_float_flips_only_its_sign() {
        assert_eq!(unary(UnaryOp::Negate, F32, 0), 0x8000_0000);
    }

    #[test]
    fn a_comparison_reads_bits_by_their_type() {
        assert!(compare(CompareOp::Less, I32, 0xFFFF_FFFF, 1));
        assert!(compare(CompareOp::Greater, U32, 0xFFFF_FFFF, 1));
        let nan = f64::NAN.to_bits();
        assert!(compare(CompareOp::NotEqual, F64, nan, nan));
    }
}
