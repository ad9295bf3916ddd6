//! A run that goes on off the drawing thread. Dropping it cancels it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::source::{Error, Result};

pub struct Background<T> {
    /// What it is doing, such as "simulating".
    pub label: &'static str,
    pub started: Instant,
    answer: mpsc::Receiver<Result<T>>,
    cancelled: Arc<AtomicBool>,
}

impl<T: Send + 'static> Background<T> {
    pub fn start(label: &'static str, work: impl FnOnce(Arc<AtomicBool>) -> Result<T> + Send + 'static) -> Self {
        let ((sender, answer), cancelled) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let flag = cancelled.clone();
        // A thread that cannot start drops the sender, which `wait` reports.
        let _ = crate::engine::spawn(move || sender.send(work(flag)).is_ok());
        Background { label, started: Instant::now(), answer, cancelled }
    }

    pub fn wait(&self, time: Duration) -> Option<Result<T>> {
        match self.answer.recv_timeout(time) {
            Ok(answer) => Some(answer),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(_) => Some(Err(Error::own_bug())),
        }
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
