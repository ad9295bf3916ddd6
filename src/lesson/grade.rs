//! Marks a solution to an exercise, so that it cannot pass by luck.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Lesson;
use crate::analysis::profile::Profile;
use crate::engine::{Job, Limits, Run, Schedule, Watch};
use crate::lang::Input;
use crate::launch::{Plan, Request};
use crate::source::{Error, Result, grouped};
use crate::trace::{Counters, Finding};

const INPUTS: u64 = 3;
const MAX_STEPS: u64 = 300_000;
const MAX_BYTES: u64 = 64 << 20;

/// A step's `exercise` block.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Exercise {
    /// Its launches and architecture are the exercise's.
    pub starter: String,
    pub solution: Option<String>,
    /// A kernel that gives the right outputs from the same inputs, however slowly. By default the starter does.
    pub reference: Option<String>,
    outputs: Vec<String>,
    /// The most that each figure may be.
    #[serde(default)]
    budget: BTreeMap<String, u64>,
    /// For `results`, `schedules`, `findings` and each budget. The default is 1.
    #[serde(default)]
    points: BTreeMap<String, u32>,
    #[serde(default)]
    pub hints: Vec<String>,
    max_steps: Option<u64>,
}

#[derive(Clone, Serialize)]
pub struct Goal {
    pub name: String,
    pub description: String,
    pub passed: bool,
    pub points: u32,
    pub out_of: u32,
    /// What went wrong, or for a budget that was met the figure.
    pub message: String,
    /// Runs the case that failed.
    pub command: Option<String>,
    #[serde(skip)]
    pub case: Option<Job>,
}

#[derive(Clone, Serialize)]
pub struct Mark {
    pub file: String,
    pub points: u32,
    pub out_of: u32,
    pub goals: Vec<Goal>,
}

impl Mark {
    /// The goals after the first wait until the results are right.
    pub fn is_judged(&self, goal: usize) -> bool {
        goal == 0 || self.goals[0].passed
    }

    pub fn passed(&self) -> bool {
        self.goals.iter().all(|goal| goal.passed)
    }
}

pub fn fresh_seed() -> u64 {
    fastrand::u64(1..1_000_000_000)
}

/// A goal is met, with a remark, or missed, with the reason and the case.
type Verdict = Result<String, (String, Option<Box<Job>>)>;

/// An exercise with its right answers for one seed.
pub struct Grader {
    exercise: Exercise,
    /// What each submission is run as.
    pub frame: Job,
    seed: u64,
    expected: Vec<Run>,
}

impl Lesson {
    pub fn starter(&self, step: usize, cuda: bool) -> Result<Job> {
        let exercise = self.steps[step]
            .exercise
            .as_ref()
            .ok_or_else(Error::own_bug)?;
        self.kernel(step, &exercise.starter, cuda)
            .map(|(job, _)| job)
    }

    /// The number of the exercise whose kernel `solution` names.
    pub fn exercise_of(&self, solution: &str) -> Option<usize> {
        let steps = (1..).map_while(|number| Some((number, self.exercise(number)?)));
        steps
            .filter_map(|(number, step)| {
                let starter = self.starter(step, false).ok()?;
                let plan = Plan::new(&starter.input, &starter.request).ok()?;
                solution
                    .contains(&format!(
                        "void {}",
                        plan.program.functions[plan.launches[0].kernel].name
                    ))
                    .then_some(number)
            })
            .next()
    }

    pub fn grader(&self, step: usize, seed: u64) -> Result<Grader> {
        let (exercise, starter) = (
            self.steps[step]
                .exercise
                .clone()
                .ok_or_else(Error::own_bug)?,
            self.starter(step, false)?,
        );
        let plan = Plan::new(&starter.input, &starter.request)?;
        let (reference, _) = self.kernel(
            step,
            exercise.reference.as_ref().unwrap_or(&exercise.starter),
            false,
        )?;
        let expect = |input: u64| {
            Job {
                request: Request {
                    input_seed: seed.wrapping_add(input),
                    ..Request::default()
                },
                ..reference.clone()
            }
            .run(None)
        };
        let expected: Vec<Run> = (0..INPUTS).map(expect).collect::<Result<_>>()?;
        let has =
            |plan: &Plan, name: &String| plan.buffers.iter().any(|buffer| buffer.name == name);
        let no_costs = Profile {
            lines: BTreeMap::new(),
            total: Counters::default(),
            warp_size: 32,
            is_whole: true,
            blocks: (0, 0),
        };
        let is_goal = |name: &String| {
            ["results", "schedules", "findings"].contains(&name.as_str())
                || exercise.budget.contains_key(name)
        };
        let mistake = [
            plan.launches
                .iter()
                .any(|launch| launch.guessed)
                .then(|| "the starter needs a whole `// launch:` line".into()),
            exercise
                .outputs
                .is_empty()
                .then(|| "`outputs` must name the buffers to compare".into()),
            exercise
                .outputs
                .iter()
                .find(|name| !has(&plan, name) || !has(&expected[0].plan, name))
                .map(|name| {
                    format!("the starter and the reference must both have a buffer `{name}`")
                }),
            expected
                .iter()
                .flat_map(|run| &run.trace.findings)
                .find(|finding| finding.is_error())
                .map(|finding| format!("the reference does not run: {}", finding.message)),
            exercise
                .budget
                .keys()
                .find(|name| no_costs.figure(name).is_none())
                .map(|name| format!("there is no figure `{name}` to set a budget for")),
            exercise
                .points
                .keys()
                .find(|name| !is_goal(name))
                .map(|name| format!("there is no goal `{name}` to give points for")),
        ];
        if let Some(cause) = mistake.into_iter().flatten().next() {
            return Err(self.mistake(step, cause));
        }
        let request = Request {
            launches: plan
                .launches
                .iter()
                .map(|launch| launch.text.clone())
                .collect(),
            arch: Some(plan.arch.name),
            max_bytes: Some(MAX_BYTES),
            ..Request::default()
        };
        let limits = Limits {
            max_steps: exercise.max_steps.unwrap_or(MAX_STEPS),
            cores: 1,
            ..Limits::default()
        };
        Ok(Grader {
            exercise,
            frame: Job {
                request,
                limits,
                ..Job::default()
            },
            seed,
            expected,
        })
    }

    /// Shows that the starter fails and the solution passes.
    pub fn prove_exercise(&self, step: usize, cuda: bool) -> Result<()> {
        let (grader, starter) = (self.grader(step, fresh_seed())?, self.starter(step, cuda)?);
        Plan::new(&starter.input, &starter.request)?;
        if grader.mark("starter", Ok(starter.input)).passed() {
            return Err(self.mistake(step, "the starter passes as it is"));
        }
        let Some(name) = &grader.exercise.solution else {
            return Ok(());
        };
        match grader
            .mark(name, Ok(self.kernel(step, name, cuda)?.0.input))
            .goals
            .into_iter()
            .find(|goal| !goal.passed)
        {
            Some(goal) => Err(self.mistake(
                step,
                format!(
                    "the solution misses the goal `{}`: {}",
                    goal.name, goal.message
                ),
            )),
            None => Ok(()),
        }
    }
}

impl Grader {
    /// `input` may be the reason why the file could not be read.
    pub fn mark(&self, file: &str, input: Result<Input>) -> Mark {
        let job = input.map(|input| Job {
            input,
            path: file.into(),
            ..self.frame.clone()
        });
        let first = job
            .map_err(|error| (summary(&error), None))
            .and_then(|job| self.right_under(&job, &[Schedule::InOrder]).map(|_| job));
        // A kernel that does nothing has no findings and costs nothing, so the other goals wait for the results.
        let then = |judge: &dyn Fn(&Job) -> Verdict| {
            first
                .as_ref()
                .map_err(|_| ("not judged until the results are right".into(), None))
                .and_then(judge)
        };
        let hostile: Vec<Schedule> = Schedule::HOSTILE
            .into_iter()
            .chain([Schedule::Random(self.seed)])
            .collect();
        let mut goals = vec![
            self.goal(
                "results",
                format!(
                    "right {} from random inputs",
                    crate::source::list(
                        self.exercise.outputs.iter().map(|name| format!("`{name}`"))
                    )
                ),
                first.clone().map(|_| String::new()),
            ),
            self.goal(
                "schedules",
                "right under hostile schedules".into(),
                then(&|job| self.right_under(job, &hostile)),
            ),
            self.goal(
                "findings",
                "no findings".into(),
                then(&|job| self.is_clean(job)),
            ),
        ];
        for (figure, &most) in &self.exercise.budget {
            goals.push(self.goal(
                figure,
                format!("{} at most {}", figure.replace('-', " "), grouped(most)),
                then(&|job| self.is_within(job, figure, most)),
            ));
        }
        let sum = |part: fn(&Goal) -> u32| goals.iter().map(part).fold(0, u32::saturating_add);
        Mark {
            file: file.into(),
            points: sum(|goal| goal.points),
            out_of: sum(|goal| goal.out_of),
            goals,
        }
    }

    fn goal(&self, name: &str, description: String, verdict: Verdict) -> Goal {
        let (out_of, passed) = (
            self.exercise.points.get(name).copied().unwrap_or(1),
            verdict.is_ok(),
        );
        let (message, case) = verdict.map_or_else(
            |(message, case)| (message, case.map(|case| *case)),
            |remark| (remark, None),
        );
        let command = case.as_ref().map(|case| {
            case.command(match name {
                "results" | "schedules" => "run",
                "findings" => "check",
                _ => "profile",
            })
        });
        Goal {
            name: name.into(),
            description,
            passed,
            points: if passed { out_of } else { 0 },
            out_of,
            message,
            command,
            case,
        }
    }

    fn case(&self, job: &Job, input: u64, schedule: &Schedule) -> Job {
        Job {
            request: Request {
                input_seed: self.seed.wrapping_add(input),
                ..job.request.clone()
            },
            schedule: schedule.clone(),
            ..job.clone()
        }
    }

    fn right_under(&self, job: &Job, schedules: &[Schedule]) -> Verdict {
        for (schedule, (expected, input)) in schedules.iter().flat_map(|schedule| {
            self.expected
                .iter()
                .zip(0..)
                .map(move |each| (schedule, each))
        }) {
            let mut case = self.case(job, input, schedule);
            // Lanes that run alone take a step each.
            case.limits.max_steps *= if matches!(schedule, Schedule::Lanes | Schedule::LanesReverse)
            {
                64
            } else {
                1
            };
            let run = case.run(None).map_err(|error| (summary(&error), None))?;
            if !run
                .plan
                .launches
                .iter()
                .map(|launch| &launch.text)
                .eq(&self.frame.request.launches)
            {
                return Err((
                    "the file's macros or parameters change the exercise's launch".into(),
                    None,
                ));
            }
            let stop = run
                .trace
                .findings
                .iter()
                .find(|finding| finding.is_error())
                .map(told);
            if let Some(fault) = stop.or_else(|| {
                self.exercise
                    .outputs
                    .iter()
                    .find_map(|name| wrong_output(name, &run, expected))
            }) {
                let under = if *schedule == Schedule::InOrder {
                    String::new()
                } else {
                    format!("under the schedule `{schedule}`, ")
                };
                return Err((format!("{under}{fault}"), Some(case.into())));
            }
        }
        Ok(String::new())
    }

    fn is_clean(&self, job: &Job) -> Verdict {
        for case in (0..INPUTS).map(|input| self.case(job, input, &Schedule::InOrder)) {
            let run = Job {
                watch: Watch {
                    checks: true,
                    ..Watch::default()
                },
                ..case.clone()
            }
            .run(None)
            .map_err(|error| (summary(&error), None))?;
            if let Some(finding) = run.trace.findings.iter().find(|finding| finding.is_error()) {
                return Err((told(finding), Some(case.into())));
            }
        }
        Ok(String::new())
    }

    fn is_within(&self, job: &Job, figure: &str, most: u64) -> Verdict {
        let mut worst = 0;
        for case in (0..INPUTS).map(|input| self.case(job, input, &Schedule::InOrder)) {
            worst = worst.max(
                Profile::of(&case.profile().map_err(|error| (summary(&error), None))?)
                    .figure(figure)
                    .unwrap_or(0),
            );
            if worst > most {
                return Err((format!("it takes {}", grouped(worst)), Some(case.into())));
            }
        }
        Ok(format!("it takes {}", grouped(worst)))
    }
}

fn told(finding: &Finding) -> String {
    format!("{}: {}", finding.headline(), finding.message)
}

fn summary(error: &Error) -> String {
    let first = &error.diagnostics[0];
    let line = first
        .span
        .filter(|span| span.file == 0)
        .map_or(String::new(), |span| {
            format!(
                "it does not compile, on line {}: ",
                error.sources.line(span)
            )
        });
    format!("{line}{}", first.message)
}

fn wrong_output(name: &str, run: &Run, expected: &Run) -> Option<String> {
    let values = |run: &Run| {
        run.plan
            .buffers
            .iter()
            .zip(&run.results)
            .find(|(buffer, _)| buffer.name == name)
            .map(|(buffer, bytes)| buffer.values(bytes).collect::<Vec<_>>())
    };
    let (Some(own), right) = (values(run), values(expected)?) else {
        return Some(format!("there is no buffer `{name}`"));
    };
    if own.len() != right.len() {
        return Some(format!(
            "`{name}` has {} values, not {}",
            own.len(),
            right.len()
        ));
    }
    let (index, (own, right)) = own
        .into_iter()
        .zip(right)
        .enumerate()
        .find(|(_, (own, right))| !right.is_close_to(*own))?;
    Some(format!("`{name}[{index}]` is {own}, and should be {right}"))
}
