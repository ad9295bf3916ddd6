//! Builds one line of text out of spans.

use std::ops::Range;
use std::path::Path;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::printable;
use crate::tui::theme;

pub type Spans = Vec<Span<'static>>;
pub type Lines = Vec<Line<'static>>;

/// A span that is safe to draw, whatever control characters a user's text holds.
pub fn styled(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(text.as_ref()), style)
}

pub fn plain(text: impl AsRef<str>) -> Span<'static> {
    styled(text, theme::PLAIN)
}

pub fn dim(text: impl AsRef<str>) -> Span<'static> {
    styled(text, theme::DIM)
}

pub fn blank(columns: usize) -> Span<'static> {
    Span::raw(" ".repeat(columns))
}

/// Text in which only `code` is marked, and everything else is taken as it stands.
pub fn with_code(text: &str, style: Style) -> Spans {
    let mut spans = Vec::new();
    for (index, part) in printable(text).split('`').enumerate() {
        let is_code = index % 2 == 1;
        let style = if is_code { theme::CODE } else { style };
        spans.push(Span::styled(part.to_string(), style));
    }
    spans
}

/// The mark before the chosen row of a list, or the space that keeps the other rows in line with it.
pub fn pointer(is_chosen: bool) -> char {
    if is_chosen { '▶' } else { ' ' }
}

pub fn width(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// The longest start of `text` that fits in `columns`.
pub fn prefix_within(text: &str, columns: usize) -> &str {
    let mut used = 0;
    for (offset, character) in text.char_indices() {
        used += character.width().unwrap_or(0);
        if used > columns {
            return &text[..offset];
        }
    }
    text
}

/// Cuts or pads to exactly `columns`. A cut ends in an ellipsis.
pub fn fit(spans: impl IntoIterator<Item = Span<'static>>, columns: usize) -> Spans {
    let spans: Spans = spans.into_iter().collect();
    let is_cut = columns > 0 && width(&spans) > columns;
    let mut room = columns - usize::from(is_cut);
    let mut fitted = Vec::new();
    for span in spans {
        let kept = prefix_within(&span.content, room);
        room = room.saturating_sub(kept.width());
        fitted.push(Span::styled(kept.to_string(), span.style));
        if kept.len() < span.content.len() {
            break;
        }
    }
    if is_cut {
        fitted.push(dim("…"));
    }
    fitted.push(blank(room));
    fitted
}

pub fn fit_line(spans: impl IntoIterator<Item = Span<'static>>, columns: usize) -> Line<'static> {
    Line::from(fit(spans, columns))
}

/// Puts `left` and `right` at the two ends of `columns`. Where they do not both fit, `left` is cut.
pub fn spread(left: Spans, right: Spans, columns: usize) -> Spans {
    let right_width = width(&right).min(columns);
    let gap = usize::from(columns > right_width);
    let mut spans = fit(left, columns - right_width - gap);
    spans.push(blank(gap));
    spans.extend(fit(right, right_width));
    spans
}

pub fn prefixed(first: Span<'static>, rest: impl IntoIterator<Item = Span<'static>>) -> Spans {
    std::iter::once(first).chain(rest).collect()
}

/// Puts `bullet` before the first line, and indents the others to match.
pub fn bulleted(bullet: Span<'static>, mut lines: Lines) -> Lines {
    for (index, line) in lines.iter_mut().enumerate() {
        let margin = if index == 0 {
            bullet.clone()
        } else {
            blank(bullet.width())
        };
        line.spans.insert(0, margin);
    }
    lines
}

/// A bar across `share` of `columns`, padded to all of them. It is empty only for a share of zero.
pub fn bar(share: f64, columns: usize) -> String {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * columns as f64).ceil() as usize;
    let mut bar = "█".repeat(halves / 2);
    if halves % 2 == 1 {
        bar.push('▌');
    }
    format!("{bar:columns$}")
}

/// A block as high as `part` is of `whole`, or a dot for nothing.
pub fn level(part: usize, whole: usize) -> char {
    // The highest is not a full block, which would run into the row above.
    const EIGHTHS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '▇'];
    EIGHTHS[(part.min(whole) * 8).div_ceil(whole)]
}

/// The items in sight, when `count` are shown `size` at a time and `chosen` must be among them.
///
/// It turns whole pages, so that a list stays still while the choice moves through it.
pub fn viewport(count: usize, chosen: usize, size: usize) -> Range<usize> {
    let page_start = chosen / size.max(1) * size;
    let first = page_start.min(count.saturating_sub(size));
    first..count.min(first + size)
}

/// A trace may come from another system, so either kind of slash divides its path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or("")
}

/// With `~` for the home folder.
pub fn short_path(path: &Path) -> String {
    if let Ok(home) = etcetera::home_dir()
        && let Ok(within_home) = path.strip_prefix(home)
    {
        return Path::new("~").join(within_home).display().to_string();
    }
    path.display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitting_pads_or_cuts_to_the_exact_width() {
        let fitted = |text: &str, columns: usize| fit_line([plain(text)], columns).to_string();
        assert_eq!(fitted("warp", 6), "warp  ");
        assert_eq!(fitted("warpscope", 6), "warps…");
        assert_eq!(fitted("线程束", 4), "线… ");
    }

    #[test]
    fn the_viewport_turns_whole_pages_and_the_last_is_full() {
        assert_eq!(viewport(10, 3, 4), 0..4);
        assert_eq!(viewport(10, 4, 4), 4..8);
        assert_eq!(viewport(10, 9, 4), 6..10);
        assert_eq!(viewport(2, 1, 4), 0..2);
    }

    #[test]
    fn the_smallest_share_still_shows() {
        assert_eq!(bar(0.001, 3), "▌  ");
        assert_eq!(level(1, 64), '▁');
        assert_eq!(level(0, 64), '·');
    }
}
