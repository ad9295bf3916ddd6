//! The block's barrier: who has arrived, and who is awaited.

use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::analysis::barrier::Standing;
use crate::lesson::Pane;
use crate::source::{count, list};
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::player::StepUnit;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::BlockStatement,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Barrier, size, draw)
};

/// More awaited warps than this are counted, and not named.
const MOST_NAMED: usize = 4;
const MOST_MARK_WIDTH: usize = 12;

/// How much is said of each warp.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Verbosity {
    Glyph,
    Number,
    Words,
}

impl Verbosity {
    fn width(self) -> usize {
        match self {
            Verbosity::Glyph => 2,
            Verbosity::Number => 6,
            Verbosity::Words => 25,
        }
    }

    fn warps_across(self, context: &PaneContext) -> usize {
        (context.width / self.width()).max(1)
    }

    fn rows(self, context: &PaneContext) -> usize {
        let warps = context.cursor.block().warps.len();
        warps.div_ceil(self.warps_across(context))
    }
}

fn size(context: &PaneContext) -> SizeHint {
    let sites = &context.cursor.trace.sites;
    if !sites.iter().any(|site| site.is_barrier) {
        return SizeHint::exactly(0);
    }
    SizeHint::between(2, 1 + Verbosity::Words.rows(context)).growing(Growth::Quarter)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let verbosity = [Verbosity::Words, Verbosity::Number]
        .into_iter()
        .find(|verbosity| verbosity.rows(context) < height)
        .unwrap_or(Verbosity::Glyph);
    let cells: Vec<Spans> = (0..context.standings().len())
        .map(|warp| cell(context, warp, verbosity))
        .collect();
    let mut lines = vec![context.caption(caption(context.standings()))];
    for row in cells.chunks(verbosity.warps_across(context)) {
        lines.push(Line::from(row.concat()));
    }
    lines.into()
}

fn caption(standings: &[Standing]) -> String {
    let has_arrived = |standing: &&Standing| matches!(standing, Standing::Arrived(..));
    let arrived = standings.iter().filter(has_arrived).count();
    if arrived == 0 {
        return "the barrier: no warp is waiting".into();
    }
    let warps = standings.len();
    let awaited: Vec<usize> = (0..warps)
        .filter(|&warp| matches!(standings[warp], Standing::Running(_)))
        .collect();
    let whom = match awaited.len() {
        1..=MOST_NAMED => format!("warp {}", list(&awaited)),
        many => count(many as u64, "warp"),
    };
    format!("the barrier: {arrived} of {warps} here, awaiting {whom}")
}

fn cell(context: &PaneContext, warp: usize, verbosity: Verbosity) -> Spans {
    let (glyph, words) = describe(context, warp);
    let warps = context.standings().len();
    let width = context.pitch(warps, context.width, verbosity.width());
    let mark_width = (1 + (width - verbosity.width()) / 2).min(MOST_MARK_WIDTH);
    let mut spans = vec![glyph.span(); mark_width];
    spans.push(text::blank(1));
    if verbosity >= Verbosity::Number {
        spans.push(Span::raw(format!("w{warp:<2} ")));
    }
    if verbosity >= Verbosity::Words {
        spans.push(Span::styled(words, glyph.style));
    }
    text::fit(spans, width)
}

fn describe(context: &PaneContext, warp: usize) -> (Glyph, String) {
    let running = Glyph::new('█', theme::warp(warp));
    match context.standings()[warp] {
        Standing::Arrived(site, _) => {
            let line = context.line_of(site);
            (Glyph::BLOCKED, format!("waits on line {line}"))
        }
        Standing::Running(_) if warp == context.cursor.warp() => {
            let line = context.player.current_line().map_or(0, |at| at.line);
            (running, format!("runs line {line}"))
        }
        Standing::Running(Some(site)) => (running, format!("past line {}", context.line_of(site))),
        Standing::Running(None) => (Glyph::new('░', theme::DIM), "not started".into()),
        Standing::Ended => (Glyph::DOT, "done".into()),
    }
}
