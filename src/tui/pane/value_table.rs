//! A table with a column for each lane, for the panes that show values.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

const LABEL_WIDTH: usize = 10;
/// Room for the mark that says that more lanes follow.
const ELLIPSIS_WIDTH: usize = 2;
const LEAST_VALUE_WIDTH: usize = 2;
const MOST_VALUE_WIDTH: usize = 10;

pub struct ValueRow {
    label: String,
    /// One for each lane that has a thread.
    cells: Spans,
}

impl ValueRow {
    /// A lane for which `cell_of` gives nothing shows a dot.
    pub fn new(
        context: &PaneContext,
        label: &str,
        cell_of: impl Fn(usize) -> Option<Span<'static>>,
    ) -> ValueRow {
        let cell = |lane: usize| cell_of(lane).unwrap_or_else(|| text::dim("·"));
        ValueRow {
            label: label.to_string(),
            cells: (0..context.lane_count()).map(cell).collect(),
        }
    }
}

/// The table is cut into bands of as many lanes as fit across. Where not all bands fit, the chosen lane's is shown.
pub fn lines(context: &PaneContext, title: &str, rows: &[ValueRow], height: usize) -> Lines {
    let lanes = context.lane_count();
    let cells = rows.iter().flat_map(|row| &row.cells);
    let widest = cells.map(Span::width).max().unwrap_or(0);
    let pitch = 1 + widest.clamp(LEAST_VALUE_WIDTH, MOST_VALUE_WIDTH);
    let room = context.width.saturating_sub(LABEL_WIDTH + ELLIPSIS_WIDTH);
    let most_across = (room / pitch).max(1);
    // The bands are evened out, so that the last is not a stub.
    let across = lanes.div_ceil(lanes.div_ceil(most_across));
    let band_count = lanes.div_ceil(across);
    let bands_that_fit = (height / (1 + rows.len())).max(1);
    let bands = text::viewport(band_count, context.player.lane / across, bands_that_fit);

    let number = |lane: usize| {
        let is_chosen = context.highlighted_lane() == Some(lane);
        Span::styled(lane.to_string(), theme::key_or_dim(is_chosen))
    };
    let mut lines = Vec::new();
    for band in bands.clone() {
        let in_band = band * across..lanes.min((band + 1) * across);
        let numbers: Spans = in_band.clone().map(number).collect();
        let mut heading = line(text::dim(title), &numbers, pitch);
        if band + 1 == bands.end && bands.end < band_count {
            heading.push_span(text::dim(" …"));
        }
        lines.push(heading);
        for row in rows {
            let label = text::styled(&row.label, theme::CODE);
            lines.push(line(label, &row.cells[in_band.clone()], pitch));
        }
    }
    lines
}

fn line(label: Span<'static>, cells: &[Span], pitch: usize) -> Line<'static> {
    let value_width = pitch - 1;
    let mut line = text::fit_line([label], LABEL_WIDTH);
    for cell in cells {
        let aligned = format!(" {:>value_width$}", cell.content);
        line.extend(text::fit([Span::styled(aligned, cell.style)], pitch));
    }
    line
}
