//! Makes the grader for a lesson's exercise, and checks that its author set it fairly.

use fastrand::Rng;

use super::case::Case;
use super::criterion::Criterion;
use super::grader::Grader;
use super::launches::{WrittenLaunches, by_position, with_whole_paths};
use super::outputs::made_under;
use super::timing::TimedCase;
use crate::engine::Job;
use crate::lang::token::lex;
use crate::launch::{Lets, Plan};
use crate::lesson::content::Lesson;
use crate::lesson::exercise::{CaseValues, Exercise};
use crate::lesson::mistake::StepMistake;
use crate::lesson::scene::TomlText;
use crate::source::{Error, Result};

/// How many random inputs an exercise with no `cases` is marked on.
const INPUT_COUNT: u64 = 3;
/// For each block, unless the exercise sets its own.
const DEFAULT_MAX_STEPS: u64 = 300_000;
/// A solution that chooses its launch may do all the work in one block.
const OWN_LAUNCH_MAX_STEPS: u64 = 5_000_000;
/// For all of a solution's runs. The limits on steps and threads stop an honest mistake long before, so that a mark
/// does not depend on how busy the machine is. A debug build simulates far more slowly.
const DEFAULT_MAX_SECONDS: u32 = if cfg!(debug_assertions) { 900 } else { 30 };
/// For all of a solution's buffers together.
const MAX_BUFFER_BYTES: u64 = 64 << 20;

/// What a step's cases are made from.
pub struct CaseMaker {
    lesson: Lesson,
    step: usize,
    exercise: Exercise,
    starter: Job,
    reference: Job,
}

impl Lesson {
    /// The kernel that a learner starts this step's exercise from.
    pub fn starter(&self, step: usize, cuda: bool) -> Result<Job> {
        let name = &self.exercise_in(step)?.starter;
        Ok(self.kernel(step, name, cuda)?.job)
    }

    /// The number of the first exercise whose kernel is defined in the text of a solution.
    pub fn exercise_of(&self, solution: &str) -> Option<usize> {
        let is_solved_there = |step: usize| self.has_kernel_of(step, solution);
        let index = self.exercise_steps().position(is_solved_there)?;
        Some(index + 1)
    }

    /// Whether a text declares the kernel of this step's exercise.
    pub fn has_kernel_of(&self, step: usize, text: &str) -> bool {
        let Some(name) = self.starter_kernel_name(step) else {
            return false;
        };
        let tokens = lex(text, 0, 0);
        let mut pairs = tokens.windows(2);
        pairs.any(|pair| pair[0].is_any(&["void", ")"]) && pair[1].is(&name))
    }

    /// Runs the reference on the inputs that `seed` gives.
    pub fn grader(&self, step: usize, seed: u64) -> Result<Grader> {
        let exercise = self.exercise_in(step)?;
        let reference_name = exercise.reference.as_ref().unwrap_or(&exercise.starter);
        let maker = CaseMaker {
            lesson: self.clone(),
            step,
            exercise: exercise.clone(),
            starter: self.starter(step, false)?,
            reference: self.kernel(step, reference_name, false)?.job,
        };
        if exercise.program {
            return Ok(maker.program_grader(seed));
        }
        let plan = Plan::new(&maker.starter.input, &maker.starter.request)?;
        let in_step = |mistake| self.step_error(step, mistake);
        if plan.launches.iter().any(|launch| launch.guessed) {
            return Err(in_step(StepMistake::StarterLaunchIsGuessed));
        }
        let criteria = criteria(exercise).map_err(in_step)?;

        let mut cases = maker.all(seed)?;
        let frame = frame(exercise, &plan, &cases[0]);
        // The sort is stable, so the starter's own case stays before any that is as hard.
        let is_easier = |case: &&Case| case.difficulty() < cases[0].difficulty();
        let example = cases.iter().filter(is_easier).count();
        cases.sort_by_key(Case::difficulty);
        let mut rivals = Vec::new();
        for name in &exercise.marks {
            rivals.push(self.kernel(step, name, false)?.job.input);
        }
        let timed_seed = Rng::with_seed(!seed).u64(1..1_000_000);
        let timed = exercise.timed.clone();
        Ok(Grader {
            timed: timed.map(|values| TimedCase::new(maker, values, timed_seed, rivals)),
            reference_program: None,
            exercise: exercise.clone(),
            criteria,
            frame,
            seed,
            max_seconds: exercise.max_seconds.unwrap_or(DEFAULT_MAX_SECONDS),
            cases,
            example,
        })
    }

    /// Callers ask only of a step that has one.
    fn exercise_in(&self, step: usize) -> Result<&Exercise> {
        self.steps[step]
            .exercise
            .as_ref()
            .ok_or_else(Error::own_bug)
    }

    fn starter_kernel_name(&self, step: usize) -> Option<String> {
        let starter = self.starter(step, false).ok()?;
        let plan = Plan::new(&starter.input, &starter.request).ok()?;
        let kernel = &plan.program.functions[plan.launches[0].kernel];
        Some(kernel.name.to_string())
    }
}

impl CaseMaker {
    fn program_grader(self, seed: u64) -> Grader {
        let mut criteria = vec![Criterion::Output, Criterion::Findings];
        let time_budget = self.exercise.budget.get(Criterion::TIME);
        criteria.extend(time_budget.map(|&budget| Criterion::Time(Some(budget))));
        Grader {
            exercise: self.exercise,
            criteria,
            frame: Job::default(),
            seed,
            max_seconds: DEFAULT_MAX_SECONDS,
            cases: Vec::new(),
            example: 0,
            timed: None,
            reference_program: Some(self.reference.input),
        }
    }

    /// The starter's own case comes first.
    fn all(&self, seed: u64) -> Result<Vec<Case>> {
        let example = CaseValues::default();
        if self.exercise.cases.is_empty() {
            let seeds = (0..INPUT_COUNT).map(|input| seed.wrapping_add(input));
            return seeds.map(|seed| self.case(&example, seed)).collect();
        }
        // Feedback gives away a shown case's seed, so a hidden one's must not follow from it.
        let mut random = Rng::with_seed(seed);
        let values = std::iter::once(&example).chain(&self.exercise.cases);
        values
            .map(|values| self.case(values, random.u64(1..1_000_000)))
            .collect()
    }

    pub fn case(&self, values: &CaseValues, input_seed: u64) -> Result<Case> {
        let written = WrittenLaunches::of(&self.starter.input);
        let lets = self.lets(written.lets.clone(), values)?;
        let mut request = self.starter.request.clone();
        request.launches = written.with(&lets);
        request.input_seed = input_seed;
        let plan = Plan::new(&self.starter.input, &request)?;
        let launches = by_position(&plan);

        let mut reference = self.reference.clone();
        reference.request.input_seed = input_seed;
        reference.request.launches = WrittenLaunches::of(&reference.input).with(&lets);
        if reference.request.launches.is_empty() {
            reference.request.launches = launches.clone();
        }
        let answer = reference.run(None)?;
        if let Some(finding) = answer.first_error() {
            let finding = finding.message.clone();
            return Err(self.error(StepMistake::ReferenceFails { finding }));
        }
        Ok(Case {
            outputs: self.outputs(&plan, &answer.plan)?,
            lets,
            input_seed,
            is_hidden: values.hidden,
            launches,
            inputs: plan.buffers,
            answer,
        })
    }

    fn lets(&self, mut lets: Lets, values: &CaseValues) -> Result<Lets> {
        let folder = self.starter.input.folder.as_deref();
        for (name, TomlText(value)) in &values.values {
            if !lets.has(name) {
                return Err(self.error(StepMistake::NoSuchLet(name.clone())));
            }
            lets.set(name, with_whole_paths(&lex(value, 0, 0), folder));
        }
        Ok(lets)
    }

    /// The buffers to compare. The starter and the reference must agree on them.
    fn outputs(&self, starter: &Plan, reference: &Plan) -> Result<Vec<String>> {
        if self.exercise.outputs.is_empty() {
            return Err(self.error(StepMistake::NoOutputs));
        }
        let mut outputs = Vec::new();
        for name in &self.exercise.outputs {
            let in_reference = made_under(reference, name);
            let in_starter = made_under(starter, name);
            if in_starter.is_empty() {
                return Err(self.error(StepMistake::MissingOutput(name.clone())));
            }
            for buffer in in_starter {
                if in_reference.contains(&buffer) {
                    outputs.push(buffer.to_string());
                } else if buffer == name {
                    return Err(self.error(StepMistake::MissingOutput(name.clone())));
                }
            }
        }
        Ok(outputs)
    }

    fn error(&self, mistake: StepMistake) -> Error {
        self.lesson.step_error(self.step, mistake)
    }
}

/// What the exercise asks for, in the order in which a mark lists it.
fn criteria(exercise: &Exercise) -> Result<Vec<Criterion>, StepMistake> {
    let mut criteria = Criterion::STANDARD.to_vec();
    for (name, &budget) in &exercise.budget {
        if name == Criterion::TIME {
            continue;
        }
        let Ok(metric) = name.parse() else {
            return Err(StepMistake::NoSuchMetric(name.clone()));
        };
        criteria.push(Criterion::Budget { metric, budget });
    }
    let time_budget = exercise.budget.get(Criterion::TIME).copied();
    if exercise.timed.is_some() {
        criteria.push(Criterion::Time(time_budget));
    } else if time_budget.is_some() || !exercise.marks.is_empty() {
        return Err(StepMistake::NoTimedCase);
    }
    for name in exercise.points.keys().chain(exercise.visibility.keys()) {
        if !criteria.iter().any(|criterion| criterion.name() == *name) {
            return Err(StepMistake::NoSuchGoal(name.clone()));
        }
    }
    Ok(criteria)
}

/// A job with no kernel yet. It has the starter's launches and machine, whatever a solution's own comments ask for.
fn frame(exercise: &Exercise, starter: &Plan, example: &Case) -> Job {
    let mut job = Job::default();
    job.request.launches = example.launches.clone();
    job.request.arch = Some(starter.arch.name.clone());
    job.request.skips_file_expectations = true;
    job.tolerance = exercise.tolerance;
    job.request.max_bytes = Some(MAX_BUFFER_BYTES);
    let usual_steps = if exercise.own_launch {
        OWN_LAUNCH_MAX_STEPS
    } else {
        DEFAULT_MAX_STEPS
    };
    job.limits.max_steps = exercise.max_steps.unwrap_or(usual_steps);
    // Many files are marked side by side, so each takes one core.
    job.limits.cores = 1;
    job
}

#[cfg(test)]
mod tests {
    use super::*;

    fn criteria_of(keys: &str) -> Result<Vec<String>, StepMistake> {
        let block = format!("starter = 'a.cl'\noutputs = ['x']\n{keys}");
        let criteria = criteria(&toml::from_str(&block).unwrap())?;
        Ok(criteria.into_iter().map(Criterion::name).collect())
    }

    #[test]
    fn budgets_follow_the_standard_goals_and_can_be_given_points() {
        let names = criteria_of("budget = { total-sectors = 4 }\npoints = { total-sectors = 2 }");
        let expected = ["results", "schedules", "findings", "total-sectors"];
        assert_eq!(names.unwrap(), expected);
    }

    #[test]
    fn a_budget_needs_a_metric_and_points_need_a_goal() {
        let no_metric = StepMistake::NoSuchMetric("speed".into());
        assert_eq!(criteria_of("budget = { speed = 1 }"), Err(no_metric));
        let no_goal = StepMistake::NoSuchGoal("atomics".into());
        assert_eq!(criteria_of("points = { atomics = 1 }"), Err(no_goal));
    }
}
