//! The scope on a kernel of the learner's own, or on a saved trace.

use std::sync::Arc;

use super::route::{Route, explain_leaving};
use crate::engine::Job;
use crate::lesson::Pane;
use crate::source::{Error, Result};
use crate::trace::Trace;
use crate::tui::action::Action;
use crate::tui::player::first_block;
use crate::tui::ui::Ui;
use crate::tui::view;
use crate::tui::viewer::Viewer;
use crate::tui::workbench::{Subject, Workbench};

pub struct KernelScreen {
    pub workbench: Workbench,
}

impl KernelScreen {
    /// With no job, the trace can be looked at but not run again.
    pub fn new(job: Option<Job>, trace: Trace, ui: &Ui) -> Result<KernelScreen> {
        let Some(cursor) = first_block(&Arc::new(trace)) else {
            return Err(Error::new(
                "this trace holds no block to show",
                "record it again with `--blocks 0`",
            ));
        };
        let mut viewer = Viewer::new(job, cursor);
        let trace = viewer.cursor().trace.clone();
        let first_error = trace.findings.iter().find(|finding| finding.is_error());
        if trace.is_lone_launch {
            viewer.show_view(view::showing(Pane::Grid));
        } else if let Some(finding) = first_error
            && viewer.can_picture(finding)
            && !ui.is_exporting
        {
            viewer.picture_finding(finding);
        } else if !ui.is_presenting {
            viewer.toggle_play();
        }
        let mut workbench = Workbench::new(Subject::Own);
        workbench.viewer = Some(viewer);
        Ok(KernelScreen { workbench })
    }

    pub(super) fn act(&mut self, action: Action, ui: &mut Ui) -> Option<Route> {
        match action {
            Action::Back => return self.back(ui),
            _ => self.workbench.act(action, ui),
        }
        None
    }

    /// Ends one mode, or returns to a program's calls. It never goes to the menu, which has no way back.
    fn back(&mut self, ui: &mut Ui) -> Option<Route> {
        let viewer = self.workbench.viewer.as_mut()?;
        if viewer.player.chosen_path.is_some() {
            viewer.player.chosen_path = None;
        } else if viewer.versus().is_some() {
            viewer.take_versus();
        } else if ui.program.is_some() {
            return Some(Route::Program);
        } else {
            explain_leaving(ui);
        }
        None
    }
}
