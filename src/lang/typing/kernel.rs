//! The way in: finds kernels, instantiates them, and evaluates what a launch asks about.

use std::collections::HashMap;
use std::rc::Rc;

use super::overload::{Call, Candidate};
use super::scope::{Entity, ScopeId};
use super::{FILE, Typed, Typer};
use crate::lang::scalar::Value;
use crate::lang::syntax::{self, Decl, Path};
use crate::lang::token::Name;
use crate::lang::tree::{ExprKind, FunctionId, VariableId};
use crate::lang::types::{Space, Type};
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span, closest, list};

#[derive(Clone)]
pub struct Kernel {
    pub name: Name,
    pub span: Span,
    definition: Result<(Rc<syntax::Function>, ScopeId), Diagnostic>,
}

impl Kernel {
    pub(super) fn defined(function: &Rc<syntax::Function>, scope: ScopeId) -> Kernel {
        Kernel {
            name: function.path.last.name.clone(),
            span: function.path.span,
            definition: Ok((function.clone(), scope)),
        }
    }

    pub(super) fn broken(broken: &syntax::Broken) -> Option<Kernel> {
        Some(Kernel {
            name: broken.kernel.clone()?,
            span: broken.error.span?,
            definition: Err(broken.error.clone()),
        })
    }

    pub fn template_parameters(&self) -> &[syntax::TemplateParameter] {
        self.definition
            .as_ref()
            .ok()
            .and_then(|(function, _)| function.template.as_deref())
            .unwrap_or(&[])
    }
}

pub fn recursion(span: Span) -> Diagnostic {
    unsupported::refuse(
        span,
        "recursion",
        "write it as a loop, with an array for a stack if it needs one",
    )
}

impl Typer {
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// Checks the kernel that `path` names, and all that it reaches. Errors are left in `self.errors`.
    pub fn kernel(&mut self, path: &Path) -> Option<FunctionId> {
        for (scope, condition, message) in std::mem::take(&mut self.assertions) {
            // One about host code may not be ours to evaluate.
            let outcome = self.speculate(|typer| {
                typer.within(scope, condition.span, |typer| {
                    typer.static_assert(&condition, &message)
                })
            });
            outcome
                .err()
                .filter(|error| error.message.starts_with("static assertion"))
                .into_iter()
                .for_each(|error| self.report(error));
        }
        let candidate = self
            .kernel_candidate(path)
            .map_err(|error| self.report(error))
            .ok()?;
        let instance = self.instantiate(&candidate, path.span);
        let (id, _) = instance
            .map_err(|errors| errors.into_iter().for_each(|error| self.report(error)))
            .ok()?;
        self.check_kernel(id, &candidate)
            .map_err(|error| self.report(error))
            .ok()?;
        self.errors.is_empty().then_some(id)
    }

    fn kernel_candidate(&mut self, path: &Path) -> Typed<Candidate> {
        let name = &path.last.name;
        let named: Vec<Kernel> = self
            .kernels
            .iter()
            .filter(|kernel| kernel.name == *name)
            .cloned()
            .collect();
        let Some(first) = named.first() else {
            let names = || self.kernels.iter().map(|kernel| kernel.name.as_str());
            let help = match closest(name, names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!(
                    "this file has {}",
                    list(names().map(|name| format!("`{name}`")))
                ),
            };
            return Err(
                Diagnostic::at(path.span, format!("there is no kernel named `{name}`")).help(help),
            );
        };
        let (function, scope) = first.definition.clone()?;
        let written = self.bind_loosely(&path.last)?;
        let entities: Vec<Entity> = named
            .into_iter()
            .filter_map(|kernel| kernel.definition.ok())
            .map(|(function, scope)| Entity::Pending(Decl::Function(function), scope))
            .collect();
        let call = Call {
            name,
            written: &written,
            object: None,
            arguments: &[],
            user_conversions: false,
            span: path.span,
        };
        let mut failures = Vec::new();
        let candidate = self
            .rank(&entities, &call, &mut failures)
            .into_iter()
            .min_by_key(|candidate| candidate.declaration.path.span);
        candidate.ok_or_else(|| {
            let unbound = self
                .bind_explicit(&function.template, &path.last, scope, path.span)
                .err();
            failures
                .pop()
                .or(unbound)
                .unwrap_or_else(Diagnostic::silent)
        })
    }

    fn check_kernel(&mut self, id: FunctionId, candidate: &Candidate) -> Typed<()> {
        let declaration = &candidate.declaration;
        if self.program.functions[id].result != Type::Void {
            return Err(
                Diagnostic::at(declaration.result.span, "a kernel must return `void`")
                    .help("give its results by writing to a buffer"),
            );
        }
        for (declared, syntax) in candidate.parameters.iter().zip(&declaration.parameters) {
            if !self.is_cuda()
                && declared
                    .ty
                    .pointee()
                    .is_some_and(|(_, qualifiers)| qualifiers.space == Space::Generic)
            {
                let error = Diagnostic::at(
                    syntax.span,
                    "a kernel's pointer must say which memory it points to",
                );
                return Err(error.help(format!("write `global {} {}`", declared.ty, syntax.name)));
            }
        }
        let specifiers = &declaration.specifiers;
        let (block, most) = self.within(candidate.scope, declaration.path.span, |typer| {
            let mut size = |syntax: &syntax::Expr| {
                typer
                    .integer_constant(syntax, "a block's size")
                    .map(|size| size.clamp(1, u32::MAX.into()) as u32)
            };
            let block: Option<Vec<u32>> = specifiers
                .block_size
                .as_ref()
                .map(|sizes| sizes.iter().map(&mut size).collect())
                .transpose()?;
            Ok((
                block,
                specifiers.most_threads.as_deref().map(size).transpose()?,
            ))
        })?;
        let function = &mut self.program.functions[id];
        function.block_size =
            block.map(|sizes| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)));
        function.most_threads = most;
        self.refuse_recursion(id, &mut HashMap::new())
    }

    /// `finished` says for each function met so far whether its calls have all been followed.
    fn refuse_recursion(
        &self,
        function: FunctionId,
        finished: &mut HashMap<FunctionId, bool>,
    ) -> Typed<()> {
        finished.insert(function, false);
        let mut calls = Vec::new();
        self.program.functions[function].walk_expressions(&mut |expr| {
            if let ExprKind::Call(callee, _) = expr.kind {
                calls.push((callee, expr.span));
            }
        });
        for (callee, span) in calls {
            match finished.get(&callee) {
                Some(false) => return Err(recursion(span)),
                Some(true) => {}
                None => self.refuse_recursion(callee, finished)?,
            }
        }
        finished.insert(function, true);
        Ok(())
    }

    /// Does `work` without keeping the errors that it reports: the first is its result.
    fn speculate<T>(&mut self, work: impl FnOnce(&mut Self) -> Typed<T>) -> Typed<T> {
        let (earlier, undeclared) = (std::mem::take(&mut self.errors), self.undeclared.len());
        let outcome = work(self);
        self.undeclared.truncate(undeclared);
        std::mem::replace(&mut self.errors, earlier)
            .into_iter()
            .next()
            .map_or(outcome, Err)
    }

    /// Evaluates an expression of a launch, which may use the file's constants and the host's functions.
    pub fn launch_constant(&mut self, syntax: &syntax::Expr) -> Typed<Value> {
        self.on_host = true;
        let value = self.speculate(|typer| typer.constant(syntax, "a number in a launch"));
        self.on_host = false;
        value
    }

    /// The variable in global or constant memory that has this name.
    pub fn device_variable(&mut self, name: &str, span: Span) -> Option<VariableId> {
        let id = self
            .speculate(|typer| typer.name(&Path::plain(name, span)))
            .ok()?
            .root_variable()?;
        matches!(
            self.program.variables[id].space,
            Space::Global | Space::Constant
        )
        .then_some(id)
    }

    pub fn declares(&self, name: &str) -> bool {
        !self.find(FILE, name).is_empty()
    }
}
