//! Turns a lesson's Markdown into wrapped, styled lines.

use std::mem::take;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use super::spans::{Lines, Spans, bulleted, dim, styled};
use super::wrap::wrap;
use crate::source::printable;
use crate::tui::theme;

pub fn markdown(source: &str, columns: usize) -> Lines {
    let mut renderer = MarkdownRenderer {
        columns,
        ..MarkdownRenderer::default()
    };
    for event in Parser::new(source) {
        renderer.render(event);
    }
    // Every block is followed by a blank line, which the last one does not need.
    renderer.lines.pop();
    renderer.lines
}

#[derive(Default)]
struct MarkdownRenderer {
    columns: usize,
    lines: Lines,
    /// The paragraph or list item that is being read, not yet wrapped.
    pending: Spans,
    /// One for each emphasis that is open, the innermost last.
    styles: Vec<Style>,
    is_in_code_block: bool,
    /// `None` in a list with bullets.
    next_item_number: Option<u64>,
    link_address: String,
}

impl MarkdownRenderer {
    fn render(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(code) if self.is_in_code_block => {
                for line in code.lines() {
                    let indented = format!("  {}", printable(line));
                    self.lines.push(Line::styled(indented, theme::CODE));
                }
            }
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                self.pending.push(styled(words, self.style()));
            }
            Event::Code(code) => self.pending.push(styled(code, theme::CODE)),
            Event::SoftBreak | Event::HardBreak => self.pending.push(Span::raw(" ")),
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or(theme::PLAIN)
    }

    fn open(&mut self, tag: Tag) {
        match tag {
            Tag::Emphasis => {
                let style = self.style().add_modifier(Modifier::ITALIC | Modifier::BOLD);
                self.styles.push(style);
            }
            Tag::Strong => self.styles.push(self.style().patch(theme::KEY)),
            Tag::List(first_number) => self.next_item_number = first_number,
            Tag::Link { dest_url, .. } => self.link_address = dest_url.to_string(),
            Tag::CodeBlock(_) => self.is_in_code_block = true,
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => {
                self.styles.pop();
            }
            TagEnd::Link => self.close_link(),
            TagEnd::Item => self.close_item(),
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::List(_) | TagEnd::CodeBlock => {
                self.lines
                    .extend(wrap(take(&mut self.pending), self.columns));
                self.lines.push(Line::default());
                self.is_in_code_block = false;
            }
            _ => {}
        }
    }

    /// A link cannot be followed here, so its address is spelled out.
    fn close_link(&mut self) {
        let label = self.pending.last();
        if label.is_none_or(|label| label.content != self.link_address) {
            self.pending.push(dim(format!(" ({})", self.link_address)));
        }
    }

    fn close_item(&mut self) {
        let mut bullet = Span::styled("• ", theme::RUNNING);
        if let Some(number) = self.next_item_number {
            bullet = bullet.content(format!("{number}. "));
            self.next_item_number = Some(number + 1);
        }
        let room = self.columns.saturating_sub(bullet.width());
        let item = wrap(take(&mut self.pending), room);
        self.lines.extend(bulleted(bullet, item));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(source: &str, columns: usize) -> Vec<String> {
        let lines = markdown(source, columns);
        lines.iter().map(Line::to_string).collect()
    }

    #[test]
    fn list_items_are_numbered_and_hang() {
        let lines = rendered("Steps:\n\n3. one two\n4. three", 8);
        assert_eq!(lines, ["Steps:", "", "3. one", "   two", "4. three"]);
    }

    #[test]
    fn a_link_shows_its_address_once() {
        assert_eq!(rendered("[guide](a.md)", 40), ["guide (a.md)"]);
        assert_eq!(rendered("[a.md](a.md)", 40), ["a.md"]);
    }
}
