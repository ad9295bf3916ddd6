//! The table of math built-ins: functions that work on each component of their arguments alone.
//!
//! A row is all that a function needs. It is then known to both dialects, to constant evaluation, to the simulator
//! and to the device printer, which calls OpenCL's function of the same name.

mod formulas;
mod special;

use std::f64::consts::{PI, SQRT_2};
use std::fmt;

use super::scalar::{Scalar, Value};
use formulas::*;
use special::*;

pub struct MathFunction {
    /// Its name in OpenCL.
    pub name: &'static str,
    pub arity: usize,
    pub result: Yields,
    formula: Formula,
    /// A second name that CUDA has for it.
    cuda_alias: Option<&'static str>,
    is_opencl_only: bool,
    is_cuda_only: bool,
    is_slow: bool,
    ends_with_int: bool,
}

/// The type of a function's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Yields {
    /// The type of the arguments.
    Same,
    /// The unsigned type that is as wide as the arguments.
    Unsigned,
    Int,
    /// 1 or 0, and for vectors -1 or 0.
    Truth,
}

/// How a function is computed, which also says what types it takes.
#[derive(Clone, Copy)]
enum Formula {
    /// For floats, computed as a double and rounded. That is within half a unit in the last place of a `float`.
    Float(fn(f64, f64, f64) -> f64),
    /// For floats whose own precision matters.
    FloatBits(fn(Scalar, ArgumentBits) -> u64),
    /// For integers, computed without overflow and then cut down.
    Integer(fn(Scalar, i128, i128, i128) -> i128),
    /// For floats and integers alike.
    Any(fn(Scalar, ArgumentBits) -> u64),
}

/// A row for a function that the `libm` crate has under the same name.
macro_rules! libm {
    ($name:ident) => {
        float(stringify!($name), 1, |x, _, _| libm::$name(x))
    };
    ($name:ident, 2) => {
        float(stringify!($name), 2, |x, y, _| libm::$name(x, y))
    };
}

pub static MATH: &[MathFunction] = &[
    // Trigonometry
    libm!(sin).slow(),
    libm!(cos).slow(),
    libm!(tan).slow(),
    libm!(asin).slow(),
    libm!(acos).slow(),
    libm!(atan).slow(),
    libm!(atan2, 2).slow(),
    libm!(sinh).slow(),
    libm!(cosh).slow(),
    libm!(tanh).slow(),
    libm!(asinh).slow(),
    libm!(acosh).slow(),
    libm!(atanh).slow(),
    float("sinpi", 1, |x, _, _| sin_pi(x)).slow(),
    float("cospi", 1, |x, _, _| cos_pi(x)).slow(),
    float("tanpi", 1, |x, _, _| sin_pi(x) / cos_pi(x)).slow(),
    float("asinpi", 1, |x, _, _| libm::asin(x) / PI).slow(),
    float("acospi", 1, |x, _, _| libm::acos(x) / PI).slow(),
    float("atanpi", 1, |x, _, _| libm::atan(x) / PI).slow(),
    float("atan2pi", 2, |y, x, _| libm::atan2(y, x) / PI).slow(),
    float("degrees", 1, |x, _, _| x.to_degrees()).opencl_only(),
    float("radians", 1, |x, _, _| x.to_radians()).opencl_only(),
    // Powers, roots and logarithms
    libm!(exp).slow(),
    libm!(exp2).slow(),
    libm!(exp10).slow(),
    libm!(expm1).slow(),
    libm!(log).slow(),
    libm!(log2).slow(),
    libm!(log10).slow(),
    libm!(log1p).slow(),
    libm!(pow, 2).slow(),
    libm!(sqrt),
    libm!(cbrt).slow(),
    libm!(hypot, 2),
    float("rsqrt", 1, |x, _, _| 1.0 / x.sqrt()),
    float("powr", 2, |x, y, _| powr(x, y)).slow().opencl_only(),
    float("pown", 2, |x, n, _| libm::pow(x, n))
        .int_last()
        .slow()
        .opencl_only(),
    float("rootn", 2, |x, n, _| rootn(x, n))
        .int_last()
        .slow()
        .opencl_only(),
    // Special functions
    libm!(erf).slow(),
    libm!(erfc).slow(),
    libm!(lgamma).slow(),
    libm!(tgamma).slow(),
    special("erfinv", |x, _, _| inverse_erf(x)),
    special("erfcinv", |x, _, _| inverse_erfc(x)),
    special("erfcx", |x, _, _| scaled_erfc(x)),
    special("normcdfinv", |x, _, _| 0.0 - SQRT_2 * inverse_erfc(2.0 * x)),
    special("j0", |x, _, _| libm::j0(x)),
    special("j1", |x, _, _| libm::j1(x)),
    special("y0", |x, _, _| libm::y0(x)),
    special("y1", |x, _, _| libm::y1(x)),
    special("cyl_bessel_i0", |x, _, _| modified_bessel(0, x)),
    special("cyl_bessel_i1", |x, _, _| modified_bessel(1, x)),
    float("jn", 2, |n, x, _| of_order(n, |n| libm::jn(n, x)))
        .slow()
        .cuda_only(),
    float("yn", 2, |n, x, _| of_order(n, |n| libm::yn(n, x)))
        .slow()
        .cuda_only(),
    // Rounding and remainders
    libm!(ceil),
    libm!(floor),
    libm!(round),
    libm!(trunc),
    libm!(rint).also_in_cuda_as("nearbyint"),
    libm!(fmod, 2).slow(),
    libm!(remainder, 2).slow(),
    // The parts of a float
    libm!(fabs),
    libm!(copysign, 2),
    float("sign", 1, |x, _, _| sign(x)).opencl_only(),
    float("logb", 1, |x, _, _| logb(x)).slow(),
    float("ilogb", 1, |x, _, _| libm::ilogb(x).into())
        .yields(Yields::Int)
        .slow(),
    float("ldexp", 2, |x, n, _| libm::ldexp(x, n as i32))
        .int_last()
        .slow()
        .also_in_cuda_as("scalbn"),
    function("nextafter", 2, Formula::FloatBits(next_after)),
    // Classification
    float("isnan", 1, |x, _, _| x.is_nan().into()).yields(Yields::Truth),
    float("isinf", 1, |x, _, _| x.is_infinite().into())
        .yields(Yields::Truth)
        .slow(),
    float("isfinite", 1, |x, _, _| x.is_finite().into()).yields(Yields::Truth),
    float("signbit", 1, |x, _, _| x.is_sign_negative().into()).yields(Yields::Truth),
    function("isnormal", 1, Formula::FloatBits(is_normal)).yields(Yields::Truth),
    // Extremes and blends
    function("min", 2, Formula::Any(minimum)),
    function("max", 2, Formula::Any(maximum)),
    function("clamp", 3, Formula::Any(clamp)).opencl_only(),
    function("fmin", 2, Formula::FloatBits(minimum)),
    function("fmax", 2, Formula::FloatBits(maximum)),
    libm!(fdim, 2),
    float("maxmag", 2, |x, y, _| max_magnitude(x, y)).opencl_only(),
    float("minmag", 2, |x, y, _| min_magnitude(x, y)).opencl_only(),
    float("step", 2, |edge, x, _| if x < edge { 0.0 } else { 1.0 }).opencl_only(),
    float("smoothstep", 3, smooth_step).opencl_only(),
    float("mix", 3, |x, y, share| x + (y - x) * share).opencl_only(),
    function("fma", 3, Formula::FloatBits(fused_multiply_add)),
    function("mad", 3, Formula::FloatBits(fused_multiply_add)).opencl_only(),
    // Integers. CUDA's are written in terms of these, in `cl/library/cuda.h`.
    integer("abs", 1, |_, x, _, _| x.abs()).yields(Yields::Unsigned),
    integer("abs_diff", 2, |_, x, y, _| (x - y).abs()).yields(Yields::Unsigned),
    integer("add_sat", 2, |ty, x, y, _| saturate(ty, x + y)),
    integer("sub_sat", 2, |ty, x, y, _| saturate(ty, x - y)),
    integer("mad_sat", 3, saturating_multiply_add),
    integer("hadd", 2, |_, x, y, _| (x + y) >> 1),
    integer("rhadd", 2, |_, x, y, _| (x + y + 1) >> 1),
    integer("mul_hi", 2, |ty, x, y, _| high_half_of_product(ty, x, y)),
    integer("mad_hi", 3, |ty, x, y, z| {
        high_half_of_product(ty, x, y) + z
    }),
    integer("mul24", 2, |ty, x, y, _| low_24(ty, x) * low_24(ty, y)),
    integer("mad24", 3, |ty, x, y, z| low_24(ty, x) * low_24(ty, y) + z),
    integer("clz", 1, |ty, x, _, _| leading_zeros(ty, x).into()),
    integer("ctz", 1, |ty, x, _, _| trailing_zeros(ty, x).into()),
    integer("popcount", 1, |ty, x, _, _| count_ones(ty, x).into()),
    integer("rotate", 2, |ty, x, count, _| rotate_left(ty, x, count)),
];

const fn function(name: &'static str, arity: usize, formula: Formula) -> MathFunction {
    MathFunction {
        name,
        arity,
        result: Yields::Same,
        formula,
        cuda_alias: None,
        is_opencl_only: false,
        is_cuda_only: false,
        is_slow: false,
        ends_with_int: false,
    }
}

const fn float(
    name: &'static str,
    arity: usize,
    formula: fn(f64, f64, f64) -> f64,
) -> MathFunction {
    function(name, arity, Formula::Float(formula))
}

/// A special function of one argument, which only CUDA has.
const fn special(name: &'static str, formula: fn(f64, f64, f64) -> f64) -> MathFunction {
    float(name, 1, formula).slow().cuda_only()
}

const fn integer(
    name: &'static str,
    arity: usize,
    formula: fn(Scalar, i128, i128, i128) -> i128,
) -> MathFunction {
    function(name, arity, Formula::Integer(formula)).opencl_only()
}

/// What a row can add to its function.
impl MathFunction {
    const fn yields(mut self, result: Yields) -> Self {
        self.result = result;
        self
    }

    const fn also_in_cuda_as(mut self, alias: &'static str) -> Self {
        self.cuda_alias = Some(alias);
        self
    }

    const fn opencl_only(mut self) -> Self {
        self.is_opencl_only = true;
        self
    }

    const fn cuda_only(mut self) -> Self {
        self.is_cuda_only = true;
        self
    }

    const fn slow(mut self) -> Self {
        self.is_slow = true;
        self
    }

    const fn int_last(mut self) -> Self {
        self.ends_with_int = true;
        self
    }
}

impl MathFunction {
    pub fn in_opencl(name: &str) -> Option<&'static MathFunction> {
        let mut functions = MATH.iter().filter(|function| !function.is_cuda_only);
        functions.find(|function| function.name == name)
    }

    /// `name` is that of the `double` version: `sin` and not `sinf`.
    pub fn in_cuda(name: &str) -> Option<&'static MathFunction> {
        let mut functions = MATH.iter().filter(|function| !function.is_opencl_only);
        functions.find(|function| function.name == name || function.cuda_alias == Some(name))
    }

    /// Whether OpenCL lacks it, so that no device can run it.
    pub fn is_cuda_only(&self) -> bool {
        self.is_cuda_only
    }

    pub fn takes_floats(&self) -> bool {
        !matches!(self.formula, Formula::Integer(_))
    }

    pub fn takes_integers(&self) -> bool {
        matches!(self.formula, Formula::Integer(_) | Formula::Any(_))
    }

    /// Whether a call counts as many steps towards the simulator's limit, as one that sums a series should.
    pub fn is_slow(&self) -> bool {
        self.is_slow
    }

    /// Whether OpenCL declares the last argument as an `int`. The tree holds it as a float.
    pub fn ends_with_int(&self) -> bool {
        self.ends_with_int
    }

    /// The type of each component of the result, given that of the arguments.
    pub fn result_scalar(&self, argument: Scalar, is_vector: bool) -> Scalar {
        match self.result {
            Yields::Same => argument,
            Yields::Unsigned => Scalar::integer(argument.size(), false),
            Yields::Truth if is_vector => Scalar::integer(argument.size(), true),
            Yields::Int | Yields::Truth => Scalar::I32,
        }
    }

    /// Applies the function to arguments of type `scalar`. A truth is 1 or 0.
    #[inline]
    pub fn apply(&self, scalar: Scalar, arguments: ArgumentBits) -> u64 {
        let result = self.result_scalar(scalar, false);
        let [x, y, z] = arguments.map(|bits| Value { scalar, bits });
        match self.formula {
            Formula::Float(formula) => {
                let unrounded = formula(x.as_float(), y.as_float(), z.as_float());
                Value::float(result, unrounded).bits
            }
            Formula::Integer(formula) => {
                let exact = formula(scalar, x.as_integer(), y.as_integer(), z.as_integer());
                result.wrap(exact as u64)
            }
            Formula::FloatBits(formula) | Formula::Any(formula) => formula(scalar, arguments),
        }
    }
}

impl fmt::Debug for MathFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for MathFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use Scalar::*;

    fn call(name: &str, arguments: &[Value]) -> Value {
        let function = MathFunction::in_opencl(name).unwrap();
        assert_eq!(function.arity, arguments.len());
        let mut bits = [0; 3];
        for (slot, argument) in bits.iter_mut().zip(arguments) {
            *slot = argument.bits;
        }
        let scalar = arguments[0].scalar;
        Value {
            scalar: function.result_scalar(scalar, false),
            bits: function.apply(scalar, bits),
        }
    }

    fn on_floats(name: &str, arguments: &[f64]) -> f64 {
        let values: Vec<Value> = arguments.iter().map(|&x| Value::float(F32, x)).collect();
        call(name, &values).as_float()
    }

    fn on_integers(name: &str, scalar: Scalar, arguments: &[i128]) -> i128 {
        let typed = |&x: &i128| Value::integer(scalar, x);
        let values: Vec<Value> = arguments.iter().map(typed).collect();
        call(name, &values).as_integer()
    }

    #[test]
    fn no_two_rows_share_a_name() {
        let names: HashSet<&str> = MATH.iter().map(|function| function.name).collect();
        assert_eq!(names.len(), MATH.len());
    }

    #[test]
    fn cuda_has_its_own_names_and_lacks_opencls_extras() {
        assert_eq!(MathFunction::in_cuda("scalbn").unwrap().name, "ldexp");
        assert_eq!(MathFunction::in_opencl("scalbn"), None);
        assert_eq!(MathFunction::in_cuda("clamp"), None);
        assert_eq!(MathFunction::in_cuda("popcount"), None);
    }

    #[test]
    fn float_functions_are_exact_at_their_edges() {
        assert_eq!(on_floats("sinpi", &[3.0]), 0.0);
        assert_eq!(on_floats("cospi", &[1.0]), -1.0);
        assert_eq!(on_floats("rootn", &[-27.0, 3.0]), -3.0);
        assert_eq!(on_floats("logb", &[0.0]), f64::NEG_INFINITY);
        assert_eq!(on_floats("fmin", &[f64::NAN, 2.0]), 2.0);
        assert_eq!(on_floats("maxmag", &[-3.0, 2.0]), -3.0);
        assert_eq!(on_floats("smoothstep", &[0.0, 4.0, 1.0]), 0.15625);
        assert!(on_floats("powr", &[-2.0, 2.0]).is_nan());
    }

    #[test]
    fn some_functions_see_a_floats_own_precision() {
        let epsilon = f64::from(f32::EPSILON);
        assert_eq!(on_floats("nextafter", &[1.0, 2.0]), 1.0 + epsilon);
        let fused = on_floats("fma", &[1.0 + epsilon, 1.0 - epsilon, -1.0]);
        assert_eq!(fused, -epsilon * epsilon);
        assert_eq!(on_floats("isnormal", &[1e-40]), 0.0);
    }

    #[test]
    fn integer_functions_do_not_overflow() {
        assert_eq!(on_integers("add_sat", U8, &[200, 100]), 255);
        assert_eq!(on_integers("abs", I8, &[-128]), 128);
        assert_eq!(on_integers("rhadd", U8, &[255, 254]), 255);
        assert_eq!(on_integers("mul_hi", U64, &[-1, -1]), (1 << 64) - 2);
        assert_eq!(on_integers("mul24", I32, &[0x1FF_FFFF, 5]), -5);
    }

    #[test]
    fn bit_functions_see_only_the_types_own_bits() {
        assert_eq!(on_integers("clz", I16, &[1]), 15);
        assert_eq!(on_integers("ctz", U8, &[0]), 8);
        assert_eq!(on_integers("popcount", I8, &[-1]), 8);
        assert_eq!(on_integers("rotate", U8, &[0b1000_0001, 9]), 0b11);
    }
}
