//! How the run ended: its findings, its buffers, and what it printed.

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::engine::PARTLY_CHECKED;
use crate::source::{grouped, printable};
use crate::tui::{text, theme};

fn cut(view: &View, mut lines: Lines, height: usize) -> Lines {
    if lines.len() > height {
        lines.truncate(height.saturating_sub(1));
        lines.push(view.caption("… `i` shows all of it"));
    }
    lines
}

pub fn findings(view: &View, height: usize) -> Lines {
    let trace = &view.cursor.trace;
    let finding = |finding: &crate::trace::Finding| {
        let style = if finding.is_error() {
            theme::ERROR
        } else {
            theme::WAITING
        };
        let head = Span::styled(
            format!("{}: ", finding.headline()),
            style.patch(theme::BOLD),
        );
        let fix = [
            vec![Span::styled("fix: ", theme::REJOIN)],
            text::with_code(&finding.fix, theme::PLAIN),
        ]
        .concat();
        [
            [vec![head], text::with_code(&finding.message, theme::PLAIN)].concat(),
            fix,
        ]
        .into_iter()
        .flat_map(|spans| text::wrap_hanging(spans, view.width, 2))
    };
    match trace.findings.is_empty() {
        true => vec![view.caption(match () {
            () if !trace.origin.is_simulated() => "findings: only the simulator looks for them",
            () if view.scope.job.is_none() => {
                "no findings are saved here: `warpscope check` looks for races in the kernel"
            }
            () if trace.notes.iter().any(|note| note == PARTLY_CHECKED) => {
                "no findings in the part that was checked: `warpscope check` goes to the end"
            }
            () => "no findings",
        })],
        false => cut(
            view,
            trace.findings.iter().flat_map(finding).collect(),
            height,
        ),
    }
}

pub fn results(view: &View) -> Lines {
    let buffers = &view.cursor.trace.buffers;
    let row = |buffer: &crate::trace::Preview| {
        // A run of one value is said once, so that a change further on can be seen.
        let runs = buffer.values.chunk_by(|a, b| a == b).map(|run| {
            if run.len() > 3 {
                format!("{} (×{})", run[0], run.len())
            } else {
                run.join(" ")
            }
        });
        let rest = Some(buffer.length.saturating_sub(buffer.values.len() as u64))
            .filter(|&rest| rest > 0)
            .map_or(String::new(), |rest| format!(" and {} more", grouped(rest)));
        let values = Span::raw(printable(&runs.collect::<Vec<_>>().join(" ")));
        Line::from(text::fit(
            [
                Span::styled(printable(&buffer.name), theme::CODE),
                text::dim(" ends as "),
                values,
                text::dim(rest),
            ],
            view.width,
        ))
    };
    if buffers.is_empty() {
        vec![view.caption("no results: they were not kept, or the run did not end")]
    } else {
        buffers.iter().map(row).collect()
    }
}

pub fn output(view: &View, height: usize) -> Lines {
    let lines = view
        .cursor
        .trace
        .output
        .lines()
        .take(height)
        .map(|line| Line::from(text::fit([Span::raw(printable(line))], view.width)));
    let head = (!view.cursor.trace.output.is_empty()).then(|| view.caption("the kernel printed"));
    cut(view, head.into_iter().chain(lines).collect(), height)
}
