//! The source, with each lane drawn on the line where its program counter is.

use std::collections::BTreeSet;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::View;
use crate::trace::{LaneState, Reason, Step};
use crate::tui::keys::Action;
use crate::tui::lanes::{BLANK, Glyph};
use crate::tui::listing::Listing;
use crate::tui::{text, theme};

/// A longer line is cut.
const MOST_PARTS: usize = 4;

/// The width of the marker and the line number.
pub fn gutter(listing: &Listing) -> usize {
    listing.rows.iter().map(|row| row.line).max().unwrap_or(1).ilog10() as usize + 4
}

pub fn height(view: &View) -> usize {
    let rows = 0..view.scope.listing.rows.len();
    1 + rows
        .map(|index| {
            parts(view, index).len() + usize::from(view.is_large && view.scope.listing.rows[index].has_statement)
        })
        .take(400)
        .sum::<usize>()
}

/// No lane ever stands on a line without a statement, so it may use their room.
fn is_free(listing: &Listing, index: usize) -> bool {
    !listing.rows[index].has_statement && index + 1 < listing.rows.len()
}

/// A row's code, wrapped so that it stays clear of the lanes.
fn parts(view: &View, index: usize) -> Vec<Vec<Span<'static>>> {
    let (listing, code) = (&view.scope.listing, &view.scope.listing.rows[index].code);
    let room = if is_free(listing, index) { view.width } else { view.columns.left.saturating_sub(1) }
        .saturating_sub(gutter(listing));
    if code.iter().map(Span::width).sum::<usize>() <= room {
        return vec![code.clone()];
    }
    let indent =
        (code.iter().flat_map(|span| span.content.chars()).take_while(|c| *c == ' ').count() + 2).min(room / 2);
    let mut parts = text::wrap_hanging(code.clone(), room, indent).into_iter().map(|line| line.spans);
    let mut kept: Vec<_> = parts.by_ref().take(MOST_PARTS).collect();
    kept.last_mut().into_iter().zip(parts.next()).for_each(|(last, _)| last.push(text::dim("…")));
    kept
}

/// The rows to show, and whether each that has a statement gets an extra line for taller lanes.
fn shown(view: &View, height: usize) -> (Vec<usize>, bool) {
    let (cursor, listing) = (view.cursor, &view.scope.listing);
    let row_of = |step: &Step| listing.row_of[step.site as usize];
    let waiting = places(view).into_iter().flatten().filter(|(_, _, word)| *word != "done").map(|(row, ..)| row);
    let occupied: BTreeSet<usize> = waiting.chain(cursor.rejoin().map(row_of)).collect();
    let focus = cursor.step().or(cursor.step_at(cursor.len().wrapping_sub(1))).map_or(0, row_of);
    let fitting = (1..height)
        .rev()
        .map(|room| choose_rows(listing, focus, occupied.clone(), room))
        .find(|rows| rows.iter().map(|&index| parts(view, index).len()).sum::<usize>() < height);
    (fitting.unwrap_or_default(), view.is_large && height >= self::height(view))
}

pub fn breakpoints(view: &View, height: usize) -> Vec<(Rect, Action)> {
    let ((rows, is_tall), mut y) = (shown(view, height), 1);
    let target = |index: usize| {
        let row = &view.scope.listing.rows[index];
        let area = Rect::new(
            0,
            y,
            view.columns.left as u16,
            parts(view, index).len() as u16 + u16::from(is_tall && row.has_statement),
        );
        y += area.height;
        row.has_statement.then_some((area, Action::Breakpoint(Some((row.file, row.line)))))
    };
    rows.into_iter().filter_map(target).collect()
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
    let (shown, is_tall) = shown(view, height);
    let file = now.or(shown.first().copied()).map_or(0, |row| listing.rows[row].file as usize);
    let name = cursor.trace.files[file].name.rsplit(['/', '\\']).next().unwrap_or("");
    let mut lines = vec![columns.row(
        vec![text::dim(name)],
        vec![text::dim(if columns.left > 24 { "PC of lane" } else { "" })],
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
        let stop = if row.column == 0 && view.scope.breakpoints.contains(&(row.file, row.line)) {
            Span::styled("●", theme::ERROR)
        } else {
            Span::raw(" ")
        };
        let start =
            vec![Span::styled(marker.to_string(), style), stop, Span::styled(format!("{number:>digits$} "), style)];
        let mut parts = parts(view, index);
        parts.extend((is_tall && row.has_statement).then(Vec::new));
        for (part, code) in parts.into_iter().enumerate() {
            let code =
                code.into_iter().map(|span| if now == Some(index) { span.patch_style(theme::BOLD) } else { span });
            let code: Vec<Span> = if part == 0 { start.clone() } else { vec![Span::raw(" ".repeat(digits + 3))] }
                .into_iter()
                .chain(code)
                .collect();
            lines.push(match part {
                _ if is_free(listing, index) => text::fit(code, view.width).into(),
                0 => columns.row(code, Vec::new(), cells.clone(), word.clone()),
                _ => columns.row(
                    code,
                    Vec::new(),
                    if is_tall && rejoining == 0 { cells.clone() } else { Vec::new() },
                    Span::default(),
                ),
            });
        }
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
