//! An access to shared memory: a column for each bank, and a row for each pass that the banks make.

use std::collections::BTreeMap;
use std::ops::Range;

use ratatui::text::{Line, Span};

use super::WordRequest;
use crate::trace::BANKS;
use crate::tui::pane::context::PaneContext;
use crate::tui::text::{self, Lines};
use crate::tui::theme;

const BANK_COUNT: usize = BANKS as usize;
const LABEL_WIDTH: usize = 7;
/// The ruler and the legend.
const OTHER_ROWS: usize = 2;

pub fn lines(context: &PaneContext, requests: &[WordRequest], height: usize) -> Lines {
    let queues = BankQueues::of(requests);
    let room = context.width.saturating_sub(LABEL_WIDTH);
    let layout = BankLayout::fitting(&queues, room, height);
    let passes = queues.passes();
    let shown = passes.min(height.saturating_sub(OTHER_ROWS).max(1));

    let mut lines = Vec::new();
    for first in (0..BANK_COUNT).step_by(layout.banks_across) {
        let banks = first..first + layout.banks_across;
        lines.push(context.caption(layout.ruler(banks.clone())));
        for pass in 0..shown {
            let mut line = Line::from(text::dim(pass_label(pass)));
            line.extend(
                banks
                    .clone()
                    .map(|bank| layout.cell(queues.served(bank, pass), pass)),
            );
            lines.push(line);
        }
    }
    lines.push(context.caption(legend(layout.has_numbers, passes - shown)));
    lines
}

/// For each bank, the words that are asked of it, each with the lanes that ask. It serves one word in each pass.
struct BankQueues(Vec<BTreeMap<u64, Vec<usize>>>);

impl BankQueues {
    fn of(requests: &[WordRequest]) -> BankQueues {
        let mut banks = vec![BTreeMap::<u64, Vec<usize>>::new(); BANK_COUNT];
        for request in requests {
            let bank = &mut banks[(request.word % BANKS) as usize];
            bank.entry(request.word).or_default().push(request.lane);
        }
        BankQueues(banks)
    }

    fn passes(&self) -> usize {
        self.0.iter().map(BTreeMap::len).max().unwrap_or(0)
    }

    /// The lanes that a bank serves in one pass.
    fn served(&self, bank: usize, pass: usize) -> &[usize] {
        self.0[bank].values().nth(pass).map_or(&[], Vec::as_slice)
    }

    /// Whether, at two columns to a bank, a lane's two digits would run into the cell on their left.
    fn would_numbers_touch(&self) -> bool {
        let touches = |bank: usize, pass: usize| {
            let has_two_digits = matches!(self.served(bank, pass), [lane] if *lane >= 10);
            has_two_digits && !self.served(bank - 1, pass).is_empty()
        };
        (0..self.passes()).any(|pass| (1..BANK_COUNT).any(|bank| touches(bank, pass)))
    }
}

#[derive(Clone, Copy)]
struct BankLayout {
    banks_across: usize,
    /// Screen columns for each bank.
    pitch: usize,
    /// A cell shows the number of its lane, and not only a mark.
    has_numbers: bool,
}

impl BankLayout {
    /// Numbers must not touch. Where they would, the banks are drawn in two halves, or failing that as marks.
    fn fitting(queues: &BankQueues, width: usize, height: usize) -> BankLayout {
        let pitch = (width / BANK_COUNT).clamp(1, 5);
        let mut layout = BankLayout {
            banks_across: BANK_COUNT,
            pitch,
            has_numbers: pitch > 1,
        };
        if pitch == 2 && queues.would_numbers_touch() {
            let rows_for_halves = 2 * (queues.passes() + 1);
            if rows_for_halves < height {
                layout.banks_across /= 2;
                layout.pitch *= 2;
            } else {
                layout.has_numbers = false;
            }
        }
        layout
    }

    /// Lines `content` up with the last digit of a two-digit number, and pads it across `banks` columns.
    fn aligned(self, content: &str, banks: usize) -> String {
        let digits = self.pitch.min(2);
        let width = banks * self.pitch;
        format!("{:<width$}", format!("{content:>digits$}"))
    }

    fn ruler(self, banks: Range<usize>) -> String {
        let banks_per_number = if self.pitch > 2 { 1 } else { 4 };
        let numbers: String = banks
            .step_by(banks_per_number)
            .map(|bank| self.aligned(&bank.to_string(), banks_per_number))
            .collect();
        format!("{:LABEL_WIDTH$}{}", "bank", numbers.trim_end())
    }

    fn cell(self, lanes: &[usize], pass: usize) -> Span<'static> {
        let content = match lanes {
            [] => return text::dim(self.aligned("·", 1)),
            [lane] if self.has_numbers => lane.to_string(),
            [_] => "■".into(),
            _ => "◆".into(),
        };
        // Where a bank is wide, a bar beside the number shows from afar.
        let content = if self.pitch > 3 && self.banks_across == BANK_COUNT {
            format!("{content:>2}▇")
        } else {
            content
        };
        let is_conflict = pass > 0;
        let style = if is_conflict {
            theme::WAITING
        } else {
            theme::KEY
        };
        Span::styled(self.aligned(&content, 1), style)
    }
}

fn pass_label(pass: usize) -> String {
    match pass + 1 {
        number @ ..10 => format!("pass {number} "),
        number => format!("{number:>6} "),
    }
}

fn legend(has_numbers: bool, unseen_passes: usize) -> String {
    let served = if has_numbers {
        "a number is the lane served"
    } else {
        "■ is a lane served"
    };
    let legend = format!("{served} · ◆ is a broadcast");
    if unseen_passes == 0 {
        return legend;
    }
    format!("and {unseen_passes} more · {legend}")
}
