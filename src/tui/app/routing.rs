//! Replaces one screen with another, without losing an edit on the way.

use super::App;
use crate::engine::Job;
use crate::lesson::{Settings, Stage, point_to_nearest};
use crate::source::{Result, decode};
use crate::trace::Trace;
use crate::tui::action::{Action, Direction};
use crate::tui::curriculum::{StepId, StepRequest};
use crate::tui::screen::{
    Assignment, ExerciseScreen, KernelScreen, LessonScreen, MenuScreen, Route, Screen,
};
use crate::tui::task::{TaskOutput, TracedJob};

/// More than this would run on long after a held key is let go.
const MOST_QUEUED_TURNS: usize = 3;
const PASTED_NAME: &str = "pasted";

impl App {
    /// Gives an action to the screen, and goes wherever that leads.
    pub(super) fn act_on_screen(&mut self, action: Action) {
        if let Some(route) = self.screen.act(action, &mut self.ui) {
            self.follow(route);
        }
    }

    pub(in crate::tui) fn follow(&mut self, route: Route) {
        let outcome = match route {
            Route::Menu => self.open_menu(),
            Route::Program => {
                self.open_program();
                Ok(())
            }
            Route::Step(request) if self.ui.curriculum.is_exercise(request.id) => {
                self.open_exercise(request.id)
            }
            Route::Step(request) => {
                self.fetch_step(request);
                Ok(())
            }
        };
        if let Err(error) = outcome {
            self.ui.show_error(&error);
        }
    }

    /// Whether the screen can be left. It cannot, the first time, if that would lose an edit.
    pub(super) fn close_document(&mut self) -> bool {
        match self.screen.workbench_mut() {
            Some(workbench) => workbench.close_document(&mut self.ui),
            None => true,
        }
    }

    /// While a step is on its way, a presenter's clicks wait for it. A learner's are dropped, or they would skip
    /// a step unseen.
    pub(super) fn turn_page(&mut self, direction: Direction) {
        let queue = self
            .ui
            .task
            .as_mut()
            .and_then(|task| task.queued_turns.as_mut());
        let Some(queue) = queue else {
            self.act_on_screen(Action::TurnPage(direction));
            return;
        };
        if self.ui.is_presenting && queue.len() < MOST_QUEUED_TURNS {
            queue.push(direction);
        }
    }

    fn open_menu(&mut self) -> Result<()> {
        if self.close_document() {
            self.ui.task = None;
            self.screen = Screen::Menu(Box::new(MenuScreen::new()?));
        }
        Ok(())
    }

    fn open_program(&mut self) {
        if self.close_document() {
            self.screen = Screen::Program;
        }
    }

    fn open_exercise(&mut self, id: StepId) -> Result<()> {
        let assignment = Assignment::of(id, &self.ui.curriculum)?;
        if self.close_document() {
            let screen = ExerciseScreen::new(id, assignment, &mut self.ui)?;
            self.screen = Screen::Exercise(Box::new(screen));
            self.ui.curriculum.record_visit(id);
        }
        Ok(())
    }

    fn settings(&self, request: StepRequest) -> Settings {
        Settings {
            cuda: self.ui.curriculum.shows_cuda(),
            knob: request.knob,
        }
    }

    /// Runs a step's kernel in the background. The screen that is up stays until that ends.
    fn fetch_step(&mut self, request: StepRequest) {
        let lesson = self.ui.curriculum.lesson(request.id).clone();
        let settings = self.settings(request);
        let task = self.ui.start(Job::default(), move |_| {
            let stage = lesson.stage(request.id.step, settings)?;
            Ok(TaskOutput::Step(request, Box::new(stage)))
        });
        task.queued_turns = Some(Vec::new());
    }

    /// Opens a step on this thread, so that its error can be returned.
    pub(super) fn open_step_now(&mut self, request: StepRequest) -> Result<()> {
        if self.ui.curriculum.is_exercise(request.id) {
            return self.open_exercise(request.id);
        }
        let lesson = self.ui.curriculum.lesson(request.id);
        let stage = lesson.stage(request.id.step, self.settings(request))?;
        self.show_step(request, stage);
        Ok(())
    }

    pub(in crate::tui) fn show_step(&mut self, mut request: StepRequest, stage: Stage) {
        // The course may have lost steps while this one was on its way.
        request.id = self.ui.curriculum.clamp(request.id);
        let is_from_step = matches!(self.screen, Screen::Lesson(_));
        if !is_from_step && !self.close_document() {
            return;
        }
        let previous = match &mut self.screen {
            Screen::Lesson(screen) => Some(screen.as_mut()),
            _ => None,
        };
        let screen = LessonScreen::new(request, stage, previous, &mut self.ui);
        self.screen = Screen::Lesson(Box::new(screen));
        self.ui.curriculum.record_visit(request.id);
    }

    pub(in crate::tui) fn show_kernel(&mut self, job: Option<Job>, trace: Trace) -> Result<()> {
        self.screen = Screen::Kernel(Box::new(KernelScreen::new(job, trace, &self.ui)?));
        Ok(())
    }

    pub(super) fn open_pasted(&mut self, text: String) {
        if !self.close_document() {
            return;
        }
        self.ui.overlay = None;
        self.ui.start(self.ui.options.clone(), move |mut job| {
            job.input.name = PASTED_NAME.into();
            job.input.text = decode(PASTED_NAME, text.as_bytes())?;
            let run = TracedJob::explore(job, 0).map_err(point_to_nearest)?;
            Ok(TaskOutput::Opened(run))
        });
    }

    /// Builds the step that is on the screen again, after something that it depends on has changed.
    pub(super) fn reopen_step(&mut self) {
        if let Some(request) = self.screen.step_request() {
            self.follow(Route::Step(request));
        }
    }

    /// Follows an author's changes to a course in a folder, and says whether there were any.
    pub(super) fn reload_course(&mut self) -> bool {
        match self.ui.curriculum.reload() {
            Ok(false) => return false,
            Ok(true) => {
                self.ui.overlay = None;
                self.screen.clamp_step(&self.ui);
                self.reopen_step();
            }
            Err(error) => self.ui.show_error(&error),
        }
        true
    }
}
