//! What each line of a kernel costs, and what would make it cheaper.

mod advice;
mod by_line;
mod counters;
mod metric;

pub use advice::{advice, spread_divergence};
pub use by_line::Profile;
pub use metric::Metric;
