//! The block's barrier: who has arrived, and who is awaited.

use ratatui::text::Span;

use super::{Lines, View};
use crate::analysis::barrier::{Standing, standings};
use crate::source::{count, list};
use crate::tui::{text, theme};

const CELL: usize = 25;

fn across(view: &View) -> usize {
    (view.width / CELL).max(1)
}

pub fn height(view: &View) -> usize {
    if view.cursor.trace.sites.iter().any(|site| site.is_barrier) {
        1 + view.cursor.block().warps.len().div_ceil(across(view))
    } else {
        0
    }
}

pub fn lines(view: &View, height: usize) -> Lines {
    let (cursor, all) = (view.cursor, standings(view.cursor));
    let arrived = all
        .iter()
        .filter(|standing| matches!(standing, Standing::Arrived(..)))
        .count();
    let awaited: Vec<usize> = (0..all.len())
        .filter(|&warp| matches!(all[warp], Standing::Running(_)))
        .collect();
    let caption = match awaited.len() {
        _ if arrived == 0 => "the barrier: no warp is waiting".into(),
        1..=4 => format!(
            "the barrier: {arrived} of {} here, awaiting warp {}",
            all.len(),
            list(&awaited)
        ),
        many => format!(
            "the barrier: {arrived} of {} here, awaiting {}",
            all.len(),
            count(many as u64, "warp")
        ),
    };
    let describe = |warp: usize| match all[warp] {
        Standing::Arrived(site, _) => (
            '▒',
            format!("waits on line {}", cursor.site(site).line),
            theme::BLOCKED,
        ),
        Standing::Running(_) if warp == cursor.warp() => (
            '█',
            format!(
                "runs line {}",
                cursor.step().map_or(0, |step| cursor.site(step.site).line)
            ),
            theme::warp(warp),
        ),
        Standing::Running(Some(site)) => (
            '█',
            format!("past line {}", cursor.site(site).line),
            theme::warp(warp),
        ),
        Standing::Running(None) => ('░', "not started".into(), theme::DIM),
        Standing::Ended => ('·', "done".into(), theme::DIM),
    };
    // Where the words do not fit, each warp is only a mark.
    let width = [CELL, 6, 2]
        .into_iter()
        .find(|width| all.len().div_ceil((view.width / width).max(1)) < height)
        .unwrap_or(2);
    let cell = |warp: usize| {
        let (glyph, words, style) = describe(warp);
        let spans = [
            Span::styled(format!("{glyph} "), style),
            Span::raw(format!("w{warp:<2} ")),
            Span::styled(words, style),
        ];
        text::fit(
            spans
                .into_iter()
                .take(if width == CELL { 3 } else { width.min(4) / 2 }),
            width,
        )
    };
    let cells: Vec<_> = (0..all.len()).map(cell).collect();
    [view.caption(caption)]
        .into_iter()
        .chain(
            cells
                .chunks((view.width / width).max(1))
                .map(|row| row.concat().into()),
        )
        .collect()
}
