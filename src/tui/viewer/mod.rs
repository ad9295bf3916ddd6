//! The picture of a run: its panes, a second run that may stand beside it, and the animation that moves them both.

mod draw;
mod playback;
mod runnable;

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pane;
use super::player::{Player, StepUnit};
use super::view::{self, VIEWS};
use crate::engine::Job;
use crate::lesson::Pane;
use crate::trace::{Cursor, Finding, Kind, Trace};
pub use draw::DrawOptions;
pub use playback::Playback;

/// A timetable has many steps, so it is sped up to take about this many of the usual steps' time.
const TIMETABLE_STEPS: f64 = 15.0;
const MOST_TIMETABLE_SPEEDUP: f64 = 200.0;

pub struct Viewer {
    pub player: Player,
    /// Another run, which moves in step with the first.
    versus: Option<Player>,
    /// How many steps the second run is ahead of the first.
    versus_lead: isize,
    panes: Vec<Pane>,
    pub playback: Playback,
    /// The run before the last edit, to compare with.
    pub before_edit: Option<Arc<Trace>>,
    /// A launch that was typed and did not run, kept so that it can be mended.
    pub typed_launch: Option<String>,
    /// The learner has moved to a moment of their own choosing.
    pub has_chosen_moment: bool,
    /// The data picture was among the extra panes when it was last drawn.
    has_extra_picture: Cell<bool>,
    /// The first row of the report that is in sight. `None` if all of it was, when it was last drawn.
    scroll: Cell<Option<usize>>,
}

impl Viewer {
    pub fn new(job: Option<Job>, cursor: Cursor) -> Viewer {
        let panes = if cursor.block().formed.is_some() {
            vec![Pane::Source, Pane::Formed]
        } else {
            VIEWS[view::DEFAULT].panes.to_vec()
        };
        let mut viewer = Viewer {
            player: Player::new(job, cursor),
            versus: None,
            versus_lead: 0,
            panes,
            playback: Playback::default(),
            before_edit: None,
            typed_launch: None,
            has_chosen_moment: false,
            has_extra_picture: Cell::new(false),
            scroll: Cell::new(None),
        };
        viewer.refresh();
        viewer
    }

    pub fn cursor(&self) -> &Cursor {
        &self.player.cursor
    }

    pub fn panes(&self) -> &[Pane] {
        &self.panes
    }

    pub fn shows(&self, pane: Pane) -> bool {
        self.panes.contains(&pane)
    }

    pub fn show(&mut self, panes: &[Pane]) {
        self.panes = panes.to_vec();
        self.versus_lead = 0;
        self.scroll.set(None);
        self.refresh();
    }

    pub fn show_view(&mut self, view: usize) {
        self.show(VIEWS[view].panes);
        if !self.shows(Pane::Data) {
            return;
        }
        self.player.picture.pick_any();
        // The finished picture tells most, unless the learner came here to see some other moment.
        if !self.has_chosen_moment {
            self.pause_at(self.step_count());
        }
    }

    pub fn can_scroll(&self) -> bool {
        self.scroll.get().is_some()
    }

    /// Drawing brings it back from past the end.
    pub fn scroll_by(&mut self, rows: isize) {
        let first = self
            .scroll
            .get()
            .map(|first| first.saturating_add_signed(rows));
        self.scroll.set(first);
    }

    /// Whether a finding is best seen in the data picture.
    pub fn can_picture(&self, finding: &Finding) -> bool {
        let is_about_cells = matches!(
            finding.kind,
            Kind::WrongResult | Kind::Race | Kind::Unwritten
        );
        is_about_cells && finding.cell.is_some() && self.player.simulated_job().is_some()
    }

    /// Shows the finished picture of a finding's launch, with the finding's first cell picked.
    pub fn picture_finding(&mut self, finding: &Finding) {
        let trace = &self.cursor().trace;
        let launch = match finding.moment {
            Some(moment) if finding.kind == Kind::Race => moment.launch,
            _ => trace.launches.len() - 1,
        };
        if let Some(cursor) = Cursor::new(trace.clone(), launch, self.cursor().block().index, 0) {
            self.look_at(cursor);
        }
        self.player.picture.show_finding(finding);
        self.has_chosen_moment = false;
        self.show_view(view::showing(Pane::Data));
    }

    pub fn awaits_extra_picture(&self) -> bool {
        let can_run = self.player.simulated_job().is_some();
        self.has_extra_picture.get() && can_run && self.player.picture.is_pending()
    }

    /// Starts and takes in the runs that the panes need, and says whether any is still under way.
    pub fn update(&mut self, patience: Duration) -> bool {
        let mut is_pending = self.update_pictures(patience);
        if Pane::ESTIMATED.into_iter().any(|pane| self.shows(pane)) {
            for player in [&mut self.player].into_iter().chain(&mut self.versus) {
                is_pending |= player.update_estimate(patience);
            }
        }
        is_pending
    }

    fn update_pictures(&mut self, patience: Duration) -> bool {
        let needs_survey = pane::specs(&self.panes).any(|spec| spec.needs_survey);
        if !needs_survey && !self.has_extra_picture.get() {
            return false;
        }
        let mut is_pending = self.player.update_picture(patience);
        if let Some(other) = &mut self.versus {
            other.picture.imitate(&self.player.picture);
            is_pending |= other.update_picture(patience);
        }
        is_pending
    }

    /// `None` if a lesson has chosen panes that make up no view.
    pub fn view(&self) -> Option<usize> {
        VIEWS.iter().position(|view| view.panes == self.panes)
    }

    pub fn versus(&self) -> Option<&Player> {
        self.versus.as_ref()
    }

    pub fn set_versus(&mut self, other: Option<Player>) {
        self.versus = other;
        self.versus_lead = 0;
        self.refresh();
    }

    /// Puts the second run at `cursor` while the first stays, and keeps the two that far apart.
    pub fn align_versus(&mut self, cursor: &Cursor) {
        let step = self.player.current_step();
        if let Some(other) = &self.versus {
            self.versus_lead = other.step_of(cursor) as isize - step as isize;
            self.seek(step);
        }
    }

    pub fn take_versus(&mut self) -> Option<Player> {
        self.versus.take()
    }

    /// Brings everything that follows from the player's cursor and the panes up to date.
    pub fn refresh(&mut self) {
        let units: Vec<StepUnit> = pane::specs(&self.panes).map(|spec| spec.unit).collect();
        self.player.refresh(units.clone());
        if let Some(other) = &mut self.versus {
            other.cursor.choose_warp(self.player.cursor.warp());
            other.choose_lane(self.player.lane);
            other.shows_hex = self.player.shows_hex;
            other.refresh(units);
            other.seek(
                self.player
                    .current_step()
                    .saturating_add_signed(self.versus_lead),
            );
        }
    }

    /// Moves to a cursor, which may be in another launch or another run.
    pub fn look_at(&mut self, cursor: Cursor) {
        if !self.player.is_in_run_of(&cursor) {
            self.typed_launch = None;
        }
        self.player.look_at(cursor);
        self.refresh();
    }

    pub fn choose_lane(&mut self, lane: usize) {
        self.player.choose_lane(lane);
        if let Some(other) = &mut self.versus {
            other.choose_lane(lane);
        }
    }

    pub fn choose_warp(&mut self, warp: usize) {
        self.player.choose_warp(warp);
        self.refresh();
    }

    pub fn steps_in_time(&self) -> bool {
        self.player.unit() == StepUnit::Time
    }

    /// Of two runs, the longer counts.
    pub fn step_count(&self) -> usize {
        let other = self.versus().map_or(0, Player::step_count);
        let other = other.saturating_add_signed(-self.versus_lead);
        self.player.step_count().max(other)
    }

    /// Those of `steps` that are worth stopping at, both ends among them. Of a timetable, at most about `most` are.
    pub fn telling_steps(&self, steps: RangeInclusive<usize>, most: usize) -> Vec<usize> {
        let mut telling: Vec<usize> = steps.clone().collect();
        if !self.steps_in_time() {
            return telling;
        }
        if !self.shows(Pane::Scheduler) {
            let changes = self.player.times_of_blocks();
            telling.retain(|&step| {
                step == *steps.start() || changes.contains(&self.player.time_at(step))
            });
        }
        let stride = telling.len().div_ceil(most).max(1);
        telling = telling
            .into_iter()
            .step_by(stride)
            .chain([*steps.end()])
            .collect();
        telling.dedup();
        telling
    }

    /// From 0 to [`Self::step_count`]. Once the first run has ended, a longer second one carries on.
    pub fn current_step(&self) -> usize {
        let step = self.player.current_step();
        let has_ended = step == self.player.step_count();
        match &self.versus {
            Some(other) if has_ended => step.max(
                other
                    .current_step()
                    .saturating_add_signed(-self.versus_lead),
            ),
            _ => step,
        }
    }

    fn is_at_end(&self) -> bool {
        self.current_step() == self.step_count()
    }

    /// The step at which `cursor` stands. The end of its warp stands for the end of everything.
    pub fn step_of(&self, cursor: &Cursor) -> usize {
        if cursor.at_end() {
            self.step_count()
        } else {
            self.player.step_of(cursor)
        }
    }

    pub fn seek(&mut self, step: usize) {
        self.player.seek(step);
        if let Some(other) = &mut self.versus {
            other.seek(step.saturating_add_signed(self.versus_lead));
        }
    }

    pub fn pause_at(&mut self, step: usize) {
        self.playback.pause();
        self.seek(step);
    }

    /// Goes to one of the warp's own statements, whatever a step is in this view.
    pub fn pause_at_statement(&mut self, position: usize) {
        self.playback.pause();
        self.player.cursor.seek(position);
        self.refresh();
    }

    pub fn toggle_play(&mut self) {
        if self.playback.is_playing() {
            self.playback.pause();
            return;
        }
        self.playback.play_from(Instant::now());
        if self.is_at_end() {
            self.seek(0);
        }
    }

    pub fn steps_per_second(&self) -> f64 {
        let speed = self.playback.steps_per_second();
        if !self.steps_in_time() {
            return speed;
        }
        let speedup = self.step_count() as f64 / TIMETABLE_STEPS;
        speed * speedup.clamp(1.0, MOST_TIMETABLE_SPEEDUP).round()
    }

    /// `None` while it is paused.
    pub fn until_tick(&self, now: Instant) -> Option<Duration> {
        self.playback.until_next_step(now, self.steps_per_second())
    }

    /// Takes the steps that are due, and says whether there were any.
    pub fn tick(&mut self, now: Instant) -> bool {
        let due = self.playback.steps_due(now, self.steps_per_second());
        for _ in 0..due {
            if !self.advance() {
                self.playback.pause();
                break;
            }
            self.playback.play_from(now);
        }
        due > 0
    }

    /// Takes one step, and says whether playing goes on after it.
    fn advance(&mut self) -> bool {
        let next = self.current_step() + 1;
        let statement_before = self.cursor().block_step();
        if self.playback.loops {
            self.seek(next % self.step_count().max(1));
        } else {
            self.seek(next);
        }
        if self.is_at_end() {
            return false;
        }
        if self.playback.stop_at == Some(next) {
            self.playback.stop_at = None;
            return false;
        }
        // A statement of many instructions stops at its breakpoint only once.
        let is_new_statement = self.cursor().block_step() != statement_before;
        !(is_new_statement && self.player.has_breakpoint_at(self.cursor().position()))
    }
}
