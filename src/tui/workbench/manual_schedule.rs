//! Lets the learner play scheduler. Their picks so far are the job's schedule, and each new one runs the kernel again.

use super::Workbench;
use crate::engine::{Job, Pick, Schedule};
use crate::trace::Mask;
use crate::tui::player::{Bookmark, Player};
use crate::tui::ui::Ui;

impl Workbench {
    pub(super) fn toggle_manual_schedule(&mut self, ui: &mut Ui) {
        let (Some(mut job), Some(viewer)) = (self.job_to_vary(ui), &mut self.viewer) else {
            return;
        };
        let was_on = viewer.player.chosen_path.take().is_some();
        if was_on {
            return;
        }
        job.schedule = Schedule::Manual(picks_so_far(&viewer.player));
        job.device = None;
        viewer.playback.pause();
        viewer.player.chosen_path = Some(0);
        ui.rerun(job, viewer.player.bookmark());
    }

    pub(super) fn move_chosen_path(&mut self, by: isize) {
        if let Some(chosen) = self.player().and_then(|player| player.chosen_path) {
            self.choose_path(chosen.saturating_add_signed(by));
        }
    }

    /// Chooses one of the runnable paths, and puts the cursor on its warp.
    pub(super) fn choose_path(&mut self, index: usize) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        let player = &mut viewer.player;
        let Some(runnable) = player.runnable_paths().cloned() else {
            return;
        };
        let index = index.min(runnable.paths.len().saturating_sub(1));
        player.chosen_path = Some(index);
        if let Some(path) = runnable.paths.get(index) {
            player.cursor.choose_warp(path.warp as usize);
        }
        player.cursor.seek_from(runnable.step as usize);
        viewer.refresh();
    }

    pub(super) fn run_chosen_path(&self, ui: &mut Ui) {
        self.change_picks(ui, |player, mut picks| {
            let path = player.runnable_paths()?.paths.get(player.chosen_path?)?;
            picks.push(one_statement(player.bookmark(), path.warp, path.mask));
            Some(picks)
        });
    }

    pub(super) fn undo_pick(&self, ui: &mut Ui) {
        self.change_picks(ui, |_, mut picks| {
            // The opening pick, which runs nothing, always stays.
            picks.pop_if(|pick| pick.times > 0)?;
            Some(picks)
        });
    }

    /// Runs the kernel again with the picks that `change` gives, if it gives any.
    fn change_picks(&self, ui: &mut Ui, change: impl Fn(&Player, Vec<Pick>) -> Option<Vec<Pick>>) {
        if self.is_scheduling()
            && let Some(player) = self.player()
            && let Some(job) = &player.job
            && let Schedule::Manual(picks) = &job.schedule
            && let Some(picks) = change(player, picks.clone())
        {
            let job = Job {
                schedule: Schedule::Manual(picks),
                ..job.clone()
            };
            ui.rerun(job, player.bookmark());
        }
    }
}

/// The picks that replay the block up to the moment on the screen. A device's order cannot be replayed.
fn picks_so_far(player: &Player) -> Vec<Pick> {
    let moment = player.bookmark();
    // The opening pick runs nothing. It only says which block is scheduled by hand.
    let mut picks = vec![Pick {
        launch: moment.launch,
        block: moment.block,
        warp: 0,
        lane: None,
        times: 0,
    }];
    if player.is_simulated() {
        let taken = &player.cursor.block().steps[..player.cursor.block_step()];
        picks.extend(
            taken
                .iter()
                .map(|step| one_statement(moment, step.warp, step.mask)),
        );
    }
    picks
}

/// Runs one statement of the path that holds these lanes.
fn one_statement(moment: Bookmark, warp: u32, lanes: Mask) -> Pick {
    Pick {
        launch: moment.launch,
        block: moment.block,
        warp: warp as usize,
        lane: Some(lanes.trailing_zeros()),
        times: 1,
    }
}
