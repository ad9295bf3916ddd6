//! What the `timing`, `ptx` and `printed` panes show: how a GPU did with a step, at each value of its knob.

use serde::{Deserialize, Serialize};

use super::estimates;
use super::store::recorded_measurement;
use crate::engine::{DeviceJob, Job, Timing};
use crate::lesson::content::Lesson;
use crate::lesson::machine::ChosenMachine;
use crate::lesson::mistake::StepMistake;
use crate::lesson::pane::Pane;
use crate::source::Result;

/// One bar of the `timing` pane.
#[derive(Clone)]
pub struct Timed {
    /// The knob's name, unless its values are kernels, which need none.
    pub knob_name: Option<String>,
    /// The knob's value, which is empty if there is no knob.
    pub value: String,
    pub timing: Timing,
    /// The output of a whole program.
    pub printed: Option<String>,
    /// Measured just now, and not recorded.
    pub is_live: bool,
    /// It is the OpenCL kernel's, and the CUDA twin is on show.
    pub is_borrowed: bool,
    /// The kernel at the size that was timed.
    pub job: Job,
}

impl Timed {
    /// It stands in for a recording.
    pub fn is_estimated(&self) -> bool {
        self.timing.runs == 0
    }
}

/// What a recording's `.json` file holds.
#[derive(Serialize, Deserialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub timing: Timing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
}

pub struct TimedJob {
    pub knob_value: String,
    pub job: Job,
}

impl Lesson {
    /// Measured now on `device`, or else as they were recorded, or else estimated.
    /// A twin with no recordings has its OpenCL kernel's.
    pub fn timings(
        &self,
        step: usize,
        cuda: bool,
        device: Option<&DeviceJob>,
    ) -> Result<Vec<Timed>> {
        let mut bars = self.bars(step, cuda, device)?;
        let shows_twin = cuda && self.has_twin(step);
        for bar in &mut bars {
            bar.is_borrowed = shows_twin && bar.job.input.name.ends_with(".cl");
        }
        Ok(bars)
    }

    fn bars(&self, step: usize, cuda: bool, device: Option<&DeviceJob>) -> Result<Vec<Timed>> {
        let scene = &self.steps[step].scene;
        let knob = scene.knob_at(Some(0)).filter(|knob| !knob.chooses_kernel());
        let mut bars = Vec::new();
        let jobs = self.timed_jobs(step, cuda)?;
        // Recorded and estimated times never stand in one chart.
        let is_recorded = jobs
            .iter()
            .all(|each| recorded_measurement(&each.job).is_some());
        let positions = scene.knob_positions();
        for (TimedJob { knob_value, job }, position) in jobs.into_iter().zip(positions) {
            let Measurement { timing, printed } = if let Some(device) = device {
                let (timing, _) = job.time(device)?;
                Measurement {
                    timing,
                    printed: None,
                }
            } else if is_recorded && let Some(recorded) = recorded_measurement(&job) {
                recorded
            } else if cuda {
                return self.bars(step, false, None);
            } else {
                self.stand_in(step, &job, position)?
            };
            bars.push(Timed {
                knob_name: knob.map(|knob| knob.name.into()),
                value: knob_value,
                timing,
                printed,
                is_live: device.is_some(),
                is_borrowed: false,
                job,
            });
        }
        Ok(bars)
    }

    /// For a timed job that has no recording.
    fn stand_in(&self, step: usize, timed: &Job, position: Option<usize>) -> Result<Measurement> {
        let scene = &self.steps[step].scene;
        let missing = || self.step_error(step, StepMistake::NoRecordedTiming);
        if scene.program {
            let simulated = self.job(step, scene, false, scene.knob_at(position))?.job;
            return estimates::of_program(&simulated).ok_or_else(missing);
        }
        if scene.shows(&[Pane::Ptx]) {
            return Err(missing());
        }
        estimates::of_kernel(timed)
    }

    /// The kernel at the size that is timed, for each value of the knob. Empty if the step shows no timing.
    pub(in crate::lesson) fn timed_jobs(&self, step: usize, cuda: bool) -> Result<Vec<TimedJob>> {
        let scene = &self.steps[step].scene;
        if !scene.shows(&Pane::TIMED) {
            return Ok(Vec::new());
        }
        // A twin reaches the driver as OpenCL C, so its PTX is not what nvcc would make of it.
        let cuda = cuda && !scene.shows(&[Pane::Ptx]);
        let scene = scene.at_timed_size();
        let mut jobs = Vec::new();
        for position in scene.knob_positions() {
            let knob = scene.knob_at(position);
            let mut job = self.job(step, &scene, cuda, knob)?.job;
            // A real GPU is timed, whatever machine the step's other panes simulate.
            ChosenMachine::default().apply_to(&mut job);
            let knob_value = knob.map_or("", |knob| knob.value).into();
            jobs.push(TimedJob { knob_value, job });
        }
        Ok(jobs)
    }
}
