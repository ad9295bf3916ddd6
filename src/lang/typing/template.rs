//! Binds a template's parameters, and makes the scope in which an instance is typed.

use std::rc::Rc;

use super::Typer;
use super::deduction::Deduction;
use super::entity::{DeclaredType, Entity, InstanceKey, ScopeId, TemplateBinding};
use super::error::{ConstantPurpose, TypeError, TypeResult, WantedTemplateArgument};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{
    Decl, TemplateArgument, TemplateParameter, TypeExpr, UnqualifiedName, untagged,
};
use crate::lang::scalar::Scalar;
use crate::lang::tree::Expr;
use crate::lang::types::Type;
use crate::source::Span;

impl Typer {
    /// The scope in which `declaration`'s template parameters stand for `bindings`.
    ///
    /// Equal bindings give the same scope, so it identifies the instance. What is no template keeps `parent`.
    pub(super) fn instance_scope<T>(
        &mut self,
        declaration: &Rc<T>,
        template: Option<&[TemplateParameter]>,
        parent: ScopeId,
        bindings: &[TemplateBinding],
    ) -> ScopeId {
        let Some(parameters) = template else {
            return parent;
        };
        let key = InstanceKey::new(declaration, parent, bindings);
        if let Some(&scope) = self.instance_scopes.get(&key) {
            return scope;
        }
        let scope = self.parameter_scope(parameters, parent, bindings);
        self.instance_scopes.insert(key, scope);
        scope
    }

    /// A new scope in which the first parameters stand for `bindings`.
    fn parameter_scope(
        &mut self,
        parameters: &[TemplateParameter],
        parent: ScopeId,
        bindings: &[TemplateBinding],
    ) -> ScopeId {
        let scope = self.new_scope(parent);
        for (parameter, binding) in parameters.iter().zip(bindings) {
            let entity = match binding {
                TemplateBinding::Template(name, home) => {
                    for entity in self.lookup_in(*home, name).to_vec() {
                        self.bind(scope, &parameter.name, entity);
                    }
                    continue;
                }
                TemplateBinding::Type(ty, qualifiers) => {
                    Entity::Type(DeclaredType::qualified(ty.clone(), *qualifiers))
                }
                TemplateBinding::Value(value) => {
                    let declared = self
                        .value_type(parameter, scope)
                        .unwrap_or(DeclaredType::plain(Type::INT));
                    let scalar = declared.ty.scalar().unwrap_or(Scalar::I32);
                    let constant = Expr::integer(scalar, *value, Span::default());
                    Entity::Value(constant.with_nominal(declared.qualifiers.nominal))
                }
            };
            self.bind(scope, &parameter.name, entity);
        }
        scope
    }

    /// The type of a parameter such as `size_t N`, which may depend on the parameters before it.
    fn value_type(
        &mut self,
        parameter: &TemplateParameter,
        scope: ScopeId,
    ) -> Option<DeclaredType> {
        let syntax = parameter.value_type.as_ref()?;
        let declared = self.within(scope, syntax.span, |typer| typer.resolve(syntax));
        declared.ok()
    }

    fn template_argument(&mut self, argument: &TemplateArgument) -> TypeResult<TemplateBinding> {
        match argument {
            TemplateArgument::Type(syntax) => {
                if let Some(template) = self.named_template(syntax)? {
                    return Ok(template);
                }
                let declared = self.resolve(syntax)?;
                Ok(TemplateBinding::Type(declared.ty, declared.qualifiers))
            }
            TemplateArgument::Value(syntax) => {
                let value = self.integer_constant(syntax, ConstantPurpose::TemplateArgument)?;
                Ok(TemplateBinding::Value(value))
            }
        }
    }

    /// The template that `syntax` names, if it is one with no arguments, and is not the struct that is being typed.
    fn named_template(&mut self, syntax: &TypeExpr) -> TypeResult<Option<TemplateBinding>> {
        let Some(name) = syntax
            .as_named()
            .filter(|name| name.last.arguments.is_none())
        else {
            return Ok(None);
        };
        let (own_name, home) = match self.lookup(name)?.first() {
            Some(Entity::Unchecked(Decl::Struct(it), home)) if it.template.is_some() => {
                (it.name.identifier.clone(), *home)
            }
            Some(Entity::Unchecked(Decl::Alias(it), home)) if it.template.is_some() => {
                (it.name.clone(), *home)
            }
            _ => return Ok(None),
        };
        let is_template = self.current_instantiation(&own_name).is_none();
        Ok(is_template.then_some(TemplateBinding::Template(own_name, home)))
    }

    fn template_arguments(
        &mut self,
        arguments: &[TemplateArgument],
    ) -> TypeResult<Vec<TemplateBinding>> {
        let bindings = arguments.iter().map(|each| self.template_argument(each));
        bindings.collect()
    }

    /// The template arguments that are written after a name, whatever its parameters are.
    pub(super) fn written_arguments(
        &mut self,
        name: &UnqualifiedName,
    ) -> TypeResult<Vec<TemplateBinding>> {
        self.template_arguments(name.arguments.as_deref().unwrap_or(&[]))
    }

    /// Binds every parameter of a template that is declared in `scope`, from `name`'s arguments and the defaults.
    pub(super) fn bind_template(
        &mut self,
        template: Option<&[TemplateParameter]>,
        name: &UnqualifiedName,
        scope: ScopeId,
        span: Span,
    ) -> TypeResult<Vec<TemplateBinding>> {
        let identifier = untagged(&name.identifier);
        if name.arguments.is_none()
            && let Some(bindings) = self.current_instantiation(identifier)
        {
            return Ok(bindings.to_vec());
        }
        let parameters = template.unwrap_or(&[]);
        let written = self.written_arguments(name)?;
        let deduction = Deduction::new(parameters, &written);
        self.finish_deduction(deduction, scope, span)
            .ok_or_else(|| {
                let error = TypeError::WrongTemplateArguments {
                    name: identifier.into(),
                    parameters: parameters.iter().map(wanted_argument).collect(),
                };
                error.at(span)
            })
    }

    /// Inside a struct template, its bare name means the instance that is being typed.
    fn current_instantiation(&self, name: &str) -> Option<&[TemplateBinding]> {
        let scopes = self.enclosing_scopes(self.scope);
        let mut owners = scopes.filter_map(|scope| self.owner_info(scope));
        let owner = owners.find(|info| info.name == name)?;
        Some(&owner.bindings)
    }

    /// Fills in the defaults. `None` if a parameter is left over, bound twice, or bound to the wrong kind of thing.
    pub(super) fn finish_deduction(
        &mut self,
        deduction: Deduction,
        scope: ScopeId,
        span: Span,
    ) -> Option<Vec<TemplateBinding>> {
        let mut bindings = Vec::new();
        for (parameter, known) in deduction.parameters.iter().zip(deduction.known) {
            let binding = match known {
                Some(binding) => binding,
                None => {
                    let default = parameter.default.as_ref()?;
                    let inner = self.parameter_scope(deduction.parameters, scope, &bindings);
                    // This is where `enable_if` takes a template out of the running.
                    let typed = self.tentatively(|typer| {
                        typer.within(inner, span, |typer| {
                            if let Some(ty) = &parameter.value_type {
                                typer.resolve(ty)?;
                            }
                            typer.template_argument(default)
                        })
                    });
                    typed.ok()?
                }
            };
            let is_value = matches!(binding, TemplateBinding::Value(_));
            let is_template = matches!(binding, TemplateBinding::Template(..));
            if is_value != parameter.value_type.is_some() || is_template != parameter.is_template {
                return None;
            }
            bindings.push(binding);
        }
        (!deduction.has_conflict).then_some(bindings)
    }

    /// The bindings of a specialisation's own `parameters`, if its `patterns` then come to the `wanted` arguments.
    pub(super) fn match_specialization(
        &mut self,
        parameters: &[TemplateParameter],
        patterns: &[TemplateArgument],
        wanted: &[TemplateBinding],
        scope: ScopeId,
        span: Span,
    ) -> Option<Vec<TemplateBinding>> {
        let mut deduction = Deduction::new(parameters, &[]);
        deduction.match_arguments(patterns, wanted, &self.structs);
        let own = self.finish_deduction(deduction, scope, span)?;
        // Deduction passes over the parts of a pattern that hold no parameter, so the whole is compared.
        let inner = self.parameter_scope(parameters, scope, &own);
        let substituted = self.tentatively(|typer| {
            typer.within(inner, span, |typer| typer.template_arguments(patterns))
        });
        wanted.starts_with(&substituted.ok()?).then_some(own)
    }
}

fn wanted_argument(parameter: &TemplateParameter) -> WantedTemplateArgument {
    let name = parameter.name.clone();
    match parameter.value_type {
        Some(_) => WantedTemplateArgument::Number(name),
        None => WantedTemplateArgument::Type(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::cuda;

    const ROW: &str =
        "template <class T, int N = sizeof(T)> struct Row { T items[N]; Row* next; };";

    #[test]
    fn a_default_may_use_the_parameters_before_it() {
        assert_eq!(cuda(ROW).type_of("Row<short>()"), "Row<short, 2>");
    }

    #[test]
    fn equal_arguments_give_the_same_type() {
        let mut file = cuda(&format!(
            "{ROW} template <class T> using Pair = Row<T, 1 + 1>;"
        ));
        let direct = file.expression("Row<int, 2>()").unwrap();
        let through_alias = file.expression("Pair<int>()").unwrap();
        assert_eq!(direct.ty, through_alias.ty);
    }

    #[test]
    fn inside_a_template_its_bare_name_is_the_instance() {
        assert_eq!(cuda(ROW).type_of("Row<int, 3>().next"), "Row<int, 3>*");
    }

    #[test]
    fn a_value_parameter_has_its_declared_type() {
        let mut file = cuda("template <class T, T N> int f() { return sizeof(N) * 1000 + N; }");
        assert_eq!(file.value("f<char, 257>()"), 1001);
    }

    #[test]
    fn an_argument_of_the_wrong_kind_is_explained() {
        let remedy = "write `Row<a type for T, a number for N>`";
        assert_eq!(cuda(ROW).error_of("Row<4>()").describe().help, [remedy]);
    }
}
