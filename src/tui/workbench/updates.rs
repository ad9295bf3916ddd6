//! Takes in the runs that come back from the background, and asks for whatever the picture still lacks.

use std::sync::Arc;

use super::{Subject, Workbench};
use crate::source::{Error, Result};
use crate::trace::{Cursor, Trace};
use crate::tui::player::{Bookmark, Player, first_block, moved_line, seek_same_statement};
use crate::tui::task::{TracedJob, ViewerUpdate};
use crate::tui::ui::Ui;
use crate::tui::viewer::Viewer;
use crate::tui::{pane, view};

impl Workbench {
    pub fn receive(&mut self, update: ViewerUpdate, ui: &mut Ui) -> Result<()> {
        match (update, &mut self.viewer) {
            (ViewerUpdate::Rerun(run, moment), _) => self.show_rerun(*run, moment, ui)?,
            (ViewerUpdate::Versus(run), Some(viewer)) => {
                let TracedJob { job, trace } = *run;
                let cursor = viewer.player.bookmark().find(&Arc::new(trace));
                viewer.set_versus(cursor.map(|cursor| Player::new(Some(job), cursor)));
                self.fetch_missing(ui);
            }
            (ViewerUpdate::Timetable(table), Some(viewer)) => viewer.player.set_timetable(table),
            (ViewerUpdate::Timings(timings), Some(viewer)) => viewer.player.timings = timings,
            (_, None) => {}
        }
        Ok(())
    }

    /// An edit that does not run leaves the last good run on the screen, under its error.
    pub fn receive_edit(&mut self, run: Result<Box<TracedJob>>, ui: &mut Ui) {
        self.error = run.and_then(|run| self.show_edit(*run, ui)).err();
    }

    fn show_rerun(&mut self, run: TracedJob, moment: Bookmark, ui: &mut Ui) -> Result<()> {
        let Some(cursor) = nearest(run.trace, Some(moment)) else {
            return Err(Error::new(
                format!("the run stopped before block {} started", moment.block),
                "look at an earlier block",
            ));
        };
        let viewer = self
            .viewer
            .get_or_insert_with(|| Viewer::new(None, cursor.clone()));
        viewer.player.job = Some(run.job);
        viewer.look_at(cursor);

        let is_in_course = !matches!(self.subject, Subject::Own);
        let needs_simulator = pane::specs(viewer.panes()).any(|spec| spec.needs_simulator);
        if is_in_course && needs_simulator && !viewer.player.is_simulated() {
            viewer.show_view(view::DEFAULT);
            self.is_exploring = true;
            ui.say(
                "A device's probes log only masks, so here are those. Esc returns to the lesson.",
            );
        }
        if let Some(chosen) = viewer.player.chosen_path {
            self.choose_path(chosen);
        }
        self.fetch_missing(ui);
        Ok(())
    }

    /// The cursor and the breakpoints stay with their statements, wherever the edit has moved those.
    fn show_edit(&mut self, run: TracedJob, ui: &mut Ui) -> Result<()> {
        let Some(mut cursor) = nearest(run.trace, self.player().map(Player::bookmark)) else {
            return Err(Error::new(
                "the run stopped before this block started",
                "go to block 0",
            ));
        };
        let viewer = self
            .viewer
            .get_or_insert_with(|| Viewer::new(None, cursor.clone()));
        let player = &mut viewer.player;
        let old_trace = player.cursor.trace.clone();
        seek_same_statement(&player.cursor, &mut cursor);
        let moved = |&line| moved_line(&old_trace, &cursor.trace, line).unwrap_or(line);
        player.breakpoints = player.breakpoints.iter().map(moved).collect();
        player.job = Some(run.job);
        player.chosen_path = None;
        // All that is typed in one visit to the editor counts as one edit.
        if self.editor.is_none() {
            viewer.before_edit = Some(old_trace);
        }
        viewer.look_at(cursor);
        self.fetch_missing(ui);
        Ok(())
    }

    /// Starts the run for whatever is on the screen and not yet recorded.
    pub(super) fn fetch_missing(&mut self, ui: &mut Ui) {
        let Some(viewer) = &mut self.viewer else {
            return;
        };
        let moment = viewer.player.bookmark();
        let is_elsewhere = |other: &Player| !other.bookmark().is_in_block_of(moment);
        if viewer.versus().is_some_and(is_elsewhere) {
            bring_versus_along(viewer, ui);
        } else if viewer.steps_in_time()
            && viewer.player.can_model_timetable()
            && let Some(job) = viewer.player.job.clone()
        {
            ui.start(job, move |job| {
                Ok(ViewerUpdate::Timetable(job.timetable(moment.launch)?).into())
            });
        }
    }
}

/// The wanted moment if the trace holds it, or else the start of the trace.
fn nearest(trace: Trace, wanted: Option<Bookmark>) -> Option<Cursor> {
    let trace = Arc::new(trace);
    let found = wanted.and_then(|moment| moment.find(&trace));
    found.or_else(|| first_block(&trace))
}

/// Moves the second run to the block that the first is in.
fn bring_versus_along(viewer: &mut Viewer, ui: &mut Ui) {
    let Some(other) = viewer.take_versus() else {
        return;
    };
    let moment = viewer.player.bookmark();
    if let Some(cursor) = moment.find(&other.cursor.trace) {
        viewer.set_versus(Some(Player::new(other.job, cursor)));
    } else if let Some(job) = other.job {
        ui.run_beside(job, moment.block);
    } else {
        ui.say("The other run does not hold this block.");
    }
}
