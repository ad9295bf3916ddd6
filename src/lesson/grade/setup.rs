//! Makes the grader for a lesson's exercise, and checks that its author set it fairly.

use super::criterion::Criterion;
use super::grader::{Grader, ReferenceRun, first_error, fresh_seed};
use crate::engine::Job;
use crate::launch::Plan;
use crate::lesson::content::Lesson;
use crate::lesson::exercise::Exercise;
use crate::lesson::mistake::StepMistake;
use crate::source::{Error, Result};

/// How many random inputs a solution must get right.
const INPUT_COUNT: u64 = 3;
/// For each block, unless the exercise sets its own.
const DEFAULT_MAX_STEPS: u64 = 300_000;
/// For all of a solution's buffers together.
const MAX_BUFFER_BYTES: u64 = 64 << 20;

impl Lesson {
    /// The kernel that a learner starts this step's exercise from.
    pub fn starter(&self, step: usize, cuda: bool) -> Result<Job> {
        let name = &self.exercise_in(step)?.starter;
        Ok(self.kernel(step, name, cuda)?.job)
    }

    /// The number of the first exercise whose kernel is defined in the text of a solution.
    pub fn exercise_of(&self, solution: &str) -> Option<usize> {
        let is_solved_there = |step: usize| {
            let name = self.starter_kernel_name(step);
            name.is_some_and(|name| solution.contains(&format!("void {name}")))
        };
        let index = self.exercise_steps().position(is_solved_there)?;
        Some(index + 1)
    }

    /// Runs the reference on the inputs that `seed` gives.
    pub fn grader(&self, step: usize, seed: u64) -> Result<Grader> {
        let exercise = self.exercise_in(step)?;
        let starter = self.starter(step, false)?;
        let plan = Plan::new(&starter.input, &starter.request)?;
        let reference_name = exercise.reference.as_ref().unwrap_or(&exercise.starter);
        let reference = self.kernel(step, reference_name, false)?.job;
        let answers = run_reference(reference, seed)?;

        let in_step = |mistake| self.step_error(step, mistake);
        check_kernels(exercise, &plan, &answers).map_err(in_step)?;
        Ok(Grader {
            exercise: exercise.clone(),
            criteria: criteria(exercise).map_err(in_step)?,
            frame: frame(exercise, &plan),
            seed,
            answers,
        })
    }

    /// Shows that the starter compiles but fails, and that the solution passes.
    pub fn prove_exercise(&self, step: usize, cuda: bool) -> Result<()> {
        let grader = self.grader(step, fresh_seed())?;
        let starter = self.starter(step, cuda)?;
        Plan::new(&starter.input, &starter.request)?;
        if grader.mark("starter", Ok(starter.input)).passed() {
            return Err(self.step_error(step, StepMistake::StarterPasses));
        }
        let Some(name) = &grader.exercise.solution else {
            return Ok(());
        };
        let solution = self.kernel(step, name, cuda)?.job;
        let mark = grader.mark(name, Ok(solution.input));
        if let Some(missed) = mark.goals.into_iter().find(|goal| !goal.passed) {
            let mistake = StepMistake::SolutionFails {
                goal: missed.name,
                reason: missed.message,
            };
            return Err(self.step_error(step, mistake));
        }
        Ok(())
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

fn run_reference(mut reference: Job, seed: u64) -> Result<Vec<ReferenceRun>> {
    let mut answers = Vec::new();
    for input in 0..INPUT_COUNT {
        let input_seed = seed.wrapping_add(input);
        reference.request.input_seed = input_seed;
        let run = reference.run(None)?;
        answers.push(ReferenceRun { input_seed, run });
    }
    Ok(answers)
}

/// Checks that the starter and the reference can be compared.
fn check_kernels(
    exercise: &Exercise,
    starter: &Plan,
    answers: &[ReferenceRun],
) -> Result<(), StepMistake> {
    if starter.launches.iter().any(|launch| launch.guessed) {
        return Err(StepMistake::StarterLaunchIsGuessed);
    }
    if exercise.outputs.is_empty() {
        return Err(StepMistake::NoOutputs);
    }
    let reference = &answers[0].run.plan;
    for name in &exercise.outputs {
        let has_output = |plan: &Plan| plan.buffers.iter().any(|buffer| buffer.name == name);
        if !has_output(starter) || !has_output(reference) {
            return Err(StepMistake::MissingOutput(name.clone()));
        }
    }
    if let Some(finding) = answers.iter().find_map(|answer| first_error(&answer.run)) {
        let finding = finding.message.clone();
        return Err(StepMistake::ReferenceFails { finding });
    }
    Ok(())
}

/// What the exercise asks for, in the order in which a mark lists it.
fn criteria(exercise: &Exercise) -> Result<Vec<Criterion>, StepMistake> {
    let mut criteria = Criterion::STANDARD.to_vec();
    for (name, &most) in &exercise.budget {
        let Ok(metric) = name.parse() else {
            return Err(StepMistake::NoSuchMetric(name.clone()));
        };
        criteria.push(Criterion::Budget { metric, most });
    }
    for name in exercise.points.keys() {
        if !criteria.iter().any(|criterion| criterion.name() == *name) {
            return Err(StepMistake::NoSuchGoal(name.clone()));
        }
    }
    Ok(criteria)
}

/// A job with no kernel yet. It has the starter's launches and machine, whatever a solution's own comments ask for.
fn frame(exercise: &Exercise, starter: &Plan) -> Job {
    let launches = starter.launches.iter().map(|launch| launch.text.clone());
    let mut job = Job::default();
    job.request.launches = launches.collect();
    job.request.arch = Some(starter.arch.name.clone());
    job.request.max_bytes = Some(MAX_BUFFER_BYTES);
    job.limits.max_steps = exercise.max_steps.unwrap_or(DEFAULT_MAX_STEPS);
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
