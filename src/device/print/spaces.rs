//! Infers the address space that each pointer points into. [`Space::Generic`] stands for one that is not known yet.

use super::printer::Printer;
use super::refusal::{PrintResult, Unprintable};
use crate::lang::tree::{Expr, ExprKind, Function, StmtKind, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::Span;

/// A pointer of which nothing is known is taken to point into global memory.
pub fn space_or_global(space: Space) -> Space {
    if space == Space::Generic {
        Space::Global
    } else {
        space
    }
}

/// `ty` as it is printed: every unknown space is global, and `const` is gone, since the tree has been checked.
pub fn resolved(ty: &Type) -> Type {
    match ty {
        Type::Pointer(pointee, qualifiers) => resolved(pointee).pointer(Qualifiers {
            space: space_or_global(qualifiers.space),
            constant: false,
            ..*qualifiers
        }),
        Type::Array(element, length) => Type::Array(resolved(element).into(), *length),
        _ => ty.clone(),
    }
}

/// `ty`, with the spaces that it leaves open taken from `known`. Fails at `span` where the two disagree.
pub fn unify(ty: &Type, known: &Type, span: Span) -> PrintResult<Type> {
    match (ty, known) {
        (Type::Pointer(pointee, qualifiers), Type::Pointer(known_pointee, known_qualifiers)) => {
            let space = unify_spaces(qualifiers.space, known_qualifiers.space, span)?;
            let pointee = unify(pointee, known_pointee, span)?;
            Ok(pointee.pointer(Qualifiers {
                space,
                ..*qualifiers
            }))
        }
        (Type::Array(element, length), Type::Array(known_element, _)) => {
            let element = unify(element, known_element, span)?;
            Ok(Type::Array(element.into(), *length))
        }
        _ => Ok(ty.clone()),
    }
}

fn unify_spaces(first: Space, second: Space, span: Span) -> PrintResult<Space> {
    if first == Space::Generic {
        return Ok(second);
    }
    if second == Space::Generic || second == first {
        return Ok(first);
    }
    Err(Unprintable::TwoAddressSpaces {
        span,
        first,
        second,
    })
}

/// Whether `ty` is a pointer or an array of them. A pointer in a struct is always global, so it needs no inference.
fn has_spaces(ty: &Type) -> bool {
    match ty {
        Type::Array(element, _) => has_spaces(element),
        Type::Pointer(..) => true,
        _ => false,
    }
}

/// A pointer is stored somewhere, so that place must point into the same space.
struct SpaceConstraint<'a> {
    destination: PointerDestination,
    value: &'a Expr,
}

#[derive(Clone, Copy)]
enum PointerDestination {
    Variable(VariableId),
    /// The function returns it.
    Result,
}

fn constraints_in<'a>(function: &'a Function) -> Vec<SpaceConstraint<'a>> {
    let mut constraints = Vec::new();
    let mut add = |destination, value: &'a Expr| {
        if has_spaces(&value.ty) {
            constraints.push(SpaceConstraint { destination, value });
        }
    };
    function.walk_statements(&mut |statement| match &statement.kind {
        StmtKind::Declare(variables) => {
            for (id, initializer) in variables {
                if let Some(value) = initializer {
                    add(PointerDestination::Variable(*id), value);
                }
            }
        }
        StmtKind::Return(Some(value)) => add(PointerDestination::Result, value),
        _ => {}
    });
    function.walk_expressions(&mut |expr| match &expr.kind {
        ExprKind::Temporary(id, value) => add(PointerDestination::Variable(*id), value),
        ExprKind::Assign(target, value) => {
            if let ExprKind::Variable(id) = target.kind {
                add(PointerDestination::Variable(id), value);
            }
        }
        _ => {}
    });
    constraints
}

/// The first pointer that an integer expression was computed from.
fn pointer_behind(integer: &Expr) -> Option<&Expr> {
    let mut found = None;
    integer.walk(&mut |expr| {
        if let ExprKind::Convert(operand) = &expr.kind
            && operand.ty.pointee().is_some()
        {
            found.get_or_insert(operand.as_ref());
        }
    });
    found
}

impl Printer<'_> {
    /// Applies the constraints of `function` over and over, until they teach nothing more.
    pub(super) fn infer_spaces(&mut self, function: &Function) -> PrintResult<()> {
        let constraints = constraints_in(function);
        let mut changed = true;
        while changed {
            changed = false;
            for constraint in &constraints {
                changed |= self.apply_constraint(constraint, function)?;
            }
        }
        Ok(())
    }

    /// Gives whether that changed the destination's type.
    fn apply_constraint(
        &mut self,
        constraint: &SpaceConstraint,
        function: &Function,
    ) -> PrintResult<bool> {
        let SpaceConstraint { destination, value } = *constraint;
        let before = match destination {
            PointerDestination::Variable(id) => self.inferred_variable_type(id),
            PointerDestination::Result => self.inferred_result_type(function),
        };
        let after = unify(&before, &self.inferred_type(value)?, value.span)?;
        let changed = after != before;
        match destination {
            PointerDestination::Variable(id) => {
                self.inferred.variables.insert(id, after);
            }
            PointerDestination::Result => self.inferred.result = Some(after),
        }
        Ok(changed)
    }

    pub(super) fn inferred_variable_type(&self, id: VariableId) -> Type {
        let declared = &self.program.variables[id].ty;
        self.inferred.variables.get(&id).unwrap_or(declared).clone()
    }

    pub(super) fn inferred_result_type(&self, function: &Function) -> Type {
        let inferred = self.inferred.result.as_ref();
        inferred.unwrap_or(&function.result).clone()
    }

    /// The type of `expr`, with the spaces that are known so far.
    pub(super) fn inferred_type(&mut self, expr: &Expr) -> PrintResult<Type> {
        if !has_spaces(&expr.ty) {
            return Ok(expr.ty.clone());
        }
        if let ExprKind::AddressOf(lvalue) = &expr.kind {
            return self.address_type(expr, lvalue);
        }
        let Some(known) = self.type_from_operands(expr)? else {
            return Ok(expr.ty.clone());
        };
        // The two disagree where the source says constant memory and the printer uses a buffer. The printer is right.
        Ok(unify(&expr.ty, &known, expr.span).unwrap_or(known))
    }

    /// What the operands of `expr` tell of its spaces, if anything.
    fn type_from_operands(&mut self, expr: &Expr) -> PrintResult<Option<Type>> {
        let known = match &expr.kind {
            ExprKind::Variable(id) | ExprKind::Temporary(id, _) => self.inferred_variable_type(*id),
            ExprKind::Deref(pointer) => match self.inferred_type(pointer)?.pointee() {
                Some((pointee, _)) => pointee.clone(),
                None => return Ok(None),
            },
            // A pointer that is cast to an integer and back stays in the space that it started in.
            ExprKind::Convert(integer) if integer.ty.pointee().is_none() => {
                match pointer_behind(integer) {
                    Some(pointer) => self.inferred_type(pointer)?,
                    None => return Ok(None),
                }
            }
            ExprKind::Convert(operand)
            | ExprKind::Offset(operand, _)
            | ExprKind::Comma(_, operand)
            | ExprKind::Assign(operand, _)
            | ExprKind::Update {
                target: operand, ..
            } => self.inferred_type(operand)?,
            ExprKind::Conditional(_, if_true, if_false) => {
                let if_true = self.inferred_type(if_true)?;
                let if_false = self.inferred_type(if_false)?;
                unify(&if_true, &if_false, expr.span)?
            }
            ExprKind::Aggregate(elements) => self.array_type(&expr.ty, elements)?,
            ExprKind::Call(function, arguments) => self.callee(*function, arguments)?.result,
            ExprKind::Member(..) => resolved(&expr.ty),
            _ => return Ok(None),
        };
        Ok(Some(known))
    }

    /// The type of an array of pointers, whose elements must all point into one space.
    fn array_type(&mut self, declared: &Type, elements: &[Expr]) -> PrintResult<Type> {
        let mut ty = declared.clone();
        for element in elements {
            let array_of_such = Type::Array(self.inferred_type(element)?.into(), 0);
            ty = unify(&ty, &array_of_such, element.span)?;
        }
        Ok(ty)
    }

    /// The type of `address`, which is `&lvalue` or the decay of an array to a pointer to its first element.
    fn address_type(&mut self, address: &Expr, lvalue: &Expr) -> PrintResult<Type> {
        let declared = address.ty.pointee();
        let points_to_whole = declared.is_some_and(|(pointee, _)| *pointee == lvalue.ty);
        let pointee = match self.inferred_type(lvalue)? {
            Type::Array(element, _) if !points_to_whole => Type::clone(&element),
            whole => whole,
        };
        let mut qualifiers = declared.map_or(Qualifiers::default(), |(_, qualifiers)| qualifiers);
        qualifiers.space = self.lvalue_space(lvalue)?;
        Ok(pointee.pointer(qualifiers))
    }

    pub(super) fn lvalue_space(&mut self, lvalue: &Expr) -> PrintResult<Space> {
        match &lvalue.kind {
            ExprKind::Variable(id) => Ok(self.variable_space(*id)),
            ExprKind::String(_) => Ok(Space::Constant),
            ExprKind::Deref(pointer) => self.pointee_space(pointer),
            ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => self.lvalue_space(whole),
            _ => Ok(Space::Private),
        }
    }

    /// The space that `pointer` points into, as far as that is known.
    pub(super) fn pointee_space(&mut self, pointer: &Expr) -> PrintResult<Space> {
        match self.inferred_type(pointer)?.pointee() {
            Some((_, qualifiers)) => Ok(qualifiers.space),
            None => Ok(Space::Generic),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pointer_into(space: Space) -> Type {
        Type::INT.pointer(Qualifiers {
            space,
            ..Qualifiers::default()
        })
    }

    #[test]
    fn a_known_space_fills_an_open_one_from_either_side() {
        let open = pointer_into(Space::Generic);
        let shared = pointer_into(Space::Shared);
        assert_eq!(unify(&open, &shared, Span::default()), Ok(shared.clone()));
        assert_eq!(unify(&shared, &open, Span::default()), Ok(shared));
    }

    #[test]
    fn a_space_that_stays_open_is_global() {
        let open = pointer_into(Space::Generic);
        assert_eq!(resolved(&open), pointer_into(Space::Global));
    }
}
