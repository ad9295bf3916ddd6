//! Scopes, and name lookup through them.

use std::collections::HashMap;
use std::iter;

use super::Typer;
use super::entity::{DeclaredType, Entity, ScopeId};
use super::error::{TypeResult, WantedEntity, wrong_entity};
use crate::lang::parse::syntax::{QualifiedName, UnqualifiedName, tag};
use crate::lang::token::Name;
use crate::lang::types::{Nominal, Qualifiers, Type};
use crate::source::Span;

/// The outermost scope, so that any name of the user's hides a built-in one.
pub const LIBRARY_SCOPE: ScopeId = 0;
pub const FILE_SCOPE: ScopeId = 1;

/// The names of a file, a namespace, a struct, a template's parameters or a block.
#[derive(Default)]
pub struct LexicalScope {
    pub parent: Option<ScopeId>,
    /// A name may stand for several things: overloads, or a template and its specialisations.
    pub names: HashMap<Name, Vec<Entity>>,
    /// The scopes whose names count as its own: the namespaces that it uses, or for a struct all its ancestors.
    pub imports: Vec<ScopeId>,
    /// The struct whose members these are.
    pub owner: Option<Type>,
    is_in_library: bool,
}

impl LexicalScope {
    /// [`LIBRARY_SCOPE`] and [`FILE_SCOPE`].
    pub fn outermost() -> Vec<LexicalScope> {
        let library = LexicalScope {
            is_in_library: true,
            ..LexicalScope::default()
        };
        let file = LexicalScope {
            parent: Some(LIBRARY_SCOPE),
            ..LexicalScope::default()
        };
        vec![library, file]
    }
}

impl Typer {
    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(LexicalScope {
            parent: Some(parent),
            is_in_library: self.is_library(parent),
            ..LexicalScope::default()
        });
        self.scopes.len() - 1
    }

    pub(super) fn is_library(&self, scope: ScopeId) -> bool {
        self.scopes[scope].is_in_library
    }

    /// Does `work` in a block scope of its own.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        self.scope = self.new_scope(outer);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Adds `entity` to what `name` stands for in `scope`.
    pub(super) fn bind(&mut self, scope: ScopeId, name: &Name, entity: Entity) {
        let entities = self.scopes[scope].names.entry(name.clone()).or_default();
        entities.push(entity);
    }

    /// `scope` and those round it, from the inside out.
    pub(super) fn enclosing_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        iter::successors(Some(scope), |&inner| self.scopes[inner].parent)
    }

    /// What `name` is in `scope` itself or in its imports.
    pub(super) fn lookup_in(&self, scope: ScopeId, name: &str) -> &[Entity] {
        let searched = iter::once(&scope).chain(&self.scopes[scope].imports);
        let tables = searched.map(|&each| &self.scopes[each].names);
        let mut tables = tables.filter(|names| !names.is_empty());
        if let Some(found) = tables.clone().find_map(|names| names.get(name)) {
            return found;
        }
        // A tag answers to its bare name too, unless something else has that name.
        let tagged = tables.find_map(|names| names.get(&tag(name)));
        tagged.map_or(&[], Vec::as_slice)
    }

    /// What `name` is in the nearest scope that has it, from `scope` outwards.
    pub(super) fn lookup_unqualified(&self, scope: ScopeId, name: &str) -> &[Entity] {
        self.enclosing_scopes(scope)
            .map(|each| self.lookup_in(each, name))
            .find(|found| !found.is_empty())
            .unwrap_or(&[])
    }

    /// Everything that `name` stands for here. That is nothing if its last identifier is not declared.
    pub(super) fn lookup(&mut self, name: &QualifiedName) -> TypeResult<Vec<Entity>> {
        let start = if name.is_global {
            FILE_SCOPE
        } else {
            self.scope
        };
        let mut inside = None;
        for qualifier in &name.scopes {
            let found = self.lookup_step(start, inside, &qualifier.identifier);
            inside = Some(self.scope_named_by(&found, qualifier, name.span)?);
        }
        let found = self.lookup_step(start, inside, name.identifier());
        if found.is_empty() && name.may_be_built_in() {
            return Ok(self.lookup_in(LIBRARY_SCOPE, name.identifier()).to_vec());
        }
        Ok(found)
    }

    /// The first identifier of a name is looked for outwards from `start`, and each later one `inside` the last.
    fn lookup_step(&self, start: ScopeId, inside: Option<ScopeId>, name: &str) -> Vec<Entity> {
        match inside {
            Some(scope) => self.lookup_in(scope, name).to_vec(),
            None => self.lookup_unqualified(start, name).to_vec(),
        }
    }

    /// The scope that the name before a `::` opens.
    fn scope_named_by(
        &mut self,
        found: &[Entity],
        name: &UnqualifiedName,
        span: Span,
    ) -> TypeResult<ScopeId> {
        match self.type_entity(found, name, span)? {
            Entity::Namespace(scope) | Entity::Enum(_, scope) => Ok(scope),
            Entity::Type(DeclaredType {
                ty: Type::Struct(id, _),
                ..
            }) => Ok(self.structs[id.0].scope),
            // An enum's number is the scope of its members.
            Entity::Type(DeclaredType {
                qualifiers:
                    Qualifiers {
                        nominal: Nominal::Enum(scope),
                        ..
                    },
                ..
            }) => Ok(scope as ScopeId),
            _ => {
                let wanted = WantedEntity::NamespaceOrStruct;
                Err(wrong_entity(&name.identifier, wanted, span))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::typing::testing::cuda;

    #[test]
    fn the_nearest_declaration_wins_unless_the_name_is_qualified() {
        let mut file = cuda(
            "const int n = 1;
             namespace a { const int n = 20; const int sum = n + ::n; }",
        );
        assert_eq!(file.value("a::sum"), 21);
    }

    #[test]
    fn namespaces_can_be_reopened_renamed_and_used() {
        let mut file = cuda(
            "namespace a { const int x = 1; } namespace a { const int y = 20; }
             namespace c { const int z = 300; }
             namespace b = a; using b::x; using namespace c;",
        );
        assert_eq!(file.value("x + b::y + z"), 321);
    }

    #[test]
    fn a_variable_hides_a_tag_of_the_same_name() {
        let mut file = cuda("struct stat { int a[4]; }; const char stat = 0;");
        assert_eq!(file.value("sizeof(stat)"), 1);
        assert_eq!(file.value("sizeof(struct stat)"), 16);
    }
}
