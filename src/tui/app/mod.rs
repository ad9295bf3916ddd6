//! The whole interactive program: the screen that is up, the state that all screens share, and the passing of time.

mod controls;
mod draw;
mod footer;
mod header;
mod input;
mod routing;

use std::time::{Duration, Instant};

use super::action::Action;
use super::canvas::ClickTarget;
use super::curriculum::{Curriculum, StepRequest};
use super::program_run::ProgramRun;
use super::screen::{KernelScreen, MenuScreen, Screen};
use super::task::TaskOutput;
use super::ui::Ui;
use super::viewer::Viewer;
use super::workbench::{Document, Workbench};
use crate::engine::Job;
use crate::lesson::{Course, Progress};
use crate::source::Result;
use crate::trace::Trace;
pub(super) use input::TerminalRequest;

const TASK_POLL: Duration = Duration::from_millis(10);
const FILE_POLL: Duration = Duration::from_millis(100);
/// A task is waited for this long before the screen is drawn, so that a quick one shows no sign of waiting.
const GRACE: Duration = Duration::from_millis(120);
const GRACE_WHILE_TYPING: Duration = Duration::from_millis(25);

pub struct App {
    pub(super) screen: Screen,
    pub(super) ui: Ui,
    /// What a click does, as the screen was last drawn. Later ones lie on top.
    targets: Vec<ClickTarget>,
    /// A pane has waited for a run of its own since the screen was last drawn.
    are_panes_waiting: bool,
    /// The most rows by which anything did not fit, as the screen was last drawn.
    pub(super) excess_rows: usize,
}

impl App {
    /// Starts at the menu.
    pub fn new(
        course: Course,
        options: Job,
        progress: Progress,
        is_presenting: bool,
    ) -> Result<App> {
        Ok(App {
            screen: Screen::Menu(Box::new(MenuScreen::new()?)),
            ui: Ui::new(Curriculum::new(course, progress), options, is_presenting),
            targets: Vec::new(),
            are_panes_waiting: false,
            excess_rows: 0,
        })
    }

    /// Starts at a kernel and its run, or with no job, at a saved trace.
    pub fn at_trace(mut self, job: Option<Job>, trace: Trace) -> Result<App> {
        let document = job.as_ref().and_then(document_of);
        if let Some(word) = document.as_ref().and_then(Document::word_of_draft) {
            self.ui.say(word);
        }
        let mut screen = KernelScreen::new(job, trace, &self.ui)?;
        screen.workbench.document = document;
        self.screen = Screen::Kernel(Box::new(screen));
        Ok(self)
    }

    /// Starts at the timeline of a whole program's calls.
    pub fn at_program(mut self, program: ProgramRun) -> App {
        self.ui.program = Some(program);
        self.screen = Screen::Program;
        self
    }

    /// Starts where a lesson was left. If that step fails, it does so here, before the terminal is taken.
    pub fn at_lesson(mut self, lesson: usize) -> Result<App> {
        let id = self.ui.curriculum.resume_point(lesson);
        self.open_step_now(StepRequest::start_of(id))?;
        self.give_new_task_grace();
        Ok(self)
    }

    /// The picture that moves by itself, unless an overlay holds it still.
    fn animation(&mut self) -> Option<&mut Viewer> {
        if self.ui.overlay.is_some() {
            return None;
        }
        self.screen.animation()
    }

    /// How long until something may change by itself. `None` if nothing will until the next key.
    pub(super) fn until_tick(&mut self, now: Instant) -> Option<Duration> {
        let has_file = self.screen.workbench().and_then(Workbench::file).is_some();
        let mut waits = Vec::new();
        if has_file || self.ui.curriculum.is_on_disk() {
            waits.push(FILE_POLL);
        }
        if self.ui.task.is_some() || self.are_panes_waiting {
            waits.push(TASK_POLL);
        }
        if let Some(wait) = self.animation().and_then(|viewer| viewer.until_tick(now)) {
            waits.push(wait);
        }
        waits.into_iter().min()
    }

    /// Does whatever is due, and says whether the screen must be drawn again.
    pub(super) fn tick(&mut self, now: Instant) -> bool {
        // A task redraws even if it has not ended, since the footer shows its progress.
        let mut is_stale = self.ui.task.is_some() || self.are_panes_waiting;
        self.collect_task(Duration::ZERO);
        if let Some(workbench) = self.screen.workbench_mut() {
            is_stale |= workbench.reload_document(&mut self.ui);
        }
        is_stale |= self.reload_course();
        self.give_new_task_grace();
        if let Some(viewer) = self.animation() {
            is_stale |= viewer.tick(now);
        }
        is_stale
    }

    /// Takes an action and waits for all that it starts, for a caller that has no terminal.
    pub(super) fn perform(&mut self, action: Action) {
        self.act(action);
        self.settle();
    }

    /// Waits for the task that is under way, and for any that it leads to.
    pub(super) fn settle(&mut self) {
        while self.ui.task.is_some() {
            self.collect_task(GRACE);
        }
        while self.update_panes(GRACE) {}
    }

    /// Starts and takes in the runs that the panes need, and says whether the screen still lacks any.
    fn update_panes(&mut self, patience: Duration) -> bool {
        if let (Screen::Program, Some(program)) = (&self.screen, &self.ui.program) {
            let preview = &mut self.ui.launch_preview;
            let is_waiting = preview.update(program.chosen_launch(), &program.findings, patience);
            self.are_panes_waiting |= is_waiting;
            return is_waiting;
        }
        let viewer = self
            .screen
            .workbench_mut()
            .and_then(|workbench| workbench.viewer.as_mut());
        let is_waiting = viewer.is_some_and(|viewer| viewer.update(patience));
        self.are_panes_waiting |= is_waiting;
        is_waiting
    }

    fn give_new_task_grace(&mut self) {
        while self.ui.task.as_ref().is_some_and(|task| task.is_fresh) {
            if self.screen.is_editing() {
                self.collect_task(GRACE_WHILE_TYPING);
            } else {
                self.collect_task(GRACE);
            }
        }
    }

    /// Takes in the task's output, if it comes within `patience`.
    fn collect_task(&mut self, patience: Duration) {
        let Some(task) = &mut self.ui.task else {
            return;
        };
        let Some(output) = task.wait(patience) else {
            return;
        };
        let queued_turns = task.queued_turns.take().unwrap_or_default();
        self.ui.task = None;
        if let Err(error) = output.and_then(|output| self.receive(output)) {
            self.ui.show_error(&error);
            return;
        }
        for direction in queued_turns {
            self.turn_page(direction);
        }
    }

    fn receive(&mut self, output: TaskOutput) -> Result<()> {
        match output {
            TaskOutput::Step(request, stage) => self.show_step(request, *stage),
            TaskOutput::Opened(run) => self.show_kernel(Some(run.job), run.trace)?,
            TaskOutput::Edited { run, mark } => {
                if let Some(workbench) = self.screen.workbench_mut() {
                    workbench.receive_edit(run, &mut self.ui);
                }
                if let (Screen::Exercise(screen), Some(mark)) = (&mut self.screen, mark) {
                    screen.receive_mark(mark, &mut self.ui);
                }
            }
            TaskOutput::Update(update) => {
                if let Some(workbench) = self.screen.workbench_mut() {
                    workbench.receive(update, &mut self.ui)?;
                }
            }
            TaskOutput::Remark(sentence) => self.ui.say(sentence),
        }
        Ok(())
    }
}

/// A kernel that was read from standard input has no document until it is edited.
fn document_of(job: &Job) -> Option<Document> {
    if job.path == "-" {
        return None;
    }
    Some(Document::of_file(job.input.name.as_ref(), &job.input.text))
}
