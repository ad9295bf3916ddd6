//! The typed tree: what the front end gives to the simulator's lowering and to the device printer.
//!
//! It is plain C. Templates are instantiated, references are pointers, methods are functions, every conversion
//! is written out, and no function reaches itself. An lvalue that stands where a value is needed is read.

use std::ops::Range;
use std::sync::Arc;

use super::Dialect;
use super::builtins::Intrinsic;
use super::scalar::{BinaryOp, CompareOp, UnaryOp, Value};
use super::token::Name;
use super::types::{Layouts, Qualifiers, Space, Type};
use crate::source::Span;

pub type VariableId = usize;
pub type FunctionId = usize;
/// The number of a statement: a thread's program counter, on the simulator and on a device.
pub type SiteId = u32;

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
    /// `extern __shared__`: the launch gives its size.
    pub dynamic: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    pub parameters: Vec<VariableId>,
    pub result: Type,
    pub body: Arc<Vec<Stmt>>,
    /// Part of the built-in library: it has no sites, and its faults are its caller's.
    pub built_in: bool,
    pub block_size: Option<[u32; 3]>,
    pub most_threads: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Site {
    /// For a branch, its condition.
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
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop {
        condition: Option<Clause>,
        step: Option<Clause>,
        body: Box<Stmt>,
        test_first: bool,
    },
    Switch(Expr, Vec<Arm>),
    Break,
    Continue,
    Return(Option<Expr>),
}

/// Falls through into the next arm unless it jumps.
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
    /// Present for an lvalue.
    pub place: Option<Qualifiers>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(Value),
    /// Zero, of any type.
    Zero,
    String(Arc<[u8]>),
    Variable(VariableId),
    /// Stores a value in a variable, and is that variable.
    Temporary(VariableId, Box<Expr>),
    Deref(Box<Expr>),
    /// Of an array, where the type says so, the address of its first element.
    AddressOf(Box<Expr>),
    Member(Box<Expr>, usize),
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
    Assign(Box<Expr>, Box<Expr>),
    /// `target op= operand`, computed in the operand's type, or for a pointer as an offset.
    Update {
        target: Box<Expr>,
        op: BinaryOp,
        operand: Box<Expr>,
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

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr {
            kind,
            ty,
            place: None,
            span,
        }
    }

    pub fn constant(value: Value, span: Span) -> Expr {
        Expr::new(ExprKind::Constant(value), Type::Scalar(value.scalar), span)
    }

    pub fn as_constant(&self) -> Option<Value> {
        if let ExprKind::Constant(value) = self.kind {
            Some(value)
        } else {
            None
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Constant(_) | Zero | String(_) | Variable(_) => Vec::new(),
            Temporary(_, a)
            | Deref(a)
            | AddressOf(a)
            | Member(a, _)
            | Swizzle(a, _)
            | Unary(_, a)
            | Convert(a)
            | Bitcast(a) => vec![a],
            Offset(a, b) | Binary(_, a, b) | Compare(_, a, b) | Comma(a, b) | Assign(a, b) => {
                vec![a, b]
            }
            Update {
                target, operand, ..
            } => vec![target, operand],
            Conditional(a, b, c) => vec![a, b, c],
            Aggregate(items) | Call(_, items) | Intrinsic(_, items) => items.iter().collect(),
        }
    }

    /// Visits this expression and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children()
            .into_iter()
            .for_each(|child| child.walk(visit));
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

impl Stmt {
    /// Visits this statement and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        match &self.kind {
            StmtKind::Block(body) => body.iter().for_each(|stmt| stmt.walk(visit)),
            StmtKind::If(_, then, otherwise) => std::iter::once(then)
                .chain(otherwise)
                .for_each(|stmt| stmt.walk(visit)),
            StmtKind::Loop { body, .. } => body.walk(visit),
            StmtKind::Switch(_, arms) => arms
                .iter()
                .flat_map(|arm| &arm.body)
                .for_each(|stmt| stmt.walk(visit)),
            _ => {}
        }
    }

    /// The expressions that belong to this statement itself.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Declare(variables) => variables
                .iter()
                .filter_map(|(_, value)| value.as_ref())
                .collect(),
            StmtKind::Expr(expr)
            | StmtKind::If(expr, ..)
            | StmtKind::Switch(expr, _)
            | StmtKind::Return(Some(expr)) => vec![expr],
            StmtKind::Loop {
                condition, step, ..
            } => condition
                .iter()
                .chain(step)
                .map(|clause| &clause.expr)
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Function {
    pub fn walk_statements<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.body.iter().for_each(|stmt| stmt.walk(visit));
    }

    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk_statements(&mut |stmt| {
            stmt.expressions()
                .into_iter()
                .for_each(|expr| expr.walk(visit))
        });
    }
}

impl Program {
    /// Visits every expression in `kernel` and in the functions that it reaches.
    pub fn walk_reachable<'a>(&'a self, kernel: FunctionId, visit: &mut impl FnMut(&'a Expr)) {
        let mut seen = std::collections::HashSet::from([kernel]);
        let mut pending = vec![kernel];
        while let Some(function) = pending.pop() {
            self.functions[function].walk_expressions(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind {
                    pending.extend(seen.insert(callee).then_some(callee));
                }
                visit(expr);
            });
        }
    }

    pub fn uses(&self, kernel: FunctionId, test: impl Fn(Intrinsic) -> bool) -> bool {
        let mut found = false;
        self.walk_reachable(kernel, &mut |expr| {
            found |= matches!(expr.kind, ExprKind::Intrinsic(intrinsic, _) if test(intrinsic))
        });
        found
    }

    /// The variables in `space` that `kernel` uses, in the order of their numbers.
    pub fn variables_used(&self, kernel: FunctionId, space: Space) -> Vec<VariableId> {
        let mut used = std::collections::BTreeSet::new();
        self.walk_reachable(kernel, &mut |expr| {
            if let ExprKind::Variable(id) = expr.kind {
                used.extend((self.variables[id].space == space).then_some(id));
            }
        });
        used.into_iter().collect()
    }
}
