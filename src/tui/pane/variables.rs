//! The variables that are in scope, with their value in each lane.

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use super::value_table::{self, ValueRow};
use crate::lang::scalar::{Scalar, Value};
use crate::lesson::Pane;
use crate::picture::within;
use crate::trace::{LaneState, Variable};
use crate::tui::canvas::Drawing;
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    needs_simulator: true,
    is_main_picture: true,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Variables, size, draw)
};

/// The most variables and bands of lanes that the pane asks for room for.
const MOST_VARIABLES: usize = 12;
const MOST_BANDS: usize = 2;
/// The sentence on the chosen lane has its values in full.
const MOST_FLOAT_WIDTH: usize = 7;

fn size(context: &PaneContext) -> SizeHint {
    let variables = &context.cursor.trace.variables;
    let ever_in_scope = variables.iter().filter(|each| !each.scope.is_empty());
    let band_rows = 1 + ever_in_scope.count().min(MOST_VARIABLES);
    // A second band is asked for only where it could be had beside other panes.
    let bands = (context.height * 3 / 5 / band_rows).clamp(1, MOST_BANDS);
    SizeHint::between(3, bands * band_rows)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let cursor = context.cursor;
    if cursor.block().writes.is_none() {
        return context.not_recorded("variables");
    }
    let lanes = 0..context.lane_count();
    let values: Vec<Vec<(&Variable, u64)>> =
        lanes.clone().map(|lane| cursor.values(lane)).collect();
    // Two variables may be alike in every field, so they are told apart by address.
    let bits_of = |variable: &Variable, lane: usize| {
        let found = values[lane]
            .iter()
            .find(|(each, _)| std::ptr::eq(*each, variable));
        found.map(|&(_, bits)| bits)
    };
    let mut rows = Vec::new();
    for variable in &cursor.trace.variables {
        if lanes.clone().all(|lane| bits_of(variable, lane).is_none()) {
            continue;
        }
        let cell = |lane: usize| Some(cell(context, variable, lane, bits_of(variable, lane)));
        rows.push(ValueRow::new(context, &variable.name, cell));
    }
    if rows.is_empty() {
        return context.placeholder("variables: none has a value here");
    }
    // Where not all fit, the newest are kept.
    let first = rows.len().saturating_sub(height.saturating_sub(1));
    value_table::lines(context, "lane", &rows[first..], height).into()
}

fn cell(
    context: &PaneContext,
    variable: &Variable,
    lane: usize,
    bits: Option<u64>,
) -> Span<'static> {
    let value = bits.map_or("·".into(), |bits| rounded(variable.number.show(bits)));
    if context.cursor.lane(lane) == LaneState::Running {
        Span::styled(value, theme::PLAIN)
    } else {
        Span::styled(value, theme::DIM)
    }
}

/// A float with many digits would leave room for few lanes.
fn rounded(number: String) -> String {
    let is_long_float = number.len() > MOST_FLOAT_WIDTH && number.contains('.');
    let float = number.parse().ok().filter(|_| is_long_float);
    let short = float.and_then(|float| within(Value::float(Scalar::F64, float), MOST_FLOAT_WIDTH));
    short.unwrap_or(number)
}
