//! Runs a checked kernel under other schedules: for faults that hide behind atomics, and for output that differs.
//!
//! The witness of a race is one element of the output that two schedules leave with different values.

use super::command::shell_quoted;
use super::job::Job;
use super::note::FindingNote;
use super::run::{Mismatch, Run};
use super::simulate::simulate;
use super::simulation::Simulation;
use super::simulator::Watch;
use crate::check::Fault;
use crate::gpu::BufferId;
use crate::lang::scalar::Value;
use crate::sim::Schedule;
use crate::trace::{Kind, Outcome};

/// Another schedule is tried if it costs no more than this many warp instructions do under the default one.
const MAX_INSTRUCTIONS: u64 = 16_000_000;
/// How many times slower a run is that changes warps often, or that is checked.
const SLOWDOWN: u64 = 32;
const RANDOM_SCHEDULES: u64 = 4;

/// A race that is an error, and the search for its witness.
struct RaceToShow {
    /// Its place among the trace's findings.
    finding: usize,
    affected_buffers: Vec<BufferId>,
    /// An outcome for each of the two schedules, or none yet.
    witness: Vec<Outcome>,
}

/// `checked` is the run of `job`, with every check. Its findings gain what other schedules show.
pub fn try_other_schedules(job: &Job, checked: &mut Simulation) {
    let Some(instructions) = checked.run.instructions() else {
        return;
    };
    // What a thread reads from an atomic can decide which accesses it makes at all.
    if checked.run.uses_atomics()
        && job.schedule == Schedule::InOrder
        && instructions * SLOWDOWN <= MAX_INSTRUCTIONS
    {
        add_hidden_faults(job, checked, Schedule::Reverse);
        add_hidden_faults(job, checked, Schedule::Interleave);
    }
    add_witnesses(job, checked, &schedules_to_try(job, instructions));
}

/// Adds the races and deadlocks that only `schedule` comes to.
fn add_hidden_faults(job: &Job, checked: &mut Simulation, schedule: Schedule) {
    // Blocks that wait for earlier ones may rely on starting in order, as in practice they do.
    let counts_deadlocks = schedule != Schedule::Reverse;
    let job = Job {
        schedule,
        ..job.clone()
    };
    let Ok(other) = simulate(&job, None) else {
        return;
    };
    for found in other.faults {
        let counts = match found.fault.kind() {
            Kind::Race => found.fault.is_error(),
            Kind::Deadlock => counts_deadlocks,
            _ => false,
        };
        if !counts || found.finding.is_none() {
            continue;
        }
        let fingerprint = found.fault.fingerprint(&found.context);
        let known = checked.fingerprints();
        if known.iter().any(|known| known.matches(&fingerprint)) {
            continue;
        }
        let finding = checked.add_finding(found.fault, found.context);
        // Its moment is in the other run, which the trace does not hold.
        finding.moment = None;
        let note = FindingNote::OnlyUnderSchedule(job.command("check"));
        finding.notes.push(note.to_string());
    }
}

/// Those other than the job's own that are quick enough for a run of so many instructions.
fn schedules_to_try(job: &Job, instructions: u64) -> Vec<Schedule> {
    let mut schedules = vec![Schedule::InOrder];
    schedules.extend(Schedule::HOSTILE);
    schedules.extend((1..=RANDOM_SCHEDULES).map(Schedule::Random));
    schedules.retain(|schedule| {
        let slowdown = match schedule {
            Schedule::Reverse => 1,
            _ => SLOWDOWN,
        };
        *schedule != job.schedule && instructions * slowdown <= MAX_INSTRUCTIONS
    });
    schedules
}

fn add_witnesses(job: &Job, checked: &mut Simulation, schedules: &[Schedule]) {
    let mut races = races_to_show(checked);
    for schedule in schedules {
        if races.iter().all(|race| !race.witness.is_empty()) {
            break;
        }
        look_for_witnesses(job, &checked.run, schedule, &mut races);
    }
    for race in &races {
        let finding = &mut checked.run.trace.findings[race.finding];
        finding.witness = race.witness.clone();
        if let Some(note) = witness_note(race, &races, schedules.len()) {
            finding.notes.push(note.to_string());
        }
    }
}

fn races_to_show(checked: &Simulation) -> Vec<RaceToShow> {
    let mut races = Vec::new();
    for found in &checked.faults {
        if let Fault::Race(race) = &found.fault
            && let Some(finding) = found.finding
            && found.fault.is_error()
        {
            races.push(RaceToShow {
                finding,
                affected_buffers: race.affected_buffers(&found.context),
                witness: Vec::new(),
            });
        }
    }
    races
}

/// Runs the job under `schedule`, and gives a witness to each race that has none and whose output that changes.
fn look_for_witnesses(job: &Job, run: &Run, schedule: &Schedule, races: &mut [RaceToShow]) {
    let mut other_job = job.simulated(Watch::default());
    other_job.schedule = schedule.clone();
    let Ok(Simulation { run: other, .. }) = simulate(&other_job, None) else {
        return;
    };
    if other.first_error().is_some() {
        return;
    }
    for race in races.iter_mut().filter(|race| race.witness.is_empty()) {
        if let Some(mismatch) = mismatch_from_race(run, &other, &race.affected_buffers) {
            race.witness = vec![
                outcome(job, &mismatch, mismatch.own),
                outcome(&other_job, &mismatch, mismatch.other),
            ];
        }
    }
}

/// A difference between two runs that a race on the `affected` buffers can have caused.
fn mismatch_from_race<'a>(
    run: &'a Run,
    other: &'a Run,
    affected: &[BufferId],
) -> Option<Mismatch<'a>> {
    let is_affected = |mismatch: &Mismatch| {
        let mut buffers = affected.iter().map(|&id| &run.plan.buffers[id]);
        buffers.any(|buffer| buffer.name == mismatch.buffer.name)
    };
    let direct = run.mismatches(&other.results).find(is_affected);
    // A later launch can carry the race's effect anywhere.
    if direct.is_none() && run.plan.launches.len() > 1 {
        return run.mismatches(&other.results).next();
    }
    direct
}

/// `value` is what `job` left at the place of `mismatch`.
fn outcome(job: &Job, mismatch: &Mismatch, value: Value) -> Outcome {
    let element = format!("{}[{}]", mismatch.buffer.name, mismatch.index);
    Outcome {
        schedule: job.schedule.to_string(),
        value: value.to_string(),
        command: format!("{} --show {}", job.command("run"), shell_quoted(&element)),
        element,
    }
}

fn witness_note(race: &RaceToShow, all: &[RaceToShow], tried: usize) -> Option<FindingNote> {
    if tried == 0 {
        return Some(FindingNote::TooLongForOtherSchedules);
    }
    if race.witness.is_empty() {
        return Some(FindingNote::NoWitness(tried));
    }
    let sharers = all.iter().filter(|other| other.witness == race.witness);
    if sharers.count() > 1 {
        return Some(FindingNote::WitnessShared);
    }
    None
}
