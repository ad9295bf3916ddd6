//! The host's code: the program's `main`, or as much of it as fits around its first launch.

use std::ops::Range;

use crate::lesson::Pane;
use crate::trace::{CallKind, Trace};
use crate::tui::canvas::Drawing;
use crate::tui::pane::context::PaneContext;
use crate::tui::pane::spec::{PaneSpec, SizeHint};
use crate::tui::player::Highlighter;
use crate::tui::text;

pub const PANE: PaneSpec = PaneSpec::new(Pane::Host, size, draw);

const LEAST_ROWS: usize = 5;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(
        LEAST_ROWS,
        body_of_main(&context.cursor.trace.files[0].text).len(),
    )
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let trace = &context.cursor.trace;
    let source = &trace.files[0].text;
    let shown = window(body_of_main(source), first_launch(trace), height);
    let mut highlighter = Highlighter::default();
    let mut lines = Vec::new();
    for (index, code) in source.lines().enumerate().take(shown.end).skip(shown.start) {
        let number = text::dim(format!("{:>4} ", index + 1));
        let spans = text::prefixed(number, highlighter.highlight(code));
        lines.push(text::fit_line(spans, context.width));
    }
    lines.into()
}

/// The indices of the lines between `main`'s first and its closing brace.
fn body_of_main(source: &str) -> Range<usize> {
    let Some(head) = source.lines().position(|line| line.starts_with("int main")) else {
        return 0..0;
    };
    let body = source
        .lines()
        .skip(head + 1)
        .take_while(|line| !line.starts_with('}'));
    head + 1..head + 1 + body.count()
}

/// The index of its line.
fn first_launch(trace: &Trace) -> usize {
    let mut calls = trace.host_calls.iter();
    let launch = calls.find(|call| matches!(call.kind, CallKind::Launch(_)));
    launch.map_or(0, |call| (call.line as usize).saturating_sub(1))
}

/// At most `height` of `lines`, with `middle` as near their middle as may be.
fn window(lines: Range<usize>, middle: usize, height: usize) -> Range<usize> {
    let height = height.min(lines.len());
    let start = middle
        .saturating_sub(height / 2)
        .clamp(lines.start, lines.end - height);
    start..start + height
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_stays_inside_main() {
        assert_eq!(
            body_of_main("void k() {\n}\nint main() {\n  a;\n  b;\n}\n"),
            3..5
        );
        assert_eq!(window(10..30, 20, 4), 18..22);
        assert_eq!(window(10..30, 29, 4), 26..30);
        assert_eq!(window(10..12, 0, 4), 10..12);
    }
}
