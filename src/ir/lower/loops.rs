//! Lowers `for`, `while` and `do` loops.
//!
//! ```text
//!        Lap (reset)            if the loop holds a barrier
//! top:   Branch to end          a `for` or a `while` tests here
//!        the body               `continue` goes to the next line, and `break` to end
//!        Join
//!        the step
//!        Branch to end          a `do` tests here
//!        Lap
//!        Repeat from top
//! end:   Join
//! ```

use super::context::{Lowering, RegionKind};
use super::error::Lowered;
use super::polling::mark_polls;
use crate::ir::{BranchKind, JumpKind, Op, Pc, Reg};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Clause, Expr, ExprKind, Stmt};

impl Lowering<'_> {
    pub fn loop_statement(
        &mut self,
        condition: Option<&Clause>,
        step: Option<&Clause>,
        body: &Stmt,
        test_first: bool,
    ) -> Lowered<()> {
        let holds_barrier = self.reaches_barrier(condition, step, body);
        let counter = holds_barrier.then(|| self.registers.allocate(Scalar::U32));
        if let Some(counter) = counter {
            let reset = true;
            self.emit(Op::Lap { counter, reset });
        }
        self.with_region(RegionKind::Loop { counter }, |this| {
            let top = this.pc();
            if test_first {
                this.loop_test(condition)?;
            }
            this.with_region(RegionKind::LoopBody, |this| this.substatement(body))?;
            if let Some(step) = step {
                this.begin_statement(step.site);
                this.discard(&step.expr)?;
            }
            if !test_first {
                this.loop_test(condition)?;
            }
            if let Some(counter) = counter {
                let reset = false;
                this.emit(Op::Lap { counter, reset });
            }
            this.back_edge(top, condition)
        })?;
        Ok(())
    }

    /// The iteration counters of the loops around the next op, outermost first.
    pub fn iteration_counters(&self) -> Vec<Reg> {
        let counters = self.regions.iter().filter_map(|region| match region.kind {
            RegionKind::Loop { counter } => counter,
            _ => None,
        });
        counters.collect()
    }

    fn loop_test(&mut self, condition: Option<&Clause>) -> Lowered<()> {
        if let Some(condition) = condition {
            self.begin_statement(condition.site);
            let branch = self.branch_unless(&condition.expr, BranchKind::Loop)?;
            self.add_exit(JumpKind::Break, branch);
        }
        Ok(())
    }

    pub fn back_edge(&mut self, top: Pc, condition: Option<&Clause>) -> Lowered<()> {
        let repeat = Op::Repeat {
            target: top,
            deciding: mark_polls(&mut self.kernel.ops[top as usize..]),
        };
        // A report of an endless loop points here.
        let span = match condition {
            Some(condition) => condition.expr.span,
            None => self.kernel.span(top),
        };
        self.emit_at(span, repeat)?;
        Ok(())
    }

    /// Whether any part of a loop, or a function that it calls, holds a barrier.
    fn reaches_barrier(
        &self,
        condition: Option<&Clause>,
        step: Option<&Clause>,
        body: &Stmt,
    ) -> bool {
        let clauses = condition.into_iter().chain(step);
        let mut roots: Vec<&Expr> = clauses.map(|clause| &clause.expr).collect();
        body.walk(&mut |statement| roots.extend(statement.expressions()));
        let mut found = false;
        for root in roots {
            root.walk(&mut |expr| found = found || self.is_or_calls_barrier(expr));
        }
        found
    }

    fn is_or_calls_barrier(&self, expr: &Expr) -> bool {
        let is_barrier = |intrinsic: Intrinsic| matches!(intrinsic, Intrinsic::Barrier { .. });
        match expr.kind {
            ExprKind::Intrinsic(intrinsic, _) => is_barrier(intrinsic),
            ExprKind::Call(function, _) => self.program.uses(function, is_barrier),
            _ => false,
        }
    }
}
