//! A kernel to look at, edit and run again. Every screen that shows a kernel has a workbench, and leaves it the keys
//! that the screen has no use for.

mod device;
mod document;
mod draft;
mod draw;
mod editing;
mod editor;
mod manual_schedule;
mod navigation;
mod notices;
mod picture;
mod updates;
mod variations;

use std::path::Path;
use std::sync::Arc;

use super::action::Action;
use super::overlay::{Overlay, PromptKind};
use super::player::Player;
use super::ui::Ui;
use super::viewer::Viewer;
use crate::engine::Job;
use crate::lesson::{Grader, Lesson, Scene};
use crate::source::Error;
pub use document::Document;
pub use editing::EditState;
pub use editor::EDITOR_HINTS;
use editor::Editor;

/// Whose kernel it is, which decides how an edit is run and what may be tried on a device.
pub enum Subject {
    /// The learner's own, from a file or pasted.
    Own,
    Step {
        lesson: Arc<Lesson>,
        step: usize,
        /// The kernel as the lesson has it.
        original_text: String,
    },
    /// The learner's solution to an exercise.
    Solution {
        lesson: Arc<Lesson>,
        step: usize,
        grader: Arc<Grader>,
    },
}

impl Subject {
    fn scene(&self) -> Option<&Scene> {
        match self {
            Subject::Own => None,
            Subject::Step { lesson, step, .. } | Subject::Solution { lesson, step, .. } => {
                Some(&lesson.steps[*step].scene)
            }
        }
    }

    fn is_step(&self) -> bool {
        matches!(self, Subject::Step { .. })
    }

    fn grader(&self) -> Option<&Arc<Grader>> {
        match self {
            Subject::Solution { grader, .. } => Some(grader),
            _ => None,
        }
    }
}

pub struct Workbench {
    subject: Subject,
    /// `None` until the kernel has run once.
    pub viewer: Option<Viewer>,
    /// The learner decides what is shown. In a lesson that means that the step's text would not fit the picture.
    pub is_exploring: bool,
    /// The kernel's text, if it has a file or has been edited.
    pub document: Option<Document>,
    editor: Option<Editor>,
    /// Why that text does not run. The viewer keeps the last run that did.
    pub error: Option<Error>,
    /// The learner has been told that an edit cannot be saved.
    is_warned_of_loss: bool,
    /// The finding that was last gone to.
    finding: Option<usize>,
}

impl Workbench {
    pub fn new(subject: Subject) -> Workbench {
        Workbench {
            is_exploring: matches!(subject, Subject::Own),
            subject,
            viewer: None,
            document: None,
            editor: None,
            error: None,
            is_warned_of_loss: false,
            finding: None,
        }
    }

    pub fn player(&self) -> Option<&Player> {
        self.viewer.as_ref().map(|viewer| &viewer.player)
    }

    /// How to run what is on the screen again. A saved trace has no job.
    pub fn job(&self) -> Option<&Job> {
        self.player()?.job.as_ref()
    }

    /// Where the kernel's text is saved.
    pub fn file(&self) -> Option<&Path> {
        self.document.as_ref()?.path()
    }

    pub fn is_editing(&self) -> bool {
        self.editor.is_some()
    }

    pub fn is_dirty(&self) -> bool {
        self.document.as_ref().is_some_and(Document::is_dirty)
    }

    /// Whether the learner is playing scheduler.
    pub fn is_scheduling(&self) -> bool {
        self.player().and_then(Player::runnable_paths).is_some()
    }

    pub fn act(&mut self, action: Action, ui: &mut Ui) {
        match action {
            Action::ToggleDevice => self.toggle_device(ui),
            Action::AskLaunch => self.ask_launch(ui),
            Action::AskOption(option) => self.ask_option(option, ui),
            Action::SetOption(option, value) => self.set_option(option, value, ui),
            Action::AskComparison => self.ask_comparison(ui),
            Action::Compare(counterpart) => self.compare(counterpart, ui),

            Action::ToggleManualSchedule => self.toggle_manual_schedule(ui),
            Action::MoveSelection(by) => self.move_chosen_path(by),
            Action::Choose(index) => self.choose_path(index),
            Action::Confirm => self.run_chosen_path(ui),
            Action::UndoPick => self.undo_pick(ui),

            Action::GoToPickedWrite => self.go_to_picked_write(ui),
            Action::ListSources => self.list_sources(ui),
            Action::AskCell => ui.overlay = Some(Overlay::prompt(PromptKind::Cell, "")),
            Action::AskShape => ui.overlay = Some(Overlay::prompt(PromptKind::Shape, "")),

            _ => self.navigate(action, ui),
        }
    }

    /// The job to vary. If there is none, the learner is told why.
    fn job_to_vary(&self, ui: &mut Ui) -> Option<Job> {
        let job = self.player()?.job.clone();
        if job.is_none() {
            ui.say("This is a saved trace. Open its kernel to run it another way.");
        }
        job
    }
}
