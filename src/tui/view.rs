//! The views: each is a set of panes, with a tab and a key. A view is one row of [`VIEWS`].

use strum::VariantArray;

use crate::lesson::Pane::{
    self, Barrier, Block, Buffers, Calls, Data, Estimate, Findings, Grid, Heat, Instructions, Lane,
    Launch, Machine, Memory, Output, Results, Roofline, Scheduler, Shuffle, Source, Stack,
    Timeline, Totals, Traffic, Variables, Warps,
};

pub struct ViewSpec {
    /// On its tab, and for `export --view`.
    pub name: &'static str,
    pub key: char,
    /// Its place among the views that `z` goes through, if it is one of them.
    pub zoom: Option<Zoom>,
    /// From the top down.
    pub panes: &'static [Pane],
}

#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum Zoom {
    Grid,
    Block,
    Warp,
    Thread,
}

/// The view that a kernel opens in.
pub const DEFAULT: usize = 0;

/// In the order of their tabs.
#[rustfmt::skip]
pub const VIEWS: &[ViewSpec] = &[
    ViewSpec { name: "lanes",  key: '1', zoom: Some(Zoom::Warp),   panes: &[Source, Timeline, Lane] },
    ViewSpec { name: "grid",   key: '2', zoom: Some(Zoom::Grid),   panes: &[Launch, Grid, Block] },
    ViewSpec { name: "warps",  key: '3', zoom: Some(Zoom::Block),  panes: &[Source, Warps, Barrier] },
    ViewSpec { name: "code",   key: '4', zoom: None,               panes: &[Instructions, Lane] },
    ViewSpec { name: "paths",  key: '5', zoom: None,               panes: &[Source, Stack, Lane] },
    ViewSpec { name: "memory", key: '6', zoom: None,               panes: &[Source, Memory, Buffers] },
    ViewSpec { name: "values", key: '7', zoom: Some(Zoom::Thread), panes: &[Source, Variables, Shuffle, Lane] },
    ViewSpec { name: "chip",   key: '8', zoom: None,               panes: &[Machine, Scheduler] },
    ViewSpec { name: "cost",   key: '9', zoom: None,               panes: &[Heat, Totals] },
    ViewSpec { name: "report", key: '0', zoom: None,               panes: &[Findings, Results, Output, Calls] },
    ViewSpec { name: "data",   key: 'D', zoom: None,               panes: &[Data, Source] },
    ViewSpec { name: "time",   key: 'T', zoom: None,               panes: &[Estimate, Traffic, Roofline] },
];

/// The first view that has this pane.
pub fn showing(pane: Pane) -> usize {
    let found = VIEWS.iter().position(|view| view.panes.contains(&pane));
    found.unwrap_or(DEFAULT)
}

/// The view that is `by` tabs along from `current`, going round at the ends.
pub fn cycled(current: Option<usize>, by: isize) -> usize {
    let Some(current) = current else {
        return DEFAULT;
    };
    (current + VIEWS.len()).saturating_add_signed(by) % VIEWS.len()
}

/// The view that is `by` levels closer in than `current`. Any view that has no level counts as a warp's.
pub fn zoomed(current: Option<usize>, by: isize) -> usize {
    let levels = Zoom::VARIANTS;
    let level = current
        .and_then(|view| VIEWS[view].zoom)
        .unwrap_or(Zoom::Warp);
    let next = (level as usize).saturating_add_signed(by);
    let next = levels[next.min(levels.len() - 1)];
    let found = VIEWS.iter().position(|view| view.zoom == Some(next));
    found.unwrap_or(DEFAULT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_goes_from_the_grid_to_the_thread_and_stops() {
        let mut view = showing(Grid);
        let mut names = Vec::new();
        for _ in 0..4 {
            view = zoomed(Some(view), 1);
            names.push(VIEWS[view].name);
        }
        assert_eq!(names, ["warps", "lanes", "values", "values"]);
    }
}
