//! What the kernel printed.

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;
use crate::tui::text;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Output, size, draw);

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let output = &context.cursor.trace.output;
    if output.is_empty() {
        return Drawing::default();
    }
    let mut lines = vec![context.caption("the kernel printed")];
    for line in output.lines().take(height) {
        lines.push(text::fit_line([text::plain(line)], context.width));
    }
    context.abridged(lines, height)
}
