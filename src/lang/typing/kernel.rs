//! The way in: types a kernel, and evaluates what a launch asks about. Errors leave here as diagnostics.

use std::collections::HashMap;
use std::mem;

use super::Typer;
use super::candidate::{CallSite, Candidate};
use super::entity::{Kernel, Overload};
use super::error::{
    ConstantPurpose, NamedType, TypeError, TypeResult, already_reported, syntax_error, unsupported,
};
use super::scope::FILE_SCOPE;
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::syntax::{self, QualifiedName};
use crate::lang::scalar::Value;
use crate::lang::tree::{ExprKind, FunctionId, VariableId};
use crate::lang::types::{Space, Type};
use crate::lang::unsupported::Unsupported;
use crate::source::{Diagnostic, Span};

/// How far a function's calls have been followed, in the search for recursion.
#[derive(Clone, Copy)]
enum CallsFollowed {
    Partly,
    Wholly,
}

impl Typer {
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn declares(&self, name: &str) -> bool {
        !self.lookup_unqualified(FILE_SCOPE, name).is_empty()
    }

    /// Types the kernel that has this name, and all that it reaches. A failure has at least one diagnostic.
    pub fn kernel(&mut self, name: &QualifiedName) -> Result<FunctionId, Vec<Diagnostic>> {
        let kernel = self.check_kernel(name);
        let errors = mem::take(&mut self.errors);
        if !errors.is_empty() {
            return Err(errors.iter().map(Spanned::to_diagnostic).collect());
        }
        kernel.ok_or_else(|| vec![TypeError::AlreadyReported.describe()])
    }

    /// Evaluates an expression of a launch, which may use the file's constants and the host's functions.
    pub fn launch_constant(&mut self, syntax: &syntax::Expr) -> Result<Value, Diagnostic> {
        self.is_on_host = true;
        let value = self.tentatively(|typer| typer.constant(syntax, ConstantPurpose::Launch));
        self.is_on_host = false;
        value.map_err(|error| match *error.cause {
            // It has no place to point at.
            TypeError::AlreadyReported => error.cause.describe(),
            _ => error.to_diagnostic(),
        })
    }

    /// The variable in global or constant memory that has this name.
    pub fn device_variable(&mut self, name: &str, span: Span) -> Option<VariableId> {
        let name = QualifiedName::plain(name, span);
        let value = self.tentatively(|typer| typer.id_expression(&name)).ok()?;
        let id = value.root_variable()?;
        let space = self.program.variables[id].space;
        matches!(space, Space::Global | Space::Constant).then_some(id)
    }

    /// Like [`Self::kernel`], but leaves its errors in `self.errors`.
    pub(super) fn check_kernel(&mut self, name: &QualifiedName) -> Option<FunctionId> {
        self.check_file_assertions();
        let kernel = (self.kernel_overloads(name))
            .and_then(|overloads| self.kernel_candidate(&overloads, name))
            .and_then(|candidate| self.instantiate_kernel(&candidate, name.span));
        self.or_report(kernel)
    }

    pub(super) fn check_file_assertions(&mut self) {
        for (assertion, scope) in mem::take(&mut self.assertions) {
            let span = assertion.condition.span;
            let result = self.tentatively(|typer| {
                typer.within(scope, span, |typer| typer.static_assert(&assertion))
            });
            // An assertion that cannot be evaluated is most likely about host code.
            if let Err(error) = result
                && matches!(*error.cause, TypeError::StaticAssertionFailed(_))
            {
                self.report(error);
            }
        }
    }

    pub(super) fn instantiate_kernel(
        &mut self,
        candidate: &Candidate,
        span: Span,
    ) -> TypeResult<FunctionId> {
        let id = match self.instantiate(candidate, span) {
            Ok(instance) => instance.id,
            Err(errors) => return Err(self.report_all(errors)),
        };
        self.check_kernel_signature(id, candidate)?;
        self.apply_block_limits(id, candidate)?;
        self.refuse_recursion(id, &mut HashMap::new())?;
        if !self.texture_references.is_empty() {
            let mut references = self.program.borrowed_variables(id);
            references.retain(|variable| self.texture_references.contains(variable));
            self.program.functions[id].parameters.extend(references);
        }
        Ok(id)
    }

    /// The first of `overloads` that takes the template arguments given.
    pub(super) fn kernel_candidate(
        &mut self,
        overloads: &[Overload],
        name: &QualifiedName,
    ) -> TypeResult<Candidate> {
        let template_arguments = self.written_arguments(&name.last)?;
        // A launch's arguments are not known yet, so they play no part in the choice.
        let call = CallSite::new(name.identifier(), &[], name.span)
            .with_template_arguments(&template_arguments);
        let mut ranking = self.rank(overloads, &call);
        let candidates = ranking.candidates.into_iter();
        if let Some(first) = candidates.min_by_key(|each| each.declaration.name.span) {
            return Ok(first);
        }
        if let Some(error) = ranking.failures.pop() {
            return Err(error);
        }
        // Binding the template's arguments by themselves tells what is wrong with them.
        let Overload { declaration, scope } = &overloads[0];
        let template = declaration.template.as_deref();
        self.bind_template(template, &name.last, *scope, name.span)?;
        Err(already_reported())
    }

    /// The kernels of this name, of which there is at least one.
    fn kernel_overloads(&self, name: &QualifiedName) -> TypeResult<Vec<Overload>> {
        let mut overloads = Vec::new();
        for kernel in &self.kernels {
            if kernel.name != *name.identifier() {
                continue;
            }
            match &kernel.definition {
                Ok(overload) => overloads.push(overload.clone()),
                Err(error) if overloads.is_empty() => return Err(syntax_error(error)),
                Err(_) => {}
            }
        }
        if overloads.is_empty() {
            return Err(self.no_such_kernel(name));
        }
        Ok(overloads)
    }

    pub(super) fn no_such_kernel(&self, name: &QualifiedName) -> Spanned<TypeError> {
        if let Some(error) = self.invalid_declaration(name.identifier()) {
            return error;
        }
        let error = TypeError::NoSuchKernel {
            name: name.identifier().clone(),
            kernels: self.kernels.iter().map(|each| each.name.clone()).collect(),
        };
        error.at(name.span)
    }

    fn check_kernel_signature(&self, id: FunctionId, candidate: &Candidate) -> TypeResult<()> {
        let declaration = &candidate.declaration;
        if self.program.functions[id].result != Type::Void {
            return Err(TypeError::KernelReturnsValue.at(declaration.result.span));
        }
        if self.is_cuda() {
            return Ok(());
        }
        for (declared, syntax) in candidate.parameters.iter().zip(&declaration.parameters) {
            if let Some((_, qualifiers)) = declared.ty.pointee()
                && qualifiers.space == Space::Generic
            {
                let parameter = NamedType {
                    name: syntax.name.clone(),
                    ty: declared.ty.clone(),
                };
                return Err(TypeError::KernelPointerWithoutSpace(parameter).at(syntax.span));
            }
        }
        Ok(())
    }

    /// Evaluates `reqd_work_group_size` and `__launch_bounds__`.
    fn apply_block_limits(&mut self, id: FunctionId, candidate: &Candidate) -> TypeResult<()> {
        let specifiers = &candidate.declaration.specifiers;
        self.within(candidate.scope, candidate.declaration.name.span, |typer| {
            if let Some(written) = &specifiers.block_size {
                let mut block_size = [1; 3];
                for (size, syntax) in block_size.iter_mut().zip(written.iter()) {
                    *size = typer.thread_count(syntax)?;
                }
                typer.program.functions[id].block_size = Some(block_size);
            }
            if let Some(syntax) = &specifiers.max_threads {
                typer.program.functions[id].most_threads = Some(typer.thread_count(syntax)?);
            }
            Ok(())
        })
    }

    fn thread_count(&mut self, syntax: &syntax::Expr) -> TypeResult<u32> {
        let count = self.integer_constant(syntax, ConstantPurpose::BlockSize)?;
        Ok(count.clamp(1, u32::MAX.into()) as u32)
    }

    /// A depth-first search of the calls from `function`, which fails at one that leads back.
    fn refuse_recursion(
        &self,
        function: FunctionId,
        followed: &mut HashMap<FunctionId, CallsFollowed>,
    ) -> TypeResult<()> {
        followed.insert(function, CallsFollowed::Partly);
        let mut calls = Vec::new();
        self.program.functions[function].walk_expressions(&mut |expr| {
            if let ExprKind::Call(callee, _) = expr.kind {
                calls.push((callee, expr.span));
            }
        });
        for (callee, span) in calls {
            match followed.get(&callee) {
                None => self.refuse_recursion(callee, followed)?,
                Some(CallsFollowed::Partly) => {
                    return Err(unsupported(Unsupported::Recursion, span));
                }
                Some(CallsFollowed::Wholly) => {}
            }
        }
        followed.insert(function, CallsFollowed::Wholly);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, errors_in, opencl};

    #[test]
    fn only_what_the_kernel_reaches_is_checked() {
        let unused = "int host() { return nothing; } __device__ void f() { 1 = 2; }";
        assert_eq!(errors_in(unused, "x[0] = 1;"), []);
        assert_eq!(errors_in(unused, "f();"), [TypeError::AssignmentToRvalue]);
    }

    #[test]
    fn a_files_assertion_counts_only_if_it_can_be_evaluated() {
        let assertions = r#"static_assert(HOST_ONLY); static_assert(1 > 2, "no");"#;
        let failed = TypeError::StaticAssertionFailed("no".into());
        assert_eq!(errors_in(assertions, ""), [failed]);
    }

    #[test]
    fn recursion_is_refused_and_a_shared_callee_is_not() {
        let ring = "__device__ int g(); __device__ int f() { return g(); } \
            __device__ int g() { return f(); }";
        let refusal = TypeError::Unsupported(Unsupported::Recursion);
        assert_eq!(errors_in(ring, "f();"), [refusal]);
        let diamond = "__device__ void g() {} __device__ void f() { g(); }";
        assert_eq!(errors_in(diamond, "f(); g();"), []);
    }

    #[test]
    fn an_opencl_kernels_pointer_needs_its_address_space() {
        let errors = opencl("kernel void k(float* a) {}").errors();
        assert_eq!(errors[0].describe().help, ["write `global float* a`"]);
    }

    #[test]
    fn block_limits_are_evaluated() {
        let required = opencl("kernel __attribute__((reqd_work_group_size(8, 1 + 1))) void k() {}");
        assert_eq!(required.program().functions[0].block_size, Some([8, 2, 1]));
        let bounded = cuda("const int N = 64; __global__ void __launch_bounds__(N, 2) k() {}");
        assert_eq!(bounded.program().functions[0].most_threads, Some(64));
    }
}
