//! What each name stands for, and where to look for it.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Declared, FILE, Kernel, LIBRARY, Typed, Typer};
use crate::lang::syntax::{self, Decl, Path, tag};
use crate::lang::token::Name;
use crate::lang::tree::Expr;
use crate::lang::types::Type;
use crate::source::{Diagnostic, Span};

pub type ScopeId = usize;

pub struct Scope {
    pub parent: Option<ScopeId>,
    pub names: HashMap<Name, Vec<Entity>>,
    /// The namespaces that it uses, or for a struct all its ancestors.
    pub usings: Vec<ScopeId>,
    /// The struct whose members these are.
    pub owner: Option<Type>,
    in_library: bool,
}

impl Scope {
    pub fn new(parent: Option<ScopeId>) -> Scope {
        Scope {
            parent,
            names: HashMap::new(),
            usings: Vec::new(),
            owner: None,
            in_library: parent.is_none(),
        }
    }
}

#[derive(Clone)]
pub enum Entity {
    /// Not yet checked, with the scope that it was declared in.
    Pending(Decl, ScopeId),
    Enumerator(Rc<syntax::Enum>, ScopeId),
    Value(Expr),
    Type(Declared),
    /// An enum is its integer type, and a scope for its members.
    Enum(Type, ScopeId),
    Namespace(ScopeId),
    Field,
    /// Its declaration had an error, which was reported.
    Poisoned,
}

impl Typer {
    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope {
            in_library: self.scopes[parent].in_library,
            ..Scope::new(Some(parent))
        });
        self.scopes.len() - 1
    }

    pub(super) fn is_library(&self, scope: ScopeId) -> bool {
        self.scopes[scope].in_library
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        self.scope = self.new_scope(outer);
        let result = work(self);
        self.scope = outer;
        result
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: &Name, entity: Entity) {
        self.scopes[scope]
            .names
            .entry(name.clone())
            .or_default()
            .push(entity);
    }

    /// Makes a declaration's names known, without checking it.
    pub(super) fn register(&mut self, declaration: &Decl, scope: ScopeId) {
        let pending = Entity::Pending(declaration.clone(), scope);
        match declaration {
            Decl::Variable(variable) => self.bind(scope, &variable.name, pending),
            Decl::Alias(alias) => self.bind(scope, &alias.name, pending),
            Decl::Struct(definition) => self.bind(scope, &tag(&definition.name.name), pending),
            Decl::Function(function) => {
                let name = &function.path.last.name;
                if function.specifiers.kernel && function.body.is_some() {
                    self.kernels.push(Kernel::defined(function, scope));
                }
                match function.path.scopes.last() {
                    Some(owner) => {
                        let namespace = self.namespace_in(scope, &owner.name);
                        let key = if namespace.is_some() {
                            name.clone()
                        } else {
                            format!("{}::{name}", owner.name).into()
                        };
                        self.bind(
                            namespace.unwrap_or(scope),
                            &key,
                            Entity::Pending(declaration.clone(), namespace.unwrap_or(scope)),
                        );
                    }
                    None => self.bind(scope, name, pending),
                }
            }
            Decl::Enum(definition) => {
                self.bind(scope, &tag(&definition.name), pending);
                for (member, _) in definition.members.iter().filter(|_| !definition.scoped) {
                    self.bind(scope, member, Entity::Enumerator(definition.clone(), scope));
                }
            }
            Decl::Namespace(name, members) => {
                let inner = if name.is_empty() {
                    Some(scope)
                } else {
                    self.namespace_in(scope, name)
                };
                let inner = inner.unwrap_or_else(|| {
                    let inner = self.new_scope(scope);
                    self.bind(scope, name, Entity::Namespace(inner));
                    inner
                });
                members
                    .iter()
                    .for_each(|member| self.register(member, inner));
            }
            // These may name what a missing header holds, which matters only if something then uses it.
            Decl::NamespaceAlias(name, path) => self
                .quiet_lookup(path, scope)
                .into_iter()
                .for_each(|entity| self.bind(scope, name, entity)),
            Decl::Using(path) => self
                .quiet_lookup(path, scope)
                .into_iter()
                .for_each(|entity| self.bind(scope, &path.last.name, entity)),
            Decl::UsingNamespace(path) => {
                if let [Entity::Namespace(used), ..] = self.quiet_lookup(path, scope)[..] {
                    self.scopes[scope].usings.push(used);
                }
            }
            Decl::StaticAssert(condition, message) => {
                self.assertions
                    .push((scope, condition.clone(), message.clone()))
            }
            Decl::Broken(broken) => {
                self.kernels.extend(Kernel::broken(broken));
                self.broken.extend(
                    broken
                        .names
                        .iter()
                        .map(|name| (name.clone(), broken.clone())),
                );
            }
        }
    }

    fn namespace_in(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        if let Some(Entity::Namespace(inner)) = self.scopes[scope].names.get(name)?.first() {
            Some(*inner)
        } else {
            None
        }
    }

    fn quiet_lookup(&mut self, path: &Path, scope: ScopeId) -> Vec<Entity> {
        let undeclared = self.undeclared.len();
        let found = self
            .within(scope, path.span, |typer| typer.lookup(path))
            .unwrap_or_default();
        self.undeclared.truncate(undeclared);
        found
    }

    /// What `name` is in `scope` itself. A tag answers to its bare name too, unless something else has that.
    pub(super) fn find_in(&self, scope: ScopeId, name: &str) -> Option<&Vec<Entity>> {
        let places = || {
            std::iter::once(&scope)
                .chain(&self.scopes[scope].usings)
                .map(|&each| &self.scopes[each].names)
        };
        places().find_map(|names| names.get(name)).or_else(|| {
            places()
                .filter(|names| !names.is_empty())
                .find_map(|names| names.get(&tag(name)))
        })
    }

    pub(super) fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent)
    }

    pub(super) fn find(&self, scope: ScopeId, name: &str) -> Vec<Entity> {
        self.enclosing(scope)
            .find_map(|each| self.find_in(each, name))
            .cloned()
            .unwrap_or_default()
    }

    /// Everything that `path` names: nothing if its last name is not declared.
    pub(super) fn lookup(&mut self, path: &Path) -> Typed<Vec<Entity>> {
        let mut inside = None;
        let start = if path.rooted { FILE } else { self.scope };
        let find = |typer: &Self, inside: Option<ScopeId>, name: &str| match inside {
            Some(scope) => typer.find_in(scope, name).cloned().unwrap_or_default(),
            None => typer.find(start, name),
        };
        for segment in &path.scopes {
            let found = find(self, inside, &segment.name);
            inside = Some(match self.type_entity(&found, segment, path.span)? {
                Entity::Namespace(scope) | Entity::Enum(_, scope) => scope,
                Entity::Type(Declared {
                    ty: Type::Struct(id, _),
                    ..
                }) => self.structs[id.0].scope,
                _ => return Err(not_a(&segment.name, "namespace or struct", path.span)),
            });
        }
        let found = find(self, inside, &path.last.name);
        Ok(if found.is_empty() && is_plain_or_std(path) {
            self.find(LIBRARY, &path.last.name)
        } else {
            found
        })
    }
}

/// Whether `path` could name a built-in.
pub fn is_plain_or_std(path: &Path) -> bool {
    path.scopes.iter().all(|segment| segment.name == "std")
}

pub fn not_a(name: &str, wanted: &str, span: Span) -> Diagnostic {
    Diagnostic::at(span, format!("`{name}` is not a {wanted}"))
        .help("check its spelling, and whether another declaration hides the one you mean")
}
