//! Calls of functions, methods and overloaded operators: finds the functions in question, and calls the best.

use super::Typer;
use super::candidate::{CallArgument, CallSite, Candidate, PROMOTION};
use super::entity::{Overload, TemplateBinding, overloads};
use super::error::{NamedType, TypeError, TypeResult, WantedEntity, unsupported, wrong_entity};
use super::node::deref;
use super::overload::Ranking;
use super::scope::LIBRARY_SCOPE;
use crate::lang::builtins::{self, Builtin};
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::syntax::{self, CALL_OPERATOR, QualifiedName};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Nominal, Type};
use crate::lang::unsupported::Unsupported;
use crate::lang::warning::SourceWarning;
use crate::source::Span;

/// CUDA's warp functions from before `_sync`.
const OLD_WARP_FUNCTIONS: &[&str] = &[
    "__shfl",
    "__shfl_up",
    "__shfl_down",
    "__shfl_xor",
    "__ballot",
    "__all",
    "__any",
];

/// These are `constexpr` functions of the host's, which CUDA lets a kernel call only with a flag.
const HOST_ONLY_IN_STD: &[&str] = &["min", "max", "clamp"];

impl Typer {
    /// Types some arguments, and reports the error in each.
    pub(super) fn arguments<'a>(
        &mut self,
        syntax: &'a [syntax::Expr],
    ) -> TypeResult<Vec<CallArgument<'a>>> {
        let mut arguments = Vec::new();
        let mut errors = Vec::new();
        for argument in syntax {
            if argument.is_braces() {
                arguments.push(CallArgument::Braces(argument));
                continue;
            }
            match self.argument(argument) {
                Ok(value) => arguments.push(CallArgument::Value(value)),
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            return Err(self.report_all(errors));
        }
        Ok(arguments)
    }

    /// A function that is passed by its name becomes a function object, which a template can take and call.
    fn argument(&mut self, syntax: &syntax::Expr) -> TypeResult<Expr> {
        if let syntax::ExprKind::Name(name) = &syntax.kind
            && name.last.arguments.is_none()
        {
            let functions = overloads(&self.lookup(name)?);
            if !functions.is_empty() {
                return self.function_object(&functions, syntax.span);
            }
        }
        self.expression(syntax)
    }

    /// `callee(arguments)`
    pub(super) fn call(
        &mut self,
        callee: &syntax::Expr,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> TypeResult<Expr> {
        let callable = match &callee.kind {
            syntax::ExprKind::Name(name) => {
                let found = self.lookup(name)?;
                let functions = overloads(&found);
                if found.is_empty() || !functions.is_empty() {
                    return self.call_by_name(name, functions, arguments, span);
                }
                self.expression(callee)?
            }
            syntax::ExprKind::Member {
                object,
                member,
                is_arrow,
            } => {
                let object = self.member_object(object, *is_arrow)?;
                let methods = self.methods(&object.ty, &member.identifier);
                if !methods.is_empty() {
                    let template_arguments = self.written_arguments(member)?;
                    let arguments = self.arguments(arguments)?;
                    let call = CallSite::new(&member.identifier, &arguments, span)
                        .with_template_arguments(&template_arguments)
                        .with_object(&object);
                    return self.call_best(&methods, &call);
                }
                self.member(object, &member.identifier, callee.span)?
            }
            _ => self.expression(callee)?,
        };

        // What is called is a value, so it must be a struct with `operator()`.
        let arguments = self.arguments(arguments)?;
        let operators = self.methods(&callable.ty, CALL_OPERATOR);
        if operators.is_empty() {
            return Err(TypeError::NotCallable(callable.ty).at(callee.span));
        }
        let call = CallSite::new(CALL_OPERATOR, &arguments, span).with_object(&callable);
        self.call_best(&operators, &call)
    }

    /// Calls a function or a built-in. `functions` are those that plain lookup found.
    fn call_by_name(
        &mut self,
        name: &QualifiedName,
        mut functions: Vec<Overload>,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> TypeResult<Expr> {
        let identifier = name.identifier();
        let mut builtin = None;
        if name.may_be_built_in() {
            builtin = builtins::lookup(identifier, self.program.dialect);
        }
        // An undeclared function is reported even if its arguments are wrong too.
        let arguments = self.arguments(arguments);
        if name.scopes.is_empty() {
            let typed = arguments.as_deref().unwrap_or(&[]);
            let is_users =
                self.has_overload_for_struct(&functions, &CallSite::new(identifier, typed, span));
            functions.extend(self.argument_dependent_lookup(identifier, typed));
            functions.extend(overloads(self.lookup_in(LIBRARY_SCOPE, identifier)));
            if is_users {
                functions.retain(|function| !self.is_library(function.scope));
            }
        }
        if functions.is_empty() && builtin.is_none() {
            return Err(self.undeclared_name(identifier, name.span));
        }
        // A prototype may be in a header that is missing, or in text that did not parse.
        let may_have_prototype = builtin.is_some()
            || !self.preprocessor.missing_headers.is_empty()
            || self.invalid_declaration(identifier).is_some();
        if !may_have_prototype && self.are_declared_later(&functions) {
            return Err(TypeError::DeclaredLater(identifier.clone()).at(name.span));
        }
        let is_of_std = matches!(&name.scopes[..], [only] if only.identifier == "std");
        if is_of_std && HOST_ONLY_IN_STD.contains(&identifier.as_str()) && self.is_users_cuda() {
            self.warnings
                .push(SourceWarning::HostConstexpr(identifier.clone()).at(name.span));
        }
        let template_arguments = self.written_arguments(&name.last)?;
        let arguments = arguments?;
        let call = CallSite::new(identifier, &arguments, span)
            .with_template_arguments(&template_arguments);
        self.note_old_warp_call(&functions, &call);
        self.check_arch(&functions, &call)?;

        if let Some(builtin) = builtin
            && let Some(value) = self.try_builtin(builtin, &functions, &call)?
        {
            return Ok(value);
        }
        // Inside a method, the name may be that of another.
        let this = self.implicit_object().map(|this| Expr { span, ..this });
        let object = this.as_ref();
        self.call_best(&functions, &CallSite { object, ..call })
    }

    /// The library's templates take any type where CUDA lists some, so they must not outbid the user's version for a struct.
    fn has_overload_for_struct(&mut self, functions: &[Overload], call: &CallSite) -> bool {
        let mut values = call.arguments.iter().filter_map(CallArgument::value);
        let is_shadowing = !self.lookup_in(LIBRARY_SCOPE, call.name).is_empty()
            && functions.iter().any(|each| !self.is_library(each.scope));
        is_shadowing
            && values.any(|value| value.ty.is_struct())
            && self
                .rank(functions, &call.without_user_conversions())
                .best_viable()
                .is_some_and(|best| !self.is_host_only(&best))
    }

    /// Declarations are all registered at once here, but C++ sees only those above the caller.
    fn are_declared_later(&self, functions: &[Overload]) -> bool {
        let Some(caller) = self.function.ordinal else {
            return false;
        };
        functions.iter().all(|each| {
            each.declaration.ordinal > caller
                && !self.is_library(each.scope)
                && self.scopes[each.scope].owner.is_none()
        })
    }

    fn note_old_warp_call(&mut self, functions: &[Overload], call: &CallSite) {
        if self.is_cuda()
            && OLD_WARP_FUNCTIONS.contains(&call.name)
            && functions.iter().all(|each| self.is_library(each.scope))
        {
            self.old_warp_calls.push((call.name.into(), call.span));
        }
    }

    /// Refuses a built-in that the machine's generation lacks, unless the user has one of that name.
    fn check_arch(&self, functions: &[Overload], call: &CallSite) -> TypeResult<()> {
        if let Some(least) = builtins::least_arch(call.name)
            && functions.iter().all(|each| self.is_library(each.scope))
        {
            return self.require_arch(call.name, least, call.span);
        }
        Ok(())
    }

    pub(super) fn require_arch(&self, name: &str, least: u32, span: Span) -> TypeResult<()> {
        if self.is_users_cuda() && self.preprocessor.cuda_arch.is_some_and(|arch| arch < least) {
            return Err(TypeError::NeedsNewerArch {
                name: name.into(),
                least,
            }
            .at(span));
        }
        Ok(())
    }

    /// Calls the built-in. Gives `None` if that is better left to one of the `functions` of its name.
    fn try_builtin(
        &mut self,
        builtin: Builtin,
        functions: &[Overload],
        call: &CallSite,
    ) -> TypeResult<Option<Expr>> {
        let values = call.arguments.iter().map(|each| each.value().cloned());
        let Some(mut values) = values.collect::<Option<Vec<Expr>>>() else {
            return Ok(None);
        };
        if self.function_beats_builtin(functions, call) {
            return Ok(None);
        }
        // As in `std::max<int>(a, b)`.
        if let Some(TemplateBinding::Type(ty, _)) = call.template_arguments.first() {
            let converted = values.into_iter().map(|value| self.convert(value, ty));
            values = converted.collect::<TypeResult<_>>()?;
        }
        match self.builtin_call(call.name, builtin, values, call.span) {
            Err(error) if functions.is_empty() => Err(error),
            // The built-in's own error says more than a list of the library's other overloads would.
            Err(error)
                if matches!(*error.cause, TypeError::AtomicOnWrongType { .. })
                    && self.rank(functions, call).best_viable().is_none() =>
            {
                Err(error)
            }
            Err(_) => Ok(None),
            result => result.map(Some),
        }
    }

    /// In OpenCL any function that fits hides a built-in. CUDA's built-ins are overloads, which an exact match beats.
    fn function_beats_builtin(&mut self, functions: &[Overload], call: &CallSite) -> bool {
        let Some(best) = self.rank(functions, call).best_viable() else {
            return false;
        };
        let is_callable =
            !best.declaration.is_prototype() && self.runs_on_device(&best.declaration, best.scope);
        let is_exact = best.cost.is_some_and(|cost| cost < PROMOTION);
        is_callable && (is_exact || !self.is_cuda())
    }

    /// The functions that are declared with the arguments' structs: as their friends, or in their namespaces.
    fn argument_dependent_lookup(&self, name: &str, arguments: &[CallArgument]) -> Vec<Overload> {
        let values = arguments.iter().filter_map(CallArgument::value);
        let types =
            values.map(|value| value.ty.pointee().map_or(&value.ty, |(pointee, _)| pointee));
        let structs = types.filter_map(|ty| self.struct_info(ty));
        let mut found = Vec::new();
        for scope in structs.flat_map(|info| self.enclosing_scopes(info.scope)) {
            let scope = &self.scopes[scope];
            let mut functions = overloads(scope.names.get(name).into_iter().flatten());
            if scope.owner.is_some() {
                functions.retain(|function| function.declaration.specifiers.is_friend);
            }
            found.extend(functions);
        }
        found
    }

    /// Calls the user's `operator` for these operands, if one of them is a struct or an enum and there is one.
    pub(super) fn overloaded_operator(
        &mut self,
        symbol: &str,
        operands: &[&Expr],
        span: Span,
    ) -> TypeResult<Option<Expr>> {
        let has_struct = operands.iter().any(|operand| operand.ty.is_struct());
        let has_enum = operands
            .iter()
            .any(|operand| operand.ty.is_scalar() && matches!(operand.nominal, Nominal::Enum(_)));
        if !has_struct && !has_enum {
            return Ok(None);
        }
        let name = format!("operator{symbol}");
        let values = operands.iter().map(|&operand| operand.clone());
        let arguments: Vec<CallArgument> = values.map(CallArgument::Value).collect();

        let as_method = CallSite::new(&name, &arguments[1..], span).with_object(operands[0]);
        let methods = self.rank(&self.methods(&operands[0].ty, &name), &as_method);
        let mut methods = methods.candidates.into_iter();
        let method = methods.find(|each| each.takes_this() && each.is_viable());

        let as_function = CallSite::new(&name, &arguments, span);
        let functions = self.non_member_operators(&as_function);
        let function = self.rank(&functions, &as_function).best_viable();
        // With no struct, the built-in operator is a rival that only an exact match beats.
        let function = function.filter(|function| has_struct || function.cost < Some(PROMOTION));

        let call = match (method, function) {
            (Some(method), Some(function)) if function.cost < method.cost => {
                self.call_candidate(&function, &as_function)?
            }
            (Some(method), _) => self.call_candidate(&method, &as_method)?,
            (None, Some(function)) => self.call_candidate(&function, &as_function)?,
            (None, None) => return Ok(None),
        };
        Ok(Some(call))
    }

    /// The operators of every scope round the call that is not a struct's, and those of the operands' structs.
    fn non_member_operators(&self, call: &CallSite) -> Vec<Overload> {
        let scopes = self.enclosing_scopes(self.scope);
        let outside_structs = scopes.filter(|&scope| self.scopes[scope].owner.is_none());
        let mut found =
            overloads(outside_structs.flat_map(|scope| self.lookup_in(scope, call.name)));
        found.extend(self.argument_dependent_lookup(call.name, call.arguments));
        found
    }

    /// Calls the best of `functions`, or explains why none will do.
    pub(super) fn call_best(
        &mut self,
        functions: &[Overload],
        call: &CallSite,
    ) -> TypeResult<Expr> {
        let Ranking {
            mut candidates,
            failures,
        } = self.rank(functions, call);
        if let Some(best) = candidates.first()
            && best.is_viable()
        {
            return self.call_candidate(best, call);
        }
        // A function and its prototype are one function to the user.
        candidates.dedup_by(|later, earlier| {
            later.declaration.is_prototype() && later.parameters.len() == earlier.parameters.len()
        });
        let error = match &candidates[..] {
            // With one function in question, converting its arguments tells best what is wrong.
            [only] if only.parameters.len() == call.arguments.len() => {
                return self.call_candidate(only, call);
            }
            [only] => wrong_argument_count(only, call),
            [] if !failures.is_empty() => return Err(failures[0].clone()),
            _ => no_viable_overload(call),
        };
        // The overload that was meant may be one that did not parse.
        Err(self.invalid_declaration(call.name).unwrap_or(error))
    }

    pub(super) fn call_candidate(
        &mut self,
        candidate: &Candidate,
        call: &CallSite,
    ) -> TypeResult<Expr> {
        self.check_callable(candidate, call)?;
        let arguments = self.pass_arguments(candidate, call)?;
        let instance = match self.instantiate(candidate, call.span) {
            Ok(instance) => instance,
            Err(errors) => return Err(self.explain_failed_instance(candidate, call, errors)),
        };
        let kind = ExprKind::Call(instance.id, arguments);
        let value = Expr::new(kind, instance.result.stored(), call.span);
        if instance.result.is_reference {
            return Ok(deref(value));
        }
        let is_foldable = candidate.declaration.specifiers.is_constexpr && value.ty.is_scalar();
        let folded = if is_foldable { self.fold(&value) } else { None };
        Ok(folded
            .unwrap_or(value)
            .with_nominal(instance.result.qualifiers.nominal))
    }

    fn check_callable(&self, candidate: &Candidate, call: &CallSite) -> TypeResult<()> {
        let declaration = &candidate.declaration;
        if declaration.specifiers.is_kernel && self.is_cuda() {
            return Err(unsupported(Unsupported::KernelCallingKernel, call.span));
        }
        if declaration.is_prototype() {
            if let Some(error) = self.invalid_declaration(call.name) {
                return Err(error);
            }
            // A whole program would not link. Any other launch is refused only if a thread makes the call.
            if self.preprocessor.is_whole_program || self.is_host_only(candidate) {
                return Err(TypeError::MissingBody(call.name.into()).at(call.span));
            }
        }
        if self.is_host_only(candidate) {
            return Err(TypeError::HostFunction(call.name.into()).at(call.span));
        }
        Ok(())
    }

    /// The arguments as the tree has them: `this` first, then the rest converted, then the defaults.
    fn pass_arguments(&mut self, candidate: &Candidate, call: &CallSite) -> TypeResult<Vec<Expr>> {
        let mut values = Vec::new();
        if let Some(this_type) = candidate.this_type() {
            values.push(self.pass_this(this_type, call)?);
        }
        for (index, parameter) in candidate.parameters.iter().enumerate() {
            let value = match call.arguments.get(index) {
                Some(CallArgument::Value(value)) => self.pass(value.clone(), parameter)?,
                Some(CallArgument::Braces(braces)) => self.initial_value(braces, parameter)?,
                None => {
                    let Some(default) = &candidate.prototype.parameters[index].initializer else {
                        return Err(no_viable_overload(call));
                    };
                    self.within(candidate.scope, call.span, |typer| {
                        typer.initial_value(default, parameter)
                    })?
                }
            };
            values.push(value);
        }
        Ok(values)
    }

    fn pass_this(&mut self, this_type: Type, call: &CallSite) -> TypeResult<Expr> {
        if let Some(object) = call.object
            && let Some((owner, _)) = this_type.pointee()
        {
            let object = self.upcast(object.clone(), owner)?;
            if object.ty == *owner {
                let mut pointer = self.address_of(object)?;
                pointer.ty = this_type;
                return Ok(pointer);
            }
        }
        Err(wrong_entity(
            call.name,
            WantedEntity::StaticMethod,
            call.span,
        ))
    }

    /// The error for a call of a function whose body has `errors`.
    ///
    /// The user never sees the library, so an error inside it becomes one about the call.
    fn explain_failed_instance(
        &mut self,
        candidate: &Candidate,
        call: &CallSite,
        errors: Vec<Spanned<TypeError>>,
    ) -> Spanned<TypeError> {
        // A template of the library's may have called back into the user's code.
        let is_users_fault = !self.function.is_built_in
            && errors.iter().any(|error| error.span.file == call.span.file);
        if !self.is_library(candidate.scope) || is_users_fault {
            return self.report_all(errors);
        }
        let mut causes = errors.into_iter().map(|error| *error.cause);
        match causes.find(|cause| matches!(cause, TypeError::StaticAssertionFailed(_))) {
            Some(assertion) => assertion.at(call.span),
            None => no_viable_overload(call),
        }
    }
}

fn no_viable_overload(call: &CallSite) -> Spanned<TypeError> {
    let type_of = |argument: &CallArgument| Some(argument.value()?.ty.clone());
    let error = TypeError::NoViableOverload {
        name: call.name.into(),
        arguments: call.arguments.iter().map(type_of).collect(),
    };
    error.at(call.span)
}

fn wrong_argument_count(candidate: &Candidate, call: &CallSite) -> Spanned<TypeError> {
    let pairs = candidate
        .declaration
        .parameters
        .iter()
        .zip(&candidate.parameters);
    let parameters = pairs.map(|(syntax, declared)| NamedType {
        name: syntax.name.clone(),
        ty: declared.ty.clone(),
    });
    let error = TypeError::WrongArgumentCount {
        name: call.name.into(),
        parameters: parameters.collect(),
        given: call.arguments.len(),
    };
    error.at(call.span)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    #[test]
    fn a_function_hides_a_built_in_always_in_opencl_and_if_exact_in_cuda() {
        let own = "char sqrt(double x) { return 0; }";
        assert_eq!(opencl(own).type_of("sqrt(1.0f)"), "char");
        let mut file = cuda(&format!("__device__ {own}"));
        assert_eq!(file.type_of("sqrt(1.0)"), "char");
        assert_eq!(file.type_of("sqrt(1.0f)"), "float");
    }

    #[test]
    fn a_function_is_found_beside_its_arguments_struct() {
        let mut file = cuda(
            "namespace n { struct S { friend int g(S) { return 20; } }; int f(S) { return 1; } }",
        );
        assert_eq!(file.value("f(n::S()) + g(n::S())"), 21);
    }

    #[test]
    fn a_method_and_a_free_operator_compete_by_cost() {
        let mut file = cuda(
            "struct S { __device__ char operator+(int) {} };
             __device__ short operator+(S, float) {}",
        );
        assert_eq!(file.type_of("S() + 1"), "char");
        assert_eq!(file.type_of("S() + 1.0f"), "short");
    }

    #[test]
    fn a_lone_function_says_what_is_wrong_with_the_call() {
        let mut file = cuda("__device__ void f(int* p); __device__ void f(int* p) {}");
        let wrong_count = file.error_of("f()").describe();
        assert_eq!(wrong_count.help, ["its parameters are (int* p)"]);
        assert!(matches!(
            file.error_of("f(1)"),
            TypeError::NoConversion { .. }
        ));
    }

    #[test]
    fn a_kernel_calls_only_device_functions_whose_bodies_may_be_elsewhere() {
        let mut file = cuda("void host() {} void absent(); __device__ int elsewhere();");
        assert_eq!(
            file.error_of("host()"),
            TypeError::HostFunction("host".into())
        );
        assert_eq!(
            file.error_of("absent()"),
            TypeError::MissingBody("absent".into())
        );
        assert_eq!(file.type_of("elsewhere()"), "int");
    }
}
