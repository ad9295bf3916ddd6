//! Values across lanes: the variables, and what crosses lanes in a shuffle or a vote.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Lines, View, page};
use crate::source::printable;
use crate::trace::{LaneState, of_lane};
use crate::tui::{text, theme};

const LABEL_WIDTH: usize = 10;

type Row = (String, Vec<(String, Style)>);

/// Bands of as many lanes as fit across. Where not all bands fit, those around the chosen lane.
fn table(view: &View, title: &str, rows: Vec<Row>, height: usize) -> Lines {
    let widest = rows
        .iter()
        .flat_map(|(_, cells)| cells)
        .map(|(cell, _)| cell.chars().count())
        .max()
        .unwrap_or(0);
    let (pitch, lanes) = (widest.clamp(2, 10) + 1, view.cursor.threads().len());
    let fitting = (view.width.saturating_sub(LABEL_WIDTH + 2) / pitch).max(1);
    let across = lanes.div_ceil(lanes.div_ceil(fitting));
    let bands = page(
        lanes.div_ceil(across),
        view.scope.lane / across,
        (height / (rows.len() + 1)).max(1),
    );
    let line = |label: Span<'static>, cells: &[(String, Style)], band: usize| {
        let cell = |lane: usize| {
            text::fit(
                [Span::styled(
                    format!("{:>pitch$}", format!(" {}", cells[lane].0)),
                    cells[lane].1,
                )],
                pitch,
            )
        };
        text::fit([label], LABEL_WIDTH)
            .into_iter()
            .chain((band * across..lanes.min((band + 1) * across)).flat_map(cell))
            .collect::<Line>()
    };
    let numbers: Vec<_> = (0..64)
        .map(|lane| {
            (
                lane.to_string(),
                if view.chosen() == Some(lane) {
                    theme::KEY
                } else {
                    theme::DIM
                },
            )
        })
        .collect();
    let mut lines = Vec::new();
    for band in bands.clone() {
        let mut head = line(text::dim(title), &numbers, band);
        head.spans
            .extend((band + 1 == bands.end && bands.end * across < lanes).then(|| text::dim(" …")));
        lines.push(head);
        lines.extend(
            rows.iter().map(|(label, cells)| {
                line(Span::styled(printable(label), theme::CODE), cells, band)
            }),
        );
    }
    lines
}

pub fn height(view: &View) -> usize {
    2 * (1 + view
        .cursor
        .trace
        .variables
        .iter()
        .filter(|variable| !variable.scope.is_empty())
        .count()
        .min(12))
}

pub fn variables(view: &View, height: usize) -> Lines {
    let (cursor, lanes) = (view.cursor, 0..view.cursor.threads().len());
    if cursor.block().writes.is_none() {
        return view.not_recorded("variables");
    }
    let values: Vec<_> = lanes.clone().map(|lane| cursor.values(lane)).collect();
    let known = cursor.trace.variables.iter().filter(|variable| {
        values
            .iter()
            .flatten()
            .any(|(each, _)| std::ptr::eq(*each, *variable))
    });
    let row = |variable: &crate::trace::Variable| {
        let cell = |lane: usize| {
            let value = values[lane]
                .iter()
                .find(|(each, _)| std::ptr::eq(*each, variable))
                .map_or("·".into(), |(_, bits)| variable.number.show(*bits));
            (
                value,
                if cursor.lane(lane) == LaneState::Running {
                    theme::PLAIN
                } else {
                    theme::DIM
                },
            )
        };
        (variable.name.clone(), lanes.clone().map(cell).collect())
    };
    let mut rows: Vec<Row> = known.map(row).collect();
    table(
        view,
        "lane",
        rows.split_off(rows.len().saturating_sub(height.saturating_sub(1))),
        height,
    )
}

pub fn shuffle_height(view: &View) -> usize {
    if view
        .cursor
        .block()
        .detail
        .as_ref()
        .is_some_and(|detail| !detail.exchanges.is_empty())
    {
        4
    } else {
        0
    }
}

pub fn shuffle(view: &View, height: usize) -> Lines {
    let Some(exchange) = view.cursor.exchanges().next() else {
        return vec![view.caption("no value has crossed lanes yet")];
    };
    let (mask, lanes) = (exchange.mask, 0..view.cursor.threads().len());
    let row = |label: &str, cell: &dyn Fn(usize) -> Option<(String, Style)>| {
        (
            label.to_string(),
            lanes
                .clone()
                .map(|lane| cell(lane).unwrap_or(("·".into(), theme::DIM)))
                .collect(),
        )
    };
    let source = |lane: usize| of_lane(exchange.sources.as_ref()?, mask, lane);
    let is_absent = |lane: usize| {
        source(lane).is_some_and(|source| mask.checked_shr(source).unwrap_or(0) & 1 == 0)
    };
    let gives = row("gives", &|lane| {
        Some((
            exchange.number.show(of_lane(&exchange.given, mask, lane)?),
            theme::PLAIN,
        ))
    });
    let reads = row("reads", &|lane| {
        let from = source(lane)?.cast_signed();
        Some((
            format!(
                "{}{from}",
                ["←", "↑", "→"][(from.cmp(&(lane as i32)) as i8 + 1) as usize]
            ),
            if is_absent(lane) {
                theme::ERROR
            } else {
                theme::WAITING
            },
        ))
    });
    let gets = row(
        "gets",
        &|lane| match of_lane(&exchange.results, mask, lane)? {
            _ if is_absent(lane) => Some(("?".into(), theme::ERROR)),
            bits if matches!(exchange.name.as_str(), "ballot" | "match") => {
                Some((format!("{bits:#x}"), theme::KEY))
            }
            bits => Some((exchange.number.show(bits), theme::KEY)),
        },
    );
    table(
        view,
        &exchange.name,
        [
            Some(gives),
            exchange.sources.is_some().then_some(reads),
            Some(gets),
        ]
        .into_iter()
        .flatten()
        .collect(),
        height,
    )
}
