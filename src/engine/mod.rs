//! Runs and re-runs a kernel file, on the simulator or on a device, for the commands, the scope and the lessons.

mod assemble;
mod command;
mod compare;
mod error;
mod gate;
mod grouping;
mod job;
mod load;
mod note;
mod on_device;
mod overrun;
mod regroup;
mod run;
mod simulate;
mod simulation;
mod simulator;
mod witness;

use std::time::{Duration, Instant};

pub use crate::device::Host;
use crate::lang::Input;
use crate::launch::{Plan, Request};
pub use crate::sim::{Limits, Pick, Schedule, Selection};
use crate::source::{Error, Result};
use crate::trace::{Timetable, Trace};

pub use job::Job;
pub use load::{Opened, open};
pub use note::PARTLY_CHECKED;
pub use on_device::{DeviceJob, Timing};
pub use regroup::Regrouping;
pub use run::Run;
use simulate::simulate;
pub use simulator::Watch;

const EXPLORING_TIME: Duration = Duration::from_millis(500);
const EXPLORED_STEPS: usize = 2_000_000;

impl Job {
    /// Runs for the results, and records what `selection` asks for. On a device those are two runs.
    pub fn run(&self, selection: Option<&Selection>) -> Result<Run> {
        match &self.device {
            Some(device) => on_device::run(self, device, true, selection),
            None => Ok(simulate(self, selection)?.run),
        }
    }

    /// Runs for the trace alone.
    pub fn record(&self, selection: &Selection) -> Result<Trace> {
        let run = match &self.device {
            Some(device) => on_device::run(self, device, false, Some(selection)),
            None => Ok(simulate(self, Some(selection))?.run),
        };
        run.map(|run| run.trace)
    }

    /// Records enough to look at `block`. A long launch is not simulated much past it, and then has no totals.
    pub fn explore(&self, block: u64) -> Result<Trace> {
        self.explore_within(block, EXPLORING_TIME)
    }

    /// The same with time to spare, for figures that must not depend on how busy the machine is.
    pub fn explore_whole(&self, block: u64) -> Result<Trace> {
        self.explore_within(block, 40 * EXPLORING_TIME)
    }

    fn explore_within(&self, block: u64, time: Duration) -> Result<Trace> {
        // A device takes as long for a few blocks as for one.
        let blocks = if self.device.is_some() {
            block & !7..=block | 7
        } else {
            block..=block
        };
        let mut job = self.clone();
        job.limits.deadline = Some(Instant::now() + time);
        job.watch = Watch {
            checks: true,
            costs: true,
            paths: false,
        };
        let selection = Selection {
            blocks: Some(blocks.collect()),
            max_steps: EXPLORED_STEPS,
            values: true,
        };
        match self.what_if {
            Some(packing) => job.form_warps(&selection, packing).map(|(trace, _)| trace),
            None => job.record(&selection),
        }
    }

    /// Where and when the latency model runs the blocks of a launch, as far as it gets in a moment.
    pub fn timetable(&self, launch: usize) -> Result<Option<Timetable>> {
        let mut job = Job {
            schedule: Schedule::Latency,
            device: None,
            watch: Watch::default(),
            ..self.clone()
        };
        job.limits.deadline = Some(Instant::now() + 4 * EXPLORING_TIME);
        Ok(job
            .run(None)?
            .trace
            .launches
            .into_iter()
            .nth(launch)
            .and_then(|launch| launch.timetable))
    }

    /// Runs on the simulator with every check, and looks for schedules that show each race.
    pub fn check(&self, selection: Option<&Selection>) -> Result<Run> {
        let job = Job {
            device: None,
            watch: Watch {
                checks: true,
                ..self.watch
            },
            ..self.clone()
        };
        let mut simulation = simulate(&job, selection)?;
        witness::try_other_schedules(&job, &mut simulation);
        Ok(simulation.run)
    }

    /// The same job with another value for `block`, `grid`, `arch`, `warp-size`, `schedule`, an argument or a macro.
    pub fn with_value(&self, name: &str, value: &str) -> Result<Job> {
        let (mut job, text) = (self.clone(), &self.input.text);
        let wrong = |remedy: String| Error::new(format!("`{name}` cannot be `{value}`"), remedy);
        let is_parameter = || {
            Plan::new(&self.input, &self.request).is_ok_and(|plan| {
                (0..plan.launches.len()).any(|launch| {
                    (0..plan.launches[launch].arguments.len())
                        .any(|index| plan.parameter(launch, index).name == name)
                })
            })
        };
        let is_fixed = text.contains(&format!("#define {name} "))
            && !text.contains(&format!("ifndef {name}"))
            && !text.contains("defined");
        let is_named = |text: &String| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        match name {
            "block" => job.request.block = Some(value.into()),
            "grid" => job.request.grid = Some(value.into()),
            "arch" => job.request.arch = Some(value.into()),
            "warp-size" => {
                job.request.warp_size = Some(
                    value
                        .parse()
                        .map_err(|_| wrong("use 4, 8, 16, 32 or 64".into()))?,
                )
            }
            "schedule" => job.schedule = value.parse().map_err(wrong)?,
            _ if is_parameter() => job.request.settings.push(format!("{name}={value}")),
            _ if is_fixed => {
                return Err(wrong(format!(
                    "the file defines it itself: put that line inside `#ifndef {name}`"
                )));
            }
            _ if is_named(text) || self.request.launches.iter().any(is_named) => {
                job.input
                    .defines
                    .retain(|define| define.split('=').next() != Some(name));
                job.input.defines.push(format!("{name}={value}"));
            }
            _ => {
                return Err(Error::new(
                    format!("the kernel has no argument or macro `{name}`"),
                    "name one of them, `block` or `grid`",
                ));
            }
        }
        Ok(job)
    }

    /// The same work in blocks of another size: the grid changes so that it still has as many threads.
    pub fn with_block_over_same_threads(&self, block: &str) -> Result<Job> {
        let mut job = self.with_value("block", block)?;
        let [old, new] = [self, &job]
            .map(|job| Plan::new(&job.input, &job.request).map(|plan| plan.launches[0].shape));
        let (old, new) = (old?, new?);
        let grid = [0, 1, 2].map(|axis| {
            old.extent(axis)
                .div_ceil(new.block.0[axis].into())
                .to_string()
        });
        job.request.grid = job.request.global.is_none().then(|| grid.join(","));
        Ok(job)
    }

    /// Counts the costs of every block, or on a device what its masks can tell.
    pub fn profile(&self) -> Result<Trace> {
        match &self.device {
            Some(_) => self.record(&Selection {
                max_steps: usize::MAX,
                ..Selection::default()
            }),
            None => Job {
                watch: Watch {
                    costs: true,
                    ..self.watch
                },
                ..self.clone()
            }
            .run(None)
            .map(|run| run.trace),
        }
    }

    /// The same kernel and launch on that device, if it is a GPU that gives true masks.
    pub fn on_hardware(&self, wanted: &DeviceJob) -> Option<Job> {
        let device = wanted.host.choose(&wanted.name).ok()?;
        (device.description.is_gpu && device.abilities().true_masks()).then(|| Job {
            device: Some(wanted.clone()),
            ..self.clone()
        })
    }
}

/// Runs `work` on a thread whose stack is deep enough for the front end's limits.
pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<std::thread::JoinHandle<T>> {
    std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(work)
}

/// Compiles and briefly runs whatever `bytes` hold, as a file with no access to others. It must never panic.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) {
    let Ok(text) = crate::source::decode("fuzz", bytes) else {
        return;
    };
    let deadline = Some(Instant::now() + Duration::from_millis(20));
    let job = Job {
        input: Input {
            name: "fuzz".into(),
            text,
            ..Input::default()
        },
        request: Request {
            max_bytes: Some(1 << 20),
            ..Request::default()
        },
        limits: Limits {
            max_steps: 2000,
            deadline,
            ..Limits::default()
        },
        watch: Watch {
            checks: true,
            costs: true,
            paths: false,
        },
        ..Job::default()
    };
    let work = move || {
        job.record(&Selection {
            blocks: Some([0].into()),
            max_steps: 1000,
            values: true,
        })
        .map_err(|error| error.render(false))
    };
    if let Ok(Err(panic)) = spawn(work).map(std::thread::JoinHandle::join) {
        std::panic::resume_unwind(panic);
    }
}
