//! Checks that regions nest, and that branches keep to them.

use std::collections::HashMap;

use super::error::{OpFault, VerifyError};
use crate::ir::{BranchKind, Kernel, Op, Pc};

/// The regions of a kernel, which are known to nest.
pub struct RegionTree<'a> {
    kernel: &'a Kernel,
    /// For each op, the start of the innermost region that begins before it and has not ended before it.
    enclosing_starts: Vec<Option<Pc>>,
    /// For each op that starts a region, the join of the innermost such region.
    joins: HashMap<Pc, Pc>,
}

/// The ops from `start` up to and including `join`.
struct RegionBounds {
    start: Pc,
    join: Pc,
}

impl<'a> RegionTree<'a> {
    pub fn of(kernel: &'a Kernel) -> Result<RegionTree<'a>, VerifyError> {
        let mut enclosing_starts = vec![None; kernel.ops.len()];
        let mut joins = HashMap::new();
        // A region is known only by its join, so the walk goes backwards. The innermost region is last.
        let mut open: Vec<RegionBounds> = Vec::new();
        for pc in (0..kernel.ops.len() as Pc).rev() {
            if let Op::Join { start } = *kernel.op(pc) {
                let region = RegionBounds { start, join: pc };
                region.check_within(open.last())?;
                joins.insert(start, pc);
                open.push(region);
            }
            while open.pop_if(|region| region.start == pc).is_some() {}
            enclosing_starts[pc as usize] = open.last().map(|region| region.start);
        }
        Ok(RegionTree {
            kernel,
            enclosing_starts,
            joins,
        })
    }

    pub fn check_targets(&self, pc: Pc) -> Result<(), OpFault> {
        let op = self.kernel.op(pc);
        for target in op.targets() {
            if target as usize >= self.kernel.ops.len() {
                return Err(OpFault::TargetOutOfRange(target));
            }
            if target <= pc && !matches!(op, Op::Repeat { .. }) {
                return Err(OpFault::TargetNotAhead(target));
            }
            match op {
                Op::Repeat { .. } => self.check_back_edge(pc, target)?,
                Op::Switch { .. } => self.check_case(pc, target)?,
                Op::Branch { kind, .. } if *kind != BranchKind::Loop => {
                    self.check_else(pc, target)?
                }
                _ => self.check_way_out(pc, target)?,
            }
        }
        Ok(())
    }

    fn check_back_edge(&self, pc: Pc, target: Pc) -> Result<(), OpFault> {
        if self.enclosing_starts[pc as usize] != Some(target) {
            return Err(OpFault::TargetNotLoopTop(target));
        }
        Ok(())
    }

    fn check_case(&self, pc: Pc, target: Pc) -> Result<(), OpFault> {
        self.check_in_own_region(pc, target)?;
        if !matches!(self.kernel.op(target), Op::Join { .. }) {
            return Err(OpFault::CaseNotJoin(target));
        }
        Ok(())
    }

    fn check_else(&self, pc: Pc, target: Pc) -> Result<(), OpFault> {
        self.check_in_own_region(pc, target)?;
        if self.enclosing_starts[target as usize] > Some(pc) {
            return Err(OpFault::TargetInsideRegion(target));
        }
        Ok(())
    }

    fn check_in_own_region(&self, pc: Pc, target: Pc) -> Result<(), OpFault> {
        let join = self.joins.get(&pc).ok_or(OpFault::StartsNoRegion)?;
        if target > *join {
            return Err(OpFault::TargetPastOwnRegion(target));
        }
        Ok(())
    }

    /// For a jump, or a loop's test.
    fn check_way_out(&self, pc: Pc, target: Pc) -> Result<(), OpFault> {
        match *self.kernel.op(target) {
            Op::Join { start } if start <= pc => Ok(()),
            _ => Err(OpFault::TargetNotEnclosingJoin(target)),
        }
    }
}

impl RegionBounds {
    /// `outer` is the innermost other region that holds this one's join.
    fn check_within(&self, outer: Option<&RegionBounds>) -> Result<(), VerifyError> {
        if self.start > self.join {
            return Err(VerifyError::Op {
                pc: self.join,
                fault: OpFault::RegionStartsLater { start: self.start },
            });
        }
        match outer {
            Some(outer) if self.start < outer.start => Err(VerifyError::Op {
                pc: outer.join,
                fault: OpFault::RegionsOverlap {
                    other_join: self.join,
                },
            }),
            _ => Ok(()),
        }
    }
}
