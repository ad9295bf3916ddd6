//! The source, with each lane drawn on the line where its program counter is.

use std::collections::BTreeSet;

use ratatui::text::{Line, Span};

use super::View;
use crate::trace::{LaneState, Reason};
use crate::tui::lanes::{BLANK, Glyph};
use crate::tui::listing::Listing;
use crate::tui::{text, theme};

/// The width of the marker and the line number.
pub fn gutter(listing: &Listing) -> usize {
    listing.rows.iter().map(|row| row.line).max().unwrap_or(1).ilog10() as usize + 4
}

pub fn height(view: &View) -> usize {
    view.scope.listing.rows.len() + 1
}

/// Each lane's row, glyph and word. Lanes that have nothing left to run are on the last row.
fn places(view: &View) -> Vec<Option<(usize, Glyph, &'static str)>> {
    let (cursor, listing) = (view.cursor, &view.scope.listing);
    let last = listing.rows.len().saturating_sub(1);
    let place = |lane: usize| match cursor.lane(lane) {
        LaneState::Running => {
            Some((listing.row_of[cursor.step()?.site as usize], ('█', view.columns.running(lane)), "running"))
        }
        LaneState::Idle(idle) => Some(match (idle.at.map(|site| listing.row_of[site as usize]), idle.reason) {
            (None, _) => (last, ('·', theme::DIM), "done"),
            (Some(row), Reason::Barrier) => (row, ('▒', theme::BLOCKED), "barrier"),
            (Some(row), Reason::WarpSync) => (row, ('▒', theme::BLOCKED), "sync"),
            (Some(row), Reason::Polling) => (row, ('◆', theme::BLOCKED), "spins"),
            (Some(row), _) => (row, ('░', theme::WAITING), "waiting"),
        }),
        LaneState::Ended if cursor.block().ending == crate::trace::Ending::Finished => {
            Some((last, ('·', theme::DIM), "done"))
        }
        _ => None,
    };
    (0..cursor.threads().len()).map(place).collect()
}

pub fn lines(view: &View, height: usize) -> Vec<Line<'static>> {
    let (cursor, listing, columns) = (view.cursor, &view.scope.listing, view.columns);
    let row_of = |site: u32| listing.row_of[site as usize];
    let (places, rejoin) = (places(view), cursor.rejoin().map(|step| (row_of(step.site), step.mask)));
    let now = cursor.step().map(|step| row_of(step.site));
    let occupied = places.iter().flatten().filter(|(_, _, word)| *word != "done").map(|(row, ..)| *row);
    let focus = now.or(cursor.step_at(cursor.len().wrapping_sub(1)).map(|step| row_of(step.site))).unwrap_or(0);
    let shown =
        choose_rows(listing, focus, occupied.chain(rejoin.map(|(row, _)| row)).collect(), height.saturating_sub(1));

    let file = listing.rows.get(focus).map_or(0, |row| row.file as usize);
    let name = cursor.trace.files[file].name.rsplit(['/', '\\']).next().unwrap_or("");
    let mut lines = vec![columns.row(
        vec![text::dim(name)],
        vec![text::dim("PC of lane")],
        columns.ruler(view.chosen()),
        Span::default(),
    )];
    let digits = gutter(listing) - 3;
    for (order, &index) in shown.iter().enumerate() {
        let row = &listing.rows[index];
        let here = |lane: usize| places.get(lane).copied().flatten().filter(|(at, ..)| *at == index);
        let rejoining = rejoin.filter(|&(at, _)| at == index).map_or(0, |(_, mask)| mask);
        let cells = columns.cells(|lane| match here(lane) {
            Some((_, (glyph, _), _)) if view.chosen() == Some(lane) => (glyph, theme::PLAIN),
            Some((_, glyph, _)) => glyph,
            None if rejoining >> lane & 1 == 1 => ('╌', theme::REJOIN),
            None => BLANK,
        });
        let word =
            match (0..places.len()).filter_map(here).max_by_key(|(_, (glyph, _), _)| (*glyph == '█', *glyph != '·'))
            {
                Some((_, (_, style), word)) if rejoining == 0 || word != "waiting" => Span::styled(word, style),
                _ if rejoining != 0 => Span::styled("rejoin", theme::REJOIN),
                _ => Span::default(),
            };
        let follows_gap =
            order > 0 && (shown[order - 1] + 1 != index || listing.rows[index - 1].line.abs_diff(row.line) > 1);
        let (marker, style) =
            if now == Some(index) { ('▶', theme::KEY) } else { (if follows_gap { '┆' } else { ' ' }, theme::DIM) };
        let number = if row.column == 0 { row.line.to_string() } else { String::new() };
        let start = Span::styled(format!("{marker} {number:>digits$} "), style);
        let code = row
            .code
            .iter()
            .map(|span| if now == Some(index) { span.clone().patch_style(theme::BOLD) } else { span.clone() });
        let code: Vec<Span> = std::iter::once(start).chain(code).collect();
        // No lane ever stands on a line without a statement, so it may use their room.
        let is_free = !row.has_statement && index + 1 < listing.rows.len();
        lines.push(if is_free {
            text::fit(code, view.width).into()
        } else {
            columns.row(code, Vec::new(), cells, word)
        });
    }
    lines
}

/// A window that moves in strides, so that the code stays still while lanes fall through it. Rows that hold lanes
/// but lie outside take the place of those at its edges.
fn choose_rows(listing: &Listing, focus: usize, occupied: BTreeSet<usize>, room: usize) -> Vec<usize> {
    let (count, stride) = (listing.rows.len(), (room / 2).max(1));
    let (top, bottom) = (listing.row_of.iter().min().unwrap_or(&0), listing.row_of.iter().max().unwrap_or(&0));
    let first = match bottom - top <= room {
        true => (bottom + 1).saturating_sub(room).min(focus),
        false => focus.saturating_sub(room / 4) / stride * stride,
    };
    let first = first.min(count.saturating_sub(room));
    let mut wanted: Vec<usize> =
        occupied.iter().copied().chain(first..count.min(first + room)).collect::<BTreeSet<_>>().into_iter().collect();
    wanted.sort_by_key(|row| (!occupied.contains(row), row.abs_diff(focus)));
    wanted.truncate(room);
    wanted.sort_unstable();
    wanted
}
