//! The state that outlives any one screen, and through which a screen speaks, asks and starts work.

use super::curriculum::Curriculum;
use super::gallery::LaunchPreview;
use super::overlay::{Overlay, Pager};
use super::player::Bookmark;
use super::program_run::ProgramRun;
use super::task::{BackgroundTask, TaskOutput, TracedJob, ViewerUpdate};
use crate::engine::Job;
use crate::picture::Medium;
use crate::source::{Error, Result};

pub struct Ui {
    pub curriculum: Curriculum,
    /// Set under `exec --scope`.
    pub program: Option<ProgramRun>,
    pub launch_preview: LaunchPreview,
    /// The command line's flags, for a pasted kernel and for the device.
    pub options: Job,
    pub is_presenting: bool,
    /// The screen is drawn for a file, where there are no keys to show.
    pub is_exporting: bool,
    pub is_ascii: bool,
    pub medium: Medium,
    pub overlay: Option<Overlay>,
    /// Shown in the footer until the next key.
    pub message: Option<String>,
    /// There is never more than one: starting another cancels it.
    pub task: Option<BackgroundTask>,
}

impl Ui {
    pub fn new(mut curriculum: Curriculum, options: Job, is_presenting: bool) -> Ui {
        Ui {
            message: curriculum.take_notice(),
            curriculum,
            options,
            is_presenting,
            is_exporting: false,
            is_ascii: false,
            program: None,
            launch_preview: LaunchPreview::default(),
            medium: Medium::default(),
            overlay: None,
            task: None,
        }
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.message = Some(message.into());
    }

    pub fn show_error(&mut self, error: &Error) {
        self.overlay = Some(Overlay::Pager(Pager::error(error)));
    }

    /// Does `work` in the background. Its output goes to whichever screen is up when it ends.
    pub fn start(
        &mut self,
        job: Job,
        work: impl FnOnce(Job) -> Result<TaskOutput> + Send + 'static,
    ) -> &mut BackgroundTask {
        self.task.insert(BackgroundTask::start(job, work))
    }

    /// Runs a job in place of the run on the screen, and goes to `moment` in it.
    pub fn rerun(&mut self, job: Job, moment: Bookmark) {
        self.start(job, move |job| {
            let run = TracedJob::explore(job, moment.block)?;
            Ok(ViewerUpdate::Rerun(run, moment).into())
        });
    }

    /// Runs a job to stand beside the run on the screen.
    pub fn run_beside(&mut self, job: Job, block: u64) {
        self.start(job, move |job| {
            let run = TracedJob::explore(job, block)?;
            Ok(ViewerUpdate::Versus(run).into())
        });
    }
}
