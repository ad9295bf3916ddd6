//! What the `timing` and `ptx` panes show: how a GPU did with a step's kernel, at each value of its knob.

use super::store::recorded_timing;
use crate::engine::{DeviceJob, Job, Timing};
use crate::lesson::content::Lesson;
use crate::lesson::machine::ChosenMachine;
use crate::lesson::mistake::StepMistake;
use crate::lesson::pane::Pane;
use crate::source::Result;

/// One bar of the `timing` pane.
#[derive(Clone)]
pub struct Timed {
    /// The knob's value, which is empty if there is no knob.
    pub value: String,
    pub timing: Timing,
    /// Measured just now, and not recorded.
    pub is_live: bool,
}

pub struct TimedJob {
    pub knob_value: String,
    pub job: Job,
}

impl Lesson {
    /// Measured now on `device`, or else as they were recorded.
    pub fn timings(&self, step: usize, device: Option<&DeviceJob>) -> Result<Vec<Timed>> {
        let mut bars = Vec::new();
        for TimedJob { knob_value, job } in self.timed_jobs(step)? {
            let timing = if let Some(device) = device {
                let (timing, _) = job.time(device)?;
                timing
            } else {
                let missing = || self.step_error(step, StepMistake::NoRecordedTiming);
                recorded_timing(&job).ok_or_else(missing)?
            };
            bars.push(Timed {
                value: knob_value,
                timing,
                is_live: device.is_some(),
            });
        }
        Ok(bars)
    }

    /// The OpenCL kernel at the size that is timed, for each value of the knob. Empty if the step shows no timing.
    pub(super) fn timed_jobs(&self, step: usize) -> Result<Vec<TimedJob>> {
        let scene = &self.steps[step].scene;
        if !scene.shows(&Pane::TIMED) {
            return Ok(Vec::new());
        }
        let scene = scene.at_timed_size();
        let mut jobs = Vec::new();
        for position in scene.knob_positions() {
            let knob = scene.knob_at(position);
            let mut job = self.job(step, &scene, false, knob)?.job;
            // A real GPU is timed, whatever machine the step's other panes simulate.
            ChosenMachine::default().apply_to(&mut job);
            let knob_value = knob.map_or("", |knob| knob.value).into();
            jobs.push(TimedJob { knob_value, job });
        }
        Ok(jobs)
    }
}
