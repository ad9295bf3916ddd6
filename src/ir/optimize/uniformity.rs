//! Works out what a block needs of each register if all its threads run together, always at the lowest basic block.
//!
//! Threads that have branched ahead then wait for the others. A write must spare them only if they will read the
//! register. A register that is never written so, and only from uniform operands, is *uniform*: every thread that will
//! read it holds the same value.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{BlockId, FlowGraph, pure_result};
use super::liveness::live_at_starts;
use crate::ir::{Op, Reg};
use crate::lang::builtins::Query;

pub struct RegisterUse {
    varying: FxHashSet<Reg>,
    /// By block: the registers that are live at its start, in order.
    live: Vec<Vec<Reg>>,
    /// By block: the earlier blocks that may run while threads wait at its start.
    waits: Vec<Range<BlockId>>,
}

impl RegisterUse {
    pub fn of(graph: &FlowGraph) -> RegisterUse {
        let mut usage = RegisterUse {
            varying: FxHashSet::default(),
            live: live_at_starts(graph),
            waits: (0..graph.blocks.len()).map(|id| id..id).collect(),
        };
        let loops = Vec::from_iter(graph.loops());
        // Varying tests make threads wait, and waiting threads make registers vary.
        loop {
            let waits_before = usage.waits.clone();
            let varying_before = usage.varying.len();
            for id in 0..graph.blocks.len() {
                usage.find_varying(graph, id);
                usage.find_waits(graph, id, &loops);
            }
            if usage.waits == waits_before && usage.varying.len() == varying_before {
                return usage;
            }
        }
    }

    pub fn is_uniform(&self, reg: Reg) -> bool {
        !self.varying.contains(&reg)
    }

    /// The blocks at which threads may wait while block `id` runs.
    pub fn waiting_places(&self, id: BlockId) -> Vec<BlockId> {
        let later = id + 1..self.waits.len();
        later
            .filter(|&place| self.waits[place].contains(&id))
            .collect()
    }

    /// Whether threads at one of these blocks will read `reg`.
    pub fn is_live_at_any(&self, reg: Reg, places: &[BlockId]) -> bool {
        let is_live_at = |&place: &BlockId| self.live[place].binary_search(&reg).is_ok();
        places.iter().any(is_live_at)
    }

    /// For each register, the stretch in which some thread may need it. Instructions and terminators are numbered in
    /// one row, and a stretch includes the place of its last read.
    pub fn lifetimes(&self, graph: &FlowGraph) -> FxHashMap<Reg, Range<usize>> {
        let mut lifetimes: FxHashMap<Reg, Range<usize>> = FxHashMap::default();
        let mut touch = |reg: Reg, place: usize| {
            let lifetime = lifetimes.entry(reg).or_insert(place..place + 1);
            *lifetime = lifetime.start.min(place)..lifetime.end.max(place + 1);
        };
        let mut starts = Vec::new();
        let mut place = 0;
        for (id, block) in graph.blocks.iter().enumerate() {
            starts.push(place);
            for &reg in &self.live[id] {
                touch(reg, place);
                touch(reg, starts[self.waits[id].start]);
            }
            for instruction in &block.instructions {
                for reg in instruction
                    .op
                    .reads()
                    .into_iter()
                    .chain(instruction.results())
                {
                    touch(reg, place);
                }
                place += 1;
            }
            let successors = graph.successors(id).into_iter();
            let leaving = successors.flat_map(|successor| self.live[successor].iter().copied());
            for reg in leaving.chain(block.terminator.operand()) {
                touch(reg, place);
            }
            place += 1;
        }
        lifetimes.retain(|reg, _| !reg.is_fixed());
        lifetimes
    }

    fn find_varying(&mut self, graph: &FlowGraph, id: BlockId) {
        let waiting_places = self.waiting_places(id);
        for instruction in &graph.blocks[id].instructions {
            let gives_one_value = self.gives_one_value(&instruction.op);
            for reg in instruction.results() {
                if !gives_one_value || self.is_live_at_any(reg, &waiting_places) {
                    self.varying.insert(reg);
                }
            }
        }
    }

    fn gives_one_value(&self, op: &Op) -> bool {
        let is_same_for_block = match op {
            Op::Undefine(_) => true,
            Op::Query { query, .. } => matches!(
                query,
                Query::BlockIndex
                    | Query::BlockSize
                    | Query::GridSize
                    | Query::GlobalSize
                    | Query::WarpSize
                    | Query::WarpCount
            ),
            _ => pure_result(op).is_some(),
        };
        is_same_for_block && op.reads().into_iter().all(|reg| self.is_uniform(reg))
    }

    fn find_waits(&mut self, graph: &FlowGraph, id: BlockId, loops: &[Range<BlockId>]) {
        let terminator = &graph.blocks[id].terminator;
        let may_split = terminator
            .operand()
            .is_some_and(|reg| !self.is_uniform(reg));
        let first_waiting_place = self.waiting_places(id).first().copied();
        for target in terminator.targets() {
            let overtakes_others = first_waiting_place.is_some_and(|place| place < target);
            if target <= id || !(may_split || overtakes_others) {
                continue;
            }
            // Threads that leave a loop wait through all of its later iterations.
            let left = loops
                .iter()
                .filter(|body| body.contains(&id) && body.end <= target);
            let first = left.map(|body| body.start).fold(id + 1, usize::min);
            let wait = &mut self.waits[target];
            wait.start = wait.start.min(first);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::optimize::optimize;
    use crate::ir::testing::lower_body;

    /// For each store, whether its value is uniform.
    fn stored_uniformly(body: &str) -> Vec<bool> {
        let graph = optimize(&lower_body(body).kernel).unwrap();
        let usage = RegisterUse::of(&graph);
        let stored = graph.instructions().filter_map(|each| match &each.op {
            Op::Store(access) => Some(access.parts[0].1),
            _ => None,
        });
        stored.map(|reg| usage.is_uniform(reg)).collect()
    }

    #[test]
    fn a_value_is_uniform_under_a_divergent_branch_until_the_threads_rejoin() {
        let body = "int a = n; if (i) { int b = n * 2; x[0] = b; a = b; } x[1] = a; x[2] = i;";
        assert_eq!(stored_uniformly(body), [true, false, false]);
    }

    #[test]
    fn a_counter_is_uniform_unless_threads_that_left_early_read_it() {
        let counting = "int k = 0; for (; k < n; k++) { if (k == i) break; x[0] = k; }";
        assert_eq!(stored_uniformly(counting), [true]);
        assert_eq!(
            stored_uniformly(&format!("{counting} x[1] = k;")),
            [false; 2]
        );
    }
}
