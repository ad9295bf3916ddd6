//! Finds the loops that may be polling: waiting for another thread to change memory.
//!
//! The simulator lets other threads run when such a loop spins, and reports it if none can.

use std::collections::BTreeSet;

use crate::ir::{BranchKind, Op, Reg};

/// Longer loops are not looked at, which keeps nested ones from costing quadratic time.
const MAX_BODY_OPS: usize = 4000;

/// If a branch in a loop's `body` depends on a read that another thread could change, marks such reads as polled.
///
/// It then gives the registers that decide what the loop does. A counter that nothing depends on is not among them.
pub fn mark_polls(body: &mut [Op]) -> Option<Box<[Reg]>> {
    if body.len() > MAX_BODY_OPS {
        return None;
    }
    let of_branches = BackwardSlice::of(body, is_conditional_branch);
    // A loop that changes nothing which its branches read cannot end by itself, so even a plain load is a poll.
    let makes_progress = |op: &Op| {
        let writes_input = |reg: &Reg| of_branches.inputs.contains(reg);
        matches!(op, Op::Store(_)) || op.writes().iter().any(writes_input)
    };
    let is_stuck = !body.iter().any(makes_progress);

    let mut polls = false;
    for &index in &of_branches.ops {
        match &mut body[index] {
            Op::Load(access) if access.volatile || is_stuck => access.polled = true,
            Op::Atomic(atomic) => atomic.polled = true,
            _ => continue,
        }
        polls = true;
    }
    if !polls {
        return None;
    }
    let has_effect =
        |op: &Op| is_conditional_branch(op) || matches!(op, Op::Store(_) | Op::Atomic(_));
    let of_effects = BackwardSlice::of(body, has_effect);
    Some(of_effects.inputs.into_iter().collect())
}

fn is_conditional_branch(op: &Op) -> bool {
    matches!(op, Op::Branch { .. } | Op::Switch { .. })
}

/// Whether some lanes may skip ops that follow this one in the same iteration.
fn may_skip_ahead(op: &Op) -> bool {
    match op {
        Op::Branch { kind, .. } => *kind != BranchKind::Loop,
        Op::Switch { .. } | Op::Repeat { .. } => true,
        _ => false,
    }
}

/// Everything in a loop that some chosen ops, the roots, depend on.
#[derive(Default)]
struct BackwardSlice {
    /// The registers whose values at the start of an iteration matter.
    inputs: BTreeSet<Reg>,
    /// The indices of the ops whose results matter.
    ops: BTreeSet<usize>,
}

impl BackwardSlice {
    fn of(body: &[Op], is_root: impl Fn(&Op) -> bool) -> BackwardSlice {
        let mut slice = BackwardSlice::default();
        // One iteration's inputs are written by the iteration before, so go round until there are no more.
        loop {
            let live = slice.walk_back(body, &is_root);
            if live.is_subset(&slice.inputs) {
                return slice;
            }
            slice.inputs.extend(live);
        }
    }

    /// Walks one iteration from its end, and gives the registers that are live at its start.
    fn walk_back(&mut self, body: &[Op], is_root: impl Fn(&Op) -> bool) -> BTreeSet<Reg> {
        let first_skip = body.iter().position(may_skip_ahead).unwrap_or(body.len());
        let mut live = self.inputs.clone();
        // The registers that became live within the present statement.
        let mut temporaries = Vec::new();
        for (index, op) in body.iter().enumerate().rev() {
            if op.is_mark() {
                temporaries.clear();
            }
            let mut live_results = op.writes();
            live_results.retain(|reg| live.contains(reg));
            if !live_results.is_empty() {
                self.ops.insert(index);
            } else if !is_root(op) {
                continue;
            }
            // A write that some lanes may skip does not replace the earlier value, unless only its own statement
            // reads the result.
            for reg in &live_results {
                let is_temporary = temporaries.contains(reg) && !self.inputs.contains(reg);
                if index <= first_skip || is_temporary {
                    live.remove(reg);
                }
            }
            for reg in op.reads() {
                if !reg.is_fixed() && live.insert(reg) {
                    temporaries.push(reg);
                }
            }
        }
        live
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::Op;
    use crate::ir::testing::lower_body;

    /// The variables that decide what the loop does, or `None` if it does not poll.
    fn deciding_variables(body: &str) -> Option<Vec<String>> {
        let lowered = lower_body(body);
        let repeat = lowered.find(|op| matches!(op, Op::Repeat { .. }));
        let Op::Repeat { deciding, .. } = lowered.kernel.op(repeat) else {
            unreachable!()
        };
        let assignments = || lowered.kernel.origins.iter().filter_map(|at| at.assigns);
        let name = |reg| {
            let (id, _) = assignments()
                .rfind(|(_, assigned)| assigned == reg)
                .unwrap();
            lowered.typed.program.variables[id].name.to_string()
        };
        Some(deciding.as_ref()?.iter().map(name).collect())
    }

    fn polls(body: &str) -> bool {
        deciding_variables(body).is_some()
    }

    #[test]
    fn a_loop_polls_if_its_test_reads_a_volatile_or_an_atomic() {
        assert!(polls("while (*flag == 0) x[0]++;"));
        assert!(polls("while (atomic_cmpxchg(x, 0, 1) != 0) {}"));
        assert!(!polls("for (int k = 0; k < n; k++) x[k] = *flag;"));
    }

    #[test]
    fn a_plain_load_is_a_poll_only_if_the_loop_cannot_end_by_itself() {
        assert!(polls("while (x[0] == 0) {}"));
        assert!(!polls("while (x[i] == 0) i++;"));
        assert!(!polls("while (x[0] < n) x[0]++;"));
    }

    #[test]
    fn a_value_that_reaches_the_test_in_the_next_iteration_is_polled() {
        let lowered = lower_body("int seen = 0; while (!seen) { x[0] = x[1]; seen = *flag; }");
        let mut polled = Vec::new();
        for op in &lowered.kernel.ops {
            if let Op::Load(access) = op {
                polled.push(access.polled);
            }
        }
        assert_eq!(polled, [false, true]);
    }

    #[test]
    fn a_counter_decides_only_if_something_depends_on_it() {
        let counting = "int tries = 0; while (*flag == 0) tries++;";
        assert_eq!(deciding_variables(counting).unwrap(), [""; 0]);
        let giving_up = "int tries = 0; while (*flag == 0) if (++tries > n) break;";
        assert_eq!(deciding_variables(giving_up).unwrap(), ["tries"]);
    }
}
