//! Runs and re-runs a kernel file, on the simulator or on a device, for the commands, the scope and the lessons.

mod assemble;
mod grouping;
mod load;
mod on_device;
mod simulate;

use std::time::{Duration, Instant};

use crate::lang::Input;
use crate::launch::{Plan, Request};
pub use crate::sim::{Limits, Schedule, Selection};
use crate::source::Result;
use crate::trace::Trace;
pub use load::{Opened, open};
pub use on_device::DeviceJob;

const EXPLORING_TIME: Duration = Duration::from_millis(500);
const EXPLORED_STEPS: usize = 2_000_000;

/// A kernel file and how to run it.
#[derive(Clone, Default)]
pub struct Job {
    pub input: Input,
    pub request: Request,
    pub schedule: Schedule,
    pub limits: Limits,
    /// What to run on, if not the simulator.
    pub device: Option<DeviceJob>,
}

pub struct Run {
    pub plan: Plan,
    /// The bytes of each of the plan's buffers afterwards.
    pub results: Vec<Vec<u8>>,
    pub trace: Trace,
}

impl Job {
    /// Runs for the results, and records what `selection` asks for. On a device those are two runs.
    pub fn run(&self, selection: Option<&Selection>) -> Result<Run> {
        match &self.device {
            Some(device) => on_device::run(self, device, true, selection),
            None => simulate::run(self, selection),
        }
    }

    /// Runs for the trace alone.
    pub fn record(&self, selection: &Selection) -> Result<Trace> {
        let run = match &self.device {
            Some(device) => on_device::run(self, device, false, Some(selection)),
            None => simulate::run(self, Some(selection)),
        };
        run.map(|run| run.trace)
    }

    /// Records enough to look at `block`. A long launch is not simulated much past it, and then has no totals.
    pub fn explore(&self, block: u64) -> Result<Trace> {
        // A device takes as long for a few blocks as for one.
        let blocks = if self.device.is_some() { block & !7..=block | 7 } else { block..=block };
        let mut job = self.clone();
        job.limits.deadline = Some(Instant::now() + EXPLORING_TIME);
        job.record(&Selection { blocks: Some(blocks.collect()), max_steps: EXPLORED_STEPS, values: true })
    }

    /// The same kernel and launch on this machine's GPU, if it has one that gives true masks.
    pub fn on_hardware(&self) -> Option<Job> {
        let device = crate::device::choose("auto").ok()?;
        (device.description.is_gpu && device.abilities().true_masks())
            .then(|| Job { device: Some(DeviceJob::default()), ..self.clone() })
    }
}

/// Runs `work` on a thread whose stack is deep enough for the front end's limits.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<std::thread::JoinHandle<T>> {
    std::thread::Builder::new().stack_size(256 << 20).spawn(work)
}

/// Compiles and briefly runs whatever `bytes` hold, as a file with no access to others. It must never panic.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) {
    let Ok(text) = crate::source::decode("fuzz", bytes) else { return };
    let deadline = Some(Instant::now() + Duration::from_millis(20));
    let job = Job {
        input: Input { name: "fuzz".into(), text, ..Input::default() },
        request: Request { max_bytes: Some(1 << 20), ..Request::default() },
        limits: Limits { max_steps: 2000, deadline, ..Limits::default() },
        ..Job::default()
    };
    let work = move || {
        job.record(&Selection { blocks: Some([0].into()), max_steps: 1000, values: true })
            .map_err(|error| error.render(false))
    };
    if let Ok(Err(panic)) = spawn(work).map(std::thread::JoinHandle::join) {
        std::panic::resume_unwind(panic);
    }
}
