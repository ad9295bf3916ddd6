//! Lays out what the commands found, as text or JSON. Nothing here runs a kernel or opens a file.

pub mod buffers;
pub mod estimate;
pub mod marks;
pub mod occupancy;
pub mod profile;
pub mod regroup;
pub mod run;
pub mod steps;
pub mod table;
pub mod timing;

use crate::trace::Trace;

/// 0.125 as "12.5%".
fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// `part / whole`, where a whole of 0 counts as 1.
fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// The name of a trace's file if it is a header. The kernel's own file, which comes first, goes without saying.
fn header_name(trace: &Trace, file: u32) -> Option<&str> {
    (file > 0).then(|| trace.files[file as usize].name.as_str())
}
