//! Constructors. In the tree one is a plain function, which builds its object in a variable and returns it.

use super::Typer;
use super::candidate::{CallArgument, CallSite, Candidate};
use super::entity::{DeclaredType, Overload};
use super::error::TypeResult;
use super::memberwise::CopyKind;
use super::node::{assign, deref, pointer_offset, variable};
use crate::lang::parse::syntax::{self, CONSTRUCTOR, MemberInitializer, VariableDecl};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind, Stmt, StmtKind};
use crate::lang::types::{Qualifiers, Type};
use crate::source::Span;

impl Typer {
    pub(super) fn call_constructor(
        &mut self,
        ty: &Type,
        arguments: &[CallArgument],
        span: Span,
    ) -> TypeResult<Expr> {
        let name = ty.to_string();
        let constructors = self.methods(ty, CONSTRUCTOR);
        self.call_best(&constructors, &CallSite::new(&name, arguments, span))
    }

    /// Copies `value` by its struct's copy constructor, or those of its members. A temporary needs no copy.
    pub(super) fn copy_construct(&mut self, value: Expr) -> TypeResult<Expr> {
        let mut constructors = self.methods(&value.ty, CONSTRUCTOR);
        constructors.retain(|constructor| self.may_be_copy_constructor(constructor));
        if !value.is_lvalue() {
            return Ok(value);
        }
        if !constructors.is_empty() {
            let arguments = [CallArgument::Value(value.clone())];
            let call =
                CallSite::new(CONSTRUCTOR, &arguments, value.span).without_user_conversions();
            if let Some(best) = self.rank(&constructors, &call).best_viable()
                && best.parameters[0].ty == value.ty
            {
                return self.call_candidate(&best, &call);
            }
        }
        if self.has_copying_member(&value.ty, CopyKind::Construct) {
            return self.construct_memberwise(value);
        }
        Ok(value)
    }

    pub(super) fn may_be_copy_constructor(&self, constructor: &Overload) -> bool {
        let declaration = &constructor.declaration;
        matches!(&declaration.parameters[..], [only] if only.ty.is_reference())
            && self.runs_on_device(declaration, constructor.scope)
    }

    pub(super) fn constructor_body(&mut self, candidate: &Candidate) -> TypeResult<Vec<Stmt>> {
        let declaration = &candidate.declaration;
        let span = declaration.name.span;
        let ty = candidate.owner.clone().unwrap_or(Type::Void);
        let id = self.new_variable("", ty.clone(), span);
        // `S()` and `S{}` clear the object first, unless the constructor is the user's own.
        let start = declaration.is_defaulted.then(|| Expr::zero(&ty, span));
        let this = variable(id, ty, Qualifiers::default(), span);
        self.function.this = Some(this.clone());

        let mut body = vec![Stmt::without_site(StmtKind::Declare(vec![(id, start)]))];
        self.initialize_members(&this, &declaration.member_initializers, &mut body)?;
        body.extend(self.statements(declaration.body.as_deref().unwrap_or(&[])));
        body.push(Stmt::without_site(StmtKind::Return(Some(this))));
        Ok(body)
    }

    /// Adds to `body` what gives each base and field its first value, in the order of their declarations.
    fn initialize_members(
        &mut self,
        this: &Expr,
        initializers: &[MemberInitializer],
        body: &mut Vec<Stmt>,
    ) -> TypeResult<()> {
        let mut of_bases = Vec::new();
        let mut of_fields = Vec::new();
        for initializer in initializers {
            let names =
                |ty: &Type| (self.struct_info(ty)).is_some_and(|it| it.name == initializer.name);
            if let Some(base) = self.bases(&this.ty).iter().find(|base| names(&base.ty)) {
                of_bases.push((base.field, initializer));
            } else if names(&this.ty) {
                // A delegating constructor hands all the work to another.
                return self.apply_initializer(this.clone(), initializer, body);
            } else {
                of_fields.push(initializer);
            }
        }

        let fields = self.struct_info(&this.ty).map(|info| info.fields.clone());
        for (index, field) in fields.unwrap_or_default().iter().enumerate() {
            let target = self.field(this.clone(), index, field.span);
            if let Some(position) = of_fields.iter().position(|each| each.name == field.name) {
                let initializer = of_fields.remove(position);
                match (
                    self.reference_field(&this.ty, index),
                    &initializer.arguments[..],
                ) {
                    (Some(reference), [referent]) => {
                        let referent = match &referent.kind {
                            syntax::ExprKind::Braces(clauses) if clauses.len() == 1 => {
                                &clauses[0].value
                            }
                            _ => referent,
                        };
                        let pointer = self.initial_value(referent, &reference)?;
                        self.assign_whole(target, pointer, body)?;
                    }
                    _ => self.apply_initializer(target, initializer, body)?,
                }
            } else if let Some((_, base)) = of_bases.iter().find(|(at, _)| *at == Some(index)) {
                self.apply_initializer(target, base, body)?;
            } else if let Some(value) = self.field_default(field, &target.ty)? {
                self.assign_whole(target, value, body)?;
            }
        }

        // What is left names a member of an anonymous union, or nothing.
        for initializer in of_fields {
            let target = self.member(this.clone(), &initializer.name, initializer.span)?;
            self.apply_initializer(target, initializer, body)?;
        }
        Ok(())
    }

    fn apply_initializer(
        &mut self,
        target: Expr,
        initializer: &MemberInitializer,
        body: &mut Vec<Stmt>,
    ) -> TypeResult<()> {
        let value = self.construct(&target.ty, &initializer.arguments, initializer.span)?;
        self.assign_whole(target, value, body)
    }

    /// The value of a field that the constructor does not name. `None` leaves it undefined.
    fn field_default(&mut self, field: &VariableDecl, ty: &Type) -> TypeResult<Option<Expr>> {
        if let Some(default) = &field.initializer {
            let declared = DeclaredType::plain(ty.clone());
            return self.initial_value(default, &declared).map(Some);
        }
        if self.needs_construction(ty) {
            return self.default_value(ty, field.span).map(Some);
        }
        Ok(None)
    }

    /// Adds `target = value` to `body`. C cannot assign an array, so each of its elements is assigned.
    fn assign_whole(&mut self, target: Expr, value: Expr, body: &mut Vec<Stmt>) -> TypeResult<()> {
        let span = value.span;
        let is_listed = matches!(value.kind, ExprKind::Aggregate(_) | ExprKind::Zero);
        let length = match target.ty {
            Type::Array(_, length) if is_listed => length,
            _ => {
                let assignment = assign(target, value, span);
                body.push(Stmt::without_site(StmtKind::Expr(assignment)));
                return Ok(());
            }
        };
        let mut listed = match value.kind {
            ExprKind::Aggregate(parts) => parts.into_iter(),
            _ => Vec::new().into_iter(),
        };
        let first = self.decay(target)?;
        for index in 0..length {
            let index = Expr::integer(Scalar::I32, index.into(), span);
            let element = deref(pointer_offset(first.clone(), index, span)?);
            let zero = || Expr::new(ExprKind::Zero, element.ty.clone(), span);
            let value = listed.next().unwrap_or_else(zero);
            self.nested(span, |typer| typer.assign_whole(element, value, body))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::testing::cuda;

    #[test]
    fn fields_are_initialised_in_the_order_of_their_declarations() {
        let mut file = cuda("struct S { int a, b, c = b + 1; S(int n) : b(a * 10), a(n) {} };");
        assert_eq!(file.value("S(2).c"), 21);
    }

    #[test]
    fn a_constructor_can_call_its_bases_or_delegate() {
        let mut file = cuda(
            "struct B { int b; B(int n) : b(n) {} };
             struct D : B { D(int n) : B(n + 1) {} D() : D(5) { b *= 2; } };",
        );
        assert_eq!(file.value("D().b"), 12);
    }

    #[test]
    fn only_a_copy_of_an_lvalue_calls_the_copy_constructor() {
        let program = |body: &str| {
            let copied = "struct S { __device__ S(const S&) {} };";
            cuda(&format!("{copied} __global__ void k(S s) {{ {body} }}")).program()
        };
        assert_eq!(program("S copy = s;").functions.len(), 2);
        assert_eq!(program("S& alias = s;").functions.len(), 1);
    }
}
