//! Something about a whole launch that takes a run of its own to learn, made in the background when a pane wants it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHasher;

use crate::engine::Job;
use crate::source::{Error, Result};
use crate::trace::Cursor;
use crate::tui::worker::Worker;

enum Stage<T> {
    NotStarted,
    Running(Worker<T>),
    Done(Arc<T>),
    Failed(Error),
}

pub struct Study<T> {
    /// Tells the launch that it is of from any other.
    subject: u64,
    stage: Stage<T>,
}

impl<T> Default for Study<T> {
    fn default() -> Self {
        Study {
            subject: 0,
            stage: Stage::NotStarted,
        }
    }
}

impl<T: Send + 'static> Study<T> {
    /// Forgets all unless `cursor` is in the same launch of the same kernel. A run for another block counts as that.
    pub fn look_at(&mut self, cursor: &Cursor) {
        let subject = fingerprint(cursor);
        if subject != self.subject {
            self.subject = subject;
            self.stage = Stage::NotStarted;
        }
    }

    /// Starts `work` unless it has been started, and says whether it did.
    pub fn start(
        &mut self,
        job: &Job,
        work: impl FnOnce(Job) -> Result<T> + Send + 'static,
    ) -> bool {
        let is_new = matches!(self.stage, Stage::NotStarted);
        if is_new {
            self.stage = Stage::Running(Worker::start(job.clone(), work));
        }
        is_new
    }

    /// Takes in its outcome, if that comes within `patience`.
    pub fn collect(&mut self, patience: Duration) {
        if let Stage::Running(worker) = &self.stage
            && let Some(outcome) = worker.wait(patience)
        {
            self.stage = match outcome {
                Ok(done) => Stage::Done(Arc::new(done)),
                Err(error) => Stage::Failed(error),
            };
        }
    }

    pub fn get(&self) -> Option<&Arc<T>> {
        match &self.stage {
            Stage::Done(done) => Some(done),
            _ => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.stage, Stage::NotStarted | Stage::Running(_))
    }

    /// Why there is nothing to show yet.
    pub fn status(&self) -> String {
        match &self.stage {
            Stage::Failed(error) => error.diagnostics[0].message.clone(),
            Stage::Running(worker) if worker.percent_done() > 0 => {
                format!("running the whole launch, {}%", worker.percent_done())
            }
            _ => "running the whole launch".into(),
        }
    }
}

fn fingerprint(cursor: &Cursor) -> u64 {
    let trace = &cursor.trace;
    let mut hasher = FxHasher::default();
    for file in &trace.files {
        file.text.hash(&mut hasher);
    }
    for launch in &trace.launches {
        launch.text.hash(&mut hasher);
    }
    trace.defines.hash(&mut hasher);
    trace.origin.label().hash(&mut hasher);
    cursor.launch().warp_size.hash(&mut hasher);
    cursor
        .launch()
        .offer
        .as_ref()
        .map(|offer| offer.step)
        .hash(&mut hasher);
    cursor.launch_index().hash(&mut hasher);
    hasher.finish()
}
