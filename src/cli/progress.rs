//! Shows the progress of a job that is simulated.

use crate::engine::{Job, showing_progress};

/// Does `work` on `job`. Ctrl-C ends the program as it does any other.
pub fn with_progress_bar<T>(job: &Job, work: impl FnOnce(&Job) -> T) -> T {
    if job.device.is_some() {
        return work(job);
    }
    showing_progress(&job.limits.progress, || work(job))
}
