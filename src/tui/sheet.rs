//! A page of text that covers the screen until it is closed: the keys, an error, or a run's details.

use std::cell::Cell;

use ratatui::text::{Line, Span};

use crate::source::{Error, printable};
use crate::trace::{Origin, Trace};
use crate::tui::keys::{self, Place};
use crate::tui::{text, theme};

const MAX_OUTPUT_LINES: usize = 2000;

pub struct Sheet {
    lines: Vec<Vec<Span<'static>>>,
    first: usize,
    /// How far it could scroll when it was last drawn.
    furthest: Cell<usize>,
}

impl Sheet {
    fn new(lines: Vec<Vec<Span<'static>>>) -> Sheet {
        Sheet {
            lines,
            first: 0,
            furthest: Cell::new(0),
        }
    }

    pub fn help(places: &[Place]) -> Sheet {
        Sheet::new(
            places
                .iter()
                .flat_map(|&place| keys::bindings(place))
                .map(|binding| {
                    vec![
                        Span::styled(format!("{:>10}  ", binding.shown), theme::KEY),
                        Span::raw(binding.help),
                    ]
                })
                .collect(),
        )
    }

    pub fn glossary() -> Sheet {
        let mut rows = csv::Reader::from_reader(&include_bytes!("../../assets/glossary.csv")[..]);
        let heads = rows.headers().cloned().unwrap_or_default();
        let entry = |row: csv::StringRecord| {
            let others = heads
                .iter()
                .zip(&row)
                .skip(2)
                .filter(|(_, word)| !word.is_empty());
            let words = others.flat_map(|(head, word)| {
                [
                    text::dim(format!("  {head}: ")),
                    Span::styled(word.to_string(), theme::CODE),
                ]
            });
            [
                vec![
                    Span::styled(row[0].to_string(), theme::KEY),
                    Span::raw(format!("  {}", &row[1])),
                ],
                words.collect(),
                Vec::new(),
            ]
        };
        Sheet::new(rows.records().flatten().flat_map(entry).collect())
    }

    pub fn error(error: &Error) -> Sheet {
        Sheet::new(report(&error.render(false)))
    }

    pub fn details(trace: &Trace) -> Sheet {
        let mut parts: Vec<String> = trace
            .findings
            .iter()
            .map(|finding| finding.render(false))
            .collect();
        parts.push(
            trace
                .launches
                .iter()
                .map(|launch| format!("// launch: {}\n", launch.text))
                .collect::<String>()
                + &trace.origin.label(),
        );
        if let Origin::Device { driver, date, .. } = &trace.origin {
            parts
                .push(format!("Driver {driver}, on {date}. Probes cost time, and turn predicated code into branches."));
        }
        parts.extend(trace.notes.iter().cloned());
        let output: Vec<&str> = trace.output.lines().take(MAX_OUTPUT_LINES).collect();
        parts.extend(
            (!output.is_empty()).then(|| format!("The kernel printed:\n{}", output.join("\n"))),
        );
        Sheet::new(report(&parts.join("\n\n")))
    }

    pub fn scroll(&mut self, by: isize) {
        self.first = self
            .first
            .saturating_add_signed(by)
            .min(self.furthest.get());
    }

    pub fn lines(&self, width: usize, height: usize) -> Vec<Line<'static>> {
        let wrapped = |spans: &Vec<Span<'static>>| {
            Some(text::wrap_hanging(spans.clone(), width, 2))
                .filter(|lines| !lines.is_empty())
                .unwrap_or(vec![Line::default()])
        };
        let all: Vec<Line> = self.lines.iter().flat_map(wrapped).collect();
        self.furthest.set(all.len().saturating_sub(height));
        let (first, more) = (
            self.first.min(self.furthest.get()),
            (self.first < self.furthest.get()).then(|| Line::styled("↓ more", theme::DIM)),
        );
        all.into_iter()
            .skip(first)
            .take(height)
            .chain(more)
            .collect()
    }
}

pub fn report(text: &str) -> Vec<Vec<Span<'static>>> {
    let style = |line: &str| match line.trim_start() {
        line if line.starts_with("error") => theme::ERROR.patch(theme::BOLD),
        line if line.starts_with("warning") => theme::WAITING.patch(theme::BOLD),
        line if line.starts_with('|') => theme::ERROR,
        line if line.starts_with("-->") => theme::DIM,
        _ => theme::PLAIN,
    };
    text.lines()
        .map(|line| vec![Span::styled(printable(line), style(line))])
        .collect()
}
