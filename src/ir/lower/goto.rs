//! Lowers a block that has labels, and the `goto`s to them.
//!
//! A region starts with the block and ends at each label, so a `goto` forwards is a jump out of a region, as `break` is.
//! If any leads back, the block becomes a loop, and each pass starts by jumping forwards to the label that was asked for.

use super::context::{Lowering, RegionKind};
use super::error::Lowered;
use super::region::UNKNOWN_TARGET;
use crate::ir::{BranchKind, JumpKind, Op, Reg};
use crate::lang::scalar::{CompareOp, Scalar};
use crate::lang::tree::{LabelId, Stmt, StmtKind};

impl Lowering<'_> {
    pub fn labelled_statements(&mut self, statements: &[Stmt]) -> Lowered<()> {
        let labels = labels_gone_back_to(statements);
        if labels.is_empty() {
            self.open_label_regions(statements);
            return self.statements(statements);
        }
        let resume_at = self.registers.allocate(Scalar::U32);
        self.registers.pin(&[resume_at]);
        self.set_resume_point(resume_at, 0);
        let top = self.pc();
        self.open_region(RegionKind::Passes);
        let passes = self.regions.len() - 1;
        self.open_region(RegionKind::Pass {
            labels: labels.clone(),
            resume_at,
        });
        self.open_label_regions(statements);
        for (point, &label) in (1..).zip(&labels) {
            self.resume(resume_at, point, label);
        }
        self.statements(statements)?;
        self.leave_region(passes);
        self.close_region();
        self.back_edge(top, None)?;
        self.close_region();
        Ok(())
    }

    pub fn goto(&mut self, label: LabelId) {
        for index in (0..self.regions.len()).rev() {
            match self.regions[index].kind {
                RegionKind::BeforeLabel(ahead) if ahead == label => {
                    return self.leave_region(index);
                }
                RegionKind::Pass {
                    ref labels,
                    resume_at,
                } => {
                    if let Some(place) = labels.iter().position(|&each| each == label) {
                        self.set_resume_point(resume_at, place as u64 + 1);
                        return self.leave_region(index);
                    }
                }
                _ => {}
            }
        }
    }

    fn open_label_regions(&mut self, statements: &[Stmt]) {
        for statement in statements.iter().rev() {
            if let StmtKind::Label(label) = statement.kind {
                self.open_region(RegionKind::BeforeLabel(label));
            }
        }
    }

    fn set_resume_point(&mut self, resume_at: Reg, point: u64) {
        let src = self.constant(Scalar::U32, point);
        self.emit(Op::Move {
            dst: resume_at,
            src,
        });
    }

    /// Sends to `label` the lanes that asked for it. The test keeps its register, which no variable may then share.
    fn resume(&mut self, resume_at: Reg, point: u64, label: LabelId) {
        let point = self.constant(Scalar::U32, point);
        let test = self.compare(CompareOp::Equal, Scalar::U32, resume_at, point);
        let start = self.emit(Op::Branch {
            test,
            target: UNKNOWN_TARGET,
            kind: BranchKind::Operand,
        });
        self.goto(label);
        self.patch_to_here(start);
        self.emit(Op::Join { start });
    }

    /// Jumps to the end of the open region that has this index.
    fn leave_region(&mut self, index: usize) {
        let jump = self.emit_jump(JumpKind::Break);
        self.regions[index].exits.push(jump);
    }
}

/// The labels among `statements` that have a `goto` after them.
fn labels_gone_back_to(statements: &[Stmt]) -> Vec<LabelId> {
    let mut passed = Vec::new();
    let mut gone_back_to = Vec::new();
    for statement in statements {
        if let StmtKind::Label(label) = statement.kind {
            passed.push(label);
        } else if !passed.is_empty() {
            statement.walk(&mut |inner| {
                if let StmtKind::Goto(label) = inner.kind
                    && passed.contains(&label)
                    && !gone_back_to.contains(&label)
                {
                    gone_back_to.push(label);
                }
            });
        }
    }
    gone_back_to
}
