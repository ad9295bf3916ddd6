//! All of a block's warps against time. A mark's height is the share of lanes that were active.

use ratatui::text::Span;

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::lesson::Pane;
use crate::trace::Step;
use crate::tui::canvas::Drawing;
use crate::tui::lanes::Glyph;
use crate::tui::player::StepUnit;
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec {
    unit: StepUnit::BlockStatement,
    is_main_picture: true,
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Warps, size, draw)
};

const LABEL_WIDTH: usize = 10;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(3, 1 + context.cursor.block().warps.len())
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let cursor = context.cursor;
    let block = cursor.block();
    let room = context.width.saturating_sub(LABEL_WIDTH);
    let usual = if block.steps.len() * 2 <= room { 2 } else { 1 };
    let pitch = context.pitch(block.steps.len(), room, usual);
    let cell = |glyph: Glyph| {
        let repeats = if glyph.symbol == Glyph::DOT.symbol {
            1
        } else {
            (pitch - 1).max(1)
        };
        let mark = glyph.symbol.to_string().repeat(repeats);
        Span::styled(format!("{mark:pitch$}"), glyph.style)
    };
    let taken = steps_taken(context);
    let steps = taken.saturating_sub(room / pitch)..taken;
    let warps = text::viewport(block.warps.len(), cursor.warp(), height.saturating_sub(1));

    let corner = if warps.len() < block.warps.len() {
        format!("{} of {}", warps.len(), block.warps.len())
    } else {
        "time →".into()
    };
    let mut heading = text::fit_line([text::dim(corner)], LABEL_WIDTH);
    if !cursor.at_end() && steps.contains(&cursor.block_step()) {
        heading.push_span(text::blank((cursor.block_step() - steps.start) * pitch));
        heading.push_span(Span::styled("▼", theme::BOLD));
    }
    let mut lines = vec![heading];
    for warp in warps {
        let is_chosen = warp == cursor.warp();
        let name = format!("{} warp {warp}", text::pointer(is_chosen));
        let name = Span::styled(name, theme::bold_or_dim(is_chosen));
        let mut line = text::fit_line([name], LABEL_WIDTH);
        for step in &block.steps[steps.clone()] {
            line.push_span(cell(glyph(context, warp, step)));
        }
        lines.push(line);
    }
    lines.into()
}

/// While the learner plays scheduler, the steps after their last choice are not theirs, and stay hidden.
fn steps_taken(context: &PaneContext) -> usize {
    match context.player.runnable_paths() {
        Some(runnable) => context
            .cursor
            .block()
            .steps
            .len()
            .min(runnable.step as usize),
        None => context.cursor.steps_through(),
    }
}

fn glyph(context: &PaneContext, warp: usize, step: &Step) -> Glyph {
    if step.warp as usize != warp {
        return Glyph::DOT;
    }
    if context.cursor.site(step.site).is_barrier {
        return Glyph::BLOCKED;
    }
    let level = text::level(step.mask.count_ones() as usize, context.warp_size());
    Glyph::new(level, theme::warp(warp))
}
