//! An access to global memory: each sector that is moved, as a box of its words.

use std::collections::BTreeMap;

use ratatui::text::{Line, Span};

use super::WordRequest;
use crate::trace::{BANK_BYTES, SECTOR_BYTES};
use crate::tui::pane::context::PaneContext;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;

const WORDS_IN_SECTOR: usize = (SECTOR_BYTES / BANK_BYTES) as usize;
/// The width of a word that shows its lane's number.
const NUMBERED_WIDTH: usize = 3;

/// For each word, the first lane that asks for it.
type SectorWords = [Option<usize>; WORDS_IN_SECTOR];

pub fn lines(context: &PaneContext, requests: &[WordRequest], height: usize) -> Lines {
    let sectors = sectors(requests);
    let rows = height.saturating_sub(1).max(1);
    let boxes_across = |word_width: usize| {
        let box_width = WORDS_IN_SECTOR * word_width + "[]".len();
        (context.width / box_width).max(1)
    };
    let has_numbers = sectors.len() <= rows * boxes_across(NUMBERED_WIDTH);
    let across = boxes_across(if has_numbers { NUMBERED_WIDTH } else { 1 });

    let mut lines = Vec::new();
    for row in sectors.chunks(across).take(rows) {
        let boxes = row
            .iter()
            .flat_map(|words| sector_box(words, has_numbers, context.is_enlarged));
        lines.push(Line::from_iter(boxes));
    }
    let unseen = sectors.len().saturating_sub(across * rows);
    lines.push(context.caption(legend(has_numbers, unseen)));
    lines
}

/// In the order of their addresses.
fn sectors(requests: &[WordRequest]) -> Vec<SectorWords> {
    let mut sectors: BTreeMap<u64, SectorWords> = BTreeMap::new();
    for request in requests {
        let words = sectors
            .entry(request.word / WORDS_IN_SECTOR as u64)
            .or_default();
        words[request.word as usize % WORDS_IN_SECTOR].get_or_insert(request.lane);
    }
    sectors.into_values().collect()
}

fn sector_box(words: &SectorWords, has_numbers: bool, is_enlarged: bool) -> Spans {
    // A bar beside each number shows from afar.
    let bar = if is_enlarged { '▌' } else { ' ' };
    let mut spans = vec![text::dim("[")];
    for word in words {
        spans.push(match word {
            Some(lane) if has_numbers => Span::styled(format!("{lane:>2}{bar}"), theme::KEY),
            Some(_) => Span::styled("█", theme::RUNNING),
            None if has_numbers => Span::styled(" ░ ", theme::WAITING),
            None => Span::styled("░", theme::WAITING),
        });
    }
    spans.push(text::dim("]"));
    spans
}

fn legend(has_numbers: bool, unseen: usize) -> String {
    let asked = if has_numbers {
        "a number is the lane that asked"
    } else {
        "█ is asked for"
    };
    let mut legend = format!("[ ] is {SECTOR_BYTES} bytes · {asked} · ░ is wasted");
    if unseen > 0 {
        legend += &format!(" · {unseen} more");
    }
    legend
}
