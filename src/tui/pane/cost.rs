//! The profile: as heat beside the source, and as totals.

use ratatui::text::{Line, Span};

use super::{Lines, View, page};
use crate::analysis::profile::{Profile, advice, spread_divergence};
use crate::source::{count, grouped};
use crate::trace::Counters;
use crate::tui::{text, theme};

const BAR_WIDTH: usize = 10;
const FIGURES_WIDTH: usize = 26;
const ADVICE_ROWS: usize = 2;

fn profile(view: &View) -> Profile {
    Profile::of_launches(
        &view.cursor.trace,
        std::slice::from_ref(view.cursor.launch()),
    )
}

pub fn height(view: &View) -> usize {
    view.scope.listing.rows.len() + 2 + ADVICE_ROWS
}

pub fn heat(view: &View, height: usize) -> Lines {
    let (profile, listing) = (profile(view), &view.scope.listing);
    let hottest = profile.costliest(1).into_iter().next();
    let now = view
        .cursor
        .step()
        .map(|step| listing.row_of[step.site as usize]);
    let code_width = view
        .width
        .saturating_sub(BAR_WIDTH + FIGURES_WIDTH + 1)
        .min(listing.widest + 8);
    let head = [
        text::fit([text::dim("cost by line")], code_width + BAR_WIDTH + 1),
        vec![text::dim("share lanes sectors passes")],
    ]
    .concat();
    let row = |index: usize| {
        let row = &listing.rows[index];
        let start = Span::styled(
            format!(
                "{}{:>3} ",
                if now == Some(index) { '▶' } else { ' ' },
                row.line
            ),
            if now == Some(index) {
                theme::KEY
            } else {
                theme::DIM
            },
        );
        let mut spans = text::fit(
            [start].into_iter().chain(row.code.iter().cloned()),
            code_width,
        );
        if let Some(line) = profile
            .lines
            .get(&(row.file, row.line))
            .filter(|_| row.column == 0)
        {
            let of = |whole: &Counters| line.weight() as f64 / whole.weight().max(1) as f64;
            let figure = |number: u64, width: usize, is_wasteful: bool| {
                Span::styled(
                    format!(
                        "{:>width$}",
                        if number > 0 {
                            number.to_string()
                        } else {
                            String::new()
                        }
                    ),
                    if is_wasteful {
                        theme::WAITING
                    } else {
                        theme::DIM
                    },
                )
            };
            let share = hottest.as_ref().map_or(0.0, |(_, hottest)| of(hottest));
            spans.extend([
                Span::styled(
                    format!(" {}", text::bar(share, BAR_WIDTH)),
                    if share > 0.66 {
                        theme::ERROR
                    } else if share > 0.33 {
                        theme::WAITING
                    } else {
                        theme::RUNNING
                    },
                ),
                Span::raw(format!("{:>4.0}%", 100.0 * of(&profile.total))),
                figure(
                    line.active_threads().round() as u64,
                    6,
                    line.efficiency(profile.warp_size) < 0.8,
                ),
                figure(
                    line.sectors(),
                    8,
                    line.global_load.excess() > 0 || line.global_store.excess() > 0,
                ),
                figure(line.wavefronts(), 7, line.bank_conflicts() > 0),
            ]);
        }
        Line::from(spans)
    };
    let rows = page(
        listing.rows.len(),
        now.unwrap_or(0),
        height.saturating_sub(2 + ADVICE_ROWS),
    )
    .map(row);
    let advised = hottest.iter().flat_map(|((_, line), counters)| {
        text::wrap(
            text::with_code(
                &spread_divergence(&profile).unwrap_or_else(|| {
                    format!("Line {line} costs most. {}", advice(counters, &profile))
                }),
                theme::PLAIN,
            ),
            view.width,
        )
    });
    [Line::from(head)]
        .into_iter()
        .chain(rows)
        .chain([Line::default()])
        .chain(advised)
        .collect()
}

pub fn totals(view: &View) -> Lines {
    let (profile, mut spans) = (profile(view), Vec::new());
    let total = &profile.total;
    let figures = [
        (
            profile.is_whole,
            grouped(total.instructions),
            "instructions",
        ),
        (!profile.is_whole, grouped(total.executions), "statements"),
        (
            true,
            format!("{:.0}%", 100.0 * profile.efficiency()),
            "of lanes busy",
        ),
        (total.sectors() > 0, grouped(total.sectors()), "sectors"),
        (
            total.wavefronts() > 0,
            grouped(total.bank_conflicts()),
            "bank conflicts",
        ),
    ];
    for (_, figure, words) in figures.into_iter().filter(|(is_shown, ..)| *is_shown) {
        spans.extend([
            Span::styled(figure, theme::KEY),
            text::dim(format!(" {words}, ")),
        ]);
    }
    spans.push(text::dim(format!(
        "in {}",
        count(profile.blocks.0, "block")
    )));
    text::wrap(spans, view.width)
}
