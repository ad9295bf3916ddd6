//! A kernel file, and all that says how to run it.

use super::on_device::DeviceJob;
use super::simulator::Watch;
use crate::analysis::formation::Packing;
use crate::lang::Input;
use crate::launch::Request;
use crate::sim::{Limits, Schedule};

#[derive(Clone, Default)]
pub struct Job {
    pub input: Input,
    pub request: Request,
    pub schedule: Schedule,
    pub limits: Limits,
    /// What to run on, if not the simulator.
    pub device: Option<DeviceJob>,
    /// The file as the user named it, for a command that runs it again.
    pub path: String,
    pub watch: Watch,
    /// Explores what hardware that forms warps anew would do.
    pub what_if: Option<Packing>,
    /// Another kernel, whose results for the same inputs are expected.
    pub against: Option<Input>,
    /// The relative error that a float may have, in place of the default for its type.
    pub tolerance: Option<f64>,
}

impl Job {
    /// Makes `launch`, which is complete, the job's only one.
    pub(super) fn pin_launch(&mut self, launch: &str) {
        let request = &mut self.request;
        request.launches = vec![launch.into()];
        request.settings.clear();
        request.kernel = None;
        request.grid = None;
        request.block = None;
        request.global = None;
    }

    /// The same job on the simulator, with these observers.
    pub(super) fn simulated(&self, watch: Watch) -> Job {
        Job {
            device: None,
            watch,
            ..self.clone()
        }
    }
}

/// Whether the simulator can have warps of this many lanes.
pub fn is_warp_size(lanes: u32) -> bool {
    matches!(lanes, 4 | 8 | 16 | 32 | 64)
}
