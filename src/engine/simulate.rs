//! Runs a job on the simulator, and grows the sizes that were guessed until it stays in bounds.

use std::time::{Duration, Instant};

use super::simulator::{LaunchReport, Simulator, SimulatorOptions};
use super::{Job, Run, assemble};
use crate::lang::FragmentKind;
use crate::launch::{Guessable, Plan, Request};
use crate::sim::{Allocation, Backing, LaunchContext, LaunchSize, PrintfBuffer, Selection, Stop};
use crate::source::{Diagnostic, Error, Result, grouped, printable};
use crate::trace::{Ending, Kind, Launch, Origin, Trace};

/// A launch with no kernel runs for this long at most. Only its grid matters, and that may be of any size.
const LONE_LAUNCH_TIME: Duration = Duration::from_millis(500);

pub const PARTLY_CHECKED: &str =
    "This launch is long, so it was only partly checked. `warpscope check` goes to the end.";

const MAX_ATTEMPTS: usize = 48;
/// A guessed buffer may grow to this many elements, or to a few for each thread if that is more.
const MAX_GUESS: u64 = 1 << 24;

/// A run went past the end of memory whose size was a guess.
struct Overrun {
    what: Guessable,
    /// The size to try next, if there is a sensible one.
    elements: Option<u64>,
    error: Error,
}

pub fn run(job: &Job, selection: Option<&Selection>) -> Result<Run> {
    run_settling(job, selection, &mut job.request.clone())
}

/// Leaves in `request` the sizes that the run needed.
pub fn run_settling(
    job: &Job,
    selection: Option<&Selection>,
    request: &mut Request,
) -> Result<Run> {
    request.cores = job.limits.cores;
    let mut other = Request {
        small_data: true,
        ..request.clone()
    };
    let first = run_growing(job, selection, request)?;
    let has_stopped = |run: &Run| {
        run.trace.findings.iter().any(|finding| {
            matches!(
                finding.kind,
                Kind::OutOfBounds | Kind::StepLimit | Kind::Assert
            )
        })
    };
    let has_guessed_data = first
        .plan
        .launches
        .iter()
        .any(|launch| launch.guessed && launch.text.contains("iota("));
    if has_stopped(&first)
        && has_guessed_data
        && !request.small_data
        && let Some(second) = run_growing(job, selection, &mut other)
            .ok()
            .filter(|second| !has_stopped(second))
    {
        *request = other;
        return Ok(second);
    }
    Ok(first)
}

fn run_growing(job: &Job, selection: Option<&Selection>, request: &mut Request) -> Result<Run> {
    let mut last: Option<Error> = None;
    for _ in 0..MAX_ATTEMPTS {
        // A guess that has grown too large for the machine is still the guess's fault.
        let plan = Plan::new(&job.input, request).map_err(|error| last.take().unwrap_or(error))?;
        match attempt(job, plan, selection)? {
            Ok(run) => return Ok(run),
            Err(Overrun {
                what,
                elements: Some(elements),
                error,
            }) => (_, last) = (request.least_sizes.insert(what, elements), Some(error)),
            Err(overrun) => return Err(overrun.error),
        }
    }
    Err(last.unwrap_or_else(|| Error::new("no launch could be guessed", "add a `// launch:` line")))
}

fn attempt(
    job: &Job,
    mut plan: Plan,
    selection: Option<&Selection>,
) -> Result<Result<Run, Overrun>> {
    let mut simulator = Simulator::new(plan.arch.clone(), options(job, &plan, selection));
    let results = plan.run_on(&mut simulator)?;
    let origin = Origin::Simulated {
        arch: plan.arch.name.clone(),
        schedule: job.schedule.to_string(),
    };
    let mut trace = assemble::empty_trace(job, &plan, origin);
    for report in simulator.take_reports() {
        if let Some(Stop::BadPick(pick)) = &report.stop {
            return Err(Error::new(
                format!("the schedule picks `{pick}`, but no such lanes can run then"),
                "they may have ended, or be waiting at a barrier or for other lanes: pick another warp",
            ));
        }
        if let Some(overrun) = overrun(&plan, &report) {
            return Ok(Err(overrun));
        }
        add_launch(&mut trace, &plan, report, selection);
    }
    trace.notes.extend(output_notes(simulator.output()));
    trace.output = results.output;
    if trace.launches.iter().all(|launch| launch.totals.is_some()) {
        trace.buffers = assemble::previews(&plan, &results.buffers);
    }
    Ok(Ok(Run {
        plan,
        results: results.buffers,
        trace,
    }))
}

fn options(job: &Job, plan: &Plan, selection: Option<&Selection>) -> SimulatorOptions {
    let mut options = SimulatorOptions {
        schedule: job.schedule.clone(),
        limits: job.limits.clone(),
        watch: job.watch,
        selection: selection.cloned(),
        uninterrupted_launches: 0,
    };
    if plan.fragment == Some(FragmentKind::Launch) {
        options.limits.deadline = Some(Instant::now() + LONE_LAUNCH_TIME);
    } else if selection.is_some() {
        // The last launch can be recorded only once those before it have ended.
        options.uninterrupted_launches = plan.launches.len() - 1;
    }
    options
}

fn output_notes(output: &PrintfBuffer) -> Vec<String> {
    let mut notes = Vec::new();
    if output.is_cut {
        notes.push("The kernel printed more than 16 MiB, and the rest was dropped.".into());
    }
    if let Some(misuse) = &output.misuse {
        notes.push(format!(
            "A `printf` gives {}. A GPU would print garbage there, where warpscope is forgiving.",
            printable(misuse)
        ));
    }
    notes
}

/// Adds one launch, and what was found in it, to `trace`.
fn add_launch(trace: &mut Trace, plan: &Plan, report: LaunchReport, selection: Option<&Selection>) {
    let planned = &plan.launches[report.context.index];
    let recorded = Launch {
        text: planned.text.clone(),
        ..report.trace
    };
    let wants_every_block = selection.is_some_and(|selection| selection.blocks.is_none());
    let lacks_blocks = (recorded.blocks.len() as u64) < recorded.shape.grid.count();
    let ending = |ending: Ending| {
        let blocks = recorded.blocks.iter();
        blocks.filter(|block| block.ending == ending).count() as u64
    };
    if (wants_every_block && report.stop.is_none() && lacks_blocks) || ending(Ending::Cut) > 0 {
        trace.notes.push(format!(
            "The recording is full: it holds {} of the {} blocks whole. Choose blocks with `--blocks`.",
            grouped(ending(Ending::Finished)),
            grouped(recorded.shape.grid.count())
        ));
    }
    trace.launches.push(recorded);

    if report.is_partly_checked && !trace.notes.iter().any(|note| note == PARTLY_CHECKED) {
        trace.notes.push(PARTLY_CHECKED.into());
    }
    let earlier = trace.findings.len();
    for mut finding in report.findings {
        // The same kernel may be launched again.
        if trace.findings[..earlier]
            .iter()
            .any(|known| known.is_like(&finding))
        {
            continue;
        }
        if planned.guessed {
            finding = finding.note(
                "warpscope chose this launch, so the fault may be in its guess: add a `// launch:` line",
            );
        }
        trace.findings.push(finding);
    }
}

/// The guess that gave an allocation its size, if one did.
fn guess_behind(
    plan: &Plan,
    context: &LaunchContext,
    allocation: &Allocation,
) -> Option<Guessable> {
    let launch = context.index;
    let planned = &plan.launches[launch];
    match (allocation.backing, allocation.sized_by) {
        (Backing::Buffer(buffer), _) if plan.buffers[buffer].guessed => {
            Some(Guessable::Buffer(buffer))
        }
        (_, Some(LaunchSize::LocalArgument(index)))
            if planned.guessed_arguments.contains(&index) =>
        {
            Some(Guessable::Local { launch, index })
        }
        (_, Some(LaunchSize::DynamicShared)) if planned.guessed_shared => {
            Some(Guessable::DynamicShared { launch })
        }
        _ => None,
    }
}

fn overrun(plan: &Plan, report: &LaunchReport) -> Option<Overrun> {
    let Some(Stop::OutOfBounds {
        place,
        pointer,
        bytes,
    }) = report.stop
    else {
        return None;
    };
    let context = &report.context;
    let allocation = context.layout.allocations.get(pointer.allocation())?;
    let what = guess_behind(plan, context, allocation)?;
    let size = allocation.element_bytes?;
    let launch = &plan.launches[context.index];
    // No size mends an index below zero, or an unsigned one that has wrapped.
    let needed = u64::try_from(pointer.offset())
        .ok()
        .map(|offset| (offset + u64::from(bytes)).div_ceil(size))
        .filter(|&needed| needed < 1 << 31)?;
    let elements = Some(needed.next_power_of_two())
        .filter(|&elements| elements <= MAX_GUESS.max(8 * launch.shape.threads()));
    let message = format!(
        "{} {} `{}`, but the size of `{}`, {}, was only a guess",
        context.thread(place),
        context.verb(place.pc),
        allocation.name_at(pointer.offset()),
        allocation.name,
        grouped(allocation.bytes / size)
    );
    let diagnostic = Diagnostic::at(context.kernel.span(place.pc), message).help(format!(
        "paste this line into the file, and correct the guess:\n// launch: {}",
        launch.text
    ));
    Some(Overrun {
        what,
        elements,
        error: plan.error(diagnostic),
    })
}
