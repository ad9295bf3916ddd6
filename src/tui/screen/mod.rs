//! The screens. Each is a variant of [`Screen`] and owns its state, takes the actions that are its own, and draws
//! the body, which is everything between the header and the footer.

mod exercise;
mod kernel;
mod lesson;
mod menu;
mod program;
mod prose;
mod route;

use ratatui::layout::Rect;

use super::action::Action;
use super::binding::KeyContext;
use super::canvas::Canvas;
use super::curriculum::{StepId, StepRequest};
use super::ui::Ui;
use super::viewer::Viewer;
use super::workbench::Workbench;
use crate::lesson::Pane;
pub use exercise::{Assignment, ExerciseScreen};
pub use kernel::KernelScreen;
pub use lesson::{Judgement, LessonScreen, staged_viewer};
pub use menu::MenuScreen;
pub use route::Route;

pub enum Screen {
    Menu(Box<MenuScreen>),
    /// A kernel of the learner's own, or a saved trace.
    Kernel(Box<KernelScreen>),
    /// One step of a lesson.
    Lesson(Box<LessonScreen>),
    Exercise(Box<ExerciseScreen>),
    /// A whole program's calls. Its state is [`Ui::program`], which outlives a visit to a launch.
    Program,
}

impl Screen {
    /// Gives the screen to go to, if the action leads away from this one.
    pub fn act(&mut self, action: Action, ui: &mut Ui) -> Option<Route> {
        match self {
            Screen::Menu(_) => menu::act(action, ui),
            Screen::Program => {
                program::act(action, ui);
                None
            }
            Screen::Kernel(screen) => screen.act(action, ui),
            Screen::Lesson(screen) => screen.act(action, ui),
            Screen::Exercise(screen) => screen.act(action, ui),
        }
    }

    pub fn draw(&self, ui: &Ui, body: Rect, canvas: &mut Canvas) {
        match self {
            Screen::Menu(screen) => screen.draw(ui, body, canvas),
            Screen::Program => program::draw(ui, body, canvas),
            Screen::Kernel(screen) => screen.workbench.draw(ui, body, canvas),
            Screen::Lesson(screen) => screen.draw(ui, body, canvas),
            Screen::Exercise(screen) => screen.draw(ui, body, canvas),
        }
    }

    /// The context of the screen's own keys.
    pub fn key_context(&self) -> KeyContext {
        match self {
            Screen::Menu(_) => KeyContext::Menu,
            Screen::Program => KeyContext::Program,
            Screen::Kernel(_) => KeyContext::Kernel,
            Screen::Lesson(_) => KeyContext::Lesson,
            // Watching a solution run takes the same keys as exploring a step.
            Screen::Exercise(screen) if screen.workbench.is_exploring => KeyContext::Lesson,
            Screen::Exercise(_) => KeyContext::Exercise,
        }
    }

    /// Every context whose keys count, the first before the others.
    pub fn key_contexts(&self) -> Vec<KeyContext> {
        let mut contexts = Vec::new();
        if let Some(question) = self.question_context() {
            contexts.push(question);
        } else if self.workbench().is_some_and(Workbench::is_scheduling) {
            contexts.push(KeyContext::ManualSchedule);
        } else if self.is_exploring()
            && self.viewer().is_some_and(|viewer| viewer.shows(Pane::Data))
        {
            contexts.push(KeyContext::Picture);
        } else if self.is_exploring() && self.viewer().is_some_and(Viewer::can_scroll) {
            contexts.push(KeyContext::Report);
        }
        contexts.push(self.key_context());
        contexts
    }

    /// The context of the question that is being asked, if one is.
    pub fn question_context(&self) -> Option<KeyContext> {
        match self {
            Screen::Lesson(screen) => screen.question_context(),
            _ => None,
        }
    }

    /// What to ask for to get this step of the course again, if the screen shows one.
    pub fn step_request(&self) -> Option<StepRequest> {
        match self {
            Screen::Menu(_) | Screen::Kernel(_) | Screen::Program => None,
            Screen::Lesson(screen) => Some(screen.request()),
            Screen::Exercise(screen) => Some(StepRequest::start_of(screen.id)),
        }
    }

    pub fn step_id(&self) -> Option<StepId> {
        self.step_request().map(|request| request.id)
    }

    /// Keeps the screen on a step that exists, once the course has been read again.
    pub fn clamp_step(&mut self, ui: &Ui) {
        match self {
            Screen::Menu(_) | Screen::Kernel(_) | Screen::Program => {}
            Screen::Lesson(screen) => screen.id = ui.curriculum.clamp(screen.id),
            Screen::Exercise(screen) => screen.id = ui.curriculum.clamp(screen.id),
        }
    }

    pub fn workbench(&self) -> Option<&Workbench> {
        match self {
            Screen::Menu(_) | Screen::Program => None,
            Screen::Kernel(screen) => Some(&screen.workbench),
            Screen::Lesson(screen) => Some(&screen.workbench),
            Screen::Exercise(screen) => Some(&screen.workbench),
        }
    }

    pub fn workbench_mut(&mut self) -> Option<&mut Workbench> {
        match self {
            Screen::Menu(_) | Screen::Program => None,
            Screen::Kernel(screen) => Some(&mut screen.workbench),
            Screen::Lesson(screen) => Some(&mut screen.workbench),
            Screen::Exercise(screen) => Some(&mut screen.workbench),
        }
    }

    /// The picture of the run that the screen is about.
    pub fn viewer(&self) -> Option<&Viewer> {
        self.workbench()?.viewer.as_ref()
    }

    /// The picture that moves by itself.
    pub fn animation(&mut self) -> Option<&mut Viewer> {
        match self {
            Screen::Menu(screen) => Some(&mut screen.demo),
            _ => self.workbench_mut()?.viewer.as_mut(),
        }
    }

    pub fn is_editing(&self) -> bool {
        self.workbench().is_some_and(Workbench::is_editing)
    }

    /// Whether the learner decides what is shown, and not a lesson.
    pub fn is_exploring(&self) -> bool {
        self.workbench()
            .is_some_and(|workbench| workbench.is_exploring)
    }
}
