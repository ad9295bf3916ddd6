//! The reconvergence stack, or where threads are independent, the warp's paths.

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::analysis::stack::{Role, entries};
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;
use crate::tui::lanes::{Glyph, LaneRow};
use crate::tui::text;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Stack, size, draw)
};

fn size(_context: &PaneContext) -> SizeHint {
    SizeHint::between(5, 8)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let caption = if context.cursor.launch().lockstep {
        "the reconvergence stack, from its top"
    } else {
        "the warp's paths, in the order of their turns"
    };
    let entries = entries(context.cursor);
    let shown = entries.len().min(height.saturating_sub(1));
    let unseen = entries.len() - shown;
    let mut lines = vec![context.caption(caption)];
    for (index, &(role, site, mask)) in entries[..shown].iter().enumerate() {
        let (verb, glyph) = match role {
            Role::Running => ("▶ run", Glyph::RUNNING),
            Role::Pending => ("then run", Glyph::WAITING),
            Role::Rejoin => ("rejoin at", Glyph::REJOIN),
        };
        let label = format!("{verb} line {}", context.line_of(site));
        let mut row = LaneRow {
            start: Vec::new(),
            label: vec![Span::styled(label, glyph.style)],
            lanes: context.columns.only(mask, glyph),
            trailer: text::dim(format!("{:>2}", mask.count_ones())),
        };
        if unseen > 0 && index + 1 == shown {
            row.start.push(text::dim(format!("and {unseen} below")));
        }
        lines.push(context.columns.line(row));
    }
    context.with_lane_targets(lines, height)
}
