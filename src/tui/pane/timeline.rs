//! The warp's active mask against time, the newest step lowest.

use ratatui::text::{Line, Span};

use super::View;
use crate::source::count;
use crate::trace::{Ending, of_lane};
use crate::tui::{text, theme};

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (cursor, columns) = (view.cursor, view.columns);
    let first = (cursor.position() + 1).saturating_sub(height);
    let row = |position: usize| {
        let formed = cursor.block().formed.as_ref();
        let caption = match cursor.step_at(position).filter(|_| view.scope.hex) {
            Some(step) => {
                format!(
                    "{:#0digits$x}",
                    step.mask,
                    digits = 2 + cursor.launch().warp_size.div_ceil(4) as usize
                )
            }
            None if position != first || columns.left < 32 => String::new(),
            None => if formed.is_some() {
                "which warp it came from"
            } else {
                "active mask, over time"
            }
            .into(),
        };
        let caption = vec![text::dim(caption)];
        let (marker, style) = if position == cursor.position() {
            ("▶ ", theme::KEY)
        } else {
            ("", theme::DIM)
        };
        let Some(step) = cursor.step_at(position) else {
            let ending = match cursor.block().ending {
                Ending::Finished => format!(
                    "the warp ends, after {}",
                    count(cursor.len() as u64, "step")
                ),
                Ending::Stopped => "the run stopped here".into(),
                Ending::Cut => "not recorded past here".into(),
            };
            return if view.width < 64 {
                text::fit([Span::styled("▶ ", style), text::dim(ending)], view.width).into()
            } else {
                columns.row(
                    caption,
                    vec![Span::styled("▶ end", style)],
                    vec![text::dim(ending)],
                    Span::default(),
                )
            };
        };
        let label = Span::styled(
            format!("{marker}line {}", cursor.site(step.site).line),
            style,
        );
        let tally = format!(
            "{:>2}/{}",
            step.mask.count_ones(),
            cursor.launch().warp_size
        );
        let tally = Span::styled(
            tally,
            if step.mask == cursor.present() {
                theme::DIM
            } else {
                theme::WAITING
            },
        );
        let origin = |threads: &Vec<u32>, lane: usize| {
            of_lane(threads, step.mask, lane).map(|thread| thread / cursor.launch().warp_size)
        };
        let cells = match formed.and_then(|formed| formed.get(position)) {
            Some(threads) => columns.cells(|lane| {
                origin(threads, lane).map_or(('·', theme::DIM), |warp| {
                    (
                        char::from_digit(warp % 36, 36).unwrap_or('?'),
                        theme::warp(warp as usize).patch(theme::BOLD),
                    )
                })
            }),
            None => columns.mask(step.mask, cursor.present(), view.chosen()),
        };
        columns.row(caption, vec![label], cells, tally)
    };
    (first..=cursor.position()).map(row).collect()
}
