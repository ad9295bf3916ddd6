//! Types the body of a function, once for each instance.

use std::mem;
use std::sync::Arc;

use super::Typer;
use super::candidate::Candidate;
use super::entity::{DeclaredType, InstanceKey};
use super::error::{TypeError, TypeResult, unsupported};
use super::node::{boolean, deref, variable};
use crate::lang::builtins::{Intrinsic, Requirement};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::syntax;
use crate::lang::tree::{Expr, ExprKind, Function, FunctionId, Stmt, StmtKind, VariableId};
use crate::lang::types::{Qualifiers, Type};
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

pub struct FunctionInstance {
    pub id: FunctionId,
    pub result: DeclaredType,
}

impl Typer {
    /// The function that `candidate` is in the tree, or all the errors in it. `span` is where it is needed.
    pub(super) fn instantiate(
        &mut self,
        candidate: &Candidate,
        span: Span,
    ) -> Result<FunctionInstance, Vec<Spanned<TypeError>>> {
        let key = InstanceKey::new(&candidate.declaration, candidate.scope, &[]);
        if !self.functions.contains_key(&key) {
            self.instantiate_anew(candidate, &key, span);
        }
        let id = self.functions[&key].clone()?;
        // Only a function that is still being typed can have an `auto` result that is not yet known.
        let Some(result) = self.results.get(&id).cloned() else {
            return Err(vec![unsupported(Unsupported::Recursion, span)]);
        };
        Ok(FunctionInstance { id, result })
    }

    /// Types the function, and keeps its errors with it for the caller to report or explain.
    fn instantiate_anew(&mut self, candidate: &Candidate, key: &InstanceKey, span: Span) {
        let id = self.program.functions.len();
        self.functions.insert(key.clone(), Ok(id));
        let callers_errors = mem::take(&mut self.errors);
        let defined = self.within(candidate.scope, span, |typer| {
            typer.scoped(|typer| typer.define_function(id, candidate))
        });
        let is_defined = self.or_report(defined).is_some();
        let own_errors = mem::replace(&mut self.errors, callers_errors);
        if !is_defined || !own_errors.is_empty() {
            self.functions.insert(key.clone(), Err(own_errors));
        }
    }

    fn define_function(&mut self, id: FunctionId, candidate: &Candidate) -> TypeResult<()> {
        let declaration = &candidate.declaration;
        // It takes its place first, because the functions that it calls are added while its body is typed.
        self.program.functions.push(Function {
            name: declaration.name.identifier().clone(),
            span: declaration.name.span,
            parameters: Vec::new(),
            result: Type::Void,
            body: Arc::default(),
            built_in: self.function.is_built_in || declaration.is_prototype(),
            block_size: None,
            most_threads: None,
        });
        self.function.is_constructor = declaration.is_constructor();
        // A template or a method may call what is declared after it.
        if self.is_users_cuda()
            && declaration.template.is_none()
            && self
                .enclosing_scopes(candidate.scope)
                .all(|scope| self.scopes[scope].owner.is_none())
        {
            self.function.ordinal = Some(declaration.ordinal);
        }
        self.function.result = self.declared_result(candidate)?;
        if let Some(result) = &self.function.result {
            self.results.insert(id, result.clone());
        }
        let parameters = self.declare_parameters(candidate)?;
        let body = if declaration.is_prototype() {
            vec![missing_body(declaration.name.span)]
        } else if declaration.is_constructor() {
            self.constructor_body(candidate)?
        } else {
            self.statements(declaration.body.as_deref().unwrap_or(&[]))
        };

        // An `auto` function with no `return` gives nothing.
        let result = self.function.result.take();
        let result = result.unwrap_or(DeclaredType::plain(Type::Void));
        let function = &mut self.program.functions[id];
        function.parameters = parameters;
        function.result = result.stored();
        function.body = Arc::new(body);
        self.results.insert(id, result);
        Ok(())
    }

    /// `None` for `auto`, which the first `return` settles.
    fn declared_result(&mut self, candidate: &Candidate) -> TypeResult<Option<DeclaredType>> {
        let declaration = &candidate.declaration;
        if let Some(owner) = &candidate.owner
            && declaration.is_constructor()
        {
            return Ok(Some(DeclaredType::plain(owner.clone())));
        }
        if declaration.result.has_auto() {
            return Ok(None);
        }
        self.resolve(&declaration.result).map(Some)
    }

    fn declare_parameters(&mut self, candidate: &Candidate) -> TypeResult<Vec<VariableId>> {
        let declaration = &candidate.declaration;
        let mut parameters = Vec::new();
        if let Some(this_type) = candidate.this_type() {
            let span = declaration.name.span;
            let id = self.new_variable("this", this_type.clone(), span);
            let this = variable(id, this_type, Qualifiers::default(), span);
            self.function.this = Some(deref(this));
            parameters.push(id);
        }
        for (syntax, declared) in declaration.parameters.iter().zip(&candidate.parameters) {
            self.require_complete(&declared.stored(), syntax.span)?;
            parameters.push(self.declare_private(syntax, declared)?);
        }
        Ok(parameters)
    }

    pub(super) fn return_statement(
        &mut self,
        value: Option<&syntax::Expr>,
        span: Span,
    ) -> TypeResult<StmtKind> {
        let Some(value) = value else {
            return self.return_without_value(span);
        };
        let Some(result) = self.function.result.clone() else {
            let value = self.value(value)?;
            self.function.result = Some(DeclaredType::of_copy(&value));
            return Ok(StmtKind::Return(Some(value)));
        };
        if result.ty == Type::Void {
            return self.return_from_void(value);
        }
        Ok(StmtKind::Return(Some(self.returned_value(value, &result)?)))
    }

    fn return_without_value(&self, span: Span) -> TypeResult<StmtKind> {
        if self.function.is_constructor {
            return Ok(StmtKind::Return(self.function.this.clone()));
        }
        if let Some(result) = &self.function.result
            && result.ty != Type::Void
        {
            return Err(TypeError::MissingReturnValue(result.ty.clone()).at(span));
        }
        Ok(StmtKind::Return(None))
    }

    /// A `void` function may return a call of another.
    fn return_from_void(&mut self, syntax: &syntax::Expr) -> TypeResult<StmtKind> {
        let call = self.expression(syntax)?;
        if call.ty != Type::Void {
            return Err(TypeError::ValueReturnedFromVoid.at(call.span));
        }
        Ok(StmtKind::Block(vec![
            Stmt::without_site(StmtKind::Expr(call)),
            Stmt::without_site(StmtKind::Return(None)),
        ]))
    }

    fn returned_value(&mut self, syntax: &syntax::Expr, result: &DeclaredType) -> TypeResult<Expr> {
        // Compilers build a variable that is returned in its final place, so no copy constructor runs.
        if matches!(syntax.kind, syntax::ExprKind::Name(_)) && !result.is_reference {
            let value = self.expression(syntax)?;
            return self.convert(value, &result.ty);
        }
        self.initial_value(syntax, result)
    }
}

/// What stands for the body of a function that has none.
fn missing_body(span: Span) -> Stmt {
    let stop = ExprKind::Intrinsic(
        Intrinsic::Require(Requirement::Body),
        vec![boolean(false, span)],
    );
    Stmt::without_site(StmtKind::Expr(Expr::new(stop, Type::Void, span)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in};

    #[test]
    fn each_instance_is_typed_once() {
        let program = cuda(
            "template <class T> __device__ void f(T) {}
             __global__ void k() { f(1); f(2); f(1.0f); }",
        );
        let functions = program.program().functions;
        let names: Vec<&str> = functions.iter().map(|each| each.name.as_str()).collect();
        assert_eq!(names, ["k", "f", "f"]);
    }

    #[test]
    fn the_first_return_settles_an_auto_result() {
        let mut file = cuda("__device__ auto f(int n) { if (n) return 1.5f; return 2; }");
        assert_eq!(file.type_of("f(0)"), "float");
    }

    #[test]
    fn a_returned_reference_is_an_lvalue() {
        let first = "__device__ int& first(int* p) { return *p; }";
        assert_eq!(errors_in(first, "first(x) = 1;"), []);
    }

    #[test]
    fn a_return_must_suit_its_function() {
        let functions = "__device__ void v() {} __device__ int f() { return; }";
        assert_eq!(errors_in(functions, "return v();"), []);
        assert_eq!(
            errors_in(functions, "return 1;"),
            [TypeError::ValueReturnedFromVoid]
        );
        assert_eq!(
            errors_in(functions, "f();"),
            [TypeError::MissingReturnValue(Type::INT)]
        );
    }
}
