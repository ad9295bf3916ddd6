//! Switches between the simulator and real hardware, or a recording from real hardware.

use std::sync::Arc;

use super::{Subject, Workbench};
use crate::engine::{DeviceJob, Job, Schedule};
use crate::lesson::{ChosenMachine, Lesson, Pane, Scene, recording_of};
use crate::source::Result;
use crate::tui::task::{TaskOutput, TracedJob, ViewerUpdate};
use crate::tui::ui::Ui;

impl Workbench {
    pub(super) fn toggle_device(&self, ui: &mut Ui) {
        let (Some(viewer), Some(mut job)) = (&self.viewer, self.job_to_vary(ui)) else {
            return;
        };
        let moment = viewer.player.bookmark();
        if let Subject::Step { lesson, step, .. } = &self.subject
            && Pane::TIMED.into_iter().any(|pane| viewer.shows(pane))
        {
            let is_live = viewer.player.timings.iter().any(|timed| timed.is_live);
            toggle_timings(job, lesson.clone(), *step, is_live, ui);
        } else if viewer.player.is_simulated() {
            self.run_on_hardware(job, move |run| ViewerUpdate::Rerun(run, moment), ui);
        } else {
            job.device = None;
            ui.rerun(job, moment);
        }
    }

    /// A lesson's kernel runs on the learner's GPU, or else comes from its recording. Their own runs on any device.
    pub(super) fn run_on_hardware(
        &self,
        mut job: Job,
        update: impl FnOnce(Box<TracedJob>) -> ViewerUpdate + Send + 'static,
        ui: &mut Ui,
    ) {
        let block = self.player().map_or(0, |player| player.bookmark().block);
        let device = chosen_device(ui);
        job.device = Some(device.clone());
        job.schedule = Schedule::InOrder;
        let Some(scene) = self.subject.scene() else {
            ui.start(job, move |job| {
                Ok(update(TracedJob::explore(job, block)?).into())
            });
            return;
        };
        if let Some(reason) = self.why_only_simulated(&job, scene) {
            ui.say(reason);
            return;
        }
        let is_safe_to_run = !scene.forced && !scene.simulated_only;
        ui.start(job, move |job| {
            if is_safe_to_run && let Some(live) = job.on_hardware(&device) {
                return Ok(update(TracedJob::explore(live, block)?).into());
            }
            match recorded(job) {
                Some(run) => Ok(update(run).into()),
                None => Ok(TaskOutput::Remark(
                    "An edited kernel or launch has no recording, and no GPU here can run it.",
                )),
            }
        });
    }

    fn why_only_simulated(&self, job: &Job, scene: &Scene) -> Option<&'static str> {
        let mut machine = ChosenMachine::of(job);
        // An exercise names the architecture that it is marked on, but a solution can run on any.
        if !self.subject.is_step() {
            machine.arch = None;
        }
        if !machine.is_real() {
            Some("This step's machine is only simulated: there is no recording from one.")
        } else if scene.simulated_only && !scene.recorded {
            Some("This kernel could hang a GPU, so it is only simulated.")
        } else {
            None
        }
    }
}

fn chosen_device(ui: &Ui) -> DeviceJob {
    ui.options.device.clone().unwrap_or_default()
}

fn recorded(mut job: Job) -> Option<Box<TracedJob>> {
    let trace = recording_of(&job, false)?;
    job.device = None;
    Some(Box::new(TracedJob { job, trace }))
}

/// Switches a step's times between those that were recorded and those of the learner's own GPU.
fn toggle_timings(mut job: Job, lesson: Arc<Lesson>, step: usize, is_live: bool, ui: &mut Ui) {
    let device = chosen_device(ui);
    job.device = Some(device.clone());
    let cuda = ui.curriculum.shows_cuda();
    ui.start(job, move |job| -> Result<TaskOutput> {
        if is_live {
            return Ok(ViewerUpdate::Timings(lesson.timings(step, cuda, None)?).into());
        }
        if job.on_hardware(&device).is_none() {
            return Ok(TaskOutput::Remark(
                "There is no GPU here to time this on. What you see was recorded on one.",
            ));
        }
        Ok(ViewerUpdate::Timings(lesson.timings(step, cuda, Some(&device))?).into())
    });
}
