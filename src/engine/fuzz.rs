//! The entry point of the fuzz target.

use std::time::{Duration, Instant};

use super::job::Job;
use super::simulator::Watch;
use super::thread::spawn;
use crate::sim::Selection;
use crate::source::decode;

const NAME: &str = "fuzz";
const TIME: Duration = Duration::from_millis(20);
const MAX_BUFFER_BYTES: u64 = 1 << 20;
const MAX_STEPS: u64 = 2000;
const MAX_RECORDED_STEPS: usize = 1000;

/// Compiles and briefly runs whatever `bytes` hold, as a file with no access to others. It must never panic.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) {
    let Ok(text) = decode(NAME, bytes) else {
        return;
    };
    let mut job = Job::default();
    job.input.name = NAME.into();
    job.input.text = text;
    job.request.max_bytes = Some(MAX_BUFFER_BYTES);
    job.limits.max_steps = MAX_STEPS;
    job.limits.deadline = Some(Instant::now() + TIME);
    job.watch = Watch::CHECKS_AND_COSTS;
    let selection = Selection {
        blocks: Some([0].into()),
        max_steps: MAX_RECORDED_STEPS,
        values: true,
    };
    // Rendering an error is part of what is tested.
    let work = move || job.record(&selection).map_err(|error| error.render(false));
    if let Ok(thread) = spawn(work)
        && let Err(panic) = thread.join()
    {
        std::panic::resume_unwind(panic);
    }
}
