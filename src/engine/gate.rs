//! Keeps from a device the kernels that could hang or crash it, by checking them on a model of that device.

use std::time::{Duration, Instant};

use super::{Job, Limits, Run, Schedule, Watch, simulate};
use crate::device::{Abilities, Device};
use crate::launch::{Lack, Request};
use crate::source::{Diagnostic, Result, line_list};
use crate::trace::{Finding, Kind, Trace};

const CHECKING_TIME: Duration = Duration::from_secs(2);

fn is_hazard(finding: &&Finding) -> bool {
    finding.is_error()
        && match finding.kind {
            Kind::Race | Kind::DivideByZero => false,
            Kind::Uninitialized => finding.message.contains("an address"),
            _ => true,
        }
}

fn what_is_missing(lack: Lack) -> &'static str {
    match lack {
        Lack::IndependentThreads => {
            "independent thread scheduling, so lanes of a warp cannot wait for each other"
        }
        Lack::ResidentBlocks => {
            "promise that blocks run together, so they cannot wait for each other"
        }
        Lack::WarpsTakingTurns => "scheduler that runs other threads while one spins",
        Lack::BarriersCountingExits => "barrier that lets threads leave before it",
    }
}

fn model_of(device: &Device, abilities: Abilities, request: &Request) -> Request {
    let (about, mut model) = (&device.description, request.clone());
    let lacks = [
        (Lack::IndependentThreads, !abilities.independent_threads),
        (Lack::WarpsTakingTurns, !about.is_gpu),
        (Lack::ResidentBlocks, !device.is_nvidia()),
        (Lack::BarriersCountingExits, !device.is_nvidia()),
    ];
    model.lacks = lacks
        .into_iter()
        .filter(|(_, is_lacking)| *is_lacking)
        .map(|(lack, _)| lack)
        .collect();
    if device.is_nvidia() {
        let generations = crate::arch::Arch::all()
            .iter()
            .filter(|arch| arch.name.starts_with("sm_"));
        model.arch = generations
            .filter(|arch| arch.cuda_arch() <= 10 * about.compute_capability.max(52))
            .max_by_key(|arch| arch.cuda_arch())
            .map(|arch| arch.name.clone());
        model.multiprocessors = Some(about.compute_units.max(1));
    }
    model.warp_size = abilities
        .width
        .filter(|width| abilities.true_masks() && [4, 8, 16, 32, 64].contains(width))
        .or(model.warp_size);
    model
}

fn check(job: &Job, model: &mut Request) -> Result<Run> {
    let limits = Limits {
        deadline: Some(Instant::now() + CHECKING_TIME),
        ..job.limits.clone()
    };
    let watch = Watch {
        checks: true,
        ..Watch::default()
    };
    simulate::run_settling(
        &Job {
            limits,
            watch,
            device: None,
            schedule: Schedule::InOrder,
            ..job.clone()
        },
        None,
        model,
    )
}

/// Gives the notes for a kernel that may be sent, and leaves in `request` the sizes that it needs.
pub fn pass(
    job: &Job,
    force: bool,
    device: &Device,
    abilities: Abilities,
    request: &mut Request,
) -> Result<Vec<String>> {
    let mut model = model_of(device, abilities, request);
    let checked = check(job, &mut model);
    request.least_sizes = model.least_sizes.clone();
    if force {
        return Ok(Vec::new());
    }
    let Run { plan, trace, .. } = checked?;
    let Some(hazard) = trace.findings.iter().find(is_hazard) else {
        return Ok(notes(&trace));
    };
    let (name, lacks) = (&device.description.name, model.lacks.clone());
    let is_safe = |lacks: Vec<Lack>| {
        check(
            job,
            &mut Request {
                lacks,
                ..model.clone()
            },
        )
        .is_ok_and(|run| !run.trace.findings.iter().any(|finding| is_hazard(&finding)))
    };
    let refusal = match (!lacks.is_empty() && is_safe(Vec::new()))
        .then(|| lacks.into_iter().find(|&lack| !is_safe(vec![lack])))
        .flatten()
    {
        Some(lack) => Diagnostic::new(format!(
            "{name} has no {}, so this kernel was not sent to it",
            what_is_missing(lack)
        ))
        .help(format!(
            "it needs that on {}: run it on the simulator, or on an NVIDIA GPU from Volta on",
            line_list(&hazard.lines)
        )),
        None => Diagnostic::new(format!(
            "this kernel was not sent to {name}, which it could hang or crash"
        ))
        .help(format!("{}: {}", hazard.headline(), hazard.message))
        .help(&hazard.fix),
    };
    Err(plan.error(
        refusal.help("to send it all the same, pass `--force`; a hung GPU can freeze the display"),
    ))
}

fn notes(trace: &Trace) -> Vec<String> {
    let doubt = |finding: &Finding| {
        format!(
            "The simulator finds `{}` on {}, so the results may vary: see `warpscope check`.",
            finding.kind.name(),
            line_list(&finding.lines)
        )
    };
    let partly = "The kernel was only partly checked before it was sent: the simulator had not finished after two seconds.";
    let is_partial = trace
        .notes
        .iter()
        .any(|note| note == simulate::PARTLY_CHECKED);
    trace
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .map(doubt)
        .chain(is_partial.then(|| partly.into()))
        .collect()
}
