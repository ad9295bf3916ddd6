//! The calls of the whole program that the launch came from.

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::tui::call_list::{CallList, HEADING_ROWS};
use crate::tui::canvas::Drawing;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Calls, size, draw);

fn size(context: &PaneContext) -> SizeHint {
    match context.cursor.trace.host_calls.len() {
        0 => SizeHint::exactly(0),
        calls => SizeHint::between(HEADING_ROWS + 2, HEADING_ROWS + calls),
    }
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let trace = &context.cursor.trace;
    let list = CallList::new(&trace.host_calls, &trace.findings, context.width);
    let shown = trace
        .host_calls
        .len()
        .min(height.saturating_sub(HEADING_ROWS));
    list.lines(0..shown, None).into()
}
