//! How long to wait for a driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How soon a wait notices that it has been cancelled.
const POLLING_TIME: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Patience {
    pub time: Duration,
    /// Another thread sets this to stop waiting.
    pub cancelled: Arc<AtomicBool>,
}

impl Patience {
    pub fn seconds(seconds: u64) -> Patience {
        Patience {
            time: Duration::from_secs(seconds),
            cancelled: Arc::default(),
        }
    }

    /// A wait that is cancelled ends as a timeout.
    pub(super) fn wait<T>(&self, receiver: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        let start = Instant::now();
        while start.elapsed() < self.time && !self.cancelled.load(Ordering::Relaxed) {
            match receiver.recv_timeout(POLLING_TIME) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => return outcome,
            }
        }
        Err(RecvTimeoutError::Timeout)
    }
}
