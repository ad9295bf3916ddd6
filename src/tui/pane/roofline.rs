//! The GPU's roofline, with the file's launches on it.

use super::context::PaneContext;
use super::estimate::coloured;
use super::spec::{PaneSpec, SizeHint};
use crate::estimate::figure::{Point, roofline};
use crate::lesson::Pane;
use crate::tui::canvas::Drawing;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Roofline, size, draw);

const LEAST_CHART_ROWS: usize = 7;
const MOST_CHART_ROWS: usize = 20;

fn size(context: &PaneContext) -> SizeHint {
    let captions = context.cursor.trace.launches.len() * context.player.timings.len().max(1);
    SizeHint::between(LEAST_CHART_ROWS + 1, MOST_CHART_ROWS + captions)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let (estimated, chosen) = match context.player.estimated() {
        Ok(found) => found,
        Err(why) => return context.placeholder(format!("roofline: {why}")),
    };
    let mut points = Vec::new();
    for (index, estimate) in estimated.estimates.iter().enumerate() {
        for launch in &estimate.launches {
            let mut point = Point::of(launch);
            point.is_chosen = std::ptr::eq(launch, chosen);
            // A timing is of all the launches together.
            if let Some(timed) = context
                .player
                .timings
                .get(index)
                .filter(|_| estimate.launches.len() == 1)
            {
                point.name = format!("{} {}", launch.kernel, timed.value);
                point.measured_microseconds =
                    (!timed.is_estimated()).then_some(1000.0 * timed.timing.median_ms);
            }
            points.push(point);
        }
    }
    let rows = height
        .saturating_sub(points.len())
        .clamp(LEAST_CHART_ROWS, MOST_CHART_ROWS);
    coloured(&roofline(&estimated.gpu, &points, context.width, rows)).into()
}
