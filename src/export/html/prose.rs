//! A lesson's Markdown as HTML. Any HTML in it stays text, as it does on the terminal.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::export::svg::escaped;

pub fn blocks(markdown: &str) -> String {
    let mut html = String::new();
    for event in Parser::new(markdown) {
        html += &match event {
            Event::Start(Tag::Link { dest_url, .. }) if is_web_address(&dest_url) => {
                format!(r#"<a href="{}">"#, escaped(&dest_url))
            }
            Event::Start(Tag::List(Some(first))) => format!(r#"<ol start="{first}">"#),
            Event::Start(tag) => {
                element(tag.to_end()).map_or(String::new(), |name| format!("<{name}>"))
            }
            Event::End(tag) => element(tag).map_or(String::new(), |name| format!("</{name}>")),
            Event::Code(code) => format!("<code>{}</code>", escaped(&code)),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                text.split('\n').map(escaped).collect::<Vec<_>>().join("\n")
            }
            Event::SoftBreak | Event::HardBreak => " ".into(),
            _ => String::new(),
        };
    }
    html
}

/// Text in which only `code` is marked.
pub fn with_code(text: &str) -> String {
    let mut html = String::new();
    for (index, part) in text.split('`').map(escaped).enumerate() {
        let is_code = index % 2 == 1;
        html += &if is_code {
            format!("<code>{part}</code>")
        } else {
            part
        };
    }
    html
}

/// Any other kind of address could run a script.
fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

fn element(tag: TagEnd) -> Option<&'static str> {
    Some(match tag {
        TagEnd::Paragraph | TagEnd::HtmlBlock => "p",
        TagEnd::Heading(_) => "h3",
        TagEnd::CodeBlock => "pre",
        TagEnd::List(true) => "ol",
        TagEnd::List(false) => "ul",
        TagEnd::Item => "li",
        TagEnd::Emphasis => "em",
        TagEnd::Strong => "strong",
        TagEnd::Link => "a",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_lesson_can_run() {
        assert_eq!(
            blocks("A <img onerror=x> [b](javascript:c) [`d<`](https://e/\")"),
            r#"<p>A &lt;img onerror=x&gt; <a>b</a> <a href="https://e/&quot;"><code>d&lt;</code></a></p>"#
        );
    }
}
