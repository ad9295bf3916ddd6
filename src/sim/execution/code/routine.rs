//! The instructions that only compute. Each is one loop over a bank's lanes, specialised for its type and operation.

use crate::ir::{Address, Op, Reg};
use crate::lang::builtins::Rounding;
use crate::lang::scalar::{self, BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use crate::sim::execution::simd::{Routine, routine};
use crate::sim::state::registers::{BANK_LANES, Bank, Word, each_lane};
use crate::trace::lanes;

/// Runs `$body` with `$constant` known at compile time to be `$value`.
macro_rules! specialise {
    ($value:expr, $type:ident { $($variant:ident)* }, $constant:ident => $body:expr) => {
        match $value {
            $($type::$variant => {
                const $constant: $type = $type::$variant;
                $body
            })*
        }
    };
}

/// The same for the types that arithmetic is done in, with `$word` the width of their registers.
macro_rules! for_scalar {
    ($value:expr, $constant:ident, $word:ident => $body:expr) => {
        for_scalar!($value, $constant, $word => $body; U32 u32, F32 u32, I64 u64, U64 u64, F64 u64)
    };
    ($value:expr, $constant:ident, $word:ident => $body:expr; $($variant:ident $width:ty),*) => {
        match $value {
            $(Scalar::$variant => {
                const $constant: Scalar = Scalar::$variant;
                type $word = $width;
                $body
            })*
            _ => {
                const $constant: Scalar = Scalar::I32;
                type $word = u32;
                $body
            }
        }
    };
}

fn map<In: Word, Out: Word>(
    dst: Reg,
    a: Reg,
    b: Reg,
    rule: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
) -> Routine {
    routine(
        #[inline(always)]
        move |bank, mask| {
            let (a, b) = (In::row(bank, a), In::row(bank, b));
            let values = each_lane(|lane| Out::cut(rule(a[lane].into(), b[lane].into())));
            bank.write(dst, mask, values);
        },
    )
}

fn map_float(dst: Reg, a: Reg, rule: impl Fn(f32) -> f32 + Send + Sync + 'static) -> Routine {
    map::<u32, u32>(
        dst,
        a,
        a,
        #[inline(always)]
        move |a, _| rule(f32::from_bits(a as u32)).to_bits().into(),
    )
}

fn select<T: Word>(dst: Reg, test: Reg, yes: Reg, no: Reg) -> Routine {
    routine(
        #[inline(always)]
        move |bank, mask| {
            let (test, yes, no) = (u32::row(bank, test), T::row(bank, yes), T::row(bank, no));
            let values = each_lane(|lane| {
                T::blend(
                    u32::from(test[lane] != 0).wrapping_neg(),
                    yes[lane],
                    no[lane],
                )
            });
            bank.write(dst, mask, values);
        },
    )
}

/// There is no vector division of integers, but a double holds every 32-bit quotient closely enough.
fn divide<const SIGNED: bool>(op: BinaryOp, dst: Reg, a: Reg, b: Reg) -> Routine {
    // Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    map::<u32, u32>(
        dst,
        a,
        b,
        #[inline(always)]
        move |a, b| {
            let (a, b) = (a as u32, b as u32);
            let real = |x: u32| {
                if SIGNED {
                    f64::from(x as i32)
                } else {
                    f64::from(x)
                }
            };
            let quotient = ((real(a) / real(b)).trunc() + ROUNDER).to_bits() as u32;
            u64::from(if b == 0 {
                u32::MAX
            } else if op == BinaryOp::Divide {
                quotient
            } else {
                a.wrapping_sub(quotient.wrapping_mul(b))
            })
        },
    )
}

/// `None` for an instruction that does more than compute. With `plain`, lanes are taken one by one.
pub fn compile(op: &Op, plain: bool) -> Option<Routine> {
    let by_lane = || -> Routine {
        let op = op.clone();
        Box::new(move |bank, mask| {
            lanes(mask.into()).for_each(|lane| compute_lane(&op, bank, lane))
        })
    };
    Some(match *op {
        Op::Query { .. } | Op::Load(_) => return None,
        Op::Lap { counter, reset } => {
            map::<u32, u32>(
                counter,
                counter,
                counter,
                move |laps, _| if reset { 0 } else { laps + 1 },
            )
        }
        _ if op.clone().result_mut().is_none() => return None,
        _ if plain => by_lane(),
        Op::Move { dst, src } if dst.is_wide() => map::<u64, u64>(dst, src, src, |a, _| a),
        Op::Move { dst, src } => map::<u32, u32>(dst, src, src, |a, _| a),
        Op::Unary { op, scalar, dst, a } => {
            for_scalar!(scalar, T, W => specialise!(op, UnaryOp { Negate Complement }, OP => map::<W, W>(dst, a, a, |a, _| scalar::unary(OP, T, a))))
        }
        Op::Binary {
            op,
            scalar: Scalar::I32,
            dst,
            a,
            b,
        } if op.divides() => divide::<true>(op, dst, a, b),
        Op::Binary {
            op,
            scalar: Scalar::U32,
            dst,
            a,
            b,
        } if op.divides() => divide::<false>(op, dst, a, b),
        Op::Binary {
            op,
            scalar,
            dst,
            a,
            b,
        } => for_scalar!(scalar, T, W => specialise!(op, BinaryOp {
                Add Subtract Multiply Divide Remainder And Or Xor ShiftLeft ShiftRight ShiftLeftClamped ShiftRightClamped Min Max
            }, OP => map::<W, W>(dst, a, b, |a, b| scalar::binary(OP, T, a, b)))),
        Op::Compare {
            op,
            scalar,
            dst,
            a,
            b,
        } => for_scalar!(scalar, T, W => specialise!(op, CompareOp {
                Equal NotEqual Less LessOrEqual Greater GreaterOrEqual
            }, OP => map::<W, u32>(dst, a, b, |a, b| scalar::compare(OP, T, a, b).into()))),
        Op::Convert {
            from,
            to: Scalar::Bool,
            dst,
            a,
        } => {
            for_scalar!(from, FROM, In => map::<In, u32>(dst, a, a, |a, _| scalar::convert(FROM, Scalar::Bool, a)))
        }
        Op::Convert { from, to, dst, a } if to.size() >= 4 => {
            for_scalar!(from, FROM, In => for_scalar!(to, TO, Out => map::<In, Out>(dst, a, a, |a, _| scalar::convert(FROM, TO, a))))
        }
        Op::Select { dst, test, yes, no } if dst.is_wide() => select::<u64>(dst, test, yes, no),
        Op::Select { dst, test, yes, no } => select::<u32>(dst, test, yes, no),
        Op::Math {
            function,
            scalar: Scalar::F32,
            dst,
            arguments: [a, ..],
        } if function.name == "sqrt" => map_float(dst, a, f32::sqrt),
        Op::Math {
            function,
            scalar: Scalar::F32,
            dst,
            arguments: [a, ..],
        } if function.name == "rsqrt" => map_float(dst, a, |x| (1.0 / f64::from(x).sqrt()) as f32),
        Op::Address { dst, ref address } => {
            let address = **address;
            routine(
                #[inline(always)]
                move |bank, mask| bank.write(dst, mask, pointers(&address, bank)),
            )
        }
        _ => by_lane(),
    })
}

/// What each instruction means. The routines above are only faster.
fn compute_lane(op: &Op, bank: &mut Bank, lane: usize) {
    let get = |reg: Reg| bank.get(reg, lane);
    let (dst, bits) = match *op {
        Op::Move { dst, src } => (dst, get(src)),
        Op::Unary { op, scalar, dst, a } => (dst, scalar::unary(op, scalar, get(a))),
        Op::Binary {
            op,
            scalar,
            dst,
            a,
            b,
        } => (dst, scalar::binary(op, scalar, get(a), get(b))),
        Op::Compare {
            op,
            scalar,
            dst,
            a,
            b,
        } => (dst, scalar::compare(op, scalar, get(a), get(b)).into()),
        Op::Select { dst, test, yes, no } => (dst, get(if get(test) != 0 { yes } else { no })),
        Op::Address { dst, ref address } => (dst, pointers(address, bank)[lane]),
        Op::Convert { from, to, dst, a } => (dst, scalar::convert(from, to, get(a))),
        Op::Round {
            from,
            to,
            saturate,
            rounding,
            dst,
            a,
        } => (
            dst,
            round(
                Value {
                    scalar: from,
                    bits: get(a),
                },
                to,
                saturate,
                rounding,
            ),
        ),
        Op::Math {
            function,
            scalar,
            dst,
            arguments,
        } => (dst, function.apply(scalar, arguments.map(get))),
        _ => return,
    };
    bank.set(dst, lane, bits);
}

#[inline(always)]
pub fn pointers(address: &Address, bank: &Bank) -> [u64; BANK_LANES] {
    let base = u64::row(bank, address.base);
    let at = |lane: usize, index: i64| {
        base[lane].wrapping_add(
            index
                .wrapping_mul(address.scale)
                .wrapping_add(address.offset) as u64,
        )
    };
    match address.index {
        None => each_lane(|lane| at(lane, 0)),
        Some((index, _)) if index.is_wide() => {
            each_lane(|lane| at(lane, u64::row(bank, index)[lane] as i64))
        }
        Some((index, Scalar::U32)) => {
            each_lane(|lane| at(lane, u32::row(bank, index)[lane].into()))
        }
        Some((index, _)) => each_lane(|lane| at(lane, (u32::row(bank, index)[lane] as i32).into())),
    }
}

/// OpenCL's `convert_T` with a rounding mode or saturation.
fn round(value: Value, to: Scalar, saturate: bool, rounding: Rounding) -> u64 {
    if !to.is_float() {
        let exact = match rounding {
            _ if !value.scalar.is_float() => value.as_integer(),
            Rounding::Nearest => value.as_float().round_ties_even() as i128,
            Rounding::Zero => value.as_float() as i128,
            Rounding::Up => value.as_float().ceil() as i128,
            Rounding::Down => value.as_float().floor() as i128,
        };
        let range = to.range();
        return to.wrap(if saturate || value.scalar.is_float() {
            exact.clamp(*range.start(), *range.end())
        } else {
            exact
        } as u64);
    }
    let nearest = value.to(to);
    let order = match value.scalar.is_float() {
        true => nearest.as_float().partial_cmp(&value.as_float()),
        false => (nearest.as_float() as i128).partial_cmp(&value.as_integer()),
    };
    let is_negative = nearest.as_float().is_sign_negative();
    let wants_up = rounding == Rounding::Up || rounding == Rounding::Zero && is_negative;
    // Neighbouring floats have neighbouring bits, and larger bits are further from zero.
    match order {
        Some(order)
            if rounding != Rounding::Nearest && order.is_ne() && order.is_lt() == wants_up =>
        {
            if wants_up == is_negative {
                nearest.bits - 1
            } else {
                nearest.bits + 1
            }
        }
        _ => nearest.bits,
    }
}
