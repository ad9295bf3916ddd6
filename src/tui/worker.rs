//! Runs a job on a thread of its own, which the drawing thread can follow and cancel.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::engine::{self, Job, Limits};
use crate::source::{Error, Result};

/// Dropping it cancels it.
pub struct Worker<T> {
    output: Receiver<Result<T>>,
    /// Shares its flag of cancellation and its count of progress with the job.
    limits: Limits,
}

impl<T: Send + 'static> Worker<T> {
    /// `work` gets the job back, with limits through which it can be cancelled.
    pub fn start(mut job: Job, work: impl FnOnce(Job) -> Result<T> + Send + 'static) -> Worker<T> {
        job.limits = Limits {
            max_steps: job.limits.max_steps,
            ..Limits::default()
        };
        let (sender, output) = mpsc::channel();
        let limits = job.limits.clone();
        // A thread that cannot start drops the sender, which `wait` reports.
        let _ = engine::spawn(move || sender.send(work(job)).is_ok());
        Worker { output, limits }
    }

    /// `None` if it has not ended within `patience`.
    pub fn wait(&self, patience: Duration) -> Option<Result<T>> {
        match self.output.recv_timeout(patience) {
            Ok(output) => Some(output),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::own_bug())),
        }
    }

    pub fn percent_done(&self) -> u64 {
        let thousandths = self.limits.progress.load(Ordering::Relaxed);
        thousandths / 10
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.limits.cancelled.store(true, Ordering::Relaxed);
    }
}
