//! The reconvergence stack, or where threads are independent, the warp's paths.

use ratatui::text::Span;

use super::{Lines, View};
use crate::analysis::stack::{Role, entries};
use crate::tui::{text, theme};

pub fn lines(view: &View, height: usize) -> Lines {
    let (cursor, columns, entries) = (view.cursor, view.columns, entries(view.cursor));
    let mut lines = vec![view.caption(if cursor.launch().lockstep {
        "the reconvergence stack, from its top"
    } else {
        "the warp's paths, in the order of their turns"
    })];
    for (index, &(role, site, mask)) in entries.iter().take(height.saturating_sub(1)).enumerate() {
        let (verb, glyph, style) = match role {
            Role::Running => ("▶ run", '█', theme::RUNNING),
            Role::Pending => ("then run", '░', theme::WAITING),
            Role::Rejoin => ("rejoin at", '╌', theme::REJOIN),
        };
        let cells = columns.cells(|lane| {
            if mask >> lane & 1 == 1 {
                (glyph, style)
            } else {
                (' ', theme::PLAIN)
            }
        });
        let more = if index + 2 == height && entries.len() >= height {
            format!("and {} below", entries.len() + 1 - height)
        } else {
            String::new()
        };
        lines.push(columns.row(
            vec![text::dim(more)],
            vec![Span::styled(
                format!("{verb} line {}", cursor.site(site).line),
                style,
            )],
            cells,
            text::dim(format!("{:>2}", mask.count_ones())),
        ));
    }
    lines
}
