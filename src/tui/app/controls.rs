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

/// How much room the tabs take.
#[derive(Clone, Copy)]
struct TabSpacing {
    has_keys: bool,
    after_key: usize,
    between: usize,
}

/// The roomiest first.
#[rustfmt::skip]
const SPACINGS: [TabSpacing; 4] = [
    TabSpacing { has_keys: true, after_key: 1, between: 2 },
    TabSpacing { has_keys: true, after_key: 1, between: 1 },
    TabSpacing { has_keys: true, after_key: 0, between: 1 },
    TabSpacing { has_keys: false, after_key: 0, between: 1 },
];

pub fn draw_tabs(viewer: &Viewer, area: Rect, canvas: &mut Canvas) {
    let mut drawing = Drawing::default();
    for spacing in SPACINGS {
        drawing = tabs(viewer, spacing);
        if drawing.lines[0].width() <= usize::from(area.width) + spacing.between {
            break;
        }
    }
    canvas.draw(area, drawing);
}

fn tabs(viewer: &Viewer, spacing: TabSpacing) -> Drawing {
    let mut drawing = Drawing::default();
    let mut line = Line::default();
    for (index, view) in VIEWS.iter().enumerate() {
        let tab = tab(view, viewer.view() == Some(index), spacing);
        let place = Rect::new(line.width() as u16, 0, text::width(&tab) as u16, 1);
        drawing.add_target(place, Action::ShowView(index));
        line.extend(tab);
    }
    drawing.lines.push(line);
    drawing
}

fn tab(view: &ViewSpec, is_current: bool, spacing: TabSpacing) -> Spans {
    // A key that is the name's own first letter stands in its place.
    let (key, name) = match view.name.strip_prefix(view.key.to_ascii_lowercase()) {
        Some(rest) if spacing.after_key == 0 => (view.key.to_string(), rest),
        _ if spacing.has_keys => (
            format!("{}{}", view.key, " ".repeat(spacing.after_key)),
            view.name,
        ),
        _ => (String::new(), view.name),
    };
    let gap = text::blank(spacing.between);
    if is_current {
        let style = theme::KEY.add_modifier(Modifier::REVERSED);
        vec![Span::styled(key + name, style), gap]
    } else {
        vec![Span::styled(key, theme::RUNNING), text::dim(name), gap]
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
