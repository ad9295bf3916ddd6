//! An exercise: the learner's solution, its mark, and the hints.

mod assignment;
mod draw;

use std::path::Path;

use super::route::{self, Route};
use crate::engine::Job;
use crate::lesson::{Mark, keep_copy};
use crate::source::Result;
use crate::tui::action::Action;
use crate::tui::curriculum::StepId;
use crate::tui::player::Bookmark;
use crate::tui::task::{TaskOutput, TracedJob, ViewerUpdate};
use crate::tui::text::short_path;
use crate::tui::ui::Ui;
use crate::tui::workbench::{EditState, Subject, Workbench};
pub use assignment::Assignment;

pub struct ExerciseScreen {
    pub id: StepId,
    pub workbench: Workbench,
    starter: String,
    /// The numbers of a small case, in and out, if they are few enough to read.
    example: Option<String>,
    /// Of the solution as it was last saved. `None` until the grader has answered.
    mark: Option<Mark>,
    hints_asked_for: usize,
}

impl ExerciseScreen {
    /// Opens the solution, and starts to mark it.
    pub fn new(id: StepId, assignment: Assignment, ui: &mut Ui) -> Result<ExerciseScreen> {
        let solution = assignment.open_solution()?;
        if let Some(word) = solution.word_of_draft() {
            ui.say(word);
        }
        let example = assignment.grader.example_picture();
        let mut workbench = Workbench::new(Subject::Solution {
            lesson: ui.curriculum.lesson(id).clone(),
            step: id.step,
            grader: assignment.grader,
        });
        workbench.document = Some(solution);
        workbench.run_edit(EditState::Saved, ui);
        Ok(ExerciseScreen {
            id,
            workbench,
            starter: assignment.starter,
            example,
            mark: None,
            hints_asked_for: 0,
        })
    }

    pub fn receive_mark(&mut self, mark: Mark, ui: &mut Ui) {
        if mark.passed() {
            ui.curriculum.record_solved(self.id, mark.microseconds());
        }
        self.mark = Some(mark);
    }

    pub(super) fn act(&mut self, action: Action, ui: &mut Ui) -> Option<Route> {
        let is_watching_run = self.workbench.is_exploring;
        match action {
            Action::Back if is_watching_run => self.workbench.is_exploring = false,
            Action::Back => return route::escape(ui),
            Action::TurnPage(_) if is_watching_run && ui.is_presenting => {
                self.workbench.is_exploring = false;
            }
            Action::TurnPage(direction) => return route::turn_page(self.id, direction, ui),
            Action::ListSteps => route::list_steps(self.id, ui),
            _ if is_watching_run => self.workbench.act(action, ui),
            Action::ShowHint => self.hints_asked_for += 1,
            Action::ResetExercise => self.reset(ui),
            Action::RunProgram => self.workbench.run_program(ui),
            Action::GoToFinding(_) => self.watch_run(ui),
            _ => {}
        }
        None
    }

    /// Goes back to the starter, once what the learner had is safe in a copy.
    fn reset(&mut self, ui: &mut Ui) {
        let Some(document) = &mut self.workbench.document else {
            return;
        };
        if document.text() == self.starter {
            return;
        }
        let path = document.path().unwrap_or(Path::new(document.name()));
        let copy = match keep_copy(path, "old", document.text()) {
            Ok(copy) => copy,
            Err(error) => return ui.show_error(&error),
        };
        document.edit(self.starter.clone());
        // Failing to save the starter loses nothing, and the header says that it is unsaved.
        let _ = document.save();
        self.workbench.run_edit(EditState::Saved, ui);
        ui.say(format!("What you had is in `{}`.", short_path(&copy)));
    }

    /// Opens the scope on the case that failed, or if none did, on the solution's last run.
    fn watch_run(&mut self, ui: &mut Ui) {
        let mut goals = self.mark.iter().flat_map(|mark| &mark.goals);
        let failed_case = goals.find_map(|goal| goal.case.as_ref());
        let Some(job) = failed_case.or(self.workbench.job()).cloned() else {
            match &self.workbench.error {
                Some(error) => {
                    let cause = &error.diagnostics[0].message;
                    ui.say(format!("There is no run to see: {cause}."));
                }
                None => ui.say("There is no run to see yet."),
            }
            return;
        };
        self.workbench.is_exploring = true;
        ui.start(job, run_to_first_finding);
    }
}

fn run_to_first_finding(job: Job) -> Result<TaskOutput> {
    let mut run = TracedJob::explore(job, 0)?;
    let moment = run.trace.findings.iter().find_map(|finding| finding.moment);
    let moment = moment.map(Bookmark::from).unwrap_or_default();
    if moment.block != 0 {
        run = TracedJob::explore(run.job, moment.block)?;
    }
    Ok(ViewerUpdate::Rerun(run, moment).into())
}
