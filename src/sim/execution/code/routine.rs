//! Compiles a computing instruction to a routine: one loop over a chunk's lanes, for just its type and operation.

use super::address::lane_pointers;
use super::semantics;
use crate::ir::{Address, Op, Reg};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{self, BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::sim::execution::simd::{Routine, vector_routine};
use crate::sim::state::registers::{LaneBits, chunk_lanes, each_lane, ones_if};

/// Gives `None` for an instruction that does more than compute. Without fast paths, lanes are taken one by one.
pub fn compile(op: &Op, uses_fast_paths: bool) -> Option<Routine> {
    let dst = semantics::computed_register(op)?;
    if uses_fast_paths && let Some(routine) = vectorise(op, dst) {
        return Some(routine);
    }
    Some(lane_by_lane(op.clone(), dst))
}

fn lane_by_lane(op: Op, dst: Reg) -> Routine {
    Box::new(move |chunk, mask| {
        for lane in chunk_lanes(mask) {
            let bits = semantics::compute(&op, chunk, lane);
            chunk.set(dst, lane, bits);
        }
    })
}

/// Gives `None` for an instruction that is too rare or too intricate to have a routine of its own.
fn vectorise(op: &Op, dst: Reg) -> Option<Routine> {
    let routine = match *op {
        Op::Lap { reset: true, .. } => map_one::<u32, u32>(dst, dst, |_| 0),
        Op::Lap { .. } => map_one::<u32, u32>(dst, dst, |count| count + 1),
        Op::Move { src, .. } if dst.is_wide() => map_one::<u64, u64>(dst, src, |bits| bits),
        Op::Move { src, .. } => map_one::<u32, u32>(dst, src, |bits| bits),
        Op::Unary { op, scalar, a, .. } => unary(op, scalar, dst, a),
        Op::Binary {
            op, scalar, a, b, ..
        } => binary(op, scalar, dst, a, b),
        Op::Compare {
            op, scalar, a, b, ..
        } => compare(op, scalar, dst, a, b),
        Op::Convert { from, to, a, .. } => convert(from, to, dst, a)?,
        Op::Select { test, yes, no, .. } if dst.is_wide() => select::<u64>(dst, test, yes, no),
        Op::Select { test, yes, no, .. } => select::<u32>(dst, test, yes, no),
        Op::Math {
            function,
            scalar: Scalar::F32,
            arguments,
            ..
        } => float_function(function, dst, arguments[0])?,
        Op::Address { ref address, .. } => take_address(dst, **address),
        _ => return None,
    };
    Some(routine)
}

/// Evaluates `$body` in a copy for each variant of an enum, in which `$constant` is that variant. The compiler can then
/// drop every branch on it from the routine's loop.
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

/// Does the same for the types that arithmetic is done in. `$bits` names what a register holds for one of them.
macro_rules! specialise_scalar {
    ($value:expr, $constant:ident, $bits:ident => $body:expr) => {
        specialise_scalar!($value, $constant, $bits => $body; U32 u32, F32 u32, I64 u64, U64 u64, F64 u64)
    };
    ($value:expr, $constant:ident, $bits:ident => $body:expr; $($variant:ident $width:ty),*) => {
        match $value {
            $(Scalar::$variant => {
                const $constant: Scalar = Scalar::$variant;
                type $bits = $width;
                $body
            })*
            // A narrower integer is kept extended to 32 bits, so it behaves as an `int` does.
            _ => {
                const $constant: Scalar = Scalar::I32;
                type $bits = u32;
                $body
            }
        }
    };
}

fn unary(op: UnaryOp, scalar: Scalar, dst: Reg, a: Reg) -> Routine {
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, UnaryOp { Negate Complement }, OP => {
            map_one::<Bits, Bits>(dst, a, |a| scalar::unary(OP, SCALAR, a))
        })
    })
}

fn binary(op: BinaryOp, scalar: Scalar, dst: Reg, a: Reg, b: Reg) -> Routine {
    if op.divides() && scalar == Scalar::I32 {
        return divide::<true>(op, dst, a, b);
    }
    if op.divides() && scalar == Scalar::U32 {
        return divide::<false>(op, dst, a, b);
    }
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, BinaryOp {
            Add Subtract Multiply Divide Remainder And Or Xor Min Max
            ShiftLeft ShiftRight ShiftLeftClamped ShiftRightClamped
        }, OP => {
            map_two::<Bits, Bits>(dst, a, b, |a, b| scalar::binary(OP, SCALAR, a, b))
        })
    })
}

/// There is no vector division of integers, but a double holds every 32-bit quotient closely enough.
fn divide<const SIGNED: bool>(op: BinaryOp, dst: Reg, a: Reg, b: Reg) -> Routine {
    /// Adding this to a whole number leaves that number in the low bits of the sum. A cast would not vectorise.
    const TO_LOW_BITS: f64 = (3u64 << 51) as f64;

    let to_double = |bits: u32| {
        if SIGNED {
            f64::from(bits.cast_signed())
        } else {
            f64::from(bits)
        }
    };
    map_two::<u32, u32>(
        dst,
        a,
        b,
        #[inline(always)]
        move |a, b| {
            let dividend = a as u32;
            let divisor = b as u32;
            let whole = (to_double(dividend) / to_double(divisor)).trunc();
            let quotient = (whole + TO_LOW_BITS).to_bits() as u32;
            let result = if divisor == 0 {
                u32::MAX
            } else if op == BinaryOp::Divide {
                quotient
            } else {
                dividend.wrapping_sub(quotient.wrapping_mul(divisor))
            };
            result.into()
        },
    )
}

fn compare(op: CompareOp, scalar: Scalar, dst: Reg, a: Reg, b: Reg) -> Routine {
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, CompareOp { Equal NotEqual Less LessOrEqual Greater GreaterOrEqual }, OP => {
            map_two::<Bits, u32>(dst, a, b, |a, b| scalar::compare(OP, SCALAR, a, b).into())
        })
    })
}

/// Gives `None` for a conversion to an integer that is narrower than its register.
fn convert(from: Scalar, to: Scalar, dst: Reg, a: Reg) -> Option<Routine> {
    if to == Scalar::Bool {
        return Some(specialise_scalar!(from, FROM, In => {
            map_one::<In, u32>(dst, a, |a| scalar::convert(FROM, Scalar::Bool, a))
        }));
    }
    if to.size() < Scalar::I32.size() {
        return None;
    }
    Some(specialise_scalar!(from, FROM, In => {
        specialise_scalar!(to, TO, Out => {
            map_one::<In, Out>(dst, a, |a| scalar::convert(FROM, TO, a))
        })
    }))
}

fn select<T: LaneBits>(dst: Reg, test: Reg, yes: Reg, no: Reg) -> Routine {
    vector_routine(
        #[inline(always)]
        move |chunk, mask| {
            let test = chunk.read::<u32>(test);
            let yes = chunk.read::<T>(yes);
            let no = chunk.read::<T>(no);
            let values = each_lane(|lane| T::blend(ones_if(test[lane] != 0), yes[lane], no[lane]));
            chunk.write(dst, mask, values);
        },
    )
}

/// Gives `None` for a function that the host has no vector instruction for.
fn float_function(function: &MathFunction, dst: Reg, a: Reg) -> Option<Routine> {
    match function.name {
        "sqrt" => Some(map_float(dst, a, f32::sqrt)),
        "rsqrt" => Some(map_float(dst, a, |x| (1.0 / f64::from(x).sqrt()) as f32)),
        _ => None,
    }
}

fn take_address(dst: Reg, address: Address) -> Routine {
    vector_routine(
        #[inline(always)]
        move |chunk, mask| chunk.write(dst, mask, lane_pointers(&address, chunk)),
    )
}

/// Applies `rule` to every lane, since that vectorises, and keeps the results of the active ones.
fn map_two<In: LaneBits, Out: LaneBits>(
    dst: Reg,
    a: Reg,
    b: Reg,
    rule: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
) -> Routine {
    vector_routine(
        #[inline(always)]
        move |chunk, mask| {
            let a = chunk.read::<In>(a);
            let b = chunk.read::<In>(b);
            let values = each_lane(|lane| Out::truncate(rule(a[lane].into(), b[lane].into())));
            chunk.write(dst, mask, values);
        },
    )
}

fn map_one<In: LaneBits, Out: LaneBits>(
    dst: Reg,
    a: Reg,
    rule: impl Fn(u64) -> u64 + Send + Sync + 'static,
) -> Routine {
    vector_routine(
        #[inline(always)]
        move |chunk, mask| {
            let a = chunk.read::<In>(a);
            let values = each_lane(|lane| Out::truncate(rule(a[lane].into())));
            chunk.write(dst, mask, values);
        },
    )
}

fn map_float(dst: Reg, a: Reg, rule: impl Fn(f32) -> f32 + Send + Sync + 'static) -> Routine {
    map_one::<u32, u32>(
        dst,
        a,
        #[inline(always)]
        move |bits| rule(f32::from_bits(bits as u32)).to_bits().into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Kernel;
    use crate::lang::scalar::Value;
    use crate::sim::state::registers::{CHUNK_LANES, ChunkMask, Registers, WHOLE_CHUNK};
    use crate::sim::testing::TestLaunch;

    /// Every operation that has a vector routine, in each type that arithmetic is done in.
    const EVERY_OPERATION: &str = "
        template <class T> __device__ void any(T a, T b, double* out) {
            *out = (a + b) + (a - b) + a * b + a / b + -a + min(a, b) + max(a, b);
            *out = (a == b) + (a != b) + (a < b) + (a <= b) + (a > b) + (a >= b) + (bool)a;
            *out = (int)a + (unsigned)a + (long)a + (unsigned long)a + (float)a + (double)a;
            *out = a < b ? a : b;
        }
        template <class T> __device__ void whole(T a, T b, double* out) {
            any(a, b, out);
            *out = a % b + (a & b) + (a | b) + (a ^ b) + ~a + (a << b) + (a >> b);
            double* next = out + a;
            *next = 0;
        }
        __global__ void k(int* in, double* out) {
            whole<int>(in[0], in[1], out);
            whole<unsigned>(in[0], in[1], out);
            whole<long>(in[0], in[1], out);
            whole<unsigned long>(in[0], in[1], out);
            any<float>(in[0], in[1], out);
            any<double>(in[0], in[1], out);
            *out = sqrtf(in[0]) + rsqrtf(in[0]);
        }";

    /// Bits that are edge values as integers or as floats, of either width.
    const EDGES: [u64; 16] = [
        0,
        1,
        7,
        31,
        32,
        64,
        0x7FFF_FFFF,
        0x8000_0000,
        0xFFFF_FFF9,
        u64::MAX,
        i64::MIN as u64,
        (-2.5f32).to_bits() as u64,
        3e9f32.to_bits() as u64,
        f32::INFINITY.to_bits() as u64,
        (-2.5f64).to_bits(),
        1e19f64.to_bits(),
    ];

    /// Over the rounds, the first two operands of `op` go through every pair of edge values.
    fn operands(kernel: &Kernel, op: &Op, round: usize) -> Registers {
        let mut registers = Registers::new(kernel, CHUNK_LANES);
        for (position, reg) in op.reads().into_iter().enumerate() {
            for lane in 0..CHUNK_LANES {
                let pair = round * CHUNK_LANES + lane;
                let edge = pair / EDGES.len().pow(position as u32 % 2);
                registers.set(reg, lane, EDGES[edge % EDGES.len()]);
            }
        }
        registers
    }

    /// Which NaN an operation gives is left open, so all count as one.
    fn canonical(op: &Op, bits: u64) -> Option<u64> {
        let scalar = match *op {
            Op::Binary { scalar, .. } | Op::Math { scalar, .. } => scalar,
            Op::Convert { to, .. } => to,
            _ => return Some(bits),
        };
        let is_nan = Value { scalar, bits }.as_float().is_nan();
        (!is_nan).then_some(bits)
    }

    #[test]
    fn vector_routines_give_what_each_lane_would() {
        const SOME_LANES: ChunkMask = 0xA5A5_0FF1;
        let launch = TestLaunch::cuda(EVERY_OPERATION).zeros(2).zeros(2);
        let kernel = launch.context().kernel;
        let mut compared = 0;
        for op in &kernel.ops {
            let Some(dst) = semantics::computed_register(op) else {
                continue;
            };
            let Some(vectorised) = vectorise(op, dst) else {
                continue;
            };
            let reference = lane_by_lane(op.clone(), dst);
            let rounds = EDGES.len().pow(2) / CHUNK_LANES;
            for round in 0..=rounds {
                let mask = if round < rounds {
                    WHOLE_CHUNK
                } else {
                    SOME_LANES
                };
                let result = |routine: &Routine| {
                    let mut registers = operands(&kernel, op, round);
                    routine(registers.first_chunk(), mask);
                    each_lane(|lane| canonical(op, registers.get(dst, lane)))
                };
                assert_eq!(result(&vectorised), result(&reference), "{op:?}");
            }
            compared += 1;
        }
        assert!(compared > 200, "only {compared} routines were compared");
    }
}
