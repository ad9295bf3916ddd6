//! Evaluates constant expressions, `constexpr` functions included.
//!
//! A value is an expression made only of `Constant`, `Zero` and `Aggregate`.

use std::collections::HashMap;

use super::builtins::Intrinsic;
use super::scalar::{self, Value};
use super::tree::{Expr, ExprKind, Program, Stmt, StmtKind, VariableId};
use super::types::{Layouts, Type};

const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 1500;

pub struct Evaluator<'a> {
    program: &'a Program,
    known: &'a HashMap<VariableId, Expr>,
    locals: HashMap<VariableId, Expr>,
    steps: usize,
    depth: usize,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Expr),
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program, known: &'a HashMap<VariableId, Expr>) -> Self {
        Evaluator {
            program,
            known,
            locals: HashMap::new(),
            steps: 0,
            depth: 0,
        }
    }

    /// `None` if `expr` depends on the run, or takes too long.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Expr> {
        if self.depth > MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = self.value(expr);
        self.depth -= 1;
        value
    }

    fn scalar(&mut self, expr: &Expr) -> Option<Value> {
        self.evaluate(expr)?.as_constant()
    }

    fn value(&mut self, expr: &Expr) -> Option<Expr> {
        let number = |bits: u64| {
            Some(Expr::constant(
                Value {
                    scalar: expr.ty.scalar()?,
                    bits,
                },
                expr.span,
            ))
        };
        let aggregate = |parts: Vec<Expr>| {
            Some(Expr::new(
                ExprKind::Aggregate(parts),
                expr.ty.clone(),
                expr.span,
            ))
        };
        match &expr.kind {
            ExprKind::Constant(_) => Some(expr.clone()),
            ExprKind::Zero => Some(zero(expr)),
            ExprKind::Variable(id) => self.locals.get(id).or(self.known.get(id)).cloned(),
            ExprKind::Aggregate(parts) => aggregate(
                parts
                    .iter()
                    .map(|part| self.evaluate(part))
                    .collect::<Option<_>>()?,
            ),
            ExprKind::Member(whole, index) if !self.program.layouts.is_union(&whole.ty) => {
                Some(part(self.evaluate(whole)?, *index, expr))
            }
            ExprKind::Deref(pointer) => {
                let ExprKind::Offset(base, index) = &pointer.kind else {
                    return None;
                };
                let ExprKind::AddressOf(array) = &base.kind else {
                    return None;
                };
                let (Type::Array(_, length), index) = (&array.ty, self.scalar(index)?.as_integer())
                else {
                    return None;
                };
                (0..i128::from(*length)).contains(&index).then_some(part(
                    self.evaluate(array)?,
                    index as usize,
                    expr,
                ))
            }
            ExprKind::Unary(op, a) => {
                number(scalar::unary(*op, a.ty.scalar()?, self.scalar(a)?.bits))
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.scalar(a)?, self.scalar(b)?);
                number(scalar::binary(*op, a.scalar, a.bits, b.bits))
                    .filter(|_| !op.divides() || b.is_true() || b.scalar.is_float())
            }
            ExprKind::Compare(op, a, b) => number(
                scalar::compare(
                    *op,
                    a.ty.scalar()?,
                    self.scalar(a)?.bits,
                    self.scalar(b)?.bits,
                )
                .into(),
            ),
            ExprKind::Conditional(test, yes, no) => self
                .scalar(test)
                .and_then(|test| self.evaluate(if test.is_true() { yes } else { no })),
            ExprKind::Comma(first, second) => {
                self.evaluate(first).and_then(|_| self.evaluate(second))
            }
            ExprKind::Convert(a) if expr.ty.is_vector() && !a.ty.is_vector() => {
                aggregate(vec![self.evaluate(a)?; expr.ty.components()])
            }
            ExprKind::Convert(a) => number(self.scalar(a)?.to(expr.ty.scalar()?).bits),
            ExprKind::Bitcast(a) => number(expr.ty.scalar()?.wrap(self.scalar(a)?.bits)),
            ExprKind::Assign(target, value) => self
                .evaluate(value)
                .and_then(|value| self.assign(target, value)),
            ExprKind::Update {
                target,
                op,
                operand,
                gives_old,
            } => {
                let (old, operand) = (self.scalar(target)?, self.scalar(operand)?);
                let new = Value {
                    bits: scalar::binary(
                        *op,
                        operand.scalar,
                        old.to(operand.scalar).bits,
                        operand.bits,
                    ),
                    ..operand
                };
                let new = self.assign(target, number(new.to(old.scalar).bits)?)?;
                if *gives_old {
                    number(old.bits)
                } else {
                    Some(new)
                }
            }
            ExprKind::Intrinsic(Intrinsic::Math(function), arguments) => {
                let mut bits = [0; 3];
                for (slot, argument) in bits.iter_mut().zip(arguments) {
                    *slot = self.scalar(argument)?.bits;
                }
                number(function.apply(arguments[0].ty.scalar()?, bits))
            }
            ExprKind::Call(function, arguments) => {
                let function = &self.program.functions[*function];
                let arguments = arguments
                    .iter()
                    .map(|argument| self.evaluate(argument))
                    .collect::<Option<Vec<_>>>()?;
                let caller = std::mem::replace(
                    &mut self.locals,
                    function.parameters.iter().copied().zip(arguments).collect(),
                );
                let flow = self.block(&function.body);
                self.locals = caller;
                if let Flow::Return(value) = flow? {
                    Some(value)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn assign(&mut self, target: &Expr, value: Expr) -> Option<Expr> {
        match &target.kind {
            ExprKind::Variable(id) => *self.locals.get_mut(id)? = value.clone(),
            ExprKind::Member(whole, index) => {
                let current = self.evaluate(whole)?;
                let fields = self.program.layouts.fields(&whole.ty).iter().enumerate();
                let mut parts: Vec<Expr> = fields
                    .map(|(i, field)| {
                        part(
                            current.clone(),
                            i,
                            &Expr::new(ExprKind::Zero, field.ty.clone(), whole.span),
                        )
                    })
                    .collect();
                parts[*index] = value.clone();
                self.assign(
                    whole,
                    Expr {
                        kind: ExprKind::Aggregate(parts),
                        ..current
                    },
                )?;
            }
            _ => return None,
        }
        Some(value)
    }

    fn block(&mut self, body: &[Stmt]) -> Option<Flow> {
        body.iter()
            .map(|statement| self.statement(statement))
            .find(|flow| !matches!(flow, Some(Flow::Next)))
            .unwrap_or(Some(Flow::Next))
    }

    fn statement(&mut self, statement: &Stmt) -> Option<Flow> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let flow = self.flow(statement);
        self.depth -= 1;
        flow
    }

    fn flow(&mut self, statement: &Stmt) -> Option<Flow> {
        match &statement.kind {
            StmtKind::Block(body) => return self.block(body),
            StmtKind::Declare(variables) => {
                for (id, value) in variables {
                    let variable = &self.program.variables[*id];
                    let value = self.evaluate(value.as_ref().unwrap_or(&Expr::new(
                        ExprKind::Zero,
                        variable.ty.clone(),
                        variable.span,
                    )))?;
                    self.locals.insert(*id, value);
                }
            }
            StmtKind::Expr(expr) => drop(self.evaluate(expr)?),
            StmtKind::If(test, then, otherwise) => {
                let chosen = if self.scalar(test)?.is_true() {
                    Some(then)
                } else {
                    otherwise.as_ref()
                };
                return chosen.map_or(Some(Flow::Next), |chosen| self.statement(chosen));
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first,
            } => {
                let mut tests = *test_first;
                while !std::mem::replace(&mut tests, true)
                    || condition
                        .as_ref()
                        .map_or(Some(true), |test| Some(self.scalar(&test.expr)?.is_true()))?
                {
                    match self.statement(body)? {
                        Flow::Break => break,
                        Flow::Return(value) => return Some(Flow::Return(value)),
                        _ => step
                            .iter()
                            .try_for_each(|step| self.evaluate(&step.expr).map(drop))?,
                    }
                }
            }
            StmtKind::Switch(value, arms) => {
                let value = self.scalar(value)?;
                let first = arms
                    .iter()
                    .position(|arm| arm.values.contains(&value))
                    .or(arms.iter().position(|arm| arm.is_default));
                for arm in &arms[first.unwrap_or(arms.len())..] {
                    match self.block(&arm.body)? {
                        Flow::Next => {}
                        Flow::Break => break,
                        flow => return Some(flow),
                    }
                }
            }
            StmtKind::Break => return Some(Flow::Break),
            StmtKind::Continue => return Some(Flow::Continue),
            StmtKind::Return(value) => return self.evaluate(value.as_ref()?).map(Flow::Return),
        }
        Some(Flow::Next)
    }
}

/// Zero, in the type of `model`.
fn zero(model: &Expr) -> Expr {
    let kind = model.ty.scalar().map_or(ExprKind::Zero, |scalar| {
        ExprKind::Constant(Value { scalar, bits: 0 })
    });
    Expr::new(kind, model.ty.clone(), model.span)
}

fn part(whole: Expr, index: usize, model: &Expr) -> Expr {
    match whole.kind {
        ExprKind::Aggregate(mut parts) if index < parts.len() => parts.swap_remove(index),
        _ => zero(model),
    }
}

/// Where each of an aggregate's `parts` lies in it, in bytes.
pub fn part_offsets(layouts: &Layouts, ty: &Type, parts: &[Expr]) -> Vec<u64> {
    if ty.is_struct() {
        return layouts
            .fields(ty)
            .iter()
            .map(|field| field.offset)
            .collect();
    }
    let size = |part: &Expr| {
        if ty.is_vector() {
            part.ty.components() as u64 * ty.element().map_or(0, |element| element.size())
        } else {
            layouts.size(&part.ty)
        }
    };
    parts
        .iter()
        .scan(0, |next, part| {
            Some(std::mem::replace(next, *next + size(part)))
        })
        .collect()
}

/// Writes an evaluated constant over zeroed `bytes`.
pub fn write_constant(layouts: &Layouts, value: &Expr, bytes: &mut [u8]) {
    match &value.kind {
        ExprKind::Constant(value) => value.scalar.write(value.bits, bytes),
        ExprKind::Aggregate(parts) => {
            for (part, offset) in parts.iter().zip(part_offsets(layouts, &value.ty, parts)) {
                write_constant(layouts, part, &mut bytes[offset as usize..]);
            }
        }
        _ => {}
    }
}
