//! Makes random expressions.
//!
//! Each method draws one of several numbered kinds. The low numbers are leaves, which are all that is left at depth 0.

use super::{Generator, INTEGERS, wrapping_type};

const INTEGER_CONSTANTS: [&str; 11] = [
    "0",
    "1",
    "-1",
    "7",
    "255",
    "0x80000000",
    "-32768",
    "4294967296",
    "0xFFFFFFFFu",
    "'a'",
    "sizeof(Record)",
];
const INTEGER_LVALUES: [&str; 8] = [
    "id",
    "vec.x",
    "vec.s3",
    "array[id & 3]",
    "rec.tag",
    "rec.pair[1]",
    "rec.wide",
    "(&rec)->low",
];
const BINARY_BUILT_INS: [&str; 9] = [
    "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "abs_diff",
];
const FLOAT_CONSTANTS: [&str; 5] = ["0.1f", "-2.5f", "3", "1e-2", "0x1.8p3f"];

impl Generator {
    pub(super) fn condition(&mut self) -> String {
        let comparison = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.u32(..6) {
            0 => format!("id % {} {comparison} 1", self.random.u32(2..9)),
            1 => {
                let value = self.any_integer(1);
                let bit = 1 << self.random.u32(..6);
                format!("({value} & {bit})")
            }
            2 => format!("({})", self.infix(&["&&", "||"], Self::condition)),
            3 => {
                let left = self.float("float", 1);
                let right = self.float("double", 1);
                format!("{left} {comparison} {right}")
            }
            _ => {
                let left = self.any_integer(1);
                let right = self.any_integer(1);
                format!("{left} {comparison} {right}")
            }
        }
    }

    /// Two operands, with one of `operators` between them.
    fn infix(&mut self, operators: &[&str], operand: impl Fn(&mut Self) -> String) -> String {
        let left = operand(self);
        let operator = self.pick(operators);
        let right = operand(self);
        format!("{left} {operator} {right}")
    }

    /// A call of one of the functions in `names`.
    fn call(
        &mut self,
        names: &[&str],
        arity: usize,
        argument: impl Fn(&mut Self) -> String,
    ) -> String {
        let name = self.pick(names);
        let mut arguments = Vec::new();
        for _ in 0..arity {
            arguments.push(argument(self));
        }
        format!("{name}({})", arguments.join(", "))
    }

    pub(super) fn any_integer(&mut self, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        self.integer(ty, depth)
    }

    /// An expression that has exactly the type `ty`.
    pub(super) fn integer(&mut self, ty: &str, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let any = |generator: &mut Self| generator.any_integer(inner);
        let same_type = |generator: &mut Self| generator.integer(ty, inner);
        let wrapping = |generator: &mut Self| format!("({}){}", wrapping_type(ty), any(generator));
        let kinds = if depth == 0 { 0..4 } else { 3..16 };
        let value = match self.random.u32(kinds) {
            0 => self.pick(&INTEGER_CONSTANTS).into(),
            1 => self.pick(&INTEGER_LVALUES).into(),
            2 | 3 => format!("v_{}", self.pick(&INTEGERS)),
            4 | 5 => self.infix(&["+", "-", "*", "<<"], wrapping),
            6 => self.infix(&["&", "|", "^", ">>", "<", ">="], any),
            7 => self.division(inner),
            8 => format!("{}{}", self.pick(&["~", "!"]), any(self)),
            9 => format!("({}) ? {} : {}", self.condition(), any(self), any(self)),
            10 | 11 => self.binary_built_in(ty, inner),
            12 => self.call(&["clz", "popcount"], 1, same_type),
            13 => format!("convert_{ty}_sat({})", any(self)),
            14 => {
                let rounding = self.pick(&["", "_rte", "_rtp", "_rtn"]);
                let float = self.float("float", inner);
                format!("convert_{ty}_sat{rounding}({float})")
            }
            _ => self.call(&["select", "bitselect"], 3, same_type),
        };
        format!("({ty})({value})")
    }

    /// The divisor is from 2 to 65, so it is never 0 and never -1.
    fn division(&mut self, depth: u32) -> String {
        let dividend = self.any_integer(depth);
        let operator = self.pick(&["/", "%"]);
        let divisor = self.any_integer(depth);
        format!("{dividend} {operator} (({divisor} & 63) + 2)")
    }

    fn binary_built_in(&mut self, ty: &str, depth: u32) -> String {
        let mut name = self.pick(&BINARY_BUILT_INS);
        // PoCL 3.1 overflows in the signed `abs_diff`.
        if name == "abs_diff" && !ty.starts_with('u') {
            name = "min";
        }
        let first = self.integer(ty, depth);
        let second = self.integer(ty, depth);
        format!("{name}({first}, {second})")
    }

    /// An expression that has exactly the type `ty`, which is `float` or `double`.
    pub(super) fn float(&mut self, ty: &str, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let operand = |generator: &mut Self| generator.float(ty, inner);
        let kinds = if depth == 0 { 0..3 } else { 2..8 };
        let value = match self.random.u32(kinds) {
            0 => self.pick(&FLOAT_CONSTANTS).into(),
            1 => self.pick(&["v_char", "v_ushort", "id"]).into(),
            2 => self.pick(&["v_float", "v_double"]).into(),
            3..=5 => self.infix(&["+", "-", "*"], operand),
            6 => {
                let names = ["fabs", "floor", "ceil", "trunc", "rint", "round", "-"];
                self.call(&names, 1, operand)
            }
            _ => self.call(&["fmin", "fmax", "step"], 2, operand),
        };
        format!("({ty})({value})")
    }

    /// A `uint4`.
    pub(super) fn vector(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let operand = |generator: &mut Self| generator.vector(inner);
        let kinds = if depth == 0 { 0..3 } else { 2..8 };
        match self.random.u32(kinds) {
            0 => format!("(uint4)({})", self.integer("uint", 1)),
            1 => "vload4(0, array)".into(),
            2 => format!("vec.{}", self.pick(&["xyzw", "wzyx", "xxzy", "s1230"])),
            3 | 4 => {
                let operators = ["+", "-", "*", "^", "<<", ">>"];
                format!("({})", self.infix(&operators, operand))
            }
            5 => {
                let if_false = operand(self);
                let if_true = operand(self);
                let condition = format!("{} < {}", operand(self), operand(self));
                format!("select({if_false}, {if_true}, {condition})")
            }
            6 => format!("convert_uint4(as_char4(({}).y))", operand(self)),
            _ => self.call(&["min", "rotate", "add_sat", "shuffle"], 2, operand),
        }
    }
}
