//! The warp's latest shuffle, vote or reduction: what each lane gives, whom it reads, and what it gets.

use std::cmp::Ordering;

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use super::value_table::{self, ValueRow};
use crate::lesson::Pane;
use crate::trace::{Exchange, Mask, of_lane};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::has_lane;
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    needs_simulator: true,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Shuffle, size, draw)
};

/// The lanes' numbers, and what they give, read and get.
const BAND_ROWS: usize = 4;
/// These calls give masks of lanes, which read best in hex.
const MASK_RESULTS: [&str; 2] = ["ballot", "match"];

fn size(context: &PaneContext) -> SizeHint {
    match &context.cursor.block().detail {
        Some(detail) if !detail.exchanges.is_empty() => SizeHint::between(BAND_ROWS, 2 * BAND_ROWS),
        _ => SizeHint::exactly(0),
    }
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let Some(exchange) = context.cursor.exchanges().next() else {
        return context.placeholder("no value has crossed lanes yet");
    };
    let mut rows = vec![ValueRow::new(context, "gives", |lane| {
        gives(exchange, lane)
    })];
    if exchange.sources.is_some() {
        rows.push(ValueRow::new(context, "reads", |lane| {
            reads(exchange, lane)
        }));
    }
    rows.push(ValueRow::new(context, "gets", |lane| gets(exchange, lane)));
    value_table::lines(context, &exchange.name, &rows, height).into()
}

fn source_lane(exchange: &Exchange, lane: usize) -> Option<u32> {
    of_lane(exchange.sources.as_ref()?, exchange.mask, lane)
}

/// Whether a lane reads one that takes no part, so that what it gets is undefined.
fn reads_absent_lane(exchange: &Exchange, lane: usize) -> bool {
    source_lane(exchange, lane)
        .is_some_and(|source| source >= Mask::BITS || !has_lane(exchange.mask, source as usize))
}

fn gives(exchange: &Exchange, lane: usize) -> Option<Span<'static>> {
    let bits = of_lane(&exchange.given, exchange.mask, lane)?;
    Some(Span::raw(exchange.number.show(bits)))
}

fn reads(exchange: &Exchange, lane: usize) -> Option<Span<'static>> {
    // A shuffle upwards may name a lane below 0.
    let source = source_lane(exchange, lane)?.cast_signed();
    let arrow = match source.cmp(&(lane as i32)) {
        Ordering::Less => '←',
        Ordering::Equal => '↑',
        Ordering::Greater => '→',
    };
    let style = theme::severity(reads_absent_lane(exchange, lane));
    Some(Span::styled(format!("{arrow}{source}"), style))
}

fn gets(exchange: &Exchange, lane: usize) -> Option<Span<'static>> {
    let bits = of_lane(&exchange.results, exchange.mask, lane)?;
    if reads_absent_lane(exchange, lane) {
        return Some(Span::styled("?", theme::ERROR));
    }
    let value = if MASK_RESULTS.contains(&exchange.name.as_str()) {
        format!("{bits:#x}")
    } else {
        exchange.number.show(bits)
    };
    Some(Span::styled(value, theme::KEY))
}
