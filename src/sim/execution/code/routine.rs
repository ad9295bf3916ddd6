//! Compiles a computing instruction to a routine: one loop over lanes, for just its type and operation.
//!
//! This file chooses the rule for one lane. A [`RoutineMaker`] applies it to a warp's registers or to a block's.

use super::semantics;
use crate::ir::{Address, Op, Reg};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{self, BinaryOp, CompareOp, Scalar, UnaryOp};
use crate::sim::execution::simd::{Routine, vector_routine};
use crate::sim::state::registers::{ChunkMask, LaneBits, RegisterChunk, chunk_lanes, each_lane};

/// Makes routines for one layout of registers.
///
/// A `map` applies its rule to every lane, since that vectorises, and keeps the results of the active ones. Its type
/// parameters say how wide each operand is, and then the result.
pub trait RoutineMaker {
    type Routine;

    fn map_one<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        a: Reg,
        rule: impl Fn(u64) -> u64 + Send + Sync + 'static,
    ) -> Self::Routine;

    fn map_two<A: LaneBits, B: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        operands: [Reg; 2],
        rule: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Self::Routine;

    /// The last two operands are as wide as the result.
    fn map_three<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        operands: [Reg; 3],
        rule: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Self::Routine;

    /// Takes the active lanes one by one through [`semantics::compute`].
    fn lane_by_lane(&self, op: Op, dst: Reg) -> Self::Routine;
}

/// Makes routines for one chunk of a warp.
pub struct ForChunk;

pub type ChunkRoutine = Routine<RegisterChunk, ChunkMask>;

impl RoutineMaker for ForChunk {
    type Routine = ChunkRoutine;

    fn map_one<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        a: Reg,
        rule: impl Fn(u64) -> u64 + Send + Sync + 'static,
    ) -> ChunkRoutine {
        vector_routine(
            #[inline(always)]
            move |chunk: &mut RegisterChunk, &mask| {
                let a = chunk.read::<A>(a);
                let values = each_lane(|lane| Out::truncate(rule(a[lane].into())));
                chunk.write(dst, mask, values);
            },
        )
    }

    fn map_two<A: LaneBits, B: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        [a, b]: [Reg; 2],
        rule: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
    ) -> ChunkRoutine {
        vector_routine(
            #[inline(always)]
            move |chunk: &mut RegisterChunk, &mask| {
                let a = chunk.read::<A>(a);
                let b = chunk.read::<B>(b);
                let values = each_lane(|lane| Out::truncate(rule(a[lane].into(), b[lane].into())));
                chunk.write(dst, mask, values);
            },
        )
    }

    fn map_three<A: LaneBits, Out: LaneBits>(
        &self,
        dst: Reg,
        [a, b, c]: [Reg; 3],
        rule: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> ChunkRoutine {
        vector_routine(
            #[inline(always)]
            move |chunk: &mut RegisterChunk, &mask| {
                let a = chunk.read::<A>(a);
                let b = chunk.read::<Out>(b);
                let c = chunk.read::<Out>(c);
                let values = each_lane(|lane| {
                    Out::truncate(rule(a[lane].into(), b[lane].into(), c[lane].into()))
                });
                chunk.write(dst, mask, values);
            },
        )
    }

    fn lane_by_lane(&self, op: Op, dst: Reg) -> ChunkRoutine {
        Box::new(move |chunk, &mask| {
            for lane in chunk_lanes(mask) {
                let bits = semantics::compute(&op, |reg| chunk.get(reg, lane));
                chunk.set(dst, lane, bits);
            }
        })
    }
}

/// Gives `None` for an instruction that does more than compute. Without fast paths, lanes are taken one by one.
pub fn compile<M: RoutineMaker>(maker: &M, op: &Op, uses_fast_paths: bool) -> Option<M::Routine> {
    let dst = semantics::computed_register(op)?;
    if uses_fast_paths && let Some(routine) = vectorise(maker, op, dst) {
        return Some(routine);
    }
    Some(maker.lane_by_lane(op.clone(), dst))
}

/// Gives `None` for an instruction that is too rare or too intricate to have a routine of its own.
fn vectorise<M: RoutineMaker>(maker: &M, op: &Op, dst: Reg) -> Option<M::Routine> {
    let choose = |test, yes, no| if test != 0 { yes } else { no };
    let routine = match *op {
        Op::Lap { reset: true, .. } => maker.map_one::<u32, u32>(dst, dst, |_| 0),
        Op::Lap { .. } => maker.map_one::<u32, u32>(dst, dst, |count| count + 1),
        Op::Move { src, .. } if dst.is_wide() => maker.map_one::<u64, u64>(dst, src, |bits| bits),
        Op::Move { src, .. } => maker.map_one::<u32, u32>(dst, src, |bits| bits),
        Op::Unary { op, scalar, a, .. } => unary(maker, op, scalar, dst, a),
        Op::Binary {
            op, scalar, a, b, ..
        } => binary(maker, op, scalar, dst, [a, b]),
        Op::Compare {
            op, scalar, a, b, ..
        } => compare(maker, op, scalar, dst, [a, b]),
        Op::Convert { from, to, a, .. } => convert(maker, from, to, dst, a),
        Op::Select { test, yes, no, .. } if dst.is_wide() => {
            maker.map_three::<u32, u64>(dst, [test, yes, no], choose)
        }
        Op::Select { test, yes, no, .. } => {
            maker.map_three::<u32, u32>(dst, [test, yes, no], choose)
        }
        Op::Math {
            function,
            scalar,
            arguments,
            ..
        } => math(maker, function, scalar, dst, arguments)?,
        Op::Address { ref address, .. } => take_address(maker, dst, **address),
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

fn unary<M: RoutineMaker>(maker: &M, op: UnaryOp, scalar: Scalar, dst: Reg, a: Reg) -> M::Routine {
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, UnaryOp { Negate Complement }, OP => {
            maker.map_one::<Bits, Bits>(dst, a, |a| scalar::unary(OP, SCALAR, a))
        })
    })
}

fn binary<M: RoutineMaker>(
    maker: &M,
    op: BinaryOp,
    scalar: Scalar,
    dst: Reg,
    operands: [Reg; 2],
) -> M::Routine {
    if op.divides() && scalar == Scalar::I32 {
        return divide::<M, true>(maker, op, dst, operands);
    }
    if op.divides() && scalar == Scalar::U32 {
        return divide::<M, false>(maker, op, dst, operands);
    }
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, BinaryOp {
            Add Subtract Multiply Divide Remainder And Or Xor Min Max
            ShiftLeft ShiftRight ShiftLeftClamped ShiftRightClamped
        }, OP => {
            maker.map_two::<Bits, Bits, Bits>(dst, operands, |a, b| scalar::binary(OP, SCALAR, a, b))
        })
    })
}

/// There is no vector division of integers, but a double holds every 32-bit quotient closely enough.
fn divide<M: RoutineMaker, const SIGNED: bool>(
    maker: &M,
    op: BinaryOp,
    dst: Reg,
    operands: [Reg; 2],
) -> M::Routine {
    /// Adding this to a whole number leaves that number in the low bits of the sum. A cast would not vectorise.
    const TO_LOW_BITS: f64 = (3u64 << 51) as f64;

    let to_double = |bits: u32| {
        if SIGNED {
            f64::from(bits.cast_signed())
        } else {
            f64::from(bits)
        }
    };
    maker.map_two::<u32, u32, u32>(
        dst,
        operands,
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

fn compare<M: RoutineMaker>(
    maker: &M,
    op: CompareOp,
    scalar: Scalar,
    dst: Reg,
    operands: [Reg; 2],
) -> M::Routine {
    specialise_scalar!(scalar, SCALAR, Bits => {
        specialise!(op, CompareOp { Equal NotEqual Less LessOrEqual Greater GreaterOrEqual }, OP => {
            maker.map_two::<Bits, Bits, u32>(dst, operands, |a, b| scalar::compare(OP, SCALAR, a, b).into())
        })
    })
}

fn convert<M: RoutineMaker>(maker: &M, from: Scalar, to: Scalar, dst: Reg, a: Reg) -> M::Routine {
    if to == Scalar::Bool {
        return specialise_scalar!(from, FROM, In => {
            maker.map_one::<In, u32>(dst, a, |a| scalar::convert(FROM, Scalar::Bool, a))
        });
    }
    if to.size() < Scalar::I32.size() {
        // The value becomes an `int`, whose high bits are shifted out and then filled with zeros or the sign.
        let spare_bits = Scalar::I32.width() - to.width();
        let kept_bits = if to.is_signed() {
            u32::MAX
        } else {
            u32::MAX >> spare_bits
        };
        return specialise_scalar!(from, FROM, In => {
            maker.map_one::<In, u32>(dst, a, move |a| {
                let whole = scalar::convert(FROM, Scalar::I32, a) as i32;
                u64::from((whole << spare_bits >> spare_bits) as u32 & kept_bits)
            })
        });
    }
    specialise_scalar!(from, FROM, In => {
        specialise_scalar!(to, TO, Out => {
            maker.map_one::<In, Out>(dst, a, |a| scalar::convert(FROM, TO, a))
        })
    })
}

/// Gives `None` for a function that the host has no vector instruction for.
fn math<M: RoutineMaker>(
    maker: &M,
    function: &MathFunction,
    scalar: Scalar,
    dst: Reg,
    arguments: [Reg; 3],
) -> Option<M::Routine> {
    let [a, ..] = arguments;
    macro_rules! float_function {
        ($float:ty, $bits:ty) => {{
            let number = |bits: u64| <$float>::from_bits(bits as $bits);
            let bits = |number: $float| -> u64 { number.to_bits().into() };
            macro_rules! of_one {
                ($rule:expr) => {
                    maker.map_one::<$bits, $bits>(dst, a, move |x| bits($rule(number(x))))
                };
            }
            match function.name {
                "sqrt" => of_one!(<$float>::sqrt),
                "rsqrt" => of_one!(|x| (1.0 / f64::from(x).sqrt()) as $float),
                "fabs" => of_one!(<$float>::abs),
                "floor" => of_one!(<$float>::floor),
                "ceil" => of_one!(<$float>::ceil),
                "trunc" => of_one!(<$float>::trunc),
                "rint" => of_one!(<$float>::round_ties_even),
                "fma" | "mad" => maker.map_three::<$bits, $bits>(dst, arguments, move |x, y, z| {
                    bits(number(x).mul_add(number(y), number(z)))
                }),
                _ => return None,
            }
        }};
    }
    Some(match (function.name, scalar) {
        ("abs", Scalar::I32) => {
            maker.map_one::<u32, u32>(dst, a, |x| (x as i32).unsigned_abs().into())
        }
        (_, Scalar::F32) => float_function!(f32, u32),
        (_, Scalar::F64) => float_function!(f64, u64),
        _ => return None,
    })
}

fn take_address<M: RoutineMaker>(maker: &M, dst: Reg, address: Address) -> M::Routine {
    let pointer = move |base, index| semantics::element_pointer(&address, base, index);
    let Some((index, scalar)) = address.index else {
        return maker.map_one::<u64, u64>(dst, address.base, move |base| pointer(base, 0));
    };
    let operands = [address.base, index];
    match scalar {
        _ if index.is_wide() => maker.map_two::<u64, u64, u64>(dst, operands, pointer),
        Scalar::U32 => maker.map_two::<u64, u32, u64>(dst, operands, pointer),
        _ => maker.map_two::<u64, u32, u64>(dst, operands, move |base, index| {
            pointer(base, index as i32 as u64)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Kernel;
    use crate::lang::scalar::Value;
    use crate::sim::state::registers::{CHUNK_LANES, Registers, WHOLE_CHUNK};
    use crate::sim::testing::TestLaunch;

    /// Every operation that has a vector routine, in each type that arithmetic is done in.
    const EVERY_OPERATION: &str = "
        template <class T> __device__ void any(T a, T b, double* out) {
            *out = (a + b) + (a - b) + a * b + a / b + -a + min(a, b) + max(a, b);
            *out = (a == b) + (a != b) + (a < b) + (a <= b) + (a > b) + (a >= b) + (bool)a;
            *out = (int)a + (unsigned)a + (long)a + (unsigned long)a + (float)a + (double)a;
            *out = a < b ? a : b;
            *out = (char)a + (unsigned char)a + (short)a + (unsigned short)a;
        }
        template <class T> __device__ void whole(T a, T b, double* out) {
            any(a, b, out);
            *out = a % b + (a & b) + (a | b) + (a ^ b) + ~a + (a << b) + (a >> b);
            double* next = out + a;
            *next = 0;
        }
        template <class T> __device__ void real(T a, T b, double* out) {
            *out = sqrt(a) + rsqrt(a) + fabs(a) + floor(a) + ceil(a) + trunc(a) + rint(a);
            *out = fmin(a, b) + fmax(a, b) + fma(a, b, a);
        }
        __global__ void k(int* in, double* out) {
            whole<int>(in[0], in[1], out);
            whole<unsigned>(in[0], in[1], out);
            whole<long>(in[0], in[1], out);
            whole<unsigned long>(in[0], in[1], out);
            any<float>(in[0], in[1], out);
            any<double>(in[0], in[1], out);
            real<float>(in[0], in[1], out);
            real<double>(in[0], in[1], out);
            *out = abs(in[0]);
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
            let Some(vectorised) = vectorise(&ForChunk, op, dst) else {
                continue;
            };
            let reference = ForChunk.lane_by_lane(op.clone(), dst);
            let rounds = EDGES.len().pow(2) / CHUNK_LANES;
            for round in 0..=rounds {
                let mask = if round < rounds {
                    WHOLE_CHUNK
                } else {
                    SOME_LANES
                };
                let result = |routine: &ChunkRoutine| {
                    let mut registers = operands(&kernel, op, round);
                    routine(registers.first_chunk(), &mask);
                    each_lane(|lane| canonical(op, registers.get(dst, lane)))
                };
                assert_eq!(result(&vectorised), result(&reference), "{op:?}");
            }
            compared += 1;
        }
        assert!(compared > 200, "only {compared} routines were compared");
    }
}
