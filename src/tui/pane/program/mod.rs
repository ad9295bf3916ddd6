//! The panes that show a whole program, and not one of its launches.

pub mod host;
pub mod memories;
pub mod printed;
pub mod streams;

use ratatui::text::Span;

use crate::trace::Finding;
use crate::tui::{text, theme};

/// Marks a line of the program that an error points at.
fn error_mark(findings: &[Finding], line: u32) -> Span<'static> {
    let points_here = |finding: &Finding| finding.is_error() && finding.lines.contains(&line);
    if findings.iter().any(points_here) {
        Span::styled("✗", theme::ERROR)
    } else {
        text::blank(1)
    }
}
