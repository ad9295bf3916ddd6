//! Draws the paths that could run next, while the learner plays scheduler.

use ratatui::text::{Line, Span};

use crate::trace::{Offer, OfferedPath, first_lanes, lane_list};
use crate::tui::action::Action;
use crate::tui::canvas::Drawing;
use crate::tui::player::Player;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

/// Fewer rows than this would not show that there is a choice.
const LEAST_ROWS: usize = 2;

pub fn draw(player: &Player, runnable: &Offer, width: usize, height: usize) -> Drawing {
    let paths = &runnable.paths;
    let chosen = player.chosen_path.unwrap_or(0);
    let caption = if paths.is_empty() {
        "No warp is left to run. ← takes a step back."
    } else {
        "You are the scheduler. Who runs next?"
    };
    let mut drawing = Drawing::from(vec![Line::styled(caption, theme::WAITING)]);
    let rows = height.saturating_sub(1).max(LEAST_ROWS);
    for index in text::viewport(paths.len(), chosen, rows) {
        let row = describe(player, paths[index], index == chosen);
        drawing.target_next_line(width, Action::Choose(index));
        drawing.lines.push(text::fit_line(row, width));
    }
    drawing
}

fn describe(player: &Player, path: OfferedPath, is_chosen: bool) -> Spans {
    let threads = player.cursor.block().warps.get(path.warp as usize);
    let is_whole_warp = threads.is_some_and(|threads| path.mask == first_lanes(threads.len()));
    let mut who = format!("{} warp {}", text::pointer(is_chosen), path.warp);
    if !is_whole_warp {
        who += &format!(", {}", lane_list(path.mask));
    }
    let statement = player.listing.row_of(path.site);
    let mut spans = vec![
        Span::styled(who, theme::key_or_dim(is_chosen)),
        text::dim(format!("  line {}:", statement.at.line)),
    ];
    spans.extend(statement.code.iter().cloned());
    spans
}
