//! Shows what a launch would do on hardware that forms warps anew at each branch.

use super::grouping;
use super::job::Job;
use super::run::Run;
use super::simulate::simulate_to_the_end;
use crate::analysis::formation::{self, IssueCounts, Packing};
use crate::analysis::thread_paths;
use crate::ir::{self, Kernel};
use crate::sim::Selection;
use crate::source::Result;
use crate::trace::{Block, Origin, Trace};

impl Job {
    /// Turns the blocks that `selection` asks for into what they would be with warps formed anew.
    ///
    /// It also counts the statements that they issue under each way of handling divergence.
    pub fn form_warps(
        &self,
        selection: &Selection,
        packing: Packing,
    ) -> Result<(Trace, IssueCounts)> {
        let Run {
            plan, mut trace, ..
        } = simulate_to_the_end(self, Some(selection))?;
        let mut counts = IssueCounts::default();
        for (launch, planned) in trace.launches.iter_mut().zip(&plan.launches) {
            let lowered = ir::lower(&plan.program, planned.kernel);
            let kernel = lowered.map_err(|error| plan.error(error))?;
            let warp_size = launch.warp_size as usize;
            for block in &mut launch.blocks {
                *block = form_block(&kernel, block, warp_size, packing, &mut counts);
            }
            // These were counted with the real warps.
            launch.totals = None;
            launch.costs = None;
        }
        trace.origin = Origin::Simulated {
            arch: plan.arch.name,
            schedule: "what-if".into(),
        };
        Ok((trace, counts))
    }
}

/// The block with its warps formed by `packing`. Adds what it issues under every scheme to `counts`.
fn form_block(
    kernel: &Kernel,
    block: &Block,
    warp_size: usize,
    packing: Packing,
    counts: &mut IssueCounts,
) -> Block {
    let paths = thread_paths(block);
    let groups = grouping::group(kernel, &paths);
    let form = |packing| formation::form(block, &paths, &groups, warp_size, packing);
    let keeping_lanes = form(Packing::KeepLanes);
    let in_any_lane = form(Packing::AnyLane);
    counts.no_reconvergence += formation::issues_without_reconvergence(block, &paths);
    counts.reconvergence += block.steps.len() as u64;
    counts.formation_keeping_lanes += keeping_lanes.steps.len() as u64;
    counts.formation_in_any_lane += in_any_lane.steps.len() as u64;
    match packing {
        Packing::KeepLanes => keeping_lanes,
        Packing::AnyLane => in_any_lane,
    }
}
