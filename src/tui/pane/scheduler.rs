//! The warps of one multiprocessor against time, in the latency model.

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::trace::{Activity, WarpTimes};
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 8;
const MOST_CYCLES_PER_COLUMN: u64 = 16;

pub fn height(view: &View) -> usize {
    view.scope.timetable().map_or(0, |(table, _)| {
        if table.warps.is_empty() {
            1
        } else {
            table.warps.len().min(64) + 2
        }
    })
}

/// What a stretch of cycles looks like: an issue shows, however short.
fn during(warp: &WarpTimes, start: u64, end: u64) -> Option<Activity> {
    let later = warp.states[warp.states.partition_point(|&(from, _)| from <= start)..]
        .iter()
        .take_while(|&&(from, _)| from < end);
    let mut all = warp
        .at(start)
        .into_iter()
        .chain(later.map(|(_, activity)| *activity));
    let first = all.next()?;
    Some(if all.any(|activity| activity == Activity::Issuing) {
        Activity::Issuing
    } else {
        first
    })
}

pub fn lines(view: &View, height: usize) -> Lines {
    let Some((table, now)) = view
        .scope
        .timetable()
        .filter(|(table, _)| !table.warps.is_empty())
    else {
        return view.lacks_timetable("the warp scheduler");
    };
    let room = view.width.saturating_sub(LABEL_WIDTH).max(1) as u64;
    let scale = table.length.div_ceil(room).clamp(1, MOST_CYCLES_PER_COLUMN);
    let columns = now.div_ceil(scale).saturating_sub(room)..now.div_ceil(scale).max(1);
    let glyph = |activity: Option<Activity>| match activity {
        Some(Activity::Issuing) => Span::styled("█", theme::RUNNING),
        Some(Activity::Ready) => Span::styled("░", theme::WAITING),
        Some(Activity::Stalled) => Span::styled("╌", theme::DIM),
        Some(Activity::Waiting) => Span::styled("▒", theme::BLOCKED),
        _ => Span::raw(" "),
    };
    let legend = [
        (Activity::Issuing, "issues"),
        (Activity::Ready, "ready"),
        (Activity::Stalled, "stalled"),
        (Activity::Waiting, "barrier"),
    ];
    let legend = legend
        .into_iter()
        .flat_map(|(activity, word)| [glyph(Some(activity)), text::dim(format!(" {word}  "))])
        .collect();
    let mut lines = vec![Line::from(text::spread(
        vec![text::dim(format!("SM 0, model cycles, {scale} a column"))],
        legend,
        view.width,
    ))];
    let is_in_sight = |warp: &&WarpTimes| {
        warp.states.first().is_some_and(|&(start, _)| start <= now)
            && warp
                .states
                .last()
                .is_none_or(|&(end, last)| last != Activity::Gone || end > columns.start * scale)
    };
    let warps: Vec<&WarpTimes> = table.warps.iter().filter(is_in_sight).collect();
    for warp in warps.iter().take(height.saturating_sub(2)) {
        let label = text::fit(
            [Span::styled(
                format!("b{} w{}", warp.block, warp.warp),
                theme::warp(warp.block as usize),
            )],
            LABEL_WIDTH,
        );
        lines.push(
            label
                .into_iter()
                .chain(
                    columns
                        .clone()
                        .map(|column| glyph(during(warp, column * scale, (column + 1) * scale))),
                )
                .collect(),
        );
    }
    let issued = |column: u64| {
        (column * scale..(column + 1) * scale)
            .filter(|&cycle| {
                cycle < table.length
                    && warps
                        .iter()
                        .any(|warp| warp.at(cycle) == Some(Activity::Issuing))
            })
            .count()
    };
    let bar = |column: u64| {
        Span::styled(
            ["·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "▇"]
                [(issued(column) * 8).div_ceil(scale as usize)],
            theme::REJOIN,
        )
    };
    lines.push(
        text::fit([text::dim("SM busy")], LABEL_WIDTH)
            .into_iter()
            .chain(columns.map(bar))
            .collect(),
    );
    lines
}
