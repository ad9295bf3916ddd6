//! Visits the nodes of a typed tree, outermost first.

use std::collections::{BTreeSet, HashSet};

use super::{Expr, ExprKind, Function, FunctionId, Program, Stmt, StmtKind, VariableId};
use crate::lang::builtins::{Intrinsic, Requirement};
use crate::lang::types::Space;
use crate::source::Span;

/// The counter at which the library's `grid_group::sync` waits.
const GRID_BARRIER: &str = "__ws_grid_barrier";

impl Expr {
    /// The operands of this expression.
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Constant(_) | Zero | String(_) | Variable(_) => Vec::new(),
            Temporary(_, operand)
            | Deref(operand)
            | AddressOf(operand)
            | Member(operand, _)
            | Swizzle(operand, _)
            | Unary(_, operand)
            | Convert(operand)
            | Bitcast(operand) => vec![operand],
            Offset(left, right)
            | Binary(_, left, right)
            | Compare(_, left, right)
            | Comma(left, right)
            | Assign(left, right) => vec![left, right],
            Update {
                target, operand, ..
            } => vec![target, operand],
            Conditional(condition, then, otherwise) => vec![condition, then, otherwise],
            Aggregate(items) | Call(_, items) | Intrinsic(_, items) => items.iter().collect(),
        }
    }

    /// Visits this expression and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }
}

impl Stmt {
    /// Visits this statement and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        match &self.kind {
            StmtKind::Block(body) => walk_all(body, visit),
            StmtKind::If(_, then, otherwise) => {
                then.walk(visit);
                if let Some(otherwise) = otherwise {
                    otherwise.walk(visit);
                }
            }
            StmtKind::Loop { body, .. } => body.walk(visit),
            StmtKind::Switch(_, arms) => {
                for arm in arms {
                    walk_all(&arm.body, visit);
                }
            }
            StmtKind::Declare(_)
            | StmtKind::Expr(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_) => {}
        }
    }

    /// The expressions that belong to this statement itself, and not to a statement inside it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Declare(variables) => {
                let values = variables.iter().filter_map(|(_, value)| value.as_ref());
                values.collect()
            }
            StmtKind::Expr(expr)
            | StmtKind::If(expr, ..)
            | StmtKind::Switch(expr, _)
            | StmtKind::Return(Some(expr)) => vec![expr],
            StmtKind::Loop {
                condition, step, ..
            } => {
                let clauses = condition.iter().chain(step);
                clauses.map(|clause| &clause.expr).collect()
            }
            StmtKind::Block(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(None) => Vec::new(),
        }
    }
}

fn walk_all<'a>(statements: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in statements {
        statement.walk(visit);
    }
}

impl Function {
    pub fn walk_statements<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        walk_all(&self.body, visit);
    }

    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk_statements(&mut |statement| {
            for expr in statement.expressions() {
                expr.walk(visit);
            }
        });
    }
}

impl Program {
    /// Visits every expression in `kernel` and in the functions that it reaches.
    pub fn walk_reachable<'a>(&'a self, kernel: FunctionId, visit: &mut impl FnMut(&'a Expr)) {
        let mut seen = HashSet::from([kernel]);
        let mut pending = vec![kernel];
        while let Some(function) = pending.pop() {
            self.functions[function].walk_expressions(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind
                    && seen.insert(callee)
                {
                    pending.push(callee);
                }
                visit(expr);
            });
        }
    }

    /// Whether `kernel` reaches an intrinsic that passes `test`.
    pub fn uses(&self, kernel: FunctionId, test: impl Fn(Intrinsic) -> bool) -> bool {
        let mut found = false;
        self.walk_reachable(kernel, &mut |expr| {
            if let ExprKind::Intrinsic(intrinsic, _) = expr.kind {
                found |= test(intrinsic);
            }
        });
        found
    }

    /// The function that `kernel` calls at `span`, if the call has a requirement, and what that is.
    pub fn requirement_at(
        &self,
        kernel: FunctionId,
        span: Span,
    ) -> Option<(&Function, Requirement)> {
        let mut found = None;
        self.walk_reachable(kernel, &mut |call| {
            if let ExprKind::Call(callee, _) = call.kind
                && call.span == span
                && self.functions[callee].built_in
            {
                self.walk_reachable(callee, &mut |expr| {
                    if let ExprKind::Intrinsic(Intrinsic::Require(requirement), _) = expr.kind {
                        found = Some((&self.functions[callee], requirement));
                    }
                });
            }
        });
        found
    }

    /// Whether `kernel` may wait for its whole grid, which needs every block to be resident at once.
    pub fn syncs_grid(&self, kernel: FunctionId) -> bool {
        let mut variables = self.variables_used(kernel, Space::Global).into_iter();
        variables.any(|id| self.variables[id].name == GRID_BARRIER)
    }

    /// The private variables of its callers that `function` uses, itself or through the functions that it reaches.
    pub fn borrowed_variables(&self, function: FunctionId) -> BTreeSet<VariableId> {
        let mut borrowed = BTreeSet::from_iter(self.variables_used(function, Space::Private));
        let mut reached = BTreeSet::from([function]);
        self.walk_reachable(function, &mut |expr| match expr.kind {
            ExprKind::Call(callee, _) => {
                reached.insert(callee);
            }
            ExprKind::Temporary(id, _) => {
                borrowed.remove(&id);
            }
            _ => {}
        });
        for function in reached.into_iter().map(|id| &self.functions[id]) {
            borrowed.retain(|id| !function.parameters.contains(id));
            function.walk_statements(&mut |statement| {
                if let StmtKind::Declare(variables) = &statement.kind {
                    for (id, _) in variables {
                        borrowed.remove(id);
                    }
                }
            });
        }
        borrowed
    }

    /// The variables in `space` that `kernel` uses, in the order of their numbers.
    pub fn variables_used(&self, kernel: FunctionId, space: Space) -> Vec<VariableId> {
        let mut used = BTreeSet::new();
        self.walk_reachable(kernel, &mut |expr| {
            if let ExprKind::Variable(id) = expr.kind
                && self.variables[id].space == space
            {
                used.insert(id);
            }
        });
        used.into_iter().collect()
    }
}
