//! The profile's totals, in one sentence.

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::{count, grouped};
use crate::tui::canvas::Drawing;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec::new(Pane::Totals, size, draw);

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let profile = context.profile();
    let total = &profile.total;
    let mut spans = Vec::new();
    let mut add = |figure: String, words: &str| {
        spans.push(Span::styled(figure, theme::KEY));
        spans.push(text::dim(format!(" {words}, ")));
    };
    if profile.is_whole {
        add(grouped(total.instructions), "instructions");
    } else {
        add(grouped(total.executions), "statements");
    }
    let percent_busy = 100.0 * profile.efficiency();
    add(format!("{percent_busy:.0}%"), "of lanes busy");
    if total.sectors() > 0 {
        add(grouped(total.sectors()), "sectors");
    }
    if total.wavefronts() > 0 {
        add(grouped(total.bank_conflicts()), "bank conflicts");
    }
    let (blocks_counted, _) = profile.blocks;
    spans.push(text::dim(format!("in {}", count(blocks_counted, "block"))));
    text::wrap(spans, context.width).into()
}
