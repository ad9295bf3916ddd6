//! Counts what each statement costs.

use std::collections::BTreeSet;

use crate::ir::{Op, Pc};
use crate::lang::types::Space;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::interpreter::switch_target;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::memory::allocation::Backing;
use crate::sim::memory::pointer::Pointer;
use crate::sim::memory::view::MemoryView;
use crate::sim::state::path::lowest_lane;
use crate::sim::state::warp::Warp;
use crate::trace::{Costs, Counters, Mask, Traffic, lanes};

/// `regroup` declines a launch of more threads than this.
const MAX_REGROUPED_THREADS: u64 = 1 << 25;

pub struct Profiler<'a> {
    context: &'a LaunchContext,
    /// The blocks to count, or `None` for all.
    blocks: Option<&'a BTreeSet<u64>>,
    /// For each allocation, how its accesses are priced.
    prices: Vec<Price>,
    pub costs: Costs,
}

/// The kinds of memory whose accesses have a cost of their own.
#[derive(Clone, Copy, PartialEq)]
enum Price {
    Global,
    /// From this address in the block's shared memory.
    Shared(u64),
    ConstantVariable,
    /// A buffer that an OpenCL kernel takes as `constant`.
    ConstantBuffer,
    /// Private memory and text.
    Free,
}

impl<'a> Profiler<'a> {
    pub fn new(context: &'a LaunchContext, blocks: Option<&'a BTreeSet<u64>>) -> Self {
        let site_count = context.program().sites.len();
        Profiler {
            context,
            blocks,
            prices: prices(context),
            costs: Costs {
                can_regroup: can_regroup(context),
                blocks: 0,
                sites: vec![Counters::default(); site_count],
            },
        }
    }

    /// The counters of the statement that an instruction belongs to.
    fn counters(&mut self, pc: Pc) -> Option<&mut Counters> {
        let kernel = &*self.context.kernel;
        let own_site = kernel.origins[pc as usize].site;
        // What comes before the first statement is charged to it.
        let site = own_site.or_else(|| kernel.site_at(pc))?;
        Some(&mut self.costs.sites[site as usize])
    }

    /// `warps` executions of the op or mark at `pc`, by `threads` lanes in all. `divergent` of them split their warp.
    pub fn count_executions(&mut self, pc: Pc, warps: u64, threads: u64, divergent: u64) {
        let op = self.context.kernel.op(pc);
        let Some(counters) = self.counters(pc) else {
            return;
        };
        if !op.is_mark() {
            counters.instructions += warps;
            counters.thread_instructions += threads;
        }
        match op {
            Op::Statement(_) => {
                counters.executions += warps;
                counters.threads += threads;
            }
            Op::Branch { .. } | Op::Switch { .. } => {
                counters.branches += warps;
                counters.divergent_branches += divergent;
            }
            _ => {}
        }
    }

    /// Adds what another profiler of the same launch has counted.
    pub fn merge(&mut self, other: &Profiler) {
        self.costs.blocks += other.costs.blocks;
        for (own, &others) in self.costs.sites.iter_mut().zip(&other.costs.sites) {
            *own += others;
        }
    }

    /// Whether [`Profiler::count_access`] would count anything for an access at `pc` to this allocation.
    #[inline]
    pub fn counts_access(&self, pc: Pc, allocation: usize) -> bool {
        self.prices[allocation] != Price::Free
            || matches!(self.context.kernel.op(pc), Op::Atomic(_))
    }

    /// Whether what it adds depends on where its lanes go. An atomic outside global memory is only counted.
    pub fn prices_addresses(&self, pc: Pc, allocation: usize) -> bool {
        !matches!(self.prices[allocation], Price::Shared(_) | Price::Free)
            || !matches!(self.context.kernel.op(pc), Op::Atomic(_))
    }

    /// A warp's access at `pc`, made `times` times. There is a pointer for every lane, active or not.
    pub fn count_access(&mut self, pc: Pc, mask: Mask, pointers: &[u64], times: u64) {
        let op = self.context.kernel.op(pc);
        let Some((_, bytes)) = op.access() else {
            return;
        };
        let mut global: Mask = 0;
        let mut shared: Mask = 0;
        let mut constant: Mask = 0;
        let mut constant_buffer: Mask = 0;
        // A pointer's own bits serve as a global address: they keep buffers apart, and start each on a whole sector.
        let mut addresses = [0; Mask::BITS as usize];
        for lane in lanes(mask) {
            let pointer = Pointer(pointers[lane]);
            addresses[lane] = pointer.0;
            match self.prices[pointer.allocation()] {
                Price::Global => global |= 1 << lane,
                Price::Shared(start) => {
                    shared |= 1 << lane;
                    addresses[lane] = start + pointer.offset() as u64;
                }
                Price::ConstantVariable => constant |= 1 << lane,
                Price::ConstantBuffer => constant_buffer |= 1 << lane,
                Price::Free => {}
            }
        }
        constant |= constant_buffer;
        let of = |mask: Mask| lanes(mask).map(|lane| addresses[lane]);

        let Some(counters) = self.counters(pc) else {
            return;
        };
        let (global_traffic, shared_traffic) = match op {
            Op::Load(_) => (&mut counters.global_load, Some(&mut counters.shared_load)),
            Op::Store(_) => (&mut counters.global_store, Some(&mut counters.shared_store)),
            _ => {
                counters.atomics += times;
                (&mut counters.global_atomic, None)
            }
        };
        if global != 0 {
            *global_traffic += Traffic::global(of(global), bytes) * times;
        }
        if shared != 0
            && let Some(traffic) = shared_traffic
        {
            *traffic += Traffic::shared(shared, of(shared), bytes) * times;
        }
        if constant != 0 {
            counters.constant_load += Traffic::constant(of(constant)) * times;
        }
        if constant_buffer != 0 {
            counters.constant_buffer_sectors +=
                Traffic::global(of(constant_buffer), bytes).cost * times;
        }
    }
}

impl Observer for Profiler<'_> {
    fn block_started(&mut self, block: u64, _: usize, _: &[Warp]) -> bool {
        let is_counted = self.blocks.is_none_or(|blocks| blocks.contains(&block));
        self.costs.blocks += u64::from(is_counted);
        is_counted
    }

    fn before(&mut self, at: WarpEvent) {
        let threads = at.mask.count_ones().into();
        self.count_executions(at.pc, 1, threads, diverges(&at).into());
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        self.count_access(at.pc, at.mask, pointers, 1);
    }
}

fn prices(context: &LaunchContext) -> Vec<Price> {
    let mut prices = Vec::new();
    for allocation in &context.layout.allocations {
        prices.push(match allocation.backing {
            Backing::Buffer(_) if allocation.is_constant => Price::ConstantVariable,
            Backing::Buffer(_) => Price::Global,
            Backing::Shared(start) => Price::Shared(start as u64),
            Backing::Private(_) | Backing::Text(_) => Price::Free,
        });
    }
    let launch = &context.launch;
    for (index, argument) in launch.arguments.iter().enumerate() {
        let pointee = launch.parameter(index).ty.pointee();
        if pointee.is_some_and(|(_, qualifiers)| qualifiers.space == Space::Constant) {
            for (_, buffer, _) in argument.targets() {
                prices[buffer] = Price::ConstantBuffer;
            }
        }
    }
    prices
}

fn can_regroup(context: &LaunchContext) -> bool {
    let cooperates = |op: &Op| match op {
        Op::Barrier(_) | Op::Collective(_) => true,
        Op::Query { query, .. } => query.concerns_warps(),
        _ => false,
    };
    context.shape().threads() <= MAX_REGROUPED_THREADS
        && context.launch.shared_bytes() == 0
        && !context.kernel.ops.iter().any(cooperates)
}

/// Whether the lanes are about to go different ways.
#[inline]
fn diverges(at: &WarpEvent) -> bool {
    let registers = &at.warp.registers;
    match at.op {
        Op::Branch { test, .. } => {
            let staying = registers.truths(*test) & at.mask;
            staying != 0 && staying != at.mask
        }
        Op::Switch {
            value,
            cases,
            default,
        } => {
            let target = |lane: usize| switch_target(registers.get(*value, lane), cases, *default);
            let first_target = target(lowest_lane(at.mask));
            lanes(at.mask).any(|lane| target(lane) != first_target)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;

    /// The counters of each statement, for one block of two warps.
    fn profile(body: &str) -> Vec<Counters> {
        let source = format!("__global__ void k(int* data) {{ {body} }}");
        let launch = TestLaunch::cuda(&source).blocks_of(1, 64).zeros(1024);
        let context = launch.context();
        let mut profiler = Profiler::new(&context, None);
        let totals = launch.run_observed(&mut profiler).outcome.totals;
        let sites = profiler.costs.sites;
        let executions: u64 = sites.iter().map(|site| site.executions).sum();
        assert_eq!(executions, totals.statements);
        sites
    }

    #[test]
    fn a_branch_diverges_only_in_a_warp_that_it_splits() {
        let sites = profile("if (threadIdx.x < 40) *data = 1;");
        assert_eq!(sites[0].branches, 2);
        assert_eq!(sites[0].divergent_branches, 1);
        assert_eq!(sites[1].threads, 40);
    }

    #[test]
    fn a_strided_load_costs_more_sectors_than_a_dense_store() {
        let site = profile("data[threadIdx.x] = data[threadIdx.x * 8];")[0];
        assert_eq!([site.global_store.cost, site.global_store.ideal], [8, 8]);
        assert_eq!([site.global_load.cost, site.global_load.ideal], [64, 8]);
    }

    #[test]
    fn a_stride_of_two_words_is_a_two_way_bank_conflict() {
        let sites = profile("__shared__ int tile[128]; tile[threadIdx.x * 2] = 1;");
        let store = sites.last().unwrap().shared_store;
        assert_eq!([store.requests, store.cost, store.ideal], [2, 4, 2]);
    }
}
