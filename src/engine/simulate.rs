//! Runs a job on the simulator, and grows the sizes that were guessed until it stays in bounds.

use super::{Job, Run, assemble};
use crate::check::Checker;
use crate::ir;
use crate::lang::FragmentKind;
use crate::launch::{Guessable, Plan, Request};
use crate::sim::{
    Audience, Context, Layout, Output, Profiler, Recorder, Selection, Stop, Summariser,
};
use crate::source::{Diagnostic, Error, Result, grouped};
use crate::trace::{Ending, Finding, Kind, Launch, Origin, Trace};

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
    let kernels = plan
        .launches
        .iter()
        .map(|launch| ir::lower(&plan.program, launch.kernel).map_err(|error| plan.error(error)))
        .collect::<Result<Vec<_>>>()?;
    let layouts: Vec<Layout> = kernels
        .iter()
        .enumerate()
        .map(|(launch, kernel)| Layout::new(&plan, launch, kernel))
        .collect();
    let mut results: Vec<Vec<u8>> = plan
        .buffers
        .iter_mut()
        .map(|buffer| std::mem::take(&mut buffer.bytes))
        .collect();
    let origin = Origin::Simulated {
        arch: plan.arch.name.clone(),
        schedule: job.schedule.to_string(),
    };
    let mut trace = assemble::empty_trace(job, &plan, origin);
    let mut output = Output::default();
    for (launch, (kernel, layout)) in kernels.iter().zip(&layouts).enumerate() {
        let context = Context {
            plan: &plan,
            launch,
            kernel,
            layout,
        };
        let stop = run_launch(
            job,
            &context,
            selection,
            &mut results,
            &mut output,
            &mut trace,
        );
        match stop {
            None => continue,
            Some(Stop::BadPick(pick)) => {
                return Err(Error::new(
                    format!("the schedule picks `{pick}`, but no such lanes can run then"),
                    "they may have ended, or be waiting at a barrier or for other lanes: pick another warp",
                ));
            }
            Some(stop) => match overrun(&context, &stop) {
                Some(overrun) => return Ok(Err(overrun)),
                None => break,
            },
        }
    }
    trace.notes.extend(
        output
            .is_cut
            .then(|| "The kernel printed more than 16 MiB, and the rest was dropped.".into()),
    );
    trace.notes.extend(output.misuse.map(|misuse| {
        format!(
            "A `printf` gives {}. A GPU would print garbage there, where warpscope is forgiving.",
            crate::source::printable(&misuse)
        )
    }));
    trace.output = output.text;
    if trace.launches.iter().all(|launch| launch.totals.is_some()) {
        trace.buffers = assemble::previews(&plan, &results);
    }
    Ok(Ok(Run {
        plan,
        results,
        trace,
    }))
}

/// Adds one launch, and what was found in it, to `trace`.
fn run_launch(
    job: &Job,
    context: &Context,
    selection: Option<&Selection>,
    buffers: &mut [Vec<u8>],
    output: &mut Output,
    trace: &mut Trace,
) -> Option<Stop> {
    let Context { plan, launch, .. } = *context;
    let mut limits = job.limits.clone();
    // A later launch can be recorded only once this one has ended.
    limits.deadline = limits
        .deadline
        .filter(|_| selection.is_none() || launch + 1 == plan.launches.len());
    if plan.fragment == Some(FragmentKind::Launch) {
        // Only its grid matters, and that may be of any size.
        limits.deadline = Some(std::time::Instant::now() + std::time::Duration::from_millis(500));
    }
    let mut recorder = selection.map(|selection| Recorder::new(context, selection));
    let mut checker = job
        .watch
        .checks
        .then(|| Checker::new(context, job.limits.deadline));
    let mut profiler = job.watch.costs.then(|| {
        Profiler::new(
            context,
            selection.and_then(|selection| selection.blocks.as_ref()),
        )
    });
    let mut summariser = job.watch.paths.then(|| Summariser::new(context));
    let mut audience = Audience::default();
    audience.add(recorder.as_mut());
    audience.add(checker.as_mut());
    audience.add(profiler.as_mut());
    audience.add(summariser.as_mut());
    let outcome = crate::sim::run(
        context,
        buffers,
        output,
        limits,
        audience.observer(),
        &job.schedule,
    );

    let mut recorded = Launch {
        totals: outcome.stop.is_none().then_some(outcome.totals),
        costs: profiler.map(|profiler| profiler.costs),
        paths: summariser
            .map(|summariser| summariser.threads)
            .unwrap_or_default(),
        timetable: outcome.timetable,
        lockstep: !plan.arch.independent_threads,
        offer: outcome.offer,
        ..assemble::empty_launch(plan, launch)
    };
    recorder
        .into_iter()
        .for_each(|recorder| recorder.finish(&mut recorded));
    let missed = selection.is_some_and(|selection| selection.blocks.is_none())
        && outcome.stop.is_none()
        && (recorded.blocks.len() as u64) < recorded.shape.grid.count();
    if missed
        || recorded
            .blocks
            .iter()
            .any(|block| block.ending == Ending::Cut)
    {
        let whole = recorded
            .blocks
            .iter()
            .filter(|block| block.ending == Ending::Finished)
            .count() as u64;
        trace.notes.push(format!(
            "The recording is full: it holds {} of the {} blocks whole. Choose blocks with `--blocks`.",
            grouped(whole),
            grouped(recorded.shape.grid.count())
        ));
    }
    trace.launches.push(recorded);

    let is_partial = checker
        .as_ref()
        .is_some_and(|checker| checker.is_partial || matches!(outcome.stop, Some(Stop::OutOfTime)));
    if is_partial && !trace.notes.iter().any(|note| note == PARTLY_CHECKED) {
        trace.notes.push(PARTLY_CHECKED.into());
    }
    let stopped = outcome
        .stop
        .as_ref()
        .and_then(|stop| Some((stop, context.explain(stop, job.limits.max_steps)?)));
    let findings = match checker {
        Some(checker) => checker.finish(stopped),
        None => stopped.map(|(_, finding)| finding).into_iter().collect(),
    };
    let doubt = plan.launches[launch].guessed.then_some(
        "warpscope chose this launch, so the fault may be in its guess: add a `// launch:` line",
    );
    let earlier = trace.findings.len();
    for finding in findings {
        // The same kernel may be launched again.
        if !trace.findings[..earlier]
            .iter()
            .any(|known| known.is_like(&finding))
        {
            trace
                .findings
                .push(doubt.into_iter().fold(finding, Finding::note));
        }
    }
    outcome.stop
}

fn overrun(context: &Context, stop: &Stop) -> Option<Overrun> {
    let &Stop::OutOfBounds {
        place,
        pointer,
        bytes,
    } = stop
    else {
        return None;
    };
    let allocation = context.layout.allocations.get(pointer.allocation())?;
    let (what, size, launch) = (
        allocation.guess?,
        allocation.element_bytes?,
        &context.plan.launches[context.launch],
    );
    // No size mends an index below zero, or an unsigned one that has wrapped.
    let needed = u64::try_from(pointer.offset())
        .ok()
        .map(|offset| (offset + u64::from(bytes)).div_ceil(size))
        .filter(|&needed| needed < 1 << 31)?;
    let elements = Some(needed.next_power_of_two())
        .filter(|&elements| elements <= MAX_GUESS.max(8 * launch.shape.threads()));
    let (name, has) = (&allocation.name, grouped(allocation.bytes / size));
    let message = format!(
        "{} {} `{}`, but the size of `{name}`, {has}, was only a guess",
        context.thread(place),
        context.verb(place.pc),
        allocation.name_at(pointer.offset())
    );
    let diagnostic = Diagnostic::at(context.kernel.span(place.pc), message).help(format!(
        "paste this line into the file, and correct the guess:\n// launch: {}",
        launch.text
    ));
    Some(Overrun {
        what,
        elements,
        error: context.plan.error(diagnostic),
    })
}
