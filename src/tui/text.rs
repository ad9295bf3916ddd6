//! Prose for the screen: Markdown, wrapping and padding.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme;
use crate::source::printable;

pub fn markdown(source: &str, width: usize) -> Vec<Line<'static>> {
    let (mut lines, mut spans, mut styles) = (Vec::new(), Vec::new(), vec![theme::PLAIN]);
    let (mut is_code, mut number, mut address) = (false, None, String::new());
    for event in Parser::new(source) {
        let style = styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(Tag::Emphasis) => {
                styles.push(style.add_modifier(Modifier::ITALIC | Modifier::BOLD))
            }
            Event::Start(Tag::Strong) => styles.push(style.patch(theme::KEY)),
            Event::End(TagEnd::Emphasis | TagEnd::Strong) => _ = styles.pop(),
            Event::Start(Tag::List(first)) => number = first,
            Event::Start(Tag::Link { dest_url, .. }) => address = dest_url.to_string(),
            Event::End(TagEnd::Link)
                if spans
                    .last()
                    .is_none_or(|last: &Span| last.content != address) =>
            {
                spans.push(dim(format!(" ({address})")))
            }
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::Text(code) if is_code => lines.extend(
                code.lines()
                    .map(|line| Line::styled(format!("  {}", printable(line)), theme::CODE)),
            ),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                spans.push(Span::styled(printable(&words), style))
            }
            Event::Code(code) => spans.push(Span::styled(printable(&code), theme::CODE)),
            Event::SoftBreak | Event::HardBreak => spans.push(Span::raw(" ")),
            Event::End(TagEnd::Item) => {
                let mark = number.as_mut().map_or("• ".into(), |next| {
                    format!("{}. ", std::mem::replace(next, *next + 1))
                });
                for (index, mut line) in wrap(
                    std::mem::take(&mut spans),
                    width.saturating_sub(mark.width()),
                )
                .into_iter()
                .enumerate()
                {
                    line.spans.insert(
                        0,
                        Span::styled(
                            if index == 0 {
                                mark.clone()
                            } else {
                                " ".repeat(mark.width())
                            },
                            theme::RUNNING,
                        ),
                    );
                    lines.push(line);
                }
            }
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::List(_) | TagEnd::CodeBlock,
            ) => {
                lines.extend(wrap(std::mem::take(&mut spans), width));
                lines.push(Line::default());
                is_code = false;
            }
            _ => {}
        }
    }
    lines.pop();
    lines
}

/// Text in which only `code` is marked, and everything else is taken as it stands.
pub fn with_code(text: &str, style: Style) -> Vec<Span<'static>> {
    printable(text)
        .split('`')
        .enumerate()
        .map(|(index, part)| {
            Span::styled(
                part.to_string(),
                if index % 2 == 1 { theme::CODE } else { style },
            )
        })
        .collect()
}

/// Breaks at spaces, and inside a word only if it is longer than a line.
pub fn wrap(spans: Vec<Span<'static>>, width: usize) -> Vec<Line<'static>> {
    wrap_hanging(spans, width, 0)
}

/// Every line but the first is indented.
pub fn wrap_hanging(
    spans: Vec<Span<'static>>,
    whole_width: usize,
    hang: usize,
) -> Vec<Line<'static>> {
    let characters: Vec<(char, Style)> = spans
        .iter()
        .flat_map(|span| span.content.chars().map(|c| (c, span.style)))
        .collect();
    let (mut lines, mut rest) = (Vec::new(), &characters[..]);
    while !rest.is_empty() {
        let (mut used, margin) = (0, if lines.is_empty() { 0 } else { hang });
        let (width, start) = (
            whole_width.saturating_sub(margin),
            rest.iter().take_while(|(c, _)| *c == ' ').count(),
        );
        let fitting = rest
            .iter()
            .take_while(|(c, _)| (used += c.width().unwrap_or(0), used <= width).1)
            .count()
            .max(1);
        let end = match fitting < rest.len() {
            true => rest[..=fitting]
                .iter()
                .rposition(|(c, _)| *c == ' ')
                .filter(|&space| space > start)
                .or(rest[..fitting]
                    .iter()
                    .rposition(|(c, _)| "([,".contains(*c))
                    .map(|at| at + 1))
                .unwrap_or(fitting),
            false => fitting,
        };
        let runs = rest[..end].chunk_by(|a, b| a.1 == b.1);
        lines.push(indent(
            margin,
            runs.map(|run| Span::styled(run.iter().map(|(c, _)| c).collect::<String>(), run[0].1))
                .collect(),
        ));
        rest = &rest[end + rest[end..].iter().take_while(|(c, _)| *c == ' ').count()..];
    }
    lines
}

/// Cuts or pads to exactly `width` columns. A cut ends in an ellipsis.
pub fn fit(spans: impl IntoIterator<Item = Span<'static>>, width: usize) -> Vec<Span<'static>> {
    let spans: Vec<Span> = spans.into_iter().collect();
    let is_cut = width > 0 && spans.iter().map(Span::width).sum::<usize>() > width;
    let (mut fitted, mut room) = (Vec::new(), width - usize::from(is_cut));
    for span in spans {
        let mut used = 0;
        let kept: String = span
            .content
            .chars()
            .take_while(|c| (used += c.width().unwrap_or(0), used <= room).1)
            .collect();
        let is_whole = kept.len() == span.content.len();
        room = room.saturating_sub(kept.width());
        fitted.push(Span::styled(kept, span.style));
        if !is_whole {
            break;
        }
    }
    fitted.extend(is_cut.then(|| Span::styled("…", theme::DIM)));
    fitted.push(Span::raw(" ".repeat(room)));
    fitted
}

/// `left` and `right` at the two ends of `width` columns. Where they do not both fit, `left` is cut.
pub fn spread(
    left: Vec<Span<'static>>,
    right: Vec<Span<'static>>,
    width: usize,
) -> Vec<Span<'static>> {
    let needed = right.iter().map(Span::width).sum::<usize>().min(width);
    [
        fit(left, (width - needed).saturating_sub(1)),
        fit([], usize::from(width > needed)),
        fit(right, needed),
    ]
    .concat()
}

pub fn indent(columns: usize, mut line: Line<'static>) -> Line<'static> {
    line.spans.insert(0, Span::raw(" ".repeat(columns)));
    line
}

pub fn dim(text: impl Into<String>) -> Span<'static> {
    Span::styled(printable(&text.into()), theme::DIM)
}

/// A trace may come from another system, so either slash parts its path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or("")
}

/// With `~` for the home folder.
pub fn short_path(path: &std::path::Path) -> String {
    let within_home = etcetera::home_dir()
        .ok()
        .and_then(|home| Some(std::path::Path::new("~").join(path.strip_prefix(home).ok()?)));
    within_home.unwrap_or(path.into()).display().to_string()
}

/// `share` of `width` columns, and never nothing for something.
pub fn bar(share: f64, width: usize) -> String {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * width as f64).ceil() as usize;
    format!(
        "{:width$}",
        "█".repeat(halves / 2) + if halves % 2 == 1 { "▌" } else { "" }
    )
}
