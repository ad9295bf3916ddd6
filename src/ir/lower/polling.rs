//! Finds the loops that may be waiting for another thread.

use std::collections::BTreeSet;

use crate::ir::{Op, Reg};

/// Longer loops are not looked at, which keeps nested ones from costing quadratic time.
const MAX_BODY: usize = 4000;

/// If a branch in `body` depends on a read that another thread could change, marks such reads and gives the
/// registers that decide what the loop does. A counter that nothing depends on is not among them.
pub fn mark_polls(body: &mut [Op]) -> Option<Box<[Reg]>> {
    if body.len() > MAX_BODY {
        return None;
    }
    let is_branch = |op: &Op| matches!(op, Op::Branch { .. } | Op::Switch { .. });
    let (steering, feeds_branch) = slice(body, is_branch);
    // A plain read counts too where the loop carries nothing over, since it then cannot end by itself.
    let is_inert = !body.iter().any(|op| {
        matches!(op, Op::Store(_)) || op.writes().iter().any(|reg| steering.contains(reg))
    });
    let mut polls = false;
    for (op, _) in body
        .iter_mut()
        .zip(feeds_branch)
        .filter(|(_, feeds)| *feeds)
    {
        match op {
            Op::Load(access) if access.volatile || is_inert => access.polled = true,
            Op::Atomic(atomic) => atomic.polled = true,
            _ => continue,
        }
        polls = true;
    }
    polls.then(|| {
        slice(body, |op| {
            is_branch(op) || matches!(op, Op::Store(_) | Op::Atomic(_))
        })
        .0
        .into_iter()
        .collect()
    })
}

/// The registers that the `roots` depend on as an iteration starts, and which instructions feed them.
fn slice(body: &[Op], roots: impl Fn(&Op) -> bool) -> (BTreeSet<Reg>, Vec<bool>) {
    // A write that some lanes may skip does not replace the earlier value.
    let mut skippable = vec![false; body.len()];
    let mut open = 0;
    for (op, skippable) in body.iter().zip(&mut skippable) {
        *skippable = open > 0;
        open += match op {
            Op::Branch {
                kind: crate::ir::BranchKind::If | crate::ir::BranchKind::Operand,
                ..
            }
            | Op::Switch { .. }
            | Op::Repeat { .. } => 1,
            _ => 0,
        };
    }
    let mut feeds = vec![false; body.len()];
    let mut at_start = BTreeSet::new();
    loop {
        let mut needed = at_start.clone();
        let mut this_statement = Vec::new();
        for (index, op) in body.iter().enumerate().rev() {
            if op.is_mark() {
                this_statement.clear();
            }
            let written: Vec<Reg> = op
                .writes()
                .into_iter()
                .filter(|reg| needed.contains(reg))
                .collect();
            feeds[index] |= !written.is_empty();
            for reg in written.iter().filter(|reg| {
                !skippable[index] || this_statement.contains(*reg) && !at_start.contains(*reg)
            }) {
                needed.remove(reg);
            }
            if !written.is_empty() || roots(op) {
                let read = op.reads().into_iter().filter(|reg| !reg.is_fixed());
                this_statement.extend(read.filter(|reg| needed.insert(*reg)));
            }
        }
        if needed.is_subset(&at_start) {
            return (at_start, feeds);
        }
        at_start.extend(needed);
    }
}
