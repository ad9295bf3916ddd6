//! The way in for a file of a whole program, whose kernels the host's half names by their lines.

use std::mem;

use super::Typer;
use super::candidate::Candidate;
use super::entity::{Kernel, Overload};
use super::error::{TypeError, TypeResult, syntax_error};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::ParseError;
use crate::lang::parse::syntax::QualifiedName;
use crate::lang::token::{Name, Token};
use crate::lang::tree::FunctionId;
use crate::lang::types::Type;
use crate::source::{Diagnostic, Span};

type Checked<T> = Result<T, Vec<Diagnostic>>;

impl Typer {
    /// Drops the checks of what stands outside every function, which the host's compiler makes better.
    pub fn leave_file_scope_to_host(&mut self) {
        self.errors.clear();
        self.assertions.clear();
    }

    /// The mistakes that CUDA would surely refuse, in the kernels that are no templates. `tokens` are the file's.
    pub fn sure_mistakes(&mut self, tokens: &[Token]) -> Vec<Diagnostic> {
        let mut mistakes = Vec::new();
        for kernel in self.kernels.clone() {
            if !kernel.template_parameters().is_empty() {
                continue;
            }
            let name = QualifiedName::plain(kernel.name.clone(), kernel.span);
            let Err(errors) = self.check_definition(&kernel, &name) else {
                continue;
            };
            // An error may follow from any before it, so none counts after one that is in doubt.
            let sure = errors
                .iter()
                .take_while(|error| is_sure_mistake(error, tokens));
            mistakes.extend(sure.map(Spanned::to_diagnostic));
        }
        mistakes
    }

    /// Types each kernel of an OpenCL program. It fails with all the errors, but for those of kernels that use something
    /// which warpscope lacks.
    pub fn every_kernel(&mut self) -> Checked<Vec<(Name, Checked<FunctionId>)>> {
        let words =
            |errors: &[Spanned<TypeError>]| errors.iter().map(Spanned::to_diagnostic).collect();
        self.check_file_assertions();
        let mut mistakes = mem::take(&mut self.errors);
        let mut kernels = Vec::new();
        for kernel in self.kernels.clone() {
            let name = QualifiedName::plain(kernel.name.clone(), kernel.span);
            match self.check_definition(&kernel, &name) {
                Err(errors) if !errors.iter().any(is_unsupported) => mistakes.extend(errors),
                checked => kernels.push((kernel.name, checked.map_err(|errors| words(&errors)))),
            }
        }
        if !mistakes.is_empty() {
            return Err(words(&mistakes));
        }
        Ok(kernels)
    }

    /// Types the kernel of this name whose definition is at the least `distance`.
    pub fn nearest_kernel(
        &mut self,
        name: &QualifiedName,
        distance: impl Fn(Span) -> u64,
    ) -> Result<FunctionId, Vec<Diagnostic>> {
        let mut namesakes = self.kernels.clone();
        namesakes.retain(|kernel| kernel.name == *name.identifier());
        namesakes.sort_by_key(|kernel| distance(kernel.span));
        let checked = match &namesakes[..] {
            [] => Err(vec![self.no_such_kernel(name)]),
            [first, second, ..] if distance(first.span) == distance(second.span) => Err(vec![
                TypeError::KernelsShareLine(first.name.clone()).at(first.span),
            ]),
            [nearest, ..] => self.check_definition(nearest, name),
        };
        checked.map_err(|errors| match &errors[..] {
            [] => vec![TypeError::AlreadyReported.describe()],
            errors => errors.iter().map(Spanned::to_diagnostic).collect(),
        })
    }

    fn check_definition(
        &mut self,
        kernel: &Kernel,
        name: &QualifiedName,
    ) -> Result<FunctionId, Vec<Spanned<TypeError>>> {
        // The limits are for one kernel, and a program may have hundreds.
        self.work = 0;
        self.has_given_up = false;
        let checked = (self.definition_candidate(kernel, name))
            .and_then(|candidate| self.instantiate_kernel(&candidate, name.span));
        let id = self.or_report(checked);
        let errors = mem::take(&mut self.errors);
        id.filter(|_| errors.is_empty()).ok_or(errors)
    }

    fn definition_candidate(
        &mut self,
        kernel: &Kernel,
        name: &QualifiedName,
    ) -> TypeResult<Candidate> {
        let overload = kernel.definition.as_ref().map_err(syntax_error)?;
        let Overload { declaration, scope } = overload;
        if !declaration.is_explicit_specialization() {
            return self.kernel_candidate(std::slice::from_ref(overload), name);
        }
        Ok(Candidate {
            declaration: declaration.clone(),
            prototype: declaration.clone(),
            scope: *scope,
            parameters: self.parameter_types(declaration, *scope, name.span)?,
            owner: None,
            cost: None,
        })
    }
}

fn is_unsupported(error: &Spanned<TypeError>) -> bool {
    matches!(
        *error.cause,
        TypeError::Unsupported(_) | TypeError::Syntax(ParseError::Unsupported(_))
    )
}

/// Whether the error is the code's own, and cannot come from a part of C++ or a header that warpscope lacks.
fn is_sure_mistake(error: &Spanned<TypeError>, tokens: &[Token]) -> bool {
    use TypeError::*;
    match &*error.cause {
        ForeignSyntax(..)
        | Syntax(ParseError::MissingSemicolon | ParseError::ElseWithoutIf)
        | KernelReturnsValue
        | Redeclared(_)
        | DeclaredLater(_)
        | HostVariable(_)
        | HostFunction(_)
        | StaticAssertionFailed(_)
        | InitializedSharedMemory
        | TooMuchConstantMemory(_)
        | AssignmentToArray
        | AssignmentToConstant
        | AssignmentToConstantMemory
        | AtomicOnWrongType { .. }
        | DotOnPointer(_)
        | BreakOutsideLoop
        | ContinueOutsideLoop
        | DuplicateCaseLabel
        | ValueReturnedFromVoid
        | NestedFunction => true,
        NotSubscriptable(ty) | NotDereferenceable(ty) | IndexNotInteger(ty) => is_plain(ty),
        NoConversion { from, to } => is_plain(from) && is_plain(to),
        InvalidOperands { operands, .. } => operands.iter().all(is_plain),
        NotConstant {
            for_array_length, ..
        } => for_array_length.is_some() && is_lone_name(error.span, tokens),
        Undeclared(facts) => {
            facts.translation.is_some()
                || (is_lone_name(error.span, tokens) && !may_be_systems(&facts.name))
        }
        _ => false,
    }
}

/// Whether it is a number or a pointer to one, for which warpscope knows every rule.
fn is_plain(ty: &Type) -> bool {
    ty.is_scalar() || ty.pointee().is_some_and(|(pointee, _)| is_plain(pointee))
}

/// Whether `span` is one word that is used as a value, and so names no function, type or namespace.
fn is_lone_name(span: Span, tokens: &[Token]) -> bool {
    tokens.windows(3).any(|window| {
        let is_used_as_value = window[2].is_any(&[
            "[", "]", ".", ";", "=", "+", "-", "/", "%", "++", "+=", "==",
        ]);
        let is_operand = window[2].is_any(&[")", ","])
            && window[0].is_any(&["<", ">", "<=", ">=", "+", "*", "="]);
        window[1].span == span && !window[0].is("::") && (is_used_as_value || is_operand)
    })
}

/// Whether a header of the system or the toolkit might declare a value of this name.
fn may_be_systems(name: &str) -> bool {
    name.contains('_')
        || ["cu", "nv", "std"]
            .iter()
            .any(|start| name.starts_with(start))
}
