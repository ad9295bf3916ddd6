//! The program's state, and what each action does to it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::background::Background;
use super::keys::{self, Action, Place};
use super::menu::Menu;
use super::pane::sheet::Sheet;
use super::scope::{Scope, Spot};
use crate::engine::{DeviceJob, Job};
use crate::lesson::{Course, Stage, point_to_nearest, recording_of};
use crate::source::{Error, Result, decode};
use crate::trace::{Cursor, Trace};

/// A run that ends within this time shows no sign of waiting.
const INSTANT: Duration = Duration::from_millis(120);
const POLL: Duration = Duration::from_millis(50);

pub enum Flow {
    Go,
    Quit,
    Suspend,
}

/// The step of a lesson that is open.
pub struct Page {
    pub lesson: usize,
    pub step: usize,
    pub text: String,
}

/// What a run in the background brings.
enum Arrival {
    Page(usize, usize, Box<Stage>),
    Pasted(Box<Job>, Box<Trace>),
    /// The same kernel again, for another block or from another source.
    Rerun(Box<Job>, Box<Trace>, Spot),
}

pub struct App {
    pub(super) menu: Menu,
    /// `None` while the menu shows.
    pub(super) scope: Option<Scope>,
    pub(super) page: Option<Page>,
    pub(super) sheet: Option<Sheet>,
    /// Shown until the next key.
    pub(super) message: Option<String>,
    running: Option<Background<Arrival>>,
    /// The command line's flags, which apply to a pasted kernel.
    options: Job,
    next_finding: usize,
}

impl App {
    pub fn at_menu(course: Course, options: Job) -> Result<App> {
        Ok(App {
            menu: Menu::new(course)?,
            scope: None,
            page: None,
            sheet: None,
            message: None,
            running: None,
            options,
            next_finding: 0,
        })
    }

    pub fn at_lesson(course: Course, lesson: usize) -> Result<App> {
        let stage = course.lessons[lesson].stage(0)?;
        let mut app = App::at_menu(course, Job::default())?;
        app.arrive(Arrival::Page(lesson, 0, stage.into()))?;
        Ok(app)
    }

    pub fn at_trace(job: Option<Job>, trace: Trace) -> Result<App> {
        let mut app = App::at_menu(Course::built_in()?, Job::default())?;
        app.open(job, trace)?;
        Ok(app)
    }

    pub(super) fn place(&self) -> Place {
        match (&self.scope, &self.page) {
            (None, _) => Place::Menu,
            (_, Some(_)) => Place::Lesson,
            _ => Place::Kernel,
        }
    }

    /// What is running in the background, and for how long it has.
    pub(super) fn activity(&self) -> Option<(&'static str, Duration)> {
        self.running.as_ref().map(|running| (running.label, running.started.elapsed()))
    }

    /// How long until the screen changes by itself, if it will.
    pub(super) fn until_tick(&self, now: Instant) -> Option<Duration> {
        let animation = self.scope.as_ref().unwrap_or(&self.menu.demo).until_tick(now).filter(|_| self.sheet.is_none());
        animation.into_iter().chain(self.running.as_ref().map(|_| POLL)).min()
    }

    pub(super) fn tick(&mut self, now: Instant) {
        self.collect(Duration::ZERO);
        if self.sheet.is_none() {
            self.scope.as_mut().unwrap_or(&mut self.menu.demo).tick(now);
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Flow {
        self.message = None;
        let place = if self.sheet.is_some() { Place::Sheet } else { self.place() };
        // Some keyboards make brackets with Ctrl and Alt together.
        let action = match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) if self.running.is_some() => Some(Action::Back),
            (KeyCode::Char('c'), true) => Some(Action::Quit),
            (KeyCode::Char('z'), true) => return Flow::Suspend,
            (KeyCode::Char(_), true) => None,
            (code, _) => keys::action(place, code),
        };
        match action {
            Some(Action::Quit) => return Flow::Quit,
            Some(action) => self.act(action),
            None => {}
        }
        Flow::Go
    }

    pub(super) fn paste(&mut self, text: &str) {
        let (mut job, text) = (self.options.clone(), text.to_string());
        self.start("simulating", move |cancelled| {
            (job.input.name, job.input.text) = ("pasted".into(), decode("pasted", text.as_bytes())?);
            job.limits.cancelled = cancelled;
            let trace = job.explore(0).map_err(point_to_nearest)?;
            Ok(Arrival::Pasted(job.into(), trace.into()))
        });
    }

    fn act(&mut self, action: Action) {
        match (action, &mut self.sheet) {
            (Action::Select(by), Some(sheet)) => sheet.scroll(by),
            (Action::Back, Some(_)) => self.sheet = None,
            (Action::Back, _) if self.running.is_some() => {
                (self.running, self.message) = (None, Some("Stopped.".into()))
            }
            (Action::Back, _) => (self.scope, self.page) = (None, None),
            (Action::Select(by), _) => self.menu.select(by),
            (Action::Open, _) => self.turn_to(self.menu.selected, 0),
            (Action::Page(by), _) => self.turn(by),
            (Action::Help, _) => self.sheet = Some(Sheet::help(self.place())),
            (Action::Device, _) => self.switch_source(),
            _ => self.act_in_scope(action),
        }
    }

    fn act_in_scope(&mut self, action: Action) {
        let Some(scope) = &mut self.scope else { return };
        let (spot, trace) = (scope.spot(), scope.cursor.trace.clone());
        match action {
            Action::Play => scope.toggle_play(),
            Action::Step(by) => scope.step(by),
            Action::Lane(by) => scope.choose_lane(by),
            Action::View => scope.next_view(),
            Action::Details => self.sheet = Some(Sheet::details(&trace)),
            Action::Speed(by) => {
                scope.change_speed(by);
                self.message = Some(format!("Playing takes {} statements a second.", scope.speed()));
            }
            Action::Warp(by) => self.go(Spot { warp: spot.warp.saturating_add_signed(by), ..spot }),
            Action::Block(by) => {
                let launch = scope.cursor.launch();
                let recorded = launch.blocks.iter().map(|block| block.index);
                let block = match (&scope.job, by < 0) {
                    (Some(_), _) => {
                        spot.block.checked_add_signed(by as i64).filter(|&block| block < launch.shape.grid.count())
                    }
                    (None, true) => recorded.filter(|&block| block < spot.block).max(),
                    (None, false) => recorded.filter(|&block| block > spot.block).min(),
                };
                block.into_iter().for_each(|block| self.go(Spot { block, ..spot }));
            }
            Action::Launch(by) => {
                let launch = spot.launch.saturating_add_signed(by).min(trace.launches.len() - 1);
                self.go(Spot {
                    launch,
                    block: trace.launches[launch].blocks.first().map_or(0, |block| block.index),
                    ..Spot::default()
                });
            }
            Action::Finding => {
                let moments: Vec<_> = trace.findings.iter().filter_map(|finding| finding.moment).collect();
                let Some(moment) = moments.get(self.next_finding % moments.len().max(1)) else {
                    return self.message = Some("This run has no finding to go to.".into());
                };
                self.next_finding += 1;
                scope.step(0);
                self.go(Spot {
                    launch: moment.launch,
                    block: moment.block,
                    warp: moment.warp as usize,
                    position: 0,
                    block_step: Some(moment.step),
                });
            }
            _ => {}
        }
    }

    /// Runs the kernel again if the trace does not reach that far.
    fn go(&mut self, spot: Spot) {
        let Some(scope) = &mut self.scope else { return };
        match (spot.find(&scope.cursor.trace), scope.job.clone()) {
            (Some(cursor), _) => scope.look_at(cursor),
            (None, Some(job)) => self.rerun(job, spot),
            (None, None) => self.message = Some(format!("Block {} is not recorded in this trace.", spot.block)),
        }
    }

    fn rerun(&mut self, mut job: Job, spot: Spot) {
        self.start(if job.device.is_some() { "recording on the device" } else { "simulating" }, move |cancelled| {
            job.limits.cancelled = cancelled;
            job.explore(spot.block).map(|trace| Arrival::Rerun(job.into(), trace.into(), spot))
        });
    }

    fn switch_source(&mut self) {
        let Some(scope) = &self.scope else { return };
        let (spot, is_simulated) = (scope.spot(), scope.cursor.trace.origin.is_simulated());
        match scope.job.clone() {
            None => self.message = Some("This is a saved trace. Open its kernel to run it elsewhere.".into()),
            Some(job) if !is_simulated => self.rerun(Job { device: None, ..job }, spot),
            Some(job) if self.page.is_none() => self.rerun(Job { device: Some(DeviceJob::default()), ..job }, spot),
            Some(job) if job.request.arch.is_some() || job.request.warp_size.is_some() => {
                self.message = Some("This page's machine exists only in the simulator.".into());
            }
            Some(mut job) => self.start("looking for a GPU", move |cancelled| {
                job.limits.cancelled = cancelled;
                let (trace, job) = match job.on_hardware(&DeviceJob::default()) {
                    Some(live) => (live.explore(spot.block)?, live),
                    None => (
                        recording_of(&job).ok_or_else(|| {
                            Error::new(
                                "there is no GPU here, and no recording of this kernel",
                                "go on with the simulator",
                            )
                        })?,
                        job,
                    ),
                };
                Ok(Arrival::Rerun(job.into(), trace.into(), spot))
            }),
        }
    }

    /// Runs on from the end of a lesson into the next, and from the last to the menu.
    fn turn(&mut self, by: isize) {
        let Some(page) = &self.page else { return };
        let lessons = self.menu.course.lessons.iter().enumerate();
        let pages: Vec<(usize, usize)> =
            lessons.flat_map(|(index, lesson)| (0..lesson.steps.len()).map(move |step| (index, step))).collect();
        let now = pages.iter().position(|&each| each == (page.lesson, page.step));
        match now.and_then(|now| pages.get(now.checked_add_signed(by)?)) {
            Some(&(lesson, step)) => self.turn_to(lesson, step),
            None => (self.scope, self.page) = (None, None),
        }
    }

    fn turn_to(&mut self, index: usize, step: usize) {
        let lesson = self.menu.course.lessons[index].clone();
        self.start("simulating", move |_| lesson.stage(step).map(|stage| Arrival::Page(index, step, stage.into())));
    }

    fn start(
        &mut self,
        label: &'static str,
        work: impl FnOnce(Arc<std::sync::atomic::AtomicBool>) -> Result<Arrival> + Send + 'static,
    ) {
        self.running = Some(Background::start(label, work));
        self.collect(INSTANT);
    }

    fn collect(&mut self, patience: Duration) {
        let Some(answer) = self.running.as_ref().and_then(|running| running.wait(patience)) else { return };
        self.running = None;
        self.sheet = answer.and_then(|arrival| self.arrive(arrival)).err().map(|error| Sheet::error(&error));
    }

    fn arrive(&mut self, arrival: Arrival) -> Result<()> {
        match arrival {
            Arrival::Pasted(job, trace) => self.open(Some(*job), *trace)?,
            Arrival::Page(lesson, step, stage) => {
                let (scene, mut scope) =
                    (&self.menu.course.lessons[lesson].steps[step].scene, Scope::new(Some(stage.job), stage.cursor));
                (scope.lane, scope.panes) = (scene.lane, scene.show.clone());
                if scene.play {
                    scope.toggle_play();
                }
                (self.scope, self.page, self.menu.selected) =
                    (Some(scope), Some(Page { lesson, step, text: stage.text }), lesson);
            }
            Arrival::Rerun(job, trace, spot) => match (&mut self.scope, spot.find(&Arc::new(*trace))) {
                (Some(scope), Some(cursor)) => {
                    scope.job = Some(*job);
                    scope.look_at(cursor);
                }
                _ => self.message = Some(format!("The run stopped before block {} started.", spot.block)),
            },
        }
        Ok(())
    }

    fn open(&mut self, job: Option<Job>, trace: Trace) -> Result<()> {
        let first =
            trace.launches.iter().enumerate().find_map(|(launch, each)| Some((launch, each.blocks.first()?.index)));
        let cursor = first.and_then(|(launch, block)| Cursor::new(Arc::new(trace), launch, block, 0));
        let cursor = cursor
            .ok_or_else(|| Error::new("this trace holds no block to show", "record it again with `--blocks 0`"))?;
        let mut scope = Scope::new(job, cursor);
        if scope.cursor.trace.is_lone_launch {
            scope.next_view()
        } else {
            scope.toggle_play()
        }
        (self.scope, self.page) = (Some(scope), None);
        Ok(())
    }
}
