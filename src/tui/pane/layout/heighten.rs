//! Makes a drawing several times as high. Its marks grow, and its words stay as they are, with room between them.

use ratatui::text::{Line, Span};

use crate::tui::canvas::Drawing;

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// The first `heading_rows` lines are left alone.
pub fn heightened(drawing: Drawing, heading_rows: usize, times: usize) -> Drawing {
    if times == 1 {
        return drawing;
    }
    let mut tall = Drawing::default();
    for (y, line) in drawing.lines.into_iter().enumerate() {
        if y < heading_rows {
            tall.lines.push(line);
            continue;
        }
        for row in 0..times {
            let spans = line
                .spans
                .iter()
                .map(|span| slice_of_span(span, row, times));
            tall.lines.push(Line::from_iter(spans).style(line.style));
        }
    }
    let moved = |y: u16| y + y.saturating_sub(heading_rows as u16) * (times as u16 - 1);
    for mut target in drawing.targets {
        let bottom = moved(target.area.bottom());
        target.area.y = moved(target.area.y);
        target.area.height = bottom - target.area.y;
        tall.targets.push(target);
    }
    tall
}

/// What a span has in one of its `rows`, counted from the top.
fn slice_of_span(span: &Span, row: usize, rows: usize) -> Span<'static> {
    // A mark among words is part of a legend.
    let has_words = span.content.contains(char::is_alphabetic);
    let middle = rows / 2;
    let mut slice = String::new();
    for symbol in span.content.chars() {
        let mark = slice_of_mark(symbol, row, rows).filter(|_| !has_words);
        match mark.or(slice_of_frame(symbol, row, middle)) {
            Some(part) => slice.push(part),
            None if row == middle => slice.push(symbol),
            None => slice += &" ".repeat(Span::raw(symbol.to_string()).width()),
        }
    }
    Span::styled(slice, span.style)
}

/// A solid mark stops short of the top, so that it stands apart from the one above it.
fn slice_of_mark(symbol: char, row: usize, rows: usize) -> Option<char> {
    let eighths_high = match symbol {
        '░' | '▒' | '▌' | '▐' if row == 0 => return Some(' '),
        '░' | '▒' | '▌' | '▐' => return Some(symbol),
        '█' | '▇' | '■' => 8 * rows - 4,
        '▁'..='▆' => (symbol as usize - '▁' as usize + 1) * rows,
        _ => return None,
    };
    let below = 8 * (rows - 1 - row);
    Some(EIGHTHS[eighths_high.saturating_sub(below).min(8)])
}

/// The sides of a box run on through the rows that are added.
fn slice_of_frame(symbol: char, row: usize, middle: usize) -> Option<char> {
    let is_side = match symbol {
        '│' => true,
        '╭' | '╮' => row > middle,
        '╰' | '╯' => row < middle,
        _ => false,
    };
    is_side.then_some('│')
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;

    use super::*;
    use crate::tui::action::Action;

    #[test]
    fn marks_and_targets_grow_and_words_do_not() {
        let body = Line::from(vec![Span::raw("a █ "), Span::raw("█·▄░")]);
        let mut drawing = Drawing::from(vec![Line::raw("█ heading"), body]);
        drawing.add_target(Rect::new(4, 1, 1, 1), Action::ChooseLane(0));
        let tall = heightened(drawing, 1, 2);
        let rows: Vec<String> = tall.lines.iter().map(Line::to_string).collect();
        assert_eq!(rows, ["█ heading", "    ▄   ", "a █ █·█░"]);
        assert_eq!(tall.targets[0].area, Rect::new(4, 1, 1, 2));
    }
}
