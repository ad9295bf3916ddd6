//! The untyped syntax tree of both dialects. Mistakes stay in the tree, and count only if a kernel reaches them.

use std::rc::Rc;

use super::scalar::{BinaryOp, CompareOp, Scalar, Value};
use super::token::Name;
use super::types::{Qualifiers, Space};
use crate::source::{Diagnostic, Span};

/// `cg::tiled_partition<32>`
#[derive(Clone, Debug)]
pub struct Path {
    pub scopes: Vec<Segment>,
    pub last: Segment,
    /// Starts with `::`.
    pub rooted: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Name,
    pub arguments: Option<Rc<[TemplateArgument]>>,
}

impl Path {
    pub fn plain(name: impl Into<Name>, span: Span) -> Path {
        Path {
            scopes: Vec::new(),
            last: Segment {
                name: name.into(),
                arguments: None,
            },
            rooted: false,
            span,
        }
    }

    /// The name, if it has no scope before it and no arguments after it.
    pub fn as_plain(&self) -> Option<&Name> {
        (self.scopes.is_empty() && self.last.arguments.is_none()).then_some(&self.last.name)
    }
}

/// The name under which `struct name` or `enum name` is declared, since C keeps tags apart from other names.
pub fn tag(name: &str) -> Name {
    smol_str::format_smolstr!("struct {name}")
}

/// The name under which constructors are declared.
pub const CONSTRUCTOR: &str = "operator new object";
/// The name under which `operator T()` is declared.
pub const CONVERSION: &str = "operator conversion";

#[derive(Clone, Debug)]
pub enum TemplateArgument {
    Type(TypeExpr),
    Value(Rc<Expr>),
}

#[derive(Debug)]
pub struct TemplateParameter {
    pub name: Name,
    /// `None` for a type parameter.
    pub value_type: Option<TypeExpr>,
    pub default: Option<TemplateArgument>,
}

pub type Template = Option<Rc<[TemplateParameter]>>;

#[derive(Clone, Debug)]
pub struct TypeExpr {
    pub kind: Rc<TypeKind>,
    pub qualifiers: Qualifiers,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Void,
    Scalar(Scalar),
    Named(Path),
    Auto,
    Of(Expr),
    Pointer(TypeExpr),
    Reference(TypeExpr),
    Array(TypeExpr, Option<Rc<Expr>>),
}

impl TypeExpr {
    pub fn new(kind: TypeKind, span: Span) -> TypeExpr {
        TypeExpr {
            kind: Rc::new(kind),
            qualifiers: Qualifiers::default(),
            span,
        }
    }

    pub fn has_auto(&self) -> bool {
        match &*self.kind {
            TypeKind::Pointer(inner) | TypeKind::Reference(inner) => inner.has_auto(),
            kind => matches!(kind, TypeKind::Auto),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
    And,
    Or,
    Comma,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Arithmetic(op) => op.symbol(),
            Operator::Compare(op) => op.symbol(),
            Operator::And => "&&",
            Operator::Or => "||",
            Operator::Comma => ",",
        }
    }
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// Chains such as `a + b + c` grow deep without nesting, and later passes recurse over them.
    pub height: usize,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        use ExprKind::*;
        let below = match &kind {
            Literal(_) | String(_) | Name(_) | Measure(..) => 0,
            Prefix(_, a) | Postfix(_, a) | Member { object: a, .. } | Cast(_, a) => a.height,
            Binary(_, a, b) | Assign(_, a, b) | Index(a, b) => a.height.max(b.height),
            Conditional(a, b, c) => a.height.max(b.height).max(c.height),
            Call(callee, items) => items
                .iter()
                .fold(callee.height, |most, item| most.max(item.height)),
            Construct(_, items) => items.iter().map(|item| item.height).max().unwrap_or(0),
            Braces(items) => items.iter().map(|(_, item)| item.height).max().unwrap_or(0),
        };
        Expr {
            kind,
            span,
            height: below + 1,
        }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Value),
    String(Vec<u8>),
    Name(Path),
    Prefix(&'static str, Box<Expr>),
    Postfix(&'static str, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member {
        object: Box<Expr>,
        member: Segment,
        arrow: bool,
    },
    Cast(TypeExpr, Box<Expr>),
    /// `T(a, b)`, and OpenCL's `(float4)(a, b)`.
    Construct(TypeExpr, Vec<Expr>),
    /// `{a, .x = b, [2] = c}`
    Braces(Vec<(Option<Designator>, Expr)>),
    Measure(Measure, TypeExpr),
}

#[derive(Clone, Copy, Debug)]
pub enum Measure {
    Size,
    Alignment,
    VectorLength,
}

#[derive(Debug)]
pub enum Designator {
    Field(Name),
    Index(Expr),
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    Declare(Vec<Decl>),
    Expr(Expr),
    If {
        constant: bool,
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop {
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
        test_first: bool,
    },
    Switch(Expr, Vec<Stmt>),
    /// `case value:`, or `default:`.
    Case(Option<Expr>),
    Break,
    Continue,
    Return(Option<Expr>),
    /// With the names that the statement may have been declaring.
    Error(Diagnostic, Vec<Name>),
}

#[derive(Clone, Debug)]
pub enum Decl {
    Variable(Rc<Variable>),
    Function(Rc<Function>),
    Alias(Rc<Alias>),
    Struct(Rc<Struct>),
    Enum(Rc<Enum>),
    Namespace(Name, Rc<[Decl]>),
    NamespaceAlias(Name, Path),
    UsingNamespace(Path),
    Using(Path),
    StaticAssert(Rc<Expr>, String),
    Broken(Rc<Broken>),
}

/// The words of a declaration that are not part of its type.
#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    pub typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub constexpr: bool,
    pub explicit: bool,
    pub friend: bool,
    pub kernel: bool,
    pub device: bool,
    pub packed: bool,
    /// CUDA's `__shared__` and `__constant__`, which place the variable itself and not what it points to.
    pub storage: Space,
    pub alignment: Option<Rc<Expr>>,
    /// From `reqd_work_group_size`.
    pub block_size: Option<Rc<[Expr]>>,
    /// From `__launch_bounds__`.
    pub most_threads: Option<Rc<Expr>>,
}

/// Also a parameter or a field, whose initialiser is its default.
#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub ty: TypeExpr,
    pub specifiers: Specifiers,
    pub initializer: Option<Expr>,
}

#[derive(Debug)]
pub struct Function {
    pub path: Path,
    pub template: Template,
    pub specifiers: Specifiers,
    pub result: TypeExpr,
    pub parameters: Vec<Variable>,
    pub is_const: bool,
    /// A constructor's `: x(1), y{2}`.
    pub field_initializers: Vec<(Name, Span, Vec<Expr>)>,
    pub body: Option<Vec<Stmt>>,
}

#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub template: Template,
    pub ty: TypeExpr,
}

#[derive(Debug)]
pub struct Struct {
    /// With arguments, a specialisation.
    pub name: Segment,
    pub template: Template,
    pub is_union: bool,
    pub specifiers: Specifiers,
    pub bases: Vec<TypeExpr>,
    pub members: Vec<Decl>,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub members: Vec<(Name, Option<Expr>)>,
}

/// A declaration that could not be parsed.
#[derive(Debug)]
pub struct Broken {
    /// The names that it may have been declaring.
    pub names: Vec<Name>,
    pub kernel: Option<Name>,
    /// A member that may hold data, so that its struct has no known layout.
    pub is_field: bool,
    pub error: Diagnostic,
}
