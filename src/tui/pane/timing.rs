//! The times that a real GPU took, as a bar for each value of a lesson's knob.

use std::ops::Range;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::{Pane, Timed};
use crate::source::printable;
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Timing, size, draw)
};

/// The room for everything in a row but its name and its bar.
const FIGURES_WIDTH: usize = 26;
const MOST_BAR_WIDTH: usize = 80;
/// A ratio of two times that is this near 1 may be only noise.
const SAME_RATIO: Range<f64> = 0.95..1.05;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::exactly(1 + context.player.timings.len())
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let timings = &context.player.timings;
    let Some(baseline) = timings.first() else {
        return context.not_recorded("times");
    };
    let times = timings.iter().map(|timed| timed.timing.median_ms);
    let longest = times.fold(0.0, f64::max);
    let name_width = timings
        .iter()
        .map(|timed| name(timed).len())
        .max()
        .unwrap_or(0);
    let room = context.width.saturating_sub(name_width + FIGURES_WIDTH);

    let mut lines = vec![text::fit_line(heading(baseline), context.width)];
    for (index, timed) in timings.iter().enumerate() {
        let is_chosen = context.player.chosen_timing == Some(index);
        let time = timed.timing.median_ms;
        let label = format!("{} {:name_width$} ", text::pointer(is_chosen), name(timed));
        let label_style = if is_chosen { theme::KEY } else { theme::PLAIN };
        // Full blocks would join each bar to the next.
        let bar = text::bar(
            time / longest,
            room.min(MOST_BAR_WIDTH * context.magnification()),
        )
        .replace(['█', '▌'], "▇");
        let bar_style = if is_chosen {
            theme::WAITING
        } else {
            theme::RUNNING
        };
        let mut line = Line::from(vec![
            Span::styled(label, label_style),
            Span::styled(bar, bar_style),
            Span::raw(format!(" {time:.3} ms")),
        ]);
        if index > 0 {
            line.push_span(text::dim(comparison(time / baseline.timing.median_ms)));
        }
        lines.push(line);
    }
    lines.into()
}

fn heading(timed: &Timed) -> Spans {
    let provenance = text::styled(provenance(timed), theme::WAITING);
    if timed.is_borrowed {
        vec![
            text::styled("OpenCL kernel's times, ", theme::WAITING),
            provenance,
        ]
    } else if timed.is_estimated() {
        vec![provenance]
    } else {
        vec![provenance, text::dim(", no probes")]
    }
}

/// Where and when it was measured.
pub fn provenance(timed: &Timed) -> String {
    if timed.is_estimated() {
        return "estimated, since no GPU has been recorded".into();
    }
    let how = if timed.is_live { "live" } else { "recorded" };
    let timing = &timed.timing;
    format!(
        "{how} on {}, driver {}, {}",
        timing.device, timing.driver, timing.date
    )
}

fn name(timed: &Timed) -> String {
    match &timed.knob_name {
        Some(knob) => printable(&format!("{knob} = {}", timed.value)),
        None => printable(timed.value.trim_end_matches(".cl")),
    }
}

fn comparison(ratio: f64) -> String {
    if SAME_RATIO.contains(&ratio) {
        "  the same".into()
    } else if ratio >= 1.0 {
        format!(" {ratio:>4.1}× slower")
    } else {
        format!(" {:>4.1}× faster", 1.0 / ratio)
    }
}
