//! The screen while it is being drawn: its cells, and what a click on each does.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::action::Action;
use super::text::Lines;

#[derive(Clone, Copy)]
pub struct ClickTarget {
    pub area: Rect,
    pub action: Action,
}

/// Lines that have no place on the screen yet. The targets count from the start of the first line.
#[derive(Default)]
pub struct Drawing {
    pub lines: Lines,
    pub targets: Vec<ClickTarget>,
}

impl From<Lines> for Drawing {
    fn from(lines: Lines) -> Drawing {
        Drawing {
            lines,
            targets: Vec::new(),
        }
    }
}

impl Drawing {
    pub fn add_target(&mut self, area: Rect, action: Action) {
        self.targets.push(ClickTarget { area, action });
    }

    /// Adds another drawing below it.
    pub fn append(&mut self, other: Drawing) {
        let top = self.lines.len() as u16;
        self.lines.extend(other.lines);
        for mut target in other.targets {
            target.area.y += top;
            self.targets.push(target);
        }
    }

    /// Makes a target of the first `width` columns of the line that is added next.
    pub fn target_next_line(&mut self, width: usize, action: Action) {
        let y = self.lines.len() as u16;
        self.add_target(Rect::new(0, y, width as u16, 1), action);
    }
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    /// Later ones lie on top.
    pub targets: Vec<ClickTarget>,
    /// The most rows by which anything did not fit.
    pub overflow: usize,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer) -> Canvas<'a> {
        Canvas {
            buffer,
            targets: Vec::new(),
            overflow: 0,
        }
    }

    pub fn area(&self) -> Rect {
        self.buffer.area
    }

    pub fn render(&mut self, area: Rect, widget: impl Widget) {
        widget.render(area, self.buffer);
    }

    pub fn note_overflow(&mut self, area: Rect, rows_needed: usize) {
        let missing = rows_needed.saturating_sub(area.height.into());
        self.overflow = self.overflow.max(missing);
    }

    pub fn draw_line(&mut self, area: Rect, line: impl Into<Line<'static>>) {
        self.draw(area, vec![line.into()]);
    }

    /// Whatever does not fit in `area` is cut off.
    pub fn draw(&mut self, area: Rect, drawing: impl Into<Drawing>) {
        let Drawing { lines, targets } = drawing.into();
        self.note_overflow(area, lines.len());
        let bottom = area.bottom().min(self.buffer.area.height);
        for (line, y) in lines.iter().zip(area.y..bottom) {
            self.buffer.set_line(area.x, y, line, area.width);
        }
        for mut target in targets {
            target.area.x += area.x;
            target.area.y += area.y;
            target.area = target.area.intersection(area);
            self.targets.push(target);
        }
    }

    /// Draws at the top of `area`, and gives what is left below it after a blank row.
    pub fn draw_at_top(&mut self, area: Rect, drawing: impl Into<Drawing>) -> Rect {
        let drawing = drawing.into();
        let gap = usize::from(!drawing.lines.is_empty());
        let (_, rest) = split_rows(area, drawing.lines.len() + gap);
        self.draw(area, drawing);
        rest
    }
}

/// The first `rows` of `area`, or as many as it has, and then the rest.
pub fn split_rows(area: Rect, rows: usize) -> (Rect, Rect) {
    let height = rows.min(area.height.into()) as u16;
    let rest = Rect {
        y: area.y + height,
        height: area.height - height,
        ..area
    };
    (Rect { height, ..area }, rest)
}

/// The first `width` columns of `area`, and then what is left after a gap.
pub fn split_columns(area: Rect, width: u16, gap: u16) -> (Rect, Rect) {
    let rest = Rect {
        x: area.x + width + gap,
        width: area.width - width - gap,
        ..area
    };
    (Rect { width, ..area }, rest)
}
