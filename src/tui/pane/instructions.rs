//! The kernel in PTX's style, with each lane on the instruction where its program counter is.

use ratatui::text::{Line, Span};

use super::{Lines, View, page};
use crate::analysis::instructions;
use crate::trace::{Mask, lanes};
use crate::tui::lanes::{BLANK, Columns};
use crate::tui::{text, theme};

/// How far to look for a waiting lane's next instruction.
const HORIZON: usize = 20_000;

pub fn lines(view: &View, height: usize) -> Lines {
    let (scope, cursor, listing) = (view.scope, view.cursor, &view.cursor.launch().listing);
    if scope.issues.is_empty() {
        return view.not_recorded("instructions");
    }
    let mut columns = Columns::within(
        view.width.saturating_sub(46).max(view.width / 3),
        cursor.launch().warp_size as usize,
    );
    columns.left = view.width.saturating_sub(columns.width()).min(56);
    let (now, mut places, mut seen): (_, _, Mask) = (scope.issues.get(scope.issue), [None; 64], 0);
    for issue in scope.issues[scope.issue..].iter().take(HORIZON) {
        lanes(issue.mask & !seen).for_each(|lane| places[lane] = Some(issue.instruction as usize));
        seen |= issue.mask;
    }
    let rows: Vec<(usize, String)> = listing
        .iter()
        .enumerate()
        .filter_map(|(index, each)| Some((index, instructions::text(each, scope.predicated)?)))
        .collect();
    let here = now
        .or(scope.issues.last())
        .map_or(0, |issue| issue.instruction as usize);
    let line_of = |index: usize| listing.get(index)?.site.map(|site| cursor.site(site).line);
    let mode = if scope.predicated {
        "short ifs predicated"
    } else {
        "with branches"
    };
    let mut lines = vec![columns.row(
        vec![text::dim(format!("warpscope's own code, {mode}"))],
        Vec::new(),
        columns.ruler(view.chosen()),
        Span::default(),
    )];
    let shown = page(
        rows.len(),
        rows.partition_point(|(index, _)| *index < here),
        height.saturating_sub(2),
    );
    for (order, (index, code)) in rows[shown].iter().enumerate() {
        let is_now = *index == here && now.is_some();
        let number = line_of(*index)
            .filter(|&line| order == 0 || Some(line) != line_of(index.wrapping_sub(1)))
            .map_or(String::new(), |line| line.to_string());
        let label = listing[*index]
            .label
            .as_ref()
            .filter(|_| !scope.predicated || rows.iter().any(|(_, code)| code.contains("bra")))
            .map_or(String::new(), |label| format!("{label}:"));
        let start = [
            Span::styled(
                format!("{}{number:>3} ", if is_now { '▶' } else { ' ' }),
                if is_now { theme::KEY } else { theme::DIM },
            ),
            text::dim(format!("{label:<4}")),
        ];
        let word = |word: &str| {
            let style = match word {
                _ if word.starts_with('@') => theme::WAITING,
                _ if word.contains(".uni") => theme::REJOIN,
                _ if word.starts_with("br") || word.starts_with("bar") => theme::BLOCKED,
                _ => theme::PLAIN,
            };
            Span::styled(
                crate::source::printable(word),
                if is_now {
                    style.patch(theme::BOLD)
                } else {
                    style
                },
            )
        };
        let cells = columns.cells(|lane| match now {
            Some(now) if is_now && now.mask >> lane & 1 == 1 => (
                '█',
                if view.chosen() == Some(lane) {
                    theme::PLAIN
                } else {
                    columns.running(lane)
                },
            ),
            // A predicated warp has one program counter, and its idle lanes go along with it.
            _ if matches!(
                &listing[here].predication,
                crate::trace::Predication::Guarded(_)
            ) && scope.predicated =>
            {
                if is_now && lane < cursor.threads().len() {
                    ('·', theme::WAITING)
                } else {
                    BLANK
                }
            }
            _ if places[lane] == Some(*index) => ('░', theme::WAITING),
            _ => BLANK,
        });
        lines.push(
            columns.row(
                start
                    .into_iter()
                    .chain(code.split_inclusive(' ').map(word))
                    .collect(),
                Vec::new(),
                cells,
                Span::default(),
            ),
        );
    }
    let statement = now
        .and_then(|issue| listing[issue.instruction as usize].site)
        .map(|site| &scope.listing.rows[scope.listing.row_of[site as usize]]);
    lines.push(statement.map_or_else(
        || {
            view.caption(if cursor.has_detail() {
                "the warp has ended"
            } else {
                "not recorded past here"
            })
        },
        |row| {
            Line::from(text::fit(
                [text::dim(format!("line {}:", row.line))]
                    .into_iter()
                    .chain(row.code.iter().cloned()),
                view.width,
            ))
        },
    ));
    lines
}
