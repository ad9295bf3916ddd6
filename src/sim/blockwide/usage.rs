//! Works out how a launch uses each allocation, and so how little of it needs to be watched for races.

use crate::ir::optimize::FlowGraph;
use crate::ir::{Fixed, Op};
use crate::lang::builtins::{FenceScope, LOCAL_FENCE};
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::sim::memory::allocation::AllocationSet;
use crate::sim::memory::layout::MemoryLayout;
use crate::sim::memory::pointer::AllocationId;
use crate::sim::memory::points_to;

/// A load, store or atomic of the program.
pub struct AccessSite {
    /// Its number among the graph's instructions.
    pub instruction: usize,
    pub kind: SiteKind,
    /// It stores one scalar, and in a block either runs only once or always stores the same constant.
    pub is_steady: bool,
    /// The sizes of its scalars.
    pub smallest_part: u8,
    pub largest_part: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SiteKind {
    Load,
    Store,
    Atomic(Reduction),
}

/// Atomics of one reduction give the same result in any order, but for the rounding of floats.
#[derive(Clone, Copy, PartialEq)]
pub struct Reduction {
    /// What combines two partial results.
    pub op: BinaryOp,
    pub scalar: Scalar,
    pub scope: FenceScope,
}

impl SiteKind {
    pub fn atomic(op: BinaryOp, scalar: Scalar, scope: FenceScope) -> SiteKind {
        let op = if op == BinaryOp::Subtract {
            BinaryOp::Add
        } else {
            op
        };
        SiteKind::Atomic(Reduction { op, scalar, scope })
    }
}

/// What is known of a kernel's accesses before any launch.
pub struct Sites {
    sites: Vec<AccessSite>,
    /// The places among the kernel's fixed registers of those that may be pointers.
    roots: Vec<usize>,
    /// By site: which of the `roots` its pointer may come from.
    origins: Vec<AllocationSet>,
    /// By site. Accesses to shared memory in different phases always have a barrier between them.
    phases: Vec<usize>,
}

/// How one launch uses its allocations.
pub struct Usage {
    /// By allocation. `None` if no access can reach it.
    pub allocations: Vec<Option<AllocationUsage>>,
    /// By site: the allocations that another access of its phase may use in a way that races with it.
    pub contested: Vec<AllocationSet>,
}

#[derive(Clone, Copy)]
pub struct AllocationUsage {
    pub is_loaded: bool,
    pub is_stored: bool,
    /// The first of its atomics.
    pub reduction: Option<Reduction>,
    pub has_mixed_atomics: bool,
    /// Only one steady store writes it. If threads race there, then what they leave shows whether they agreed.
    pub may_repeat_stores: bool,
    pub smallest_part: u8,
    pub largest_part: u8,
}

impl AllocationUsage {
    pub fn is_written(self) -> bool {
        self.is_stored || self.reduction.is_some()
    }
}

impl Sites {
    pub fn new(graph: &FlowGraph, sites: Vec<AccessSite>) -> Sites {
        let fixed = graph.fixed.iter().enumerate();
        let roots: Vec<usize> = fixed
            .filter(|(_, (reg, value))| reg.is_wide() && !matches!(value, Fixed::Bits(_)))
            .map(|(place, _)| place)
            .collect();
        let numbered_roots = roots.iter().map(|&place| graph.fixed[place].0).zip(0..);
        let ops: Vec<&Op> = graph.instructions().map(|each| &each.op).collect();
        let origins = points_to::analyse(&ops, &Vec::from_iter(numbered_roots));
        let phases = phases(graph);
        Sites {
            origins: sites.iter().map(|site| origins[site.instruction]).collect(),
            phases: sites.iter().map(|site| phases[site.instruction]).collect(),
            roots,
            sites,
        }
    }

    pub fn usage(&self, layout: &MemoryLayout) -> Usage {
        let reaches = self.reaches(layout);
        let allocations = (0..layout.allocations.len()).map(|id| self.usage_of(id, &reaches));

        // For each phase, what it loads, stores and updates.
        let phase_count = self.phases.iter().max().map_or(0, |last| last + 1);
        let mut used = vec![[AllocationSet::default(); 3]; phase_count];
        for ((site, &phase), &reach) in self.sites.iter().zip(&self.phases).zip(&reaches) {
            let [loaded, stored, updated] = &mut used[phase];
            let set = match site.kind {
                SiteKind::Load => loaded,
                SiteKind::Store => stored,
                SiteKind::Atomic(_) => updated,
            };
            *set = set.union(reach);
        }
        let contested = self.sites.iter().zip(&self.phases).map(|(site, &phase)| {
            let [loaded, stored, updated] = used[phase];
            match site.kind {
                SiteKind::Load => stored.union(updated),
                SiteKind::Store => AllocationSet::ALL,
                SiteKind::Atomic(_) => stored.union(loaded),
            }
        });
        Usage {
            allocations: allocations.collect(),
            contested: contested.collect(),
        }
    }

    /// By site: the allocations that it may reach.
    fn reaches(&self, layout: &MemoryLayout) -> Vec<AllocationSet> {
        let target = |&place: &usize| {
            let (_, bits) = layout.fixed[place];
            layout.placements.resolve(bits).allocation()
        };
        let targets: Vec<AllocationId> = self.roots.iter().map(target).collect();
        let reach = |&origin: &AllocationSet| {
            if origin == AllocationSet::ALL {
                return origin;
            }
            let mut reach = AllocationSet::default();
            for (root, &target) in targets.iter().enumerate() {
                if origin.contains(root) && target < layout.allocations.len() {
                    reach = reach.union(AllocationSet::of(target));
                }
            }
            reach
        };
        self.origins.iter().map(reach).collect()
    }

    fn usage_of(&self, id: AllocationId, reaches: &[AllocationSet]) -> Option<AllocationUsage> {
        let mut found = None;
        for (site, reach) in self.sites.iter().zip(reaches) {
            if !reach.contains(id) {
                continue;
            }
            let usage = found.get_or_insert(AllocationUsage {
                is_loaded: false,
                is_stored: false,
                reduction: None,
                has_mixed_atomics: false,
                may_repeat_stores: false,
                smallest_part: site.smallest_part,
                largest_part: site.largest_part,
            });
            usage.smallest_part = usage.smallest_part.min(site.smallest_part);
            usage.largest_part = usage.largest_part.max(site.largest_part);
            if site.kind != SiteKind::Load {
                usage.may_repeat_stores = site.is_steady && !usage.is_written();
            }
            match site.kind {
                SiteKind::Load => usage.is_loaded = true,
                SiteKind::Store => usage.is_stored = true,
                SiteKind::Atomic(reduction) => {
                    usage.has_mixed_atomics |=
                        *usage.reduction.get_or_insert(reduction) != reduction;
                }
            }
        }
        found
    }
}

/// Gives each instruction a number, which it shares with all that it is linked to by code with no barrier.
fn phases(graph: &FlowGraph) -> Vec<usize> {
    let fences_shared_memory = |op: &Op| match op {
        Op::Barrier(barrier) => {
            let flags = graph.constant(barrier.flags).unwrap_or(0);
            flags & u64::from(LOCAL_FENCE) != 0
        }
        _ => false,
    };
    // A stretch runs from the start of a block, or from a barrier, to the next of either. Block n starts stretch n.
    let mut neighbours = vec![Vec::new(); graph.blocks.len()];
    let mut stretches = Vec::new();
    for (id, block) in graph.blocks.iter().enumerate() {
        let mut stretch = id;
        for instruction in &block.instructions {
            if fences_shared_memory(&instruction.op) {
                stretch = neighbours.len();
                neighbours.push(Vec::new());
            }
            stretches.push(stretch);
        }
        for successor in graph.successors(id) {
            neighbours[stretch].push(successor);
            neighbours[successor].push(stretch);
        }
    }

    let mut phase_of = vec![None; neighbours.len()];
    for first in 0..neighbours.len() {
        let mut pending = vec![first];
        while let Some(stretch) = pending.pop() {
            if phase_of[stretch].is_none() {
                phase_of[stretch] = Some(first);
                pending.extend(&neighbours[stretch]);
            }
        }
    }
    stretches
        .into_iter()
        .filter_map(|stretch| phase_of[stretch])
        .collect()
}
