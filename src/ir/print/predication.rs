//! Finds the short `if`s that a compiler would predicate: it drops their branches, and guards each instruction.

use std::collections::HashMap;

use crate::ir::{BranchKind, Kernel, Op, Pc, Reg};

/// The most instructions in both arms of an `if` that is shown predicated.
const MAX_GUARDED: usize = 7;

/// An `if` or a `?:` that may split a warp.
struct DivergentIf {
    branch: Pc,
    test: Reg,
    /// The start of the second arm, which is the join if there is none.
    otherwise: Pc,
    join: Pc,
}

/// The guard of each instruction that predication changes. It is empty for a branch that is dropped.
pub fn guards(kernel: &Kernel, is_uniform: &[bool]) -> HashMap<Pc, String> {
    let mut guards = HashMap::new();
    for (join, _) in kernel.numbered_ops() {
        let Some(divergent) = DivergentIf::ending_at(kernel, join, is_uniform) else {
            continue;
        };
        let Some(arms) = divergent.short_arms(kernel) else {
            continue;
        };
        for pc in arms {
            guards.insert(pc, divergent.guard(pc));
        }
        guards.insert(divergent.branch, String::new());
        if let Some(jump) = divergent.jump_over_else() {
            guards.insert(jump, String::new());
        }
    }
    guards
}

impl DivergentIf {
    fn ending_at(kernel: &Kernel, join: Pc, is_uniform: &[bool]) -> Option<DivergentIf> {
        let Op::Join { start } = *kernel.op(join) else {
            return None;
        };
        let Op::Branch { test, target, kind } = *kernel.op(start) else {
            return None;
        };
        if kind == BranchKind::Loop || is_uniform[start as usize] {
            return None;
        }
        Some(DivergentIf {
            branch: start,
            test,
            otherwise: target,
            join,
        })
    }

    fn jump_over_else(&self) -> Option<Pc> {
        (self.otherwise != self.join).then(|| self.otherwise - 1)
    }

    /// The instructions of both arms, if they are few and each can be guarded.
    fn short_arms(&self, kernel: &Kernel) -> Option<Vec<Pc>> {
        let mut arms = Vec::new();
        for pc in self.branch + 1..self.join {
            let op = kernel.op(pc);
            if op.is_mark() || Some(pc) == self.jump_over_else() {
                continue;
            }
            if arms.len() == MAX_GUARDED || !can_be_guarded(op) {
                return None;
            }
            arms.push(pc);
        }
        Some(arms)
    }

    /// The test's register may be used again inside the arms, so the guard is named as a predicate of its own.
    fn guard(&self, pc: Pc) -> String {
        let negation = if pc < self.otherwise { "" } else { "!" };
        format!("@{negation}%p{}", self.test.index())
    }
}

/// Branches cannot, nor can what waits for other lanes or stands for a call.
fn can_be_guarded(op: &Op) -> bool {
    let waits = matches!(op, Op::Barrier(_) | Op::Collective(_));
    let is_call = matches!(op, Op::Print(_) | Op::Math { .. });
    op.targets().is_empty() && !waits && !is_call
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::lower_body;
    use crate::ir::uniform::uniform_branches;

    /// The guards in the order of their instructions.
    fn guards_of(body: &str) -> Vec<String> {
        let kernel = lower_body(body).kernel;
        let mut guards = Vec::from_iter(guards(&kernel, &uniform_branches(&kernel)));
        guards.sort();
        guards.into_iter().map(|(_, guard)| guard).collect()
    }

    #[test]
    fn the_arms_get_opposite_guards_and_both_branches_are_dropped() {
        let guards = guards_of("if (i < n) x[0] = 1; else x[1] = 2;");
        assert_eq!(guards, ["", "@%p3", "", "@!%p3"]);
    }

    #[test]
    fn arms_are_predicated_up_to_the_limit() {
        let stores = |count: usize| format!("if (i < n) {{ {} }}", "x[0] = 1;".repeat(count));
        assert_eq!(guards_of(&stores(MAX_GUARDED)).len(), 1 + MAX_GUARDED);
        assert!(guards_of(&stores(MAX_GUARDED + 1)).is_empty());
    }

    #[test]
    fn a_uniform_if_and_one_that_holds_a_barrier_keep_their_branches() {
        assert!(guards_of("if (n > 0) x[0] = 1;").is_empty());
        assert!(guards_of("if (i < n) barrier(CLK_LOCAL_MEM_FENCE);").is_empty());
    }
}
