//! Shows that an exercise is fairly set: its starter fails, its solution passes, and a faulty solution does not.

use std::sync::atomic::AtomicBool;

use super::faults::{PlantedFault, plant_faults};
use super::grader::fresh_seed;
use super::mark::Goal;
use crate::lang::Input;
use crate::launch::Plan;
use crate::lesson::content::Lesson;
use crate::lesson::mistake::StepMistake;
use crate::source::{Error, Result};

impl Lesson {
    /// Shows that the starter compiles but fails, and that the solution passes.
    pub fn prove_exercise(&self, step: usize, cuda: bool) -> Result<()> {
        let grader = self.grader(step, fresh_seed())?;
        let starter = self.starter(step, cuda)?;
        if !grader.is_for_a_program() {
            Plan::new(&starter.input, &starter.request)?;
        }
        let never_cancelled = AtomicBool::new(false);
        let mark = |name: &str, input| grader.run_and_mark(name, input, &never_cancelled);
        if mark("starter", starter.input).passed() {
            return Err(self.step_error(step, StepMistake::StarterPasses));
        }
        // The marks have no twins, so they are proved once.
        let marks = grader.exercise.marks.iter().filter(|_| !cuda);
        for name in grader.exercise.solution.iter().chain(marks) {
            let is_solution = grader.exercise.solution.as_ref() == Some(name);
            let mark = mark(name, self.kernel(step, name, cuda)?.job.input);
            // A mark must be right, and may cost what it likes.
            let is_missed = |goal: &Goal| !goal.passed && (is_solution || goal.cost.is_none());
            if let Some(missed) = mark.goals.into_iter().find(is_missed) {
                let mistake = StepMistake::SolutionFails {
                    file: name.clone(),
                    goal: missed.name,
                    reason: missed.message,
                };
                return Err(self.step_error(step, mistake));
            }
        }
        Ok(())
    }

    /// A warning for each of the usual faults with which the solution would still get full marks.
    pub fn uncaught_faults(&self, step: usize) -> Result<Vec<Error>> {
        let grader = self.grader(step, fresh_seed())?;
        let Some(name) = &grader.exercise.solution else {
            return Ok(Vec::new());
        };
        let solution = self.kernel(step, name, false)?.job.input;
        let mut warnings = Vec::new();
        for (fault, text) in plant_faults(&solution.text) {
            let faulty = Input {
                text,
                ..solution.clone()
            };
            let mark = grader.mark(name, Ok(faulty));
            if mark.points == mark.out_of {
                let cause = format!("`{name}` still gets full marks if it {fault}");
                warnings.push(self.heading_error(step, cause, fault.remedy()));
            } else if mark.points > 0 && fault == PlantedFault::WritesNothing {
                let cause = format!(
                    "`{name}` still gets {} of {} if it {fault}",
                    mark.points, mark.out_of
                );
                let remedy = "start each output with values that are wrong in every case, such as \
                              `fill(n, 99)`";
                warnings.push(self.heading_error(step, cause, remedy));
            }
        }
        Ok(warnings)
    }
}
