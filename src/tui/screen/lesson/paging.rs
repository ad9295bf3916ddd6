//! What going on and going back do within a step. A presenter has only those two keys, so for them each click
//! shows the answer, moves the animation or turns the knob before it turns the page.

use std::ops::RangeInclusive;

use super::{LessonScreen, opening_moment};
use crate::tui::action::Direction;
use crate::tui::curriculum::StepRequest;
use crate::tui::screen::route::{Route, turn_page};
use crate::tui::ui::Ui;

/// A timetable has too many changes for one to a click.
const MOST_CLICKS_PER_TIMETABLE: usize = 16;

impl LessonScreen {
    pub(super) fn go_on(&mut self, ui: &mut Ui) -> Option<Route> {
        let is_exploring = self.workbench.is_exploring;
        if is_exploring && ui.is_presenting {
            self.stop_exploring(ui);
            return None;
        }
        if !is_exploring && self.is_holding_back() {
            self.set_picture(true, ui);
            return None;
        }
        if ui.is_presenting {
            if self.click_through(Direction::Forward, ui) {
                return None;
            }
            if let Some(route) = self.turn_knob(1, ui) {
                return Some(route);
            }
        }
        turn_page(self.id, Direction::Forward, ui)
    }

    pub(super) fn go_back(&mut self, ui: &mut Ui) -> Option<Route> {
        let is_exploring = self.workbench.is_exploring;
        if is_exploring && ui.is_presenting {
            self.stop_exploring(ui);
            return None;
        }
        if ui.is_presenting {
            if self.click_through(Direction::Backward, ui) {
                return None;
            }
            let first_value = self.scene(ui).knob.as_ref().map(|knob| knob.first());
            if self.stage.knob > first_value
                && let Some(route) = self.turn_knob(-1, ui)
            {
                return Some(route);
            }
        }
        if !is_exploring && self.is_revealed {
            self.set_picture(false, ui);
            return None;
        }
        turn_page(self.id, Direction::Backward, ui)
    }

    /// The same step with another value of its knob, if there is one that way.
    pub(super) fn turn_knob(&self, by: isize, ui: &Ui) -> Option<Route> {
        let values = &self.scene(ui).knob.as_ref()?.values;
        let next = self.stage.knob?.checked_add_signed(by)?;
        if next >= values.len() {
            return None;
        }
        Some(Route::Step(StepRequest {
            knob: Some(next),
            is_played: ui.is_presenting,
            ..self.request()
        }))
    }

    /// The steps of the animation that a presenter clicks through.
    fn clicked_steps(&self, ui: &Ui) -> Option<RangeInclusive<usize>> {
        if !ui.is_presenting || self.is_holding_back() {
            return None;
        }
        let viewer = self.workbench.viewer.as_ref()?;
        let last = viewer.step_of(self.stage.until.as_ref()?);
        Some(viewer.step_of(opening_moment(&self.stage, self.is_revealed))..=last)
    }

    pub(super) fn skip_to_last_click(&mut self, ui: &Ui) {
        if let (Some(steps), Some(viewer)) = (self.clicked_steps(ui), &mut self.workbench.viewer) {
            viewer.seek(*steps.end());
        }
    }

    /// Moves the animation by one click, and says whether it had any further to go.
    fn click_through(&mut self, direction: Direction, ui: &Ui) -> bool {
        let (Some(steps), Some(viewer)) = (self.clicked_steps(ui), &mut self.workbench.viewer)
        else {
            return false;
        };
        let stops = viewer.telling_steps(steps, MOST_CLICKS_PER_TIMETABLE);
        // Other keys may have taken it outside those steps, and a click must not then move it the wrong way.
        let now = viewer.current_step();
        let next = match direction {
            Direction::Forward => stops.into_iter().find(|&stop| stop > now),
            Direction::Backward => stops.into_iter().rfind(|&stop| stop < now),
        };
        let next = next.unwrap_or(now);
        viewer.pause_at(next);
        next != now
    }
}
