//! Says whether a step or a job runs on a machine that exists, or on one that only the simulator has.

use crate::analysis::formation::Packing;
use crate::engine::Job;

/// The ways in which a machine has been asked to differ from the GPU at hand. The default asks for none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChosenMachine {
    /// An exercise always names the architecture that it is marked on. To ask whether a device could run a
    /// solution, set this to `None` first.
    pub arch: Option<String>,
    pub warp_size: Option<u32>,
    pub multiprocessors: Option<u32>,
    pub what_if: Option<Packing>,
}

impl ChosenMachine {
    pub fn of(job: &Job) -> ChosenMachine {
        ChosenMachine {
            arch: job.request.arch.clone(),
            warp_size: job.request.warp_size,
            multiprocessors: job.request.multiprocessors,
            what_if: job.what_if,
        }
    }

    /// Whether a device, or a recording from one, can stand for this machine. A device is what it is, so any
    /// choice at all leaves only the simulator.
    pub fn is_real(&self) -> bool {
        *self == ChosenMachine::default()
    }

    pub(super) fn apply_to(self, job: &mut Job) {
        job.request.arch = self.arch;
        job.request.warp_size = self.warp_size;
        job.request.multiprocessors = self.multiprocessors;
        job.what_if = self.what_if;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_is_real_until_anything_about_it_is_chosen() {
        let choices: [fn(&mut Job); 4] = [
            |job| job.request.arch = Some("pascal".into()),
            |job| job.request.warp_size = Some(32),
            |job| job.request.multiprocessors = Some(2),
            |job| job.what_if = Some(Packing::KeepLanes),
        ];
        assert!(ChosenMachine::of(&Job::default()).is_real());
        for choose in choices {
            let mut job = Job::default();
            choose(&mut job);
            assert!(!ChosenMachine::of(&job).is_real());
        }
    }
}
