//! A picture of what one of a program's launches leaves in its buffers, made in the background.

use std::time::Duration;

use super::{Exhibit, Gallery};
use crate::engine::Job;
use crate::picture::{ArrayState, Colouring, Medium, Survey, Time};
use crate::trace::Finding;
use crate::tui::canvas::Drawing;
use crate::tui::worker::Worker;

#[derive(Default)]
pub struct LaunchPreview {
    /// The index of the launch that it is of.
    launch: Option<usize>,
    worker: Option<Worker<Survey>>,
    survey: Option<Survey>,
}

impl LaunchPreview {
    /// Turns to a launch, given as its index and its job, and says whether its picture is still to come.
    pub fn update(
        &mut self,
        wanted: Option<(usize, &Job)>,
        findings: &[Finding],
        patience: Duration,
    ) -> bool {
        let launch = wanted.map(|(index, _)| index);
        if launch != self.launch {
            let findings = findings.to_vec();
            let work = move |job: Job| Survey::of_only_launch(&job, &findings);
            *self = LaunchPreview {
                launch,
                worker: wanted.map(|(_, job)| Worker::start(job.clone(), work)),
                survey: None,
            };
        }
        // A launch that cannot be drawn can still be stepped into, and its data view then says why.
        if let Some(outcome) = self
            .worker
            .as_ref()
            .and_then(|worker| worker.wait(patience))
        {
            self.survey = outcome.ok();
            self.worker = None;
        }
        self.worker.is_some()
    }

    /// `None` until the picture has come.
    pub fn draw(&self, medium: Medium, width: usize, height: usize) -> Option<Drawing> {
        let survey = self.survey.as_ref()?;
        let exhibit = |array: usize| Exhibit {
            state: ArrayState::new(survey, None, array, Time::End),
            shape: survey.arrays()[array].shape,
            marks: Vec::new(),
        };
        let mut buffers = survey.used_arrays();
        buffers.retain(|&array| !survey.arrays()[array].is_shared());
        let gallery = Gallery {
            exhibits: buffers.into_iter().map(exhibit).collect(),
            colouring: Colouring::Value,
            medium,
            pick: None,
            zoom: None,
        };
        Some(gallery.draw(width, height).lines.into())
    }
}
