//! Changes the expressions of a typed tree in place.

use super::{Expr, ExprKind, Stmt, StmtKind};

impl Expr {
    /// Applies `change` to the innermost expressions first, so it never meets what it has put in.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        for child in self.children_mut() {
            child.rewrite(change);
        }
        change(self);
    }

    fn children_mut(&mut self) -> Vec<&mut Expr> {
        use ExprKind::*;
        match &mut self.kind {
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
            Aggregate(items) | Call(_, items) | Intrinsic(_, items) => items.iter_mut().collect(),
        }
    }
}

impl Stmt {
    /// Applies `change` to every expression in this statement and in the statements inside it.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        match &mut self.kind {
            StmtKind::Block(body) => {
                for statement in body {
                    statement.rewrite(change);
                }
            }
            StmtKind::Declare(variables) => {
                for value in variables.iter_mut().filter_map(|(_, value)| value.as_mut()) {
                    value.rewrite(change);
                }
            }
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => expr.rewrite(change),
            StmtKind::If(condition, then, otherwise) => {
                condition.rewrite(change);
                then.rewrite(change);
                if let Some(otherwise) = otherwise {
                    otherwise.rewrite(change);
                }
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                ..
            } => {
                for clause in condition.iter_mut().chain(step) {
                    clause.expr.rewrite(change);
                }
                body.rewrite(change);
            }
            StmtKind::Switch(value, arms) => {
                value.rewrite(change);
                for statement in arms.iter_mut().flat_map(|arm| &mut arm.body) {
                    statement.rewrite(change);
                }
            }
            StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(None) => {}
        }
    }
}
