//! Lowers statements, apart from loops.

use super::context::{Lowering, RegionKind};
use super::error::Lowered;
use super::region::UNKNOWN_TARGET;
use crate::ir::{BranchKind, JumpKind, Op};
use crate::lang::tree::{Arm, Expr, SiteId, Stmt, StmtKind};

impl Lowering<'_> {
    /// Marks the start of a statement of the user's. The library's statements have no site, and get no mark.
    pub fn begin_statement(&mut self, site: Option<SiteId>) {
        let Some(site) = site else { return };
        self.site = Some(site);
        self.span = self.program.sites[site as usize].span;
        self.emit(Op::Statement(site));
    }

    pub fn block(&mut self, body: &[Stmt]) -> Lowered<()> {
        self.with_scope(|this| this.labelled_statements(body))
    }

    /// The arm of an `if` or the body of a loop, which is a scope even with no braces.
    pub fn substatement(&mut self, statement: &Stmt) -> Lowered<()> {
        self.block(std::slice::from_ref(statement))
    }

    pub fn statements(&mut self, statements: &[Stmt]) -> Lowered<()> {
        for statement in statements {
            self.with_span(self.span, |this| this.statement(statement))?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt) -> Lowered<()> {
        self.begin_statement(statement.site);
        match &statement.kind {
            StmtKind::Block(body) => self.block(body)?,
            StmtKind::Declare(variables) => {
                for (id, initializer) in variables {
                    self.declare(*id, initializer.as_ref())?;
                }
            }
            StmtKind::Expr(expr) => self.discard(expr)?,
            StmtKind::If(condition, then, otherwise) => self.if_else(
                BranchKind::If,
                condition,
                then.as_ref(),
                otherwise.as_deref(),
                Self::substatement,
            )?,
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first,
            } => self.with_scope(|this| {
                this.loop_statement(condition.as_ref(), step.as_ref(), body, *test_first)
            })?,
            StmtKind::Switch(selector, arms) => {
                self.with_scope(|this| this.switch(selector, arms))?
            }
            StmtKind::Label(_) => {
                self.close_region();
            }
            StmtKind::Goto(label) => self.goto(*label),
            StmtKind::Break => self.jump_out(JumpKind::Break),
            StmtKind::Continue => self.jump_out(JumpKind::Continue),
            StmtKind::Return(value) => self.return_statement(value.as_ref())?,
        }
        Ok(())
    }

    fn switch(&mut self, selector: &Expr, arms: &[Arm]) -> Lowered<()> {
        let value = self.scalar_value(selector)?;
        let switch = self.pc();
        let mut cases = Vec::new();
        let mut default = None;
        let end = self.with_region(RegionKind::Switch, |this| {
            // This holds the place of the real one until the labels are known.
            this.emit(Op::Switch {
                value,
                cases: Box::default(),
                default: UNKNOWN_TARGET,
            });
            // Each label is a join, at which lanes wait only for those that can fall through to it.
            let mut falls_from = this.pc();
            for arm in arms {
                let label = this.emit(Op::Join { start: falls_from });
                cases.extend(arm.values.iter().map(|value| (value.bits, label)));
                if arm.is_default {
                    default.get_or_insert(label);
                }
                this.statements(&arm.body)?;
                if let Some(Op::Jump { .. } | Op::Exit { .. }) = this.kernel.ops.last() {
                    falls_from = this.pc();
                }
            }
            Ok(())
        })?;
        self.kernel.ops[switch as usize] = Op::Switch {
            value,
            cases: cases.into(),
            default: default.unwrap_or(end),
        };
        Ok(())
    }
}
