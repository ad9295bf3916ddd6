//! The ways to run a job: for its results, its trace, its findings or its costs, on whichever side it names.

use std::time::{Duration, Instant};

use super::job::Job;
use super::note::RunNote;
use super::on_device::{self, DeviceJob};
use super::run::Run;
use super::simulate::simulate;
use super::simulator::Watch;
use super::verdict::{coverage_of, idle_blocks, rounding_in_sums};
use super::witness;
use crate::sim::{Schedule, Selection};
use crate::source::Result;
use crate::trace::{Timetable, Trace};

const EXPLORING_TIME: Duration = Duration::from_millis(500);
const PATIENT_EXPLORING_TIME: Duration = Duration::from_secs(20);
const TIMETABLE_TIME: Duration = Duration::from_secs(2);
const EXPLORED_STEPS: usize = 2_000_000;
/// A device takes as long to record a few blocks as one, so it records this many neighbours together.
const EXPLORED_DEVICE_BLOCKS: u64 = 8;

impl Job {
    /// Runs for the results, and records what `selection` asks for. On a device those are two runs.
    pub fn run(&self, selection: Option<&Selection>) -> Result<Run> {
        match &self.device {
            Some(device) => on_device::run(self, device, true, selection),
            None => Ok(simulate(self, selection)?.run),
        }
    }

    /// Like [`Job::run`], and holds the results against what is expected of them.
    pub fn run_and_judge(&self, selection: Option<&Selection>) -> Result<Run> {
        let mut run = self.run(selection)?;
        self.judge(&mut run)?;
        if let Some(note) = rounding_in_sums(&run) {
            run.add_note(note);
        }
        Ok(run)
    }

    /// Runs for the trace alone.
    pub fn record(&self, selection: &Selection) -> Result<Trace> {
        let run = match &self.device {
            Some(device) => on_device::run(self, device, false, Some(selection))?,
            None => simulate(self, Some(selection))?.run,
        };
        Ok(run.trace)
    }

    /// Records enough to look at `block`. A long launch is not simulated much past it, and then has no totals.
    pub fn explore(&self, block: u64) -> Result<Trace> {
        self.explore_within(block, EXPLORING_TIME)
    }

    /// The same with time to spare, for figures that must not depend on how busy the machine is.
    pub fn explore_whole(&self, block: u64) -> Result<Trace> {
        self.explore_within(block, PATIENT_EXPLORING_TIME)
    }

    fn explore_within(&self, block: u64, time: Duration) -> Result<Trace> {
        let blocks = if self.device.is_some() {
            let first = block - block % EXPLORED_DEVICE_BLOCKS;
            first..=first + (EXPLORED_DEVICE_BLOCKS - 1)
        } else {
            block..=block
        };
        let selection = Selection {
            blocks: Some(blocks.collect()),
            max_steps: EXPLORED_STEPS,
            values: true,
        };
        let mut job = self.clone();
        job.limits.deadline = Some(Instant::now() + time);
        job.watch = Watch::CHECKS_AND_COSTS;
        let Some(packing) = self.what_if else {
            if job.device.is_some() {
                return job.record(&selection);
            }
            let mut run = job.run(Some(&selection))?;
            self.judge(&mut run)?;
            if let Some(command) = self.exec_command() {
                run.add_note(RunNote::MainNotRun(command));
            }
            return Ok(run.trace);
        };
        let (trace, _) = job.form_warps(&selection, packing)?;
        Ok(trace)
    }

    /// Where and when the latency model runs the blocks of a launch, as far as it gets in a moment.
    pub fn timetable(&self, launch: usize) -> Result<Option<Timetable>> {
        let mut job = self.simulated(Watch::default());
        job.schedule = Schedule::Latency;
        job.limits.deadline = Some(Instant::now() + TIMETABLE_TIME);
        let mut launches = job.run(None)?.trace.launches.into_iter();
        Ok(launches.nth(launch).and_then(|launch| launch.timetable))
    }

    /// Runs on the simulator with every check, and looks for schedules that show each race.
    pub fn check(&self, selection: Option<&Selection>) -> Result<Run> {
        let mut job = self.simulated(self.watch);
        job.watch.checks = true;
        let mut simulation = simulate(&job, selection)?;
        witness::try_other_schedules(&job, &mut simulation);
        Ok(simulation.run)
    }

    /// Counts the costs of every block, or on a device what its masks can tell.
    pub fn profile(&self) -> Result<Trace> {
        if self.device.is_some() {
            return self.record(&Selection {
                max_steps: usize::MAX,
                ..Selection::default()
            });
        }
        Ok(self.run_counting()?.trace)
    }

    /// Runs on the simulator, counts the costs of every block, and notes any blocks that do no work.
    pub fn run_counting(&self) -> Result<Run> {
        let mut job = self.clone();
        job.watch.costs = true;
        let mut run = job.run(None)?;
        let coverage = coverage_of(self, &run, None);
        if let Some(note) = coverage.and_then(|coverage| idle_blocks(&run.plan, &coverage)) {
            run.add_note(note);
        }
        Ok(run)
    }

    /// The same kernel and launch on that device, if it is a GPU that gives true masks.
    pub fn on_hardware(&self, wanted: &DeviceJob) -> Option<Job> {
        let device = wanted.host.choose(&wanted.name).ok()?;
        if !device.description.is_gpu || !device.abilities().true_masks() {
            return None;
        }
        Some(Job {
            device: Some(wanted.clone()),
            ..self.clone()
        })
    }
}
