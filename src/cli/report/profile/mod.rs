//! Shows the profile of one run, or of two side by side.

mod annotated_source;
mod json;
mod text;

pub use json::to_json;
pub use text::write_text;

use crate::analysis::profile::Profile;
use crate::trace::Trace;

/// How many of the costliest lines get advice.
const ADVISED_LINES: usize = 3;

pub struct ProfiledRun {
    pub trace: Trace,
    profile: Profile,
}

impl ProfiledRun {
    pub fn new(trace: Trace) -> ProfiledRun {
        let profile = Profile::of(&trace);
        ProfiledRun { trace, profile }
    }
}
