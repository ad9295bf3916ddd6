//! The typed tree: what the front end gives to the simulator's lowering and to the device printer.
//!
//! It is plain C. Templates are instantiated, references are pointers, methods are functions, every conversion
//! is written out, and no function reaches itself. An lvalue that stands where a value is needed is read.
//!
//! In one thing it goes beyond C: a function may name a private variable of a function that it is called from. That is
//! how a lambda captures by reference.

mod rewrite;
mod walk;

use std::ops::Range;
use std::sync::Arc;

use super::Dialect;
use super::builtins::{Intrinsic, LIBRARY_PREFIX};
use super::scalar::{BinaryOp, CompareOp, Scalar, UnaryOp, Value};
use super::token::Name;
use super::types::{Layouts, Nominal, Qualifiers, Space, Type};
use crate::source::Span;

/// An index into [`Program::variables`].
pub type VariableId = usize;
/// An index into [`Program::functions`].
pub type FunctionId = usize;
/// An index into [`Program::sites`]. It is a thread's program counter, on the simulator and on a device.
pub type SiteId = u32;

/// Tells a label from every other in the program.
pub type LabelId = usize;

/// The kernels that were asked for, and all that they reach.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub dialect: Dialect,
    pub layouts: Layouts,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty for a temporary.
    pub name: Name,
    pub span: Span,
    pub ty: Type,
    pub space: Space,
    /// The constant that a variable in global or constant memory starts with.
    pub initial: Option<Expr>,
    /// Whether it is `extern __shared__`, so that the launch gives its size.
    pub dynamic: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub parameters: Vec<VariableId>,
    pub result: Type,
    pub body: Arc<Vec<Stmt>>,
    /// A function of the built-in library has no sites, and its faults are its caller's.
    pub built_in: bool,
    /// The block size that `reqd_work_group_size` demands.
    pub block_size: Option<[u32; 3]>,
    /// The largest block that `__launch_bounds__` allows.
    pub most_threads: Option<u32>,
}

/// A statement of the user's at which a thread can be seen to stand.
#[derive(Clone, Debug)]
pub struct Site {
    /// The statement, or for a branch its condition.
    pub span: Span,
    pub kind: SiteKind,
    /// The sites that a true condition leads into.
    pub body: Range<SiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Plain,
    If,
    LoopTest,
    Switch,
    /// A `break` or a `goto`.
    Break,
    Continue,
    Return,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub site: Option<SiteId>,
    pub kind: StmtKind,
}

/// A loop's condition or step, which is a statement of its own.
#[derive(Clone, Debug)]
pub struct Clause {
    pub site: Option<SiteId>,
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    /// Private variables come into scope, each undefined unless it has a value.
    Declare(Vec<(VariableId, Option<Expr>)>),
    Expr(Expr),
    /// The condition, the `then` branch and the `else` branch.
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop {
        condition: Option<Clause>,
        step: Option<Clause>,
        body: Box<Stmt>,
        /// False for `do ... while`.
        test_first: bool,
    },
    Switch(Expr, Vec<Arm>),
    /// It stands directly in a block or a function's body.
    Label(LabelId),
    /// Its label is in a block that holds it.
    Goto(LabelId),
    Break,
    Continue,
    Return(Option<Expr>),
}

/// Some labels of a `switch` and the statements after them. It falls through into the next arm unless it jumps.
#[derive(Clone, Debug, Default)]
pub struct Arm {
    pub values: Vec<Value>,
    pub is_default: bool,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// For an lvalue, the qualifiers of the object that it designates. `None` for an rvalue.
    pub place: Option<Qualifiers>,
    /// Only the typer reads this.
    pub nominal: Nominal,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(Value),
    /// Zero, of any type.
    Zero,
    /// A string literal, without its final NUL.
    String(Arc<[u8]>),
    Variable(VariableId),
    /// Stores a value in a variable, and is that variable.
    Temporary(VariableId, Box<Expr>),
    Deref(Box<Expr>),
    /// The address of an lvalue. For an array it is that of the first element, where the type says so.
    AddressOf(Box<Expr>),
    /// A struct's field, by its index in the layout.
    Member(Box<Expr>, usize),
    /// Some components of a vector, by their indices.
    Swizzle(Box<Expr>, Vec<u8>),
    /// A pointer plus a number of elements.
    Offset(Box<Expr>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// Both operands have the type of the result.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Gives a `bool`, or for vectors -1 and 0.
    Compare(CompareOp, Box<Expr>, Box<Expr>),
    /// Evaluates only the operand that is chosen. `&&` and `||` are written this way too.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Comma(Box<Expr>, Box<Expr>),
    /// The target, and the value.
    Assign(Box<Expr>, Box<Expr>),
    /// `target op= operand`, computed in the operand's type, or for a pointer as an offset.
    Update {
        target: Box<Expr>,
        op: BinaryOp,
        operand: Box<Expr>,
        /// True for `x++` and `x--`.
        gives_old: bool,
    },
    /// Between scalars, vectors of one length, pointers and `ulong`, from a scalar to a vector, or to `void`.
    Convert(Box<Expr>),
    Bitcast(Box<Expr>),
    /// The leading elements or fields; the rest are zero. A vector's parts may be vectors.
    Aggregate(Vec<Expr>),
    Call(FunctionId, Vec<Expr>),
    Intrinsic(Intrinsic, Vec<Expr>),
}

impl Variable {
    /// Whether the built-in library keeps it for its own use, so that it is none of the user's results.
    pub fn is_built_in(&self) -> bool {
        self.name.starts_with(LIBRARY_PREFIX)
    }
}

impl Stmt {
    /// A statement that is no step of its own in a trace.
    pub fn without_site(kind: StmtKind) -> Stmt {
        Stmt { site: None, kind }
    }
}

impl Expr {
    /// An rvalue.
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr {
            kind,
            ty,
            place: None,
            nominal: Nominal::Plain,
            span,
        }
    }

    pub fn lvalue(kind: ExprKind, ty: Type, qualifiers: Qualifiers, span: Span) -> Expr {
        Expr {
            kind,
            ty,
            place: Some(qualifiers),
            nominal: qualifiers.nominal,
            span,
        }
    }

    pub fn constant(value: Value, span: Span) -> Expr {
        Expr::new(ExprKind::Constant(value), Type::Scalar(value.scalar), span)
    }

    pub fn integer(scalar: Scalar, value: i128, span: Span) -> Expr {
        Expr::constant(Value::integer(scalar, value), span)
    }

    /// Zero, which for a scalar type is a constant like any other.
    pub fn zero(ty: &Type, span: Span) -> Expr {
        match ty.scalar() {
            Some(scalar) => Expr::integer(scalar, 0, span),
            None => Expr::new(ExprKind::Zero, ty.clone(), span),
        }
    }

    /// The same value, as another of the types that act alike.
    pub fn with_nominal(mut self, nominal: Nominal) -> Expr {
        self.nominal = nominal;
        if let Some(qualifiers) = &mut self.place {
            qualifiers.nominal = nominal;
        }
        self
    }

    pub fn as_constant(&self) -> Option<Value> {
        match self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_lvalue(&self) -> bool {
        self.place.is_some()
    }

    /// The qualifiers of an lvalue. An rvalue has none.
    pub fn qualifiers(&self) -> Qualifiers {
        self.place.unwrap_or_default()
    }

    /// The variable that this lvalue is, or is a part of.
    pub fn root_variable(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Variable(id) | ExprKind::Temporary(id, _) => Some(*id),
            ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _) => whole.root_variable(),
            _ => None,
        }
    }
}
