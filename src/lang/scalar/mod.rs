//! C's scalar types and their arithmetic, shared by constant folding and the simulator.
//!
//! A value is a `u64` of bits. Types of up to four bytes use the low half, sign- or zero-extended to 32 bits.

mod half_float;
mod operation;
mod value;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

pub(super) use operation::as_f32;
pub use operation::{BinaryOp, CompareOp, UnaryOp, binary, compare, convert, unary};
pub use value::Value;

/// The variants are in order of conversion rank, so the greater of two is the one that C converts both to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
pub enum Scalar {
    #[strum(serialize = "bool")]
    Bool,
    #[strum(serialize = "char")]
    I8,
    #[strum(serialize = "uchar")]
    U8,
    #[strum(serialize = "short")]
    I16,
    #[strum(serialize = "ushort")]
    U16,
    #[strum(serialize = "int")]
    I32,
    #[strum(serialize = "uint")]
    U32,
    #[strum(serialize = "long")]
    I64,
    #[strum(serialize = "ulong")]
    U64,
    /// Only stored and converted: the typer does its arithmetic in `float`, and rounds each result.
    #[strum(serialize = "half")]
    F16,
    /// The top half of a `float`, which is used as [`Scalar::F16`] is.
    #[strum(serialize = "bfloat16")]
    BF16,
    #[strum(serialize = "float")]
    F32,
    #[strum(serialize = "double")]
    F64,
}

use Scalar::*;

impl Scalar {
    /// The types that OpenCL has vectors of.
    pub const NUMERIC: [Scalar; 11] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Its size in bytes.
    #[inline(always)]
    pub const fn size(self) -> u64 {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// Its size in bits.
    #[inline(always)]
    pub const fn width(self) -> u64 {
        self.size() * 8
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether it is one of the floats of 16 bits.
    #[inline(always)]
    pub const fn is_half(self) -> bool {
        matches!(self, F16 | BF16)
    }

    /// The type as which its bits are held and moved. Only a float of 16 bits has another than its own.
    pub const fn storage(self) -> Scalar {
        if self.is_half() { U16 } else { self }
    }

    /// Whether it is a signed integer type.
    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The widest integer type that fits in `size` bytes.
    pub fn integer(size: u64, signed: bool) -> Scalar {
        match (size, signed) {
            (..=1, true) => I8,
            (..=1, false) => U8,
            (2..=3, true) => I16,
            (2..=3, false) => U16,
            (4..=7, true) => I32,
            (4..=7, false) => U32,
            (8.., true) => I64,
            (8.., false) => U64,
        }
    }

    /// C's integer promotions: whatever is narrower than an `int` becomes one.
    pub fn promoted(self) -> Scalar {
        self.max(I32)
    }

    /// C's usual arithmetic conversions.
    pub fn common(self, other: Scalar) -> Scalar {
        self.promoted().max(other)
    }

    /// The values that an integer type can hold.
    pub fn range(self) -> RangeInclusive<i128> {
        let width = if self == Bool { 1 } else { self.width() };
        let count: i128 = 1 << width;
        let lowest = if self.is_signed() { -count / 2 } else { 0 };
        lowest..=lowest + count - 1
    }

    /// Cuts `bits` down to this type.
    #[inline(always)]
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            I8 => u64::from(bits as i8 as u32),
            I16 => u64::from(bits as i16 as u32),
            Bool | U8 => u64::from(bits as u8),
            U16 | F16 | BF16 => u64::from(bits as u16),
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

    /// Reads a value from the start of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let size = self.size() as usize;
        let mut padded = [0; 8];
        padded[..size].copy_from_slice(&bytes[..size]);
        self.wrap(u64::from_le_bytes(padded))
    }

    /// Writes a value to the start of `bytes`.
    #[inline(always)]
    pub fn write(self, bits: u64, bytes: &mut [u8]) {
        let size = self.size() as usize;
        bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_arithmetic_conversions_follow_c() {
        assert_eq!(U8.common(I16), I32);
        assert_eq!(I32.common(U32), U32);
        assert_eq!(U32.common(I64), I64);
        assert_eq!(U64.common(F32), F32);
        assert_eq!(F64.common(F32), F64);
    }

    #[test]
    fn ranges_are_those_of_twos_complement() {
        assert_eq!(Bool.range(), 0..=1);
        assert_eq!(I8.range(), -128..=127);
        assert_eq!(U16.range(), 0..=65_535);
        assert_eq!(I64.range(), i64::MIN.into()..=i64::MAX.into());
    }

    #[test]
    fn a_narrow_signed_value_is_extended_to_32_bits_only() {
        assert_eq!(I8.wrap(0x1FF), 0xFFFF_FFFF);
        assert_eq!(I8.widen(0xFFFF_FFFF), -1);
        assert_eq!(U32.widen(0xFFFF_FFFF), 4_294_967_295);
    }

    #[test]
    fn memory_is_little_endian() {
        let mut bytes = [9; 3];
        I16.write(0xFFFF_FF80, &mut bytes);
        assert_eq!(bytes, [0x80, 0xFF, 9]);
        assert_eq!(I16.read(&bytes), 0xFFFF_FF80);
        assert_eq!(U16.read(&bytes), 0xFF80);
    }
}
