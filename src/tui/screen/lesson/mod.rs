//! One step of a lesson: its text, its question, its knob, and the picture that it sets up.

mod draw;
mod paging;
mod question;

use super::route::{self, Route};
use crate::lesson::{Guess, Scene, Stage};
use crate::trace::Cursor;
use crate::tui::action::{Action, Direction};
use crate::tui::curriculum::{StepId, StepRequest};
use crate::tui::player::Player;
use crate::tui::ui::Ui;
use crate::tui::viewer::Viewer;
use crate::tui::workbench::{Document, Subject, Workbench};
pub use question::Judgement;

pub struct LessonScreen {
    pub id: StepId,
    pub workbench: Workbench,
    stage: Stage,
    guess: Guess,
    /// The text and the picture that follow the answer are showing.
    pub is_revealed: bool,
    /// `None` until the question is answered, and if it was skipped.
    pub judgement: Option<Judgement>,
}

impl LessonScreen {
    /// An edit carries over from the `previous` step, and so does the answer if that is this very step.
    pub fn new(
        request: StepRequest,
        stage: Stage,
        previous: Option<&mut LessonScreen>,
        ui: &mut Ui,
    ) -> LessonScreen {
        let id = request.id;
        let kernel = &stage.job.input;
        let is_new_kernel = previous
            .as_ref()
            .is_none_or(|previous| previous.stage.job.input.name != kernel.name);
        if is_new_kernel
            && !ui.is_presenting
            && let Some(word) = Document::without_file(&kernel.name, &kernel.text).word_of_draft()
        {
            ui.say(word);
        }
        let subject = Subject::Step {
            lesson: ui.curriculum.lesson(id).clone(),
            step: id.step,
            original_text: stage.job.input.text.clone(),
        };
        let mut screen = LessonScreen {
            id,
            workbench: Workbench::new(subject),
            is_revealed: request.is_revealed && stage.reveal.is_some(),
            stage,
            guess: Guess::default(),
            judgement: None,
        };
        if let Some(previous) = previous {
            screen.workbench.take_edit_from(&mut previous.workbench);
            if previous.id == id && previous.stage.knob == screen.stage.knob {
                screen.guess = previous.guess.clone();
                screen.judgement = previous.judgement.take();
            }
        }
        screen.set_picture(screen.is_revealed, ui);
        if request.is_played {
            screen.skip_to_last_click(ui);
        }
        screen
    }

    pub(super) fn request(&self) -> StepRequest {
        StepRequest {
            id: self.id,
            knob: self.stage.knob,
            is_revealed: self.is_revealed,
            is_played: false,
        }
    }

    pub(super) fn act(&mut self, action: Action, ui: &mut Ui) -> Option<Route> {
        let is_asking = self.question().is_some();
        match action {
            Action::TurnPage(Direction::Forward) => return self.go_on(ui),
            Action::TurnPage(Direction::Backward) => return self.go_back(ui),
            Action::TurnKnob(by) => return self.turn_knob(by, ui),
            Action::ListSteps => route::list_steps(self.id, ui),
            Action::Back if self.workbench.is_exploring => self.stop_exploring(ui),
            Action::Back => return route::escape(ui),

            Action::MoveSelection(by) if is_asking => self.move_selection(by),
            Action::Choose(index) if is_asking => self.choose(index),
            Action::MarkLane if is_asking => self.mark_lane(),
            Action::MarkLaneAndMove if is_asking => self.mark_lane_and_move(),
            Action::Confirm if is_asking => self.commit(ui),

            _ => self.workbench.act(action, ui),
        }
        None
    }

    fn scene<'a>(&self, ui: &'a Ui) -> &'a Scene {
        &ui.curriculum.step(self.id).scene
    }

    /// Whether the step has more to show, once the learner has committed.
    fn is_holding_back(&self) -> bool {
        self.stage.reveal.is_some() && !self.is_revealed
    }

    fn stop_exploring(&mut self, ui: &mut Ui) {
        self.workbench.error = None;
        self.set_picture(self.is_revealed, ui);
    }

    /// Sets the picture up as the step has it, before or after its answer.
    fn set_picture(&mut self, is_revealed: bool, ui: &mut Ui) {
        self.is_revealed = is_revealed;
        if !is_revealed {
            self.judgement = None;
        }
        self.workbench.is_exploring = false;
        self.workbench.viewer = Some(self.viewer(ui));
        if self.scene(ui).by_hand && !ui.is_presenting {
            self.workbench.act(Action::ToggleManualSchedule, ui);
        }
    }

    fn viewer(&self, ui: &Ui) -> Viewer {
        let scene = self.scene(ui);
        let stage = &self.stage;
        let mut viewer = staged_viewer(scene, stage, self.is_revealed);
        if scene.play && !ui.is_presenting && !self.is_holding_back() {
            viewer.toggle_play();
            viewer.playback.stop_at = stage.until.as_ref().map(|until| viewer.step_of(until));
        }
        viewer
    }
}

/// The moment that the picture starts at.
fn opening_moment(stage: &Stage, is_revealed: bool) -> &Cursor {
    match &stage.reveal {
        Some((_, cursor)) if is_revealed => cursor,
        _ => &stage.cursor,
    }
}

/// The picture as a step sets it up, before or after its answer.
pub fn staged_viewer(scene: &Scene, stage: &Stage, is_revealed: bool) -> Viewer {
    let moment = opening_moment(stage, is_revealed);
    // A whole program cannot be run again without running its host code.
    let job = (!scene.program).then(|| stage.job.clone());
    let mut viewer = Viewer::new(job, moment.clone());
    let player = &mut viewer.player;
    player.is_predicated = scene.predicated;
    player.shows_hex = scene.hex;
    player.timings.clone_from(&stage.timings);
    player.chosen_timing = stage.knob;
    player.choose_lane(scene.lane);
    player.picture.frame(&scene.data);
    player.set_timetable(stage.timetable.clone());
    if let Some((job, cursor)) = &stage.versus {
        viewer.set_versus(Some(Player::new(Some(job.clone()), cursor.clone())));
    }
    if is_revealed && !scene.reveal_show.is_empty() {
        viewer.show(&scene.reveal_show);
    } else {
        viewer.show(&scene.show);
    }
    viewer.seek(viewer.step_of(moment));
    if let Some((_, cursor)) = &stage.versus
        && cursor.position() > 0
    {
        viewer.align_versus(cursor);
    }
    viewer
}
