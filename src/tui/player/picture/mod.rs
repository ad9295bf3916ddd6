//! The state of the data picture: how it is drawn, which cell is picked, and the runs that it has asked for.

mod controls;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::study::Study;
use crate::engine::Job;
use crate::picture::{ArrayState, CellId, Colouring, Origin, Replay, Scale, Shape, Survey, Time};
use crate::trace::Cursor;
use crate::tui::worker::Worker;
use controls::CellRequest;
pub use controls::PictureAction;

/// The block that is running, that of the picked cell's writer, and one to go back to.
const MOST_REPLAYS: usize = 3;
/// A survey is waited for this long at first, so that a quick one shows no sign of waiting.
const SURVEY_GRACE: Duration = Duration::from_millis(40);
/// Short enough that a key is still answered within a frame.
const REPLAY_GRACE: Duration = Duration::from_millis(4);

/// The scales of the picked cell's array, as it was last drawn.
#[derive(Clone, Copy)]
pub struct DrawnScales {
    pub shown: Scale,
    /// The one at which all of it is in sight.
    pub whole: Scale,
}

/// Names one write: of this cell, in this block and step.
type WriteKey = (CellId, u64, u32);

#[derive(Default)]
pub struct Picture {
    pub colouring: Colouring,
    /// The arrays to draw, if not all.
    pub only: Vec<String>,
    pub pick: Option<CellId>,
    /// `None` to fit each array into its room.
    pub zoom: Option<Scale>,
    pub drawn: Cell<Option<DrawnScales>>,
    /// The shapes that the learner has chosen, by the array's name, each with the number of cells that it is for.
    shapes: BTreeMap<String, (Shape, usize)>,
    /// A cell to pick once the survey has come.
    request: Option<CellRequest>,

    pub survey: Study<Survey>,
    /// The newest last.
    replays: VecDeque<Replay>,
    replaying: Option<(u64, Worker<Replay>)>,
    /// The block whose shared memory is drawn.
    pub tile_block: u64,
    origin: Option<(WriteKey, Origin)>,
}

/// Past the block's last step comes the end of the whole launch.
pub fn time_at(cursor: &Cursor) -> Time {
    if cursor.at_end() && cursor.block_step() == cursor.block().steps.len() {
        return Time::End;
    }
    Time::During {
        block: cursor.block().index,
        steps: cursor.steps_through(),
    }
}

impl Picture {
    pub fn survey(&self) -> Option<&Survey> {
        self.survey.get().map(AsRef::as_ref)
    }

    /// Call it when the cursor may have gone to another launch or another kernel. The pick stays, by its name.
    pub(super) fn look_at(&mut self, cursor: &Cursor) {
        let picked = self.pick_by_name();
        self.survey.look_at(cursor);
        if self.survey().is_none() {
            self.request = self.request.take().or(picked);
            self.pick = None;
            self.replays.clear();
            self.replaying = None;
            self.origin = None;
        }
    }

    pub fn is_pending(&self) -> bool {
        self.survey.is_pending() || self.replaying.is_some()
    }

    /// Starts the runs that the picture lacks, and takes in those that end within `patience`.
    pub(super) fn update(&mut self, job: &Job, cursor: &Cursor, patience: Duration) {
        let trace = cursor.trace.clone();
        let launch = cursor.launch_index();
        let is_new = self
            .survey
            .start(job, move |job| Survey::of_launch(&job, &trace, launch));
        self.survey
            .collect(if is_new { SURVEY_GRACE } else { patience });
        if self.survey().is_none() {
            return;
        }
        self.grant_request();
        let time = time_at(cursor);
        let writer_block = self.final_writer_block();
        match time {
            Time::During { block, .. } => self.tile_block = block,
            Time::End => self.tile_block = writer_block.unwrap_or(self.tile_block),
        }
        let mut blocks = [Some(self.tile_block), writer_block].into_iter().flatten();
        if blocks.all(|block| self.fetch_replay(job, block, patience)) {
            self.replaying = None;
        }
        self.find_origin(time);
    }

    fn final_writer_block(&self) -> Option<u64> {
        let pick = self.pick?;
        Some(self.survey()?.writer(pick.array, pick.cell)?.block)
    }

    pub fn replay(&self, block: u64) -> Option<&Replay> {
        self.replays.iter().find(|replay| replay.block == block)
    }

    /// Says whether the block's replay is there.
    fn fetch_replay(&mut self, job: &Job, block: u64, mut patience: Duration) -> bool {
        let Some(survey) = self.survey.get().cloned() else {
            return false;
        };
        let is_under_way = self
            .replaying
            .as_ref()
            .is_some_and(|(running, _)| *running == block);
        if self.replay(block).is_some() {
            return true;
        }
        if !is_under_way {
            let work = move |job: Job| Ok(Replay::of(&survey, block, job.limits));
            self.replaying = Some((block, Worker::start(job.clone(), work)));
            patience = patience.max(REPLAY_GRACE);
        }
        let Some(outcome) = self
            .replaying
            .as_ref()
            .and_then(|(_, worker)| worker.wait(patience))
        else {
            return false;
        };
        self.replaying = None;
        if self.replays.len() == MOST_REPLAYS {
            let unneeded = self
                .replays
                .iter()
                .position(|each| each.block != self.tile_block);
            self.replays.remove(unneeded.unwrap_or(0));
        }
        // A replay that failed counts as one in which nothing happened, so that it is not tried for ever.
        self.replays
            .push_back(outcome.unwrap_or_else(|_| Replay::empty(block)));
        true
    }

    /// The write whose value the picked cell holds, or if it has had none yet, the one that it will end with.
    fn picked_write(&self, time: Time) -> Option<(&Replay, usize)> {
        let pick = self.pick?;
        let in_view = self.replay(self.tile_block);
        if let (Time::During { steps, .. }, Some(replay)) = (time, in_view)
            && replay.step_of_write(pick, steps).is_some()
        {
            return Some((replay, steps));
        }
        let block = self.final_writer_block().unwrap_or(self.tile_block);
        Some((self.replay(block)?, usize::MAX))
    }

    fn find_origin(&mut self, time: Time) {
        let known = self.origin.take();
        let (Some(survey), Some(pick)) = (self.survey(), self.pick) else {
            return;
        };
        let Some((replay, steps)) = self.picked_write(time) else {
            return;
        };
        let Some(step) = replay.step_of_write(pick, steps) else {
            return;
        };
        let key = (pick, replay.block, step);
        let unchanged = known.filter(|(known, _)| *known == key);
        self.origin = unchanged.or_else(|| Some((key, replay.origin(survey, pick, steps)?)));
    }

    /// Of the picked cell. `None` if nothing writes it, and while its block is being run again.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref().map(|(_, origin)| origin)
    }

    pub fn state<'a>(&'a self, survey: &'a Survey, array: usize, time: Time) -> ArrayState<'a> {
        ArrayState::new(survey, self.replay(self.tile_block), array, time)
    }

    pub fn shape(&self, survey: &Survey, array: usize) -> Shape {
        let array = &survey.arrays()[array];
        match self.shapes.get(&array.name) {
            Some(&(shape, cells)) if cells == array.cells => shape,
            _ => array.shape,
        }
    }

    /// Such as `c[17][41]`.
    pub fn name_of(&self, survey: &Survey, id: CellId) -> String {
        let array = &survey.arrays()[id.array];
        let subscripts = self
            .shape(survey, id.array)
            .subscripts(id.cell, array.cells);
        format!("{}{subscripts}", array.name)
    }

    /// In the order in which they are drawn.
    pub fn arrays(&self, survey: &Survey) -> Vec<usize> {
        let named = self.only.iter().filter_map(|name| survey.array_named(name));
        let named: Vec<usize> = named.collect();
        if named.is_empty() {
            survey.used_arrays()
        } else {
            named
        }
    }
}
