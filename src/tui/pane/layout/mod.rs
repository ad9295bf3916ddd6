//! Shares the rows of a column among its panes, and draws them there.

mod heighten;

use ratatui::layout::Rect;

use super::context::PaneContext;
use super::spec::{Growth, PaneSpec, SizeHint};
use crate::tui::canvas::{Canvas, split_rows};
use heighten::heightened;

const MOST_TIMES_AS_HIGH: usize = 4;

pub fn draw_column<'a>(
    context: &PaneContext,
    panes: impl Iterator<Item = &'a PaneSpec>,
    area: Rect,
    canvas: &mut Canvas,
) {
    let (panes, hints): (Vec<&PaneSpec>, Vec<SizeHint>) = panes
        .enumerate()
        .map(|(index, pane)| (pane, size_hint(context, pane, index)))
        .filter(|(_, hint)| hint.most > 0)
        .unzip();
    canvas.note_overflow(area, hints.iter().map(|hint| hint.least).sum());
    let height = usize::from(area.height);
    let mut shares = share_rows(&hints, height);
    let mut times = vec![1; panes.len()];
    if context.is_enlarged {
        times = enlarge(&panes, &hints, &mut shares, height);
    }
    let mut rest = area;
    for ((pane, rows), times) in panes.into_iter().zip(shares.rows).zip(times) {
        let mut drawing = (pane.draw)(context, rows);
        drawing.lines.truncate(rows);
        let heading_rows = pane.heightens_below.unwrap_or(0);
        let rows = rows + rows.saturating_sub(heading_rows) * (times - 1);
        let (own, _) = split_rows(rest, rows);
        canvas.draw(own, heightened(drawing, heading_rows, times));
        (_, rest) = split_rows(rest, rows + shares.gap);
    }
}

fn size_hint(context: &PaneContext, pane: &PaneSpec, index: usize) -> SizeHint {
    let hint = (pane.size)(context);
    if index < context.leading_panes && hint.growth != Growth::Leftovers {
        return hint.growing(Growth::First);
    }
    hint
}

/// Spends the rows that the panes do not need on making them higher, each in turn. Gives how many times as high each is.
fn enlarge(
    panes: &[&PaneSpec],
    hints: &[SizeHint],
    shares: &mut RowShares,
    height: usize,
) -> Vec<usize> {
    for (rows, hint) in shares.rows.iter_mut().zip(hints) {
        *rows = hint.comfortable().min(*rows);
    }
    let gaps = shares.gap * panes.len().saturating_sub(1);
    let mut spare = height.saturating_sub(shares.rows.iter().sum::<usize>() + gaps);
    let mut times = vec![1; panes.len()];
    for _ in 1..MOST_TIMES_AS_HIGH {
        for (index, pane) in panes.iter().enumerate() {
            let cost = pane
                .heightens_below
                .map(|heading| shares.rows[index].saturating_sub(heading));
            if let Some(cost) = cost.filter(|&cost| cost <= spare) {
                spare -= cost;
                times[index] += 1;
            }
        }
    }
    // What is still left goes back to a pane that has more to show.
    for (index, hint) in hints.iter().enumerate() {
        let more = (spare / times[index]).min(hint.most - shares.rows[index]);
        shares.rows[index] += more;
        spare -= more * times[index];
    }
    times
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
