//! A block's threads, coloured by warp. Those that do not run the present statement are dots.

use ratatui::text::{Line, Span};

use super::{View, page};
use crate::source::count;
use crate::trace::{Mask, first_lanes};
use crate::tui::lanes::Columns;
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 30;

/// A block of many warps is drawn as tiles of them, where a row for each would not fit.
fn warps_in_row(view: &View, rows: usize) -> usize {
    let (warps, lanes) = (
        view.cursor.block().warps.len(),
        view.cursor.launch().warp_size as usize,
    );
    if warps <= rows || warps <= 8 {
        1
    } else {
        (view.width / (lanes.div_ceil(2) + 3)).max(1)
    }
}

pub fn height(view: &View) -> usize {
    let [_, y, z] = view.cursor.launch().shape.block.0.map(|size| size as usize);
    1 + if y * z > 1 {
        y * z
    } else {
        view.cursor.block().warps.len()
    }
}

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (cursor, rows) = (view.cursor, height.saturating_sub(1));
    let (shape, warps) = (cursor.launch().shape, &cursor.block().warps);
    let present: Vec<Mask> = warps
        .iter()
        .map(|threads| first_lanes(threads.len()))
        .collect();
    let masks = cursor.masks_across_block().unwrap_or(present.clone());
    let mut caption = format!(
        "block {}: {} in {}",
        shape.grid.name(cursor.block().index),
        count(shape.block.count(), "thread"),
        count(warps.len() as u64, "warp")
    );
    if let Some(step) = cursor.step().filter(|_| masks != present) {
        caption += &format!(
            ", of which {} run line {}",
            crate::source::grouped(masks.iter().map(|mask| u64::from(mask.count_ones())).sum()),
            cursor.site(step.site).line
        );
    }
    if shape.block.rank() > 1 && rows + 1 < self::height(view) {
        caption += &format!(" ({rows} rows of {})", self::height(view) - 1);
    }
    let picture = match warps_in_row(view, rows) {
        _ if shape.block.rank() > 1 => in_two_dimensions(view, &masks, rows),
        1 => page(warps.len(), cursor.warp(), rows)
            .map(|warp| warp_row(view, warp, masks[warp]))
            .collect(),
        across => {
            let columns = Columns::within(0, cursor.launch().warp_size as usize);
            let tile = |warp: usize| {
                let number = Span::styled(
                    format!("{warp:>3}"),
                    if warp == cursor.warp() {
                        theme::KEY
                    } else {
                        theme::DIM
                    },
                );
                [
                    vec![number],
                    columns.squares(
                        masks[warp],
                        present[warp],
                        theme::warp(warp + warp / across),
                    ),
                ]
                .concat()
            };
            let row = |row: usize| {
                (row * across..warps.len().min((row + 1) * across))
                    .flat_map(tile)
                    .collect()
            };
            page(warps.len().div_ceil(across), cursor.warp() / across, rows)
                .map(row)
                .collect()
        }
    };
    [vec![Line::from(text::dim(caption))], picture].concat()
}

fn warp_row(view: &View, warp: usize, mask: Mask) -> Line<'static> {
    let (threads, lanes) = (
        &view.cursor.block().warps[warp],
        view.cursor.launch().warp_size as usize,
    );
    let (marker, style) = if warp == view.cursor.warp() {
        ('▶', theme::BOLD)
    } else {
        (' ', theme::DIM)
    };
    let range = if view.width >= LABEL_WIDTH + lanes {
        format!(" threads {}–{}", threads[0], threads[threads.len() - 1])
    } else {
        String::new()
    };
    let width = if range.is_empty() { 11 } else { LABEL_WIDTH };
    let label = text::fit(
        [
            Span::styled(format!("{marker} warp {warp:<2}"), style),
            text::dim(range),
        ],
        width,
    );
    let cells = Columns::within(view.width.saturating_sub(width), lanes).squares(
        mask,
        first_lanes(threads.len()),
        theme::warp(warp),
    );
    Line::from([label, cells].concat())
}

fn in_two_dimensions(view: &View, masks: &[Mask], rows: usize) -> Vec<Line<'static>> {
    let (cursor, block) = (view.cursor, view.cursor.launch().shape.block);
    let mut cells = vec![Span::raw("  "); block.count() as usize];
    for (warp, threads) in cursor.block().warps.iter().enumerate() {
        for (lane, &thread) in threads.iter().enumerate() {
            let glyph = char::from_digit(warp as u32 % 36, 36)
                .filter(|_| masks[warp] >> lane & 1 == 1)
                .unwrap_or('·');
            let style = theme::warp(warp).patch(if warp == cursor.warp() {
                theme::BOLD
            } else {
                theme::PLAIN
            });
            cells[thread as usize] = Span::styled(format!("{glyph} "), style);
        }
    }
    let all: Vec<&[Span]> = cells.chunks(block.0[0] as usize).collect();
    let row = |row: usize| {
        let [_, y, z] = block.locate(row as u64 * u64::from(block.0[0]));
        let label = if block.rank() == 3 {
            format!("z {z:<2} y {y:<3} ")
        } else {
            format!("y {y:<3} ")
        };
        Line::from(text::fit(
            std::iter::once(text::dim(label)).chain(all[row].iter().cloned()),
            view.width,
        ))
    };
    page(
        all.len(),
        cursor.threads()[0] as usize / block.0[0] as usize,
        rows,
    )
    .map(row)
    .collect()
}
