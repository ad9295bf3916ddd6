//! The panes. Each turns a run into lines of a given width and height, and knows nothing of the terminal.
//!
//! A pane is a file that defines a [`PaneSpec`], and a line in [`PANES`].

mod context;
mod layout;
mod spec;
mod value_table;

mod barrier;
mod block;
mod buffers;
mod calls;
mod data;
mod estimate;
mod findings;
mod formed;
mod grid;
mod heat;
mod instructions;
mod lane;
mod launch;
mod machine;
mod memory;
mod output;
mod program;
mod ptx;
mod resources;
mod results;
mod roofline;
mod scheduler;
mod shuffle;
mod source;
mod stack;
mod tile;
mod timeline;
mod timing;
mod totals;
mod traffic;
mod variables;
mod warps;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::binding::KeyBinding;
use super::canvas::Canvas;
use crate::lesson::Pane;
use context::Neighbours;
pub use context::PaneContext;
pub use findings::describe as describe_finding;
use spec::PaneSpec;

const PANES: &[&PaneSpec] = &[
    &barrier::PANE,
    &block::PANE,
    &buffers::PANE,
    &data::PANE,
    &estimate::PANE,
    &findings::PANE,
    &formed::PANE,
    &grid::PANE,
    &heat::PANE,
    &instructions::PANE,
    &lane::PANE,
    &launch::PANE,
    &machine::PANE,
    &memory::PANE,
    &output::PANE,
    &calls::PANE,
    &program::host::PANE,
    &program::memories::PANE,
    &program::printed::PANE,
    &program::streams::PANE,
    &ptx::PANE,
    &resources::PANE,
    &results::PANE,
    &roofline::PANE,
    &scheduler::PANE,
    &shuffle::PANE,
    &source::PANE,
    &stack::PANE,
    &tile::PANE,
    &timeline::PANE,
    &timing::PANE,
    &totals::PANE,
    &traffic::PANE,
    &variables::PANE,
    &warps::PANE,
];

pub fn specs(panes: &[Pane]) -> impl Iterator<Item = &'static PaneSpec> {
    let spec_of = |name: &Pane| PANES.iter().copied().find(|spec| spec.name == *name);
    panes.iter().filter_map(spec_of)
}

/// The keys that panes bring with them.
pub fn bindings() -> impl Iterator<Item = &'static KeyBinding> {
    PANES.iter().flat_map(|spec| spec.bindings)
}

/// What each of `panes` needs to know about the others.
pub fn neighbours(panes: &[Pane]) -> Neighbours {
    Neighbours {
        describe_lane: panes.contains(&Pane::Lane),
        has_source: panes.contains(&Pane::Source),
        has_main_picture: specs(panes).any(|spec| spec.is_main_picture),
    }
}

/// The rows in which `panes` would have all that they need, with a gap after each.
pub fn comfortable_rows(context: &PaneContext, panes: &[Pane]) -> usize {
    let hints = specs(panes).map(|spec| (spec.size)(context));
    hints
        .filter(|hint| hint.most > 0)
        .map(|hint| hint.comfortable() + 1)
        .sum()
}

/// Draws `panes` one below the other.
pub fn draw_column(context: &PaneContext, panes: &[Pane], area: Rect, canvas: &mut Canvas) {
    layout::draw_column(context, specs(panes), area, canvas);
}

/// Draws panes of text whole, from row `first` on, and gives the row that it came to start at. If they all fit in
/// `area` it draws nothing, and gives `None`.
pub fn draw_scrolling(
    context: &PaneContext,
    panes: &[Pane],
    first: usize,
    area: Rect,
    canvas: &mut Canvas,
) -> Option<usize> {
    let height = usize::from(area.height);
    // What lies below the screen need not be drawn.
    let needed = first.saturating_add(height + 2);
    let mut lines = Vec::new();
    for spec in specs(panes).filter(|spec| (spec.size)(context).most > 0) {
        lines.extend((spec.draw)(context, needed).lines);
        lines.push(Line::default());
    }
    lines.pop();
    if lines.len() <= height {
        return None;
    }
    // The last row is kept for saying that there is more.
    let rows = height.saturating_sub(1);
    let last_start = lines.len() - rows;
    let first = first.min(last_start);
    let mut shown: Vec<Line> = lines.into_iter().skip(first).take(rows).collect();
    if first < last_start {
        shown.push(context.caption("↓ more"));
    }
    canvas.draw(area, shown);
    Some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pane_that_a_lesson_can_name_is_registered_once() {
        // The error for a name that is no pane's lists all those that are.
        let error = serde_json::from_str::<Pane>("\"?\"")
            .unwrap_err()
            .to_string();
        let names: Vec<&str> = error.split('`').skip(3).step_by(2).collect();
        assert_eq!(names.len(), PANES.len(), "{error}");
        for name in names {
            let pane = serde_json::from_value(name.into()).unwrap();
            assert_eq!(specs(&[pane]).count(), 1, "`{name}` is not in PANES");
        }
    }
}
