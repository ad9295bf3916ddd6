//! Block and box-drawing characters as rectangles, so that lanes line up whatever the reader's font.

use strum::VariantArray;

use super::palette::Ink;

/// The size of one character cell, in pixels.
pub const CELL_WIDTH: usize = 9;
pub const CELL_HEIGHT: usize = 18;
/// A rectangle's edges count in this many parts of the cell, across and down.
pub const GRID: usize = 16;

#[derive(Clone, Copy)]
pub struct Rectangle {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

/// How much of the background a shape covers.
#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum Shade {
    Light,
    Medium,
    Solid,
}

impl Shade {
    pub fn percent(self) -> u32 {
        match self {
            Shade::Light => 35,
            Shade::Medium => 60,
            Shade::Solid => 100,
        }
    }
}

pub struct GlyphShape {
    pub rectangles: Vec<Rectangle>,
    pub shade: Shade,
}

/// `None` for a character that is left to the font. Lanes keep a gap between rows, and the pixels of a picture do not.
pub fn shape_of(glyph: char, ink: Ink) -> Option<GlyphShape> {
    let shade = match glyph {
        '░' => Shade::Light,
        '▒' => Shade::Medium,
        _ => Shade::Solid,
    };
    let rectangles = match glyph {
        '▀' if ink.is_fixed() => vec![rect(0, 0, 16, 8)],
        '▄' if ink.is_fixed() => vec![rect(0, 8, 16, 16)],
        _ => rectangles_of(glyph)?,
    };
    Some(GlyphShape { rectangles, shade })
}

fn rectangles_of(glyph: char) -> Option<Vec<Rectangle>> {
    let rectangles = match glyph {
        '█' | '░' | '▒' => vec![rect(0, 1, 16, 15)],
        '▁'..='▇' => {
            let eighths = glyph as usize - '▁' as usize + 1;
            vec![rect(0, 15 - 2 * eighths, 16, 15)]
        }
        '▀' => vec![rect(0, 1, 16, 8)],
        '▌' => vec![rect(0, 1, 8, 15)],
        '▐' => vec![rect(8, 1, 16, 15)],
        '▘' => vec![rect(0, 1, 8, 8)],
        '▝' => vec![rect(8, 1, 16, 8)],
        '▖' => vec![rect(0, 8, 8, 15)],
        '▗' => vec![rect(8, 8, 16, 15)],
        '■' | '●' | '•' => vec![rect(2, 5, 14, 12)],
        '□' => vec![
            rect(2, 5, 14, 6),
            rect(2, 11, 14, 12),
            rect(2, 5, 4, 12),
            rect(12, 5, 14, 12),
        ],
        '·' => vec![rect(6, 8, 10, 10)],
        '─' | '–' => vec![rect(0, 8, 16, 9)],
        '━' => vec![rect(0, 7, 16, 10)],
        '╌' => vec![rect(3, 8, 13, 9)],
        '│' => vec![rect(7, 0, 9, 16)],
        '┆' => vec![rect(7, 1, 9, 4), rect(7, 6, 9, 10), rect(7, 12, 9, 15)],
        '╭' => vec![rect(7, 8, 9, 16), rect(7, 8, 16, 9)],
        '╮' => vec![rect(7, 8, 9, 16), rect(0, 8, 9, 9)],
        '╰' => vec![rect(7, 0, 9, 9), rect(7, 8, 16, 9)],
        '╯' => vec![rect(7, 0, 9, 9), rect(0, 8, 9, 9)],
        '▶' => sliced(|n| rect(2 + 3 * n, 4 + n, 5 + 3 * n, 13 - n)),
        '▼' => sliced(|n| rect(2 * n, 6 + n, 16 - 2 * n, 7 + n)),
        '◆' => sliced(|n| rect(1 + 2 * n, 8 - n, 15 - 2 * n, 9 + n)),
        _ => return None,
    };
    Some(rectangles)
}

/// The whole of a cell.
pub const WHOLE: Rectangle = rect(0, 0, GRID, GRID);

const fn rect(left: usize, top: usize, right: usize, bottom: usize) -> Rectangle {
    Rectangle {
        left,
        top,
        right,
        bottom,
    }
}

/// A triangle or a diamond is drawn as four thin rectangles.
fn sliced(nth_slice: fn(usize) -> Rectangle) -> Vec<Rectangle> {
    (0..4).map(nth_slice).collect()
}
