//! Groups threads by their paths as the simulator would: for devices that give no masks, and for forming warps anew.

use std::collections::{HashMap, HashSet};

use crate::ir::{Kernel, Op, Pc};

/// The lanes of each step, given the sites that each lane ran.
pub fn group(kernel: &Kernel, paths: &[Vec<u32>]) -> Vec<Vec<usize>> {
    let mut routes = HashMap::new();
    // For each lane: how many sites it has run, and the instruction after the last.
    let mut lanes: Vec<(usize, Pc)> = vec![(0, 0); paths.len()];
    let mut groups = Vec::new();
    loop {
        let mut next = |(lane, &(done, pc)): (usize, &(usize, Pc))| {
            let site = *paths[lane].get(done)?;
            Some((
                *routes
                    .entry((pc, site))
                    .or_insert_with(|| route(kernel, pc, site)),
                site,
            ))
        };
        let wishes: Vec<_> = lanes.iter().enumerate().map(&mut next).collect();
        // The lowest program counter goes first, which is what makes lanes wait where regions end.
        let Some(first @ ((_, statement), _)) = wishes.iter().flatten().min().copied() else {
            return groups;
        };
        let group: Vec<usize> = (0..wishes.len())
            .filter(|&lane| wishes[lane] == Some(first))
            .collect();
        group
            .iter()
            .for_each(|&lane| lanes[lane] = (lanes[lane].0 + 1, statement + 1));
        groups.push(group);
    }
}

/// The furthest instruction on the way from `pc` to the next start of `site`, and that start.
fn route(kernel: &Kernel, pc: Pc, site: u32) -> (Pc, Pc) {
    let (mut pending, mut seen) = (vec![(pc, pc)], HashSet::new());
    while let Some((pc, furthest)) = pending
        .pop()
        .filter(|(pc, _)| (*pc as usize) < kernel.ops.len())
    {
        let next = match &kernel.ops[pc as usize] {
            _ if !seen.insert(pc) => Vec::new(),
            Op::Statement(found) if *found == site => return (furthest.max(pc), pc),
            Op::Statement(_) | Op::Exit { .. } => Vec::new(),
            Op::Jump { target, .. } | Op::Repeat { target, .. } => vec![*target],
            Op::Branch { target, .. } => vec![*target, pc + 1],
            Op::Switch { cases, default, .. } => cases
                .iter()
                .map(|(_, target)| *target)
                .chain([*default])
                .collect(),
            _ => vec![pc + 1],
        };
        pending.extend(next.into_iter().map(|next| (next, furthest.max(pc))));
    }
    // The driver evaluated two calls in the other order.
    let start = kernel
        .ops
        .iter()
        .position(|op| *op == Op::Statement(site))
        .unwrap_or(0) as Pc;
    (start, start)
}
