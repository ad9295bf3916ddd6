//! Evaluates constant expressions, calls of `constexpr` functions included.
//!
//! A constant here is an expression made only of `Constant`, `Zero` and `Aggregate`. Every function gives `None`
//! for what depends on the run, or takes too long.

use std::collections::HashMap;
use std::mem;

use super::builtins::Intrinsic;
use super::math::MathFunction;
use super::scalar::{self, BinaryOp, Scalar, Value};
use super::tree::{Arm, Clause, Expr, ExprKind, FunctionId, Program, Stmt, StmtKind, VariableId};
use super::types::{Layouts, Type};

const MAX_STATEMENTS: usize = 200_000;
const MAX_DEPTH: usize = 1500;

pub struct Evaluator<'a> {
    program: &'a Program,
    /// The values of `const` variables.
    constants: &'a HashMap<VariableId, Expr>,
    /// The variables of the call that is being evaluated.
    locals: HashMap<VariableId, Expr>,
    statements_run: usize,
    depth: usize,
}

/// How a statement ends.
enum Completion {
    Normal,
    Break,
    Continue,
    Return(Expr),
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program, constants: &'a HashMap<VariableId, Expr>) -> Self {
        Evaluator {
            program,
            constants,
            locals: HashMap::new(),
            statements_run: 0,
            depth: 0,
        }
    }

    /// The constant that `expr` comes to.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Expr> {
        self.nested(|evaluator| evaluator.expression(expr))
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth > MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn evaluate_all(&mut self, exprs: &[Expr]) -> Option<Vec<Expr>> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    fn scalar(&mut self, expr: &Expr) -> Option<Value> {
        self.evaluate(expr)?.as_constant()
    }

    fn holds(&mut self, condition: &Expr) -> Option<bool> {
        Some(self.scalar(condition)?.is_true())
    }

    fn expression(&mut self, expr: &Expr) -> Option<Expr> {
        let aggregate = |parts| Expr::new(ExprKind::Aggregate(parts), expr.ty.clone(), expr.span);
        match &expr.kind {
            ExprKind::Constant(_) => Some(expr.clone()),
            ExprKind::Zero => Some(Expr::zero(&expr.ty, expr.span)),
            ExprKind::Variable(id) => self.locals.get(id).or(self.constants.get(id)).cloned(),
            ExprKind::Aggregate(parts) => self.evaluate_all(parts).map(aggregate),
            ExprKind::Member(whole, index) if !self.program.layouts.is_union(&whole.ty) => {
                let whole = self.evaluate(whole)?;
                Some(part_or_zero(whole, *index, expr))
            }
            ExprKind::Deref(pointer) => self.array_element(pointer, expr),
            ExprKind::Conditional(condition, then, otherwise) => {
                let is_true = self.holds(condition)?;
                self.evaluate(if is_true { then } else { otherwise })
            }
            ExprKind::Comma(first, second) => {
                self.evaluate(first)?;
                self.evaluate(second)
            }
            ExprKind::Convert(operand) if expr.ty.is_vector() && !operand.ty.is_vector() => {
                let component = self.evaluate(operand)?;
                Some(aggregate(vec![component; expr.ty.components()]))
            }
            ExprKind::Assign(target, value) => {
                let value = self.evaluate(value)?;
                self.assign(target, value.clone())?;
                Some(value)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments),
            _ => {
                let scalar = expr.ty.scalar()?;
                let bits = self.arithmetic(expr, scalar)?;
                Some(Expr::constant(Value { scalar, bits }, expr.span))
            }
        }
    }

    /// The bits that an operation on scalars gives. `result` is its type.
    fn arithmetic(&mut self, expr: &Expr, result: Scalar) -> Option<u64> {
        match &expr.kind {
            ExprKind::Unary(op, operand) => {
                let operand = self.scalar(operand)?;
                Some(scalar::unary(*op, result, operand.bits))
            }
            ExprKind::Binary(op, left, right) => {
                let left = self.scalar(left)?;
                let right = self.scalar(right)?;
                if op.divides() && right.is_integer_zero() {
                    return None;
                }
                Some(scalar::binary(*op, left.scalar, left.bits, right.bits))
            }
            ExprKind::Compare(op, left, right) => {
                let compared = left.ty.scalar()?;
                let left = self.scalar(left)?;
                let right = self.scalar(right)?;
                Some(scalar::compare(*op, compared, left.bits, right.bits).into())
            }
            ExprKind::Convert(operand) => Some(self.scalar(operand)?.to(result).bits),
            ExprKind::Bitcast(operand) => Some(result.wrap(self.scalar(operand)?.bits)),
            ExprKind::Update {
                target,
                op,
                operand,
                gives_old,
            } => {
                let old = self.scalar(target)?;
                let new = combine(*op, old, self.scalar(operand)?);
                self.assign(target, Expr::constant(new, expr.span))?;
                Some(if *gives_old { old.bits } else { new.bits })
            }
            ExprKind::Intrinsic(Intrinsic::Math(function), arguments) => {
                self.math(function, arguments)
            }
            _ => None,
        }
    }

    fn math(&mut self, function: &MathFunction, arguments: &[Expr]) -> Option<u64> {
        let mut bits = [0; 3];
        for (slot, argument) in bits.iter_mut().zip(arguments) {
            *slot = self.scalar(argument)?.bits;
        }
        Some(function.apply(arguments[0].ty.scalar()?, bits))
    }

    /// `array[index]`, which is the only use of a pointer that is evaluated.
    fn array_element(&mut self, pointer: &Expr, element: &Expr) -> Option<Expr> {
        let ExprKind::Offset(base, index) = &pointer.kind else {
            return None;
        };
        let ExprKind::AddressOf(array) = &base.kind else {
            return None;
        };
        let Type::Array(_, length) = array.ty else {
            return None;
        };
        let index = self.scalar(index)?.as_integer();
        if !(0..i128::from(length)).contains(&index) {
            return None;
        }
        Some(part_or_zero(self.evaluate(array)?, index as usize, element))
    }

    fn call(&mut self, function: FunctionId, arguments: &[Expr]) -> Option<Expr> {
        let function = &self.program.functions[function];
        let arguments = self.evaluate_all(arguments)?;
        let parameters = function.parameters.iter().copied().zip(arguments);
        let callers_locals = mem::replace(&mut self.locals, parameters.collect());
        let completion = self.block(&function.body);
        self.locals = callers_locals;
        match completion? {
            Completion::Return(value) => Some(value),
            _ => None,
        }
    }

    /// Stores a constant in a local variable, or in a field of one.
    fn assign(&mut self, target: &Expr, value: Expr) -> Option<()> {
        match &target.kind {
            ExprKind::Variable(id) => {
                *self.locals.get_mut(id)? = value;
                Some(())
            }
            ExprKind::Member(whole, index) => {
                let mut changed = self.evaluate(whole)?;
                let mut parts = match changed.kind {
                    ExprKind::Aggregate(parts) => parts,
                    _ => Vec::new(),
                };
                let fields = self.program.layouts.fields(&whole.ty);
                for field in fields.iter().skip(parts.len()) {
                    parts.push(Expr::zero(&field.ty, whole.span));
                }
                parts[*index] = value;
                changed.kind = ExprKind::Aggregate(parts);
                self.assign(whole, changed)
            }
            _ => None,
        }
    }

    fn block(&mut self, body: &[Stmt]) -> Option<Completion> {
        for statement in body {
            match self.run(statement)? {
                Completion::Normal => {}
                jump => return Some(jump),
            }
        }
        Some(Completion::Normal)
    }

    fn run(&mut self, statement: &Stmt) -> Option<Completion> {
        self.statements_run += 1;
        if self.statements_run > MAX_STATEMENTS {
            return None;
        }
        self.nested(|evaluator| evaluator.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> Option<Completion> {
        match &statement.kind {
            StmtKind::Block(body) => self.block(body),
            StmtKind::Declare(variables) => {
                for (id, initializer) in variables {
                    self.declare(*id, initializer.as_ref())?;
                }
                Some(Completion::Normal)
            }
            StmtKind::Expr(expr) => {
                self.evaluate(expr)?;
                Some(Completion::Normal)
            }
            StmtKind::If(condition, then, otherwise) => {
                if self.holds(condition)? {
                    self.run(then)
                } else if let Some(otherwise) = otherwise {
                    self.run(otherwise)
                } else {
                    Some(Completion::Normal)
                }
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first,
            } => {
                if *test_first && !self.loop_goes_on(condition.as_ref())? {
                    return Some(Completion::Normal);
                }
                self.iterate(condition.as_ref(), step.as_ref(), body)
            }
            StmtKind::Switch(value, arms) => self.switch(value, arms),
            StmtKind::Label(_) => Some(Completion::Normal),
            StmtKind::Goto(_) => None,
            StmtKind::Break => Some(Completion::Break),
            StmtKind::Continue => Some(Completion::Continue),
            StmtKind::Return(value) => self.evaluate(value.as_ref()?).map(Completion::Return),
        }
    }

    fn declare(&mut self, id: VariableId, initializer: Option<&Expr>) -> Option<()> {
        let variable = &self.program.variables[id];
        let value = match initializer {
            Some(initializer) => self.evaluate(initializer)?,
            None => Expr::zero(&variable.ty, variable.span),
        };
        self.locals.insert(id, value);
        Some(())
    }

    fn loop_goes_on(&mut self, condition: Option<&Clause>) -> Option<bool> {
        match condition {
            Some(condition) => self.holds(&condition.expr),
            None => Some(true),
        }
    }

    /// Runs a loop from the start of its body.
    fn iterate(
        &mut self,
        condition: Option<&Clause>,
        step: Option<&Clause>,
        body: &Stmt,
    ) -> Option<Completion> {
        loop {
            match self.run(body)? {
                Completion::Normal | Completion::Continue => {}
                Completion::Break => return Some(Completion::Normal),
                returned @ Completion::Return(_) => return Some(returned),
            }
            if let Some(step) = step {
                self.evaluate(&step.expr)?;
            }
            if !self.loop_goes_on(condition)? {
                return Some(Completion::Normal);
            }
        }
    }

    fn switch(&mut self, value: &Expr, arms: &[Arm]) -> Option<Completion> {
        let value = self.scalar(value)?;
        let matching = arms.iter().position(|arm| arm.values.contains(&value));
        let default = arms.iter().position(|arm| arm.is_default);
        let first = matching.or(default).unwrap_or(arms.len());
        for arm in &arms[first..] {
            match self.block(&arm.body)? {
                Completion::Normal => {}
                Completion::Break => break,
                jump => return Some(jump),
            }
        }
        Some(Completion::Normal)
    }
}

/// `old op operand`, computed in the operand's type and converted back.
fn combine(op: BinaryOp, old: Value, operand: Value) -> Value {
    let scalar = operand.scalar;
    let bits = scalar::binary(op, scalar, old.to(scalar).bits, operand.bits);
    Value { scalar, bits }.to(old.scalar)
}

/// The part of a constant that `access` reads. One that the aggregate leaves out is zero.
fn part_or_zero(whole: Expr, index: usize, access: &Expr) -> Expr {
    match whole.kind {
        ExprKind::Aggregate(mut parts) if index < parts.len() => parts.swap_remove(index),
        _ => Expr::zero(&access.ty, access.span),
    }
}

/// Where each of an aggregate's `parts` lies in it, in bytes.
pub fn part_offsets(layouts: &Layouts, ty: &Type, parts: &[Expr]) -> Vec<u64> {
    if ty.is_struct() {
        let fields = layouts.fields(ty).iter();
        return fields.map(|field| field.offset).collect();
    }
    let mut offsets = Vec::with_capacity(parts.len());
    let mut offset = 0;
    for part in parts {
        offsets.push(offset);
        offset += match ty {
            // A vector of three has no padding when it is part of a longer one.
            Type::Vector(element, _) => part.ty.components() as u64 * element.size(),
            _ => layouts.size(&part.ty),
        };
    }
    offsets
}

/// Writes an evaluated constant over zeroed `bytes`.
pub fn write_constant(layouts: &Layouts, value: &Expr, bytes: &mut [u8]) {
    match &value.kind {
        ExprKind::Constant(value) => value.scalar.write(value.bits, bytes),
        ExprKind::Aggregate(parts) => {
            let offsets = part_offsets(layouts, &value.ty, parts);
            for (part, offset) in parts.iter().zip(offsets) {
                write_constant(layouts, part, &mut bytes[offset as usize..]);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    /// What a function with this body returns.
    fn returned(body: &str) -> Option<i128> {
        cuda(&format!("struct P {{ int x, y; }}; int f() {{ {body} }}")).try_value("f()")
    }

    #[test]
    fn loops_run_with_their_jumps() {
        let skipping = "int sum = 0;
            for (int i = 0; ; i++) { if (i % 2) continue; if (i > 6) break; sum += i; }
            return sum;";
        assert_eq!(returned(skipping), Some(12));
        assert_eq!(returned("int n = 5; do n++; while (0); return n;"), Some(6));
    }

    #[test]
    fn a_switch_falls_through() {
        let body = "int n = 0;
            switch (2) { default: n += 1; case 2: n += 10; case 3: n += 100; break; case 4: n = 0; }
            return n;";
        assert_eq!(returned(body), Some(110));
    }

    #[test]
    fn an_update_gives_its_old_or_its_new_value() {
        assert_eq!(
            returned("int n = 1; int old = n++; return old * 10 + ++n;"),
            Some(13)
        );
        assert_eq!(returned("char c = 100; c += 100; return c;"), Some(-56));
    }

    #[test]
    fn parts_that_braces_leave_out_are_zero() {
        assert_eq!(
            returned("P p = {}; p.y = 3; return p.x * 10 + p.y;"),
            Some(3)
        );
        let mut file = cuda("const int table[4] = {5, 6};");
        assert_eq!(file.value("table[1] + table[3]"), 6);
        assert_eq!(file.try_value("table[4]"), None);
    }

    #[test]
    fn what_is_undefined_or_endless_is_no_constant() {
        assert_eq!(returned("int zero = 0; return 1 / zero;"), None);
        assert_eq!(returned("for (;;) {}"), None);
    }

    #[test]
    fn math_built_ins_are_evaluated() {
        assert_eq!(opencl("").value("(int)sqrt(49.0f) + popcount(7)"), 10);
    }

    #[test]
    fn a_constant_is_written_with_its_padding() {
        let program = opencl(
            "constant struct { char c; short s[2]; } value = {1, {2}};
             kernel void k() { value.c; }",
        );
        let program = program.program();
        let initial = program.variables[0].initial.as_ref().unwrap();
        let mut bytes = [0; 6];
        write_constant(&program.layouts, initial, &mut bytes);
        assert_eq!(bytes, [1, 0, 2, 0, 0, 0]);
    }
}
