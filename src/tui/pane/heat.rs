//! The profile beside the source: what each line costs, and advice on the one that costs most.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::context::PaneContext;
use super::spec::{PaneSpec, SizeHint};
use crate::analysis::profile::{Profile, advice, spread_divergence};
use crate::lesson::Pane;
use crate::trace::Counters;
use crate::tui::canvas::Drawing;
use crate::tui::player::ListingRow;
use crate::tui::text::{self, Spans};
use crate::tui::theme;

pub const PANE: PaneSpec = PaneSpec {
    heightens_below: Some(1),
    ..PaneSpec::new(Pane::Heat, size, draw)
};

const BAR_WIDTH: usize = 10;
const MOST_BAR_WIDTH: usize = 60;
const FIGURES_HEADING: &str = "share lanes sectors passes";
/// The room round the longest line of code, for its number and a gap.
const CODE_MARGIN: usize = 8;
/// The heading, a blank row and two rows of advice.
const OTHER_ROWS: usize = 4;
/// A line that keeps a smaller share of its lanes busy is marked as wasteful.
const FAIR_EFFICIENCY: f64 = 0.8;

fn size(context: &PaneContext) -> SizeHint {
    SizeHint::between(6, context.player.listing.rows.len() + OTHER_ROWS)
}

fn draw(context: &PaneContext, height: usize) -> Drawing {
    let profile = context.profile();
    let listing = &context.player.listing;
    let hottest = profile.costliest(1).into_iter().next();
    let hottest_weight = hottest.map_or(0, |(_, counters)| counters.weight());
    let current = context
        .cursor
        .step()
        .map(|step| listing.index_of(step.site));
    let room = context
        .width
        .saturating_sub(1 + BAR_WIDTH + FIGURES_HEADING.len());
    let code_width = room.min(listing.code_width + CODE_MARGIN);

    let bar_width = (BAR_WIDTH + room - code_width).min(MOST_BAR_WIDTH);
    let mut heading = text::fit_line([text::dim("cost by line")], code_width + 1 + bar_width);
    heading.push_span(text::dim(FIGURES_HEADING));
    let mut lines = vec![heading];
    let rows = height.saturating_sub(OTHER_ROWS);
    for index in text::viewport(listing.rows.len(), current.unwrap_or(0), rows) {
        let row = &listing.rows[index];
        let mut line = text::fit_line(code(row, current == Some(index)), code_width);
        if let Some(counters) = profile.lines.get(&(row.at.file, row.at.line))
            && row.starts_line()
        {
            line.push_span(bar(share(counters, hottest_weight), bar_width));
            line.extend(figures(counters, profile));
        }
        lines.push(line);
    }
    lines.push(Line::default());
    if let Some(((_, line), counters)) = hottest {
        let advice = spread_divergence(profile)
            .unwrap_or_else(|| format!("Line {line} costs most. {}", advice(&counters, profile)));
        lines.extend(text::wrap(
            text::with_code(&advice, theme::PLAIN),
            context.width,
        ));
    }
    lines.into()
}

fn code(row: &ListingRow, is_current: bool) -> Spans {
    let number = format!("{}{:>3} ", text::pointer(is_current), row.at.line);
    let number = Span::styled(number, theme::key_or_dim(is_current));
    text::prefixed(number, row.code.iter().cloned())
}

fn share(counters: &Counters, whole_weight: u64) -> f64 {
    counters.weight() as f64 / whole_weight.max(1) as f64
}

fn bar(share_of_hottest: f64, width: usize) -> Span<'static> {
    let bar = text::bar(share_of_hottest, width);
    Span::styled(format!(" {bar}"), heat_style(share_of_hottest))
}

fn heat_style(share_of_hottest: f64) -> Style {
    if share_of_hottest > 0.66 {
        theme::ERROR
    } else if share_of_hottest > 0.33 {
        theme::WAITING
    } else {
        theme::RUNNING
    }
}

/// One figure under each word of [`FIGURES_HEADING`].
fn figures(counters: &Counters, profile: &Profile) -> Spans {
    let percent = 100.0 * share(counters, profile.total.weight());
    let lanes = counters.active_threads().round() as u64;
    let wastes_lanes = counters.efficiency(profile.warp_size) < FAIR_EFFICIENCY;
    let wastes_sectors = counters.global_load.excess() > 0 || counters.global_store.excess() > 0;
    let wastes_passes = counters.bank_conflicts() > 0;
    vec![
        Span::raw(format!("{percent:>4.0}%")),
        figure(lanes, " lanes".len(), wastes_lanes),
        figure(counters.sectors(), " sectors".len(), wastes_sectors),
        figure(counters.wavefronts(), " passes".len(), wastes_passes),
    ]
}

fn figure(number: u64, width: usize, is_wasteful: bool) -> Span<'static> {
    if number == 0 {
        return text::blank(width);
    }
    let style = if is_wasteful {
        theme::WAITING
    } else {
        theme::DIM
    };
    Span::styled(format!("{number:>width$}"), style)
}
