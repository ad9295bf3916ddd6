//! Several arrays as pictures side by side, each a *panel* with its name above it and its legend below.

mod layout;
mod panel;
mod preview;

use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::action::Action;
use super::canvas::Drawing;
use super::player::{DrawnScales, PictureAction};
use super::text;
use crate::picture::{
    ArrayState, CellId, Colouring, Glyph, Mark, Medium, Position, Scale, Shape, Subject,
};
use layout::Placement;
pub use preview::LaunchPreview;

/// One array, and all that says how to draw it.
pub struct Exhibit<'a> {
    pub state: ArrayState<'a>,
    pub shape: Shape,
    /// The cells that stand out just now.
    pub marks: Vec<(usize, Mark)>,
}

pub struct Gallery<'a> {
    /// From the left.
    pub exhibits: Vec<Exhibit<'a>>,
    pub colouring: Colouring,
    pub medium: Medium,
    pub pick: Option<CellId>,
    /// `None` to fit each array into its room.
    pub zoom: Option<Scale>,
}

/// An array may have several panels: what it holds, what it should, and the difference.
#[derive(Clone, Copy)]
struct Panel<'a> {
    exhibit: &'a Exhibit<'a>,
    subject: Subject,
    /// Where not all fit, those with the highest are left out.
    rank: usize,
}

impl Gallery<'_> {
    /// The rows that it would take of `height`.
    pub fn height(&self, width: usize, height: usize) -> usize {
        let placements = self.arrange(width, height);
        placements.iter().map(Placement::bottom).max().unwrap_or(0)
    }

    pub fn scales(&self, width: usize, height: usize) -> Option<DrawnScales> {
        let of_pick = |placements: Vec<Placement>| {
            let picked = placements
                .iter()
                .find(|each| self.holds_pick(each.panel.exhibit))?;
            Some(picked.viewport.scale)
        };
        Some(DrawnScales {
            shown: of_pick(self.arrange(width, height))?,
            whole: of_pick(self.fit(width, height))?,
        })
    }

    pub fn draw(&self, width: usize, height: usize) -> Drawing {
        let mut drawing = Drawing::default();
        for placement in self.arrange(width, height) {
            let rows = drawing.lines.len().max(placement.bottom());
            drawing.lines.resize(rows, Line::default());
            let spans = self.draw_panel(&placement);
            for (line, spans) in drawing.lines[placement.y..].iter_mut().zip(spans) {
                line.push_span(text::blank(placement.x.saturating_sub(line.width())));
                line.extend(spans);
            }
            add_targets(&placement, &mut drawing);
        }
        drawing
    }

    fn holds_pick(&self, exhibit: &Exhibit) -> bool {
        self.pick
            .is_some_and(|pick| pick.array == exhibit.state.index)
    }

    fn panels(&self) -> Vec<Panel<'_>> {
        let mut panels = Vec::new();
        for exhibit in &self.exhibits {
            let state = exhibit.state;
            let mut add = |subject, rank| {
                panels.push(Panel {
                    exhibit,
                    subject,
                    rank,
                })
            };
            let rank = if self.holds_pick(exhibit) {
                0
            } else if state.survey.is_output(state.index) {
                1
            } else if state.array().is_shared() {
                5
            } else {
                2
            };
            if self.colouring != Colouring::Difference {
                add(Subject::Cells(self.colouring), rank);
            } else if state.survey.expected(state.index).is_some() {
                add(Subject::Cells(Colouring::Value), 3);
                add(Subject::Expected, 4);
                add(Subject::Cells(Colouring::Difference), rank);
            } else {
                add(Subject::Cells(Colouring::Value), rank);
            }
        }
        panels
    }

    /// What a panel keeps in sight: the picked cell, its own marks, or the place that the picked cell has in its array.
    fn centre(&self, exhibit: &Exhibit) -> Position {
        let picked = self.exhibits.iter().find(|each| self.holds_pick(each));
        let pick = picked
            .zip(self.pick)
            .map(|(each, pick)| each.shape.position(pick.cell));
        let middle_mark = exhibit.marks.get(exhibit.marks.len() / 2);
        match middle_mark {
            Some(&(cell, _)) if !self.holds_pick(exhibit) => exhibit.shape.position(cell),
            _ => exhibit.shape.clamp(pick.unwrap_or_default()),
        }
    }
}

/// A click on a cell picks it.
fn add_targets(placement: &Placement, drawing: &mut Drawing) {
    let viewport = placement.viewport;
    let state = placement.panel.exhibit.state;
    for y in 0..viewport.height() {
        for x in 0..viewport.width() {
            let cell = viewport.cell_under(x, y);
            if cell < state.array().cells {
                let array = state.index;
                let area = Rect::new((placement.x + x) as u16, (placement.top() + y) as u16, 1, 1);
                drawing.add_target(
                    area,
                    Action::Picture(PictureAction::Pick(CellId { array, cell })),
                );
            }
        }
    }
}

pub fn span(glyph: Glyph) -> Span<'static> {
    let colour = |[red, green, blue]: [u8; 3]| Color::Rgb(red, green, blue);
    let style = Style {
        fg: glyph.ink.map(colour),
        bg: glyph.paper.map(colour),
        ..Style::new()
    };
    Span::styled(glyph.symbol.to_string(), style)
}
