//! Lowers statements and calls, and marks the regions at whose ends lanes rejoin.

use super::{Lowered, Lowering, polling};
use crate::ir::{BranchKind, JumpKind, Op, Pc, Reg};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Arm, Clause, Expr, ExprKind, FunctionId, SiteId, Stmt, StmtKind};

/// A construct that jumps can leave, with the jumps that still need its end.
pub struct Target {
    kind: JumpKind,
    jumps: Vec<Pc>,
    /// For a call, the registers of its result. For a loop that holds a barrier, its lap counter.
    regs: Vec<Reg>,
}

impl Lowering<'_> {
    pub(super) fn begin(&mut self, site: Option<SiteId>) {
        if let Some(site) = site {
            (self.site, self.span) = (Some(site), self.program.sites[site as usize].span);
            self.emit(Op::Statement(site));
        }
    }

    pub(super) fn block(&mut self, body: &[Stmt]) -> Lowered<()> {
        self.scoped(|lowering| {
            body.iter()
                .try_for_each(|statement| lowering.statement(statement))
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Lowered<()> {
        self.at(self.span, |lowering| {
            lowering.begin(statement.site);
            lowering.plain_statement(statement)
        })
    }

    fn plain_statement(&mut self, statement: &Stmt) -> Lowered<()> {
        match &statement.kind {
            StmtKind::Block(body) => self.block(body)?,
            StmtKind::Declare(variables) => {
                for (id, value) in variables {
                    let home = self.allocate(*id)?;
                    match value {
                        Some(value) => self.initialize(&home, value)?,
                        None => self.undefine(&home),
                    }
                }
            }
            StmtKind::Expr(expr) => self.discard(expr)?,
            StmtKind::If(test, then, otherwise) => {
                let otherwise = otherwise.as_deref().map(|otherwise| {
                    |lowering: &mut Self| lowering.block(std::slice::from_ref(otherwise))
                });
                self.branch(
                    test,
                    BranchKind::If,
                    |lowering| lowering.block(std::slice::from_ref(then)),
                    otherwise,
                )?;
            }
            StmtKind::Loop {
                condition,
                step,
                body,
                test_first,
            } => {
                self.scoped(|lowering| {
                    lowering.loop_statement(condition.as_ref(), step.as_ref(), body, *test_first)
                })?;
            }
            StmtKind::Switch(value, arms) => {
                self.scoped(|lowering| lowering.switch(value, arms))?
            }
            StmtKind::Break => self.leave(JumpKind::Break),
            StmtKind::Continue => self.leave(JumpKind::Continue),
            StmtKind::Return(value) => {
                let call = self
                    .targets
                    .iter()
                    .rfind(|target| target.kind == JumpKind::Return)
                    .map(|call| call.regs.clone());
                if let (Some(result), Some(value)) = (&call, value) {
                    self.scoped(|lowering| {
                        lowering
                            .value(value)
                            .map(|regs| lowering.assign_registers(result, &regs))
                    })?;
                }
                match call {
                    Some(_) => self.leave(JumpKind::Return),
                    None => _ = self.emit(Op::Exit { early: true }),
                }
            }
        }
        Ok(())
    }

    fn leave(&mut self, kind: JumpKind) {
        let jump = self.emit(Op::Jump { target: 0, kind });
        self.targets
            .iter_mut()
            .rfind(|target| target.kind == kind)
            .into_iter()
            .for_each(|target| target.jumps.push(jump));
    }

    fn land(&mut self, jump: Pc) {
        let here = self.pc();
        if let Op::Jump { target, .. } | Op::Branch { target, .. } =
            &mut self.kernel.ops[jump as usize]
        {
            *target = here;
        }
    }

    /// Lowers `work` as a region that jumps of `kind` leave.
    fn region(
        &mut self,
        kind: JumpKind,
        regs: Vec<Reg>,
        work: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let start = self.pc();
        self.targets.push(Target {
            kind,
            jumps: Vec::new(),
            regs,
        });
        work(self)?;
        let mut jumps = self
            .targets
            .pop()
            .map(|target| target.jumps)
            .unwrap_or_default();
        // A jump to the very next instruction, such as a last `return`, is none.
        if jumps
            .pop_if(|jump| {
                *jump + 1 == self.pc() && matches!(self.kernel.ops.last(), Some(Op::Jump { .. }))
            })
            .is_some()
        {
            self.kernel.ops.pop();
            self.kernel.origins.pop();
        }
        jumps.into_iter().for_each(|jump| self.land(jump));
        self.emit(Op::Join { start });
        Ok(())
    }

    fn test(&mut self, test: &Expr, kind: BranchKind) -> Lowered<Pc> {
        self.scoped(|lowering| {
            let reg = lowering.scalar(test)?;
            lowering.at(test.span, |lowering| {
                Ok(lowering.emit(Op::Branch {
                    test: reg,
                    target: 0,
                    kind,
                }))
            })
        })
    }

    pub(super) fn branch(
        &mut self,
        test: &Expr,
        kind: BranchKind,
        then: impl FnOnce(&mut Self) -> Lowered<()>,
        otherwise: Option<impl FnOnce(&mut Self) -> Lowered<()>>,
    ) -> Lowered<()> {
        let start = self.test(test, kind)?;
        let site = self.site;
        then(self)?;
        let mut last = start;
        if let Some(otherwise) = otherwise {
            last = self.emit(Op::Jump {
                target: 0,
                kind: JumpKind::OverElse,
            });
            self.land(start);
            self.site = site;
            otherwise(self)?;
        }
        self.land(last);
        self.emit(Op::Join { start });
        self.site = site;
        Ok(())
    }

    fn loop_statement(
        &mut self,
        condition: Option<&Clause>,
        step: Option<&Clause>,
        body: &Stmt,
        test_first: bool,
    ) -> Lowered<()> {
        let counter = self
            .reaches_barrier(body, condition.into_iter().chain(step))
            .then(|| self.register(Scalar::U32));
        counter.into_iter().for_each(|counter| {
            _ = self.emit(Op::Lap {
                counter,
                reset: true,
            })
        });
        let leave_unless = |lowering: &mut Self, now: bool| {
            let Some(condition) = condition.filter(|_| now) else {
                return Ok(());
            };
            lowering.begin(condition.site);
            let exit = lowering.test(&condition.expr, BranchKind::Loop)?;
            lowering
                .targets
                .last_mut()
                .into_iter()
                .for_each(|target| target.jumps.push(exit));
            Ok(())
        };
        self.region(JumpKind::Break, counter.into_iter().collect(), |lowering| {
            let top = lowering.pc();
            leave_unless(lowering, test_first)?;
            lowering.region(JumpKind::Continue, Vec::new(), |lowering| {
                lowering.block(std::slice::from_ref(body))
            })?;
            if let Some(step) = step {
                lowering.begin(step.site);
                lowering.discard(&step.expr)?;
            }
            leave_unless(lowering, !test_first)?;
            counter.into_iter().for_each(|counter| {
                _ = lowering.emit(Op::Lap {
                    counter,
                    reset: false,
                })
            });
            let deciding = polling::mark_polls(&mut lowering.kernel.ops[top as usize..]);
            let first = lowering
                .kernel
                .origins
                .get(top as usize)
                .map(|origin| origin.span);
            let span = condition
                .map(|condition| condition.expr.span)
                .or(first)
                .unwrap_or(lowering.span);
            lowering
                .at(span, |lowering| {
                    Ok(lowering.emit(Op::Repeat {
                        target: top,
                        deciding,
                    }))
                })
                .map(drop)
        })
    }

    fn reaches_barrier<'e>(
        &self,
        body: &'e Stmt,
        clauses: impl Iterator<Item = &'e Clause>,
    ) -> bool {
        let is_barrier =
            |expr: &Expr| matches!(expr.kind, ExprKind::Intrinsic(Intrinsic::Barrier { .. }, _));
        let mut found = false;
        let mut visit = |expr: &Expr| match expr.kind {
            ExprKind::Call(function, _) if !found => self
                .program
                .walk_reachable(function, &mut |inner| found |= is_barrier(inner)),
            _ => found |= is_barrier(expr),
        };
        clauses.for_each(|clause| clause.expr.walk(&mut visit));
        body.walk(&mut |statement| {
            statement
                .expressions()
                .into_iter()
                .for_each(|expr| expr.walk(&mut visit))
        });
        found
    }

    pub(super) fn laps(&self) -> Vec<Reg> {
        self.targets
            .iter()
            .filter(|target| target.kind == JumpKind::Break)
            .flat_map(|target| target.regs.clone())
            .collect()
    }

    fn switch(&mut self, value: &Expr, arms: &[Arm]) -> Lowered<()> {
        let value = self.scalar(value)?;
        let (switch, mut cases, mut default) = (self.pc(), Vec::new(), None);
        self.region(JumpKind::Break, Vec::new(), |lowering| {
            lowering.emit(Op::Switch {
                value,
                cases: Box::default(),
                default: 0,
            });
            // Lanes at a label wait only for those that can fall into it.
            let mut start = lowering.pc();
            for arm in arms {
                let label = lowering.emit(Op::Join { start });
                cases.extend(arm.values.iter().map(|value| (value.bits, label)));
                default = default.or(arm.is_default.then_some(label));
                arm.body
                    .iter()
                    .try_for_each(|statement| lowering.statement(statement))?;
                if matches!(
                    lowering.kernel.ops.last(),
                    Some(Op::Jump { .. } | Op::Exit { .. })
                ) {
                    start = lowering.pc();
                }
            }
            Ok(())
        })?;
        self.kernel.ops[switch as usize] = Op::Switch {
            value,
            cases: cases.into(),
            default: default.unwrap_or(self.pc() - 1),
        };
        Ok(())
    }

    pub(super) fn call(&mut self, function: FunctionId, arguments: &[Expr]) -> Lowered<Vec<Reg>> {
        let function = &self.program.functions[function];
        let result = self.pinned_registers(&function.result)?;
        let caller = (self.site, self.in_library);
        self.scoped(|lowering| {
            let values: Vec<Vec<Reg>> = arguments
                .iter()
                .map(|argument| lowering.value(argument))
                .collect::<Lowered<_>>()?;
            lowering.pinned.extend(values.iter().flatten());
            lowering.in_library = function.built_in;
            for (&parameter, value) in function.parameters.iter().zip(values) {
                // A number that the user named gets registers of its own, so that its value can be shown.
                let share = function.built_in
                    || lowering.program.variables[parameter].ty.scalar().is_none();
                lowering.bind_parameter(parameter, value, share)?;
            }
            if !result.is_empty()
                && !matches!(
                    function.body.last(),
                    Some(Stmt {
                        kind: StmtKind::Return(_),
                        ..
                    })
                )
            {
                lowering.emit(Op::Undefine(result[..].into()));
            }
            lowering.region(JumpKind::Return, result.clone(), |lowering| {
                lowering.block(&function.body)
            })
        })?;
        (self.site, self.in_library) = caller;
        Ok(result)
    }
}
