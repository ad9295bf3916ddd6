//! What kind of thing each name is. C cannot be parsed without knowing: `a * b` is a product or a declaration.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::lang::Dialect;
use crate::lang::token::Name;
use crate::lang::types::Type;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    Type,
    TypeTemplate,
    /// A variable, an enumerator, or a function that is no template.
    Value,
    FunctionTemplate,
    Namespace,
}

impl NameKind {
    pub fn is_type(self) -> bool {
        matches!(self, NameKind::Type | NameKind::TypeTemplate)
    }

    pub fn is_template(self) -> bool {
        matches!(self, NameKind::TypeTemplate | NameKind::FunctionTemplate)
    }
}

#[derive(Clone)]
pub struct NameTable {
    dialect: Dialect,
    /// The innermost is last.
    scopes: Vec<FxHashMap<Name, NameKind>>,
    /// The names declared inside any struct or namespace. Which one is left for typing to find out.
    members: FxHashMap<Name, NameKind>,
}

impl NameTable {
    pub fn new(dialect: Dialect) -> NameTable {
        NameTable {
            dialect,
            scopes: vec![FxHashMap::default()],
            members: FxHashMap::default(),
        }
    }

    pub fn declare(&mut self, name: &Name, kind: NameKind) {
        let Some(scope) = self.scopes.last_mut() else {
            return;
        };
        let known = scope.entry(name.clone()).or_insert(kind);
        // A plain overload must not stop `f<int>(x)` from parsing.
        let overloads_template = *known == NameKind::FunctionTemplate && kind == NameKind::Value;
        if !overloads_template {
            *known = kind;
        }
    }

    pub fn kind(&self, name: &str) -> Option<NameKind> {
        let in_scope = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        if let Some(&kind) = in_scope.or_else(|| self.members.get(name)) {
            return Some(kind);
        }
        let is_opencl = self.dialect == Dialect::OpenCl;
        (is_opencl && Type::from_opencl_name(name).is_some()).then_some(NameKind::Type)
    }

    /// What `name` is as a member of some struct or namespace.
    pub fn member_kind(&self, name: &str) -> Option<NameKind> {
        self.members.get(name).copied()
    }

    /// What `name` is after a `::` or a `.`, where a member comes before a local name.
    pub fn qualified_kind(&self, name: &str) -> Option<NameKind> {
        self.member_kind(name).or_else(|| self.kind(name))
    }

    /// Keeps the innermost scope's names as members, for when that scope is over.
    pub fn keep_as_members(&mut self) {
        for (name, &kind) in self.scopes.last().into_iter().flatten() {
            // A field must not hide a type or template of another struct.
            if kind != NameKind::Value {
                self.members.insert(name.clone(), kind);
            }
        }
    }
}

impl Parser {
    /// Applies `rule` in a scope of its own.
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.names.scopes.push(FxHashMap::default());
        let parsed = rule(self);
        self.names.scopes.pop();
        parsed
    }

    /// Does `work` in the scope where a name of this kind is declared.
    ///
    /// A template's parameters have the innermost scope, and its own name belongs to the one outside.
    pub(super) fn in_declaring_scope(&mut self, kind: NameKind, work: impl FnOnce(&mut Self)) {
        if !kind.is_template() {
            return work(self);
        }
        let parameters = self.names.scopes.pop();
        work(self);
        self.names.scopes.extend(parameters);
    }

    pub(super) fn declare(&mut self, name: &Name, kind: NameKind) {
        self.in_declaring_scope(kind, |parser| parser.names.declare(name, kind));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inner_name_hides_an_outer_one_until_its_scope_ends() {
        let mut parser = Parser::new(Dialect::OpenCl);
        parser.scoped(|parser| {
            parser.declare(&"float4".into(), NameKind::Value);
            assert_eq!(parser.names.kind("float4"), Some(NameKind::Value));
        });
        assert_eq!(parser.names.kind("float4"), Some(NameKind::Type));
    }

    #[test]
    fn a_template_outlives_its_parameters_and_its_plain_overloads() {
        let mut parser = Parser::new(Dialect::Cuda);
        parser.scoped(|parser| parser.declare(&"f".into(), NameKind::FunctionTemplate));
        parser.declare(&"f".into(), NameKind::Value);
        assert_eq!(parser.names.kind("f"), Some(NameKind::FunctionTemplate));
    }
}
