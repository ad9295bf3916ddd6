//! Emits the regions at whose ends lanes rejoin, and the branches and jumps that go to those ends.
//!
//! A forward branch is emitted before its target is known, and patched when lowering gets there.

use super::context::{Lowering, OpenRegion, RegionKind};
use super::error::Lowered;
use crate::ir::{BranchKind, JumpKind, Op, Pc};
use crate::lang::tree::Expr;

/// The target of a branch that has yet to be patched.
pub const UNKNOWN_TARGET: Pc = 0;

impl RegionKind {
    /// The jump that goes to the end of such a region, unless only a `goto` does.
    fn left_by(&self) -> Option<JumpKind> {
        match self {
            RegionKind::Loop { .. } | RegionKind::Switch => Some(JumpKind::Break),
            RegionKind::LoopBody => Some(JumpKind::Continue),
            RegionKind::Call { .. } => Some(JumpKind::Return),
            RegionKind::BeforeLabel(_) | RegionKind::Pass { .. } | RegionKind::Passes => None,
        }
    }
}

impl Lowering<'_> {
    /// Runs `lower` as a region that jumps can leave, and gives its join.
    pub fn with_region(
        &mut self,
        kind: RegionKind,
        lower: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<Pc> {
        self.open_region(kind);
        lower(self)?;
        Ok(self.close_region())
    }

    pub fn open_region(&mut self, kind: RegionKind) {
        self.regions.push(OpenRegion {
            kind,
            start: self.pc(),
            exits: Vec::new(),
        });
    }

    /// Ends the innermost region, and gives its join.
    pub fn close_region(&mut self) -> Pc {
        let mut region = self.regions.pop().expect("a region is open");
        self.drop_jump_to_next(&mut region);
        for exit in region.exits {
            self.patch_to_here(exit);
        }
        let start = region.start;
        self.emit(Op::Join { start })
    }

    /// A jump that is a region's last op, such as a function's closing `return`, would go nowhere.
    fn drop_jump_to_next(&mut self, region: &mut OpenRegion) {
        let Some(&exit) = region.exits.last() else {
            return;
        };
        if exit + 1 == self.pc() && matches!(self.kernel.op(exit), Op::Jump { .. }) {
            region.exits.pop();
            self.kernel.ops.pop();
            self.kernel.origins.pop();
        }
    }

    /// Emits a `break`, a `continue` or an inlined function's `return`.
    pub fn jump_out(&mut self, kind: JumpKind) {
        let jump = self.emit_jump(kind);
        self.add_exit(kind, jump);
    }

    /// Makes `branch` go to the end of the innermost region that a jump of this kind leaves.
    pub fn add_exit(&mut self, kind: JumpKind, branch: Pc) {
        let mut regions = self.regions.iter_mut();
        if let Some(region) = regions.rfind(|region| region.kind.left_by() == Some(kind)) {
            region.exits.push(branch);
        }
    }

    /// Evaluates `condition`, and emits a branch, still to be patched, for the lanes in which it is false.
    pub fn branch_unless(&mut self, condition: &Expr, kind: BranchKind) -> Lowered<Pc> {
        self.with_scope(|this| {
            let test = this.scalar_value(condition)?;
            let target = UNKNOWN_TARGET;
            this.emit_at(condition.span, Op::Branch { test, target, kind })
        })
    }

    /// Emits a region in which each lane runs one of two arms. `lower_arm` is called for each in turn.
    pub fn if_else<T>(
        &mut self,
        kind: BranchKind,
        condition: &Expr,
        then: &T,
        otherwise: Option<&T>,
        lower_arm: impl Fn(&mut Self, &T) -> Lowered<()>,
    ) -> Lowered<()> {
        let branch = self.branch_unless(condition, kind)?;
        // An arm may hold statements of its own, after which ops belong to this one again.
        let site = self.site;
        lower_arm(self, then)?;
        if let Some(otherwise) = otherwise {
            let over_else = self.emit_jump(JumpKind::OverElse);
            self.patch_to_here(branch);
            self.site = site;
            lower_arm(self, otherwise)?;
            self.patch_to_here(over_else);
        } else {
            self.patch_to_here(branch);
        }
        self.emit(Op::Join { start: branch });
        self.site = site;
        Ok(())
    }

    pub fn emit_jump(&mut self, kind: JumpKind) -> Pc {
        let target = UNKNOWN_TARGET;
        self.emit(Op::Jump { target, kind })
    }

    pub fn patch_to_here(&mut self, branch: Pc) {
        let here = self.pc();
        let op = &mut self.kernel.ops[branch as usize];
        if let Op::Jump { target, .. } | Op::Branch { target, .. } = op {
            *target = here;
        }
    }
}
