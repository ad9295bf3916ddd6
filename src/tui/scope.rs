//! What the scope is looking at, and how that moves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::listing::Listing;
use crate::engine::Job;
use crate::lesson::Pane;
use crate::trace::{Cursor, Trace};

/// Statements per second.
const SPEEDS: [f64; 9] = [0.5, 1.0, 1.5, 3.0, 6.0, 12.0, 30.0, 120.0, 1200.0];
const USUAL_SPEED: usize = 2;
const FRAME: Duration = Duration::from_millis(16);
const VIEWS: [&[Pane]; 3] = [
    &[Pane::Source, Pane::Timeline, Pane::Lane],
    &[Pane::Launch, Pane::Grid, Pane::Block],
    &[Pane::Source, Pane::Warps, Pane::Lane],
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
        self.block_step.into_iter().for_each(|step| cursor.seek_block_step(step));
        Some(cursor)
    }
}

pub struct Scope {
    /// How to run it again. `None` for a saved trace.
    pub job: Option<Job>,
    pub cursor: Cursor,
    pub listing: Listing,
    pub lane: usize,
    pub panes: Vec<Pane>,
    /// While it plays, when it last moved.
    moved: Option<Instant>,
    speed: usize,
    /// Starts again when it comes to the end.
    pub loops: bool,
}

impl Scope {
    pub fn new(job: Option<Job>, cursor: Cursor) -> Scope {
        let listing = Listing::of(&cursor.trace);
        Scope { job, cursor, listing, lane: 0, panes: VIEWS[0].into(), moved: None, speed: USUAL_SPEED, loops: false }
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
        if !Arc::ptr_eq(&cursor.trace, &self.cursor.trace) {
            self.listing = Listing::of(&cursor.trace);
        }
        self.cursor = cursor;
        self.choose_lane(0);
    }

    pub fn choose_lane(&mut self, by: isize) {
        self.lane = self.lane.saturating_add_signed(by).min(self.cursor.launch().warp_size as usize - 1);
    }

    pub fn next_view(&mut self) {
        let next = VIEWS.iter().position(|view| *view == self.panes).map_or(0, |now| now + 1);
        self.panes = VIEWS[next % VIEWS.len()].into();
    }

    pub fn step(&mut self, by: isize) {
        self.moved = None;
        self.cursor.seek(self.cursor.position().saturating_add_signed(by));
    }

    pub fn is_playing(&self) -> bool {
        self.moved.is_some()
    }

    pub fn toggle_play(&mut self) {
        self.moved = if self.is_playing() { None } else { Some(Instant::now()) };
        if self.is_playing() && self.cursor.at_end() {
            self.cursor.seek(0);
        }
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn change_speed(&mut self, by: isize) {
        self.speed = self.speed.saturating_add_signed(by).min(SPEEDS.len() - 1);
        self.moved = self.moved.map(|_| Instant::now());
    }

    pub fn until_tick(&self, now: Instant) -> Option<Duration> {
        Some((self.moved? + Duration::from_secs_f64(1.0 / self.speed())).saturating_duration_since(now).max(FRAME))
    }

    pub fn tick(&mut self, now: Instant) {
        let Some(moved) = self.moved else { return };
        let due = (now.saturating_duration_since(moved).as_secs_f64() * self.speed()) as usize;
        if due > 0 {
            // After a pause, as under a sheet, it goes on from where it was.
            let position = self.cursor.position() + due.min(1 + self.speed() as usize / 20);
            self.cursor.seek(if self.loops { position % self.cursor.len().max(1) } else { position });
            self.moved = Some(now).filter(|_| !self.cursor.at_end());
        }
    }
}
