//! Compiles the instructions that only compute.

use super::graph::Operation;
use super::prices::{self, FREE, Price};
use super::sum::Value;
use super::walk::Compiler;
use crate::ir::{Op, Reg};
use crate::lang::builtins::Query;
use crate::lang::scalar::{self, BinaryOp, Scalar, UnaryOp};

/// The names of the quick and rough math functions start with one of these.
const FAST_PREFIXES: [&str; 3] = ["__", "native_", "half_"];

/// The register that an op writes and its bits, if `known` gives the bits of every operand.
pub fn fold(op: &Op, known: impl Fn(Reg) -> Option<u64>) -> Option<(Reg, u64)> {
    Some(match *op {
        Op::Move { dst, src } => (dst, known(src)?),
        Op::Unary { op, scalar, dst, a } => (dst, scalar::unary(op, scalar, known(a)?)),
        Op::Binary {
            op,
            scalar,
            dst,
            a,
            b,
        } => (dst, scalar::binary(op, scalar, known(a)?, known(b)?)),
        Op::Compare {
            op,
            scalar,
            dst,
            a,
            b,
        } => (
            dst,
            scalar::compare(op, scalar, known(a)?, known(b)?).into(),
        ),
        Op::Convert { from, to, dst, a } => (dst, scalar::convert(from, to, known(a)?)),
        Op::Select { dst, test, yes, no } => {
            let chosen = if known(test)? != 0 { yes } else { no };
            (dst, known(chosen)?)
        }
        Op::Math {
            function,
            scalar,
            dst,
            arguments: [x, y, z],
        } => (
            dst,
            function.apply(scalar, [known(x)?, known(y)?, known(z)?]),
        ),
        _ => return None,
    })
}

impl Compiler<'_> {
    pub fn compile_computation(&mut self, op: &Op) {
        if let Some((dst, bits)) = fold(op, |reg| self.known_bits(reg)) {
            let value = self.constant_in(dst, bits);
            return self.write(dst, value);
        }
        let value = self.value_of(op);
        for dst in op.writes() {
            self.write(dst, value);
        }
    }

    fn value_of(&mut self, op: &Op) -> Value {
        let operands: Vec<Value> = op.reads().iter().map(|&reg| self.read(reg)).collect();
        match *op {
            Op::Move { .. } => operands[0],
            Op::Address { ref address, .. } => self.address(address),
            Op::Unary { op, scalar, .. } => self.unary(op, scalar, operands[0]),
            Op::Binary { op, scalar, .. } if scalar.is_float() => {
                self.float_binary(op, scalar, operands[0], operands[1])
            }
            Op::Binary { op, scalar, .. } => {
                self.integer_binary(op, scalar, operands[0], operands[1])
            }
            Op::Compare { op, scalar, .. } => {
                let price = match scalar {
                    Scalar::F64 => prices::DOUBLE,
                    _ => prices::integer(scalar),
                };
                let comparison = Operation::Compare(op as u8, scalar);
                self.graph.compute(comparison, &operands, price)
            }
            Op::Convert { from, to, .. } | Op::Round { from, to, .. } => {
                self.convert(from, to, operands[0])
            }
            Op::Select { .. } => self.select(&operands),
            Op::Math {
                function, scalar, ..
            } => {
                let price = prices::math(function.name, scalar, self.is_fast_call());
                let call = Operation::Math(function.name, scalar);
                self.graph.compute(call, &operands, price)
            }
            Op::Query { query, .. } => self.query(query, operands[0]),
            _ => self.effect(prices::INTEGER, &operands),
        }
    }

    /// The front end gives the rough functions the meaning of the exact ones, so only the text tells them apart.
    fn is_fast_call(&self) -> bool {
        let span = self.context.kernel.span(self.graph.pc);
        let text = self.context.sources().text(span);
        let Some((name, _)) = text.split_once('(') else {
            return false;
        };
        FAST_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    fn unary(&mut self, op: UnaryOp, scalar: Scalar, operand: Value) -> Value {
        if op == UnaryOp::Negate && !scalar.is_float() {
            return self.graph.add_scaled(Value::default(), operand, -1);
        }
        // The instruction that uses the result negates or complements its operand for nothing.
        let operation = Operation::Unary(op as u8, scalar);
        self.graph.compute(operation, &[operand], FREE)
    }

    fn select(&mut self, operands: &[Value]) -> Value {
        if let Some(test) = self.graph.as_constant(operands[0]) {
            return operands[if test != 0 { 1 } else { 2 }];
        }
        // A comparison can combine its result with an earlier one, which is what `&&` and `||` come to.
        let is_truth = |value: Value| {
            let operation = self
                .graph
                .as_result(value)
                .and_then(|id| self.graph.facts[id].operation);
            matches!(operation, Some(Operation::Compare(..)))
        };
        let price = if is_truth(operands[1]) || is_truth(operands[2]) {
            FREE
        } else {
            prices::INTEGER
        };
        let selected = self.graph.compute(Operation::Select, operands, price);
        if let Some(id) = self.graph.as_result(selected) {
            self.graph.facts[id].allocation = self.graph.allocation_of(operands[1]);
        }
        selected
    }

    fn query(&mut self, query: Query, axis: Value) -> Value {
        if query == Query::WarpSize {
            return self.graph.constant(self.context.arch.warp_size.into());
        }
        let operation = Operation::Query(query as u8);
        let value = self.graph.compute(operation, &[axis], prices::PARAMETER);
        if let Some(id) = self.graph.as_result(value) {
            self.graph.facts[id].varies =
                matches!(query, Query::ThreadIndex | Query::GlobalIndex | Query::Lane);
        }
        value
    }

    pub fn convert(&mut self, from: Scalar, to: Scalar, operand: Value) -> Value {
        let price = match (from.is_float(), to.is_float()) {
            (false, false) if to.size() < 4 => prices::INTEGER,
            // An unsigned sum may have wrapped round, so it must be added up before it is widened.
            (false, false) if from == Scalar::U32 && to.size() == 8 => {
                return self.graph.computed_value(operand);
            }
            (false, false) => return operand,
            // Arithmetic on halves is lowered as widening, computing and rounding, which hardware does in one instruction.
            (true, true) if from.size() == 2 && to == Scalar::F32 => FREE,
            (true, true) if to.size() == 2 && from == Scalar::F32 => prices::FLOAT,
            (false, true) if from.size() == 4 && to == Scalar::F32 => prices::INTEGER,
            _ => prices::SPECIAL,
        };
        self.graph
            .compute(Operation::Convert(from, to), &[operand], price)
    }

    fn integer_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> Value {
        let constant = self.graph.as_constant(b);
        match (op, constant) {
            (BinaryOp::Add, _) => self.graph.add_scaled(a, b, 1),
            (BinaryOp::Subtract, _) => self.graph.add_scaled(a, b, -1),
            (BinaryOp::Multiply, _) if scalar.size() == 8 => {
                self.graph.multiply(a, b, prices::WIDE_PRODUCT)
            }
            (BinaryOp::Multiply, _) => self.graph.multiply(a, b, prices::SUM),
            (BinaryOp::ShiftLeft | BinaryOp::ShiftLeftClamped, Some(bits @ 0..31)) => {
                self.graph.add_scaled(Value::default(), a, 1 << bits)
            }
            (BinaryOp::Divide, _) => self.quotient(scalar, a, b),
            (BinaryOp::Remainder, _) if !constant.is_some_and(is_power_of_two) => {
                let quotient = self.quotient(scalar, a, b);
                let whole = self.graph.multiply(quotient, b, prices::SUM);
                let remainder = self.graph.add_scaled(a, whole, -1);
                self.graph.computed_value(remainder)
            }
            _ => {
                let operation = Operation::Binary(op as u8, scalar);
                self.graph
                    .compute(operation, &[a, b], prices::integer(scalar))
            }
        }
    }

    fn quotient(&mut self, scalar: Scalar, a: Value, b: Value) -> Value {
        let division = Operation::Binary(BinaryOp::Divide as u8, scalar);
        let price = match self.graph.as_constant(b) {
            Some(1) => return a,
            Some(divisor) if is_power_of_two(divisor) => prices::integer(scalar),
            Some(_) => prices::QUOTIENT_BY_CONSTANT,
            None if scalar.size() == 8 => prices::WIDE_QUOTIENT,
            None => {
                let reciprocal =
                    self.graph
                        .compute(Operation::Reciprocal, &[b], prices::RECIPROCAL);
                return self
                    .graph
                    .compute(division, &[a, reciprocal], prices::QUOTIENT);
            }
        };
        self.graph.compute(division, &[a, b], price)
    }

    fn float_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> Value {
        let simple = prices::floating(scalar);
        let price = match op {
            BinaryOp::Multiply => {
                let factors = [a.min(b), a.max(b)];
                return self.graph.compute(
                    Operation::FloatProduct,
                    &factors,
                    simple.with_flops(1.0),
                );
            }
            BinaryOp::Add | BinaryOp::Subtract => {
                if let Some(operands) = self.fusable(a, b).or_else(|| self.fusable(b, a)) {
                    let fused = Operation::MultiplyAdd(op as u8);
                    return self.graph.compute(fused, &operands, simple.with_flops(2.0));
                }
                simple.with_flops(1.0)
            }
            BinaryOp::Divide => self.division_price(scalar, b),
            _ => prices::integer(scalar),
        };
        self.graph
            .compute(Operation::Binary(op as u8, scalar), &[a, b], price)
    }

    /// The operands of a fused multiply-add, if `product` is one.
    fn fusable(&self, product: Value, addend: Value) -> Option<[Value; 3]> {
        let facts = &self.graph.facts[self.graph.as_result(product)?];
        let [first, second, _] = facts.operands;
        (facts.operation == Some(Operation::FloatProduct)).then_some([first, second, addend])
    }

    fn division_price(&self, scalar: Scalar, divisor: Value) -> Price {
        let fraction_bits = if scalar == Scalar::F64 { 52 } else { 23 };
        match self.graph.as_constant(divisor) {
            // The reciprocal of a power of two is exact, so this is a multiplication.
            Some(bits) if bits.trailing_zeros() >= fraction_bits => {
                prices::floating(scalar).with_flops(1.0)
            }
            _ if scalar == Scalar::F64 => prices::DOUBLE_QUOTIENT,
            _ if self.is_fast_division() => prices::FAST_QUOTIENT,
            Some(_) => prices::FLOAT_QUOTIENT_BY_CONSTANT,
            None => prices::FLOAT_QUOTIENT,
        }
    }

    fn is_fast_division(&self) -> bool {
        let span = self.context.kernel.span(self.graph.pc);
        let text = self.context.sources().text(span);
        ["__fdividef", "native_divide", "native_recip"]
            .iter()
            .any(|name| text.starts_with(name))
    }
}

fn is_power_of_two(number: i64) -> bool {
    number > 0 && number.count_ones() == 1
}
