//! The timeline of a what-if in which warps are formed anew. Each lane shows the warp that its thread came from.

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use super::timeline;
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Formed, size, draw)
};

/// Here the timeline is the point, so it does not wait for the other panes to have their fill.
fn size(context: &PaneContext) -> SizeHint {
    timeline::size(context).growing(Growth::Usual)
}

/// A lane holds another thread at each step, so a click chooses none.
fn draw(context: &PaneContext, height: usize) -> Drawing {
    timeline::lines(context, height).into()
}
