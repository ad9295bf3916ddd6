//! A place in one warp's history, which moves both ways. Each step holds all its state, so a seek costs nothing.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Block, Idle, Launch, Mask, Site, Step, Trace, Variable, first_lanes};

/// How far to look for the point where lanes rejoin, or for a lane's last write.
const HORIZON: usize = 20_000;

#[derive(Clone)]
pub struct Cursor {
    pub trace: Arc<Trace>,
    launch: usize,
    /// An index into the launch's recorded blocks.
    block: usize,
    warp: usize,
    /// The warp's steps, as indices into the block's.
    steps: Vec<u32>,
    /// For each variable, the warp's writes to it.
    writes: HashMap<u32, Vec<u32>>,
    /// From 0 to the number of steps, which is the end.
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

impl Cursor {
    /// `None` if the launch has no such recorded block.
    pub fn new(trace: Arc<Trace>, launch: usize, block: u64, warp: usize) -> Option<Cursor> {
        let blocks = &trace.launches.get(launch)?.blocks;
        let block = blocks.iter().position(|each| each.index == block)?;
        let recorded = &blocks[block];
        let warp = warp.min(recorded.warps.len() - 1);
        let is_ours = |step: u32| recorded.steps[step as usize].warp as usize == warp;
        let steps = (0..recorded.steps.len() as u32).filter(|&step| is_ours(step)).collect();
        let mut writes: HashMap<u32, Vec<u32>> = HashMap::new();
        for (index, write) in recorded.writes.iter().flatten().enumerate().filter(|(_, write)| is_ours(write.step)) {
            writes.entry(write.variable).or_default().push(index as u32);
        }
        Some(Cursor { trace, launch, block, warp, steps, writes, position: 0 })
    }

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

    /// The thread in each lane.
    pub fn threads(&self) -> &[u32] {
        &self.block().warps[self.warp]
    }

    pub fn present(&self) -> Mask {
        first_lanes(self.threads().len())
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn at_end(&self) -> bool {
        self.position == self.len()
    }

    pub fn seek(&mut self, position: usize) {
        self.position = position.min(self.len());
    }

    /// Goes to the warp's latest step that is not after this step of the block.
    pub fn seek_block_step(&mut self, step: u64) {
        self.seek(self.steps.partition_point(|&each| u64::from(each) <= step).saturating_sub(1));
    }

    /// How many steps the whole block had taken before this one.
    pub fn block_step(&self) -> usize {
        self.steps.get(self.position).map_or(self.steps.last().map_or(0, |last| last + 1), |&step| step) as usize
    }

    /// For each warp of the block, the lanes with which it runs this statement as often as this warp has by now.
    pub fn masks_across_block(&self) -> Option<Vec<Mask>> {
        let site = self.step()?.site;
        let earlier = (0..self.position).filter(|&at| self.step_at(at).is_some_and(|step| step.site == site)).count();
        let mut visits = vec![(0, 0); self.block().warps.len()];
        for step in self.block().steps.iter().filter(|step| step.site == site) {
            let (count, mask) = &mut visits[step.warp as usize];
            *mask = if *count == earlier { step.mask } else { *mask };
            *count += 1;
        }
        Some(visits.into_iter().map(|(_, mask)| mask).collect())
    }

    pub fn step_at(&self, position: usize) -> Option<&Step> {
        self.steps.get(position).map(|&index| &self.block().steps[index as usize])
    }

    pub fn step(&self) -> Option<&Step> {
        self.step_at(self.position)
    }

    pub fn site(&self, site: u32) -> &Site {
        &self.trace.sites[site as usize]
    }

    pub fn idle(&self) -> &[Idle] {
        self.step().map_or(&[], |step| &self.block().idle[step.idle as usize])
    }

    pub fn lane(&self, lane: usize) -> LaneState {
        let has = |mask: Mask| mask >> lane & 1 == 1;
        match self.step() {
            _ if !has(self.present()) => LaneState::Absent,
            None => LaneState::Ended,
            Some(step) if has(step.mask) => LaneState::Running,
            Some(_) => self
                .idle()
                .iter()
                .find(|idle| has(idle.lanes))
                .map_or(LaneState::Unknown, |idle| LaneState::Idle(*idle)),
        }
    }

    /// The next step in which the running lanes have company again.
    pub fn rejoin(&self) -> Option<&Step> {
        let now = self.step().filter(|step| step.mask != self.present())?.mask;
        let mut later = (self.position + 1..self.len()).take(HORIZON).filter_map(|position| self.step_at(position));
        later.find(|step| step.mask & now != 0 && step.mask & !now != 0)
    }

    /// The variables that are in scope for `lane`, with the values that it has given them before this step.
    pub fn values(&self, lane: usize) -> Vec<(&Variable, u64)> {
        let (Some(step), Some(writes)) = (self.step(), &self.block().writes) else { return Vec::new() };
        let site = if let LaneState::Idle(idle) = self.lane(lane) { idle.cause } else { step.site };
        let in_scope = self.trace.variables.iter().zip(0..).filter(|(variable, _)| variable.scope.contains(&site));
        let latest = |id: u32| {
            let own = self.writes.get(&id)?;
            let before = own.partition_point(|&write| writes[write as usize].step < self.steps[self.position]);
            let write = own[..before]
                .iter()
                .rev()
                .take(HORIZON)
                .map(|&write| &writes[write as usize])
                .find(|write| write.mask >> lane & 1 == 1)?;
            write.values.get((write.mask & first_lanes(lane)).count_ones() as usize).or(write.values.first()).copied()
        };
        in_scope.filter_map(|(variable, id)| Some((variable, latest(id)?))).collect()
    }
}
