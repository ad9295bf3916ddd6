//! Text that covers the screen and scrolls: the keys, the glossary, an error, or a run's details.

use std::cell::Cell;

use csv::StringRecord;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::source::Error;
use crate::trace::{Origin, Trace};
use crate::tui::binding::KeyContext;
use crate::tui::canvas::Canvas;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::{keymap, theme};

/// A term, its meaning, and then a column for each platform's word for it.
const GLOSSARY: &str = include_str!("../../../assets/glossary.csv");
const MOST_OUTPUT_LINES: usize = 2000;
const INDENT: usize = 2;

pub struct Pager {
    /// Each is wrapped when it is drawn.
    paragraphs: Vec<Spans>,
    scroll: usize,
    /// How far it can scroll, which depends on the size that it was last drawn at.
    most_scroll: Cell<usize>,
}

impl Pager {
    fn new(paragraphs: Vec<Spans>) -> Pager {
        Pager {
            paragraphs,
            scroll: 0,
            most_scroll: Cell::new(0),
        }
    }

    pub fn help(contexts: &[KeyContext]) -> Pager {
        let mut paragraphs = Vec::new();
        for binding in contexts.iter().copied().flat_map(keymap::bindings) {
            let keys = Span::styled(format!("{:>10}  ", binding.label), theme::KEY);
            paragraphs.push(vec![keys, Span::raw(binding.help)]);
        }
        Pager::new(paragraphs)
    }

    pub fn glossary() -> Pager {
        let mut table = csv::Reader::from_reader(GLOSSARY.as_bytes());
        let headers = table.headers().cloned().unwrap_or_default();
        let mut paragraphs = Vec::new();
        for entry in table.records().flatten() {
            let term = text::styled(&entry[0], theme::KEY);
            paragraphs.push(vec![term, text::plain(format!("  {}", &entry[1]))]);
            paragraphs.push(synonyms(&headers, &entry));
            paragraphs.push(Vec::new());
        }
        Pager::new(paragraphs)
    }

    pub fn error(error: &Error) -> Pager {
        Pager::new(coloured_report(&error.render(false)))
    }

    /// A run's findings, launches, notes and output, in full.
    pub fn details(trace: &Trace) -> Pager {
        let findings = trace.findings.iter();
        let mut sections: Vec<String> = findings.map(|finding| finding.render(false)).collect();
        let mut launches = String::new();
        for launch in &trace.launches {
            launches += &format!("// launch: {}\n", launch.text);
        }
        sections.push(launches + &trace.origin.label());
        if let Origin::Device { driver, date, .. } = &trace.origin {
            sections.push(format!(
                "Driver {driver}, on {date}. Probes cost time, and turn predicated code into \
                 branches."
            ));
        }
        sections.extend(trace.notes.iter().cloned());
        if !trace.output.is_empty() {
            let output: Vec<&str> = trace.output.lines().take(MOST_OUTPUT_LINES).collect();
            sections.push(format!("The kernel printed:\n{}", output.join("\n")));
        }
        Pager::new(coloured_report(&sections.join("\n\n")))
    }

    pub fn scroll_by(&mut self, lines: isize) {
        let wanted = self.scroll.saturating_add_signed(lines);
        self.scroll = wanted.min(self.most_scroll.get());
    }

    pub fn draw(&self, area: Rect, canvas: &mut Canvas) {
        // The last row is kept for saying that there is more.
        let rows = usize::from(area.height).saturating_sub(1);
        let all = self.wrapped(area.width.into());
        let most_scroll = all.len().saturating_sub(rows);
        self.most_scroll.set(most_scroll);
        let first = self.scroll.min(most_scroll);
        let mut lines: Lines = all.into_iter().skip(first).take(rows).collect();
        if first < most_scroll {
            lines.push(Line::styled("↓ more", theme::DIM));
        }
        canvas.draw(area, lines);
    }

    fn wrapped(&self, width: usize) -> Lines {
        let mut lines = Vec::new();
        for paragraph in &self.paragraphs {
            let wrapped = text::wrap_hanging(paragraph.clone(), width, INDENT);
            if wrapped.is_empty() {
                lines.push(Line::default());
            }
            lines.extend(wrapped);
        }
        lines
    }
}

/// What each platform calls a term of the glossary.
fn synonyms(headers: &StringRecord, entry: &StringRecord) -> Spans {
    let mut spans = Vec::new();
    for (platform, word) in headers.iter().zip(entry).skip(2) {
        if !word.is_empty() {
            spans.push(text::dim(format!("  {platform}: ")));
            spans.push(text::styled(word, theme::CODE));
        }
    }
    spans
}

/// Colours each line of a report that is laid out as a compiler's is.
pub fn coloured_report(report: &str) -> Vec<Spans> {
    let coloured = |line: &str| vec![text::styled(line, report_style(line.trim_start()))];
    report.lines().map(coloured).collect()
}

fn report_style(line: &str) -> Style {
    if line.starts_with("error") {
        theme::ERROR.patch(theme::BOLD)
    } else if line.starts_with("warning") {
        theme::WAITING.patch(theme::BOLD)
    } else if line.starts_with('|') {
        theme::ERROR
    } else if line.starts_with("-->") {
        theme::DIM
    } else {
        theme::PLAIN
    }
}
