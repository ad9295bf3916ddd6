//! Shows that an exercise is fairly set: its starter fails, its solution passes, and a faulty solution does not.

use super::faults::plant_faults;
use super::grader::fresh_seed;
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
            }
        }
        Ok(warnings)
    }
}
