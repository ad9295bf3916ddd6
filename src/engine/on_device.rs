//! Runs a job on a device, once the simulator has found it safe to send.

use std::time::{Duration, Instant};

use super::{Job, Limits, Run, Selection, assemble, grouping, simulate};
use crate::device::{self, Abilities, Device, Patience, Session};
use crate::ir;
use crate::launch::{Plan, Request};
use crate::source::{Diagnostic, Error, Result, count, grouped};
use crate::trace::{Ending, Origin, Trace, infer_idle};

const CHECKING_TIME: Duration = Duration::from_secs(2);
/// Unless blocks are chosen, this many threads are recorded.
const DEFAULT_THREADS: u64 = 16_384;

#[derive(Clone)]
pub struct DeviceJob {
    /// An index, part of a name, or `auto`.
    pub name: String,
    /// Send the kernel even if the simulator finds that it could hang or crash the device.
    pub force: bool,
    pub time_limit: Duration,
}

impl DeviceJob {
    pub const DEFAULT_SECONDS: u64 = 60;
}

impl Default for DeviceJob {
    fn default() -> Self {
        DeviceJob { name: "auto".into(), force: false, time_limit: Duration::from_secs(Self::DEFAULT_SECONDS) }
    }
}

pub fn run(job: &Job, wanted: &DeviceJob, with_results: bool, selection: Option<&Selection>) -> Result<Run> {
    let mut request = job.request.clone();
    let plan = Plan::new(&job.input, &request)?;
    let device = device::choose(&wanted.name)?;
    let abilities = device.abilities();
    let patience = Patience { time: wanted.time_limit, cancelled: job.limits.cancelled.clone() };
    Session { device: &device, abilities, plan: &plan, patience: &patience }.check_support()?;
    let checked = gate(job, wanted, &device, abilities, &mut request)?;
    let plan = if request.least_sizes.is_empty() { plan } else { Plan::new(&job.input, &request)? };
    let session = Session { device: &device, abilities, plan: &plan, patience: &patience };

    let about = &device.description;
    let date = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
    let origin = Origin::Device {
        device: about.name.clone(),
        driver: about.driver.clone(),
        date,
        inferred: !abilities.true_masks(),
        live: true,
    };
    let mut trace = assemble::empty_trace(&plan, origin);
    trace.launches = (0..plan.launches.len()).map(|launch| assemble::empty_launch(&plan, launch)).collect();
    trace.notes.extend(checked);
    let mut results = Vec::new();
    if with_results {
        let ran = session.results(&job.input)?;
        (results, trace.output) = (ran.buffers, ran.output);
        trace.notes.extend(ran.notes);
    }
    if let Some(selection) = selection {
        record(&session, selection, &mut trace)?;
    }
    Ok(Run { plan, results, trace })
}

/// Simulates the launch as that device would schedule it. Gives a note if there was no time to finish.
fn gate(
    job: &Job,
    wanted: &DeviceJob,
    device: &Device,
    abilities: Abilities,
    request: &mut Request,
) -> Result<Option<String>> {
    let mut model = request.clone();
    model.independent_threads = Some(abilities.independent_threads);
    model.multiprocessors = Some(if device.is_nvidia() { device.description.compute_units } else { 1 });
    model.one_block_at_a_time = !device.is_nvidia();
    let limits = Limits { deadline: Some(Instant::now() + CHECKING_TIME), ..job.limits.clone() };
    let simulated = simulate::run_settling(&Job { limits, device: None, ..job.clone() }, None, &mut model);
    request.least_sizes = model.least_sizes;
    if wanted.force {
        return Ok(None);
    }
    let Run { plan, trace, .. } = simulated?;
    if let Some(finding) = trace.findings.iter().find(|finding| finding.is_error()) {
        let lines = crate::source::list(&finding.lines);
        let refusal = Diagnostic::new(format!(
            "this kernel was not sent to {}, which it could hang or crash",
            device.description.name
        ))
        .help(format!("{} on line {lines}: {}", finding.kind.name(), finding.message))
        .help(&finding.fix)
        .help("to send it all the same, pass `--force`; a hung GPU can freeze the display");
        return Err(plan.error(refusal));
    }
    let is_partial = trace.launches.last().is_some_and(|launch| launch.totals.is_none());
    Ok(is_partial.then(|| {
        "The kernel was only partly checked before it was sent: the simulator had not finished after two seconds."
            .into()
    }))
}

fn record(session: &Session, selection: &Selection, trace: &mut Trace) -> Result<()> {
    let (plan, name) = (session.plan, &session.device.description.name);
    let chosen = |launch: &crate::launch::Launch| -> Vec<u64> {
        let all = launch.shape.grid.count();
        match &selection.blocks {
            Some(blocks) => blocks.range(..all).copied().collect(),
            None => (0..all.min(DEFAULT_THREADS / launch.shape.block.count()).min(512)).collect(),
        }
    };
    let blocks: Vec<Vec<u64>> = plan.launches.iter().map(chosen).collect();
    for ((recordings, launch), planned) in
        session.record(&blocks)?.into_iter().zip(&mut trace.launches).zip(&plan.launches)
    {
        let kernel = ir::lower(&plan.program, planned.kernel).map_err(|error| plan.error(error))?;
        for mut recording in recordings {
            if !session.abilities.true_masks() {
                recording.regroup(|paths| grouping::group(&kernel, paths));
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
        let widest =
            launch.blocks.iter().flat_map(|block| &block.warps).map(|threads| threads.len() as u32).max().unwrap_or(0);
        launch.warp_size = session
            .abilities
            .width
            .filter(|&width| width > 0 && session.abilities.true_masks())
            .unwrap_or(launch.warp_size)
            .max(widest);
        if launch.warp_size != plan.arch.warp_size {
            trace
                .notes
                .push(format!("The warps of {name} have {} lanes, not {}.", launch.warp_size, plan.arch.warp_size));
        }
        if selection.blocks.is_none() && (launch.blocks.len() as u64) < launch.shape.grid.count() {
            trace.notes.push(format!(
                "Only the first {} of {} were recorded. Choose others with `--blocks`.",
                count(launch.blocks.len() as u64, "block"),
                grouped(launch.shape.grid.count())
            ));
        }
        if launch.blocks.iter().any(|block| block.ending == Ending::Cut) {
            trace.notes.push(
                "A thread's log was full, so the recording ends early. Record fewer blocks with `--blocks`.".into(),
            );
        }
    }
    Ok(())
}
