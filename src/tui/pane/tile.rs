//! A corner of the shared array that the warp last touched, with the bank of each cell.

use std::collections::BTreeSet;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::picture::{Glyph, Medium, colour};
use crate::trace::{Access, Array, BANK_BYTES, BANKS};
use crate::tui::canvas::Drawing;
use crate::tui::{gallery, text, theme};

pub const PANE: PaneSpec = PaneSpec {
    needs_simulator: true,
    needs_survey: true,
    is_main_picture: true,
    ..PaneSpec::new(Pane::Tile, size, draw)
};

const LABEL_WIDTH: usize = 7;
/// The caption, and the numbers of the columns.
const OTHER_ROWS: usize = 2;
/// Where a row is too long, this many of its last columns are still shown, since any spare word is among them.
const LAST_COLUMNS: usize = 3;

fn size(_context: &PaneContext) -> SizeHint {
    SizeHint::between(OTHER_ROWS + 3, OTHER_ROWS + BANKS as usize)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let arrays = &context.cursor.launch().arrays;
    let is_shared = |access: &&Access| arrays[access.array as usize].shared_offset.is_some();
    let Some(access) = context.cursor.accesses().find(is_shared) else {
        return context.placeholder("the tile: this warp has not touched shared memory yet");
    };
    let Some(survey) = context.player.picture.survey() else {
        return context.no_survey("the tile");
    };
    let array = &arrays[access.array as usize];
    let shape = survey.arrays()[access.array as usize].shape;
    let touched = access
        .offsets
        .iter()
        .map(|&offset| u64::from(offset) / array.element_bytes);
    let tile = Tile {
        array,
        row_length: shape.columns,
        touched: touched.collect(),
        pitch: 2 + context.magnification().min(2),
        medium: context.medium,
    };
    let columns = tile.columns(context.width.saturating_sub(LABEL_WIDTH) / tile.pitch);
    let line = context.line_of(context.cursor.block().steps[access.step as usize].site);
    let caption = [
        text::styled(
            format!("{}[{}][{}]", array.name, shape.rows, shape.columns),
            theme::CODE,
        ),
        text::dim(": each cell's bank · "),
        gallery::span(context.medium.key(crate::picture::Mark::Read)),
        text::dim(format!(" is touched on line {line}")),
    ];
    let mut lines = vec![text::fit_line(caption, context.width), tile.ruler(&columns)];
    let rows = 0..shape.rows.min(height.saturating_sub(OTHER_ROWS));
    lines.extend(rows.map(|row| tile.row(row, &columns)));
    lines.into()
}

struct Tile<'a> {
    array: &'a Array,
    row_length: usize,
    /// Indices of elements.
    touched: BTreeSet<u64>,
    /// Screen columns for each cell.
    pitch: usize,
    medium: Medium,
}

impl Tile<'_> {
    /// `None` stands for those that are left out.
    fn columns(&self, room: usize) -> Vec<Option<usize>> {
        if self.row_length <= room {
            return (0..self.row_length).map(Some).collect();
        }
        let first = (0..room.saturating_sub(LAST_COLUMNS + 1)).map(Some);
        let last = (self.row_length.saturating_sub(LAST_COLUMNS)..self.row_length).map(Some);
        first.chain([None]).chain(last).collect()
    }

    fn ruler(&self, columns: &[Option<usize>]) -> Line<'static> {
        let mut ruler = format!("{:LABEL_WIDTH$}", "column");
        for column in columns {
            let number = column.map_or("…".into(), |column| column.to_string());
            ruler += &format!("{number:>width$}", width = self.pitch);
        }
        text::dim(ruler).into()
    }

    fn row(&self, row: usize, columns: &[Option<usize>]) -> Line<'static> {
        let mut line = text::fit_line([text::dim(format!("row {row}"))], LABEL_WIDTH);
        for column in columns {
            line.push_span(match column {
                Some(column) => self.cell((row * self.row_length + column) as u64),
                None => text::blank(self.pitch),
            });
        }
        line
    }

    /// Each bank has its own shade, so that its slant across the tile shows.
    fn cell(&self, element: u64) -> Span<'static> {
        let address = self.array.shared_offset.unwrap_or(0) + element * self.array.element_bytes;
        let bank = address / BANK_BYTES % BANKS;
        let is_touched = self.touched.contains(&element);
        let width = self.pitch;
        if self.medium != Medium::Colour {
            let number = if is_touched {
                format!("R{bank}")
            } else {
                bank.to_string()
            };
            return Span::styled(format!("{number:>width$}"), theme::key_or_dim(is_touched));
        }
        let shade = colour::value(bank as f64 / (BANKS - 1) as f64);
        let paper = if is_touched { colour::READ } else { shade };
        gallery::span(Glyph::on(' ', paper)).content(format!("{bank:>width$}"))
    }
}
