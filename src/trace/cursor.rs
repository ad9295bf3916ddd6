//! A place in one warp's history, which moves both ways. Each step holds all its state, so a seek costs nothing.

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    Access, Block, Exchange, Idle, Launch, Mask, Site, Step, Trace, Variable, Write, first_lanes,
    of_lane,
};

/// How far to look for the point where lanes rejoin, or for a lane's last write.
const HORIZON: usize = 20_000;

/// One warp's part in each of its block's streams, as indices into them.
#[derive(Clone, Default)]
struct WarpIndex {
    steps: Vec<u32>,
    barriers: Vec<u32>,
    accesses: Vec<u32>,
    exchanges: Vec<u32>,
    /// By variable.
    writes: HashMap<u32, Vec<u32>>,
}

#[derive(Clone)]
pub struct Cursor {
    pub trace: Arc<Trace>,
    launch: usize,
    /// An index into the launch's recorded blocks.
    block: usize,
    warp: usize,
    index: Arc<Vec<WarpIndex>>,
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
        let mut index = vec![WarpIndex::default(); recorded.warps.len()];
        for (step, number) in recorded.steps.iter().zip(0..) {
            index[step.warp as usize].steps.push(number);
            index[step.warp as usize]
                .barriers
                .extend(trace.sites[step.site as usize].is_barrier.then_some(number));
        }
        let warp_of = |step: u32| recorded.steps[step as usize].warp as usize;
        for (write, number) in recorded.writes.iter().flatten().zip(0..) {
            index[warp_of(write.step)]
                .writes
                .entry(write.variable)
                .or_default()
                .push(number);
        }
        for detail in recorded.detail.iter() {
            detail
                .accesses
                .iter()
                .zip(0..)
                .for_each(|(access, number)| index[warp_of(access.step)].accesses.push(number));
            detail
                .exchanges
                .iter()
                .zip(0..)
                .for_each(|(exchange, number)| {
                    index[warp_of(exchange.step)].exchanges.push(number)
                });
        }
        Some(Cursor {
            trace,
            launch,
            block,
            warp,
            index: Arc::new(index),
            position: 0,
        })
    }

    fn own(&self) -> &WarpIndex {
        &self.index[self.warp]
    }

    /// Keeps the position, as far as that warp has steps.
    pub fn choose_warp(&mut self, warp: usize) {
        self.warp = warp.min(self.index.len() - 1);
        self.seek(self.position);
    }

    /// Goes to a step of the block, in whichever warp takes it.
    pub fn follow(&mut self, step: usize) {
        let steps = &self.block().steps;
        self.warp = steps
            .get(step)
            .or(steps.last())
            .map_or(0, |step| step.warp as usize);
        self.seek_from(step);
    }

    /// Goes to the warp's first step that is not before this step of the block.
    pub fn seek_from(&mut self, step: usize) {
        self.seek(
            self.own()
                .steps
                .partition_point(|&each| (each as usize) < step),
        );
    }

    /// For each warp, the steps of the block that it has taken before this moment, and whether it has more.
    pub fn progress(&self) -> impl Iterator<Item = (&[u32], bool)> {
        self.index.iter().map(|warp| {
            let taken = warp
                .steps
                .partition_point(|&step| (step as usize) < self.block_step());
            (&warp.steps[..taken], taken < warp.steps.len())
        })
    }

    /// The steps before this moment in which a warp came to a barrier.
    pub fn arrivals(&self, warp: usize) -> &[u32] {
        let barriers = &self.index[warp].barriers;
        &barriers[..barriers.partition_point(|&step| (step as usize) < self.block_step())]
    }

    /// The warp's accesses to memory up to and including this step, the newest first.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let (all, own) = (
            self.block()
                .detail
                .as_ref()
                .map_or(&[][..], |detail| &detail.accesses),
            &self.own().accesses,
        );
        let count = own
            .partition_point(|&access| (all[access as usize].step as usize) < self.steps_through());
        own[..count]
            .iter()
            .rev()
            .take(HORIZON)
            .map(move |&access| &all[access as usize])
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        let (all, own) = (
            self.block()
                .detail
                .as_ref()
                .map_or(&[][..], |detail| &detail.exchanges),
            &self.own().exchanges,
        );
        let count = own.partition_point(|&exchange| {
            (all[exchange as usize].step as usize) < self.steps_through()
        });
        own[..count]
            .iter()
            .rev()
            .take(HORIZON)
            .map(move |&exchange| &all[exchange as usize])
    }

    /// How many steps the block has taken, counting this one.
    pub fn steps_through(&self) -> usize {
        self.block_step() + usize::from(!self.at_end())
    }

    /// Whether this step has its instructions and accesses.
    pub fn has_detail(&self) -> bool {
        self.block().detail.as_ref().is_some_and(|detail| {
            detail
                .cut_at
                .is_none_or(|cut| self.block_step() < cut as usize)
        })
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
        self.own().steps.len()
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
        self.seek(
            self.own()
                .steps
                .partition_point(|&each| u64::from(each) <= step)
                .saturating_sub(1),
        );
    }

    /// How many steps the whole block had taken before this one.
    pub fn block_step(&self) -> usize {
        self.own().steps.get(self.position).map_or(
            self.own().steps.last().map_or(0, |last| last + 1),
            |&step| step,
        ) as usize
    }

    /// For each warp of the block, the lanes with which it runs this statement as often as this warp has by now.
    pub fn masks_across_block(&self) -> Option<Vec<Mask>> {
        let site = self.step()?.site;
        let earlier = (0..self.position)
            .filter(|&at| self.step_at(at).is_some_and(|step| step.site == site))
            .count();
        let mut visits = vec![(0, 0); self.block().warps.len()];
        for step in self.block().steps.iter().filter(|step| step.site == site) {
            let (count, mask) = &mut visits[step.warp as usize];
            *mask = if *count == earlier { step.mask } else { *mask };
            *count += 1;
        }
        Some(visits.into_iter().map(|(_, mask)| mask).collect())
    }

    pub fn step_at(&self, position: usize) -> Option<&Step> {
        self.own()
            .steps
            .get(position)
            .map(|&index| &self.block().steps[index as usize])
    }

    pub fn step(&self) -> Option<&Step> {
        self.step_at(self.position)
    }

    pub fn site(&self, site: u32) -> &Site {
        &self.trace.sites[site as usize]
    }

    pub fn idle(&self) -> &[Idle] {
        self.step()
            .map_or(&[], |step| &self.block().idle[step.idle as usize])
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
        let mut later = (self.position + 1..self.len())
            .take(HORIZON)
            .filter_map(|position| self.step_at(position));
        later.find(|step| step.mask & now != 0 && step.mask & !now != 0)
    }

    /// The variables that are in scope for `lane`, each with the write that gave it its value before this step.
    pub fn writes(&self, lane: usize) -> Vec<(&Variable, &Write)> {
        let (Some(step), Some(writes)) = (self.step(), &self.block().writes) else {
            return Vec::new();
        };
        let site = if let LaneState::Idle(idle) = self.lane(lane) {
            idle.cause
        } else {
            step.site
        };
        let in_scope = self
            .trace
            .variables
            .iter()
            .zip(0..)
            .filter(|(variable, _)| variable.scope.contains(&site));
        let latest = |id: u32| {
            let own = self.own().writes.get(&id)?;
            let before = own.partition_point(|&write| {
                (writes[write as usize].step as usize) < self.block_step()
            });
            own[..before]
                .iter()
                .rev()
                .take(HORIZON)
                .map(|&write| &writes[write as usize])
                .find(|write| write.mask >> lane & 1 == 1)
        };
        in_scope
            .filter_map(|(variable, id)| Some((variable, latest(id)?)))
            .collect()
    }

    pub fn values(&self, lane: usize) -> Vec<(&Variable, u64)> {
        let value = |write: &Write| {
            of_lane(&write.values, write.mask, lane).or(write.values.first().copied())
        };
        self.writes(lane)
            .into_iter()
            .filter_map(|(variable, write)| Some((variable, value(write)?)))
            .collect()
    }
}
