//! Gathers conflicts into causes, and explains each.

use std::collections::BTreeSet;

use super::{Apart, Conflict, effects, is_block_atomic};
use crate::check::in_dialect;
use crate::ir::{JumpKind, Op, Pc};
use crate::sim::{Backing, LaunchContext};
use crate::source::line_list;
use crate::trace::{Finding, Kind};

/// Conflicts that share a line have one cause: one missing barrier exposes every read that follows a write.
pub fn findings(
    context: &LaunchContext,
    conflicts: Vec<Conflict>,
    after_divergence: bool,
) -> Vec<Finding> {
    let mut causes: Vec<(BTreeSet<u32>, Vec<Conflict>)> = Vec::new();
    for conflict in conflicts {
        let mut cause = (
            BTreeSet::from([conflict.first.pc, conflict.second.pc].map(|pc| context.line(pc))),
            vec![conflict],
        );
        while let Some(related) = causes
            .iter()
            .position(|(lines, _)| !lines.is_disjoint(&cause.0))
        {
            let (lines, conflicts) = causes.remove(related);
            cause.0.extend(lines);
            cause.1.splice(..0, conflicts);
        }
        causes.push(cause);
    }
    causes.sort_by_key(|(lines, _)| lines.first().copied());
    let finding = |(lines, conflicts): (BTreeSet<u32>, Vec<Conflict>)| {
        let worst = *conflicts
            .iter()
            .rev()
            .max_by_key(|conflict| (!conflict.same_value, conflict.apart))?;
        let mut finding = explain(context, worst, &conflicts);
        let others: Vec<u32> = lines
            .iter()
            .copied()
            .filter(|line| !finding.lines.contains(line))
            .collect();
        finding.notes.extend(
            (!others.is_empty()).then(|| format!("it also involves {}", line_list(&others))),
        );
        if after_divergence {
            finding.fix = "this may follow from the divergent barrier: mend that first".into();
        }
        let racing = conflicts
            .iter()
            .flat_map(|conflict| [conflict.first.pc, conflict.second.pc]);
        Some(Finding {
            affected: effects::buffers_affected(context, racing),
            lines: lines.into_iter().collect(),
            ..finding
        })
    };
    causes.into_iter().filter_map(finding).collect()
}

fn explain(context: &LaunchContext, conflict: Conflict, all: &[Conflict]) -> Finding {
    let Conflict {
        first,
        second,
        pointer,
        ..
    } = conflict;
    let allocation = &context.layout.allocations[pointer.allocation()];
    let (cell, one, another) = (
        allocation.name_at(pointer.offset()),
        context.thread(first),
        context.thread_within(second, first),
    );
    let (message, why, fix) = if conflict.same_value {
        let message =
            format!("{one} and {another} write the same value to `{cell}`, in no fixed order");
        (
            message,
            "nothing reads it meanwhile, so it does no harm while the values agree".into(),
            "let one thread write it, or use an atomic".into(),
        )
    } else {
        let message = format!(
            "{one} {} `{cell}` and {another} {} it, in no fixed order",
            context.verb(first.pc),
            context.verb(second.pc)
        );
        let is_shared = matches!(allocation.backing, Backing::Shared(_));
        (
            message,
            why(context, conflict, is_shared),
            fix(context, conflict, all, is_shared),
        )
    };
    let label = |finding: Finding, pc: Pc, thread: &str| {
        context.label(finding, pc, format!("{thread} {}", context.verb(pc)))
    };
    let finding = context.finding(Kind::Race, second, message, fix).note(why);
    let finding = label(
        label(finding, first.pc, &context.thread_within(first, second)),
        second.pc,
        &another,
    );
    if conflict.same_value {
        finding.warning()
    } else {
        finding
    }
}

fn is_too_narrow(context: &LaunchContext, conflict: Conflict) -> bool {
    let ops = [conflict.first.pc, conflict.second.pc].map(|pc| &context.kernel.ops[pc as usize]);
    ops.iter().all(|op| matches!(op, Op::Atomic(_))) && ops.into_iter().any(is_block_atomic)
}

fn why(context: &LaunchContext, conflict: Conflict, is_shared: bool) -> String {
    let is_volatile = |pc: Pc| matches!(&context.kernel.ops[pc as usize], Op::Load(access) | Op::Store(access) if access.volatile);
    let reason = match (conflict.barrier, conflict.apart) {
        (Some(pc), _) => format!(
            "the barrier on line {} lies between them, but its flags do not fence {} memory",
            context.line(pc),
            if is_shared { "local" } else { "global" }
        ),
        _ if is_too_narrow(context, conflict) => {
            "they are in different blocks, and an atomic that ends in `_block` is atomic only within its own".into()
        }
        (_, Apart::Blocks) => {
            "they are in different blocks, which run in any order: a barrier holds only its own block".into()
        }
        (_, Apart::Warps) => format!(
            "they are in warps {} and {}, and no barrier lies between the two accesses",
            conflict.first.warp, conflict.second.warp
        ),
        (_, Apart::Lanes) => "they share a warp, but nothing promises that its lanes run in lockstep".into(),
    };
    if is_volatile(conflict.first.pc) || is_volatile(conflict.second.pc) {
        reason + "; `volatile` orders nothing"
    } else {
        reason
    }
}

fn fix(context: &LaunchContext, conflict: Conflict, all: &[Conflict], is_shared: bool) -> String {
    let (ops, (first, second)) = (
        &context.kernel.ops,
        (
            context.line(conflict.first.pc),
            context.line(conflict.second.pc),
        ),
    );
    let flag = if is_shared {
        "CLK_LOCAL_MEM_FENCE"
    } else {
        "CLK_GLOBAL_MEM_FENCE"
    };
    let has_one_writer = !all
        .iter()
        .any(|each| each.first.pc == each.second.pc && !each.same_value);
    let polls = |op: &Op| {
        matches!(op, Op::Atomic(atomic) if atomic.polled)
            || matches!(op, Op::Load(access) if access.polled)
            || matches!(op, Op::Fence(..))
    };
    let barrier = match conflict.apart {
        Apart::Lanes => in_dialect(context, "sub_group_barrier(FLAG)", "__syncwarp()"),
        _ => in_dialect(context, "barrier(FLAG)", "__syncthreads()"),
    };
    let barrier = barrier.replace("FLAG", flag);
    match conflict {
        Conflict { barrier: Some(_), .. } => format!("add `{flag}` to that barrier's flags"),
        _ if is_too_narrow(context, conflict) => "drop the `_block`".into(),
        _ if ops.iter().any(polls) && !(is_shared && ops.iter().any(|op| matches!(op, Op::Barrier(_)))) => format!(
            "a lock or a flag must be atomic, with `{}` before it is released and after it is taken",
            in_dialect(context, "mem_fence(FLAG)", "__threadfence()").replace("FLAG", flag)
        ),
        _ if first == second && !has_one_writer => format!(
            "give each thread a place of its own, or combine the values with an atomic such as `{}`",
            in_dialect(context, "atomic_add", "atomicAdd")
        ),
        Conflict { apart: Apart::Blocks, .. } => {
            "write to a second buffer, or split the kernel into two launches: the end of a launch orders all blocks"
                .into()
        }
        _ if first == second => format!("keep each lap's reads and writes apart with `{barrier}`, outside any branch"),
        _ => {
            let (early, late) = (conflict.first.pc.min(conflict.second.pc), conflict.first.pc.max(conflict.second.pc));
            let (between, lines) = (&ops[early as usize..late as usize], (first.min(second), first.max(second)));
            let loops =
                ops[late as usize..].iter().any(|op| matches!(*op, Op::Repeat { target, .. } if target <= early));
            if between.iter().any(|op| matches!(*op, Op::Jump { target, kind: JumpKind::OverElse } if target > late)) {
                format!(
                    "lines {} and {} are two sides of one `if`: make them two `if`s, with `{barrier}` between",
                    lines.0, lines.1
                )
            } else if loops && between.iter().any(|op| matches!(op, Op::Barrier(_))) {
                format!("put another `{barrier}` after line {}, before the loop goes round", lines.1)
            } else {
                let is_inside = between.iter().any(|op| {
                    matches!(*op, Op::Join { start } if start <= early)
                        || matches!(*op, Op::Branch { target, .. } if target > late)
                });
                format!(
                    "put `{barrier}` between line {} and line {}{}{}",
                    lines.0,
                    lines.1,
                    if is_inside { ", where every thread comes to it" } else { "" },
                    if loops { ", and before the loop goes round" } else { "" }
                )
            }
        }
    }
}
