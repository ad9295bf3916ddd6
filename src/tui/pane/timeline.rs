//! The warp's active mask against time, the newest step lowest.

use ratatui::text::{Line, Span};

use super::View;
use crate::source::count;
use crate::trace::Ending;
use crate::tui::{text, theme};

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (cursor, columns) = (view.cursor, view.columns);
    let first = (cursor.position() + 1).saturating_sub(height);
    let row = |position: usize| {
        let caption = if position == first { vec![text::dim("active mask, over time")] } else { Vec::new() };
        let (marker, style) = if position == cursor.position() { ("▶ ", theme::KEY) } else { ("", theme::DIM) };
        let Some(step) = cursor.step_at(position) else {
            let ending = match cursor.block().ending {
                Ending::Finished => format!("the warp ends, after {}", count(cursor.len() as u64, "step")),
                Ending::Stopped => "the run stopped here".into(),
                Ending::Cut => "not recorded past here".into(),
            };
            return columns.row(caption, vec![Span::styled("▶ end", style)], vec![text::dim(ending)], Span::default());
        };
        let label = Span::styled(format!("{marker}line {}", cursor.site(step.site).line), style);
        let tally = format!("{:>2}/{}", step.mask.count_ones(), cursor.launch().warp_size);
        let tally = Span::styled(tally, if step.mask == cursor.present() { theme::DIM } else { theme::WAITING });
        columns.row(caption, vec![label], columns.mask(step.mask, cursor.present(), view.chosen()), tally)
    };
    (first..=cursor.position()).map(row).collect()
}
