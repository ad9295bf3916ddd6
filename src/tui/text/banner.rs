//! Writes a few words in letters four rows high, for the back of a lecture hall.

use embedded_graphics::image::GetPixel;
use embedded_graphics::mono_font::MonoFont;
use embedded_graphics::mono_font::ascii::FONT_6X9;
use embedded_graphics::prelude::{OriginDimensions, Point};
use ratatui::style::Style;
use ratatui::text::Line;

use super::spans::Lines;

const FONT: MonoFont = FONT_6X9;
/// The font's first row of pixels is blank in all but a few signs.
const PIXEL_ROWS: std::ops::Range<u32> = 1..9;

/// `None` if the words are wider than `columns`, or the font lacks a letter.
pub fn banner(words: &str, style: Style, columns: usize) -> Option<Lines> {
    let letter_width = FONT.character_size.width;
    if !words.is_ascii() || words.len() * letter_width as usize > columns {
        return None;
    }
    let mut lines = Vec::new();
    for y in PIXEL_ROWS.step_by(2) {
        let mut row = String::new();
        for letter in words.chars() {
            row.extend((0..letter_width).map(|x| {
                match (is_inked(letter, x, y), is_inked(letter, x, y + 1)) {
                    (true, true) => '█',
                    (true, false) => '▀',
                    (false, true) => '▄',
                    (false, false) => ' ',
                }
            }));
        }
        lines.push(Line::styled(row, style));
    }
    Some(lines)
}

fn is_inked(letter: char, x: u32, y: u32) -> bool {
    let size = FONT.character_size;
    let letters_across = FONT.image.size().width / size.width;
    let index = FONT.glyph_mapping.index(letter) as u32;
    let left = index % letters_across * size.width;
    let top = index / letters_across * size.height;
    let pixel = FONT
        .image
        .pixel(Point::new((left + x) as i32, (top + y) as i32));
    pixel.is_some_and(|pixel| pixel.is_on())
}
