//! The built-in functions that work on each component of their arguments alone.

use super::scalar::{self, BinaryOp, Scalar, Value};

pub struct MathFunction {
    /// Its name in OpenCL.
    pub name: &'static str,
    pub arity: usize,
    pub result: Yields,
    rule: Rule,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Yields {
    /// The type of the arguments.
    Same,
    Unsigned,
    Int,
    /// 1 or 0, and for vectors -1 or 0.
    Truth,
}

#[derive(Clone, Copy)]
enum Rule {
    /// Computed as a double and rounded, which is within half a unit in the last place of a float.
    Float(fn(f64, f64, f64) -> f64),
    /// For floats whose own precision matters.
    FloatBits(fn(Scalar, [u64; 3]) -> u64),
    /// Given the type, and computed without overflow.
    Integer(fn(Scalar, i128, i128, i128) -> i128),
    Any(fn(Scalar, [u64; 3]) -> u64),
}

impl MathFunction {
    pub fn named(name: &str) -> Option<&'static MathFunction> {
        MATH.iter().find(|function| function.name == name)
    }

    pub fn takes_floats(&self) -> bool {
        !matches!(self.rule, Rule::Integer(_))
    }

    pub fn takes_integers(&self) -> bool {
        matches!(self.rule, Rule::Integer(_) | Rule::Any(_))
    }

    /// Whether it takes a series or a loop to work out.
    pub fn is_slow(&self) -> bool {
        [
            "sin",
            "cos",
            "tan",
            "exp",
            "log",
            "pow",
            "erf",
            "gamma",
            "cbrt",
            "root",
            "fmod",
            "remainder",
        ]
        .iter()
        .any(|part| self.name.contains(part))
    }

    /// OpenCL declares the last argument as an `int`; the tree holds it as a float.
    pub fn ends_with_int(&self) -> bool {
        matches!(self.name, "ldexp" | "pown" | "rootn")
    }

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
    pub fn apply(&self, scalar: Scalar, arguments: [u64; 3]) -> u64 {
        let result = self.result_scalar(scalar, false);
        let values = arguments.map(|bits| Value { scalar, bits });
        match self.rule {
            Rule::Float(rule) => {
                Value::float(
                    result,
                    rule(
                        values[0].as_float(),
                        values[1].as_float(),
                        values[2].as_float(),
                    ),
                )
                .bits
            }
            Rule::Integer(rule) => result.wrap(rule(
                scalar,
                values[0].as_integer(),
                values[1].as_integer(),
                values[2].as_integer(),
            ) as u64),
            Rule::FloatBits(rule) | Rule::Any(rule) => rule(scalar, arguments),
        }
    }
}

impl std::fmt::Debug for MathFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for MathFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const fn function(name: &'static str, arity: usize, rule: Rule) -> MathFunction {
    MathFunction {
        name,
        arity,
        result: Yields::Same,
        rule,
    }
}

const fn float(name: &'static str, arity: usize, rule: fn(f64, f64, f64) -> f64) -> MathFunction {
    function(name, arity, Rule::Float(rule))
}

const fn integer(
    name: &'static str,
    arity: usize,
    rule: fn(Scalar, i128, i128, i128) -> i128,
) -> MathFunction {
    function(name, arity, Rule::Integer(rule))
}

const fn yielding(result: Yields, function: MathFunction) -> MathFunction {
    MathFunction { result, ..function }
}

macro_rules! libm {
    ($name:ident) => {
        float(stringify!($name), 1, |x, _, _| libm::$name(x))
    };
    ($name:ident, 2) => {
        float(stringify!($name), 2, |x, y, _| libm::$name(x, y))
    };
}

fn width(scalar: Scalar) -> u32 {
    scalar.size() as u32 * 8
}

fn unsigned(scalar: Scalar, x: i128) -> u64 {
    x as u64 & u64::MAX >> (64 - width(scalar))
}

fn saturate(scalar: Scalar, x: i128) -> i128 {
    x.clamp(*scalar.range().start(), *scalar.range().end())
}

fn high_half(scalar: Scalar, x: i128, y: i128) -> i128 {
    x.wrapping_mul(y) >> width(scalar)
}

fn low_24(scalar: Scalar, x: i128) -> i128 {
    if scalar.is_signed() {
        x << 104 >> 104
    } else {
        x & 0xFF_FFFF
    }
}

fn fused(scalar: Scalar, arguments: [u64; 3]) -> u64 {
    let ([a, b, c], [x, y, z]) = (
        arguments.map(|bits| f32::from_bits(bits as u32)),
        arguments.map(f64::from_bits),
    );
    if scalar == Scalar::F32 {
        a.mul_add(b, c).to_bits().into()
    } else {
        x.mul_add(y, z).to_bits()
    }
}

fn next_after(scalar: Scalar, arguments: [u64; 3]) -> u64 {
    let ([a, b, _], [x, y, _]) = (
        arguments.map(|bits| f32::from_bits(bits as u32)),
        arguments.map(f64::from_bits),
    );
    if scalar == Scalar::F32 {
        libm::nextafterf(a, b).to_bits().into()
    } else {
        libm::nextafter(x, y).to_bits()
    }
}

fn is_normal(scalar: Scalar, [bits, ..]: [u64; 3]) -> u64 {
    u64::from(if scalar == Scalar::F32 {
        f32::from_bits(bits as u32).is_normal()
    } else {
        f64::from_bits(bits).is_normal()
    })
}

fn sin_pi(x: f64) -> f64 {
    if x.fract() == 0.0 {
        0.0f64.copysign(x)
    } else {
        libm::sin(x % 2.0 * PI)
    }
}

fn minimum(scalar: Scalar, [a, b, _]: [u64; 3]) -> u64 {
    scalar::binary(BinaryOp::Min, scalar, a, b)
}

fn maximum(scalar: Scalar, [a, b, _]: [u64; 3]) -> u64 {
    scalar::binary(BinaryOp::Max, scalar, a, b)
}

use std::f64::consts::PI;

#[rustfmt::skip]
pub static MATH: &[MathFunction] = &[
    libm!(acos), libm!(acosh), libm!(asin), libm!(asinh), libm!(atan), libm!(atanh), libm!(cbrt), libm!(ceil),
    libm!(cos), libm!(cosh), libm!(erf), libm!(erfc), libm!(exp), libm!(exp2), libm!(exp10), libm!(expm1),
    libm!(fabs), libm!(floor), libm!(lgamma), libm!(log), libm!(log2), libm!(log10), libm!(log1p), libm!(rint),
    libm!(round), libm!(sin), libm!(sinh), libm!(sqrt), libm!(tan), libm!(tanh), libm!(tgamma), libm!(trunc),
    libm!(atan2, 2), libm!(copysign, 2), libm!(fdim, 2), libm!(fmod, 2), libm!(hypot, 2), libm!(pow, 2),
    libm!(remainder, 2),
    float("acospi", 1, |x, _, _| libm::acos(x) / PI),
    float("asinpi", 1, |x, _, _| libm::asin(x) / PI),
    float("atanpi", 1, |x, _, _| libm::atan(x) / PI),
    float("atan2pi", 2, |y, x, _| libm::atan2(y, x) / PI),
    float("sinpi", 1, |x, _, _| sin_pi(x)),
    float("cospi", 1, |x, _, _| sin_pi(x.abs() % 2.0 + 0.5)),
    float("tanpi", 1, |x, _, _| sin_pi(x) / sin_pi(x.abs() % 2.0 + 0.5)),
    float("degrees", 1, |x, _, _| x.to_degrees()),
    float("radians", 1, |x, _, _| x.to_radians()),
    float("rsqrt", 1, |x, _, _| 1.0 / x.sqrt()),
    float("logb", 1, |x, _, _| if x == 0.0 { f64::NEG_INFINITY } else if x.is_finite() { libm::ilogb(x).into() } else { x.abs() }),
    float("ldexp", 2, |x, n, _| libm::ldexp(x, n as i32)),
    float("pown", 2, |x, n, _| libm::pow(x, n)),
    float("powr", 2, |x, y, _| if x < 0.0 { f64::NAN } else { libm::pow(x, y) }),
    float("rootn", 2, |x, n, _| if n % 2.0 == 0.0 { libm::pow(x, 1.0 / n) } else { libm::pow(x.abs(), 1.0 / n).copysign(x) }),
    float("maxmag", 2, |x, y, _| if x.abs() > y.abs() { x } else if y.abs() > x.abs() { y } else { x.max(y) }),
    float("minmag", 2, |x, y, _| if x.abs() < y.abs() { x } else if y.abs() < x.abs() { y } else { x.min(y) }),
    float("sign", 1, |x, _, _| if x.is_nan() { 0.0 } else if x == 0.0 { x } else { x.signum() }),
    float("step", 2, |edge, x, _| if x < edge { 0.0 } else { 1.0 }),
    float("mix", 3, |x, y, a| x + (y - x) * a),
    float("smoothstep", 3, |low, high, x| { let t = ((x - low) / (high - low)).clamp(0.0, 1.0); t * t * (3.0 - 2.0 * t) }),
    function("fma", 3, Rule::FloatBits(fused)),
    function("mad", 3, Rule::FloatBits(fused)),
    function("nextafter", 2, Rule::FloatBits(next_after)),
    function("fmin", 2, Rule::FloatBits(minimum)),
    function("fmax", 2, Rule::FloatBits(maximum)),
    yielding(Yields::Int, float("ilogb", 1, |x, _, _| libm::ilogb(x).into())),
    yielding(Yields::Truth, float("isnan", 1, |x, _, _| x.is_nan().into())),
    yielding(Yields::Truth, float("isinf", 1, |x, _, _| x.is_infinite().into())),
    yielding(Yields::Truth, float("isfinite", 1, |x, _, _| x.is_finite().into())),
    yielding(Yields::Truth, float("signbit", 1, |x, _, _| x.is_sign_negative().into())),
    yielding(Yields::Truth, function("isnormal", 1, Rule::FloatBits(is_normal))),
    function("min", 2, Rule::Any(minimum)),
    function("max", 2, Rule::Any(maximum)),
    function("clamp", 3, Rule::Any(|t, [x, low, high]| minimum(t, [maximum(t, [x, low, 0]), high, 0]))),
    yielding(Yields::Unsigned, integer("abs", 1, |_, x, _, _| x.abs())),
    yielding(Yields::Unsigned, integer("abs_diff", 2, |_, x, y, _| (x - y).abs())),
    integer("add_sat", 2, |t, x, y, _| saturate(t, x + y)),
    integer("sub_sat", 2, |t, x, y, _| saturate(t, x - y)),
    integer("mad_sat", 3, |t, x, y, z| saturate(t, x.saturating_mul(y).saturating_add(z))),
    integer("hadd", 2, |_, x, y, _| (x + y) >> 1),
    integer("rhadd", 2, |_, x, y, _| (x + y + 1) >> 1),
    integer("mul_hi", 2, |t, x, y, _| high_half(t, x, y)),
    integer("mad_hi", 3, |t, x, y, z| high_half(t, x, y) + z),
    integer("mul24", 2, |t, x, y, _| low_24(t, x) * low_24(t, y)),
    integer("mad24", 3, |t, x, y, z| low_24(t, x) * low_24(t, y) + z),
    integer("clz", 1, |t, x, _, _| (unsigned(t, x).leading_zeros() + width(t) - 64).into()),
    integer("ctz", 1, |t, x, _, _| x.trailing_zeros().min(width(t)).into()),
    integer("popcount", 1, |t, x, _, _| unsigned(t, x).count_ones().into()),
    integer("rotate", 2, |t, x, n, _| { let x = u128::from(unsigned(t, x)) << (n as u32 % width(t)); (x | x >> width(t)) as i128 }),
];
