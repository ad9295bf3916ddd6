//! Runs a checked kernel under other schedules: for faults that hide behind atomics, and for output that differs.

use super::{Job, Run, Schedule, Watch, simulate};
use crate::lang::builtins::Intrinsic;
use crate::lang::scalar::Value;
use crate::launch::Buffer;
use crate::trace::{Finding, Kind, Outcome};

/// Other schedules are tried on launches of up to this many warp instructions, and the costly ones on a 32nd of it.
const MAX_INSTRUCTIONS: u64 = 16_000_000;
const RANDOM_TRIES: u64 = 4;

pub fn look_further(job: &Job, run: &mut Run) {
    let Some(size) = run
        .trace
        .launches
        .iter()
        .map(|launch| Some(launch.totals?.instructions))
        .sum::<Option<u64>>()
    else {
        return;
    };
    let is_race = |finding: &Finding| finding.kind == Kind::Race && finding.is_error();
    // What a thread reads from an atomic can decide which accesses it makes at all.
    if size <= MAX_INSTRUCTIONS / 32
        && job.schedule == Schedule::InOrder
        && run
            .plan
            .uses(|intrinsic| matches!(intrinsic, Intrinsic::Atomic(..)))
    {
        for schedule in [Schedule::Reverse, Schedule::Interleave] {
            // Blocks that wait for earlier ones may rely on starting in order, as in practice they do.
            let counts = |finding: &Finding| {
                is_race(finding)
                    || finding.kind == Kind::Deadlock && schedule == Schedule::Interleave
            };
            let other = Job {
                schedule: schedule.clone(),
                ..job.clone()
            };
            for finding in simulate::run(&other, None)
                .into_iter()
                .flat_map(|other| other.trace.findings)
                .filter(counts)
            {
                if !run
                    .trace
                    .findings
                    .iter()
                    .any(|known| known.is_like(&finding))
                {
                    let note = format!(
                        "the default schedule does not come to it: {}",
                        other.command("check")
                    );
                    run.trace.findings.push(
                        Finding {
                            moment: None,
                            ..finding
                        }
                        .note(note),
                    );
                }
            }
        }
    }
    let races = run
        .trace
        .findings
        .iter()
        .filter(|finding| is_race(finding))
        .count();
    if races == 0 {
        return;
    }
    let is_cheap = |schedule: &Schedule| {
        size * if *schedule == Schedule::Reverse {
            1
        } else {
            32
        } <= MAX_INSTRUCTIONS
    };
    let schedules = [Schedule::InOrder]
        .into_iter()
        .chain(Schedule::HOSTILE)
        .chain((1..=RANDOM_TRIES).map(Schedule::Random));
    let tried: Vec<Schedule> = schedules
        .filter(|schedule| *schedule != job.schedule && is_cheap(schedule))
        .collect();
    let mut witnesses: Vec<Option<[Outcome; 2]>> = vec![None; races];
    for schedule in &tried {
        let again = Job {
            schedule: schedule.clone(),
            watch: Watch::default(),
            ..job.clone()
        };
        let other = simulate::run(&again, None)
            .ok()
            .filter(|other| !other.trace.findings.iter().any(Finding::is_error));
        for (finding, witness) in run
            .trace
            .findings
            .iter()
            .filter(|finding| is_race(finding))
            .zip(&mut witnesses)
        {
            *witness = witness
                .take()
                .or_else(|| differing_output([job, &again], [run, other.as_ref()?], finding));
        }
        if witnesses.iter().all(Option::is_some) {
            break;
        }
    }
    for (finding, witness) in run
        .trace
        .findings
        .iter_mut()
        .filter(|finding| is_race(finding))
        .zip(&witnesses)
    {
        let is_shared = witnesses.iter().filter(|other| *other == witness).count() > 1;
        finding.witness = witness.iter().flatten().cloned().collect();
        finding.notes.extend(match witness {
            Some(_) => is_shared.then(|| "the output depends on the schedule, through this race or another".into()),
            None if tried.is_empty() => {
                Some("the launch is too long to try other schedules: make it smaller to see the output change".into())
            }
            None => Some(format!("{} other schedules gave the same output, which is luck and no promise", tried.len())),
        });
    }
}

fn differing_output(
    jobs: [&Job; 2],
    [run, other]: [&Run; 2],
    race: &Finding,
) -> Option<[Outcome; 2]> {
    let is_affected = |buffer: &Buffer| {
        race.affected
            .iter()
            .any(|&each| run.plan.buffers[each].name == buffer.name)
    };
    let (buffer, index, values) = run
        .differences(&other.results)
        .find(|(buffer, ..)| is_affected(buffer))
        .or_else(
            // A later launch can carry the race's effect anywhere.
            || {
                run.differences(&other.results)
                    .next()
                    .filter(|_| run.plan.launches.len() > 1)
            },
        )?;
    let element = format!("{}[{index}]", buffer.name);
    let outcome = |job: &Job, value: Value| Outcome {
        schedule: job.schedule.to_string(),
        value: value.to_string(),
        command: format!("{} --show {}", job.command("run"), quoted(&element)),
        element: element.clone(),
    };
    Some([outcome(jobs[0], values.0), outcome(jobs[1], values.1)])
}

impl Run {
    /// Each scalar that is another in `results`.
    pub fn differences<'a>(
        &'a self,
        results: &'a [Vec<u8>],
    ) -> impl Iterator<Item = (&'a Buffer, usize, (Value, Value))> {
        let buffers = self
            .plan
            .buffers
            .iter()
            .zip(&self.results)
            .zip(results)
            .filter(|((buffer, own), other)| buffer.shown && own != other);
        buffers.flat_map(move |((buffer, own), other)| {
            let pairs = buffer.values(own).zip(buffer.values(other)).enumerate();
            pairs
                .filter(|&(_, (a, b))| !a.is_close_to(b))
                .map(move |(index, pair)| (buffer, index, pair))
        })
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or(word.into(), Into::into)
}

impl Job {
    /// The command line that simulates this job.
    pub fn command(&self, verb: &str) -> String {
        let (request, number) = (&self.request, |number: Option<u32>| {
            number.map(|number| number.to_string())
        });
        let single = [
            (
                "--kernel",
                request
                    .kernel
                    .clone()
                    .filter(|_| request.sim_file.is_none()),
            ),
            ("--grid", request.grid.clone()),
            ("--block", request.block.clone()),
            ("--global", request.global.clone()),
            (
                "--input-seed",
                (request.input_seed != 0).then(|| request.input_seed.to_string()),
            ),
            ("--arch", request.arch.clone()),
            ("--warp-size", number(request.warp_size)),
            ("--sms", number(request.multiprocessors)),
            ("--registers", number(request.registers)),
            (
                "--max-steps",
                (self.limits.max_steps != super::Limits::DEFAULT_STEPS)
                    .then(|| self.limits.max_steps.to_string()),
            ),
            (
                "--schedule",
                (self.schedule != Schedule::InOrder).then(|| self.schedule.to_string()),
            ),
        ];
        let folders: Vec<String> = self
            .input
            .include_folders
            .iter()
            .map(|folder| folder.display().to_string())
            .collect();
        let lists = [
            ("-D", &self.input.defines),
            ("-I", &folders),
            ("--launch", &request.launches),
            ("--set", &request.settings),
        ];
        let repeated = lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| (flag, Some(value.clone()))));
        let flags = repeated
            .chain(single)
            .filter_map(|(flag, value)| Some(format!(" {flag} {}", quoted(&value?))));
        format!(
            "warpscope {verb} {}{}",
            quoted(if self.path.is_empty() {
                &self.input.name
            } else {
                &self.path
            }),
            flags.collect::<String>()
        )
    }
}
