//! The untyped syntax tree of both dialects.
//!
//! What does not parse stays in the tree with its error, which counts only if a kernel reaches it.

use std::rc::Rc;

use smol_str::format_smolstr;
use strum::{EnumString, IntoStaticStr};

use super::error::ParseError;
use crate::lang::cause::Spanned;
use crate::lang::scalar::{BinaryOp, CompareOp, Scalar, Value};
use crate::lang::token::Name;
use crate::lang::types::{Qualifiers, Space};
use crate::source::Span;

// Some things are declared under names that no user can write.

/// The name of every constructor.
pub const CONSTRUCTOR: &str = "operator new object";
/// The name of every conversion function, `operator T()`.
pub const CONVERSION_FUNCTION: &str = "operator conversion";
/// The method by which a struct or a lambda is called.
pub const CALL_OPERATOR: &str = "operator()";
const BINDING_PREFIX: &str = "binding ";
const TAG_PREFIX: &str = "struct ";

/// The name under which `struct name` or `enum name` is declared, since C keeps tags apart from other names.
pub fn tag(name: &str) -> Name {
    format_smolstr!("{TAG_PREFIX}{name}")
}

/// The name as the user wrote it, whether or not it is a [`tag`].
pub fn untagged(name: &str) -> &str {
    name.trim_start_matches(TAG_PREFIX)
}

/// The member that the name at `index` of a structured binding stands for.
pub fn binding_member(index: usize) -> Name {
    format_smolstr!("{BINDING_PREFIX}{index}")
}

pub fn binding_index(member: &str) -> Option<usize> {
    member.strip_prefix(BINDING_PREFIX)?.parse().ok()
}

/// The name of a struct or enum that has none.
pub fn anonymous_name(number: usize) -> Name {
    format_smolstr!("(unnamed {number})")
}

pub fn is_anonymous(name: &str) -> bool {
    name.starts_with('(')
}

/// A name with the namespaces and structs before it, such as `cg::tiled_partition<32>`.
#[derive(Clone, Debug)]
pub struct QualifiedName {
    pub scopes: Vec<UnqualifiedName>,
    pub last: UnqualifiedName,
    /// Whether it starts with `::`.
    pub is_global: bool,
    pub span: Span,
}

/// An identifier with its template arguments, such as `tiled_partition<32>`.
#[derive(Clone, Debug)]
pub struct UnqualifiedName {
    pub identifier: Name,
    pub arguments: Option<Rc<[TemplateArgument]>>,
}

impl UnqualifiedName {
    pub fn plain(identifier: impl Into<Name>) -> UnqualifiedName {
        UnqualifiedName {
            identifier: identifier.into(),
            arguments: None,
        }
    }
}

impl QualifiedName {
    pub fn plain(identifier: impl Into<Name>, span: Span) -> QualifiedName {
        QualifiedName {
            scopes: Vec::new(),
            last: UnqualifiedName::plain(identifier),
            is_global: false,
            span,
        }
    }

    /// The last identifier.
    pub fn identifier(&self) -> &Name {
        &self.last.identifier
    }

    /// The identifier, if it has no scope before it and no arguments after it.
    pub fn as_plain(&self) -> Option<&Name> {
        let is_plain = self.scopes.is_empty() && self.last.arguments.is_none();
        is_plain.then_some(self.identifier())
    }

    /// Whether it could name a built-in, as `sqrt`, `std::sqrt` and `cuda::std::sqrt` do.
    pub fn may_be_built_in(&self) -> bool {
        self.scopes
            .last()
            .is_none_or(|scope| scope.identifier == "std")
    }
}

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
    /// Whether it stands for a template.
    pub is_template: bool,
    pub default: Option<TemplateArgument>,
}

/// The parameters after `template`. An explicit specialisation has none.
pub type TemplateHead = Rc<[TemplateParameter]>;

/// A type as it is written.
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
    Named(QualifiedName),
    Auto,
    /// `decltype` or `typeof`.
    TypeOf(Expr),
    Pointer(TypeExpr),
    Reference(TypeExpr),
    /// The element, and the length if one is written.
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
            TypeKind::Auto => true,
            TypeKind::Pointer(inner) | TypeKind::Reference(inner) => inner.has_auto(),
            _ => false,
        }
    }

    /// The same type with the template parameter `name` in the place of `auto`.
    pub fn with_auto_as(&self, name: &Name) -> TypeExpr {
        let kind = match &*self.kind {
            TypeKind::Auto => TypeKind::Named(QualifiedName::plain(name.clone(), self.span)),
            TypeKind::Pointer(inner) => TypeKind::Pointer(inner.with_auto_as(name)),
            TypeKind::Reference(inner) => TypeKind::Reference(inner.with_auto_as(name)),
            _ => return self.clone(),
        };
        TypeExpr {
            kind: Rc::new(kind),
            ..*self
        }
    }

    pub fn is_reference(&self) -> bool {
        matches!(*self.kind, TypeKind::Reference(_))
    }

    /// The name, if the type is nothing more than one.
    pub fn as_named(&self) -> Option<&QualifiedName> {
        match &*self.kind {
            TypeKind::Named(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
pub enum PrefixOperator {
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "-")]
    Minus,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
    #[strum(serialize = "*")]
    Deref,
    #[strum(serialize = "&")]
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
pub enum IncrementOperator {
    #[strum(serialize = "++")]
    Increment,
    #[strum(serialize = "--")]
    Decrement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InfixOperator {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
    And,
    Or,
    Comma,
}

impl InfixOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            InfixOperator::Arithmetic(op) => op.symbol(),
            InfixOperator::Compare(op) => op.symbol(),
            InfixOperator::And => "&&",
            InfixOperator::Or => "||",
            InfixOperator::Comma => ",",
        }
    }
}

/// The operators that measure a type.
#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
pub enum TypeTrait {
    #[strum(serialize = "sizeof")]
    Size,
    #[strum(
        serialize = "alignof",
        serialize = "_Alignof",
        serialize = "__alignof__"
    )]
    Alignment,
    #[strum(serialize = "vec_step")]
    VectorLength,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The height of its tree. `a + b + c` is parsed by a loop, but later passes recurse over it.
    pub height: usize,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Value),
    String(Vec<u8>),
    Name(QualifiedName),
    Prefix(PrefixOperator, Box<Expr>),
    Increment {
        operator: IncrementOperator,
        operand: Box<Expr>,
        is_postfix: bool,
    },
    Infix(InfixOperator, Box<Expr>, Box<Expr>),
    /// `a = b`, or with an operator `a += b`.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Subscript(Box<Expr>, Box<Expr>),
    Member {
        object: Box<Expr>,
        member: UnqualifiedName,
        is_arrow: bool,
    },
    Cast(TypeExpr, Box<Expr>),
    /// `T(a, b)`, and OpenCL's `(float4)(a, b)`.
    Construct(TypeExpr, Vec<Expr>),
    /// `{a, .x = b, [2] = c}`
    Braces(Vec<InitializerClause>),
    TypeTrait(TypeTrait, TypeExpr),
    Lambda(Box<Lambda>),
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        let height = kind.tallest_operand() + 1;
        Expr { kind, span, height }
    }

    pub fn int_literal(value: i128, span: Span) -> Expr {
        Expr::new(ExprKind::Literal(Value::integer(Scalar::I32, value)), span)
    }

    pub fn is_braces(&self) -> bool {
        matches!(self.kind, ExprKind::Braces(_))
    }
}

impl ExprKind {
    fn tallest_operand(&self) -> usize {
        fn tallest<'a>(operands: impl Iterator<Item = &'a Expr>) -> usize {
            operands.map(|operand| operand.height).max().unwrap_or(0)
        }
        match self {
            Self::Literal(_)
            | Self::String(_)
            | Self::Name(_)
            | Self::TypeTrait(..)
            | Self::Lambda(_) => 0,
            Self::Prefix(_, operand) | Self::Increment { operand, .. } | Self::Cast(_, operand) => {
                operand.height
            }
            Self::Member { object, .. } => object.height,
            Self::Infix(_, left, right)
            | Self::Assign(_, left, right)
            | Self::Subscript(left, right) => left.height.max(right.height),
            Self::Conditional(condition, then, otherwise) => {
                condition.height.max(then.height).max(otherwise.height)
            }
            Self::Call(callee, arguments) => callee.height.max(tallest(arguments.iter())),
            Self::Construct(_, arguments) => tallest(arguments.iter()),
            Self::Braces(clauses) => tallest(clauses.iter().map(|clause| &clause.value)),
        }
    }
}

#[derive(Debug)]
pub struct Lambda {
    /// How it captures what `captures` does not name.
    pub default: Option<CaptureMode>,
    pub captures: Vec<Capture>,
    /// Its `operator()`.
    pub function: Rc<FunctionDecl>,
    /// Each word of its body, any of which may name a variable to capture.
    pub words: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaptureMode {
    Copy,
    Reference,
}

#[derive(Debug)]
pub struct Capture {
    pub name: Name,
    pub mode: CaptureMode,
    /// The variable itself, unless an initialiser is written.
    pub value: Expr,
}

/// One item in braces.
#[derive(Debug)]
pub struct InitializerClause {
    pub designator: Option<Designator>,
    pub value: Expr,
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
    If(IfStatement),
    Loop(LoopStatement),
    /// The labels are statements of the body, like the others.
    Switch(Expr, Vec<Stmt>),
    /// `case value:`, or `default:`.
    Case(Option<Expr>),
    Labelled(Name, Box<Stmt>),
    Goto(Name),
    Break,
    Continue,
    Return(Option<Expr>),
    /// A statement that does not parse.
    Invalid {
        error: Spanned<ParseError>,
        /// Its identifiers and keywords, any of which it may have been declaring.
        words: Vec<Name>,
    },
}

#[derive(Debug)]
pub struct IfStatement {
    pub is_constexpr: bool,
    pub condition: Expr,
    pub then: Box<Stmt>,
    pub otherwise: Option<Box<Stmt>>,
}

/// A `while`, a `do`, or a `for` without its first part.
#[derive(Debug)]
pub struct LoopStatement {
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Box<Stmt>,
    /// False for `do ... while`.
    pub test_first: bool,
}

#[derive(Clone, Debug)]
pub enum Decl {
    Variable(Rc<VariableDecl>),
    Function(Rc<FunctionDecl>),
    Alias(Rc<AliasDecl>),
    Struct(Rc<StructDecl>),
    Enum(Rc<EnumDecl>),
    /// The name is empty for an unnamed namespace.
    Namespace(Name, Rc<[Decl]>),
    NamespaceAlias(Name, QualifiedName),
    UsingNamespace(QualifiedName),
    Using(QualifiedName),
    StaticAssert(Rc<StaticAssertDecl>),
    Invalid(Rc<InvalidDecl>),
}

/// The words of a declaration that are not part of its type.
#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_constexpr: bool,
    pub is_explicit: bool,
    pub is_friend: bool,
    /// `__global__` or `kernel`.
    pub is_kernel: bool,
    /// `__device__` or `__managed__`.
    pub is_device: bool,
    pub is_packed: bool,
    /// CUDA's `__shared__` and `__constant__`, which place the variable itself and not what it points to.
    pub storage: Space,
    pub alignment: Option<Rc<Expr>>,
    /// From `reqd_work_group_size`.
    pub block_size: Option<Rc<[Expr]>>,
    /// From `__launch_bounds__`.
    pub max_threads: Option<Rc<Expr>>,
}

/// A variable, a parameter or a field. For the last two, the initialiser is the default.
#[derive(Debug)]
pub struct VariableDecl {
    /// Empty where none is written.
    pub name: Name,
    pub span: Span,
    pub ty: TypeExpr,
    pub specifiers: Specifiers,
    pub initializer: Option<Expr>,
    /// Whether its own name is among the words of its initialiser.
    pub is_self_referring: bool,
}

impl VariableDecl {
    /// The field that holds an anonymous struct or union, or a base class.
    pub fn unnamed(ty: TypeExpr, specifiers: Specifiers) -> VariableDecl {
        VariableDecl {
            name: Name::default(),
            span: ty.span,
            ty,
            specifiers,
            initializer: None,
            is_self_referring: false,
        }
    }
}

#[derive(Debug)]
pub struct FunctionDecl {
    /// Counts the functions in the order in which they were parsed.
    pub ordinal: usize,
    pub name: QualifiedName,
    pub template: Option<TemplateHead>,
    pub specifiers: Specifiers,
    pub result: TypeExpr,
    pub parameters: Vec<VariableDecl>,
    /// Whether it is a method that may not change its object.
    pub is_const: bool,
    /// Whether it is the constructor `S() = default`.
    pub is_defaulted: bool,
    pub member_initializers: Vec<MemberInitializer>,
    /// `None` for a prototype.
    pub body: Option<Vec<Stmt>>,
}

impl FunctionDecl {
    pub fn is_constructor(&self) -> bool {
        self.name.identifier() == CONSTRUCTOR
    }

    pub fn is_prototype(&self) -> bool {
        self.body.is_none()
    }

    /// Whether it starts with `template <>`.
    pub fn is_explicit_specialization(&self) -> bool {
        self.template.as_ref().is_some_and(|head| head.is_empty())
    }
}

/// The `x(1)` in a constructor's `: x(1), y{2}`.
#[derive(Debug)]
pub struct MemberInitializer {
    pub name: Name,
    pub span: Span,
    pub arguments: Vec<Expr>,
}

/// A `typedef`, or `using name = type`.
#[derive(Debug)]
pub struct AliasDecl {
    pub name: Name,
    pub template: Option<TemplateHead>,
    pub ty: TypeExpr,
}

/// The definition of a struct, class or union.
#[derive(Debug)]
pub struct StructDecl {
    /// With template arguments, this is a specialisation.
    pub name: UnqualifiedName,
    pub template: Option<TemplateHead>,
    pub is_union: bool,
    /// A variable template is kept as a struct whose one static member has the same name.
    pub is_variable: bool,
    pub specifiers: Specifiers,
    pub bases: Vec<TypeExpr>,
    pub members: Vec<Decl>,
}

#[derive(Debug)]
pub struct EnumDecl {
    pub name: Name,
    /// Whether it is an `enum class`.
    pub is_scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub enumerators: Vec<Enumerator>,
}

#[derive(Debug)]
pub struct Enumerator {
    pub name: Name,
    pub value: Option<Expr>,
}

#[derive(Debug)]
pub struct StaticAssertDecl {
    pub condition: Expr,
    pub message: String,
}

/// A declaration that does not parse, with what its brackets and keywords suggest that it was.
#[derive(Debug)]
pub struct InvalidDecl {
    pub error: Spanned<ParseError>,
    /// The names that it may have been declaring.
    pub names: Vec<Name>,
    /// Its name, if it is marked as a kernel.
    pub kernel: Option<Name>,
    /// Whether as a member it may hold data, so that its struct has no known layout.
    pub may_be_field: bool,
}
