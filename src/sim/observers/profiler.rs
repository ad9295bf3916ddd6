//! Counts what each statement costs.

use std::collections::BTreeSet;

use crate::ir::Op;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::memory::layout::{Backing, Pointer};
use crate::sim::memory::view::MemoryView;
use crate::sim::state::warp::Warp;
use crate::trace::{Costs, Counters, Traffic, lanes};

pub struct Profiler<'a> {
    context: &'a LaunchContext,
    /// `None` for all.
    blocks: Option<&'a BTreeSet<u64>>,
    pub costs: Costs,
}

impl<'a> Profiler<'a> {
    pub fn new(context: &'a LaunchContext, blocks: Option<&'a BTreeSet<u64>>) -> Self {
        Profiler {
            context,
            blocks,
            costs: Costs {
                blocks: 0,
                sites: vec![Counters::default(); context.program().sites.len()],
            },
        }
    }

    fn counters(&mut self, at: &WarpEvent) -> Option<&mut Counters> {
        // What comes before the first statement is charged to it.
        let kernel = &*self.context.kernel;
        kernel.origins[at.pc as usize]
            .site
            .or_else(|| kernel.site_at(at.pc))
            .map(|site| &mut self.costs.sites[site as usize])
    }
}

impl Observer for Profiler<'_> {
    fn block_started(&mut self, block: u64, _: usize, _: &[Warp]) -> bool {
        let is_counted = self.blocks.is_none_or(|blocks| blocks.contains(&block));
        self.costs.blocks += u64::from(is_counted);
        is_counted
    }

    fn before(&mut self, at: WarpEvent) {
        let (Some(counters), threads) = (self.counters(&at), u64::from(at.mask.count_ones()))
        else {
            return;
        };
        if !at.op.is_mark() {
            counters.instructions += 1;
            counters.thread_instructions += threads;
        }
        let diverges = match at.op {
            Op::Statement(_) => {
                return (counters.executions, counters.threads) =
                    (counters.executions + 1, counters.threads + threads);
            }
            Op::Branch { test, .. } => {
                ![0, at.mask].contains(&(at.warp.registers.truths(*test) & at.mask))
            }
            Op::Switch {
                value,
                cases,
                default,
            } => {
                let target = |lane: usize| {
                    cases
                        .iter()
                        .find(|(case, _)| *case == at.warp.registers.get(*value, lane))
                        .map_or(*default, |(_, pc)| *pc)
                };
                let first = target(at.mask.trailing_zeros() as usize);
                lanes(at.mask).any(|lane| target(lane) != first)
            }
            _ => return,
        };
        counters.branches += 1;
        counters.divergent_branches += u64::from(diverges);
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], memory: &MemoryView) {
        let (Some(counters), Some((_, bytes))) = (self.counters(&at), at.op.access()) else {
            return;
        };
        let (global, shared) = match at.op {
            Op::Load(_) => (&mut counters.global_load, &mut counters.shared_load),
            Op::Store(_) => (&mut counters.global_store, &mut counters.shared_store),
            _ => return counters.atomics += 1,
        };
        let each = lanes(at.mask)
            .map(|lane| Pointer(pointers[lane]))
            .map(|pointer| (pointer, &memory.layout.allocations[pointer.allocation()]));
        // A pointer's bits keep buffers apart, and each starts on a whole sector.
        let in_global = each
            .clone()
            .filter(|(_, to)| matches!(to.backing, Backing::Buffer(_)) && !to.is_constant)
            .map(|(pointer, _)| pointer.0);
        let in_shared = each.filter_map(|(pointer, to)| {
            if let Backing::Shared(start) = to.backing {
                Some(start as u64 + pointer.offset() as u64)
            } else {
                None
            }
        });
        if in_global.clone().next().is_some() {
            *global += Traffic::global(in_global, bytes);
        }
        if in_shared.clone().next().is_some() {
            *shared += Traffic::shared(in_shared, bytes);
        }
    }
}
