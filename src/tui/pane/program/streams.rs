//! A program's copies and launches against estimated time, with a row for each stream.

use std::collections::BTreeMap;

use ratatui::style::Style;
use ratatui::text::Span;

use crate::lesson::{Pane, microseconds};
use crate::trace::{CallKind, CopyDirection, HostCall};
use crate::tui::canvas::Drawing;
use crate::tui::pane::context::PaneContext;
use crate::tui::pane::spec::{PaneSpec, SizeHint};
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Streams, size, draw);

const LABEL_WIDTH: usize = 10;
const COPY_IN: (&str, Style) = ("▒", theme::REJOIN);
const KERNEL: (&str, Style) = ("█", theme::RUNNING);
const COPY_OUT: (&str, Style) = ("▓", theme::BLOCKED);

/// One copy or launch.
struct Work {
    start: f64,
    end: f64,
    glyph: (&'static str, Style),
}

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let streams = work_by_stream(&context.cursor.trace.host_calls);
    let all = || streams.values().flatten();
    let Some(first) = all().map(|work| work.start).reduce(f64::min) else {
        return context.not_recorded("the streams");
    };
    let length = all().map(|work| work.end).fold(first, f64::max) - first;
    let columns = context.width.saturating_sub(LABEL_WIDTH);

    let heading = vec![text::dim(format!(
        "estimated, over {}",
        microseconds(length)
    ))];
    let mut lines = vec![text::spread(heading, legend(), context.width).into()];
    for (stream, works) in &streams {
        let label = if *stream == 0 {
            "default".into()
        } else {
            format!("stream {stream}")
        };
        let mut spans = vec![text::dim(format!("{label:LABEL_WIDTH$}"))];
        for column in 0..columns {
            let time = first + length * (column as f64 + 0.5) / columns as f64;
            let work = works
                .iter()
                .find(|work| (work.start..work.end).contains(&time));
            let (glyph, style) = work.map_or(("·", theme::DIM), |work| work.glyph);
            spans.push(Span::styled(glyph, style));
        }
        lines.push(text::fit_line(spans, context.width));
    }
    lines.into()
}

fn legend() -> Spans {
    let mut spans = Vec::new();
    for ((glyph, style), words) in [
        (COPY_IN, "copy in"),
        (KERNEL, "kernel"),
        (COPY_OUT, "copy out"),
    ] {
        spans.extend([
            text::blank(2),
            Span::styled(glyph, style),
            text::dim(format!(" {words}")),
        ]);
    }
    spans
}

fn work_by_stream(calls: &[HostCall]) -> BTreeMap<u64, Vec<Work>> {
    let mut streams: BTreeMap<u64, Vec<Work>> = BTreeMap::new();
    for call in calls {
        let glyph = match call.kind {
            CallKind::Copy(CopyDirection::ToDevice) => COPY_IN,
            CallKind::Copy(CopyDirection::ToHost) => COPY_OUT,
            CallKind::Launch(_) => KERNEL,
            _ => continue,
        };
        if let Some((start, end)) = call.microseconds {
            let stream = streams.entry(call.stream.unwrap_or(0)).or_default();
            stream.push(Work { start, end, glyph });
        }
    }
    streams
}
