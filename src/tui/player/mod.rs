//! One run and the moment in it that is on the screen. This is all that a pane reads.

mod estimated;
mod highlight;
mod listing;
mod picture;
mod position;
mod study;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::analysis::instructions;
use crate::engine::Job;
use crate::lesson::Timed;
use crate::trace::{Cursor, Issue, Offer, Timetable};
pub use highlight::Highlighter;
pub use listing::{FileLine, Listing, ListingRow};
pub use picture::{DrawnScales, Picture, PictureAction, time_at};
pub use position::{Bookmark, first_block, moved_line, seek_same_statement, statement_at};

/// What one step of the animation is. Each pane asks for one, and the last in this list that is asked for wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepUnit {
    /// A statement of the chosen warp.
    WarpStatement,
    /// A statement of whichever of the block's warps runs next.
    BlockStatement,
    /// An instruction of the chosen warp.
    Instruction,
    /// A time at which the timetable changes.
    Time,
}

pub struct Player {
    /// How to run it again. `None` for a saved trace.
    pub job: Option<Job>,
    pub cursor: Cursor,
    pub listing: Listing,
    pub lane: usize,
    pub breakpoints: BTreeSet<FileLine>,
    /// While the learner plays scheduler, which of the runnable paths is chosen.
    pub chosen_path: Option<usize>,
    /// The units that the panes on the screen ask for.
    wanted_units: Vec<StepUnit>,

    pub shows_hex: bool,
    pub is_predicated: bool,
    /// The warp's instructions, while a pane asks for them.
    pub issues: Vec<Issue>,
    pub issue_index: usize,

    pub picture: Picture,
    estimate: study::Study<estimated::Estimated>,

    timetable: Option<Timetable>,
    /// The times at which the timetable changes, in order.
    times: Vec<u64>,
    time_index: usize,

    /// A lesson's measured times, one for each value of its knob.
    pub timings: Vec<Timed>,
    pub chosen_timing: Option<usize>,
}

impl Player {
    pub fn new(job: Option<Job>, cursor: Cursor) -> Player {
        let timetable = cursor.launch().timetable.clone();
        let mut player = Player {
            job,
            listing: Listing::of(&cursor.trace),
            cursor,
            lane: 0,
            breakpoints: BTreeSet::new(),
            chosen_path: None,
            wanted_units: Vec::new(),
            shows_hex: false,
            is_predicated: false,
            issues: Vec::new(),
            issue_index: 0,
            picture: Picture::default(),
            estimate: study::Study::default(),
            timetable: None,
            times: Vec::new(),
            time_index: 0,
            timings: Vec::new(),
            chosen_timing: None,
        };
        player.set_timetable(timetable);
        player.picture.look_at(&player.cursor);
        player
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark::of(&self.cursor)
    }

    pub fn is_simulated(&self) -> bool {
        self.cursor.trace.origin.is_simulated()
    }

    /// The job, if running it again on the simulator gives the run that is on the screen.
    pub fn simulated_job(&self) -> Option<&Job> {
        let is_what_if = self.cursor.block().formed.is_some();
        self.job
            .as_ref()
            .filter(|_| self.is_simulated() && !is_what_if)
    }

    /// Brings the data picture up to date, and says whether it still waits for a run.
    pub fn update_picture(&mut self, patience: Duration) -> bool {
        let (Some(_), Some(job)) = (self.simulated_job(), &self.job) else {
            return false;
        };
        self.picture.update(job, &self.cursor, patience);
        self.picture.is_pending()
    }

    pub fn is_in_run_of(&self, cursor: &Cursor) -> bool {
        Arc::ptr_eq(&cursor.trace, &self.cursor.trace)
    }

    /// Moves to a cursor, which may be in another launch or another run.
    pub fn look_at(&mut self, cursor: Cursor) {
        let is_same_run = self.is_in_run_of(&cursor);
        if !is_same_run {
            self.listing = Listing::of(&cursor.trace);
        }
        if !is_same_run || cursor.launch_index() != self.cursor.launch_index() {
            self.set_timetable(cursor.launch().timetable.clone());
            self.picture.look_at(&cursor);
        }
        self.cursor = cursor;
        self.choose_lane(self.lane);
    }

    pub fn choose_lane(&mut self, lane: usize) {
        self.lane = lane.min(self.cursor.launch().warp_size as usize - 1);
    }

    pub fn choose_warp(&mut self, warp: usize) {
        let block_step = self.cursor.block_step();
        self.cursor.choose_warp(warp);
        if self.unit() == StepUnit::BlockStatement {
            self.cursor.seek_from(block_step);
        }
    }

    /// Lists the warp's instructions again, if any pane wants them. Call it once the cursor or the panes have changed.
    pub fn refresh(&mut self, wanted_units: Vec<StepUnit>) {
        self.wanted_units = wanted_units;
        self.issues.clear();
        if self.wanted_units.contains(&StepUnit::Instruction) {
            let cursor = &self.cursor;
            self.issues = instructions::issues(
                cursor.launch(),
                cursor.block(),
                cursor.warp(),
                self.is_predicated,
            );
        }
        self.issue_index = self.first_issue_at(&self.cursor);
    }

    fn first_issue_at(&self, cursor: &Cursor) -> usize {
        self.issues
            .partition_point(|issue| (issue.step as usize) < cursor.block_step())
    }

    pub fn unit(&self) -> StepUnit {
        // A device's trace has no instructions to step through.
        let is_possible =
            |unit: &StepUnit| *unit != StepUnit::Instruction || !self.issues.is_empty();
        let possible = self.wanted_units.iter().copied().filter(is_possible);
        possible.max().unwrap_or(StepUnit::WarpStatement)
    }

    pub fn set_timetable(&mut self, timetable: Option<Timetable>) {
        self.times = timetable.as_ref().map_or_else(Vec::new, times_of_change);
        self.timetable = timetable;
        self.time_index = 0;
    }

    pub fn timetable(&self) -> Option<&Timetable> {
        self.timetable.as_ref()
    }

    /// The time in the timetable that is on the screen.
    pub fn time(&self) -> u64 {
        self.time_at(self.time_index)
    }

    pub fn time_at(&self, step: usize) -> u64 {
        self.times.get(step).copied().unwrap_or(0)
    }

    /// The times at which a block starts or ends.
    pub fn times_of_blocks(&self) -> BTreeSet<u64> {
        let stays = self.timetable.iter().flat_map(|table| &table.stays);
        stays.flat_map(|stay| [stay.start, stay.end]).collect()
    }

    /// Whether the latency model could give this run the timetable that it lacks.
    pub fn can_model_timetable(&self) -> bool {
        self.timetable.is_none() && self.job.is_some() && self.is_simulated()
    }

    /// The paths that could run next, while the learner plays scheduler.
    pub fn runnable_paths(&self) -> Option<&Offer> {
        self.chosen_path?;
        self.cursor.launch().offer.as_ref()
    }

    pub fn step_count(&self) -> usize {
        match self.unit() {
            StepUnit::WarpStatement => self.cursor.len(),
            StepUnit::BlockStatement => self.cursor.block().steps.len(),
            StepUnit::Instruction => self.issues.len(),
            StepUnit::Time => self.times.len().saturating_sub(1),
        }
    }

    /// From 0 to [`Self::step_count`], which is the end.
    pub fn current_step(&self) -> usize {
        match self.unit() {
            StepUnit::WarpStatement => self.cursor.position(),
            StepUnit::BlockStatement => self.cursor.block_step(),
            StepUnit::Instruction => self.issue_index,
            StepUnit::Time => self.time_index,
        }
    }

    /// The step at which another cursor in this warp stands.
    pub fn step_of(&self, cursor: &Cursor) -> usize {
        match self.unit() {
            StepUnit::WarpStatement => cursor.position(),
            StepUnit::BlockStatement => cursor.block_step(),
            StepUnit::Instruction => self.first_issue_at(cursor),
            StepUnit::Time => 0,
        }
    }

    pub fn seek(&mut self, step: usize) {
        let step = step.min(self.step_count());
        match self.unit() {
            StepUnit::WarpStatement => self.cursor.seek(step),
            StepUnit::BlockStatement => self.cursor.follow(step),
            StepUnit::Instruction => {
                self.issue_index = step;
                let issue = self.issues.get(step);
                let block_step = issue.map_or(usize::MAX, |issue| issue.step as usize);
                self.cursor.seek_from(block_step);
            }
            StepUnit::Time => self.time_index = step,
        }
    }

    /// The line that the warp runs at one of its steps.
    pub fn line_at(&self, position: usize) -> Option<FileLine> {
        let step = self.cursor.step_at(position)?;
        Some(FileLine::of(self.cursor.site(step.site)))
    }

    /// `None` once the warp has ended.
    pub fn current_line(&self) -> Option<FileLine> {
        self.line_at(self.cursor.position())
    }

    pub fn has_breakpoint_at(&self, position: usize) -> bool {
        self.line_at(position)
            .is_some_and(|line| self.breakpoints.contains(&line))
    }
}

fn times_of_change(timetable: &Timetable) -> Vec<u64> {
    let mut times = BTreeSet::from([0, timetable.length]);
    for stay in &timetable.stays {
        times.extend([stay.start, stay.end]);
    }
    for warp in &timetable.warps {
        times.extend(warp.states.iter().map(|&(start, _)| start));
    }
    times.range(..=timetable.length).copied().collect()
}
