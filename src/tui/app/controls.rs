//! The two controls round a run that the learner is exploring: the views' tabs above it, and the scrubber below.

use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};

use crate::source::grouped;
use crate::tui::action::Action;
use crate::tui::canvas::{Canvas, Drawing};
use crate::tui::text::{self, Spans};
use crate::tui::theme;
use crate::tui::view::{VIEWS, ViewSpec};
use crate::tui::viewer::Viewer;

/// The widths from which the tabs have room for their keys, for a space after each key, and for wider gaps.
const KEYS_WIDTH: u16 = 76;
const SPACED_KEYS_WIDTH: u16 = 78;
const WIDE_GAPS_WIDTH: u16 = 96;

pub fn draw_tabs(viewer: &Viewer, area: Rect, canvas: &mut Canvas) {
    let mut drawing = Drawing::default();
    let mut line = Line::default();
    for (index, view) in VIEWS.iter().enumerate() {
        let tab = tab(view, viewer.view() == Some(index), area.width);
        let place = Rect::new(line.width() as u16, 0, text::width(&tab) as u16, 1);
        drawing.add_target(place, Action::ShowView(index));
        line.extend(tab);
    }
    drawing.lines.push(line);
    canvas.draw(area, drawing);
}

fn tab(view: &ViewSpec, is_current: bool, row_width: u16) -> Spans {
    let key = match row_width {
        SPACED_KEYS_WIDTH.. => format!("{} ", view.key),
        KEYS_WIDTH.. => view.key.to_string(),
        _ => String::new(),
    };
    let gap = text::blank(if row_width >= WIDE_GAPS_WIDTH { 2 } else { 1 });
    if is_current {
        let style = theme::KEY.add_modifier(Modifier::REVERSED);
        vec![Span::styled(key + view.name, style), gap]
    } else {
        vec![Span::styled(key, theme::RUNNING), text::dim(view.name), gap]
    }
}

pub fn draw_scrubber(viewer: &Viewer, area: Rect, canvas: &mut Canvas) {
    let steps = viewer.step_count();
    let step = viewer.current_step();
    let total = grouped(steps as u64);
    let current = grouped((step + 1).min(steps) as u64);
    let tally = format!(" {current:>digits$}/{total}", digits = total.len());
    // The knob takes one more column than the track.
    let track = usize::from(area.width)
        .saturating_sub(tally.len() + 1)
        .max(1);
    let done = (step * track / steps.max(1)).min(track);
    let mut drawing = Drawing::from(vec![Line::from(vec![
        Span::styled("━".repeat(done), theme::RUNNING),
        Span::styled("●", theme::KEY),
        text::dim("─".repeat(track - done)),
        text::dim(tally),
    ])]);
    for x in 0..=track {
        let nearest_step = (x * steps + track / 2) / track;
        drawing.add_target(Rect::new(x as u16, 0, 1, 1), Action::Seek(nearest_step));
    }
    canvas.draw(area, drawing);
}
