//! Shares the rows of a column among its panes, and draws them there.

use ratatui::layout::Rect;

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::tui::canvas::{Canvas, split_rows};

pub fn draw_column<'a>(
    context: &PaneContext,
    panes: impl Iterator<Item = &'a PaneSpec>,
    area: Rect,
    canvas: &mut Canvas,
) {
    let (panes, hints): (Vec<&PaneSpec>, Vec<SizeHint>) = panes
        .map(|pane| (pane, (pane.size)(context)))
        .filter(|(_, hint)| hint.most > 0)
        .unzip();
    canvas.note_overflow(area, hints.iter().map(|hint| hint.least).sum());
    let shares = share_rows(&hints, area.height.into());
    let mut rest = area;
    for (pane, rows) in panes.into_iter().zip(shares.rows) {
        let mut drawing = (pane.draw)(context, rows);
        drawing.lines.truncate(rows);
        let (own, _) = split_rows(rest, rows);
        canvas.draw(own, drawing);
        (_, rest) = split_rows(rest, rows + shares.gap);
    }
}

#[derive(Debug, PartialEq)]
struct RowShares {
    /// For each pane.
    rows: Vec<usize>,
    /// The blank rows between one pane and the next.
    gap: usize,
}

/// Gives each pane the least that it needs, then parts them if it can, and deals out the rest a row at a time.
fn share_rows(hints: &[SizeHint], height: usize) -> RowShares {
    let mut rows: Vec<usize> = hints.iter().map(|hint| hint.least).collect();
    let spare = height.saturating_sub(rows.iter().sum());
    let gaps = hints.len().saturating_sub(1);
    let gap = usize::from(spare >= gaps);
    for _ in 0..spare - gap * gaps {
        let wanting = (0..hints.len()).filter(|&pane| rows[pane] < hints[pane].most);
        let neediest = wanting.min_by_key(|&pane| weighted_rows(rows[pane], hints[pane].growth));
        let Some(pane) = neediest else { break };
        rows[pane] += 1;
    }
    RowShares { rows, gap }
}

/// How large a pane counts as. The next row goes to the one that counts as smallest.
fn weighted_rows(rows: usize, growth: Growth) -> usize {
    match growth {
        Growth::First => 0,
        Growth::Double => rows / 2,
        Growth::Usual => rows,
        Growth::TwoThirds => rows * 3 / 2,
        Growth::Quarter => rows * 4,
        Growth::Leftovers => usize::MAX,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leftovers_go_out_only_once_the_others_are_full() {
        let endless = SizeHint::between(3, 1000).growing(Growth::Leftovers);
        let hints = [SizeHint::between(4, 10), endless];
        assert_eq!(share_rows(&hints, 12).rows, [8, 3]);
        assert_eq!(share_rows(&hints, 20).rows, [10, 9]);
    }

    #[test]
    fn gaps_go_before_any_pane_is_cut() {
        let shares = share_rows(&[SizeHint::exactly(3); 3], 10);
        assert_eq!(shares.rows, [3, 3, 3]);
        assert_eq!(shares.gap, 0);
    }
}
