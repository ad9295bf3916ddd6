//! Each array as a strip of cells, with those that the warp has just read and written.

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::source::printable;
use crate::trace::{Access, AccessKind, of_lane};
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 12;
const VALUE_WIDTH: usize = 20;

pub fn lines(view: &View, height: usize) -> Lines {
    let (cursor, arrays) = (view.cursor, &view.cursor.launch().arrays);
    if !cursor.has_detail() {
        return view.not_recorded("buffers");
    }
    let room = view.width.saturating_sub(LABEL_WIDTH + VALUE_WIDTH).max(1) as u64;
    let mut latest: Vec<Vec<&Access>> = vec![Vec::new(); arrays.len()];
    for access in cursor.accesses().take(2000) {
        let own = &mut latest[access.array as usize];
        own.extend(
            own.first()
                .is_none_or(|first| first.step == access.step)
                .then_some(access),
        );
    }
    let strip = |index: usize| {
        let (array, accesses) = (&arrays[index], &latest[index]);
        let (length, element) = (array.bytes / array.element_bytes, |&offset: &u32| {
            u64::from(offset) / array.element_bytes
        });
        let touched = accesses
            .iter()
            .flat_map(|access| access.offsets.iter().map(element));
        let (low, high) = (
            touched.clone().min().unwrap_or(0),
            touched.max().unwrap_or(0),
        );
        let scale = (high - low + 1).div_ceil(room);
        let first = if high < room * scale {
            0
        } else {
            low.min(length.saturating_sub(room * scale))
        };
        let is_now = accesses
            .first()
            .is_some_and(|access| access.step as usize == cursor.block_step());
        let cell = |cell: u64| {
            let does = |is_load: bool| {
                accesses
                    .iter()
                    .filter(|access| (access.kind == AccessKind::Load) == is_load)
                    .any(|access| {
                        access
                            .offsets
                            .iter()
                            .any(|offset| (element(offset).wrapping_sub(first)) / scale == cell)
                    })
            };
            let (glyph, style) = if does(false) {
                ("█", theme::WAITING)
            } else if does(true) {
                ("▄", theme::RUNNING)
            } else {
                ("·", theme::DIM)
            };
            Span::styled(glyph, if is_now { style } else { theme::DIM })
        };
        let value = accesses.iter().find_map(|access| {
            let (offset, bits) = (
                of_lane(&access.offsets, access.mask, view.scope.lane)?,
                of_lane(&access.values, access.mask, view.scope.lane)?,
            );
            Some(format!(
                " [{}] = {}",
                element(&offset),
                access.number.show(bits)
            ))
        });
        let label = [
            Span::styled(printable(&array.name), theme::CODE),
            text::dim(if first > 0 {
                format!("[{first}…")
            } else {
                String::new()
            }),
        ];
        let cells = text::fit(
            (0..room.min(length.div_ceil(scale))).map(cell),
            room as usize,
        );
        Line::from(
            [
                text::fit(label, LABEL_WIDTH),
                cells,
                text::fit([Span::raw(value.unwrap_or_default())], VALUE_WIDTH),
            ]
            .concat(),
        )
    };
    let mut order: Vec<usize> = (0..arrays.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(latest[index].first().map(|access| access.step)));
    order.truncate(height.saturating_sub(1));
    order.sort_unstable();
    let legend = vec![
        Span::styled("▄", theme::RUNNING),
        text::dim(" read  "),
        Span::styled("█", theme::WAITING),
        text::dim(" written (grey if earlier)"),
    ];
    let head = [
        text::fit([text::dim("arrays")], LABEL_WIDTH),
        text::fit(legend, room as usize),
        vec![text::dim(format!(" lane {}", view.scope.lane))],
    ]
    .concat();
    [Line::from(head)]
        .into_iter()
        .chain(order.into_iter().map(strip))
        .collect()
}
