//! Gives each expression its symbolic value, and notes the accesses and comparisons in it.

use super::facts::{
    Access, AccessKind, Comparison, Derived, Influence, Memory, SourceKind, Subscript,
};
use super::interpreter::Interpreter;
use super::polynomial::{Polynomial, Symbol};
use super::value::Symbolic;
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::evaluate::part_offsets;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use crate::lang::tree::{Expr, ExprKind, FunctionId, VariableId};
use crate::lang::types::{Space, Type};

/// The guesses need not be exact for a machine with another.
const WARP_SIZE: i64 = 32;
const MAX_SHIFT: i64 = 40;

impl Interpreter<'_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Symbolic {
        if self.expressions_left == 0 {
            return self.unknown(Influence::default());
        }
        self.expressions_left -= 1;
        if let Some(address) = self.address(expr) {
            return self.read(&address, expr);
        }
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(*value),
            ExprKind::Zero => Symbolic::default(),
            ExprKind::AddressOf(object) => self
                .address(object)
                .unwrap_or_else(|| self.unknown_of(&[object])),
            ExprKind::Member(whole, field) => {
                let offset = self.program.layouts.fields(&whole.ty)[*field].offset;
                self.part_of(whole, offset, &expr.ty)
            }
            ExprKind::Offset(pointer, index) => self.offset(pointer, index),
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                let value = self.evaluate(operand);
                value.combined(&value, value.sum.scaled(-1))
            }
            ExprKind::Binary(op, left, right) => {
                let left = self.evaluate(left);
                let right = self.evaluate(right);
                self.binary(*op, left, right, expr)
            }
            ExprKind::Compare(..) => {
                let influence = self.evaluate_test(expr, true);
                self.unknown(influence)
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let outer = self.control;
                let influence = self.evaluate_test(test, true);
                self.control |= influence;
                let then = self.evaluate(then);
                let otherwise = self.evaluate(otherwise);
                self.control = outer;
                self.merge(then, otherwise, influence)
            }
            ExprKind::Comma(first, second) => {
                self.evaluate(first);
                self.evaluate(second)
            }
            ExprKind::Assign(target, value) => {
                let value = self.evaluate(value);
                if let Some(address) = self.address(target) {
                    self.note_access(&address, target, AccessKind::Write);
                    self.store(&address, value.clone());
                }
                value
            }
            ExprKind::Update {
                target,
                op,
                operand,
                gives_old,
            } => self.update(target, *op, operand, *gives_old),
            ExprKind::Convert(operand) | ExprKind::Bitcast(operand) => self.evaluate(operand),
            ExprKind::Aggregate(items) => self.aggregate(&expr.ty, items),
            ExprKind::Call(callee, arguments) => {
                // A fault inside the library is reported at the call.
                if self.program.functions[*callee].built_in {
                    self.note_decision(expr, Influence::default());
                }
                self.call(*callee, arguments)
            }
            ExprKind::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands, expr),
            _ => self.unknown_of(&expr.children()),
        }
    }

    /// Gives what a test depends on. `works_if` is its value in the threads that go on to do the work.
    pub fn evaluate_test(&mut self, test: &Expr, works_if: bool) -> Influence {
        match &test.kind {
            ExprKind::Convert(inner) => self.evaluate_test(inner, works_if),
            // `&&` and `||`
            ExprKind::Conditional(first, then, otherwise) => {
                let outer = self.control;
                let mut influence = self.evaluate_test(first, works_if);
                self.control |= influence;
                influence |= self.evaluate_test(then, works_if);
                influence |= self.evaluate_test(otherwise, works_if);
                self.control = outer;
                influence
            }
            // `!`
            ExprKind::Compare(op, inner, zero)
                if is_test(inner) && zero.as_constant().is_some_and(|zero| !zero.is_true()) =>
            {
                self.evaluate_test(inner, works_if == (*op == CompareOp::NotEqual))
            }
            ExprKind::Compare(op, left, right) => {
                let left = self.evaluate(left);
                let right = self.evaluate(right);
                let difference = right.sum.minus(&left.sum);
                self.note_comparison(*op, &difference, works_if);
                left.influence | right.influence | self.kind_of_test(&difference)
            }
            _ => {
                let value = self.evaluate(test);
                value.influence | self.kind_of_test(&value.sum)
            }
        }
    }

    /// `difference` is the right side less the left.
    fn note_comparison(&mut self, op: CompareOp, difference: &Polynomial, works_if: bool) {
        let one = Polynomial::constant(1);
        let margin = match op {
            CompareOp::Less => difference.clone(),
            CompareOp::LessOrEqual => difference.plus(&one),
            CompareOp::Greater => difference.scaled(-1),
            CompareOp::GreaterOrEqual => one.minus(difference),
            CompareOp::Equal | CompareOp::NotEqual => return,
        };
        if !self.is_rehearsing {
            self.facts.comparisons.push(Comparison {
                margin: if works_if { margin } else { one.minus(&margin) },
                of_loop: None,
            });
        }
    }

    fn kind_of_test(&self, tested: &Polynomial) -> Influence {
        let facts = &self.facts;
        let mut kind = Influence::default();
        let is_opaque = facts.is_opaque(tested);
        if !is_opaque && !facts.has_position(tested) {
            return kind;
        }
        let has_inputs = !facts.inputs(tested).is_empty();
        if is_opaque || !has_inputs || !facts.has_block(tested) {
            kind |= Influence::THREAD_TEST;
        }
        if is_opaque || !has_inputs {
            kind |= Influence::POSITION_TEST;
        }
        kind
    }

    fn constant(&mut self, value: Value) -> Symbolic {
        if value.scalar.is_float() && value.as_float().fract() != 0.0 {
            return self.unknown(Influence::default());
        }
        // `i + -1u` is a step back.
        let value = if value.scalar == Scalar::U32 {
            value.to(Scalar::I32)
        } else {
            value
        };
        Symbolic::of(Polynomial::constant(value.as_integer() as i64))
    }

    fn unknown_of(&mut self, operands: &[&Expr]) -> Symbolic {
        let mut influence = Influence::default();
        for operand in operands {
            let value = self.evaluate(operand);
            influence |= value.influence;
        }
        self.unknown(influence)
    }

    /// `None` if `expr` is no object in memory, and then nothing has been evaluated.
    fn address(&mut self, expr: &Expr) -> Option<Symbolic> {
        match &expr.kind {
            ExprKind::Variable(id) => Some(Symbolic::start_of(Memory::Variable(*id))),
            ExprKind::Temporary(id, value) => {
                let value = self.evaluate(value);
                self.declare(*id, Some(value));
                Some(Symbolic::start_of(Memory::Variable(*id)))
            }
            ExprKind::Deref(pointer) => Some(self.evaluate(pointer)),
            ExprKind::Member(whole, field) => {
                let offset = self.program.layouts.fields(&whole.ty)[*field].offset;
                Some(self.address(whole)?.moved_by(offset))
            }
            ExprKind::Swizzle(whole, components) => {
                let offset = u64::from(*components.first()?) * whole.ty.element()?.size();
                Some(self.address(whole)?.moved_by(offset))
            }
            _ => None,
        }
    }

    /// The variable and the offset, if `address` is a known place in a private variable.
    fn private_cell(&self, address: &Symbolic) -> Option<(VariableId, u64)> {
        let id = self.private_variable(address)?;
        Some((id, address.sum.as_constant()?.try_into().ok()?))
    }

    fn private_variable(&self, address: &Symbolic) -> Option<VariableId> {
        match address.memory? {
            Memory::Variable(id) if self.program.variables[id].space == Space::Private => Some(id),
            _ => None,
        }
    }

    fn read(&mut self, address: &Symbolic, object: &Expr) -> Symbolic {
        self.note_access(address, object, AccessKind::Read);
        let mut influence = address.influence;
        let Some(memory) = address.memory else {
            return self.unknown(influence);
        };
        influence |= self.contents.get(&memory).copied().unwrap_or_default();
        if let Some((id, offset)) = self.private_cell(address) {
            let end = offset + self.program.layouts.size(&object.ty);
            let cells = self.cells.range((id, offset)..(id, end));
            let parts = cells
                .map(|(&(_, at), value)| (at - offset, value.clone()))
                .collect();
            return self.assemble(parts, &object.ty, influence);
        }
        let source = match memory {
            Memory::Argument(source) if object.ty.is_pointer() => {
                return Symbolic {
                    influence: influence | Influence::of(source),
                    ..Symbolic::start_of(Memory::Row(source))
                };
            }
            Memory::Argument(source) => source,
            Memory::Row(source) => return self.unknown(influence | Influence::of(source)),
            Memory::Variable(id) => {
                let variable = &self.program.variables[id];
                if let Some(initial) = variable
                    .initial
                    .as_ref()
                    .filter(|_| variable.ty.is_scalar())
                {
                    return self.evaluate(initial);
                }
                if !matches!(variable.space, Space::Constant | Space::Global)
                    || variable.initial.is_some()
                {
                    return self.unknown(influence);
                }
                if let Some(value) = self.add_source(&variable.name, &variable.ty) {
                    return value;
                }
                self.source_id(&variable.name, SourceKind::Buffer { item_bytes: 1 })
            }
        };
        influence |= Influence::of(source);
        if !object.ty.is_integer() {
            return self.unknown(influence);
        }
        Symbolic {
            influence,
            ..Symbolic::of(self.derive(Derived::Loaded(source, address.sum.clone())))
        }
    }

    /// A value of type `ty` from those of its scalars that are known. The others depend on `influence`.
    fn assemble(
        &mut self,
        mut parts: Vec<(u64, Symbolic)>,
        ty: &Type,
        mut influence: Influence,
    ) -> Symbolic {
        if matches!(ty, Type::Scalar(_) | Type::Pointer(..)) && matches!(parts[..], [(0, _)]) {
            return parts.remove(0).1;
        }
        for (_, part) in &parts {
            influence |= part.influence;
        }
        Symbolic {
            parts,
            ..self.unknown(influence)
        }
    }

    fn part_of(&mut self, whole: &Expr, offset: u64, ty: &Type) -> Symbolic {
        let whole = self.evaluate(whole);
        let bytes = offset..offset + self.program.layouts.size(ty);
        let inside = whole.parts.into_iter().filter(|(at, _)| bytes.contains(at));
        let parts = inside.map(|(at, part)| (at - offset, part)).collect();
        self.assemble(parts, ty, whole.influence)
    }

    fn aggregate(&mut self, ty: &Type, items: &[Expr]) -> Symbolic {
        let mut parts = Vec::new();
        for (offset, item) in part_offsets(&self.program.layouts, ty, items)
            .into_iter()
            .zip(items)
        {
            let value = self.evaluate(item);
            if value.parts.is_empty() {
                parts.push((offset, value));
            } else {
                parts.extend(
                    value
                        .parts
                        .into_iter()
                        .map(|(at, part)| (offset + at, part)),
                );
            }
        }
        self.assemble(parts, ty, Influence::default())
    }

    pub fn store(&mut self, address: &Symbolic, value: Symbolic) {
        let Some(memory) = address.memory else { return };
        let cell = self.private_cell(address);
        let is_scalar_variable =
            cell.is_some_and(|(id, _)| self.program.variables[id].ty.is_scalar());
        if !is_scalar_variable {
            *self.contents.entry(memory).or_default() |= value.influence;
        }
        let Some((id, offset)) = cell else { return };
        if value.parts.is_empty() {
            self.cells.insert((id, offset), value);
            return;
        }
        for (at, part) in value.parts {
            self.cells.insert((id, offset + at), part);
        }
    }

    fn note_access(&mut self, address: &Symbolic, object: &Expr, kind: AccessKind) {
        if self.is_rehearsing || self.private_cell(address).is_some() {
            return;
        }
        let accessed = match (kind, object.ty.pointee()) {
            (AccessKind::Atomic, Some((pointee, _))) => pointee,
            _ => &object.ty,
        };
        self.facts.accesses.push(Access {
            memory: address.memory,
            offset: address.sum.clone(),
            bytes: self.program.layouts.size(accessed),
            kind,
            span: object.span,
            address: address.influence,
            control: self.control,
        });
    }

    fn offset(&mut self, pointer: &Expr, index: &Expr) -> Symbolic {
        let start = self.evaluate(pointer);
        let elements = self.evaluate(index);
        let is_shared = matches!(start.memory, Some(Memory::Variable(id)) if self.program.variables[id].space == Space::Shared);
        let is_made_by_all =
            !self.control.overlaps(Influence::THREAD_TEST) && !elements.is_approximate;
        if let Some(length) = array_length(pointer)
            && is_shared
            && is_made_by_all
            && !self.is_rehearsing
        {
            let index = elements.sum.clone();
            self.facts.subscripts.push(Subscript { index, length });
        }
        self.advance(&start, &elements, &pointer.ty)
    }

    fn advance(&self, pointer: &Symbolic, elements: &Symbolic, ty: &Type) -> Symbolic {
        let size = ty
            .pointee()
            .map_or(1, |(item, _)| self.program.layouts.size(item));
        pointer.combined(
            elements,
            pointer.sum.plus(&elements.sum.scaled(size as i64)),
        )
    }

    fn update(&mut self, target: &Expr, op: BinaryOp, operand: &Expr, gives_old: bool) -> Symbolic {
        let mut operand = self.evaluate(operand);
        let Some(address) = self.address(target) else {
            return self.unknown(operand.influence);
        };
        let old = self.read(&address, target);
        let new = if target.ty.is_pointer() {
            if op == BinaryOp::Subtract {
                operand.sum = operand.sum.scaled(-1);
            }
            self.advance(&old, &operand, &target.ty)
        } else {
            self.binary(op, old.clone(), operand, target)
        };
        self.note_access(&address, target, AccessKind::Write);
        self.store(&address, new.clone());
        if gives_old { old } else { new }
    }

    /// `result` has the type and the place of the operation.
    fn binary(&mut self, op: BinaryOp, left: Symbolic, right: Symbolic, result: &Expr) -> Symbolic {
        let is_float = result.ty.element().is_some_and(Scalar::is_float);
        if is_float
            && [&left, &right]
                .iter()
                .any(|side| self.facts.is_opaque(&side.sum))
        {
            return self.unknown(left.influence | right.influence);
        }
        if op.divides() && !is_float {
            self.note_decision(result, right.influence);
        }
        let (a, b) = (&left.sum, &right.sum);
        let sum = match op {
            BinaryOp::Add | BinaryOp::Or => Some(a.plus(b)),
            BinaryOp::Subtract => Some(a.minus(b)),
            BinaryOp::Multiply => a.times(b),
            BinaryOp::Divide => Some(self.quotient(a, b)),
            BinaryOp::Remainder => Some(self.derive(Derived::Remainder(a.clone(), b.clone()))),
            BinaryOp::And => self.masked(a, b),
            BinaryOp::ShiftLeft | BinaryOp::ShiftLeftClamped => a.times(&self.power_of_two(b)),
            BinaryOp::ShiftRight | BinaryOp::ShiftRightClamped => {
                let divisor = self.power_of_two(b);
                Some(self.quotient(a, &divisor))
            }
            BinaryOp::Min | BinaryOp::Max => return self.clamp(left, right, op == BinaryOp::Min),
            BinaryOp::Xor => None,
        };
        let sum = sum.unwrap_or_else(|| self.derive(Derived::Unknown));
        left.combined(&right, sum)
    }

    fn quotient(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Polynomial {
        if let Some(divisor) = divisor.as_constant() {
            let of_constant = dividend
                .as_constant()
                .and_then(|dividend| dividend.checked_div(divisor));
            if let Some(exact) = of_constant
                .map(Polynomial::constant)
                .or(dividend.divided_exactly(divisor))
            {
                return exact;
            }
        }
        self.derive(Derived::Quotient(dividend.clone(), divisor.clone()))
    }

    /// `value & (2ⁿ - 1)` is a remainder, and so is `value & (size - 1)` taken to be.
    fn masked(&mut self, value: &Polynomial, mask: &Polynomial) -> Option<Polynomial> {
        let modulus = mask.plus(&Polynomial::constant(1));
        let is_low_bits = match modulus.as_constant() {
            Some(modulus) => modulus > 0 && modulus.count_ones() == 1,
            None => mask.constant_term() == -1,
        };
        is_low_bits.then(|| self.derive(Derived::Remainder(value.clone(), modulus)))
    }

    fn power_of_two(&mut self, exponent: &Polynomial) -> Polynomial {
        match exponent.as_constant() {
            Some(exponent @ 0..=MAX_SHIFT) => Polynomial::constant(1 << exponent),
            _ => self.derive(Derived::PowerOfTwo(exponent.clone())),
        }
    }

    /// `min(i, n - 1)` says as much about `n` as `if (i < n)` does.
    fn clamp(&mut self, left: Symbolic, right: Symbolic, is_min: bool) -> Symbolic {
        let difference = right.sum.minus(&left.sum);
        let left_varies = self.facts.has_position(&left.sum);
        self.note_comparison(CompareOp::Less, &difference, is_min == left_varies);
        self.merge(left, right, Influence::default())
    }

    fn call(&mut self, callee: FunctionId, arguments: &[Expr]) -> Symbolic {
        let function = &self.program.functions[callee];
        let values: Vec<Symbolic> = arguments
            .iter()
            .map(|argument| self.evaluate(argument))
            .collect();
        for (&parameter, value) in function.parameters.iter().zip(values) {
            self.declare(parameter, Some(value));
        }
        let control = self.control;
        let callers_result = self.result.take();
        self.run_all(&function.body);
        self.control = control;
        std::mem::replace(&mut self.result, callers_result).unwrap_or_default()
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Expr], call: &Expr) -> Symbolic {
        if let (Intrinsic::Assert, [test]) = (intrinsic, operands) {
            let influence = self.evaluate_test(test, true);
            self.note_decision(call, influence);
            return Symbolic::default();
        }
        let values: Vec<Symbolic> = operands
            .iter()
            .map(|operand| self.evaluate(operand))
            .collect();
        let mut influence = values
            .iter()
            .fold(Influence::default(), |all, value| all | value.influence);
        match (intrinsic, &values[..]) {
            (Intrinsic::Query(query), _) => {
                let axis = values.first().and_then(|axis| axis.sum.as_constant());
                if let Some(sum) = self.query(query, axis.unwrap_or(0).clamp(0, 2) as usize) {
                    return Symbolic::of(sum);
                }
            }
            (Intrinsic::Math(function), _) => {
                if let Some(value) = self.math(function.name, &values, call) {
                    return value;
                }
            }
            (Intrinsic::Atomic(..), [pointer, ..]) => {
                self.note_access(pointer, &operands[0], AccessKind::Atomic);
                if let Some(Memory::Argument(source)) = pointer.memory {
                    influence |= Influence::of(source);
                }
            }
            (Intrinsic::Barrier { .. } | Intrinsic::Warp(..), _) => {
                self.note_decision(call, Influence::default())
            }
            (Intrinsic::VectorLoad, [pointer]) => return self.read(pointer, call),
            (Intrinsic::VectorStore, [_, pointer]) => {
                self.note_access(pointer, &operands[0], AccessKind::Write)
            }
            _ => {}
        }
        self.unknown(influence)
    }

    /// The functions that indices are made with.
    fn math(&mut self, name: &str, values: &[Symbolic], call: &Expr) -> Option<Symbolic> {
        Some(match (name, values) {
            ("min" | "max", [a, b]) => self.clamp(a.clone(), b.clone(), name == "min"),
            ("clamp", [value, _, highest]) => self.clamp(value.clone(), highest.clone(), true),
            ("ceil" | "floor", [value]) => value.clone(),
            ("mul24", [a, b]) => self.binary(BinaryOp::Multiply, a.clone(), b.clone(), call),
            ("mad24", [a, b, c]) => {
                let product = self.binary(BinaryOp::Multiply, a.clone(), b.clone(), call);
                self.binary(BinaryOp::Add, product, c.clone(), call)
            }
            _ => return None,
        })
    }

    fn query(&mut self, query: Query, axis: usize) -> Option<Polynomial> {
        let thread = Polynomial::symbol(Symbol::Thread(axis));
        let block = Polynomial::symbol(Symbol::Block(axis));
        let block_size = Polynomial::symbol(Symbol::BlockSize(axis));
        let grid_size = Polynomial::symbol(Symbol::GridSize(axis));
        let warp_size = Polynomial::constant(WARP_SIZE);
        Some(match query {
            Query::ThreadIndex => thread,
            Query::BlockIndex => block,
            Query::BlockSize => block_size,
            Query::GridSize => grid_size,
            Query::GlobalIndex => block.times(&block_size)?.plus(&thread),
            Query::GlobalSize => grid_size.times(&block_size)?,
            Query::WarpSize | Query::LanesInWarp => warp_size,
            Query::Lane => self.derive(Derived::Remainder(thread, warp_size)),
            Query::WarpIndex => self.quotient(&thread, &warp_size),
            Query::WarpCount => self.quotient(&block_size, &warp_size),
            _ => return None,
        })
    }
}

fn is_test(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Convert(inner) => is_test(inner),
        ExprKind::Compare(..) => true,
        ExprKind::Conditional(..) => expr.ty == Type::BOOL,
        _ => false,
    }
}

/// The length of the array that `pointer` is the start of, if the source gives it.
fn array_length(pointer: &Expr) -> Option<u64> {
    match &pointer.kind {
        ExprKind::AddressOf(array) => match array.ty {
            Type::Array(_, length @ 1..) => Some(length),
            _ => None,
        },
        _ => None,
    }
}
