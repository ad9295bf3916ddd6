//! Proves that a branch is uniform: all lanes that reach it together go the same way. PTX writes that as `.uni`.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::{BranchKind, Fixed, Kernel, Op, Pc, Reg};
use crate::lang::builtins::{Party, Query, WarpOp};

/// The registers that may differ between the lanes of a path.
type Varying = BTreeSet<Reg>;

#[derive(Clone, Copy, PartialEq)]
enum Among {
    Warp,
    Block,
}

/// In a longer kernel nothing is proved, since that would take more than a moment.
const LONGEST: usize = 20_000;

/// For each instruction, whether it is a branch that never splits a warp.
pub fn uniform_branches(kernel: &Kernel) -> Vec<bool> {
    let mut splits = vec![kernel.ops.len() > LONGEST; kernel.ops.len()];
    let mut at_loops = HashMap::new();
    while kernel.ops.len() <= LONGEST
        && pass(
            kernel,
            Among::Warp,
            &mut splits,
            &mut at_loops,
            &mut Vec::new(),
        )
    {}
    let is_branch = |op: &Op| {
        matches!(
            op,
            Op::Branch { .. } | Op::Switch { .. } | Op::Jump { .. } | Op::Repeat { .. }
        )
    };
    kernel
        .ops
        .iter()
        .zip(splits)
        .map(|(op, splits)| is_branch(op) && !splits)
        .collect()
}

/// Whether every thread of a block provably makes each warp call, and all at the same time.
pub fn warp_calls_are_block_wide(kernel: &Kernel) -> bool {
    let (mut splits, mut at_loops, mut parted) =
        (vec![false; kernel.ops.len()], HashMap::new(), Vec::new());
    let calls: Vec<Pc> = kernel
        .ops
        .iter()
        .zip(0..)
        .filter(|(op, _)| matches!(op, Op::Collective(_)))
        .map(|(_, pc)| pc)
        .collect();
    if calls.is_empty() || kernel.ops.len() > LONGEST {
        return calls.is_empty();
    }
    while pass(
        kernel,
        Among::Block,
        &mut splits,
        &mut at_loops,
        &mut parted,
    ) {}
    !calls
        .iter()
        .any(|call| parted.iter().any(|stretch| stretch.contains(call)))
}

/// Whether a loop's way back brought something new. `parted` gets the stretches that some threads may miss.
fn pass(
    kernel: &Kernel,
    among: Among,
    splits: &mut [bool],
    at_loops: &mut HashMap<Pc, Varying>,
    parted: &mut Vec<Range<Pc>>,
) -> bool {
    let ends: HashMap<Pc, Pc> = kernel
        .ops
        .iter()
        .zip(0..)
        .filter_map(|(op, pc)| {
            if let Op::Join { start } = op {
                Some((*start, pc))
            } else {
                None
            }
        })
        .collect();
    let private = kernel
        .fixed
        .iter()
        .filter(|(_, fixed)| matches!(fixed, Fixed::Private(_)));
    let mut varying: Varying = private.map(|(reg, _)| *reg).collect();
    let mut arriving: HashMap<Pc, Varying> = HashMap::new();
    // Lanes that parted at the first instruction of a pair are together again at the second.
    let mut apart: Vec<(Pc, Pc)> = Vec::new();
    let mut grew = false;
    for (op, pc) in kernel.ops.iter().zip(0..) {
        varying.extend(
            arriving
                .remove(&pc)
                .into_iter()
                .flatten()
                .chain(at_loops.get(&pc).into_iter().flatten().copied()),
        );
        let mut go =
            |target: Pc, varying: &Varying| arriving.entry(target).or_default().extend(varying);
        match op {
            &Op::Join { start } => {
                if let Some(from) = apart
                    .iter()
                    .filter(|(_, end)| *end == pc)
                    .map(|(from, _)| *from)
                    .min()
                {
                    varying.extend(
                        kernel.ops[start.min(from) as usize..pc as usize]
                            .iter()
                            .flat_map(Op::writes),
                    );
                    parted.push(start.min(from)..pc);
                }
                apart.retain(|(_, end)| *end > pc);
            }
            &Op::Branch { test, target, kind } => {
                splits[pc as usize] |= varying.contains(&test);
                let end = if kind == BranchKind::Loop {
                    target
                } else {
                    ends.get(&pc).copied().unwrap_or(target)
                };
                if splits[pc as usize]
                    || kind == BranchKind::Loop && leaves_others(kernel, &apart, target)
                {
                    apart.push((pc, end));
                }
                go(target, &varying);
            }
            Op::Switch {
                value,
                cases,
                default,
            } => {
                splits[pc as usize] |= varying.contains(value);
                for target in cases
                    .iter()
                    .map(|(_, target)| *target)
                    .chain([*default])
                    .chain(ends.get(&pc).copied())
                {
                    apart.extend(splits[pc as usize].then_some((pc, target)));
                    go(target, &varying);
                }
            }
            &Op::Jump { target, .. } => {
                apart.extend(leaves_others(kernel, &apart, target).then_some((pc, target)));
                go(target, &varying);
            }
            Op::Exit { .. } if !apart.is_empty() => {
                let loops = kernel.ops[pc as usize..].iter().filter_map(|op| {
                    if let Op::Repeat { target, .. } = op {
                        Some(*target)
                    } else {
                        None
                    }
                });
                parted.push(loops.fold(pc, Pc::min)..Pc::MAX);
            }
            Op::Repeat { target, .. } => {
                let known = at_loops.entry(*target).or_default();
                grew |= !varying.is_subset(known);
                known.extend(&varying);
            }
            _ => {
                let varies = differs_by_itself(op, among)
                    .unwrap_or_else(|| op.reads().iter().any(|reg| varying.contains(reg)));
                op.writes().into_iter().for_each(|reg| {
                    _ = if varies {
                        varying.insert(reg)
                    } else {
                        varying.remove(&reg)
                    }
                });
            }
        }
    }
    grew
}

/// Whether lanes that jump to the end of a region leave others behind inside it.
fn leaves_others(kernel: &Kernel, apart: &[(Pc, Pc)], target: Pc) -> bool {
    let start = if let Op::Join { start } = kernel.ops[target as usize] {
        start
    } else {
        0
    };
    apart.iter().any(|&(from, _)| from >= start)
}

/// `None` where the result differs between lanes only if the operands do.
fn differs_by_itself(op: &Op, among: Among) -> Option<bool> {
    match op {
        Op::Query {
            query: Query::WarpIndex | Query::LanesInWarp,
            ..
        }
        | Op::Collective(_)
            if among == Among::Block =>
        {
            Some(true)
        }
        Op::Load(access) if access.volatile && among == Among::Block => Some(true),
        Op::Query {
            query: Query::ThreadIndex | Query::GlobalIndex | Query::Lane,
            ..
        }
        | Op::Atomic(_) => Some(true),
        Op::Barrier(_) => Some(false),
        Op::Collective(call) => match call.op {
            WarpOp::Ballot | WarpOp::Reduce(_) => {
                Some(call.party == Party::Masked && call.mask.is_some_and(|mask| !mask.is_fixed()))
            }
            _ => Some(true),
        },
        _ => None,
    }
}
