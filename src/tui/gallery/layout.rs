//! Places the panels: all as large as they can be together, on shelves from the left.

use super::{Gallery, Panel};
use crate::picture::{Overrun, Room, Scale, Viewport};

const GAP: usize = 3;
/// A panel's title and its legend.
const LABEL_ROWS: usize = 2;
const LEAST_PANEL_WIDTH: usize = 14;
/// Pictures that would be shrunk to fewer pixels than this are too many, if there are more than a few.
const FAIR_SIDE: usize = 20;
const FEW_PANELS: usize = 3;
const MOST_PANELS: usize = 12;

pub(super) struct Placement<'a> {
    pub panel: Panel<'a>,
    pub viewport: Viewport,
    pub x: usize,
    pub y: usize,
    /// With its labels, which may be wider than its picture.
    pub width: usize,
}

impl Placement<'_> {
    /// The first row of its picture.
    pub fn top(&self) -> usize {
        let is_before_start = self.panel.overrun().is_some_and(|overrun| overrun.cell < 0);
        self.y + 1 + usize::from(is_before_start)
    }

    pub fn bottom(&self) -> usize {
        self.y + self.panel.label_rows() + self.viewport.height()
    }
}

impl Panel<'_> {
    pub(super) fn overrun(&self) -> Option<Overrun> {
        let state = self.exhibit.state;
        state
            .survey
            .overrun
            .filter(|overrun| overrun.array == state.index)
    }

    /// An access that left the array has a row of its own.
    fn label_rows(&self) -> usize {
        LABEL_ROWS + usize::from(self.overrun().is_some())
    }

    fn room(&self, width: usize, height: usize) -> Room {
        let height = 2 * height.saturating_sub(self.label_rows()).max(1);
        Room { width, height }
    }
}

impl Gallery<'_> {
    pub(super) fn arrange(&self, width: usize, height: usize) -> Vec<Placement<'_>> {
        match self.zoom {
            Some(zoom) => self.zoomed(zoom, width, height),
            None => self.fit(width, height),
        }
    }

    /// With every array whole.
    pub(super) fn fit(&self, width: usize, height: usize) -> Vec<Placement<'_>> {
        let mut panels = self.panels();
        keep_best(&mut panels, MOST_PANELS);
        while panels.len() > 1 {
            let mut sides = (2..=2 * height.saturating_sub(LABEL_ROWS)).rev();
            let largest = sides.find_map(|side| self.shelve(&panels, side, width, height));
            let least_side = if panels.len() > FEW_PANELS {
                FAIR_SIDE
            } else {
                FAIR_SIDE / 3
            };
            let is_legible = |each: &Placement| {
                let viewport = each.viewport;
                let side = viewport.rows.bins.max(viewport.columns.bins);
                let is_tile = each.panel.exhibit.state.array().is_shared();
                viewport.scale >= Scale::ACTUAL || side >= least_side || is_tile
            };
            if let Some(placements) = largest.filter(|all| all.iter().all(is_legible)) {
                return placements;
            }
            let fewer = panels.len() - 1;
            keep_best(&mut panels, fewer);
        }
        let alone = |&panel: &_| self.place(panel, None, Panel::room(&panel, width, height));
        panels.iter().map(alone).collect()
    }

    /// With no picture higher than `side` pixels. `None` if they do not fit.
    fn shelve<'a>(
        &self,
        panels: &[Panel<'a>],
        side: usize,
        width: usize,
        height: usize,
    ) -> Option<Vec<Placement<'a>>> {
        let mut placements: Vec<Placement> = Vec::new();
        for &panel in panels {
            // A tile is a part of a buffer, and should look it, unless that alone would shrink it.
            let is_tile = panel.exhibit.state.array().is_shared() && panels.len() > 1;
            let rows = panel.exhibit.shape.rows;
            let side = if !is_tile {
                side
            } else if rows <= side {
                rows.max(side * 3 / 4)
            } else {
                side * 3 / 4
            };
            let mut next = self.place(
                panel,
                None,
                Room {
                    width,
                    height: side,
                },
            );
            if let Some(last) = placements.last() {
                next.x = last.x + last.width + GAP;
                next.y = last.y;
            }
            if next.x + next.width > width {
                next.x = 0;
                next.y = placements.iter().map(Placement::bottom).max().unwrap_or(0);
            }
            if next.bottom() > height {
                return None;
            }
            placements.push(next);
        }
        Some(placements)
    }

    /// In equal columns, each a window on its array at the same scale.
    fn zoomed(&self, zoom: Scale, width: usize, height: usize) -> Vec<Placement<'_>> {
        let mut panels = self.panels();
        keep_best(
            &mut panels,
            ((width + GAP) / (FAIR_SIDE + GAP)).clamp(1, FEW_PANELS),
        );
        let column = (width + GAP) / panels.len().max(1) - GAP;
        let mut placements = Vec::new();
        let mut x = 0;
        for panel in panels {
            let placement = self.place(panel, Some(zoom), panel.room(column, height));
            let next_x = x + placement.width + GAP;
            placements.push(Placement { x, ..placement });
            x = next_x;
        }
        placements
    }

    /// At the origin. A zoom never makes it smaller than fits.
    fn place<'a>(&self, panel: Panel<'a>, zoom: Option<Scale>, room: Room) -> Placement<'a> {
        let shape = panel.exhibit.shape;
        let fitting = Scale::fitting(shape, room);
        let scale = zoom.filter(|&zoom| zoom > fitting).unwrap_or(fitting);
        let viewport = Viewport::around(self.centre(panel.exhibit), shape, scale, room);
        let label_width = panel.least_title_width(viewport).max(LEAST_PANEL_WIDTH);
        Placement {
            panel,
            viewport,
            x: 0,
            y: 0,
            width: viewport.width().max(label_width).min(room.width),
        }
    }
}

/// Leaves out the last of the worst ranked, until only `count` are left.
fn keep_best(panels: &mut Vec<Panel>, count: usize) {
    while panels.len() > count {
        let worst = (0..panels.len()).max_by_key(|&index| panels[index].rank);
        panels.remove(worst.unwrap_or(0));
    }
}
