//! A run that goes on off the drawing thread. Dropping it cancels it.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::engine::{Job, Limits};
use crate::source::{Error, Result};

pub struct Background<T> {
    /// What it is doing, such as "simulating".
    pub label: &'static str,
    pub started: Instant,
    answer: mpsc::Receiver<Result<T>>,
    limits: Limits,
}

impl<T: Send + 'static> Background<T> {
    /// `work` gets the job back, able to be cancelled.
    pub fn start(
        label: &'static str,
        mut job: Job,
        work: impl FnOnce(Job) -> Result<T> + Send + 'static,
    ) -> Self {
        let ((sender, answer), limits) = (
            mpsc::channel(),
            Limits {
                max_steps: job.limits.max_steps,
                ..Limits::default()
            },
        );
        job.limits = limits.clone();
        // A thread that cannot start drops the sender, which `wait` reports.
        let _ = crate::engine::spawn(move || sender.send(work(job)).is_ok());
        Background {
            label,
            started: Instant::now(),
            answer,
            limits,
        }
    }

    pub fn wait(&self, time: Duration) -> Option<Result<T>> {
        match self.answer.recv_timeout(time) {
            Ok(answer) => Some(answer),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(_) => Some(Err(Error::own_bug())),
        }
    }

    pub fn percent(&self) -> u64 {
        self.limits.progress.load(Ordering::Relaxed) / 10
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.limits.cancelled.store(true, Ordering::Relaxed);
    }
}
