//! Runs and re-runs a kernel file, on the simulator or on a device, for the commands, the scope and the lessons.

mod assemble;
mod grouping;
mod load;
mod on_device;
mod simulate;

use crate::lang::Input;
use crate::launch::{Plan, Request};
pub use crate::sim::{Limits, Schedule, Selection, lane_list};
use crate::source::Result;
use crate::trace::Trace;
pub use load::{Opened, open};
pub use on_device::DeviceJob;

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
    let deadline = Some(std::time::Instant::now() + std::time::Duration::from_millis(20));
    let job = Job {
        input: Input { name: "fuzz".into(), text, ..Input::default() },
        limits: Limits { max_steps: 2000, deadline },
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
