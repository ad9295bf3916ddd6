//! The host's memory and the device's, side by side, with an arrow for each call that crosses between them.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::error_mark;
use crate::lesson::Pane;
use crate::source::count;
use crate::trace::{CallKind, CopyDirection, HostCall};
use crate::tui::canvas::Drawing;
use crate::tui::pane::context::PaneContext;
use crate::tui::pane::spec::{PaneSpec, SizeHint};
use crate::tui::{text, theme};

pub const PANE: PaneSpec = PaneSpec::new(Pane::Memories, size, draw);

const GUTTER_WIDTH: usize = 6;
const MOST_COLUMN_WIDTH: usize = 32;

/// What one call means on each side, and between them.
struct Crossing {
    host: String,
    arrow: Arrow,
    device: String,
    style: Style,
}

enum Arrow {
    None,
    /// No data moves.
    Order,
    ToDevice(u64),
    ToHost(u64),
    Broken,
}

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::of_text(context, draw)
}

fn draw(context: &PaneContext, _height: usize) -> Drawing {
    let trace = &context.cursor.trace;
    let column = (context.width.saturating_sub(GUTTER_WIDTH) / 3).min(MOST_COLUMN_WIDTH);
    let heading = format!(
        "{:GUTTER_WIDTH$}{:column$}{:column$}device",
        " line", "host", ""
    );
    let mut lines = vec![context.caption(heading)];
    for call in &trace.host_calls {
        let Crossing {
            host,
            arrow,
            device,
            style,
        } = Crossing::of(call);
        let mut spans = vec![
            error_mark(&trace.findings, call.line),
            text::dim(format!("{:>4} ", call.line)),
        ];
        spans.extend(text::fit([text::plain(host)], column));
        spans.push(Span::styled(arrow.drawn(column), style));
        spans.push(text::styled(device, style));
        lines.push(Line::from(text::fit(spans, context.width)));
    }
    lines.into()
}

impl Crossing {
    fn of(call: &HostCall) -> Crossing {
        let subject = &call.subject;
        let (arrow, device, style) = match &call.kind {
            CallKind::Allocate => (
                Arrow::Order,
                format!("░░░░ {subject}, undefined"),
                theme::DIM,
            ),
            CallKind::Free => (Arrow::Order, format!("     {subject} is gone"), theme::DIM),
            CallKind::Copy(CopyDirection::ToDevice) => (
                Arrow::ToDevice(call.bytes),
                format!("▒▒▒▒ {subject}"),
                theme::REJOIN,
            ),
            CallKind::Copy(CopyDirection::ToHost) => (
                Arrow::ToHost(call.bytes),
                format!("▒▒▒▒ {subject}"),
                theme::BLOCKED,
            ),
            CallKind::Copy(CopyDirection::OnDevice) | CallKind::Fill => {
                (Arrow::Order, format!("▒▒▒▒ {subject}"), theme::REJOIN)
            }
            CallKind::Copy(CopyDirection::OnHost) => (Arrow::None, String::new(), theme::DIM),
            CallKind::Launch(_) => (Arrow::Order, "████ the kernel runs".into(), theme::RUNNING),
            CallKind::Wait => (Arrow::None, "╌╌╌╌ finishes its work".into(), theme::WAITING),
            CallKind::Refused(_) => (Arrow::Broken, "nothing happens".into(), theme::ERROR),
        };
        let host = match call.kind {
            CallKind::Launch(_) => subject.clone(),
            _ => call.name.clone(),
        };
        Crossing {
            host,
            arrow,
            device,
            style,
        }
    }
}

impl Arrow {
    fn drawn(&self, width: usize) -> String {
        let shaft = width.saturating_sub(3);
        let label = |bytes: u64| format!(" {} ", count(bytes, "byte"));
        match *self {
            Arrow::None => " ".repeat(width),
            Arrow::Order => format!(" {:─^shaft$}▶ ", ""),
            Arrow::ToDevice(bytes) => format!(" {:━^shaft$}▶ ", label(bytes)),
            Arrow::ToHost(bytes) => format!(" ◀{:━^shaft$} ", label(bytes)),
            Arrow::Broken => format!(" {:─^shaft$}✗ ", " refused "),
        }
    }
}
