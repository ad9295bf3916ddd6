//! The columns in which lanes are drawn. Every pane uses the same ones, so a lane can be followed down the screen.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{self, Spans};
use super::theme;
use crate::trace::Mask;

/// Below this width, no room is kept for a word after the lanes.
pub const NARROW_WIDTH: usize = 64;
/// Room for a word such as "running" after the lanes.
const TRAILER_WIDTH: usize = 8;
/// The room for code before the lanes.
const LEAST_CODE_WIDTH: usize = 38;
const MOST_CODE_WIDTH: usize = 100;
/// Lines of code that are longer than this do not make the lanes narrower.
const USUAL_CODE_WIDTH: usize = 48;
const ENLARGED_CODE_WIDTH: usize = 44;
const WIDEST_PITCH: usize = 4;
const WIDEST_ENLARGED_PITCH: usize = 12;

pub fn has_lane(mask: Mask, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

/// One character for a warp's number: 0 to 9, a to z, and round again.
pub fn warp_digit(warp: usize) -> char {
    char::from_digit(warp as u32 % 36, 36).unwrap_or('?')
}

/// How one lane is drawn.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub symbol: char,
    pub style: Style,
}

impl Glyph {
    pub const BLANK: Glyph = Glyph::new(' ', theme::PLAIN);
    pub const DOT: Glyph = Glyph::new('·', theme::DIM);
    pub const RUNNING: Glyph = Glyph::new('█', theme::RUNNING);
    pub const WAITING: Glyph = Glyph::new('░', theme::WAITING);
    pub const BLOCKED: Glyph = Glyph::new('▒', theme::BLOCKED);
    pub const REJOIN: Glyph = Glyph::new('╌', theme::REJOIN);

    pub const fn new(symbol: char, style: Style) -> Glyph {
        Glyph { symbol, style }
    }

    pub fn span(self) -> Span<'static> {
        Span::styled(self.symbol.to_string(), self.style)
    }

    fn is_waiting(self) -> bool {
        "░▒◆".contains(self.symbol)
    }
}

/// One line of a pane that is laid out round the lanes.
#[derive(Default)]
pub struct LaneRow {
    /// At the left edge.
    pub start: Spans,
    /// Right up against the lanes. Where room is short, `start` gives way to it.
    pub label: Spans,
    pub lanes: Spans,
    pub trailer: Span<'static>,
}

#[derive(Clone, Copy)]
pub struct LaneColumns {
    /// The room before lane 0.
    pub left: usize,
    lanes: usize,
    /// Screen columns for each lane, or 0 where two lanes share one.
    pitch: usize,
    /// There is room for a word after them.
    has_trailer: bool,
}

impl LaneColumns {
    /// As wide as fits in `width`, with nothing before them.
    pub fn within(width: usize, lanes: usize) -> LaneColumns {
        let widest = if lanes <= 8 { WIDEST_PITCH } else { 2 };
        LaneColumns {
            left: 0,
            lanes,
            pitch: (width / lanes).min(widest),
            has_trailer: true,
        }
    }

    /// As wide as fills `width`.
    pub fn enlarged_to(mut self, width: usize) -> LaneColumns {
        self.pitch = (width / self.lanes).min(WIDEST_ENLARGED_PITCH);
        self
    }

    /// Two lanes to a column.
    pub fn paired(lanes: usize) -> LaneColumns {
        LaneColumns::within(0, lanes)
    }

    /// To the right of code whose longest line is `code_width` long. Where they are enlarged, the lanes come first.
    pub fn beside_code(
        width: usize,
        lanes: usize,
        code_width: usize,
        is_enlarged: bool,
    ) -> LaneColumns {
        let is_narrow = width < NARROW_WIDTH;
        let trailer = if is_narrow { 0 } else { TRAILER_WIDTH };
        let least_code = if is_narrow {
            width / 2
        } else {
            LEAST_CODE_WIDTH
        };
        let code_width = code_width.clamp(least_code, MOST_CODE_WIDTH);
        let room_beside = |code: usize| width.saturating_sub(code + trailer);

        let mut columns = LaneColumns::within(room_beside(code_width.min(USUAL_CODE_WIDTH)), lanes);
        if is_enlarged {
            let room = room_beside(code_width.min(ENLARGED_CODE_WIDTH));
            columns.pitch = (room / lanes).min(WIDEST_ENLARGED_PITCH);
        }
        // Squeezing the code is better than pairing the lanes.
        if columns.is_paired() {
            columns = LaneColumns::within(room_beside(least_code).min(lanes), lanes);
        }
        let most_left = width.saturating_sub(columns.width() + trailer);
        columns.left = most_left.min(code_width + 2);
        columns.has_trailer = most_left - columns.left + trailer >= TRAILER_WIDTH;
        columns
    }

    pub fn is_paired(self) -> bool {
        self.pitch == 0
    }

    pub fn width(self) -> usize {
        if self.is_paired() {
            self.lanes.div_ceil(2)
        } else {
            self.lanes * self.pitch
        }
    }

    /// Where a lane starts, counted from lane 0.
    fn column(self, lane: usize) -> usize {
        if self.is_paired() {
            lane / 2
        } else {
            lane * self.pitch
        }
    }

    /// Each lane that a click can choose, with the area that it covers in `height` rows from `y`.
    pub fn areas(self, y: usize, height: usize) -> impl Iterator<Item = (usize, Rect)> {
        let stride = if self.is_paired() { 2 } else { 1 };
        (0..self.lanes).step_by(stride).map(move |lane| {
            let x = self.left + self.column(lane);
            let width = self.pitch.max(1);
            (
                lane,
                Rect::new(x as u16, y as u16, width as u16, height as u16),
            )
        })
    }

    /// Lanes that touch differ a little in shade, so that a full warp can still be counted.
    pub fn running(self, lane: usize) -> Glyph {
        if lane % 2 == 1 && self.pitch == 1 {
            Glyph::new('█', theme::RUNNING_ODD)
        } else {
            Glyph::RUNNING
        }
    }

    pub fn line(self, row: LaneRow) -> Line<'static> {
        let room = self.left.saturating_sub(1);
        let mut spans = if row.label.is_empty() {
            text::fit(row.start, room)
        } else {
            text::spread(row.start, row.label, room)
        };
        spans.push(text::blank(1));
        spans.extend(row.lanes);
        spans.push(text::blank(1));
        if self.has_trailer {
            spans.push(row.trailer);
        }
        Line::from(spans)
    }

    /// Draws every lane with the glyph that `glyph_of` gives it.
    pub fn cells(self, glyph_of: impl Fn(usize) -> Glyph) -> Spans {
        if !self.is_paired() {
            return (0..self.lanes)
                .map(|lane| self.cell(glyph_of(lane)))
                .collect();
        }
        let mut cells = Vec::new();
        for lane in (0..self.lanes).step_by(2) {
            let right = if lane + 1 < self.lanes {
                glyph_of(lane + 1)
            } else {
                Glyph::BLANK
            };
            cells.push(pair(glyph_of(lane), right).span());
        }
        cells
    }

    /// Stretches a glyph across a lane's columns.
    fn cell(self, glyph: Glyph) -> Span<'static> {
        let pitch = self.pitch;
        let stretched = match glyph.symbol {
            // Rules join up from lane to lane, and blocks leave a gap.
            '╌' | '─' => glyph.symbol.to_string().repeat(pitch),
            '■' if pitch > 2 => "▇".repeat(self.mark_width()),
            '·' | '■' | '0'..='9' | 'a'..='z' | 'A'..='Z' => {
                format!("{}{}", " ".repeat(self.inset()), glyph.symbol)
            }
            _ => glyph.symbol.to_string().repeat(self.mark_width()),
        };
        Span::styled(format!("{stretched:pitch$}"), glyph.style)
    }

    fn mark_width(self) -> usize {
        let gap = if self.pitch > 2 * WIDEST_PITCH { 2 } else { 1 };
        self.pitch.saturating_sub(gap).max(1)
    }

    /// The room before a number or a dot, which puts it in the middle of a wide lane.
    fn inset(self) -> usize {
        if self.pitch > WIDEST_PITCH {
            (self.mark_width() - 1) / 2
        } else {
            0
        }
    }

    /// Draws the lanes of `mask` with `glyph`, and leaves the others blank.
    pub fn only(self, mask: Mask, glyph: Glyph) -> Spans {
        self.marked(mask, 0, |_| glyph)
    }

    /// The active lanes as blocks, and the other present ones as dots.
    pub fn mask(self, active: Mask, present: Mask, chosen: Option<usize>) -> Spans {
        self.marked(active, present, |lane| {
            if chosen == Some(lane) && !self.is_paired() {
                Glyph::new('█', theme::PLAIN)
            } else {
                self.running(lane)
            }
        })
    }

    /// Like [`Self::mask`], with squares that stand apart from those of the rows above and below.
    pub fn squares(self, active: Mask, present: Mask, style: Style) -> Spans {
        let symbol = if self.is_paired() { '▀' } else { '■' };
        self.marked(active, present, |_| Glyph::new(symbol, style))
    }

    fn marked(self, active: Mask, present: Mask, mark: impl Fn(usize) -> Glyph) -> Spans {
        self.cells(|lane| {
            if has_lane(active, lane) {
                mark(lane)
            } else if has_lane(present, lane) {
                Glyph::DOT
            } else {
                Glyph::BLANK
            }
        })
    }

    /// Lane numbers, and a pointer to the chosen lane.
    pub fn ruler(self, chosen: Option<usize>) -> Spans {
        let lanes_per_number = match self.pitch {
            0 => 16,
            1 => 8,
            2 => 4,
            _ => 1,
        };
        // Where every lane has a number, the pointer follows it. Elsewhere it replaces any number in its way.
        let pointer_follows_number = lanes_per_number == 1;
        let pointer = chosen.map(|lane| {
            if pointer_follows_number {
                self.column(lane) + self.inset() + lane.to_string().len()
            } else {
                self.column(lane)
            }
        });

        let mut marks = vec![Glyph::new(' ', theme::DIM); self.width()];
        for lane in (0..self.lanes).step_by(lanes_per_number) {
            let number = lane.to_string();
            let start = self.column(lane) + self.inset();
            if pointer.is_some_and(|pointer| (start..start + number.len()).contains(&pointer)) {
                continue;
            }
            for (mark, digit) in marks[start..].iter_mut().zip(number.chars()) {
                mark.symbol = digit;
            }
        }
        if let Some(mark) = pointer.and_then(|pointer| marks.get_mut(pointer)) {
            *mark = Glyph::new('▼', theme::BOLD);
        }
        marks.into_iter().map(Glyph::span).collect()
    }
}

/// Two lanes in one cell: a full-height half for a running lane, and a low one for a waiting lane.
fn pair(left: Glyph, right: Glyph) -> Glyph {
    if left.symbol == right.symbol && !left.is_waiting() {
        return left;
    }
    match (left.symbol, right.symbol) {
        ('▀', _) => return Glyph::new('▘', left.style),
        (_, '▀') => return Glyph::new('▝', right.style),
        ('█', _) => return Glyph::new('▌', left.style),
        (_, '█') => return Glyph::new('▐', right.style),
        _ => {}
    }
    if left.is_waiting() && right.is_waiting() {
        Glyph::new('▄', left.style)
    } else if left.is_waiting() {
        Glyph::new('▖', left.style)
    } else if right.is_waiting() {
        Glyph::new('▗', right.style)
    } else if left.symbol == ' ' {
        right
    } else {
        left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(spans: Spans) -> String {
        Line::from(spans).to_string()
    }

    #[test]
    fn lanes_pair_up_where_each_cannot_have_a_column() {
        let mask =
            |width: usize| shown(LaneColumns::within(width, 8).mask(0b0010_0111, 0xFF, None));
        assert_eq!(mask(8), "███··█··");
        assert_eq!(mask(7), "█▌▐·");
    }

    #[test]
    fn the_pointer_follows_a_number_or_takes_its_place() {
        assert_eq!(
            shown(LaneColumns::within(12, 4).ruler(Some(1))),
            "0  1▼ 2  3  "
        );
        assert_eq!(
            shown(LaneColumns::within(16, 16).ruler(Some(8))),
            "0       ▼       "
        );
    }
}
