//! What each operation takes on an NVIDIA GPU: its instructions by pipe, and the cycles until its result.
//!
//! The sequences were counted with Nsight Compute, on an H100, in loops that do nothing else.

use std::ops::{AddAssign, Mul};

use crate::lang::scalar::Scalar;

/// Numbers of warp instructions, by the pipe that runs them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mix {
    pub float: f64,
    /// Logic, shifts and comparisons.
    pub integer: f64,
    pub double: f64,
    /// Reciprocals, roots and conversions.
    pub special: f64,
    /// These pass through the same path as loads and stores.
    pub shuffles: f64,
    /// Those that only need to be issued: branches, accesses, and sums, which either of two pipes can do.
    pub other: f64,
    /// The floating-point operations that they do for each active lane.
    pub flops: f64,
}

impl Mix {
    pub fn issued(&self) -> f64 {
        self.float + self.integer + self.double + self.special + self.shuffles + self.other
    }
}

impl AddAssign for Mix {
    fn add_assign(&mut self, more: Mix) {
        self.float += more.float;
        self.integer += more.integer;
        self.double += more.double;
        self.special += more.special;
        self.shuffles += more.shuffles;
        self.other += more.other;
        self.flops += more.flops;
    }
}

impl Mul<f64> for Mix {
    type Output = Mix;

    fn mul(self, times: f64) -> Mix {
        Mix {
            float: self.float * times,
            integer: self.integer * times,
            double: self.double * times,
            special: self.special * times,
            shuffles: self.shuffles * times,
            other: self.other * times,
            flops: self.flops * times,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Price {
    pub mix: Mix,
    pub latency: f32,
}

/// `counts` are of float, integer, double, special and other instructions.
const fn price(counts: [u8; 5], latency: u16) -> Price {
    let [float, integer, double, special, other] = counts;
    Price {
        mix: Mix {
            float: float as f64,
            integer: integer as f64,
            double: double as f64,
            special: special as f64,
            shuffles: 0.0,
            other: other as f64,
            flops: 0.0,
        },
        latency: latency as f32,
    }
}

impl Price {
    pub const fn with_flops(mut self, flops: f64) -> Price {
        self.mix.flops = flops;
        self
    }
}

pub const FREE: Price = price([0, 0, 0, 0, 0], 0);
pub const FLOAT: Price = price([1, 0, 0, 0, 0], 4);
pub const DOUBLE: Price = price([0, 0, 1, 0, 0], 8);
pub const INTEGER: Price = price([0, 1, 0, 0, 0], 5);
/// An operation on 64 bits takes one instruction for each half.
pub const WIDE_INTEGER: Price = price([0, 2, 0, 0, 0], 8);
pub const SUM: Price = price([0, 0, 0, 0, 1], 5);
pub const WIDE_PRODUCT: Price = price([0, 0, 0, 0, 3], 10);
pub const SPECIAL: Price = price([0, 0, 0, 1, 0], 20);
/// Reading an argument or a special register.
pub const PARAMETER: Price = price([0, 0, 0, 0, 1], 20);
/// Every kernel starts by setting up its stack pointer and its view of global memory.
pub const PROLOGUE: Price = price([0, 0, 0, 0, 2], 0);
pub const ACCESS: Price = price([0, 0, 0, 0, 1], 0);
/// A vote, a reduction and the choice of the lane that does the atomic.
pub const AGGREGATED_ATOMIC: Price = price([0, 2, 0, 0, 6], 40);
/// The wait for its condition comes on top.
pub const BRANCH: Price = price([0, 0, 0, 0, 1], 8);
/// A branch that may split the warp, with the two instructions that bring it together again.
pub const SPLITTING_BRANCH: Price = price([0, 0, 0, 0, 3], 8);
pub const SWITCH: Price = price([0, 2, 0, 0, 4], 24);
/// Before a loop that is unrolled in part: counting its iterations, and the branches round its remainder.
pub const UNROLLING: Price = price([0, 4, 0, 0, 6], 0);
pub const FENCE: Price = price([0, 0, 0, 0, 2], 200);
pub const PRINT: Price = price([0, 50, 0, 0, 150], 2000);
pub const VOTE: Price = price([0, 1, 0, 0, 0], 12);
pub const SHUFFLE: Price = {
    let mut shuffle = price([0, 0, 0, 0, 0], 25);
    shuffle.mix.shuffles = 1.0;
    shuffle
};

/// Integers are divided by way of a float's reciprocal, which depends on the divisor alone.
pub const RECIPROCAL: Price = price([0, 2, 0, 3, 5], 80);
pub const QUOTIENT: Price = price([0, 5, 0, 0, 5], 45);
pub const WIDE_QUOTIENT: Price = price([0, 9, 0, 3, 14], 140);
pub const QUOTIENT_BY_CONSTANT: Price = price([0, 2, 0, 0, 1], 15);
pub const FLOAT_QUOTIENT: Price = price([5, 0, 0, 2, 4], 62).with_flops(1.0);
pub const FLOAT_QUOTIENT_BY_CONSTANT: Price = price([6, 0, 0, 1, 3], 55).with_flops(1.0);
pub const FAST_QUOTIENT: Price = price([1, 0, 0, 1, 0], 24).with_flops(1.0);
pub const DOUBLE_QUOTIENT: Price = price([3, 2, 8, 1, 5], 130).with_flops(1.0);

/// One addition, multiplication or comparison of floats.
pub fn floating(scalar: Scalar) -> Price {
    if scalar == Scalar::F64 { DOUBLE } else { FLOAT }
}

pub fn integer(scalar: Scalar) -> Price {
    if scalar.size() == 8 {
        WIDE_INTEGER
    } else {
        INTEGER
    }
}

/// The price of a math function by its name in OpenCL. `is_fast` is for `__expf`, `native_exp` and their like.
pub fn math(name: &str, scalar: Scalar, is_fast: bool) -> Price {
    if !scalar.is_float() {
        return match name {
            "clz" | "ctz" | "popcount" => SPECIAL,
            _ => integer(scalar),
        };
    }
    let sequence = match name {
        "fabs" => return FREE,
        "fma" | "mad" => return floating(scalar).with_flops(2.0),
        "min" | "max" | "fmin" | "fmax" | "copysign" | "isnan" | "isinf" | "isfinite"
        | "signbit" | "step" | "sign" => return integer(scalar),
        "clamp" => return WIDE_INTEGER,
        "floor" | "ceil" | "trunc" | "rint" => return SPECIAL,
        "round" => return price([1, 1, 0, 1, 0], 30),
        "mix" | "degrees" | "radians" | "fdim" => return floating(scalar).with_flops(2.0),
        _ if scalar == Scalar::F64 => double_function(name),
        "pow" | "powr" | "tan" if is_fast => price([1, 0, 0, 2, 0], 44),
        _ if is_fast => price([1, 0, 0, 1, 0], 24),
        _ => float_function(name),
    };
    // A profiler counts the operations inside the function, most of which are fused.
    sequence.with_flops(1.5 * (sequence.mix.float + sequence.mix.double).max(1.0))
}

fn float_function(name: &str) -> Price {
    match name {
        "rsqrt" | "exp2" => SPECIAL,
        "sqrt" => price([4, 2, 0, 1, 3], 65),
        "exp" | "exp10" => price([7, 1, 0, 1, 0], 52),
        "sin" | "cos" | "sinpi" | "cospi" => price([14, 7, 0, 1, 2], 100),
        "tan" | "tanpi" => price([14, 5, 0, 2, 2], 110),
        "log" | "log2" | "log10" | "log1p" => price([15, 10, 0, 0, 0], 92),
        "pow" | "powr" | "pown" | "rootn" => price([39, 22, 0, 3, 8], 255),
        "tanh" | "cbrt" => price([9, 4, 0, 2, 0], 68),
        "atan" => price([12, 5, 0, 1, 0], 85),
        "atan2" | "atan2pi" => price([18, 12, 0, 2, 3], 135),
        "fmod" | "remainder" => price([6, 7, 0, 2, 7], 165),
        "lgamma" | "tgamma" | "erfc" => price([30, 12, 0, 2, 4], 180),
        _ => price([14, 9, 0, 1, 0], 100),
    }
}

fn double_function(name: &str) -> Price {
    match name {
        "rsqrt" => price([3, 2, 5, 1, 6], 76),
        "sqrt" => price([4, 3, 8, 1, 5], 100),
        "exp" | "exp2" | "exp10" => price([3, 1, 15, 0, 9], 152),
        "sin" | "cos" | "sinpi" | "cospi" => price([6, 4, 16, 2, 16], 232),
        "log" | "log2" | "log10" | "log1p" => price([14, 14, 30, 1, 24], 292),
        "pow" | "powr" | "pown" | "rootn" => price([25, 14, 85, 1, 61], 770),
        "erf" | "erfc" | "lgamma" | "tgamma" => price([5, 15, 43, 5, 28], 408),
        _ => price([3, 3, 24, 1, 12], 230),
    }
}
