//! Runs a job on a device, once the simulator has found it safe to send.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Host, Job, Run, Selection, assemble, gate, grouping};
use crate::device::{self, Patience, Session};
use crate::ir;
use crate::launch::Plan;
use crate::source::{Error, Result, count, grouped};
use crate::trace::{Ending, Origin, Trace, infer_idle};

/// Unless blocks are chosen, this many threads are recorded.
const DEFAULT_THREADS: u64 = 16_384;

#[derive(Clone)]
pub struct DeviceJob {
    /// An index, part of a name, or `auto`.
    pub name: String,
    /// Send the kernel even if the simulator finds that it could hang or crash the device.
    pub force: bool,
    pub time_limit: Duration,
    pub host: Host,
}

impl DeviceJob {
    pub const DEFAULT_SECONDS: u64 = 60;
}

impl Default for DeviceJob {
    fn default() -> Self {
        DeviceJob {
            name: "auto".into(),
            force: false,
            host: Host::default(),
            time_limit: Duration::from_secs(Self::DEFAULT_SECONDS),
        }
    }
}

/// How long a plan's launches took together on a device, with no probes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub device: String,
    pub driver: String,
    pub date: String,
    pub runs: usize,
    pub median_ms: f64,
    pub min_ms: f64,
    pub max_ms: f64,
    /// From NVIDIA's compiler only.
    pub registers: Option<u32>,
    pub ptx: Option<String>,
}

fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

/// Does `work` once the kernel has passed the gate. Gives the plan, and the gate's notes.
fn in_session<T>(
    job: &Job,
    wanted: &DeviceJob,
    is_gated: bool,
    work: impl FnOnce(&Session, Vec<String>) -> Result<T>,
) -> Result<(Plan, T)> {
    let mut request = job.request.clone();
    let plan = Plan::new(&job.input, &request)?;
    let device = wanted.host.choose(&wanted.name)?;
    let own = device.abilities();
    let patience = Patience {
        time: wanted.time_limit,
        cancelled: job.limits.cancelled.clone(),
    };
    let mut is_together = true;
    for launch in &plan.launches {
        is_together &= ir::warp_calls_are_block_wide(
            &ir::lower(&plan.program, launch.kernel).map_err(|error| plan.error(error))?,
        );
    }
    let (abilities, note) = Session {
        device: &device,
        abilities: own,
        plan: &plan,
        patience: &patience,
    }
    .support(is_together)?;
    let notes = gate::pass(
        job,
        wanted.force || !is_gated,
        &device,
        abilities,
        &mut request,
    )?;
    let plan = if request.least_sizes.is_empty() {
        plan
    } else {
        Plan::new(&job.input, &request)?
    };
    let done = work(
        &Session {
            device: &device,
            abilities,
            plan: &plan,
            patience: &patience,
        },
        notes.into_iter().chain(note).collect(),
    )?;
    Ok((plan, done))
}

pub fn run(
    job: &Job,
    wanted: &DeviceJob,
    with_results: bool,
    selection: Option<&Selection>,
) -> Result<Run> {
    let (plan, (results, trace)) = in_session(job, wanted, true, |session, notes| {
        let (about, plan) = (&session.device.description, session.plan);
        let origin = Origin::Device {
            device: about.name.clone(),
            driver: about.driver.clone(),
            date: today(),
            inferred: !session.abilities.true_masks(),
            live: true,
        };
        let mut trace = assemble::empty_trace(job, plan, origin);
        trace.launches = (0..plan.launches.len())
            .map(|launch| assemble::empty_launch(plan, launch))
            .collect();
        trace.notes.extend(notes);
        let mut results = Vec::new();
        if with_results {
            let ran = session.results(&job.input)?;
            (results, trace.output) = (ran.buffers, ran.output);
            trace.notes.extend(ran.notes);
            trace.buffers = assemble::previews(plan, &results);
        }
        selection
            .into_iter()
            .try_for_each(|selection| record(session, selection, &mut trace))?;
        Ok((results, trace))
    })?;
    Ok(Run {
        plan,
        results,
        trace,
    })
}

impl Job {
    /// With the notes that go with it.
    pub fn time(&self, wanted: &DeviceJob) -> Result<(Timing, Vec<String>)> {
        let timed = in_session(self, wanted, true, |session, notes| {
            let (about, mut timed) = (
                &session.device.description,
                session.time(&self.input, true)?,
            );
            timed.nanoseconds.sort_unstable();
            let (runs, ms) = (timed.nanoseconds.len(), |index: usize| {
                timed
                    .nanoseconds
                    .get(index)
                    .map_or(0.0, |&time| time as f64 / 1e6)
            });
            let timing = Timing {
                device: about.name.clone(),
                driver: about.driver.clone(),
                date: today(),
                runs,
                median_ms: ms(runs / 2),
                min_ms: ms(0),
                max_ms: ms(runs.saturating_sub(1)),
                registers: timed.registers,
                ptx: timed.ptx,
            };
            Ok((timing, notes))
        });
        timed.map(|(_, timed)| timed)
    }

    /// NVIDIA's PTX for the kernel, and the registers that each thread takes. Nothing is run.
    pub fn compiled(&self, wanted: &DeviceJob) -> Result<(String, Option<u32>)> {
        let built = in_session(self, wanted, false, |session, _| {
            let (name, built) = (
                &session.device.description.name,
                session.time(&self.input, false)?,
            );
            let lacks = || {
                Error::new(
                    format!("{name} has no PTX: only NVIDIA's driver makes it"),
                    "see warpscope's own instructions with `warpscope trace FILE --instructions`",
                )
            };
            Ok((built.ptx.ok_or_else(lacks)?, built.registers))
        });
        built.map(|(_, built)| built)
    }

    /// The OpenCL C that the device is sent. With no device, that for one with sub-groups.
    pub fn emit(&self, with_probes: bool) -> Result<String> {
        match &self.device {
            Some(wanted) => in_session(self, wanted, false, |session, _| {
                session.source(&self.input, with_probes)
            })
            .map(|(_, source)| source),
            None => device::portable_source(&Plan::new(&self.input, &self.request)?, with_probes),
        }
    }
}

fn record(session: &Session, selection: &Selection, trace: &mut Trace) -> Result<()> {
    let (plan, name) = (session.plan, &session.device.description.name);
    let chosen = |launch: &crate::launch::Launch| -> Vec<u64> {
        let all = launch.shape.grid.count();
        match &selection.blocks {
            Some(blocks) => blocks.range(..all).copied().collect(),
            None => (0..all
                .min(DEFAULT_THREADS / launch.shape.block.count())
                .min(512))
                .collect(),
        }
    };
    let blocks: Vec<Vec<u64>> = plan.launches.iter().map(chosen).collect();
    for (((recordings, timetable), launch), planned) in session
        .record(&blocks)?
        .into_iter()
        .zip(&mut trace.launches)
        .zip(&plan.launches)
    {
        let kernel = ir::lower(&plan.program, planned.kernel).map_err(|error| plan.error(error))?;
        launch.timetable = timetable;
        for mut recording in recordings {
            if !session.abilities.true_masks() {
                let mask =
                    |group: Vec<usize>| group.into_iter().fold(0, |mask, lane| mask | 1 << lane);
                recording.regroup(|paths| {
                    grouping::group(&kernel, paths)
                        .into_iter()
                        .map(mask)
                        .collect()
                });
            }
            let mut block = recording.into_block(trace.sites.len()).ok_or_else(|| {
                Error::new(
                    format!("the lanes' logs from {name} contradict each other, so there is no trace to show"),
                    "record this kernel on another device, or simulate it",
                )
            })?;
            infer_idle(&mut block, &trace.sites);
            launch.blocks.push(block);
        }
        let widest = launch
            .blocks
            .iter()
            .flat_map(|block| &block.warps)
            .map(|threads| threads.len() as u32)
            .max()
            .unwrap_or(0);
        launch.warp_size = session
            .abilities
            .width
            .filter(|&width| width > 0 && session.abilities.true_masks())
            .unwrap_or(launch.warp_size)
            .max(widest);
        if launch.warp_size != plan.arch.warp_size {
            trace.notes.push(format!(
                "The warps of {name} have {} lanes, not {}.",
                launch.warp_size, plan.arch.warp_size
            ));
        }
        if selection.blocks.is_none() && (launch.blocks.len() as u64) < launch.shape.grid.count() {
            trace.notes.push(format!(
                "Only the first {} of {} were recorded. Choose others with `--blocks`.",
                count(launch.blocks.len() as u64, "block"),
                grouped(launch.shape.grid.count())
            ));
        }
        if launch
            .blocks
            .iter()
            .any(|block| block.ending == Ending::Cut)
        {
            trace.notes.push(
                "A thread's log was full, so the recording ends early. Record fewer blocks with `--blocks`.".into(),
            );
        }
    }
    Ok(())
}
