//! Changes a typed tree in place.

use super::tree::{Expr, ExprKind, Stmt, StmtKind};

impl Expr {
    /// Visits the innermost first, and never what `change` puts in.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        use ExprKind::*;
        let children: Vec<&mut Expr> = match &mut self.kind {
            Constant(_) | Zero | String(_) | Variable(_) => Vec::new(),
            Temporary(_, a)
            | Deref(a)
            | AddressOf(a)
            | Member(a, _)
            | Swizzle(a, _)
            | Unary(_, a)
            | Convert(a)
            | Bitcast(a) => vec![a],
            Offset(a, b)
            | Binary(_, a, b)
            | Compare(_, a, b)
            | Comma(a, b)
            | Assign(a, b)
            | Update {
                target: a,
                operand: b,
                ..
            } => vec![a, b],
            Conditional(a, b, c) => vec![a, b, c],
            Aggregate(items) | Call(_, items) | Intrinsic(_, items) => items.iter_mut().collect(),
        };
        children.into_iter().for_each(|child| child.rewrite(change));
        change(self);
    }
}

impl Stmt {
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        let (expressions, statements): (Vec<&mut Expr>, Vec<&mut Stmt>) = match &mut self.kind {
            StmtKind::Block(body) => (Vec::new(), body.iter_mut().collect()),
            StmtKind::Declare(variables) => (
                variables
                    .iter_mut()
                    .filter_map(|(_, value)| value.as_mut())
                    .collect(),
                Vec::new(),
            ),
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => (vec![expr], Vec::new()),
            StmtKind::If(test, then, otherwise) => (
                vec![test],
                std::iter::once(then)
                    .chain(otherwise)
                    .map(Box::as_mut)
                    .collect(),
            ),
            StmtKind::Loop {
                condition,
                step,
                body,
                ..
            } => (
                condition
                    .iter_mut()
                    .chain(step)
                    .map(|clause| &mut clause.expr)
                    .collect(),
                vec![body],
            ),
            StmtKind::Switch(value, arms) => (
                vec![value],
                arms.iter_mut().flat_map(|arm| &mut arm.body).collect(),
            ),
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(None) => return,
        };
        expressions
            .into_iter()
            .for_each(|expr| expr.rewrite(change));
        statements
            .into_iter()
            .for_each(|statement| statement.rewrite(change));
    }
}
