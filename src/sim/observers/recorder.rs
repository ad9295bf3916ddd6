//! Records chosen blocks as a trace: each statement that a warp starts, and each variable that it writes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::detail::{DetailRecorder, DetailTables, traced_value, traced_values};
use super::idle::IdleCauses;
use crate::ir::{Fixed, Op, Pc};
use crate::lang::tree::SiteId;
use crate::sim::execution::context::LaunchContext;
use crate::sim::execution::observer::{Observer, WarpEvent};
use crate::sim::memory::view::MemoryView;
use crate::sim::state::registers::MAX_WARP_LANES;
use crate::sim::state::warp::Warp;
use crate::trace::{Block, Detail, Ending, IdleTable, Launch, Step, Write, lanes};

/// A warp's list of threads takes about as much room as this many steps.
const STEPS_PER_WARP: usize = 8;
/// This many recorded values count as one step.
const VALUES_PER_STEP: usize = 16;

/// Which blocks to record, and how much of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// `None` for as many as the steps allow.
    pub blocks: Option<BTreeSet<u64>>,
    pub max_steps: usize,
    /// Also record variables, and what happens inside statements.
    pub values: bool,
}

pub struct Recorder<'a> {
    context: &'a LaunchContext,
    selection: &'a Selection,
    steps_left: usize,
    /// The blocks that are being recorded, by slot.
    open: FxHashMap<usize, OpenBlock>,
    closed: Vec<Block>,
    /// There are none unless values are recorded.
    detail_tables: Option<DetailTables>,
}

/// A block whose recording has not ended.
struct OpenBlock {
    block: Block,
    idle_table: IdleTable,
    warps: Vec<WarpHistory>,
}

#[derive(Clone, Default)]
struct WarpHistory {
    idle_causes: IdleCauses,
    /// The step that the warp is in, once it has started one.
    current_step: Option<u32>,
}

impl<'a> Recorder<'a> {
    pub fn new(context: &'a LaunchContext, selection: &'a Selection) -> Self {
        Recorder {
            context,
            selection,
            steps_left: selection.max_steps,
            open: FxHashMap::default(),
            closed: Vec::new(),
            detail_tables: selection.values.then(|| DetailTables::new(context)),
        }
    }

    /// Whether a block that starts now would be recorded only if it was chosen by its number.
    pub fn is_full(&self) -> bool {
        self.steps_left == 0
    }

    /// Puts what was recorded into `launch`, with the blocks that had not ended.
    pub fn finish(self, launch: &mut Launch) {
        launch.blocks = self.closed;
        let unfinished = self.open.into_values().map(OpenBlock::close);
        launch.blocks.extend(unfinished);
        launch.blocks.sort_by_key(|block| block.index);
        if let Some(tables) = self.detail_tables {
            tables.finish(launch);
        }
    }

    /// Gives `None` if no detail is being recorded for the warp of `at`.
    fn detail_recorder(&mut self, at: &WarpEvent) -> Option<DetailRecorder<'_>> {
        let tables = self.detail_tables.as_mut()?;
        if self.steps_left == 0 {
            return None;
        }
        let open = self.open.get_mut(&at.slot)?;
        Some(DetailRecorder {
            context: self.context,
            tables,
            detail: open.block.detail.as_mut()?,
            step: open.warps[at.warp.index as usize].current_step?,
        })
    }

    /// Follows the lanes of `at` into a statement, or through a branch.
    fn record_control_flow(&mut self, at: &WarpEvent) {
        let Some(site) = self.context.kernel.origins[at.pc as usize].site else {
            return;
        };
        let Some(open) = self.open.get_mut(&at.slot) else {
            return;
        };
        let starts_statement = matches!(at.op, Op::Statement(_));
        if self.steps_left == 0 {
            if starts_statement {
                open.block.ending = Ending::Cut;
            }
            return;
        }
        if starts_statement {
            open.add_step(self.context, at, site);
            self.steps_left -= 1;
        }
        let site_kind = self.context.program().sites[site as usize].kind;
        let history = &mut open.warps[at.warp.index as usize];
        history.idle_causes.note(at, site, site_kind);
    }

    /// The write of a variable that the instruction at `at` has just made, if it made one.
    fn variable_write(&self, at: &WarpEvent) -> Option<Write> {
        let (variable, reg) = self.context.kernel.origins[at.pc as usize].assigns?;
        let scalar = self.context.program().variables[variable].ty.scalar()?;
        let open = self.open.get(&at.slot)?;
        let step = open.warps[at.warp.index as usize].current_step?;
        let mut values = traced_values(at.warp, reg, scalar, at.mask);
        if values.iter().all(|&value| value == values[0]) {
            values = vec![values[0]];
        }
        Some(Write {
            step,
            variable: variable as u32,
            mask: at.mask,
            values,
        })
    }

    fn record_write(&mut self, slot: usize, write: Write) {
        let steps_taken = write.values.len().div_ceil(VALUES_PER_STEP);
        self.steps_left = self.steps_left.saturating_sub(steps_taken);
        if let Some(open) = self.open.get_mut(&slot)
            && let Some(writes) = &mut open.block.writes
        {
            writes.push(write);
        }
    }
}

impl Observer for Recorder<'_> {
    fn block_started(&mut self, index: u64, slot: usize, warps: &[Warp]) -> bool {
        let is_selected = match &self.selection.blocks {
            Some(blocks) => blocks.contains(&index),
            None => self.steps_left > 0,
        };
        if !is_selected {
            return false;
        }
        // Even a block with no statements takes room.
        self.steps_left = self.steps_left.saturating_sub(warps.len() * STEPS_PER_WARP);
        let threads_of = |warp: &Warp| {
            let first = warp.index * self.context.arch.warp_size;
            let threads = lanes(warp.present).map(|lane| first + lane as u32);
            threads.collect()
        };
        let block = Block {
            index,
            warps: warps.iter().map(threads_of).collect(),
            writes: self.selection.values.then(Vec::new),
            detail: self.selection.values.then(Detail::default),
            ..Block::default()
        };
        self.open.insert(slot, OpenBlock::new(block));
        true
    }

    fn block_ended(&mut self, _: u64, slot: usize) {
        let Some(open) = self.open.remove(&slot) else {
            return;
        };
        let mut block = open.close();
        if block.ending != Ending::Cut {
            block.ending = Ending::Finished;
        }
        self.closed.push(block);
    }

    fn awaits_block(&self) -> bool {
        let Some(selected) = &self.selection.blocks else {
            return false;
        };
        let in_grid = selected.range(..self.context.shape().grid.count()).count();
        self.steps_left > 0 && self.closed.len() < in_grid
    }

    fn before(&mut self, at: WarpEvent) {
        if let Some(mut detail) = self.detail_recorder(&at) {
            detail.issue(&at);
        }
        let is_control_flow = matches!(
            at.op,
            Op::Statement(_)
                | Op::Branch { .. }
                | Op::Switch { .. }
                | Op::Jump { .. }
                | Op::Exit { .. }
        );
        if is_control_flow {
            self.record_control_flow(&at);
        }
    }

    fn access(&mut self, at: WarpEvent, pointers: &[u64], _: &MemoryView) {
        if let Some(mut detail) = self.detail_recorder(&at) {
            detail.access(&at, pointers);
        }
    }

    fn collective(&mut self, at: WarpEvent, pcs: &[Pc; MAX_WARP_LANES]) {
        if let Some(mut detail) = self.detail_recorder(&at) {
            detail.collective(&at, pcs);
        }
    }

    fn after(&mut self, at: WarpEvent) {
        if !self.selection.values || self.steps_left == 0 {
            return;
        }
        if let Some(mut detail) = self.detail_recorder(&at) {
            detail.fill_in_values(&at);
        }
        if let Some(write) = self.variable_write(&at) {
            self.record_write(at.slot, write);
        }
    }
}

impl OpenBlock {
    fn new(block: Block) -> OpenBlock {
        OpenBlock {
            warps: vec![WarpHistory::default(); block.warps.len()],
            idle_table: IdleTable::default(),
            block,
        }
    }

    fn add_step(&mut self, context: &LaunchContext, at: &WarpEvent, site: SiteId) {
        let step = self.block.steps.len() as u32;
        let history = &mut self.warps[at.warp.index as usize];
        let idle_lanes = history.idle_causes.idle_lanes(at, &context.kernel);
        self.block.steps.push(Step {
            warp: at.warp.index,
            site,
            mask: at.mask,
            idle: self.idle_table.add(idle_lanes),
        });
        let is_warps_first = history.current_step.is_none();
        history.current_step = Some(step);
        if is_warps_first && let Some(writes) = &mut self.block.writes {
            writes.extend(parameter_writes(context, at.warp, step));
        }
    }

    fn close(self) -> Block {
        Block {
            idle: self.idle_table.finish(),
            ..self.block
        }
    }
}

/// The kernel's numeric parameters, as if a warp's first step wrote them.
fn parameter_writes(context: &LaunchContext, warp: &Warp, step: u32) -> Vec<Write> {
    let mut writes = Vec::new();
    for (reg, fixed) in &context.kernel.fixed {
        let &Fixed::Argument { index, .. } = fixed else {
            continue;
        };
        let Some(scalar) = context.launch.parameter(index).ty.scalar() else {
            continue;
        };
        writes.push(Write {
            step,
            variable: context.launch.function().parameters[index] as u32,
            mask: warp.present,
            values: vec![traced_value(warp, *reg, scalar, 0)],
        });
    }
    writes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::testing::TestLaunch;
    use crate::trace::{AccessKind, Mask, Reason};

    fn everything() -> Selection {
        Selection {
            blocks: None,
            max_steps: 1000,
            values: true,
        }
    }

    /// Records two blocks of four threads.
    fn record(body: &str, selection: &Selection) -> Vec<Block> {
        let source = format!("__global__ void k(int* out, int n) {{ {body} }}");
        let launch = TestLaunch::cuda(&source).blocks_of(2, 4).zeros(4).int(-7);
        let context = launch.context();
        let mut recorder = Recorder::new(&context, selection);
        launch.run_observed(&mut recorder);
        let mut recorded = Launch::default();
        recorder.finish(&mut recorded);
        recorded.blocks
    }

    /// The idle lanes at the step with this index, and why they are idle.
    fn idle_at(block: &Block, step: usize) -> Vec<(Mask, Reason)> {
        let idle = &block.idle[block.steps[step].idle as usize];
        idle.iter().map(|idle| (idle.lanes, idle.reason)).collect()
    }

    #[test]
    fn each_step_says_why_the_other_lanes_are_idle() {
        let body = "if (threadIdx.x == 0) return;
            if (threadIdx.x == 1) *out = 1;
            else *out = 2;";
        let block = &record(body, &everything())[0];
        let masks: Vec<Mask> = block.steps.iter().map(|step| step.mask).collect();
        assert_eq!(masks, [0b1111, 0b0001, 0b1110, 0b0010, 0b1100]);
        let exited = (0b0001, Reason::Exited);
        assert_eq!(
            idle_at(block, 3),
            [exited, (0b1100, Reason::ConditionFalse)]
        );
        assert_eq!(idle_at(block, 4), [exited, (0b0010, Reason::Ahead)]);
    }

    #[test]
    fn a_value_that_all_lanes_share_is_kept_once() {
        let block = &record("int own = threadIdx.x + n; *out = own;", &everything())[0];
        let writes = block.writes.iter().flatten();
        let values: Vec<Vec<i64>> = writes
            .map(|write| write.values.iter().map(|&bits| bits as i64).collect())
            .collect();
        assert_eq!(values, [vec![-7], vec![-7, -6, -5, -4]]);
    }

    #[test]
    fn the_detail_holds_what_lanes_exchange_and_store() {
        let body = "out[3 - threadIdx.x] = __shfl_xor_sync(15, (int)threadIdx.x, 1);";
        let blocks = record(body, &everything());
        let detail = blocks[0].detail.as_ref().unwrap();
        assert_eq!(detail.exchanges[0].given, [0, 1, 2, 3]);
        assert_eq!(detail.exchanges[0].results, [1, 0, 3, 2]);
        assert_eq!(detail.accesses[0].kind, AccessKind::Store);
        assert_eq!(detail.accesses[0].offsets, [12, 8, 4, 0]);
        assert_eq!(detail.accesses[0].values, [1, 0, 3, 2]);
    }

    #[test]
    fn only_the_selected_blocks_are_recorded() {
        let second_only = Selection {
            blocks: Some(BTreeSet::from([1])),
            ..everything()
        };
        let blocks = record("*out = 1;", &second_only);
        assert_eq!(blocks.len(), 1);
        assert_eq!(blocks[0].index, 1);
        assert_eq!(blocks[0].ending, Ending::Finished);
    }

    #[test]
    fn a_recording_that_is_full_is_marked_as_cut() {
        let two_steps = Selection {
            max_steps: STEPS_PER_WARP + 2,
            ..everything()
        };
        let blocks = record("*out = 1; *out = 2; *out = 3;", &two_steps);
        assert_eq!(blocks.len(), 1);
        assert_eq!(blocks[0].steps.len(), 2);
        assert_eq!(blocks[0].ending, Ending::Cut);
    }
}
