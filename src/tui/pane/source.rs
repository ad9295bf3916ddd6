//! The source, with each lane drawn on the line where its program counter is.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::View;
use crate::analysis::barrier::{Standing, standings};
use crate::trace::{LaneState, Mask, Reason, Step};
use crate::tui::keys::Action;
use crate::tui::lanes::{BLANK, Glyph};
use crate::tui::listing::Listing;
use crate::tui::{text, theme};

/// A longer line is cut.
const MOST_PARTS: usize = 3;

/// The width of the marker and the line number.
pub fn gutter(listing: &Listing) -> usize {
    listing
        .rows
        .iter()
        .map(|row| row.line)
        .max()
        .unwrap_or(1)
        .ilog10() as usize
        + 4
}

pub fn height(view: &View) -> usize {
    1 + (0..view.scope.listing.rows.len())
        .map(|index| parts(view, index, Spacing::Tall).0.len())
        .take(400)
        .sum::<usize>()
}

/// How much room a row keeps for lanes that are not on it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spacing {
    Tight,
    /// A line of its own where its code is long, so that nothing moves when they come.
    Steady,
    /// And on a projector a second one.
    Tall,
}

/// A row's lines of code, and the first on which lanes are drawn. Code runs on over the lanes' columns, and they go below it.
fn parts(view: &View, index: usize, spacing: Spacing) -> (Vec<Vec<Span<'static>>>, usize) {
    let (listing, row) = (&view.scope.listing, &view.scope.listing.rows[index]);
    let room = view.width.saturating_sub(gutter(listing));
    let indent = (row
        .code
        .iter()
        .flat_map(|span| span.content.chars())
        .take_while(|c| *c == ' ')
        .count()
        + 2)
    .min(room / 2);
    let mut parts: Vec<_> = text::wrap_hanging(row.code.clone(), room, indent)
        .into_iter()
        .map(|line| line.spans)
        .collect();
    if parts.len() > MOST_PARTS {
        parts.truncate(MOST_PARTS);
        parts[MOST_PARTS - 1].push(text::dim("…"));
    }
    let is_clear = parts.last().is_some_and(|last| {
        gutter(listing) + last.iter().map(Span::width).sum::<usize>() < view.columns.left
    });
    let first = parts.len() - usize::from(is_clear);
    // Lanes that have ended stand on the last row.
    if parts.is_empty()
        || spacing >= Spacing::Steady && (row.has_statement || index + 1 == listing.rows.len())
    {
        parts.resize(
            first + 1 + usize::from(spacing == Spacing::Tall && view.is_large && row.has_statement),
            Vec::new(),
        );
    }
    (parts, first)
}

/// The rows to show, each with its spacing.
fn shown(view: &View, height: usize, others: &OtherWarps) -> Vec<(usize, Spacing)> {
    let (cursor, listing) = (view.cursor, &view.scope.listing);
    let row_of = |step: &Step| listing.row_of[step.site as usize];
    let waiting = places(view)
        .into_iter()
        .flatten()
        .filter(|(_, _, word)| *word != "done")
        .map(|(row, ..)| row);
    let occupied: BTreeSet<usize> = waiting
        .chain(cursor.rejoin().map(row_of))
        .chain(others.keys().copied())
        .collect();
    let focus = cursor
        .step()
        .or(cursor.step_at(cursor.len().wrapping_sub(1)))
        .map_or(0, row_of);
    let spaced = |rows: Vec<usize>, spacing: Spacing| {
        let own = |index: usize| {
            if spacing == Spacing::Tight && occupied.contains(&index) {
                Spacing::Steady
            } else {
                spacing
            }
        };
        rows.into_iter()
            .map(|index| (index, own(index)))
            .collect::<Vec<_>>()
    };
    let whole = [Spacing::Tall, Spacing::Steady]
        .into_iter()
        .filter(|_| listing.rows.len() < height)
        .map(|spacing| spaced((0..listing.rows.len()).collect(), spacing));
    let windows = (1..height).rev().map(|room| {
        spaced(
            choose_rows(listing, focus, occupied.clone(), room),
            Spacing::Tight,
        )
    });
    let fits = |rows: &Vec<(usize, Spacing)>| {
        rows.iter()
            .map(|&(index, spacing)| parts(view, index, spacing).0.len())
            .sum::<usize>()
            < height
    };
    whole.chain(windows).find(fits).unwrap_or_default()
}

pub fn breakpoints(view: &View, height: usize) -> Vec<(Rect, Action)> {
    let mut y = 1;
    let target = |(index, spacing): (usize, Spacing)| {
        let row = &view.scope.listing.rows[index];
        let area = Rect::new(
            0,
            y,
            view.columns.left as u16,
            parts(view, index, spacing).0.len() as u16,
        );
        y += area.height;
        row.has_statement
            .then_some((area, Action::Breakpoint(Some((row.file, row.line)))))
    };
    shown(view, height, &other_warps(view))
        .into_iter()
        .filter_map(target)
        .collect()
}

/// Where the picture is of a whole block: by row, the other warps, and the lanes with which each waits at a barrier.
type OtherWarps = BTreeMap<usize, Vec<(usize, Option<Mask>)>>;

fn other_warps(view: &View) -> OtherWarps {
    let mut rows = OtherWarps::new();
    let all = if view.scope.follows_block() {
        standings(view.cursor)
    } else {
        Vec::new()
    };
    for (warp, standing) in all
        .into_iter()
        .enumerate()
        .filter(|(warp, _)| *warp != view.cursor.warp())
    {
        let (site, waiting) = match standing {
            Standing::Arrived(site, mask) => (site, Some(mask)),
            Standing::Running(Some(site)) => (site, None),
            _ => continue,
        };
        rows.entry(view.scope.listing.row_of[site as usize])
            .or_default()
            .push((warp, waiting));
    }
    rows
}

/// The lanes and the word for a row on which only other warps stand.
fn of_other_warps(
    view: &View,
    warps: &[(usize, Option<Mask>)],
) -> (Vec<Span<'static>>, Span<'static>) {
    let waiting = warps.iter().find_map(|(_, waiting)| *waiting);
    let (glyph, style) = if waiting.is_some() {
        ('▒', theme::BLOCKED)
    } else {
        ('─', theme::DIM)
    };
    let word = if let [(warp, _)] = warps {
        format!("warp {warp}")
    } else {
        format!("{} more", warps.len())
    };
    (
        view.columns.cells(|lane| {
            if waiting.is_none_or(|mask| mask >> lane & 1 == 1) {
                (glyph, style)
            } else {
                BLANK
            }
        }),
        Span::styled(word, style),
    )
}

/// Each lane's row, glyph and word. Lanes that have nothing left to run are on the last row.
fn places(view: &View) -> Vec<Option<(usize, Glyph, &'static str)>> {
    let (cursor, listing) = (view.cursor, &view.scope.listing);
    let last = listing.rows.len().saturating_sub(1);
    let place = |lane: usize| match cursor.lane(lane) {
        LaneState::Running => Some((
            listing.row_of[cursor.step()?.site as usize],
            ('█', view.columns.running(lane)),
            "running",
        )),
        LaneState::Idle(idle) => Some(
            match (
                idle.at.map(|site| listing.row_of[site as usize]),
                idle.reason,
            ) {
                (None, _) => (last, ('·', theme::DIM), "done"),
                (Some(row), Reason::Barrier) => (row, ('▒', theme::BLOCKED), "barrier"),
                (Some(row), Reason::WarpSync) => (row, ('▒', theme::BLOCKED), "sync"),
                (Some(row), Reason::Polling) => (row, ('◆', theme::BLOCKED), "spins"),
                (Some(row), _) => (row, ('░', theme::WAITING), "waiting"),
            },
        ),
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
    let (places, rejoin) = (
        places(view),
        cursor.rejoin().map(|step| (row_of(step.site), step.mask)),
    );
    let now = cursor.step().map(|step| row_of(step.site));
    let others = other_warps(view);
    let shown = shown(view, height, &others);
    let file = now
        .or(shown.first().map(|(index, _)| *index))
        .map_or(0, |row| listing.rows[row].file as usize);
    let name = text::file_name(&cursor.trace.files[file].name);
    let mut lines = vec![columns.row(
        vec![text::dim(name)],
        vec![text::dim(if columns.left > 24 { "PC of lane" } else { "" })],
        columns.ruler(view.chosen()),
        Span::default(),
    )];
    let digits = gutter(listing) - 3;
    for (order, &(index, spacing)) in shown.iter().enumerate() {
        let row = &listing.rows[index];
        let here = |lane: usize| {
            places
                .get(lane)
                .copied()
                .flatten()
                .filter(|(at, ..)| *at == index)
        };
        let rejoining = rejoin
            .filter(|&(at, _)| at == index)
            .map_or(0, |(_, mask)| mask);
        let cells = columns.cells(|lane| match here(lane) {
            Some((_, (glyph, _), _)) if view.chosen() == Some(lane) => (glyph, theme::PLAIN),
            Some((_, glyph, _)) => glyph,
            None if rejoining >> lane & 1 == 1 => ('╌', theme::REJOIN),
            None => BLANK,
        });
        let word = match (0..places.len())
            .filter_map(here)
            .max_by_key(|(_, (glyph, _), _)| (*glyph == '█', *glyph != '·'))
        {
            Some((_, ('█', style), _)) if view.scope.follows_block() => {
                Span::styled(format!("warp {}", cursor.warp()), style)
            }
            Some((_, (_, style), word)) if rejoining == 0 || word != "waiting" => {
                Span::styled(word, style)
            }
            _ if rejoining != 0 => Span::styled("rejoin", theme::REJOIN),
            _ => Span::default(),
        };
        let (cells, word) = others
            .get(&index)
            .filter(|_| word.content.is_empty())
            .map_or((cells, word), |warps| of_other_warps(view, warps));
        let follows_gap = order > 0
            && (shown[order - 1].0 + 1 != index
                || listing.rows[index - 1].line.abs_diff(row.line) > 1);
        let (marker, style) = if now == Some(index) {
            ('▶', theme::KEY)
        } else {
            (if follows_gap { '┆' } else { ' ' }, theme::DIM)
        };
        let number = if row.column == 0 {
            row.line.to_string()
        } else {
            String::new()
        };
        let stop = if row.column == 0 && view.scope.breakpoints.contains(&(row.file, row.line)) {
            Span::styled("●", theme::ERROR)
        } else {
            Span::raw(" ")
        };
        let start = vec![
            Span::styled(marker.to_string(), style),
            stop,
            Span::styled(format!("{number:>digits$} "), style),
        ];
        let (parts, first) = parts(view, index, spacing);
        for (part, code) in parts.into_iter().enumerate() {
            let code = code.into_iter().map(|span| {
                if now == Some(index) {
                    span.patch_style(theme::BOLD)
                } else {
                    span
                }
            });
            let code: Vec<Span> = if part == 0 {
                start.clone()
            } else {
                vec![Span::raw(" ".repeat(digits + 3))]
            }
            .into_iter()
            .chain(code)
            .collect();
            lines.push(match part {
                _ if part == first => columns.row(code, Vec::new(), cells.clone(), word.clone()),
                _ if part > first && rejoining == 0 => {
                    columns.row(code, Vec::new(), cells.clone(), Span::default())
                }
                _ => text::fit(code, view.width).into(),
            });
        }
    }
    lines
}

/// A window that moves in strides, so that the code stays still while lanes fall through it. Rows that hold lanes
/// but lie outside take the place of those at its edges.
fn choose_rows(
    listing: &Listing,
    focus: usize,
    occupied: BTreeSet<usize>,
    room: usize,
) -> Vec<usize> {
    let (count, stride) = (listing.rows.len(), (room / 2).max(1));
    let (top, bottom) = (
        listing.row_of.iter().min().unwrap_or(&0),
        listing.row_of.iter().max().unwrap_or(&0),
    );
    let first = match bottom - top <= room {
        true => (bottom + 1).saturating_sub(room).min(focus),
        false => focus.saturating_sub(room / 4) / stride * stride,
    };
    let first = first.min(count.saturating_sub(room));
    let mut wanted: Vec<usize> = occupied
        .iter()
        .copied()
        .chain(first..count.min(first + room))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    wanted.sort_by_key(|row| (!occupied.contains(row), row.abs_diff(focus)));
    wanted.truncate(room);
    wanted.sort_unstable();
    wanted
}
