//! Conversions to and from the two floats of 16 bits.

use half::{bf16, f16};

use super::Scalar::{self, *};
use super::operation::convert;

/// The only NaN that NVIDIA's hardware rounds to, in either type.
const NAN_BITS: u16 = 0x7FFF;

/// The `float` that `bits` stand for, which is exact.
pub fn widen(from: Scalar, bits: u64) -> u64 {
    let value = match from {
        F16 => f16::from_bits(bits as u16).to_f32(),
        _ => bf16::from_bits(bits as u16).to_f32(),
    };
    value.to_bits().into()
}

/// Rounds a value of any type to the nearest `to`.
pub fn narrow(from: Scalar, to: Scalar, bits: u64) -> u64 {
    let value = f64::from_bits(convert(from, F64, bits));
    if value.is_nan() {
        return NAN_BITS.into();
    }
    let value = round_to_odd(value);
    let rounded = match to {
        F16 => f16::from_f32(value).to_bits(),
        _ => bf16::from_f32(value).to_bits(),
    };
    rounded.into()
}

/// A `float` whose last bit says whether any were lost, so that rounding it again is the same as rounding once.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value {
        return nearest;
    }
    let went_outwards = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(went_outwards)) | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn half(value: f64) -> u64 {
        narrow(F64, F16, value.to_bits())
    }

    #[test]
    fn a_tie_goes_to_even_and_a_double_just_past_it_does_not() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(half(tie), 0x3C00);
        assert_eq!(half(tie + 2f64.powi(-40)), 0x3C01);
        assert_eq!(narrow(I32, BF16, 0x0101_0001), 0x4B81);
    }

    #[test]
    fn the_ends_of_the_range_are_kept() {
        assert_eq!(half(65519.0), 0x7BFF);
        assert_eq!(half(65520.0), 0x7C00);
        assert_eq!(half(1e300), 0x7C00);
        assert_eq!(half(-2f64.powi(-24)), 0x8001);
        assert_eq!(widen(F16, 0x8001), u64::from((-2f32.powi(-24)).to_bits()));
    }
}
