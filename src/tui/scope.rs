//! What the scope is looking at, and how that moves.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::listing::Listing;
use crate::analysis::instructions;
use crate::engine::Job;
use crate::lesson::{Pane, Timed};
use crate::trace::{Cursor, Issue, Moment, Offer, Timetable, Trace};

/// Steps per second.
const SPEEDS: [f64; 9] = [0.5, 1.0, 1.5, 3.0, 6.0, 12.0, 30.0, 120.0, 1200.0];
const USUAL_SPEED: usize = 2;
const FRAME: Duration = Duration::from_millis(16);

pub const VIEWS: [(&str, &[Pane]); 10] = [
    ("lanes", &[Pane::Source, Pane::Timeline, Pane::Lane]),
    ("grid", &[Pane::Launch, Pane::Grid, Pane::Block]),
    ("warps", &[Pane::Source, Pane::Warps, Pane::Barrier]),
    ("code", &[Pane::Instructions, Pane::Lane]),
    ("paths", &[Pane::Source, Pane::Stack, Pane::Lane]),
    ("memory", &[Pane::Source, Pane::Memory, Pane::Buffers]),
    (
        "values",
        &[Pane::Source, Pane::Variables, Pane::Shuffle, Pane::Lane],
    ),
    ("chip", &[Pane::Machine, Pane::Scheduler]),
    ("cost", &[Pane::Heat, Pane::Totals]),
    ("report", &[Pane::Findings, Pane::Results, Pane::Output]),
];

/// A place in a run, which may not be recorded yet.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub launch: usize,
    pub block: u64,
    pub warp: usize,
    /// Among the warp's steps.
    pub position: usize,
    /// Among the block's steps. It overrides `position`.
    pub block_step: Option<u64>,
}

impl Spot {
    pub fn find(self, trace: &Arc<Trace>) -> Option<Cursor> {
        let mut cursor = Cursor::new(trace.clone(), self.launch, self.block, self.warp)?;
        cursor.seek(self.position);
        self.block_step
            .into_iter()
            .for_each(|step| cursor.seek_block_step(step));
        Some(cursor)
    }
}

impl From<Moment> for Spot {
    fn from(moment: Moment) -> Spot {
        Spot {
            launch: moment.launch,
            block: moment.block,
            warp: moment.warp as usize,
            position: 0,
            block_step: Some(moment.step),
        }
    }
}

/// What a step is, which depends on the panes.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Warp,
    Block,
    Instruction,
    Time,
}

pub struct Scope {
    /// How to run it again. `None` for a saved trace.
    pub job: Option<Job>,
    pub cursor: Cursor,
    pub listing: Listing,
    pub lane: usize,
    panes: Vec<Pane>,
    /// Another run, which moves in step.
    pub versus: Option<Box<Scope>>,
    /// The run before the last edit.
    pub before_edit: Option<Arc<Trace>>,
    /// By file and line.
    pub breakpoints: BTreeSet<(u32, u32)>,
    /// A launch that was typed and has not run, to be mended.
    pub typed_launch: Option<String>,
    pub predicated: bool,
    pub hex: bool,
    /// The warp's instructions while they are shown, and the one in hand.
    pub issues: Vec<Issue>,
    pub issue: usize,
    /// With the times at which it changes, and the one in hand.
    timetable: Option<(Timetable, Vec<u64>)>,
    instant: usize,
    pub timings: Vec<Timed>,
    pub timing: Option<usize>,
    /// While the learner plays scheduler, the offered path that is in hand.
    pub choice: Option<usize>,
    /// While it plays, when it last moved.
    moved: Option<Instant>,
    speed: usize,
    /// Playing stops here once.
    pub stop_at: Option<usize>,
    /// Starts again when it comes to the end.
    pub loops: bool,
}

impl Scope {
    pub fn new(job: Option<Job>, cursor: Cursor) -> Scope {
        let panes = if cursor.block().formed.is_some() {
            vec![Pane::Source, Pane::Formed]
        } else {
            VIEWS[0].1.into()
        };
        let mut scope = Scope {
            job,
            listing: Listing::of(&cursor.trace),
            cursor,
            lane: 0,
            panes,
            versus: None,
            before_edit: None,
            breakpoints: BTreeSet::new(),
            typed_launch: None,
            predicated: false,
            hex: false,
            issues: Vec::new(),
            issue: 0,
            timetable: None,
            instant: 0,
            timings: Vec::new(),
            timing: None,
            choice: None,
            moved: None,
            speed: USUAL_SPEED,
            stop_at: None,
            loops: false,
        };
        scope.set_timetable(scope.cursor.launch().timetable.clone());
        scope
    }

    pub fn spot(&self) -> Spot {
        let cursor = &self.cursor;
        Spot {
            launch: cursor.launch_index(),
            block: cursor.block().index,
            warp: cursor.warp(),
            position: cursor.position(),
            block_step: None,
        }
    }

    pub fn look_at(&mut self, cursor: Cursor) {
        let is_same_run = Arc::ptr_eq(&cursor.trace, &self.cursor.trace);
        if !is_same_run {
            (self.listing, self.typed_launch) = (Listing::of(&cursor.trace), None);
        }
        if !is_same_run || cursor.launch_index() != self.cursor.launch_index() {
            self.set_timetable(cursor.launch().timetable.clone());
        }
        self.cursor = cursor;
        self.choose_lane(self.lane);
        self.refresh();
    }

    pub fn panes(&self) -> &[Pane] {
        &self.panes
    }

    pub fn show(&mut self, panes: &[Pane]) {
        self.panes = panes.into();
        self.refresh();
    }

    pub fn view(&self) -> Option<usize> {
        VIEWS.iter().position(|(_, panes)| *panes == self.panes)
    }

    /// Brings what follows from the cursor up to date.
    pub fn refresh(&mut self) {
        let (cursor, is_shown) = (&self.cursor, self.panes.contains(&Pane::Instructions));
        self.issues = if is_shown {
            instructions::issues(
                cursor.launch(),
                cursor.block(),
                cursor.warp(),
                self.predicated,
            )
        } else {
            Vec::new()
        };
        self.issue = self
            .issues
            .partition_point(|issue| (issue.step as usize) < cursor.block_step());
        if let Some(other) = &mut self.versus {
            other.cursor.choose_warp(cursor.warp());
            other.hex = self.hex;
            other.choose_lane(self.lane);
            other.show(&self.panes);
        }
        let at = self.own_at();
        self.versus.iter_mut().for_each(|other| other.seek(at));
    }

    pub fn choose_lane(&mut self, lane: usize) {
        self.lane = lane.min(self.cursor.launch().warp_size as usize - 1);
        self.versus
            .iter_mut()
            .for_each(|other| other.choose_lane(lane));
    }

    pub fn choose_warp(&mut self, warp: usize) {
        let now = self.cursor.block_step();
        self.cursor.choose_warp(warp);
        if self.axis() == Axis::Block {
            self.cursor.seek_from(now);
        }
        self.refresh();
    }

    pub fn set_timetable(&mut self, timetable: Option<Timetable>) {
        self.timetable = timetable.map(|table| {
            let stays = table.stays.iter().flat_map(|stay| [stay.start, stay.end]);
            let states = table
                .warps
                .iter()
                .flat_map(|warp| &warp.states)
                .map(|(start, _)| *start);
            let times: BTreeSet<u64> = stays
                .chain(states)
                .chain([0, table.length])
                .filter(|&time| time <= table.length)
                .collect();
            (table, times.into_iter().collect())
        });
        self.instant = 0;
    }

    /// With the time in hand.
    pub fn timetable(&self) -> Option<(&Timetable, u64)> {
        self.timetable
            .as_ref()
            .map(|(table, times)| (table, times[self.instant.min(times.len() - 1)]))
    }

    pub fn is_in_time(&self) -> bool {
        self.axis() == Axis::Time
    }

    /// Whether a step may be any warp's.
    pub fn follows_block(&self) -> bool {
        self.axis() == Axis::Block
    }

    pub fn lacks_timetable(&self) -> bool {
        self.timetable.is_none() && self.axis() == Axis::Time
    }

    /// The paths to choose from, while the learner plays scheduler.
    pub fn offer(&self) -> Option<&Offer> {
        self.choice.and(self.cursor.launch().offer.as_ref())
    }

    fn axis(&self) -> Axis {
        let shows = |panes: &[Pane]| self.panes.iter().any(|pane| panes.contains(pane));
        match () {
            () if shows(&[Pane::Machine, Pane::Scheduler]) => Axis::Time,
            () if !self.issues.is_empty() => Axis::Instruction,
            () if shows(&[Pane::Warps, Pane::Barrier]) => Axis::Block,
            () => Axis::Warp,
        }
    }

    fn own_extent(&self) -> usize {
        match self.axis() {
            Axis::Warp => self.cursor.len(),
            Axis::Block => self.cursor.block().steps.len(),
            Axis::Instruction => self.issues.len(),
            Axis::Time => self
                .timetable
                .as_ref()
                .map_or(0, |(_, times)| times.len() - 1),
        }
    }

    fn own_at(&self) -> usize {
        match self.axis() {
            Axis::Warp => self.cursor.position(),
            Axis::Block => self.cursor.block_step(),
            Axis::Instruction => self.issue,
            Axis::Time => self.instant,
        }
    }

    /// How many steps there are. Of two runs, the longer counts.
    pub fn extent(&self) -> usize {
        self.own_extent()
            .max(self.versus.as_ref().map_or(0, |other| other.extent()))
    }

    pub fn at(&self) -> usize {
        let has_ended = self.own_at() == self.own_extent();
        self.own_at().max(
            self.versus
                .as_ref()
                .filter(|_| has_ended)
                .map_or(0, |other| other.at()),
        )
    }

    /// The step at which `cursor` would be. The end of its warp stands for the end of everything.
    pub fn step_of(&self, cursor: &Cursor) -> usize {
        match self.axis() {
            _ if cursor.at_end() => self.extent(),
            Axis::Warp => cursor.position(),
            Axis::Block => cursor.block_step(),
            Axis::Instruction => self
                .issues
                .partition_point(|issue| (issue.step as usize) < cursor.block_step()),
            Axis::Time => 0,
        }
    }

    pub fn seek(&mut self, step: usize) {
        let (step, own) = (step.min(self.extent()), step.min(self.own_extent()));
        match self.axis() {
            Axis::Warp => self.cursor.seek(own),
            Axis::Block => self.cursor.follow(own),
            Axis::Instruction => {
                self.issue = own;
                self.cursor.seek_from(
                    self.issues
                        .get(own)
                        .map_or(usize::MAX, |issue| issue.step as usize),
                );
            }
            Axis::Time => self.instant = own,
        }
        self.versus.iter_mut().for_each(|other| other.seek(step));
    }

    pub fn step(&mut self, by: isize) {
        self.pause();
        self.seek(self.at().saturating_add_signed(by));
    }

    /// Goes to one of the warp's own steps.
    pub fn go_to(&mut self, position: usize) {
        self.pause();
        self.cursor.seek(position);
        self.refresh();
    }

    pub fn is_breakpoint(&self, position: usize) -> bool {
        self.cursor
            .step_at(position)
            .map(|step| self.cursor.site(step.site))
            .is_some_and(|site| self.breakpoints.contains(&(site.file, site.line)))
    }

    pub fn is_playing(&self) -> bool {
        self.moved.is_some()
    }

    pub fn pause(&mut self) {
        self.moved = None;
    }

    pub fn toggle_play(&mut self) {
        self.moved = if self.is_playing() {
            None
        } else {
            Some(Instant::now())
        };
        if self.is_playing() && self.at() == self.extent() {
            self.seek(0);
        }
    }

    /// The model's cycles are many, so they go by faster.
    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
            * if self.axis() == Axis::Time {
                (self.extent() as f64 / 15.0).clamp(1.0, 200.0).round()
            } else {
                1.0
            }
    }

    pub fn change_speed(&mut self, by: isize) {
        self.speed = self.speed.saturating_add_signed(by).min(SPEEDS.len() - 1);
        self.moved = self.moved.map(|_| Instant::now());
    }

    pub fn until_tick(&self, now: Instant) -> Option<Duration> {
        Some(
            (self.moved? + Duration::from_secs_f64(1.0 / self.speed()))
                .saturating_duration_since(now)
                .max(FRAME),
        )
    }

    /// Whether it moved.
    pub fn tick(&mut self, now: Instant) -> bool {
        let due = self.moved.map_or(0, |moved| {
            (now.saturating_duration_since(moved).as_secs_f64() * self.speed()) as usize
        });
        // After a pause, as under a sheet, it goes on from where it was.
        for _ in 0..due.min(1 + self.speed() as usize / 20) {
            let (next, was) = (self.at() + 1, self.cursor.block_step());
            self.seek(if self.loops {
                next % self.extent().max(1)
            } else {
                next
            });
            let is_over =
                self.at() == self.extent() || self.stop_at.take_if(|stop| *stop == next).is_some();
            self.moved = Some(now).filter(|_| {
                !(is_over
                    || was != self.cursor.block_step()
                        && self.is_breakpoint(self.cursor.position()))
            });
            if self.moved.is_none() {
                break;
            }
        }
        due > 0
    }
}
