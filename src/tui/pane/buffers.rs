//! Each array as a strip of cells, with those that the warp has just read and written.

use std::cmp::Reverse;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::trace::{Access, AccessKind, Array, Cursor, of_lane};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec {
    needs_simulator: true,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Buffers, size, draw)
};

const LABEL_WIDTH: usize = 12;
const VALUE_WIDTH: usize = 20;
/// How many accesses to look back through for the latest to each array.
const LOOKBACK: usize = 2000;
const READ: Glyph = Glyph::new('▄', theme::RUNNING);
const WRITTEN: Glyph = Glyph::new('█', theme::WAITING);

fn size(context: &PaneContext) -> SizeHint {
    let arrays = context.cursor.launch().arrays.len();
    SizeHint::between(2, 1 + arrays).growing(Growth::TwoThirds)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let cursor = context.cursor;
    if !cursor.has_detail() {
        return context.not_recorded("buffers");
    }
    let latest = latest_accesses(cursor);
    // Where not all fit, those that were touched last are kept, in their usual order.
    let mut shown: Vec<usize> = (0..latest.len()).collect();
    shown.sort_by_key(|&array| Reverse(latest[array].first().map(|access| access.step)));
    shown.truncate(height.saturating_sub(1));
    shown.sort_unstable();

    let mut lines = vec![heading(context)];
    for array in shown {
        lines.push(strip(
            context,
            &cursor.launch().arrays[array],
            &latest[array],
        ));
    }
    lines.into()
}

fn strip_width(context: &PaneContext) -> usize {
    context
        .width
        .saturating_sub(LABEL_WIDTH + VALUE_WIDTH)
        .max(1)
}

/// For each array, the accesses of the warp's latest statement that touched it.
fn latest_accesses(cursor: &Cursor) -> Vec<Vec<&Access>> {
    let mut latest: Vec<Vec<&Access>> = vec![Vec::new(); cursor.launch().arrays.len()];
    for access in cursor.accesses().take(LOOKBACK) {
        let found = &mut latest[access.array as usize];
        if found.first().is_none_or(|first| first.step == access.step) {
            found.push(access);
        }
    }
    latest
}

fn heading(context: &PaneContext) -> Line<'static> {
    let legend = [
        READ.span(),
        text::dim(" read  "),
        WRITTEN.span(),
        text::dim(" written (grey if earlier)"),
    ];
    let mut line = text::fit_line([text::dim("arrays")], LABEL_WIDTH);
    line.extend(text::fit(legend, strip_width(context)));
    line.push_span(text::dim(format!(" lane {}", context.player.lane)));
    line
}

/// The part of an array that a strip shows.
struct StripWindow {
    first_element: u64,
    elements_per_cell: u64,
    cells: u64,
}

impl StripWindow {
    /// Holds every element that `accesses` touch, and starts at element 0 if it can.
    fn around(array: &Array, accesses: &[&Access], most_cells: u64) -> StripWindow {
        let length = array.bytes / array.element_bytes;
        let offsets = accesses.iter().flat_map(|access| &access.offsets);
        let touched = offsets.map(|&offset| element_at(array, offset));
        let lowest = touched.clone().min().unwrap_or(0);
        let highest = touched.max().unwrap_or(0);
        let elements_per_cell = (highest - lowest + 1).div_ceil(most_cells);
        let capacity = most_cells * elements_per_cell;
        let first_element = if highest < capacity {
            0
        } else {
            lowest.min(length.saturating_sub(capacity))
        };
        StripWindow {
            first_element,
            elements_per_cell,
            cells: most_cells.min(length.div_ceil(elements_per_cell)),
        }
    }

    fn cell_of(&self, element: u64) -> usize {
        ((element - self.first_element) / self.elements_per_cell) as usize
    }
}

fn element_at(array: &Array, offset: u32) -> u64 {
    u64::from(offset) / array.element_bytes
}

fn strip(context: &PaneContext, array: &Array, accesses: &[&Access]) -> Line<'static> {
    let window = StripWindow::around(array, accesses, strip_width(context) as u64);
    let mut label = vec![text::styled(&array.name, theme::CODE)];
    if window.first_element > 0 {
        label.push(text::dim(format!("[{}…", window.first_element)));
    }
    let mut cells = cells(array, accesses, &window);
    let is_current = |access: &&Access| access.step as usize == context.cursor.block_step();
    if !accesses.first().is_some_and(is_current) {
        for cell in &mut cells {
            cell.style = theme::DIM;
        }
    }
    let value = accesses
        .iter()
        .find_map(|access| lane_value(array, access, context.player.lane));

    let mut line = text::fit_line(label, LABEL_WIDTH);
    line.extend(text::fit(
        cells.into_iter().map(Glyph::span),
        strip_width(context),
    ));
    line.extend(text::fit(value.map(Span::raw), VALUE_WIDTH));
    line
}

/// A cell that is both read and written shows as written.
fn cells(array: &Array, accesses: &[&Access], window: &StripWindow) -> Vec<Glyph> {
    let mut cells = vec![Glyph::DOT; window.cells as usize];
    for access in accesses {
        for &offset in &access.offsets {
            let Some(cell) = cells.get_mut(window.cell_of(element_at(array, offset))) else {
                continue;
            };
            if access.kind != AccessKind::Load {
                *cell = WRITTEN;
            } else if cell.symbol != WRITTEN.symbol {
                *cell = READ;
            }
        }
    }
    cells
}

/// The element that a lane touched and its value, if the lane took part in the access.
fn lane_value(array: &Array, access: &Access, lane: usize) -> Option<String> {
    let element = element_at(array, of_lane(&access.offsets, access.mask, lane)?);
    let bits = of_lane(&access.values, access.mask, lane)?;
    Some(format!(" [{element}] = {}", access.number.show(bits)))
}
