//! Shows estimates: of one kernel file, or of two with a verdict between them.

mod json;
mod text;

pub use json::to_json;
pub use text::to_text;

use crate::estimate::Estimate;

/// An estimate, and the file that it is of.
pub struct Named {
    pub file: String,
    pub estimate: Estimate,
}
