//! What a lesson's program printed on a real GPU or, with no recording from one, on the simulator.

use crate::lesson::Pane;
use crate::tui::canvas::Drawing;
use crate::tui::pane::context::PaneContext;
use crate::tui::pane::spec::{PaneSpec, SizeHint};
use crate::tui::pane::timing::provenance;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec::new(Pane::Printed, size, draw);

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let player = context.player;
    let Some(timed) = player.timings.get(player.chosen_timing.unwrap_or(0)) else {
        return context.not_recorded("its output");
    };
    let source = if timed.is_estimated() {
        "on the simulator".into()
    } else {
        provenance(timed)
    };
    let heading = [text::dim("output, "), text::styled(source, theme::WAITING)];
    let mut lines = vec![text::fit_line(heading, context.width)];
    for line in timed.printed.iter().flat_map(|printed| printed.lines()) {
        lines.push(text::fit_line(
            [text::blank(2), text::styled(line, theme::BOLD)],
            context.width,
        ));
    }
    lines.into()
}
