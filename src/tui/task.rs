//! Work that goes on off the drawing thread, and what it can bring back.

use std::time::{Duration, Instant};

use super::action::Direction;
use super::curriculum::StepRequest;
use super::player::Bookmark;
use super::worker::Worker;
use crate::engine::Job;
use crate::lesson::{Mark, Stage, Timed};
use crate::source::Result;
use crate::trace::{Timetable, Trace};

/// A job, with the part of its run that was recorded.
pub struct TracedJob {
    pub job: Job,
    pub trace: Trace,
}

impl TracedJob {
    /// Runs the job far enough to look at `block`.
    pub fn explore(job: Job, block: u64) -> Result<Box<TracedJob>> {
        let trace = job.explore(block)?;
        Ok(Box::new(TracedJob { job, trace }))
    }
}

pub enum TaskOutput {
    /// A lesson's step, ready to show.
    Step(StepRequest, Box<Stage>),
    /// A kernel that was pasted, or a program's launch.
    Opened(Box<TracedJob>),
    Edited {
        run: Result<Box<TracedJob>>,
        /// Only an exercise's solution is marked, and only once it is saved.
        mark: Option<Mark>,
    },
    Update(ViewerUpdate),
    /// Why there is nothing to bring, where that is no error.
    Remark(&'static str),
}

/// More of the kernel that is already on the screen.
pub enum ViewerUpdate {
    /// Another block or another setting, with the moment to go to.
    Rerun(Box<TracedJob>, Bookmark),
    Versus(Box<TracedJob>),
    Timetable(Option<Timetable>),
    Timings(Vec<Timed>),
}

impl From<ViewerUpdate> for TaskOutput {
    fn from(update: ViewerUpdate) -> TaskOutput {
        TaskOutput::Update(update)
    }
}

/// Dropping it cancels it.
pub struct BackgroundTask {
    pub is_on_device: bool,
    pub started: Instant,
    /// Nobody has waited for it yet.
    pub is_fresh: bool,
    /// If it is fetching a lesson's step, the turns of the page that have been asked for meanwhile.
    pub queued_turns: Option<Vec<Direction>>,
    worker: Worker<TaskOutput>,
}

impl BackgroundTask {
    /// `work` gets the job back, with limits through which it can be cancelled.
    pub fn start(
        job: Job,
        work: impl FnOnce(Job) -> Result<TaskOutput> + Send + 'static,
    ) -> BackgroundTask {
        BackgroundTask {
            is_on_device: job.device.is_some(),
            started: Instant::now(),
            is_fresh: true,
            queued_turns: None,
            worker: Worker::start(job, work),
        }
    }

    /// `None` if it has not ended within `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<Result<TaskOutput>> {
        self.is_fresh = false;
        self.worker.wait(patience)
    }

    pub fn percent_done(&self) -> u64 {
        self.worker.percent_done()
    }
}
