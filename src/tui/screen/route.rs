//! The ways from one screen to another.

use crate::tui::action::{Action, Direction};
use crate::tui::curriculum::{StepId, StepRequest};
use crate::tui::overlay::{Overlay, PickerItem};
use crate::tui::ui::Ui;

pub enum Route {
    Menu,
    /// The timeline of the program that is open.
    Program,
    /// A lesson's step or an exercise, whichever the course has there.
    Step(StepRequest),
}

impl Route {
    pub fn start_of(id: StepId) -> Route {
        Route::Step(StepRequest::start_of(id))
    }
}

/// Where Esc leads once there is nothing left for it to stop. Many clickers send it, so a presenter stays put.
pub fn escape(ui: &mut Ui) -> Option<Route> {
    if ui.is_presenting {
        explain_leaving(ui);
        return None;
    }
    Some(Route::Menu)
}

pub fn explain_leaving(ui: &mut Ui) {
    ui.say("`m` goes to the menu, and `q` quits.");
}

/// The step before or after `from`. Lessons run on into one another, and the last into the menu.
pub fn turn_page(from: StepId, direction: Direction, ui: &mut Ui) -> Option<Route> {
    let steps = reachable_steps(from, ui);
    let position = steps.iter().position(|&id| id == from)?;
    if direction == Direction::Backward {
        let previous = steps[position.checked_sub(1)?];
        if ui.is_presenting {
            return Some(Route::Step(StepRequest::end_of(previous)));
        }
        return Some(Route::start_of(previous));
    }
    let next = steps.get(position + 1).copied();
    if next.is_none_or(|next| next.lesson != from.lesson) {
        ui.curriculum.record_finished(from.lesson);
    }
    Some(next.map_or(Route::Menu, Route::start_of))
}

/// Offers a jump to any step of the course.
pub fn list_steps(current: StepId, ui: &mut Ui) {
    let steps = reachable_steps(current, ui);
    let selected = steps.iter().position(|&id| id == current).unwrap_or(0);
    let mut items = Vec::new();
    let mut texts = Vec::new();
    for id in steps {
        let lesson = ui.curriculum.lesson(id);
        let number = format!("{:>2}.{:<2}", lesson.number, id.step + 1);
        let title = &ui.curriculum.step(id).title;
        texts.push(ui.curriculum.step(id).text().to_string());
        items.push(PickerItem {
            label: format!("`{number}` {}: {title}", lesson.title),
            action: Action::OpenStep(id),
        });
    }
    ui.overlay = Some(Overlay::search("Jump to", items, &texts, selected));
}

/// A presenter has no use for exercises, unless one is already open.
fn reachable_steps(current: StepId, ui: &Ui) -> Vec<StepId> {
    let mut steps = ui.curriculum.step_ids();
    if ui.is_presenting {
        steps.retain(|&id| id == current || !ui.curriculum.is_exercise(id));
    }
    steps
}
