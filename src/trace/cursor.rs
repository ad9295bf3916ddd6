//! A place in one warp's history, which moves both ways. Each step holds all its state, so a seek costs nothing.
//!
//! A *position* counts the steps of the cursor's warp. A *block step* counts those of all the block's warps.

use std::sync::Arc;

use super::block::{Block, Step, Write};
use super::detail::{Access, Exchange};
use super::idle::Idle;
use super::launch::Launch;
use super::mask::{Mask, first_lanes, has_lane, of_lane};
use super::program::{Site, Variable};
use super::run::Trace;
use super::warp_index::{WarpIndex, index_warps};

/// A search from the cursor looks at this many events at most, so that a long trace draws as fast as a short one.
const MAX_SEARCHED: usize = 20_000;

#[derive(Clone)]
pub struct Cursor {
    pub trace: Arc<Trace>,
    launch: usize,
    /// An index into the launch's recorded blocks.
    block: usize,
    warp: usize,
    /// By warp.
    indices: Arc<Vec<WarpIndex>>,
    /// From 0 to the number of the warp's steps, which is the end.
    position: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneState {
    Running,
    Idle(Idle),
    /// The warp has no more steps.
    Ended,
    /// The block has no thread for it.
    Absent,
    /// The recording does not say.
    Unknown,
}

/// Moving.
impl Cursor {
    /// At the start of a warp. `None` if the launch has no such recorded block.
    pub fn new(trace: Arc<Trace>, launch: usize, block: u64, warp: usize) -> Option<Cursor> {
        let blocks = &trace.launches.get(launch)?.blocks;
        let block = blocks.iter().position(|each| each.index == block)?;
        let indices = index_warps(&blocks[block], &trace.sites);
        Some(Cursor {
            launch,
            block,
            warp: warp.min(indices.len() - 1),
            indices: Arc::new(indices),
            position: 0,
            trace,
        })
    }

    pub fn seek(&mut self, position: usize) {
        self.position = position.min(self.len());
    }

    /// Keeps the position, as far as that warp has steps.
    pub fn choose_warp(&mut self, warp: usize) {
        self.warp = warp.min(self.indices.len() - 1);
        self.seek(self.position);
    }

    /// Goes to a block step, in whichever warp takes it.
    pub fn follow(&mut self, block_step: usize) {
        let steps = &self.block().steps;
        let step = steps.get(block_step).or(steps.last());
        self.warp = step.map_or(0, |step| step.warp as usize);
        self.seek_from(block_step);
    }

    /// Goes to the warp's first step that is not before a block step.
    pub fn seek_from(&mut self, block_step: usize) {
        let earlier = steps_before(&self.index().steps, block_step);
        self.seek(earlier.len());
    }

    /// Goes to the warp's latest step that is not after a block step.
    pub fn seek_block_step(&mut self, block_step: u64) {
        let steps = &self.index().steps;
        let not_after = steps.partition_point(|&step| u64::from(step) <= block_step);
        self.seek(not_after.saturating_sub(1));
    }
}

/// Where it is.
impl Cursor {
    pub fn launch_index(&self) -> usize {
        self.launch
    }

    pub fn launch(&self) -> &Launch {
        &self.trace.launches[self.launch]
    }

    pub fn block(&self) -> &Block {
        &self.launch().blocks[self.block]
    }

    pub fn warp(&self) -> usize {
        self.warp
    }

    fn index(&self) -> &WarpIndex {
        &self.indices[self.warp]
    }

    /// The thread in each lane.
    pub fn threads(&self) -> &[u32] {
        &self.block().warps[self.warp]
    }

    /// The lanes that have a thread.
    pub fn present(&self) -> Mask {
        first_lanes(self.threads().len())
    }

    /// How many steps the warp has.
    pub fn len(&self) -> usize {
        self.index().steps.len()
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn at_end(&self) -> bool {
        self.position == self.len()
    }

    /// How many steps the whole block had taken before this one.
    pub fn block_step(&self) -> usize {
        let steps = &self.index().steps;
        match steps.get(self.position) {
            Some(&step) => step as usize,
            None => steps.last().map_or(0, |&last| last as usize + 1),
        }
    }

    /// How many steps the block has taken, counting this one.
    pub fn steps_through(&self) -> usize {
        self.block_step() + usize::from(!self.at_end())
    }

    pub fn step_at(&self, position: usize) -> Option<&Step> {
        let block_step = *self.index().steps.get(position)?;
        Some(&self.block().steps[block_step as usize])
    }

    /// `None` at the end.
    pub fn step(&self) -> Option<&Step> {
        self.step_at(self.position)
    }

    pub fn site(&self, site: u32) -> &Site {
        &self.trace.sites[site as usize]
    }
}

/// The warp's lanes in this step.
impl Cursor {
    pub fn idle(&self) -> &[Idle] {
        match self.step() {
            Some(step) => &self.block().idle[step.idle as usize],
            None => &[],
        }
    }

    pub fn lane(&self, lane: usize) -> LaneState {
        if !has_lane(self.present(), lane) {
            return LaneState::Absent;
        }
        let Some(step) = self.step() else {
            return LaneState::Ended;
        };
        if has_lane(step.mask, lane) {
            return LaneState::Running;
        }
        match self.idle().iter().find(|idle| has_lane(idle.lanes, lane)) {
            Some(&idle) => LaneState::Idle(idle),
            None => LaneState::Unknown,
        }
    }

    /// The next step in which the running lanes are joined by others. `None` if all run already.
    pub fn rejoin(&self) -> Option<&Step> {
        let running = self.step()?.mask;
        if running == self.present() {
            return None;
        }
        (self.position + 1..self.len())
            .take(MAX_SEARCHED)
            .filter_map(|position| self.step_at(position))
            .find(|step| step.mask & running != 0 && step.mask & !running != 0)
    }

    /// The variables that are in scope for `lane`, each with the write that gave it its value before this step.
    pub fn writes(&self, lane: usize) -> Vec<(&Variable, &Write)> {
        let Some(step) = self.step() else {
            return Vec::new();
        };
        let site = match self.lane(lane) {
            LaneState::Idle(idle) => idle.cause,
            _ => step.site,
        };
        let variables = self.trace.variables.iter().zip(0..);
        variables
            .filter(|(variable, _)| variable.scope.contains(&site))
            .filter_map(|(variable, id)| Some((variable, self.last_write(id, lane)?)))
            .collect()
    }

    fn last_write(&self, variable: u32, lane: usize) -> Option<&Write> {
        let all = self.block().writes.as_ref()?;
        let own = self.index().writes.get(&variable)?;
        let is_earlier = |write: &Write| (write.step as usize) < self.block_step();
        newest_first(all, own, is_earlier).find(|write| has_lane(write.mask, lane))
    }

    /// The variables that are in scope for `lane`, each with its bits before this step.
    pub fn values(&self, lane: usize) -> Vec<(&Variable, u64)> {
        let mut values = Vec::new();
        for (variable, write) in self.writes(lane) {
            // A write with only one value gave it to every lane.
            let own = of_lane(&write.values, write.mask, lane);
            if let Some(bits) = own.or(write.values.first().copied()) {
                values.push((variable, bits));
            }
        }
        values
    }
}

/// What the warp did inside its statements.
impl Cursor {
    /// Whether this step has its instructions and accesses.
    pub fn has_detail(&self) -> bool {
        let Some(detail) = &self.block().detail else {
            return false;
        };
        let is_before = |cut: u32| self.block_step() < cut as usize;
        detail.cut_at.is_none_or(is_before)
    }

    /// The warp's accesses to memory up to and including this step, the newest first.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let detail = self.block().detail.as_ref();
        let all = detail.map_or(&[][..], |detail| &detail.accesses);
        let has_happened = |access: &Access| (access.step as usize) < self.steps_through();
        newest_first(all, &self.index().accesses, has_happened)
    }

    /// The warp's shuffles, votes and reductions up to and including this step, the newest first.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        let detail = self.block().detail.as_ref();
        let all = detail.map_or(&[][..], |detail| &detail.exchanges);
        let has_happened = |exchange: &Exchange| (exchange.step as usize) < self.steps_through();
        newest_first(all, &self.index().exchanges, has_happened)
    }
}

/// The block's other warps at this moment.
impl Cursor {
    /// For each warp, the block steps that it has taken before this moment, and whether it has more.
    pub fn progress(&self) -> impl Iterator<Item = (&[u32], bool)> {
        self.indices.iter().map(|warp| {
            let taken = steps_before(&warp.steps, self.block_step());
            (taken, taken.len() < warp.steps.len())
        })
    }

    /// The block steps before this moment in which a warp came to a barrier.
    pub fn arrivals(&self, warp: usize) -> &[u32] {
        steps_before(&self.indices[warp].barriers, self.block_step())
    }

    /// If this is the warp's nth visit to its statement, the lanes with which each warp makes its own nth visit.
    pub fn masks_across_block(&self) -> Option<Vec<Mask>> {
        let site = self.step()?.site;
        let earlier_visits = (0..self.position)
            .filter_map(|position| self.step_at(position))
            .filter(|step| step.site == site)
            .count();
        let block = self.block();
        let mut visits = vec![0; block.warps.len()];
        let mut masks = vec![0; block.warps.len()];
        for step in block.steps.iter().filter(|step| step.site == site) {
            let warp = step.warp as usize;
            if visits[warp] == earlier_visits {
                masks[warp] = step.mask;
            }
            visits[warp] += 1;
        }
        Some(masks)
    }
}

/// Those of some block steps, which are in order, that come before `end`.
fn steps_before(steps: &[u32], end: usize) -> &[u32] {
    &steps[..steps.partition_point(|&step| (step as usize) < end)]
}

/// The events of `all` that the indices `own` name, backwards from the last that has happened.
fn newest_first<'a, T>(
    all: &'a [T],
    own: &'a [u32],
    has_happened: impl Fn(&T) -> bool,
) -> impl Iterator<Item = &'a T> {
    let happened = own.partition_point(|&index| has_happened(&all[index as usize]));
    let indices = own[..happened].iter().rev().take(MAX_SEARCHED);
    indices.map(move |&index| &all[index as usize])
}
