//! The keys of the data picture that lead somewhere else: to a write, to a cell's sources, or to a prompt.

use std::time::Duration;

use super::Workbench;
use crate::picture::CellId;
use crate::tui::action::Action;
use crate::tui::overlay::{Overlay, PickerItem};
use crate::tui::player::{Bookmark, Picture, PictureAction};
use crate::tui::ui::Ui;

const MOST_LISTED_SOURCES: usize = 4096;
const TRACING_PATIENCE: Duration = Duration::from_millis(500);

impl Workbench {
    /// Takes the answer to one of the picture's prompts.
    pub fn change_picture(
        &mut self,
        change: impl FnOnce(&mut Picture) -> Result<(), String>,
        ui: &mut Ui,
    ) {
        if let Some(viewer) = &mut self.viewer
            && let Err(mistake) = change(&mut viewer.player.picture)
        {
            ui.say(mistake);
        }
    }

    pub(super) fn go_to_picked_write(&mut self, ui: &mut Ui) {
        // The key may come hard on the heels of the pick.
        if let Some(viewer) = &mut self.viewer {
            viewer.update(TRACING_PATIENCE);
        }
        let Some(player) = self.player() else { return };
        let Some(origin) = player.picture.origin() else {
            ui.say(why_no_origin(&player.picture));
            return;
        };
        let warp_size = player.cursor.launch().warp_size;
        let moment = Bookmark {
            block: origin.thread.block,
            warp: (origin.thread.index / warp_size) as usize,
            block_step: Some(origin.step.into()),
            ..player.bookmark()
        };
        let lane = (origin.thread.index % warp_size) as usize;
        self.navigate(Action::GoTo { moment, lane }, ui);
    }

    /// Offers to pick any of the cells that the picked one was made from.
    pub(super) fn list_sources(&self, ui: &mut Ui) {
        let Some(picture) = self.player().map(|player| &player.picture) else {
            return;
        };
        let (Some(survey), Some(origin)) = (picture.survey(), picture.origin()) else {
            ui.say(why_no_origin(picture));
            return;
        };
        let item = |&id: &CellId| PickerItem {
            label: format!("`{}`", picture.name_of(survey, id)),
            action: Action::Picture(PictureAction::Pick(id)),
        };
        let sources = origin
            .ancestors
            .iter()
            .flat_map(|each| each.stored.iter().chain(&each.inputs));
        let items: Vec<PickerItem> = sources.take(MOST_LISTED_SOURCES).map(item).collect();
        if items.is_empty() {
            ui.say("No other cell is known to have gone into this one.");
            return;
        }
        ui.overlay = Some(Overlay::picker(
            "Pick a cell that it was made from",
            items,
            0,
        ));
    }
}

fn why_no_origin(picture: &Picture) -> &'static str {
    if picture.is_pending() {
        "This cell is still being traced."
    } else {
        "No thread of this launch writes this cell."
    }
}
