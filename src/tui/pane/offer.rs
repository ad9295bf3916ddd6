//! The paths that could run next, while the learner plays scheduler.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Lines, View, page};
use crate::trace::{first_lanes, lane_list};
use crate::tui::keys::Action;
use crate::tui::{text, theme};

pub fn lines(view: &View, height: usize) -> (Lines, Vec<(Rect, Action)>) {
    let (paths, chosen) = (
        view.scope.offer().map_or(&[][..], |offer| &offer.paths),
        view.scope.choice.unwrap_or(0),
    );
    let shown = page(paths.len(), chosen, height.saturating_sub(1).max(2));
    let row = |index: usize| {
        let (path, style) = (
            paths[index],
            if index == chosen {
                theme::KEY
            } else {
                theme::DIM
            },
        );
        let is_whole = view
            .cursor
            .block()
            .warps
            .get(path.warp as usize)
            .is_some_and(|threads| path.mask == first_lanes(threads.len()));
        let who = format!(
            "{} warp {}{}",
            if index == chosen { '▶' } else { ' ' },
            path.warp,
            if is_whole {
                String::new()
            } else {
                format!(", {}", lane_list(path.mask))
            }
        );
        let source = &view.scope.listing.rows[view.scope.listing.row_of[path.site as usize]];
        Line::from(text::fit(
            [
                Span::styled(who, style),
                text::dim(format!("  line {}:", source.line)),
            ]
            .into_iter()
            .chain(source.code.iter().cloned()),
            view.width,
        ))
    };
    let caption = Line::styled(
        if paths.is_empty() {
            "No warp is left to run. ← takes a step back."
        } else {
            "You are the scheduler. Who runs next?"
        },
        theme::WAITING,
    );
    let targets = shown
        .clone()
        .zip(1..)
        .map(|(index, y)| (Rect::new(0, y, view.width as u16, 1), Action::Choose(index)))
        .collect();
    (
        [caption].into_iter().chain(shown.map(row)).collect(),
        targets,
    )
}
