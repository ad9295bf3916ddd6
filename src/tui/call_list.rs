//! Draws a whole program's calls, one to a row, each beside a bar for when a GPU would do it.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{self, Spans};
use super::theme;
use crate::source::{count, grouped};
use crate::trace::{CallKind, CopyDirection, Finding, HostCall};

/// The rows above the calls.
pub const HEADING_ROWS: usize = 1;
/// The pointer, the mark of a finding, and the line's number.
const GUTTER_WIDTH: usize = 8;
const MOST_NAME_WIDTH: usize = 24;
const MOST_DETAIL_WIDTH: usize = 40;
const STREAM_WIDTH: usize = 7;
const DURATION_WIDTH: usize = 9;
/// The bars take at least this share of the width.
const LEAST_BAR_SHARE: usize = 4;

/// The columns, which stay the same whichever calls are in sight.
pub struct CallList<'a> {
    calls: &'a [HostCall],
    findings: &'a [Finding],
    name_width: usize,
    detail_width: usize,
    /// It is 0 for a program that uses only the default stream.
    stream_width: usize,
    bar_width: usize,
}

impl<'a> CallList<'a> {
    pub fn new(calls: &'a [HostCall], findings: &'a [Finding], width: usize) -> CallList<'a> {
        // The first calls are enough to size the columns, and a program may have made very many.
        let sample = &calls[..calls.len().min(500)];
        let widest = |text: fn(&HostCall) -> String| {
            let widths = sample.iter().map(|call| text(call).chars().count());
            widths.max().unwrap_or(0) + 2
        };
        let has_streams = sample
            .iter()
            .any(|call| call.stream.is_some_and(|stream| stream > 0));
        let stream_width = if has_streams { STREAM_WIDTH } else { 0 };
        let room = width.saturating_sub(GUTTER_WIDTH + stream_width + DURATION_WIDTH);
        let text_room = room - room / LEAST_BAR_SHARE;
        let name_width = widest(name).min(MOST_NAME_WIDTH).min(text_room / 2);
        let detail_width = widest(detail)
            .min(MOST_DETAIL_WIDTH)
            .min(text_room - name_width);
        CallList {
            calls,
            findings,
            name_width,
            detail_width,
            stream_width,
            bar_width: room - name_width - detail_width,
        }
    }

    /// The heading, and a row for each call of `shown`. The bars span the time of those calls.
    pub fn lines(
        &self,
        shown: std::ops::Range<usize>,
        chosen: Option<usize>,
    ) -> Vec<Line<'static>> {
        let times = self.calls[shown.clone()]
            .iter()
            .filter_map(|call| call.microseconds);
        let period = times.reduce(|(first, last), (start, end)| (first.min(start), last.max(end)));
        let mut lines = vec![self.heading(period)];
        for index in shown {
            lines.push(self.row(&self.calls[index], chosen == Some(index), period));
        }
        lines
    }

    fn heading(&self, period: Option<(f64, f64)>) -> Line<'static> {
        let mut spans = cell(text::dim("   line"), GUTTER_WIDTH);
        spans.extend(cell(text::dim("call"), self.name_width + self.detail_width));
        spans.extend(cell(text::dim("stream"), self.stream_width));
        if let Some((start, end)) = period {
            let words = format!("estimated, over {}", duration(end - start));
            spans.extend(text::fit(
                [text::dim(words)],
                self.bar_width + DURATION_WIDTH,
            ));
        }
        spans.into()
    }

    fn row(&self, call: &HostCall, is_chosen: bool, period: Option<(f64, f64)>) -> Line<'static> {
        let style = style_of(&call.kind);
        let line = if call.line == 0 {
            String::new()
        } else {
            call.line.to_string()
        };
        let mut spans = vec![
            Span::styled(text::pointer(is_chosen).to_string(), theme::KEY),
            self.mark(call),
            Span::styled(format!("{line:>5} "), theme::key_or_dim(is_chosen)),
        ];
        spans.extend(cell(
            text::styled(name(call), style.patch(theme::bold_if(is_chosen))),
            self.name_width,
        ));
        spans.extend(cell(
            text::styled(detail(call), theme::bold_if(is_chosen)),
            self.detail_width,
        ));
        let stream = call
            .stream
            .map_or(String::new(), |stream| format!("{stream:>4}"));
        spans.extend(cell(text::dim(stream), self.stream_width));
        if let (Some(times), Some(period)) = (call.microseconds, period) {
            spans.extend(self.bar(call, times, period));
        }
        spans.into()
    }

    fn mark(&self, call: &HostCall) -> Span<'static> {
        let worst = findings_at(call, self.findings).max_by_key(|finding| finding.is_error());
        match worst {
            Some(finding) if finding.is_error() => Span::styled("✗", theme::ERROR),
            Some(_) => Span::styled("◆", theme::WAITING),
            None => text::blank(1),
        }
    }

    /// Even the shortest work gets a mark, so that its place can be seen.
    fn bar(&self, call: &HostCall, (start, end): (f64, f64), (first, last): (f64, f64)) -> Spans {
        let column = |time: f64| (time - first) / (last - first) * self.bar_width as f64;
        let before = (column(start).round() as usize).min(self.bar_width.saturating_sub(1));
        let length = (column(end).round() as usize)
            .min(self.bar_width)
            .saturating_sub(before);
        let glyph = match call.kind {
            CallKind::Launch(_) => "█",
            CallKind::Wait => "╌",
            _ => "▒",
        };
        let bar = if length == 0 {
            "│".into()
        } else {
            glyph.repeat(length)
        };
        let after = self.bar_width.saturating_sub(before + length.max(1));
        vec![
            text::blank(before),
            Span::styled(bar, style_of(&call.kind)),
            text::blank(after),
            text::dim(format!("{:>DURATION_WIDTH$}", duration(end - start))),
        ]
    }
}

/// The findings that point at the line of a call.
pub fn findings_at<'a>(
    call: &'a HostCall,
    findings: &'a [Finding],
) -> impl Iterator<Item = &'a Finding> {
    findings.iter().filter(|finding| {
        let mut labels = finding.labels.iter();
        labels.any(|label| label.line == call.line && label.file == call.file)
    })
}

/// A span cut or padded to `width`, with a gap before the next.
fn cell(span: Span<'static>, width: usize) -> Spans {
    let mut spans = text::fit([span], width.saturating_sub(1));
    spans.push(text::blank(width - text::width(&spans)));
    spans
}

fn name(call: &HostCall) -> String {
    match call.kind {
        CallKind::Launch(index) => format!("launch {}", index + 1),
        _ => call.name.clone(),
    }
}

fn detail(call: &HostCall) -> String {
    let subject = &call.subject;
    let size = size(call.bytes);
    match &call.kind {
        CallKind::Allocate | CallKind::Fill => format!("{subject}, {size}"),
        CallKind::Free | CallKind::Launch(_) => subject.clone(),
        CallKind::Copy(CopyDirection::ToDevice) => format!("host → {subject}, {size}"),
        CallKind::Copy(CopyDirection::ToHost) => format!("{subject} → host, {size}"),
        CallKind::Copy(CopyDirection::OnDevice) => format!("device → {subject}, {size}"),
        CallKind::Copy(CopyDirection::OnHost) => format!("host → host, {size}"),
        CallKind::Wait => "the host waits".into(),
        CallKind::Refused(error) => error.clone(),
    }
}

fn style_of(kind: &CallKind) -> Style {
    match kind {
        CallKind::Launch(_) => theme::RUNNING,
        CallKind::Copy(CopyDirection::ToHost) => theme::BLOCKED,
        CallKind::Copy(_) | CallKind::Fill => theme::REJOIN,
        CallKind::Wait => theme::WAITING,
        CallKind::Refused(_) => theme::ERROR,
        CallKind::Allocate | CallKind::Free => theme::DIM,
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..10_000 => count(bytes, "byte"),
        10_000..1_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

fn duration(microseconds: f64) -> String {
    if microseconds < 100.0 {
        format!("{microseconds:.1} us")
    } else if microseconds < 10_000.0 {
        format!("{} us", grouped(microseconds as u64))
    } else {
        format!("{} ms", grouped((microseconds / 1000.0) as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(kind: CallKind, stream: u64, microseconds: (f64, f64)) -> HostCall {
        HostCall {
            name: "cudaMemcpyAsync".into(),
            kind,
            subject: "x".into(),
            bytes: 4_000_000,
            stream: Some(stream),
            file: "main.cu".into(),
            line: 12,
            source: String::new(),
            microseconds: Some(microseconds),
        }
    }

    #[test]
    fn work_that_overlaps_in_time_overlaps_on_the_screen() {
        let calls = [
            call(CallKind::Copy(CopyDirection::ToDevice), 1, (0.0, 200.0)),
            call(CallKind::Launch(0), 2, (100.0, 400.0)),
        ];
        let lines = CallList::new(&calls, &[], 78).lines(0..2, Some(1));
        let rows: Vec<String> = lines.iter().map(ToString::to_string).collect();
        assert_eq!(
            rows[1],
            "     12 cudaMemcpyAsync  host → x, 4.0 MB     1   ▒▒▒▒▒▒▒▒▒▒            200 us"
        );
        assert_eq!(
            rows[2],
            "▶    12 launch 1         x                    2        ██████████████   300 us"
        );
    }

    #[test]
    fn no_width_or_time_is_too_small() {
        let calls = [call(CallKind::Wait, 0, (5.0, 5.0))];
        for width in 0..40 {
            assert_eq!(CallList::new(&calls, &[], width).lines(0..1, None).len(), 2);
        }
    }
}
