//! Overload resolution: ranks the functions of one name for a call.

use super::Typer;
use super::candidate::{
    CallArgument, CallSite, Candidate, ConversionCost, EXACT_MATCH, QUALIFICATION, USER_CONVERSION,
};
use super::deduction::Deduction;
use super::entity::{DeclaredType, Overload, ScopeId, TemplateBinding, overloads};
use super::error::{TypeError, TypeResult};
use super::register::out_of_line_name;
use crate::lang::cause::Spanned;
use crate::lang::parse::syntax::{FunctionDecl, TypeExpr, TypeKind, VariableDecl};
use crate::lang::types::{Qualifiers, Type};
use crate::source::Span;

pub struct Ranking {
    /// Best first, and so the viable before the rest.
    pub candidates: Vec<Candidate>,
    /// The errors in the parameter types of functions that are no candidates for that reason.
    pub failures: Vec<Spanned<TypeError>>,
}

impl Ranking {
    pub fn best_viable(self) -> Option<Candidate> {
        self.candidates.into_iter().find(Candidate::is_viable)
    }
}

/// What makes one candidate better than another, from the weightiest reason. The least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference {
    is_not_viable: bool,
    is_host_only: bool,
    cost: Option<ConversionCost>,
    is_prototype: bool,
    is_built_in: bool,
    is_template: bool,
    /// `f(T*)` beats `f(T)`, and then `f(T, T)` beats `f(T, U)`. These stand in for C++'s partial ordering of templates.
    bare_parameters: usize,
    template_parameters: usize,
}

impl Typer {
    /// Whether a kernel may call `function`, which is declared in `scope`.
    pub(super) fn runs_on_device(&self, function: &FunctionDecl, scope: ScopeId) -> bool {
        let specifiers = &function.specifiers;
        let is_marked = specifiers.is_device || specifiers.is_kernel || specifiers.is_constexpr;
        is_marked || !self.is_cuda() || self.is_on_host || self.is_library(scope)
    }

    pub(super) fn is_host_only(&self, candidate: &Candidate) -> bool {
        !self.runs_on_device(&candidate.declaration, candidate.scope)
            && !self.runs_on_device(&candidate.prototype, candidate.scope)
    }

    /// Makes a candidate of each function whose template parameters can be bound for `call`, and sorts them.
    pub(super) fn rank(&mut self, overloads: &[Overload], call: &CallSite) -> Ranking {
        let mut functions = overloads.to_vec();
        for overload in overloads {
            functions.extend(self.out_of_line_definitions(overload));
        }
        let mut candidates = Vec::new();
        let mut failures = Vec::new();
        for function in &functions {
            match self.candidate(function, call) {
                Ok(candidate) => candidates.extend(candidate),
                Err(error) => failures.push(error),
            }
        }
        for function in &functions {
            if function.declaration.is_explicit_specialization() {
                self.apply_specialization(function, &mut candidates, call.span);
            }
        }
        link_prototypes(&mut candidates);
        for candidate in &mut candidates {
            candidate.cost = self.call_cost(candidate, call);
        }
        candidates.sort_by_key(|candidate| self.preference(candidate));
        Ranking {
            candidates,
            failures,
        }
    }

    /// For a method's prototype, the definitions outside its struct. They are typed as if they stood inside it.
    fn out_of_line_definitions(&self, method: &Overload) -> Vec<Overload> {
        if !method.declaration.is_prototype() {
            return Vec::new();
        }
        let Some(owner) = self.owner_info(method.scope) else {
            return Vec::new();
        };
        let name = out_of_line_name(&owner.name, method.declaration.name.identifier());
        let mut definitions = overloads(self.lookup_unqualified(method.scope, &name));
        for definition in &mut definitions {
            definition.scope = method.scope;
        }
        definitions
    }

    /// `None` if the function's template parameters cannot be bound for this call.
    fn candidate(&mut self, function: &Overload, call: &CallSite) -> TypeResult<Option<Candidate>> {
        let Overload { declaration, scope } = function;
        // Outside its struct, a method repeats the struct's template parameters, which are already bound.
        let owner_name = declaration.name.scopes.last();
        let template = if owner_name.is_some_and(|owner| owner.arguments.is_some()) {
            None
        } else if declaration.is_explicit_specialization() {
            // It is no candidate itself, but takes the place of its template's instance.
            return Ok(None);
        } else {
            declaration.template.as_deref()
        };
        let mut deduction = Deduction::new(template.unwrap_or(&[]), call.template_arguments);
        if template.is_some() {
            self.deduce_from_call(&mut deduction, declaration, call);
        }
        let Some(bindings) = self.finish_deduction(deduction, *scope, call.span) else {
            return Ok(None);
        };
        let instance_scope = self.instance_scope(declaration, template, *scope, &bindings);
        // A result such as `enable_if_t<...>` takes the template out of the running if it is no type.
        if template.is_some()
            && declaration
                .result
                .as_named()
                .is_some_and(|name| name.as_plain().is_none())
        {
            self.tentatively(|typer| {
                typer.within(instance_scope, call.span, |typer| {
                    typer.resolve(&declaration.result)
                })
            })?;
        }
        let owner = if declaration.specifiers.is_friend {
            None
        } else {
            self.scopes[*scope].owner.clone()
        };
        Ok(Some(Candidate {
            declaration: declaration.clone(),
            prototype: declaration.clone(),
            scope: instance_scope,
            parameters: self.parameter_types(declaration, instance_scope, call.span)?,
            owner,
            cost: None,
        }))
    }

    fn deduce_from_call(
        &self,
        deduction: &mut Deduction,
        function: &FunctionDecl,
        call: &CallSite,
    ) {
        for (parameter, argument) in function.parameters.iter().zip(call.arguments) {
            let Some(value) = argument.value() else {
                continue;
            };
            let pattern = &parameter.ty;
            if pattern.is_reference() {
                let qualifiers = Qualifiers {
                    nominal: value.nominal,
                    ..value.qualifiers()
                };
                deduction.match_type(pattern, &value.ty, qualifiers, &self.structs);
            } else {
                let copy = DeclaredType::of_copy(value);
                deduction.match_type(pattern, &copy.ty, copy.qualifiers, &self.structs);
            }
        }
    }

    pub(super) fn parameter_types(
        &mut self,
        function: &FunctionDecl,
        scope: ScopeId,
        span: Span,
    ) -> TypeResult<Vec<DeclaredType>> {
        self.within(scope, span, |typer| {
            let parameters = function.parameters.iter();
            parameters
                .map(|each| typer.parameter_type(&each.ty))
                .collect()
        })
    }

    /// A parameter that is declared as an array is a pointer.
    fn parameter_type(&mut self, syntax: &TypeExpr) -> TypeResult<DeclaredType> {
        if let TypeKind::Array(element, _) = &*syntax.kind {
            // The length is not looked at, so it need not be constant.
            let element = self.resolve(element)?;
            return Ok(DeclaredType::plain(element.ty.pointer(element.qualifiers)));
        }
        let declared = self.resolve(syntax)?;
        if let Type::Array(element, _) = &declared.ty
            && !declared.is_reference
        {
            let pointer = Type::Pointer(element.clone(), declared.qualifiers);
            return Ok(DeclaredType::plain(pointer));
        }
        Ok(declared)
    }

    /// Puts a `template <>` function in the place of the instance that it specialises.
    fn apply_specialization(
        &mut self,
        special: &Overload,
        candidates: &mut [Candidate],
        span: Span,
    ) {
        let Overload { declaration, scope } = special;
        let name = &declaration.name.last;
        let Ok(written) = self.within(*scope, span, |typer| typer.written_arguments(name)) else {
            return;
        };
        let Ok(parameters) = self.parameter_types(declaration, *scope, span) else {
            return;
        };
        // Specialisations may differ only in their results, which then say what the template's arguments are.
        let result = self.result_type(declaration, *scope, span);
        for candidate in candidates {
            if candidate.declaration.template.is_some()
                && candidate.has_parameters(&parameters)
                && let Some(bindings) = self.bindings_of_instance(candidate.scope)
                && bindings.starts_with(&written)
                && self
                    .result_type(&candidate.declaration, candidate.scope, span)
                    .is_none_or(|own| result.as_ref().is_none_or(|wanted| own == *wanted))
            {
                candidate.declaration = declaration.clone();
                candidate.scope = *scope;
            }
        }
    }

    /// `None` if its declaration alone does not tell, as with `auto`.
    fn result_type(&mut self, function: &FunctionDecl, scope: ScopeId, span: Span) -> Option<Type> {
        let result = self.tentatively(|typer| {
            typer.within(scope, span, |typer| typer.resolve(&function.result))
        });
        Some(result.ok()?.ty)
    }

    fn bindings_of_instance(&self, instance_scope: ScopeId) -> Option<&[TemplateBinding]> {
        let mut instances = self.instance_scopes.iter();
        let (key, _) = instances.find(|(_, scope)| **scope == instance_scope)?;
        Some(&key.bindings)
    }

    fn call_cost(&mut self, candidate: &Candidate, call: &CallSite) -> Option<ConversionCost> {
        let left_out = candidate.prototype.parameters.get(call.arguments.len()..)?;
        if left_out.iter().any(|each| each.initializer.is_none()) {
            return None;
        }
        let mut total = EXACT_MATCH;
        if let Some(object) = call.object
            && object.qualifiers().constant != candidate.declaration.is_const
        {
            total += QUALIFICATION;
        }
        for (argument, parameter) in call.arguments.iter().zip(&candidate.parameters) {
            total += match argument {
                CallArgument::Value(value) => {
                    self.argument_cost(value, parameter, call.allows_user_conversions)?
                }
                CallArgument::Braces(_) => USER_CONVERSION,
            };
        }
        Some(total)
    }

    fn preference(&self, candidate: &Candidate) -> Preference {
        let function = &candidate.declaration;
        let head = function.template.as_deref().unwrap_or(&[]);
        let is_bare = |parameter: &&VariableDecl| {
            let ty = match &*parameter.ty.kind {
                TypeKind::Reference(referent) => referent,
                _ => &parameter.ty,
            };
            let name = ty.as_named().and_then(|name| name.as_plain());
            head.iter().any(|each| Some(&each.name) == name)
        };
        Preference {
            is_not_viable: !candidate.is_viable(),
            is_host_only: self.is_host_only(candidate),
            cost: candidate.cost,
            is_prototype: function.is_prototype(),
            is_built_in: self.is_library(candidate.scope),
            is_template: !head.is_empty(),
            bare_parameters: function.parameters.iter().filter(is_bare).count(),
            template_parameters: head.len(),
        }
    }
}

/// Gives each candidate that has no default arguments of its own the first prototype with its parameters.
fn link_prototypes(candidates: &mut [Candidate]) {
    for index in 0..candidates.len() {
        let candidate = &candidates[index];
        let mut parameters = candidate.declaration.parameters.iter();
        if parameters.any(|parameter| parameter.initializer.is_some()) {
            continue;
        }
        let prototype = candidates.iter().find(|other| {
            other.declaration.is_prototype() && other.has_parameters(&candidate.parameters)
        });
        if let Some(prototype) = prototype {
            candidates[index].prototype = prototype.declaration.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::testing::cuda;

    /// Which of the functions with these heads a call chooses, from 0.
    #[track_caller]
    fn chosen(heads: &[&str], call: &str) -> i128 {
        let mut text = String::from("struct Box { Box(int) {} };");
        for (index, head) in heads.iter().enumerate() {
            text += &format!("{head} {{ return {index}; }}");
        }
        cuda(&text).value(call)
    }

    #[test]
    fn an_exact_match_beats_a_promotion_which_beats_a_conversion() {
        let heads = ["int f(long)", "int f(int)", "int f(char)", "int f(double)"];
        assert_eq!(chosen(&heads, "f('a')"), 2);
        assert_eq!(chosen(&heads, "f((short)1)"), 1);
        assert_eq!(chosen(&heads, "f(1.0f)"), 3);
    }

    #[test]
    fn a_standard_conversion_beats_a_constructor() {
        assert_eq!(chosen(&["int f(Box)", "int f(double)"], "f(1)"), 1);
    }

    #[test]
    fn a_plain_function_beats_a_template_only_at_equal_cost() {
        let heads = ["template <class T> int f(T)", "int f(int)"];
        assert_eq!(chosen(&heads, "f(1)"), 1);
        assert_eq!(chosen(&heads, "f('a')"), 0);
        assert_eq!(chosen(&heads, "f<int>(1)"), 0);
    }

    #[test]
    fn the_more_specialised_template_wins() {
        let heads = [
            "template <class T> int f(T)",
            "template <class T> int f(T*)",
        ];
        assert_eq!(chosen(&heads, "f((int*)0)"), 1);
    }

    #[test]
    fn an_explicit_specialisation_replaces_its_instance() {
        let heads = ["template <int N> int f()", "template <> int f<2>()"];
        assert_eq!(chosen(&heads, "f<1>()"), 0);
        assert_eq!(chosen(&heads, "f<2>()"), 1);
    }

    #[test]
    fn a_prototype_gives_its_defaults_to_the_definition() {
        let mut file = cuda("int f(int a, int b = 20); int f(int a, int b) { return a + b; }");
        assert_eq!(file.value("f(1)"), 21);
    }

    #[test]
    fn a_device_function_beats_a_better_host_function() {
        let mut file = cuda("int f(int) {} __device__ float f(double) {}");
        assert_eq!(file.type_of("f(1)"), "float");
    }

    #[test]
    fn a_method_matches_the_constness_of_its_object() {
        let mut file = cuda(
            "struct S { __device__ int get() const; __device__ float get(); };
             __device__ int S::get() const {} __device__ float S::get() {}",
        );
        assert_eq!(file.type_of("((S*)0)->get()"), "float");
        assert_eq!(file.type_of("((const S*)0)->get()"), "int");
    }
}
