//! Instantiates structs and unions, and lays them out.

use std::rc::Rc;

use super::base::Base;
use super::scope::{Entity, ScopeId};
use super::template::Binding;
use super::{Declared, Instance, Typed, Typer};
use crate::lang::syntax::{self, Decl, Segment, TypeKind, tag};
use crate::lang::token::Name;
use crate::lang::types::{Field, Layout, StructId, Type};
use crate::lang::unsupported;
use crate::source::{Diagnostic, Span};

pub struct Info {
    pub scope: ScopeId,
    /// The name of its template, and its arguments.
    pub name: Name,
    pub bindings: Vec<Binding>,
    pub bases: Vec<Base>,
    /// The declaration of each field.
    pub fields: Vec<Rc<syntax::Variable>>,
    /// Whether making one takes more than memory: it has constructors or defaults, or a field that does.
    pub needs_construction: bool,
}

impl Typer {
    /// `found` holds a struct and its specialisations.
    pub(super) fn struct_entity(
        &mut self,
        found: &[Entity],
        segment: &Segment,
        span: Span,
    ) -> Typed<Entity> {
        let definitions: Vec<_> = (found.iter())
            .filter_map(|entity| {
                if let Entity::Pending(Decl::Struct(definition), scope) = entity {
                    Some((definition, *scope))
                } else {
                    None
                }
            })
            .collect();
        let (mut chosen, scope) = definitions[0];
        let bindings = match &chosen.name.arguments {
            Some(_) => self.bind_loosely(segment)?,
            None => self.bind_explicit(&chosen.template, segment, scope, span)?,
        };
        let instance = Instance::new(chosen, scope, &bindings);
        if let Some(known) = self.resolved.get(&instance) {
            return known.clone();
        }
        let mut own = chosen.name.arguments.is_none().then(|| bindings.clone());
        for &(special, _) in &definitions {
            let Some(patterns) = &special.name.arguments else {
                continue;
            };
            if let Some(matched) =
                self.match_specialization(&special.template, patterns, &bindings, scope, span)
                && (chosen.name.arguments.is_none()
                    || own.as_ref().is_none_or(|best| matched.len() < best.len()))
            {
                (chosen, own) = (special, Some(matched));
            }
        }
        let own = own.ok_or_else(|| {
            Diagnostic::at(
                span,
                format!("`{}` is not defined for these arguments", chosen.name.name),
            )
            .help("add a specialisation for them")
        })?;
        let outer = self.instance_scope(chosen, &chosen.template, scope, &own);
        let ty = self.new_struct(chosen, outer, bindings);
        self.resolved.insert(
            instance.clone(),
            Ok(Entity::Type(Declared::plain(ty.clone()))),
        );
        let inner = self.structs[self.structs.len() - 1].scope;
        if let Err(error) = self.within(inner, span, |typer| typer.lay_out(chosen, &ty)) {
            self.resolved.insert(instance.clone(), Err(error));
        }
        self.resolved[&instance].clone()
    }

    fn new_struct(
        &mut self,
        definition: &syntax::Struct,
        outer: ScopeId,
        bindings: Vec<Binding>,
    ) -> Type {
        let name = definition.name.name.clone();
        let mut shown = self.typedef_name(&name, outer).unwrap_or(&name).to_string();
        if !bindings.is_empty() {
            shown += &format!(
                "<{}>",
                bindings
                    .iter()
                    .map(Binding::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
        let ty = Type::Struct(
            StructId(self.structs.len()),
            shown.chars().take(100).collect(),
        );
        let scope = self.new_scope(outer);
        self.scopes[scope].owner = Some(ty.clone());
        self.program.layouts.0.push(Layout::default());
        self.structs.push(Info {
            scope,
            name,
            bindings,
            bases: Vec::new(),
            fields: Vec::new(),
            needs_construction: false,
        });
        ty
    }

    /// An unnamed struct goes by the name of its typedef.
    fn typedef_name(&self, name: &str, scope: ScopeId) -> Option<&Name> {
        let names = self.scopes[scope]
            .names
            .iter()
            .filter(|_| name.starts_with('('));
        let aliases = names.filter(|(_, entities)| {
            matches!(&entities[..], [Entity::Pending(Decl::Alias(alias), _), ..] if matches!(&*alias.ty.kind, TypeKind::Named(path) if path.last.name == tag(name)))
        });
        aliases.map(|(alias, _)| alias).min()
    }

    fn lay_out(&mut self, definition: &syntax::Struct, ty: &Type) -> Typed<()> {
        let Type::Struct(StructId(id), _) = *ty else {
            return Ok(());
        };
        let (scope, assertions) = (self.scope, self.assertions.len());
        let mut declarations = self.inherit(StructId(id), &definition.bases)?;
        for member in &definition.members {
            match member {
                Decl::Variable(field) if !field.specifiers.is_static => {
                    declarations.push(field.clone())
                }
                Decl::Broken(broken) if broken.is_field => return Err(broken.error.clone()),
                member => self.register(member, scope),
            }
        }
        let assertions = self.assertions.split_off(assertions);
        let mut layout = Layout {
            is_union: definition.is_union,
            packed: definition.specifiers.packed,
            alignment: 1,
            ..Layout::default()
        };
        let mut needs_construction = self.find_in(scope, syntax::CONSTRUCTOR).is_some();
        for field in &declarations {
            let Declared {
                ty,
                qualifiers,
                is_reference,
            } = self.resolve(&field.ty)?;
            if is_reference {
                return Err(unsupported::refuse(
                    field.span,
                    "references as fields",
                    "hold a pointer",
                ));
            }
            self.require_complete(&ty, field.span)?;
            let natural = if layout.packed || field.specifiers.packed {
                1
            } else {
                self.program.layouts.alignment(&ty)
            };
            let alignment = natural.max(self.requested_alignment(&field.specifiers)?);
            let offset = if layout.is_union {
                0
            } else {
                layout.size.next_multiple_of(alignment)
            };
            layout.size = layout.size.max(offset + self.size(&ty));
            layout.alignment = layout.alignment.max(alignment);
            needs_construction |= field.initializer.is_some() || self.needs_construction(&ty);
            let inner = self
                .program
                .layouts
                .fields(&ty)
                .iter()
                .filter(|_| field.name.is_empty());
            for name in inner
                .map(|inner| inner.name.clone())
                .chain([field.name.clone()])
                .collect::<Vec<_>>()
            {
                self.bind(scope, &name, Entity::Field);
            }
            layout.fields.push(Field {
                name: field.name.clone(),
                ty,
                qualifiers,
                offset,
            });
        }
        layout.alignment = layout
            .alignment
            .max(self.requested_alignment(&definition.specifiers)?);
        layout.size = layout.size.max(1).next_multiple_of(layout.alignment);
        self.program.layouts.0[id] = layout;
        (self.structs[id].fields, self.structs[id].needs_construction) =
            (declarations, needs_construction);
        assertions
            .iter()
            .try_for_each(|(_, condition, message)| self.static_assert(condition, message))
    }

    fn requested_alignment(&mut self, specifiers: &syntax::Specifiers) -> Typed<u64> {
        let Some(syntax) = &specifiers.alignment else {
            return Ok(1);
        };
        match self.integer_constant(syntax, "an alignment")? {
            alignment @ 1..=4096 if alignment.count_ones() == 1 => Ok(alignment as u64),
            other => Err(Diagnostic::at(
                syntax.span,
                format!("nothing can be aligned to {other} bytes"),
            )
            .help("use a power of two up to 4096")),
        }
    }

    pub(super) fn info(&self, ty: &Type) -> Option<&Info> {
        if let Type::Struct(id, _) = ty {
            Some(&self.structs[id.0])
        } else {
            None
        }
    }

    pub(super) fn needs_construction(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.needs_construction(element),
            _ => self.info(ty).is_some_and(|info| info.needs_construction),
        }
    }

    /// The methods and other members of `ty` that have this name. Constructors and assignment are not inherited.
    pub(super) fn members(&self, ty: &Type, name: &str) -> Vec<Entity> {
        let Some(info) = self.info(ty) else {
            return Vec::new();
        };
        let ancestors = self.scopes[info.scope]
            .usings
            .iter()
            .filter(|_| name != syntax::CONSTRUCTOR && name != "operator=");
        let mut scopes = std::iter::once(&info.scope).chain(ancestors);
        scopes
            .find_map(|&scope| self.scopes[scope].names.get(name))
            .cloned()
            .unwrap_or_default()
    }

    /// Inside a struct template, its bare name means the instance.
    pub(super) fn enclosing_instance(&self, name: &str) -> Option<Vec<Binding>> {
        let owners = self
            .enclosing(self.scope)
            .filter_map(|scope| self.info(self.scopes[scope].owner.as_ref()?));
        owners
            .into_iter()
            .find(|info| info.name == name.trim_start_matches("struct "))
            .map(|info| info.bindings.clone())
    }
}
