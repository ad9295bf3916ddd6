//! Infers which memory each pointer points to.

use super::{Printed, Printer};
use crate::lang::tree::{Expr, ExprKind, FunctionId, StmtKind, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::source::{Diagnostic, Span};

/// A pointer of which nothing is known points to global memory. `const` is dropped: the tree has been checked.
pub fn settled(ty: &Type) -> Type {
    match ty {
        Type::Pointer(to, qualifiers) => {
            let space = if qualifiers.space == Space::Generic {
                Space::Global
            } else {
                qualifiers.space
            };
            settled(to).pointer(Qualifiers {
                space,
                constant: false,
                ..*qualifiers
            })
        }
        Type::Array(element, length) => Type::Array(settled(element).into(), *length),
        _ => ty.clone(),
    }
}

/// `ty`, with the spaces that it leaves open taken from `known`.
pub fn merge(ty: &Type, known: &Type, span: Span) -> Printed<Type> {
    Ok(match (ty, known) {
        (Type::Pointer(to, own), Type::Pointer(other, theirs)) => {
            if own.space != theirs.space
                && own.space != Space::Generic
                && theirs.space != Space::Generic
            {
                let message = format!(
                    "this pointer points to {} memory at one time and {} at another, which an OpenCL device cannot do",
                    own.space.opencl_name(),
                    theirs.space.opencl_name()
                );
                return Err(Diagnostic::at(span, message).help(
                    "use one pointer for each memory, keep only global pointers in structs, or run it on the simulator",
                ));
            }
            merge(to, other, span)?.pointer(Qualifiers {
                space: own.space.max(theirs.space),
                ..*own
            })
        }
        (Type::Array(element, length), Type::Array(other, _)) => {
            Type::Array(merge(element, other, span)?.into(), *length)
        }
        _ => ty.clone(),
    })
}

fn has_pointer(ty: &Type) -> bool {
    if let Type::Array(element, _) = ty {
        has_pointer(element)
    } else {
        ty.pointee().is_some()
    }
}

impl Printer<'_> {
    pub(super) fn variable_type(&self, id: VariableId) -> Type {
        self.current
            .variables
            .get(&id)
            .unwrap_or(&self.program.variables[id].ty)
            .clone()
    }

    /// Follows the assignments in a function until they teach nothing new.
    pub(super) fn infer(&mut self, function: FunctionId) -> Printed<()> {
        let function = &self.program.functions[function];
        let mut flows: Vec<(Option<VariableId>, &Expr)> = Vec::new();
        function.walk_statements(&mut |statement| match &statement.kind {
            StmtKind::Declare(variables) => flows.extend(
                variables
                    .iter()
                    .filter_map(|(id, value)| Some((Some(*id), value.as_ref()?))),
            ),
            StmtKind::Return(Some(value)) => flows.push((None, value)),
            _ => {}
        });
        function.walk_expressions(&mut |expr| match &expr.kind {
            ExprKind::Temporary(id, value) => flows.push((Some(*id), value)),
            ExprKind::Assign(target, value) => {
                flows.extend(if let ExprKind::Variable(id) = target.kind {
                    Some((Some(id), &**value))
                } else {
                    None
                })
            }
            _ => {}
        });
        flows.retain(|(_, value)| has_pointer(&value.ty));
        loop {
            let mut changed = false;
            for &(target, value) in &flows {
                let old = target.map_or(
                    self.current
                        .result
                        .clone()
                        .unwrap_or(function.result.clone()),
                    |id| self.variable_type(id),
                );
                let new = merge(&old, &self.concrete(value)?, value.span)?;
                changed |= new != old;
                match target {
                    Some(id) => self.current.variables.insert(id, new),
                    None => self.current.result.replace(new),
                };
            }
            if !changed {
                return Ok(());
            }
        }
    }

    /// The type of `expr`, with the spaces that are known so far.
    pub(super) fn concrete(&mut self, expr: &Expr) -> Printed<Type> {
        use ExprKind::*;
        if !has_pointer(&expr.ty) {
            return Ok(expr.ty.clone());
        }
        let known = match &expr.kind {
            Variable(id) | Temporary(id, _) => self.variable_type(*id),
            Deref(pointer) => self
                .concrete(pointer)?
                .pointee()
                .map_or(Type::Void, |(to, _)| to.clone()),
            AddressOf(target) => {
                let whole = self.concrete(target)?;
                let to = if let (Type::Array(element, _), false) = (
                    &whole,
                    matches!(expr.ty.pointee(), Some((to, _)) if *to == target.ty),
                ) {
                    (**element).clone()
                } else {
                    whole
                };
                let space = self.space_of(target)?;
                return Ok(to.pointer(Qualifiers {
                    space,
                    ..expr
                        .ty
                        .pointee()
                        .map(|(_, qualifiers)| qualifiers)
                        .unwrap_or_default()
                }));
            }
            // A cast through an integer keeps the memory that it started in.
            Convert(source) if source.ty.pointee().is_none() => {
                let mut pointers = Vec::new();
                source.walk(&mut |inner| {
                    pointers.extend(
                        matches!(&inner.kind, Convert(pointer) if pointer.ty.pointee().is_some())
                            .then(|| inner.children()[0]),
                    )
                });
                pointers
                    .first()
                    .map(|pointer| self.concrete(pointer))
                    .transpose()?
                    .unwrap_or(Type::Void)
            }
            Convert(inner)
            | Offset(inner, _)
            | Comma(_, inner)
            | Assign(inner, _)
            | Update { target: inner, .. } => self.concrete(inner)?,
            Conditional(_, yes, no) => merge(&self.concrete(yes)?, &self.concrete(no)?, expr.span)?,
            Aggregate(parts) => parts.iter().try_fold(expr.ty.clone(), |ty, part| {
                merge(&ty, &Type::Array(self.concrete(part)?.into(), 0), part.span)
            })?,
            Call(function, arguments) => self.callee(*function, arguments)?.1,
            Member(..) => settled(&expr.ty),
            _ => Type::Void,
        };
        // What the source says of constant memory gives way to where the printer has put it.
        merge(&expr.ty, &known, expr.span).or(Ok(known))
    }

    pub(super) fn callee(
        &mut self,
        function: FunctionId,
        arguments: &[Expr],
    ) -> Printed<(String, Type)> {
        let types = arguments
            .iter()
            .map(|argument| self.concrete(argument))
            .collect::<Printed<_>>()?;
        self.instance(function, types)
    }

    /// The memory that an lvalue is in.
    pub(super) fn space_of(&mut self, place: &Expr) -> Printed<Space> {
        Ok(match &place.kind {
            ExprKind::Variable(id) => self.space(*id),
            ExprKind::String(_) => Space::Constant,
            ExprKind::Deref(pointer) => self
                .concrete(pointer)?
                .pointee()
                .map_or(Space::Generic, |(_, qualifiers)| qualifiers.space),
            ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => self.space_of(whole)?,
            _ => Space::Private,
        })
    }
}
