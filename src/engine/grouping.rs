//! Groups threads by their paths as the simulator would: for devices that give no masks, and for forming warps anew.

use std::collections::{HashMap, HashSet};

use crate::ir::{Kernel, Op, Pc};

/// How far one lane has come along its path.
#[derive(Clone, Copy, Default)]
struct LaneProgress {
    sites_run: usize,
    /// The instruction after the start of the last of them.
    pc: Pc,
}

/// A lane's way to its next statement. The least goes first, which is what makes lanes wait where regions end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    /// The greatest program counter on the way. It is past the statement if the lane must go round a loop.
    furthest: Pc,
    /// Where the statement starts.
    statement: Pc,
    site: u32,
}

/// The lanes of each step, given the sites that each lane ran.
pub fn group(kernel: &Kernel, paths: &[Vec<u32>]) -> Vec<Vec<usize>> {
    let mut known_routes = HashMap::new();
    let mut lanes = vec![LaneProgress::default(); paths.len()];
    let mut groups = Vec::new();
    loop {
        let next_route = |(lane, path): (&LaneProgress, &Vec<u32>)| {
            let site = *path.get(lane.sites_run)?;
            let known = known_routes.entry((lane.pc, site));
            Some(*known.or_insert_with(|| route(kernel, lane.pc, site)))
        };
        let routes: Vec<Option<Route>> = lanes.iter().zip(paths).map(next_route).collect();
        let Some(&first) = routes.iter().flatten().min() else {
            return groups;
        };
        let group: Vec<usize> = (0..routes.len())
            .filter(|&lane| routes[lane] == Some(first))
            .collect();
        for &lane in &group {
            lanes[lane].sites_run += 1;
            lanes[lane].pc = first.statement + 1;
        }
        groups.push(group);
    }
}

/// Searches depth first for a way from `start` to `site` that passes no other statement.
fn route(kernel: &Kernel, start: Pc, site: u32) -> Route {
    // Each instruction to look at, with the greatest program counter on the way to it.
    let mut pending = vec![(start, start)];
    let mut seen = HashSet::new();
    while let Some((pc, furthest_before)) = pending.pop()
        && let Some(op) = kernel.ops.get(pc as usize)
    {
        let furthest = furthest_before.max(pc);
        if *op == Op::Statement(site) {
            return Route {
                furthest,
                statement: pc,
                site,
            };
        }
        if seen.insert(pc) {
            pending.extend(successors(op, pc).into_iter().map(|next| (next, furthest)));
        }
    }
    // There is no such way, because the driver evaluated two calls in the other order.
    let statement = kernel.ops.iter().position(|op| *op == Op::Statement(site));
    let statement = statement.unwrap_or(0) as Pc;
    Route {
        furthest: statement,
        statement,
        site,
    }
}

/// Where a lane at `pc` can go without starting a statement.
fn successors(op: &Op, pc: Pc) -> Vec<Pc> {
    match op {
        Op::Statement(_) | Op::Exit { .. } => Vec::new(),
        Op::Jump { target, .. } | Op::Repeat { target, .. } => vec![*target],
        Op::Branch { target, .. } => vec![*target, pc + 1],
        Op::Switch { cases, default, .. } => {
            let targets = cases.iter().map(|&(_, target)| target);
            targets.chain([*default]).collect()
        }
        _ => vec![pc + 1],
    }
}
