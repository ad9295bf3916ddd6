//! What a real GPU made of the kernel: its times, and its driver's PTX.

use ratatui::text::{Line, Span};

use super::{Lines, View};
use crate::lesson::Timed;
use crate::source::{count, printable};
use crate::tui::{text, theme};

fn origin(timed: &Timed) -> String {
    format!(
        "{} on {}, driver {}, {}",
        if timed.is_live { "live" } else { "recorded" },
        timed.timing.device,
        timed.timing.driver,
        timed.timing.date
    )
}

pub fn bars(view: &View) -> Lines {
    let all = &view.scope.timings;
    let Some(first) = all.first() else {
        return view.not_recorded("times");
    };
    let name = |timed: &Timed| printable(timed.value.trim_end_matches(".cl"));
    let (longest, label) = (
        all.iter()
            .map(|timed| timed.timing.median_ms)
            .fold(0.0, f64::max),
        all.iter().map(|timed| name(timed).len()).max().unwrap_or(0),
    );
    let row = |(index, timed): (usize, &Timed)| {
        let (is_chosen, time) = (view.scope.timing == Some(index), timed.timing.median_ms);
        Line::from(vec![
            Span::styled(
                format!(
                    "{} {:>label$} ",
                    if is_chosen { '▶' } else { ' ' },
                    name(timed)
                ),
                if is_chosen { theme::KEY } else { theme::PLAIN },
            ),
            Span::styled(
                text::bar(
                    time / longest,
                    view.width.saturating_sub(label + 26).min(80),
                )
                .replace(['█', '▌'], "▇"),
                if is_chosen {
                    theme::WAITING
                } else {
                    theme::RUNNING
                },
            ),
            Span::raw(format!(" {time:.3} ms")),
            text::dim(match time / first.timing.median_ms {
                _ if index == 0 => String::new(),
                0.95..1.05 => "  the same".into(),
                ratio if ratio >= 1.0 => format!(" {ratio:>4.1}× slower"),
                ratio => format!(" {:>4.1}× faster", 1.0 / ratio),
            }),
        ])
    };
    [Line::from(text::fit(
        [
            Span::styled(printable(&origin(first)), theme::WAITING),
            text::dim(", no probes"),
        ],
        view.width,
    ))]
    .into_iter()
    .chain(all.iter().enumerate().map(row))
    .collect()
}

/// From the first test on, without the lines that only fetch arguments.
pub fn ptx(view: &View, height: usize) -> Lines {
    let Some((timed, ptx)) = view
        .scope
        .timings
        .get(view.scope.timing.unwrap_or(0))
        .and_then(|timed| Some((timed, timed.timing.ptx.as_ref()?)))
    else {
        return view.not_recorded("PTX");
    };
    let body = ptx
        .rsplit(".entry")
        .next()
        .unwrap_or("")
        .lines()
        .map(|line| {
            line.split("//")
                .next()
                .unwrap_or("")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        });
    let is_code = |line: &String| {
        !line.is_empty() && !line.starts_with(['.', '{', '}']) && !line.starts_with("ld.param")
    };
    let code: Vec<String> = body
        .skip_while(|line| !line.starts_with("setp"))
        .filter(is_code)
        .collect();
    let tally = |word: &str| code.iter().filter(|line| line.contains(word)).count() as u64;
    let (rows, across) = (height.saturating_sub(2).max(1), (view.width / 38).max(1));
    let shown = &code[..code.len().min(rows * across)];
    let rows = if shown.len() <= rows {
        shown.len()
    } else {
        shown.len().div_ceil(across)
    };
    let cell = |line: &String| {
        let style = if line.contains("bra") {
            theme::BLOCKED.patch(theme::BOLD)
        } else if line.contains("selp") {
            theme::KEY
        } else if line.ends_with(':') {
            theme::DIM
        } else {
            theme::PLAIN
        };
        text::fit(
            [Span::styled(
                format!(
                    "{}{}",
                    if line.ends_with(':') { "" } else { " " },
                    printable(line)
                ),
                style,
            )],
            view.width / across,
        )
    };
    let summary = format!(
        "{} from the first test on, with {} bra and {} selp",
        count(code.len() as u64, "line"),
        tally("bra"),
        tally("selp")
    );
    let picture = (0..rows).map(|row| {
        shown
            .iter()
            .skip(row)
            .step_by(rows)
            .flat_map(cell)
            .collect::<Line>()
    });
    [Line::styled(
        printable(&format!("PTX {}", origin(timed))),
        theme::WAITING,
    )]
    .into_iter()
    .chain(picture)
    .chain([view.caption(summary)])
    .collect()
}
