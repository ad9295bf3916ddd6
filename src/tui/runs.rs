//! Starts runs in the background, and takes in what they bring.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::app::App;
use super::background::Background;
use super::keys::Action;
use super::overlay::Overlay;
use super::page::Turn;
use super::scope::{Scope, Spot, VIEWS};
use super::sheet::Sheet;
use crate::engine::Job;
use crate::lesson::{Mark, Pane, Stage, Timed};
use crate::source::{Error, Result};
use crate::trace::{Cursor, Timetable, Trace};

/// A run that ends within this time shows no sign of waiting.
const INSTANT: Duration = Duration::from_millis(120);
const INSTANT_WHILE_TYPING: Duration = Duration::from_millis(25);

pub enum Arrival {
    Page(Turn, Box<Stage>),
    Opened(Box<(Job, Trace)>),
    /// The same kernel again, for another block or with another setting.
    Rerun(Box<(Job, Trace)>, Spot),
    /// With a mark, if it is an exercise's solution.
    Edited(Result<Box<(Job, Trace)>>, Option<Mark>),
    Versus(Box<(Job, Trace)>),
    Timetable(Option<Timetable>),
    Timings(Vec<Timed>),
    /// Why there is nothing to bring, where that is no error.
    Word(&'static str),
}

pub fn explored(job: Job, block: u64) -> Result<Box<(Job, Trace)>> {
    job.explore(block).map(|trace| Box::new((job, trace)))
}

fn first_block(trace: &Arc<Trace>) -> Option<Cursor> {
    let (launch, block) = trace
        .launches
        .iter()
        .enumerate()
        .find_map(|(launch, each)| Some((launch, each.blocks.first()?.index)))?;
    Cursor::new(trace.clone(), launch, block, 0)
}

/// The same visit to the same statement, wherever an edit has moved it.
fn keep_place(old: &Cursor, new: &mut Cursor) {
    let site_at = |cursor: &Cursor, position: usize| cursor.step_at(position).map(|step| step.site);
    let Some(site) = site_at(old, old.position()) else {
        return new.seek(usize::MAX);
    };
    let visit = (0..old.position())
        .filter(|&position| {
            site_at(old, position).is_some_and(|each| old.site(each).text == old.site(site).text)
        })
        .count();
    let same = (0..new.len())
        .filter(|&position| {
            site_at(new, position).is_some_and(|each| new.site(each).text == old.site(site).text)
        })
        .nth(visit);
    new.seek(same.unwrap_or(old.position()));
}

/// The line of the same statement, wherever an edit has moved it.
fn moved_line(old: &Trace, new: &Trace, place: (u32, u32)) -> (u32, u32) {
    let lines_of = |trace: &Trace, text: &str| {
        trace
            .sites
            .iter()
            .filter(|site| site.text == text)
            .map(|site| (site.file, site.line))
            .collect::<BTreeSet<_>>()
    };
    let moved = old
        .sites
        .iter()
        .find(|site| (site.file, site.line) == place)
        .and_then(|site| {
            lines_of(new, &site.text)
                .into_iter()
                .nth(lines_of(old, &site.text).range(..place).count())
        });
    moved.unwrap_or(place)
}

impl App {
    pub(super) fn start(
        &mut self,
        job: Job,
        work: impl FnOnce(Job) -> Result<Arrival> + Send + 'static,
    ) {
        self.early_clicks = None;
        self.running = Some(Background::start(
            if job.device.is_some() {
                "running on the device"
            } else {
                "simulating"
            },
            job,
            work,
        ));
        self.collect(if self.editor.is_some() {
            INSTANT_WHILE_TYPING
        } else {
            INSTANT
        });
    }

    pub(super) fn rerun(&mut self, job: Job, spot: Spot) {
        self.start(job, move |job| {
            explored(job, spot.block).map(|run| Arrival::Rerun(run, spot))
        });
    }

    pub(super) fn collect(&mut self, patience: Duration) {
        let Some(answer) = self
            .running
            .as_ref()
            .and_then(|running| running.wait(patience))
        else {
            return;
        };
        self.running = None;
        if let Err(error) = answer.and_then(|arrival| self.arrive(arrival)) {
            self.fail(&error);
        }
    }

    pub(super) fn fail(&mut self, error: &Error) {
        self.overlay = Some(Overlay::Sheet(Sheet::error(error)));
    }

    /// Waits for every run that is under way.
    pub(super) fn settle(&mut self) {
        while self.running.is_some() {
            self.collect(INSTANT);
        }
    }

    fn arrive(&mut self, arrival: Arrival) -> Result<()> {
        match (arrival, &mut self.scope) {
            (Arrival::Page(turn, stage), _) => {
                let clicks = self.early_clicks.take();
                self.show_stage(turn, *stage);
                clicks
                    .into_iter()
                    .flatten()
                    .for_each(|by| _ = self.act_on_page(Action::Page(by)));
            }
            (Arrival::Opened(run), _) => self.open(Some(run.0), run.1)?,
            (Arrival::Edited(run, mark), _) => {
                self.error = run.and_then(|run| self.take_edit(run.0, run.1)).err();
                mark.into_iter().for_each(|mark| self.take_mark(mark));
            }
            (Arrival::Rerun(run, spot), scope) => {
                let (job, trace) = (Some(run.0), Arc::new(run.1));
                let cursor = spot
                    .find(&trace)
                    .or_else(|| first_block(&trace))
                    .ok_or_else(|| {
                        Error::new(
                            format!("the run stopped before block {} started", spot.block),
                            "look at an earlier block",
                        )
                    })?;
                let scope = scope.get_or_insert_with(|| Scope::new(None, cursor.clone()));
                scope.job = job;
                scope.look_at(cursor);
                let needs_detail = |pane: &Pane| {
                    matches!(
                        pane,
                        Pane::Memory
                            | Pane::Buffers
                            | Pane::Shuffle
                            | Pane::Variables
                            | Pane::Instructions
                    )
                };
                if self.page.is_some()
                    && !trace.origin.is_simulated()
                    && scope.panes().iter().any(needs_detail)
                {
                    scope.show(VIEWS[0].1);
                    self.leave_script();
                    self.say("A device's probes log only masks, so here are those. Esc returns to the lesson.");
                }
                self.show_choice();
                self.complete_scope();
            }
            (Arrival::Versus(run), Some(scope)) => {
                let (job, trace) = *run;
                scope.versus = scope
                    .spot()
                    .find(&Arc::new(trace))
                    .map(|cursor| Scope::new(Some(job), cursor).into());
                scope.refresh();
                self.complete_scope();
            }
            (Arrival::Timetable(timetable), Some(scope)) => scope.set_timetable(timetable),
            (Arrival::Timings(timings), Some(scope)) => scope.timings = timings,
            (Arrival::Word(sentence), _) => self.say(sentence),
            (_, None) => {}
        }
        Ok(())
    }

    /// Starts the run for whatever the scope shows and lacks.
    pub(super) fn complete_scope(&mut self) {
        let Some(scope) = &mut self.scope else { return };
        let spot = scope.spot();
        if let Some(other) = scope
            .versus
            .take_if(|other| (other.spot().launch, other.spot().block) != (spot.launch, spot.block))
        {
            match (spot.find(&other.cursor.trace), other.job) {
                (Some(cursor), job) => {
                    scope.versus = Some(Scope::new(job, cursor).into());
                    scope.refresh();
                }
                (None, Some(job)) => self.start(job, move |job| {
                    explored(job, spot.block).map(Arrival::Versus)
                }),
                (None, None) => self.say("The other run does not hold this block."),
            }
        } else if let Some(job) = scope
            .job
            .clone()
            .filter(|_| scope.lacks_timetable() && scope.cursor.trace.origin.is_simulated())
        {
            self.start(job, move |job| {
                job.timetable(spot.launch).map(Arrival::Timetable)
            });
        }
    }

    fn take_edit(&mut self, job: Job, trace: Trace) -> Result<()> {
        let trace = Arc::new(trace);
        let found = self
            .scope
            .as_ref()
            .and_then(|scope| scope.spot().find(&trace))
            .or_else(|| first_block(&trace));
        let mut cursor = found.ok_or_else(|| {
            Error::new("the run stopped before this block started", "go to block 0")
        })?;
        let scope = self
            .scope
            .get_or_insert_with(|| Scope::new(None, cursor.clone()));
        keep_place(&scope.cursor, &mut cursor);
        scope.breakpoints = scope
            .breakpoints
            .iter()
            .map(|&place| moved_line(&scope.cursor.trace, &trace, place))
            .collect();
        if self.editor.is_none() {
            scope.before_edit = Some(scope.cursor.trace.clone());
        }
        (scope.job, scope.choice) = (Some(job), None);
        scope.look_at(cursor);
        self.complete_scope();
        Ok(())
    }

    pub(super) fn open(&mut self, job: Option<Job>, trace: Trace) -> Result<()> {
        let cursor = first_block(&Arc::new(trace)).ok_or_else(|| {
            Error::new(
                "this trace holds no block to show",
                "record it again with `--blocks 0`",
            )
        })?;
        let mut scope = Scope::new(job, cursor);
        if scope.cursor.trace.is_lone_launch {
            scope.show(VIEWS[1].1);
        } else if !self.presenting {
            scope.toggle_play();
        }
        (self.scope, self.page, self.error, self.finding) = (Some(scope), None, None, None);
        Ok(())
    }
}
