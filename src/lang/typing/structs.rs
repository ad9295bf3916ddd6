//! Instantiates structs and unions, and answers what members they have.

use std::iter;
use std::rc::Rc;

use super::Typer;
use super::entity::{
    DeclaredType, Entity, InstanceKey, Overload, ScopeId, StructInfo, TemplateBinding, overloads,
};
use super::error::{TypeError, TypeResult};
use crate::lang::cause::ErrorCause;
use crate::lang::parse::syntax::{
    CONSTRUCTOR, Decl, StructDecl, UnqualifiedName, is_anonymous, tag,
};
use crate::lang::token::Name;
use crate::lang::types::{Layout, StructId, Type};
use crate::source::Span;

/// Nested templates can double a name's length at each level, so it is cut to this many characters.
const MAX_SHOWN_NAME: usize = 100;

/// A definition that fits some template arguments, with the bindings of its own parameters.
struct ChosenDefinition<'a> {
    definition: &'a Rc<StructDecl>,
    bindings: Vec<TemplateBinding>,
}

impl Typer {
    /// The struct that `name` is, where `found` starts with a struct and also holds its specialisations.
    pub(super) fn struct_entity(
        &mut self,
        found: &[Entity],
        name: &UnqualifiedName,
        span: Span,
    ) -> TypeResult<Entity> {
        let mut definitions = Vec::new();
        let mut first_scope = None;
        for entity in found {
            if let Entity::Unchecked(Decl::Struct(definition), scope) = entity {
                definitions.push(definition);
                first_scope.get_or_insert(*scope);
            }
        }
        let scope = first_scope.unwrap_or(self.scope);
        // A template that is only declared at first may be defined after its specialisations.
        definitions.sort_by_key(|definition| definition.name.arguments.is_some());
        let first = definitions[0];
        let arguments = if first.name.arguments.is_some() {
            // The primary template has no definition, so its parameters are not known.
            self.written_arguments(name)?
        } else {
            self.bind_template(first.template.as_deref(), name, scope, span)?
        };
        let key = InstanceKey::new(first, scope, &arguments);
        if let Some(known) = self.entities.get(&key) {
            return known.clone();
        }
        let Some(chosen) = self.choose_definition(&definitions, &arguments, scope, span) else {
            return Err(TypeError::NoSpecialization(first.name.identifier.clone()).at(span));
        };
        self.instantiate_struct(chosen, key, span)
    }

    /// The specialisation with the fewest parameters of its own that fits, or else the primary template.
    fn choose_definition<'a>(
        &mut self,
        definitions: &[&'a Rc<StructDecl>],
        arguments: &[TemplateBinding],
        scope: ScopeId,
        span: Span,
    ) -> Option<ChosenDefinition<'a>> {
        let mut fitting = Vec::new();
        for &definition in definitions {
            let parameters = definition.template.as_deref().unwrap_or(&[]);
            if let Some(patterns) = &definition.name.arguments
                && let Some(bindings) =
                    self.match_specialization(parameters, patterns, arguments, scope, span)
            {
                fitting.push(ChosenDefinition {
                    definition,
                    bindings,
                });
            }
        }
        if let Some(best) = fitting.into_iter().min_by_key(|each| each.bindings.len()) {
            return Some(best);
        }
        let primary = definitions[0];
        primary.name.arguments.is_none().then(|| ChosenDefinition {
            definition: primary,
            bindings: arguments.to_vec(),
        })
    }

    fn instantiate_struct(
        &mut self,
        chosen: ChosenDefinition,
        key: InstanceKey,
        span: Span,
    ) -> TypeResult<Entity> {
        let definition = chosen.definition;
        let template = definition.template.as_deref();
        let outer = self.instance_scope(definition, template, key.scope, &chosen.bindings);
        let name = &definition.name.identifier;
        let id = StructId(self.structs.len());
        let ty = Type::Struct(id, self.shown_name(name, &key.bindings, outer));
        let scope = self.new_scope(outer);
        self.scopes[scope].owner = Some(ty.clone());
        self.program.layouts.0.push(Layout::default());
        self.structs.push(StructInfo {
            name: name.clone(),
            bindings: key.bindings.clone(),
            scope,
            bases: Vec::new(),
            fields: Vec::new(),
            needs_construction: false,
        });

        // The type is known before its members are, so that they can point to it.
        let entity = Entity::Type(DeclaredType::plain(ty));
        self.entities.insert(key.clone(), Ok(entity.clone()));
        if let Err(error) = self.within(scope, span, |typer| typer.define_struct(id, definition)) {
            self.entities.insert(key, Err(error.clone()));
            return Err(error);
        }
        Ok(entity)
    }

    /// The name that messages show, such as `Tile<float, 16>`.
    fn shown_name(&self, name: &Name, arguments: &[TemplateBinding], scope: ScopeId) -> Name {
        let mut shown = self.typedef_name(name, scope).unwrap_or(name).to_string();
        if !arguments.is_empty() {
            let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
            shown += &format!("<{}>", arguments.join(", "));
        }
        shown.chars().take(MAX_SHOWN_NAME).collect()
    }

    /// An anonymous struct goes by the name of its typedef.
    fn typedef_name(&self, name: &str, scope: ScopeId) -> Option<&Name> {
        if !is_anonymous(name) {
            return None;
        }
        let tag = tag(name);
        let aliases = self.scopes[scope].names.values().filter_map(|entities| {
            let Entity::Unchecked(Decl::Alias(alias), _) = entities.first()? else {
                return None;
            };
            (*alias.ty.as_named()?.identifier() == tag).then_some(&alias.name)
        });
        aliases.min()
    }

    pub(super) fn struct_info(&self, ty: &Type) -> Option<&StructInfo> {
        match ty {
            Type::Struct(id, _) => Some(&self.structs[id.0]),
            _ => None,
        }
    }

    /// The struct whose members `scope` holds.
    pub(super) fn owner_info(&self, scope: ScopeId) -> Option<&StructInfo> {
        self.struct_info(self.scopes[scope].owner.as_ref()?)
    }

    /// The field of `owner` at `index`, if it is a reference. Its layout holds a pointer there.
    pub(super) fn reference_field(&self, owner: &Type, index: usize) -> Option<DeclaredType> {
        self.struct_info(owner)?
            .fields
            .get(index)
            .filter(|field| field.ty.is_reference())?;
        let (referent, qualifiers) = self.program.layouts.fields(owner)[index].ty.pointee()?;
        Some(DeclaredType {
            ty: referent.clone(),
            qualifiers,
            is_reference: true,
        })
    }

    /// Whether making a value of `ty` takes more than memory.
    pub(super) fn needs_construction(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.needs_construction(element),
            Type::Struct(id, _) => self.structs[id.0].needs_construction,
            _ => false,
        }
    }

    /// The members of `ty` that have this name, its own or else inherited.
    pub(super) fn members(&self, ty: &Type, name: &str) -> &[Entity] {
        let Some(info) = self.struct_info(ty) else {
            return &[];
        };
        let is_inherited = name != CONSTRUCTOR && name != "operator=";
        let ancestors = if is_inherited {
            &self.scopes[info.scope].imports[..]
        } else {
            &[]
        };
        let mut scopes = iter::once(&info.scope).chain(ancestors);
        let found = scopes.find_map(|&scope| self.scopes[scope].names.get(name));
        found.map_or(&[], Vec::as_slice)
    }

    pub(super) fn methods(&self, ty: &Type, name: &str) -> Vec<Overload> {
        overloads(self.members(ty, name))
    }

    pub(super) fn has_constructor(&self, ty: &Type) -> bool {
        !self.members(ty, CONSTRUCTOR).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::typing::testing::{cuda, opencl};

    #[test]
    fn the_most_specialised_definition_is_chosen() {
        let mut file = cuda(
            "template <class A, class B> struct S { static const int which = 0; };
             template <class A, class B> struct S<A*, B> { static const int which = 1; };
             template <class A> struct S<A*, A> { static const int which = 2; };
             template <> struct S<int*, int> { static const int which = 3; };",
        );
        assert_eq!(file.value("S<int, int>::which"), 0);
        assert_eq!(file.value("S<int*, char>::which"), 1);
        assert_eq!(file.value("S<char*, char>::which"), 2);
        assert_eq!(file.value("S<int*, int>::which"), 3);
    }

    #[test]
    fn a_template_may_be_defined_only_by_its_specialisations() {
        let mut file = cuda("template <class T> struct S; template <> struct S<int> { int n; };");
        assert_eq!(file.value("sizeof(S<int>)"), 4);
        let error = file.error_of("sizeof(S<char>)");
        assert_eq!(error, TypeError::NoSpecialization("S".into()));
    }

    #[test]
    fn a_template_that_recurses_stops_at_its_specialisation() {
        let mut file = cuda(
            "template <int N> struct F { static const int value = N * F<N - 1>::value; };
             template <> struct F<0> { static const int value = 1; };",
        );
        assert_eq!(file.value("F<5>::value"), 120);
    }

    #[test]
    fn an_anonymous_struct_is_shown_by_its_typedef() {
        let mut file = opencl("typedef struct { int n; } Cell;");
        assert_eq!(file.type_of("(Cell){1}"), "Cell");
    }
}
