//! How long the launch would take on a real GPU, what holds it back, and what to try.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::estimate::LaunchEstimate;
use crate::estimate::figure::{Figure, Tone};
use crate::estimate::words::duration;
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Estimate, size, draw);

const MOST_LIMITS: usize = 4;
/// The room for everything in a limit's row but its bar.
const LABEL_WIDTH: usize = 27;
const MOST_BAR_WIDTH: usize = 48;

fn size(context: &PaneContext) -> SizeHint {
    let whole = SizeHint::of_text(context, draw);
    SizeHint::between(4, whole.most).growing(Growth::Quarter)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let (estimated, launch) = match context.player.estimated() {
        Ok(found) => found,
        Err(why) => return context.placeholder(format!("estimate: {why}")),
    };
    let (low, high) = launch.range;
    let verdict = vec![
        text::dim("estimated "),
        text::styled(duration(launch.microseconds), theme::KEY),
        text::dim(format!(
            " ({} to {}) on {}, bound by ",
            duration(low),
            duration(high),
            estimated.gpu.name.to_uppercase()
        )),
        text::styled(launch.bound_by.to_string(), theme::WAITING),
    ];
    let mut lines = text::wrap(verdict, context.width);
    let advice = launch.advice.first().map_or(Vec::new(), |advice| {
        text::wrap(
            text::with_code(&advice.to_string(), theme::PLAIN),
            context.width,
        )
    });
    let room = height.saturating_sub(lines.len() + advice.len());
    lines.extend(limits(launch, context.width).take(room.min(MOST_LIMITS)));
    lines.extend(advice);
    lines.into()
}

fn limits(launch: &LaunchEstimate, width: usize) -> impl Iterator<Item = Line<'static>> {
    let bar_width = width.saturating_sub(LABEL_WIDTH).min(MOST_BAR_WIDTH);
    launch.limits.iter().enumerate().map(move |(index, limit)| {
        let label = format!("{:>17} {:>7} ", limit.bound, duration(limit.microseconds));
        let share = (limit.microseconds / launch.microseconds).min(1.0);
        // Full blocks would join each bar to the next.
        let bar = text::bar(share, bar_width).replace(['█', '▌'], "▇");
        let style = if index == 0 {
            theme::WAITING
        } else {
            theme::RUNNING
        };
        Line::from(vec![text::dim(label), Span::styled(bar, style)])
    })
}

pub fn coloured(figure: &Figure) -> Lines {
    let mut lines = Vec::new();
    for cells in &figure.rows {
        let mut line = Line::default();
        for run in cells.chunk_by(|a, b| a.1 == b.1) {
            let style = match run[0].1 {
                Tone::Frame => theme::DIM,
                Tone::Text => theme::PLAIN,
                Tone::Capacity => theme::REJOIN,
                Tone::Use => theme::RUNNING,
                Tone::Bottleneck => theme::WAITING,
            };
            line.push_span(text::styled(
                String::from_iter(run.iter().map(|cell| cell.0)),
                style,
            ));
        }
        lines.push(line);
    }
    lines
}
