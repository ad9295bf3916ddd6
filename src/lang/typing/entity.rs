//! What a name can stand for.

use std::fmt;
use std::rc::Rc;

use super::node::decayed_type;
use crate::lang::cause::Spanned;
use crate::lang::parse::ParseError;
use crate::lang::parse::syntax::{Decl, EnumDecl, FunctionDecl, TemplateParameter, VariableDecl};
use crate::lang::token::Name;
use crate::lang::tree::Expr;
use crate::lang::types::{Qualifiers, Type};
use crate::source::Span;

/// An index into the typer's scopes.
pub type ScopeId = usize;

#[derive(Clone)]
pub enum Entity {
    /// A declaration as it was registered, with its scope. It is checked where it is used.
    Unchecked(Decl, ScopeId),
    /// A member of this enum, which is checked where it is used.
    Enumerator(Rc<EnumDecl>, ScopeId),
    /// A variable or a constant.
    Value(Expr),
    Type(DeclaredType),
    /// An enum is its integer type, and a scope for its members.
    Enum(DeclaredType, ScopeId),
    Namespace(ScopeId),
    /// A field of the struct whose scope this is.
    Field,
    /// A variable that the lambda whose scope this is does not capture.
    Uncaptured,
    /// Its declaration had an error, which was reported, so its uses are not.
    Poisoned,
}

/// A type as a declaration gives it.
#[derive(Clone, Debug)]
pub struct DeclaredType {
    /// For a reference, the type that it refers to.
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub is_reference: bool,
}

impl DeclaredType {
    pub fn plain(ty: Type) -> DeclaredType {
        DeclaredType::qualified(ty, Qualifiers::default())
    }

    pub fn qualified(ty: Type, qualifiers: Qualifiers) -> DeclaredType {
        DeclaredType {
            ty,
            qualifiers,
            is_reference: false,
        }
    }

    /// The type that a copy of `value` has. An array decays.
    pub fn of_copy(value: &Expr) -> DeclaredType {
        let mut qualifiers = Qualifiers::default();
        if value.ty.is_scalar() {
            qualifiers.nominal = value.nominal;
        }
        DeclaredType::qualified(decayed_type(value), qualifiers)
    }

    /// Whether a parameter of this type is the same to overloading as one of `other`.
    pub fn is_same_parameter(&self, other: &DeclaredType) -> bool {
        self.stored() == other.stored() && self.qualifiers.nominal == other.qualifiers.nominal
    }

    /// Its type in the tree, where a reference is a pointer.
    pub fn stored(&self) -> Type {
        if self.is_reference {
            self.ty.clone().pointer(self.qualifiers)
        } else {
            self.ty.clone()
        }
    }
}

/// One of the functions that share a name, with the scope that it was declared in.
#[derive(Clone)]
pub struct Overload {
    pub declaration: Rc<FunctionDecl>,
    pub scope: ScopeId,
}

/// The functions among `entities`.
pub fn overloads<'a>(entities: impl IntoIterator<Item = &'a Entity>) -> Vec<Overload> {
    let mut functions = Vec::new();
    for entity in entities {
        if let Entity::Unchecked(Decl::Function(declaration), scope) = entity {
            functions.push(Overload {
                declaration: declaration.clone(),
                scope: *scope,
            });
        }
    }
    functions
}

/// A kernel that the file defines, not yet checked.
#[derive(Clone)]
pub struct Kernel {
    pub name: Name,
    pub span: Span,
    pub(super) definition: Result<Overload, Spanned<ParseError>>,
}

impl Kernel {
    pub fn template_parameters(&self) -> &[TemplateParameter] {
        match &self.definition {
            Ok(function) => function.declaration.template.as_deref().unwrap_or(&[]),
            Err(_) => &[],
        }
    }
}

/// What a template parameter stands for in one instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TemplateBinding {
    Type(Type, Qualifiers),
    Value(i128),
    /// A template, by its name and the scope that declares it.
    Template(Name, ScopeId),
}

impl TemplateBinding {
    /// Whether the two are the same but for their [`Nominal`](crate::lang::types::Nominal) types.
    pub fn acts_like(&self, other: &TemplateBinding) -> bool {
        match (self, other) {
            (Self::Type(ty, qualifiers), Self::Type(other_ty, other_qualifiers)) => {
                let nominal = other_qualifiers.nominal;
                ty == other_ty
                    && Qualifiers {
                        nominal,
                        ..*qualifiers
                    } == *other_qualifiers
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for TemplateBinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TemplateBinding::Type(ty, _) => ty.fmt(f),
            TemplateBinding::Value(value) => value.fmt(f),
            TemplateBinding::Template(name, _) => name.fmt(f),
        }
    }
}

/// Identifies one declaration, in one scope, with one set of template arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InstanceKey {
    /// The address of its syntax, which serves only to tell it from others.
    declaration: *const (),
    pub scope: ScopeId,
    pub bindings: Vec<TemplateBinding>,
}

impl InstanceKey {
    pub fn new<T>(declaration: &Rc<T>, scope: ScopeId, bindings: &[TemplateBinding]) -> Self {
        InstanceKey {
            declaration: Rc::as_ptr(declaration).cast(),
            scope,
            bindings: bindings.to_vec(),
        }
    }
}

/// What typing knows of a struct, beyond its layout.
pub struct StructInfo {
    /// Its name, without template arguments.
    pub name: Name,
    pub bindings: Vec<TemplateBinding>,
    /// The scope of its members.
    pub scope: ScopeId,
    pub bases: Vec<BaseClass>,
    /// The declaration of each field of its layout.
    pub fields: Vec<Rc<VariableDecl>>,
    /// Whether making one takes more than memory: it has constructors or defaults, or a field that does.
    pub needs_construction: bool,
}

#[derive(Clone)]
pub struct BaseClass {
    pub ty: Type,
    /// The unnamed field that holds it. An empty base has none.
    pub field: Option<usize>,
}
