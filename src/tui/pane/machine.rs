//! The multiprocessors, with the blocks that are resident, queued and done at one time.

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::source::{count, grouped};
use crate::trace::Stay;
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 8;
/// More multiprocessors than this are also drawn as a map.
const MOST_LISTED: usize = 4;

fn map_rows(view: &View, multiprocessors: usize) -> usize {
    if multiprocessors > MOST_LISTED {
        multiprocessors
            .div_ceil(view.width.saturating_sub(LABEL_WIDTH).max(1))
            .min(4)
    } else {
        0
    }
}

pub fn height(view: &View) -> usize {
    view.scope
        .timetable()
        .map_or(1, |(table, _)| table.multiprocessors as usize)
        .min(if view.width > 120 { 16 } else { MOST_LISTED })
        + 3
        + view.scope.timetable().map_or(0, |(table, _)| {
            map_rows(view, table.multiprocessors as usize)
        })
}

pub fn lines(view: &View, height: usize) -> Lines {
    let Some((table, now)) = view.scope.timetable() else {
        return view.lacks_timetable("multiprocessors");
    };
    let mut resident: Vec<Vec<&Stay>> = vec![Vec::new(); table.multiprocessors as usize];
    for stay in table
        .stays
        .iter()
        .filter(|stay| (stay.start..stay.end).contains(&now))
    {
        resident
            .get_mut(stay.multiprocessor as usize)
            .into_iter()
            .for_each(|blocks| blocks.push(stay));
    }
    let room = table
        .room
        .as_ref()
        .map_or(
            resident.iter().map(Vec::len).max().unwrap_or(0),
            |(blocks, _)| *blocks as usize,
        )
        .clamp(1, 64);
    let caption = match &table.room {
        Some((blocks, limit)) => {
            format!(
                "model cycle {} · each SM holds {}, limited by {limit}",
                grouped(now),
                count(*blocks, "block")
            )
        }
        None => format!("{} ns by the device's own clock, with probes", grouped(now)),
    };
    let label = |words: String| Span::styled(format!("{words:<LABEL_WIDTH$}"), theme::DIM);
    let fit = |spans: Vec<Span<'static>>| Line::from(text::fit(spans, view.width));
    let mut lines = vec![view.caption(caption)];
    let fill = |blocks: &Vec<&Stay>| match blocks.len() {
        0 => Span::styled("·", theme::DIM),
        some => Span::styled(
            ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "▇"][(some.min(room) * 8 - 1) / room],
            theme::RUNNING,
        ),
    };
    let map = resident
        .chunks(view.width.saturating_sub(LABEL_WIDTH).max(1))
        .take(map_rows(view, resident.len()).min(height.saturating_sub(3)));
    lines.extend(map.enumerate().map(|(row, part)| {
        fit([label(if row == 0 {
            format!("{} SMs", resident.len())
        } else {
            String::new()
        })]
        .into_iter()
        .chain(part.iter().map(fill))
        .collect())
    }));
    for (index, blocks) in resident
        .iter()
        .enumerate()
        .take(height.saturating_sub(lines.len() + 2))
    {
        let slot = |slot: usize| {
            blocks
                .get(slot)
                .map_or(Span::styled("[  ] ", theme::DIM), |stay| {
                    Span::styled(
                        format!("[{:>2}] ", stay.block),
                        theme::warp(stay.block as usize).patch(theme::BOLD),
                    )
                })
        };
        lines.push(fit([label(format!("SM {index}"))]
            .into_iter()
            .chain((0..room).map(slot))
            .collect()));
    }
    let (all, known) = (
        view.cursor.launch().shape.grid.count(),
        table.stays.len() as u64,
    );
    let numbers = |blocks: &mut dyn Iterator<Item = u64>| {
        blocks
            .take(view.width / 2)
            .map(|block| format!("{block} "))
            .collect::<String>()
    };
    let mut queued = table
        .stays
        .iter()
        .filter(|stay| stay.start > now)
        .map(|stay| stay.block)
        .chain(known..all);
    // Past the last block that was noted, later ones may have started.
    let is_known = known == all
        || table
            .stays
            .last()
            .is_some_and(|last| last.start >= now || last.end == u64::MAX);
    lines.push(fit(vec![
        label("queued".into()),
        if is_known {
            Span::styled(numbers(&mut queued), theme::WAITING)
        } else {
            text::dim(format!("not recorded past block {}", grouped(known)))
        },
    ]));
    lines.push(fit(vec![
        label("done".into()),
        text::dim(numbers(
            &mut table
                .stays
                .iter()
                .filter(|stay| stay.end <= now)
                .map(|stay| stay.block),
        )),
    ]));
    lines
}
