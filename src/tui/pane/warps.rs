//! All of a block's warps against time. A mark's height is the share of lanes that were active.

use ratatui::text::{Line, Span};

use super::{View, page};
use crate::tui::{text, theme};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '▇'];
const LABEL_WIDTH: usize = 10;

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (cursor, block) = (view.cursor, view.cursor.block());
    let room = view.width.saturating_sub(LABEL_WIDTH);
    let pitch = if block.steps.len() * 2 <= room { 2 } else { 1 };
    let now = view.scope.offer().map_or(cursor.steps_through(), |offer| {
        block.steps.len().min(offer.step as usize)
    });
    let shown = now.saturating_sub(room / pitch)..now;
    let pointer = |index: usize| {
        Span::styled(
            format!(
                "{:pitch$}",
                if index == cursor.block_step() && !cursor.at_end() {
                    "▼"
                } else {
                    ""
                }
            ),
            theme::BOLD,
        )
    };
    let warps = page(block.warps.len(), cursor.warp(), height.saturating_sub(1));
    let corner = if warps.len() < block.warps.len() {
        format!("{} of {}", warps.len(), block.warps.len())
    } else {
        "time →".into()
    };
    let mut lines = vec![
        text::fit([text::dim(corner)], LABEL_WIDTH)
            .into_iter()
            .chain(shown.clone().map(pointer))
            .collect(),
    ];
    for warp in warps {
        let (marker, style) = if warp == cursor.warp() {
            ('▶', theme::BOLD)
        } else {
            (' ', theme::DIM)
        };
        let cells =
            block.steps[shown.clone()]
                .iter()
                .map(|step| match step.warp as usize == warp {
                    true if cursor.site(step.site).is_barrier => ('▒', theme::BLOCKED),
                    true => (
                        BARS[(step.mask.count_ones() as usize * BARS.len() - 1)
                            / cursor.launch().warp_size as usize],
                        theme::warp(warp),
                    ),
                    false => ('·', theme::DIM),
                });
        let label = text::fit(
            [Span::styled(format!("{marker} warp {warp}"), style)],
            LABEL_WIDTH,
        );
        lines.push(
            label
                .into_iter()
                .chain(cells.map(|(glyph, style)| Span::styled(format!("{glyph:pitch$}"), style)))
                .collect(),
        );
    }
    lines
}
