//! The columns in which lanes are drawn. Every pane uses the same ones, so a lane can be followed down the screen.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{text, theme};
use crate::trace::Mask;

/// Room for a word such as "running" after the lanes.
const TAIL: usize = 8;
/// The least room for code before them.
const LEAST_CODE: usize = 38;
/// Longer lines do not make the lanes narrower.
const USUAL_CODE: usize = 48;

pub type Glyph = (char, Style);
pub const BLANK: Glyph = (' ', theme::PLAIN);

#[derive(Clone, Copy)]
pub struct Columns {
    /// The room before lane 0.
    pub left: usize,
    lanes: usize,
    /// Screen columns for each lane, or 0 where two lanes share one.
    pitch: usize,
}

impl Columns {
    /// As wide as fits in `width`, with nothing before them.
    pub fn within(width: usize, lanes: usize) -> Columns {
        Columns {
            left: 0,
            lanes,
            pitch: (width / lanes).min(if lanes <= 8 { 4 } else { 2 }),
        }
    }

    /// To the right of code whose longest line takes `code` columns. `large` lanes come before the code's wishes.
    pub fn beside_code(width: usize, lanes: usize, code: usize, large: bool) -> Columns {
        let (tail, least_code) = if width >= 64 {
            (TAIL, LEAST_CODE)
        } else {
            (0, width / 2)
        };
        let (code, room) = (code.clamp(least_code, 100), |code: usize| {
            width.saturating_sub(code + tail)
        });
        let roomy = match large {
            true => Columns {
                left: 0,
                lanes,
                pitch: (room(code.min(44)) / lanes).min(4),
            },
            false => Columns::within(room(code.min(USUAL_CODE)), lanes),
        };
        let columns = if roomy.pitch > 0 {
            roomy
        } else {
            Columns::within(room(least_code).min(lanes), lanes)
        };
        Columns {
            left: width.saturating_sub(columns.width() + tail).min(code + 2),
            ..columns
        }
    }

    /// Each lane that has a column to itself, with that column and its width.
    pub fn places(self) -> impl Iterator<Item = (usize, usize, usize)> {
        (0..self.lanes)
            .step_by(if self.pitch == 0 { 2 } else { 1 })
            .map(move |lane| (lane, self.left + self.column(lane), self.pitch.max(1)))
    }

    pub fn width(self) -> usize {
        if self.pitch == 0 {
            self.lanes.div_ceil(2)
        } else {
            self.lanes * self.pitch
        }
    }

    /// Lanes that touch differ a little in shade, so that a full warp can still be counted.
    pub fn running(self, lane: usize) -> Style {
        if lane % 2 == 1 && self.pitch == 1 {
            theme::RUNNING_ODD
        } else {
            theme::RUNNING
        }
    }

    fn column(self, lane: usize) -> usize {
        if self.pitch == 0 {
            lane / 2
        } else {
            lane * self.pitch
        }
    }

    /// One line: `before` ends at the lanes, and `after` follows them.
    pub fn row(
        self,
        before: Vec<Span<'static>>,
        label: Vec<Span<'static>>,
        lanes: Vec<Span<'static>>,
        after: Span<'static>,
    ) -> Line<'static> {
        let gap = || vec![Span::raw(" ")];
        let left = self.left.saturating_sub(1);
        let start = if label.is_empty() {
            text::fit(before, left)
        } else {
            text::spread(before, label, left)
        };
        Line::from([start, gap(), lanes, gap(), vec![after]].concat())
    }

    pub fn cells(self, glyph: impl Fn(usize) -> Glyph) -> Vec<Span<'static>> {
        let span = |(glyph, style): Glyph| {
            let repeats = if "·■".contains(glyph) || glyph.is_ascii_alphanumeric() {
                1
            } else {
                self.pitch
                    .saturating_sub(usize::from(!"╌─".contains(glyph)))
                    .max(1)
            };
            Span::styled(
                format!(
                    "{:width$}",
                    glyph.to_string().repeat(repeats),
                    width = self.pitch
                ),
                style,
            )
        };
        match self.pitch {
            0 => (0..self.lanes)
                .step_by(2)
                .map(|lane| {
                    span(pair(
                        glyph(lane),
                        if lane + 1 < self.lanes {
                            glyph(lane + 1)
                        } else {
                            BLANK
                        },
                    ))
                })
                .collect(),
            _ => (0..self.lanes).map(|lane| span(glyph(lane))).collect(),
        }
    }

    /// The active lanes as blocks, and the other present ones as dots.
    pub fn mask(self, active: Mask, present: Mask, chosen: Option<usize>) -> Vec<Span<'static>> {
        self.marked(active, present, |lane| {
            (
                '█',
                if chosen == Some(lane) && self.pitch > 0 {
                    theme::PLAIN
                } else {
                    self.running(lane)
                },
            )
        })
    }

    /// The same, as squares that stand apart from those of the rows above and below.
    pub fn squares(self, active: Mask, present: Mask, style: Style) -> Vec<Span<'static>> {
        self.marked(active, present, |_| {
            (if self.pitch > 0 { '■' } else { '▀' }, style)
        })
    }

    fn marked(
        self,
        active: Mask,
        present: Mask,
        mark: impl Fn(usize) -> Glyph,
    ) -> Vec<Span<'static>> {
        self.cells(|lane| match (active >> lane & 1, present >> lane & 1) {
            (1, _) => mark(lane),
            (_, 1) => ('·', theme::DIM),
            _ => BLANK,
        })
    }

    /// Lane numbers, and a pointer to the chosen lane.
    pub fn ruler(self, chosen: Option<usize>) -> Vec<Span<'static>> {
        let mut marks = vec![' '; self.width()];
        let (every, pointer) = (
            [16, 8, 4, 1, 1][self.pitch],
            chosen.map(|lane| self.column(lane)),
        );
        for (start, digits) in (0..self.lanes)
            .step_by(every)
            .map(|lane| (self.column(lane), lane.to_string()))
        {
            if self.pitch > 2
                || pointer.is_none_or(|pointer| !(start..start + digits.len()).contains(&pointer))
            {
                marks[start..]
                    .iter_mut()
                    .zip(digits.chars())
                    .for_each(|(mark, digit)| *mark = digit);
            }
        }
        let pointer = chosen.zip(pointer).map(|(lane, pointer)| {
            pointer
                + if self.pitch > 2 {
                    lane.to_string().len()
                } else {
                    0
                }
        });
        let mark = |(column, mark): (usize, char)| {
            if pointer == Some(column) {
                Span::styled("▼", theme::BOLD)
            } else {
                Span::styled(mark.to_string(), theme::DIM)
            }
        };
        marks.into_iter().enumerate().map(mark).collect()
    }
}

/// Two lanes in one cell: a full-height half for a running lane, and a low one for a waiting lane.
fn pair(left: Glyph, right: Glyph) -> Glyph {
    let waits = |glyph: char| "░▒◆".contains(glyph);
    match (left.0, right.0) {
        (a, b) if a == b && !waits(a) => left,
        ('▀', _) => ('▘', left.1),
        (_, '▀') => ('▝', right.1),
        ('█', _) => ('▌', left.1),
        (_, '█') => ('▐', right.1),
        (a, b) if waits(a) && waits(b) => ('▄', left.1),
        (a, _) if waits(a) => ('▖', left.1),
        (_, b) if waits(b) => ('▗', right.1),
        (' ', _) => right,
        _ => left,
    }
}
