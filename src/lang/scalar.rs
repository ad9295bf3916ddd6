//! C's scalar types and their arithmetic, shared by constant folding and the simulator.
//!
//! A value is a `u64` of bits. Types of up to four bytes use the low half, sign- or zero-extended to 32 bits.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const NUMERIC: [Scalar; 10] = [I8, U8, I16, U16, I32, U32, I64, U64, F32, F64];

    pub fn name(self) -> &'static str {
        [
            "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
            "double",
        ][self as usize]
    }

    #[inline(always)]
    pub const fn size(self) -> u64 {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The integer type of `size` bytes.
    pub fn integer(size: u64, signed: bool) -> Scalar {
        Self::NUMERIC[2 * size.ilog2().min(3) as usize + usize::from(!signed)]
    }

    pub fn promoted(self) -> Scalar {
        self.max(I32)
    }

    /// C's usual arithmetic conversions, for which the variants are in order.
    pub fn common(self, other: Scalar) -> Scalar {
        self.promoted().max(other)
    }

    pub fn range(self) -> RangeInclusive<i128> {
        let bits = if self == Bool { 1 } else { self.size() * 8 };
        if self.is_signed() {
            -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
        } else {
            0..=(1 << bits) - 1
        }
    }

    /// Cuts `bits` down to this type.
    #[inline(always)]
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            I8 => u64::from(bits as i8 as u32),
            I16 => u64::from(bits as i16 as u32),
            Bool | U8 => u64::from(bits as u8),
            U16 => u64::from(bits as u16),
            I32 | U32 | F32 => u64::from(bits as u32),
            I64 | U64 | F64 => bits,
        }
    }

    /// Extends an integer of this type to 64 bits.
    #[inline(always)]
    pub fn widen(self, bits: u64) -> i64 {
        if self.is_signed() && self.size() < 8 {
            i64::from(bits as i32)
        } else {
            bits as i64
        }
    }

    /// Reads a value from its bytes in memory.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let mut whole = [0; 8];
        whole[..self.size() as usize].copy_from_slice(&bytes[..self.size() as usize]);
        self.wrap(u64::from_le_bytes(whole))
    }

    #[inline(always)]
    pub fn write(self, bits: u64, bytes: &mut [u8]) {
        bytes[..self.size() as usize].copy_from_slice(&bits.to_le_bytes()[..self.size() as usize]);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Value {
    pub fn integer(scalar: Scalar, value: i128) -> Value {
        Value {
            scalar,
            bits: convert(if value < 0 { I64 } else { U64 }, scalar, value as u64),
        }
    }

    pub fn float(scalar: Scalar, value: f64) -> Value {
        Value {
            scalar,
            bits: convert(F64, scalar, value.to_bits()),
        }
    }

    /// What `op` leaves unchanged, and so what combining nothing gives.
    pub fn identity(op: BinaryOp, scalar: Scalar) -> Value {
        match op {
            BinaryOp::Min if scalar.is_float() => Value::float(scalar, f64::INFINITY),
            BinaryOp::Max if scalar.is_float() => Value::float(scalar, f64::NEG_INFINITY),
            BinaryOp::Min => Value::integer(scalar, *scalar.range().end()),
            BinaryOp::Max => Value::integer(scalar, *scalar.range().start()),
            BinaryOp::And => Value::integer(scalar, -1),
            _ => Value::integer(scalar, (op == BinaryOp::Multiply).into()),
        }
    }

    pub fn to(self, scalar: Scalar) -> Value {
        Value {
            scalar,
            bits: convert(self.scalar, scalar, self.bits),
        }
    }

    pub fn as_integer(self) -> i128 {
        if self.scalar == U64 {
            i128::from(self.bits)
        } else {
            i128::from(self.to(I64).bits as i64)
        }
    }

    pub fn as_float(self) -> f64 {
        f64::from_bits(self.to(F64).bits)
    }

    /// Floats may differ by what rounding in another order gives.
    pub fn is_close_to(self, other: Value) -> bool {
        let (x, y) = (self.as_float(), other.as_float());
        match self.scalar.is_float() || other.scalar.is_float() {
            true => {
                x == y
                    || x.is_nan() && y.is_nan()
                    || (x - y).abs() <= 1e-5f64.max(1e-4 * x.abs().min(y.abs()))
            }
            false => self.as_integer() == other.as_integer(),
        }
    }

    pub fn is_true(self) -> bool {
        self.to(Bool).bits != 0
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            F32 => write!(f, "{:?}", single(self.bits)),
            F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_integer()),
        }
    }
}

#[inline(always)]
fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// A float that an integer type cannot hold saturates, as on NVIDIA's hardware.
#[inline(always)]
pub fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                Bool => u64::from($value as f64 != 0.0),
                F32 => u64::from(($value as f32).to_bits()),
                F64 => ($value as f64).to_bits(),
                _ if !from.is_float() => to.wrap($value as u64),
                I64 => $value as i64 as u64,
                U64 => $value as u64,
                U32 => u64::from($value as u32),
                _ => to.wrap($value as i32 as u64),
            }
        };
    }
    match from {
        _ if from == to => bits,
        F32 => cast!(single(bits)),
        F64 => cast!(f64::from_bits(bits)),
        I64 => cast!(bits as i64),
        U64 => cast!(bits),
        I8 | I16 | I32 => cast!(bits as i32),
        Bool | U8 | U16 | U32 => cast!(bits as u32),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Complement,
}

#[inline(always)]
pub fn unary(op: UnaryOp, scalar: Scalar, a: u64) -> u64 {
    match op {
        UnaryOp::Negate if scalar.is_float() => a ^ 1 << (scalar.size() * 8 - 1),
        UnaryOp::Negate => scalar.wrap(a.wrapping_neg()),
        UnaryOp::Complement => scalar.wrap(!a),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    /// OpenCL's shifts take the count modulo the width.
    ShiftLeft,
    ShiftRight,
    /// On CUDA hardware a count past the width shifts everything out.
    ShiftLeftClamped,
    ShiftRightClamped,
    Min,
    Max,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        [
            "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<<", ">>", "min", "max",
        ][self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self.symbol(), "<<" | ">>")
    }

    pub fn divides(self) -> bool {
        matches!(self, BinaryOp::Divide | BinaryOp::Remainder)
    }
}

/// Integers wrap, and dividing one by zero gives all ones, as on NVIDIA's hardware.
#[inline(always)]
pub fn binary(op: BinaryOp, scalar: Scalar, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    macro_rules! float {
        ($a:expr, $b:expr) => {
            match op {
                Add => $a + $b,
                Subtract => $a - $b,
                Multiply => $a * $b,
                Divide => $a / $b,
                Min => $a.min($b),
                Max => $a.max($b),
                _ => $a % $b,
            }
            .to_bits()
        };
    }
    macro_rules! integer {
        ($type:ty) => {{
            let width = scalar.size() * 8;
            let (x, y, count) = (a as $type, b as $type, (b & (width - 1)) as u32);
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
                ShiftRightClamped if b >= width => x >> (width - 1) >> 1,
                ShiftLeft | ShiftLeftClamped => x << count,
                ShiftRight | ShiftRightClamped => x >> count,
                Min => x.min(y),
                Max => x.max(y),
            };
            scalar.wrap(result as u64)
        }};
    }
    match scalar {
        F32 => u64::from(float!(single(a), single(b))),
        F64 => float!(f64::from_bits(a), f64::from_bits(b)),
        I64 => integer!(i64),
        U64 => integer!(u64),
        I8 | I16 | I32 => integer!(i32),
        Bool | U8 | U16 | U32 => integer!(u32),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }
}

#[inline(always)]
pub fn compare(op: CompareOp, scalar: Scalar, a: u64, b: u64) -> bool {
    #[inline(always)]
    fn test<T: PartialOrd>(op: CompareOp, a: T, b: T) -> bool {
        match op {
            CompareOp::Equal => a == b,
            CompareOp::NotEqual => a != b,
            CompareOp::Less => a < b,
            CompareOp::LessOrEqual => a <= b,
            CompareOp::Greater => a > b,
            CompareOp::GreaterOrEqual => a >= b,
        }
    }
    match scalar {
        F32 => test(op, single(a), single(b)),
        F64 => test(op, f64::from_bits(a), f64::from_bits(b)),
        I64 => test(op, a as i64, b as i64),
        U64 => test(op, a, b),
        I8 | I16 | I32 => test(op, a as i32, b as i32),
        Bool | U8 | U16 | U32 => test(op, a as u32, b as u32),
    }
}
