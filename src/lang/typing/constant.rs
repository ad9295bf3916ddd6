//! Expressions whose value must be known when the kernel is compiled.

use super::Typer;
use super::error::{ConstantPurpose, TypeError, TypeResult, not_constant};
use crate::lang::cause::ErrorCause;
use crate::lang::evaluate::Evaluator;
use crate::lang::parse::syntax::{self, StaticAssertDecl};
use crate::lang::scalar::Value;
use crate::lang::tree::Expr;

impl Typer {
    /// The constant that `expr` comes to, if it is one.
    pub(super) fn fold(&self, expr: &Expr) -> Option<Expr> {
        Evaluator::new(&self.program, &self.constants).evaluate(expr)
    }

    pub(super) fn constant(
        &mut self,
        syntax: &syntax::Expr,
        purpose: ConstantPurpose,
    ) -> TypeResult<Value> {
        let expr = self.expression(syntax)?;
        let value = self.fold(&expr).and_then(|folded| folded.as_constant());
        value.ok_or_else(|| not_constant(purpose, syntax.span))
    }

    pub(super) fn integer_constant(
        &mut self,
        syntax: &syntax::Expr,
        purpose: ConstantPurpose,
    ) -> TypeResult<i128> {
        let value = self.constant(syntax, purpose.clone())?;
        if value.scalar.is_float() {
            return Err(TypeError::NotInteger(purpose).at(syntax.span));
        }
        Ok(value.as_integer())
    }

    pub(super) fn static_assert(&mut self, assertion: &StaticAssertDecl) -> TypeResult<()> {
        let value = self.constant(&assertion.condition, ConstantPurpose::StaticAssert)?;
        if !value.is_true() {
            let error = TypeError::StaticAssertionFailed(assertion.message.clone());
            return Err(error.at(assertion.condition.span));
        }
        Ok(())
    }
}
