//! What each computing instruction means for one lane. The vector routines must give the same, only faster.

use std::cmp::Ordering;

use crate::ir::{Address, Op, Reg};
use crate::lang::builtins::Rounding;
use crate::lang::scalar::{self, Scalar, Value};

/// The register that `op` writes, if it computes that from the lane's own registers and does nothing else.
pub fn computed_register(op: &Op) -> Option<Reg> {
    match op {
        Op::Query { .. } | Op::Load(_) => None,
        Op::Lap { counter, .. } => Some(*counter),
        _ => op.clone().result_mut().copied(),
    }
}

/// The value that one lane gets in the [`computed_register`]. `get` reads that lane's registers.
pub fn compute(op: &Op, get: impl Fn(Reg) -> u64) -> u64 {
    match *op {
        Op::Lap { reset: true, .. } => 0,
        Op::Lap { counter, .. } => get(counter) + 1,
        Op::Move { src, .. } => get(src),
        Op::Unary { op, scalar, a, .. } => scalar::unary(op, scalar, get(a)),
        Op::Binary {
            op, scalar, a, b, ..
        } => scalar::binary(op, scalar, get(a), get(b)),
        Op::Compare {
            op, scalar, a, b, ..
        } => scalar::compare(op, scalar, get(a), get(b)).into(),
        Op::Select { test, yes, no, .. } => get(if get(test) != 0 { yes } else { no }),
        Op::Address { ref address, .. } => {
            let index = address
                .index
                .map(|(index, scalar)| extended_index(get(index), scalar));
            element_pointer(address, get(address.base), index.unwrap_or(0))
        }
        Op::Convert { from, to, a, .. } => scalar::convert(from, to, get(a)),
        Op::Round {
            from,
            to,
            saturate,
            rounding,
            a,
            ..
        } => {
            let value = Value {
                scalar: from,
                bits: get(a),
            };
            if to.is_float() {
                round_to_float(value, to, rounding)
            } else {
                round_to_integer(value, to, rounding, saturate)
            }
        }
        Op::Math {
            function,
            scalar,
            arguments,
            ..
        } => function.apply(scalar, arguments.map(get)),
        _ => unreachable!("{op:?} computes no register"),
    }
}

/// Extends what a register holds for an index of type `scalar` to 64 bits.
#[inline(always)]
pub fn extended_index(bits: u64, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::U32 | Scalar::I64 | Scalar::U64 => bits,
        _ => bits as i32 as u64,
    }
}

/// Where `address` points, for an index that has been extended to 64 bits.
#[inline(always)]
pub fn element_pointer(address: &Address, base: u64, index: u64) -> u64 {
    let scaled = index.wrapping_mul(address.scale as u64);
    base.wrapping_add(scaled)
        .wrapping_add(address.offset as u64)
}

/// OpenCL's `convert_T` for an integer type. A float always saturates.
fn round_to_integer(value: Value, to: Scalar, rounding: Rounding, saturate: bool) -> u64 {
    let is_float = value.scalar.is_float();
    let mut whole = if is_float {
        let float = value.as_float();
        let rounded = match rounding {
            Rounding::Nearest => float.round_ties_even(),
            Rounding::Zero => float.trunc(),
            Rounding::Up => float.ceil(),
            Rounding::Down => float.floor(),
        };
        rounded as i128
    } else {
        value.as_integer()
    };
    if saturate || is_float {
        let range = to.range();
        whole = whole.clamp(*range.start(), *range.end());
    }
    to.wrap(whole as u64)
}

/// OpenCL's `convert_T` for a floating-point type: the nearest value, or its neighbour if that is on the wrong side.
fn round_to_float(value: Value, to: Scalar, rounding: Rounding) -> u64 {
    let nearest = value.to(to);
    let is_negative = nearest.as_float().is_sign_negative();
    let rounds_up = match rounding {
        Rounding::Nearest => return nearest.bits,
        Rounding::Up => true,
        Rounding::Down => false,
        Rounding::Zero => is_negative,
    };
    let side = if value.scalar.is_float() {
        nearest.as_float().partial_cmp(&value.as_float())
    } else {
        (nearest.as_float() as i128).partial_cmp(&value.as_integer())
    };
    let wrong_side = if rounds_up {
        Ordering::Less
    } else {
        Ordering::Greater
    };
    if side != Some(wrong_side) {
        return nearest.bits;
    }
    // Neighbouring floats have neighbouring bits, and larger bits are further from zero.
    let moves_towards_zero = rounds_up == is_negative;
    if moves_towards_zero {
        nearest.bits - 1
    } else {
        nearest.bits + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODES: [Rounding; 4] = [
        Rounding::Nearest,
        Rounding::Zero,
        Rounding::Up,
        Rounding::Down,
    ];

    #[test]
    fn a_float_rounds_to_an_integer_in_each_mode() {
        let rounded = |number: f64| {
            let value = Value::float(Scalar::F32, number);
            MODES.map(|mode| round_to_integer(value, Scalar::I32, mode, false) as i32)
        };
        assert_eq!(rounded(2.5), [2, 2, 3, 2]);
        assert_eq!(rounded(-3.5), [-4, -3, -3, -4]);
        assert_eq!(rounded(1e20), [i32::MAX; 4]);
        assert_eq!(rounded(f64::NAN), [0; 4]);
    }

    #[test]
    fn an_integer_wraps_unless_it_saturates() {
        let value = Value::integer(Scalar::I32, 300);
        let narrowed = |saturate| round_to_integer(value, Scalar::U8, Rounding::Zero, saturate);
        assert_eq!(narrowed(false), 44);
        assert_eq!(narrowed(true), 255);
    }

    #[test]
    fn an_integer_between_two_floats_rounds_in_each_mode() {
        let rounded = |number: i128| {
            let value = Value::integer(Scalar::I32, number);
            MODES.map(|mode| f32::from_bits(round_to_float(value, Scalar::F32, mode) as u32) as i32)
        };
        let below = 16_777_218;
        let above = 16_777_220;
        assert_eq!(rounded(16_777_219), [above, below, above, below]);
        assert_eq!(rounded(-16_777_219), [-above, -below, -below, -above]);
        assert_eq!(rounded(3), [3; 4]);
    }
}
