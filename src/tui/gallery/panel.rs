//! Draws one panel: its title, its picture, and under that its flaws or what its colours mean.

use ratatui::text::Span;

use super::layout::Placement;
use super::{Gallery, Panel, span};
use crate::lang::scalar::{Scalar, Value};
use crate::picture::colour::{self, Rgb};
use crate::picture::{
    Axis, Colouring, Flaw, Glyphs, Mark, Medium, Overrun, Raster, Subject, Time, Viewport, within,
};
use crate::source::grouped;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

const LEGEND_NUMBER_WIDTH: usize = 6;
const LEAST_RAMP_WIDTH: usize = 3;
const MOST_RAMP_WIDTH: usize = 16;
/// A longer name is cut, where the picture is narrower than it.
const MOST_TITLE_WIDTH: usize = 26;

impl Panel<'_> {
    fn role(&self) -> Option<&'static str> {
        match self.subject {
            Subject::Expected => Some("expected"),
            Subject::Cells(Colouring::Difference) => Some("difference"),
            Subject::Cells(_) => None,
        }
    }

    /// Its array's sizes, or its role where another panel has those.
    fn subtitle(&self) -> String {
        if let Some(role) = self.role() {
            return role.into();
        }
        let sizes = self.exhibit.shape.sizes(self.exhibit.state.array().cells);
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        sizes.join("×")
    }

    pub(super) fn least_title_width(&self, viewport: Viewport) -> usize {
        let name = &self.exhibit.state.array().name;
        let slice = match self.exhibit.shape.slices {
            1 => 0,
            slices => format!(" slice {slices}").len(),
        };
        let caveat = caveat(viewport).map_or(0, |words| 1 + words.len());
        (name.len() + 1 + self.subtitle().chars().count() + slice + caveat).min(MOST_TITLE_WIDTH)
    }
}

impl Gallery<'_> {
    pub(super) fn draw_panel(&self, placement: &Placement) -> Vec<Spans> {
        let mut rows = self.picture(placement);
        if let Some(overrun) = placement.panel.overrun() {
            let at = if overrun.cell < 0 { 0 } else { rows.len() };
            rows.insert(at, crossed_edge(placement, overrun));
        }
        rows.insert(0, self.title(placement));
        rows.push(self.foot(placement));
        rows
    }

    fn picture(&self, placement: &Placement) -> Vec<Spans> {
        let Panel {
            exhibit, subject, ..
        } = placement.panel;
        let mut raster = Raster::new(exhibit.state, subject, placement.viewport);
        if placement.panel.role().is_none() {
            for &(cell, mark) in &exhibit.marks {
                raster.mark(cell, mark);
            }
        }
        let mut glyphs = Glyphs::new(&raster, self.medium);
        let grid = exhibit.state.survey.shape().grid;
        match subject {
            // Without colours every cell is its owner's digit, among which a name would be lost.
            _ if self.medium != Medium::Colour => {}
            Subject::Cells(Colouring::Block) => {
                glyphs.add_owners(|block| grid.name(block).replace(['(', ')', ' '], ""));
            }
            Subject::Cells(Colouring::Warp) => glyphs.add_owners(|warp| warp.to_string()),
            _ => {}
        }
        if let Some(pick) = self.pick.filter(|_| self.holds_pick(exhibit)) {
            glyphs.add_pointer(pick.cell);
        }
        let rows = glyphs.rows.into_iter();
        rows.map(|row| row.into_iter().map(span).collect())
            .collect()
    }

    fn title(&self, placement: &Placement) -> Spans {
        let panel = placement.panel;
        let array = panel.exhibit.state.array();
        let style = if self.holds_pick(panel.exhibit) {
            theme::KEY
        } else {
            theme::BOLD
        };
        let mut spans = vec![text::styled(&array.name, style)];
        let viewport = placement.viewport;
        let mut details = vec![panel.subtitle()];
        if !viewport.is_whole() && !viewport.shape.is_flat {
            let range = |axis: Axis| format!("[{}..{}]", axis.first, axis.first + axis.cells - 1);
            let window = range(viewport.rows) + &range(viewport.columns);
            details = panel
                .role()
                .into_iter()
                .map(String::from)
                .chain([window])
                .collect();
        }
        if viewport.shape.slices > 1 {
            details.push(format!("slice {}", viewport.slice));
        }
        if viewport.shape.channels > 1 && !panel.exhibit.state.outcome().is_image {
            details.push(format!("member {}", viewport.channel));
        }
        details.extend(caveat(viewport).map(String::from));
        if array.is_shared() {
            details.push("shared".into());
            let state = panel.exhibit.state;
            let grid = state.survey.shape().grid;
            details.extend(
                state
                    .block()
                    .map(|block| format!("by block {}", grid.name(block))),
            );
        }
        for (order, detail) in details.iter().enumerate() {
            let detail = text::dim(format!(" {detail}"));
            if order > 0 && text::width(&spans) + detail.width() > placement.width {
                break;
            }
            spans.push(detail);
        }
        text::fit(spans, placement.width)
    }

    /// As many of its flaws as fit, and then its legend if that does.
    fn foot(&self, placement: &Placement) -> Spans {
        let mut spans = Vec::new();
        for flaw in self.flaws(placement.panel) {
            if spans.is_empty() || text::width(&spans) + text::width(&flaw) <= placement.width {
                spans.extend(flaw);
                spans.push(text::blank(2));
            }
        }
        let room = placement.width.saturating_sub(text::width(&spans));
        let legend = self.legend(placement.panel, room);
        if legend.is_empty() || text::width(&legend) > room {
            spans.pop();
        } else {
            spans.extend(legend);
        }
        text::fit(spans, placement.width)
    }

    fn flaws(&self, panel: Panel) -> Vec<Spans> {
        let state = panel.exhibit.state;
        let mut flaws = Vec::new();
        if panel.subject == Subject::Expected {
            return flaws;
        }
        if panel.overrun().is_some() {
            flaws.push(vec![Span::styled("out of bounds", theme::ERROR)]);
        }
        let is_difference = panel.subject == Subject::Cells(Colouring::Difference);
        for flaw in Flaw::ALL {
            let count = state.outcome().count(flaw);
            let (mark, words, style) = match flaw {
                Flaw::Raced => (Mark::Raced, "raced on", theme::ERROR),
                Flaw::Wrong => (Mark::Wrong, "wrong", theme::ERROR),
                Flaw::Unwritten => (Mark::Unwritten, "unwritten", theme::WAITING),
            };
            let is_told_beside =
                flaw == Flaw::Wrong && !is_difference && self.colouring == Colouring::Difference;
            let is_known = state.time == Time::End || flaw == Flaw::Raced;
            if count == 0 || !is_known || is_told_beside {
                continue;
            }
            let mut spans = vec![Span::styled(
                format!("{} {words}", grouped(count as u64)),
                style,
            )];
            if flaw == Flaw::Raced || is_difference {
                spans.splice(0..0, [span(self.medium.key(mark)), text::blank(1)]);
            }
            flaws.push(spans);
        }
        flaws
    }

    fn legend(&self, panel: Panel, room: usize) -> Spans {
        let outcome = panel.exhibit.state.outcome();
        let verb = if outcome.touches.is_written() {
            "written"
        } else {
            "read"
        };
        match panel.subject {
            Subject::Cells(colouring @ (Colouring::Block | Colouring::Warp)) => {
                vec![text::dim(format!("{verb} by {colouring}"))]
            }
            Subject::Cells(Colouring::Touches) => ramp(
                self.medium,
                [1.0, outcome.most_touches.max(1).into()],
                colour::touches,
                room,
            ),
            Subject::Cells(Colouring::Difference) if outcome.count(Flaw::Wrong) == 0 => {
                vec![Span::styled("all right", theme::REJOIN)]
            }
            Subject::Cells(Colouring::Difference) => Vec::new(),
            _ => {
                let scale = if outcome.is_image {
                    colour::brightness
                } else {
                    colour::value
                };
                ramp(
                    self.medium,
                    [outcome.range.low, outcome.range.high],
                    scale,
                    room,
                )
            }
        }
    }
}

/// Why a picture has fewer cells than its title counts. A window on rows and columns has their ranges instead.
fn caveat(viewport: Viewport) -> Option<&'static str> {
    if !viewport.is_whole() {
        return viewport.shape.is_flat.then_some("in part");
    }
    let is_binned = |axis: Axis| axis.bins < axis.cells;
    (is_binned(viewport.rows) || is_binned(viewport.columns)).then_some("shrunk")
}

/// A strip of a scale's colours, between the numbers at its ends.
fn ramp(medium: Medium, ends: [f64; 2], scale: fn(f64) -> Rgb, room: usize) -> Spans {
    let number = |end: f64| {
        let three_digits = format!("{end:.2e}").parse().unwrap_or(end);
        let end = if end.fract() == 0.0 {
            end
        } else {
            three_digits
        };
        within(Value::float(Scalar::F64, end), LEGEND_NUMBER_WIDTH)
    };
    let [low, high] = ends.map(|end| number(end).unwrap_or_default());
    if ends[0] == ends[1] {
        return vec![text::dim(format!("all {low}"))];
    }
    let width = room.saturating_sub(low.len() + high.len() + 2);
    let width = width.clamp(LEAST_RAMP_WIDTH, MOST_RAMP_WIDTH);
    let mut spans = vec![text::dim(low + " ")];
    for column in 0..width {
        let share = column as f64 / (width - 1) as f64;
        spans.push(span(medium.shade(share, scale(share))));
    }
    spans.push(text::dim(format!(" {high}")));
    spans
}

/// The edge that an access went over, with a cross in the column that it would have had.
fn crossed_edge(placement: &Placement, overrun: Overrun) -> Spans {
    let viewport = placement.viewport;
    let shape = viewport.shape;
    let column = overrun
        .cell
        .div_euclid(shape.channels as i64)
        .rem_euclid(shape.columns as i64);
    let bin = viewport.columns.bin_of(column as usize);
    let cross = bin.map(|bin| bin * viewport.scale.bin_pixels());
    let symbol = |x| if cross == Some(x) { '✗' } else { '╌' };
    let edge: String = (0..viewport.width()).map(symbol).collect();
    vec![Span::styled(edge, theme::ERROR.patch(theme::BOLD))]
}
