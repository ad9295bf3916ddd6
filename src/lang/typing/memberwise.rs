//! The copy constructor and `operator=` that C++ gives a struct whose members have their own.
//!
//! Any other struct is copied as its bytes.

use std::sync::Arc;

use super::Typer;
use super::error::TypeResult;
use super::node::{cast, deref, pointer_offset, variable};
use crate::lang::parse::syntax::CONSTRUCTOR;
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind, Function, FunctionId, Stmt, StmtKind};
use crate::lang::types::{Qualifiers, Type};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CopyKind {
    Construct,
    Assign,
}

impl Typer {
    /// Whether some member of `ty`, at any depth, is copied by a function of the user's.
    pub(super) fn has_copying_member(&self, ty: &Type, kind: CopyKind) -> bool {
        let mut fields = self.program.layouts.fields(ty).iter();
        self.is_cuda()
            && !self.program.layouts.is_union(ty)
            && fields.any(|field| self.has_own_copy(&field.ty, kind))
    }

    fn has_own_copy(&self, ty: &Type, kind: CopyKind) -> bool {
        if let Type::Array(element, _) = ty {
            return self.has_own_copy(element, kind);
        }
        let name = match kind {
            CopyKind::Construct => CONSTRUCTOR,
            CopyKind::Assign => "operator=",
        };
        let mut methods = self.methods(ty, name).into_iter();
        let is_own = methods.any(|method| {
            !method.declaration.parameters.is_empty()
                && (kind == CopyKind::Assign || self.may_be_copy_constructor(&method))
        });
        is_own || self.has_copying_member(ty, kind)
    }

    /// A copy of a struct that [has a copying member](Self::has_copying_member).
    pub(super) fn construct_memberwise(&mut self, source: Expr) -> TypeResult<Expr> {
        let ty = source.ty.clone();
        let span = source.span;
        let function = self.memberwise_function(&ty, CopyKind::Construct, span)?;
        let arguments = vec![self.plain_address(source)?];
        Ok(Expr::new(ExprKind::Call(function, arguments), ty, span))
    }

    pub(super) fn assign_memberwise(
        &mut self,
        target: Expr,
        source: Expr,
        span: Span,
    ) -> TypeResult<Expr> {
        let function = self.memberwise_function(&target.ty, CopyKind::Assign, span)?;
        let arguments = vec![self.plain_address(target)?, self.plain_address(source)?];
        let pointer = arguments[0].ty.clone();
        Ok(deref(Expr::new(
            ExprKind::Call(function, arguments),
            pointer,
            span,
        )))
    }

    /// A copy of an lvalue that can be named more than once. Unlike C++'s own, it copies an array too.
    pub(super) fn copy_of(&mut self, source: Expr) -> TypeResult<Expr> {
        if !source.ty.is_array() {
            return self.copy_construct(source);
        }
        self.copy_of_parts(source)
    }

    fn copy_of_parts(&mut self, source: Expr) -> TypeResult<Expr> {
        let mut copies = Vec::new();
        for part in self.parts_of(&source)? {
            copies.push(self.nested(source.span, |typer| typer.copy_of(part))?);
        }
        Ok(Expr::new(
            ExprKind::Aggregate(copies),
            source.ty,
            source.span,
        ))
    }

    /// The elements of an array, or the fields of a struct.
    fn parts_of(&mut self, whole: &Expr) -> TypeResult<Vec<Expr>> {
        let span = whole.span;
        let Type::Array(_, length) = whole.ty else {
            let count = self.program.layouts.fields(&whole.ty).len();
            return Ok((0..count)
                .map(|index| self.field(whole.clone(), index, span))
                .collect());
        };
        let first = self.decay(whole.clone())?;
        let mut elements = Vec::new();
        for index in 0..length {
            let index = Expr::integer(Scalar::I32, index.into(), span);
            elements.push(deref(
                self.nested(span, |_| pointer_offset(first.clone(), index, span))?,
            ));
        }
        Ok(elements)
    }

    fn assign_parts(
        &mut self,
        target: &Expr,
        source: &Expr,
        body: &mut Vec<Stmt>,
    ) -> TypeResult<()> {
        for (target, source) in self
            .parts_of(target)?
            .into_iter()
            .zip(self.parts_of(source)?)
        {
            if target.ty.is_array() {
                self.assign_parts(&target, &source, body)?;
            } else {
                let span = target.span;
                let assignment = self.typed_assignment(None, target, source, span)?;
                body.push(Stmt::without_site(StmtKind::Expr(assignment)));
            }
        }
        Ok(())
    }

    fn plain_address(&mut self, object: Expr) -> TypeResult<Expr> {
        let pointer = object.ty.clone().pointer(Qualifiers::default());
        Ok(cast(self.address_of(object)?, &pointer))
    }

    /// `T copy(T* source)`, or `T* assign(T* target, T* source)`.
    fn memberwise_function(
        &mut self,
        ty: &Type,
        kind: CopyKind,
        span: Span,
    ) -> TypeResult<FunctionId> {
        if let Some(&known) = self.memberwise_copies.get(&(ty.clone(), kind)) {
            return Ok(known);
        }
        let pointer = ty.clone().pointer(Qualifiers::default());
        let pointer_in = |id| variable(id, pointer.clone(), Qualifiers::default(), span);
        let source = self.new_variable("", pointer.clone(), span);
        let mut parameters = vec![source];
        let mut body = Vec::new();
        let result = if kind == CopyKind::Construct {
            self.copy_of_parts(deref(pointer_in(source)))?
        } else {
            let target = self.new_variable("", pointer.clone(), span);
            parameters.insert(0, target);
            self.assign_parts(
                &deref(pointer_in(target)),
                &deref(pointer_in(source)),
                &mut body,
            )?;
            pointer_in(target)
        };
        let result_type = result.ty.clone();
        body.push(Stmt::without_site(StmtKind::Return(Some(result))));
        self.program.functions.push(Function {
            name: "copy".into(),
            span,
            parameters,
            result: result_type,
            body: Arc::new(body),
            built_in: true,
            block_size: None,
            most_threads: None,
        });
        let id = self.program.functions.len() - 1;
        self.memberwise_copies.insert((ty.clone(), kind), id);
        Ok(id)
    }
}
