//! A whole program's run, which stays while the learner steps into its launches and back out.

use crate::engine::Job;
use crate::trace::{CallKind, Finding, HostCall};

pub struct ProgramRun {
    pub name: String,
    /// There is at least one.
    pub calls: Vec<HostCall>,
    pub findings: Vec<Finding>,
    /// For each launch, the job that runs it again, if it was kept.
    pub launches: Vec<Option<Box<Job>>>,
    /// The index of the call that the pointer is at.
    pub chosen: usize,
}

impl ProgramRun {
    pub fn chosen_call(&self) -> &HostCall {
        &self.calls[self.chosen]
    }

    /// The index and the job of the launch that the pointer is at, if it was kept.
    pub(super) fn chosen_launch(&self) -> Option<(usize, &Job)> {
        let CallKind::Launch(index) = self.chosen_call().kind else {
            return None;
        };
        Some((index, self.launches.get(index)?.as_deref()?))
    }

    /// The text of one of its files, if that holds a kernel that was kept.
    pub(super) fn text_of(&self, file: &str) -> Option<&str> {
        let mut inputs = self.launches.iter().flatten().map(|job| &job.input);
        Some(&inputs.find(|input| input.name == file)?.text)
    }

    pub fn choose_launch(&mut self, launch: usize) {
        let position = self
            .calls
            .iter()
            .position(|call| call.kind == CallKind::Launch(launch));
        self.chosen = position.unwrap_or(self.chosen);
    }

    /// Goes to the nearest call after this one, or before it, that passes `test`. Tells whether there is one.
    pub(super) fn find(
        &mut self,
        is_forward: bool,
        test: impl Fn(&ProgramRun, &HostCall) -> bool,
    ) -> bool {
        let count = self.calls.len();
        let step = if is_forward { 1 } else { count - 1 };
        let mut around = (1..=count).map(|steps| (self.chosen + steps * step) % count);
        let found = around.find(|&index| test(self, &self.calls[index]));
        self.chosen = found.unwrap_or(self.chosen);
        found.is_some()
    }
}
