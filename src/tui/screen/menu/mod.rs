//! The first screen: the lessons' questions, beside a warp that splits and rejoins.

mod draw;

use std::sync::Arc;

use super::route::{Route, explain_leaving};
use crate::lesson::built_in_job;
use crate::source::{Error, Result};
use crate::tui::action::Action;
use crate::tui::player::first_block;
use crate::tui::ui::Ui;
use crate::tui::viewer::Viewer;

const DEMO_KERNEL: &str = "welcome.cl";
/// How many notches faster than usual the demonstration plays.
const DEMO_SPEEDUP: isize = 2;

/// The lesson that it points at is the curriculum's, since opening a lesson in any way moves it.
pub struct MenuScreen {
    pub demo: Viewer,
}

impl MenuScreen {
    pub fn new() -> Result<MenuScreen> {
        let job = built_in_job(DEMO_KERNEL).ok_or_else(Error::own_bug)?;
        let cursor = first_block(&Arc::new(job.explore(0)?)).ok_or_else(Error::own_bug)?;
        let mut demo = Viewer::new(None, cursor);
        demo.seek(demo.step_count() / 2);
        demo.playback.loops = true;
        demo.playback.change_speed(DEMO_SPEEDUP);
        demo.toggle_play();
        Ok(MenuScreen { demo })
    }
}

pub fn act(action: Action, ui: &mut Ui) -> Option<Route> {
    let curriculum = &mut ui.curriculum;
    match action {
        Action::Choose(lesson) => return Some(Route::start_of(curriculum.resume_point(lesson))),
        Action::Confirm => return act(Action::Choose(curriculum.selected), ui),
        Action::MoveSelection(by) => curriculum.move_selection(by),
        Action::Back if ui.is_presenting => explain_leaving(ui),
        _ => {}
    }
    None
}
