//! A statement's costliest accesses: their lanes mapped to the sectors of global memory, or the banks of shared memory.

mod banks;
mod sectors;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::source::count;
use crate::trace::{Access, AccessKind, Array, BANK_BYTES, Traffic, lanes};
use crate::tui::canvas::Drawing;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    needs_simulator: true,
    is_main_picture: true,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Memory, size, draw)
};

const LEAST_ROWS: usize = 5;
const MOST_ROWS: usize = 14;
/// The pane's height is judged from this many accesses, of which this many that differ are drawn.
const MOST_SURVEYED: usize = 500;
const MOST_MEASURED: usize = 12;
/// With fewer rows than this, an access gets only its caption.
const LEAST_PICTURE_ROWS: usize = 4;
/// Of one statement's accesses, only this many are compared.
const MOST_COMPARED: usize = 64;

/// As much as the block's first accesses would take, so that it neither jumps nor stands half empty.
fn size(context: &PaneContext) -> SizeHint {
    let block = context.cursor.block();
    let accesses = block.detail.iter().flat_map(|detail| &detail.accesses);
    let mut seen = BTreeSet::new();
    // For each statement, the rows of its tallest picture in global and in shared memory.
    let mut rows: BTreeMap<u32, [usize; 2]> = BTreeMap::new();
    for access in accesses.take(MOST_SURVEYED) {
        let site = block.steps[access.step as usize].site;
        if seen.len() < MOST_MEASURED && seen.insert((site, access.array, access.mask.count_ones()))
        {
            let array = &context.cursor.launch().arrays[access.array as usize];
            let access = ArrayAccess { access, array };
            let tallest = &mut rows.entry(site).or_default()[usize::from(access.is_shared())];
            *tallest = access.picture(context, MOST_ROWS).len().max(*tallest);
        }
    }
    let most = rows.values().map(|[global, shared]| global + shared).max();
    SizeHint::between(LEAST_ROWS, most.unwrap_or(0).clamp(LEAST_ROWS, MOST_ROWS))
}

/// Shows the access that wasted most, and if there is room, the one that did so in the other kind of memory.
fn draw(context: &PaneContext, height: usize) -> Drawing {
    if !context.cursor.has_detail() {
        return context.not_recorded("memory");
    }
    let mut accesses = latest_accesses(context);
    accesses.sort_by_key(|each| (each.traffic().excess(), each.is_shared()));
    let Some(worst) = accesses.pop() else {
        return context.placeholder("memory: this warp has not touched any yet");
    };
    let Some(other) = accesses
        .iter()
        .rfind(|each| each.is_shared() != worst.is_shared())
    else {
        return worst.picture(context, height).into();
    };
    let row_for_other = usize::from(height > LEAST_ROWS);
    let mut lines = worst.picture(context, height - row_for_other);
    let rows_left = height.saturating_sub(lines.len());
    if rows_left < LEAST_PICTURE_ROWS {
        lines.push(other.caption(context));
    } else {
        lines.extend(other.picture(context, rows_left));
    }
    lines.into()
}

/// The accesses of the warp's latest statement that touched memory.
fn latest_accesses<'a>(context: &PaneContext<'a>) -> Vec<ArrayAccess<'a>> {
    let cursor = context.cursor;
    let latest_step = cursor.accesses().next().map(|access| access.step);
    let with_array = |access: &'a Access| ArrayAccess {
        access,
        array: &cursor.launch().arrays[access.array as usize],
    };
    cursor
        .accesses()
        .take_while(|access| Some(access.step) == latest_step)
        .take(MOST_COMPARED)
        .map(with_array)
        .collect()
}

struct ArrayAccess<'a> {
    access: &'a Access,
    array: &'a Array,
}

impl ArrayAccess<'_> {
    fn is_shared(&self) -> bool {
        self.array.shared_offset.is_some()
    }

    fn traffic(&self) -> Traffic {
        self.access.traffic(self.array)
    }

    /// Each four-byte word that is asked for, by its number, with the lane that asks.
    fn words(&self) -> Vec<WordRequest> {
        let mut requests = Vec::new();
        for (lane, address) in lanes(self.access.mask).zip(self.access.addresses(self.array)) {
            requests.extend(
                self.words_at(address)
                    .map(|word| WordRequest { word, lane }),
            );
        }
        requests
    }

    fn words_at(&self, address: u64) -> RangeInclusive<u64> {
        let last_byte = address + u64::from(self.access.bytes) - 1;
        address / BANK_BYTES..=last_byte / BANK_BYTES
    }

    fn picture(&self, context: &PaneContext, height: usize) -> Lines {
        let rows = height.saturating_sub(1);
        let mut lines = vec![self.caption(context)];
        if self.is_shared() {
            lines.extend(banks::lines(context, &self.words(), rows));
        } else {
            lines.extend(sectors::lines(context, &self.words(), rows));
        }
        lines
    }

    fn caption(&self, context: &PaneContext) -> Line<'static> {
        let step = context.cursor.block().steps[self.access.step as usize];
        let verb = match self.access.kind {
            AccessKind::Load => "reads",
            AccessKind::Store => "writes",
            AccessKind::Atomic => "updates",
        };
        let traffic = self.traffic();
        let unit = if self.is_shared() {
            "wavefront"
        } else {
            "sector"
        };
        let cost = count(traffic.cost, unit);
        let mut spans = vec![
            text::dim(format!("line {} {verb} ", context.line_of(step.site))),
            text::styled(&self.array.name, theme::CODE),
            text::dim(" in "),
        ];
        if traffic.excess() > 0 {
            spans.push(Span::styled(cost, theme::WAITING.patch(theme::BOLD)));
            spans.push(text::dim(format!(", where {} would do", traffic.ideal)));
        } else {
            spans.push(Span::styled(cost, theme::RUNNING.patch(theme::BOLD)));
            spans.push(text::dim(", the least that it can"));
        }
        text::fit_line(spans, context.width)
    }
}

#[derive(Clone, Copy)]
struct WordRequest {
    word: u64,
    lane: usize,
}
