//! Shows the profile of one run, or of two side by side.

mod annotated_source;
mod estimated;
mod json;
mod text;

pub use json::to_json;
pub use text::write_text;

use crate::analysis::profile::Profile;
use crate::estimate::{Estimate, GpuModel};
use crate::trace::Trace;
use estimated::Estimated;

/// How many of the costliest lines get advice.
const ADVISED_LINES: usize = 3;

pub struct ProfiledRun {
    pub trace: Trace,
    profile: Profile,
    estimated: Option<Estimated>,
}

impl ProfiledRun {
    pub fn new(trace: Trace) -> ProfiledRun {
        let profile = Profile::of(&trace);
        ProfiledRun {
            trace,
            profile,
            estimated: None,
        }
    }

    /// It has none if it stopped in an endless loop.
    pub fn has_counts(&self) -> bool {
        let (counted_blocks, _) = self.profile.blocks;
        counted_blocks > 0 || self.trace.findings.is_empty()
    }

    /// Adds hit rates and DRAM's bytes, and ranks the lines by their time.
    pub fn add_estimate(&mut self, gpu: &GpuModel, estimate: &Estimate) {
        self.estimated = Some(Estimated::of(gpu, estimate, &self.trace));
    }
}
