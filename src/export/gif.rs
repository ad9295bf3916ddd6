//! A screencast as an animated GIF, in a built-in bitmap font.

use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_9X18, FONT_9X18_BOLD};
use embedded_graphics::pixelcolor::Gray8;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use gif::{Encoder, EncodingError, Repeat};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthChar;

use super::glyph::{CELL_HEIGHT, CELL_WIDTH, GRID, Rectangle, Shade, shape_of};
use super::palette::{BACKGROUND, INKS, Ink, Palette};
use super::text_run::{TextRun, text_runs};
use crate::tui::{Screencast, ascii};

/// The empty pixels above the first row and below the last.
const MARGIN: usize = CELL_HEIGHT / 2;
/// The font holds ISO 8859-1, which ends here.
const LAST_IN_FONT: char = 'ÿ';
/// The colour table holds each ink at these strengths, among which is every [`Shade`].
const PERCENTS: [u32; 4] = [100, 80, 60, 35];

pub fn animation(screencast: &Screencast, palette: Palette) -> Result<Vec<u8>, EncodingError> {
    let size = Bitmap::blank(screencast.area()).size();
    let width = size.width as u16;
    let height = size.height as u16;
    let mut encoder = Encoder::new(Vec::new(), width, height, &colour_table(palette))?;
    encoder.set_repeat(Repeat::Infinite)?;
    for (frame, seconds) in screencast.timed_frames() {
        let pixels = Bitmap::of(&frame.buffer).pixels;
        let mut image = gif::Frame::from_indexed_pixels(width, height, pixels, None);
        // A GIF counts in hundredths of a second.
        image.delay = (seconds * 100.0) as u16;
        encoder.write_frame(&image)?;
    }
    encoder.into_inner()
}

/// A GIF has no partial transparency, so each ink is blended with the background beforehand.
fn colour_table(palette: Palette) -> Vec<u8> {
    let background = palette.rgb(BACKGROUND);
    let mut table = Vec::new();
    for ink in INKS {
        for percent in PERCENTS {
            for (over, under) in palette.rgb(ink).into_iter().zip(background) {
                let over = u32::from(over) * percent;
                let under = u32::from(under) * (100 - percent);
                table.push(((over + under) / 100) as u8);
            }
        }
    }
    table
}

/// The entry of [`colour_table`] that holds this colour.
fn colour_index(ink: Ink, shade: Shade) -> u8 {
    let row = INKS.iter().position(|&each| each == ink);
    let column = PERCENTS.iter().position(|&each| each == shade.percent());
    (row.unwrap_or(0) * PERCENTS.len() + column.unwrap_or(0)) as u8
}

/// An image whose pixels are indices into the colour table.
struct Bitmap {
    width: usize,
    pixels: Vec<u8>,
}

impl Bitmap {
    fn blank(area: Rect) -> Bitmap {
        let width = usize::from(area.width) * CELL_WIDTH;
        let height = usize::from(area.height) * CELL_HEIGHT + 2 * MARGIN;
        let pixels = vec![colour_index(BACKGROUND, Shade::Solid); width * height];
        Bitmap { width, pixels }
    }

    fn of(buffer: &Buffer) -> Bitmap {
        let mut bitmap = Bitmap::blank(buffer.area);
        for row in 0..buffer.area.height {
            let y = MARGIN + usize::from(row) * CELL_HEIGHT;
            for run in text_runs(buffer, row) {
                bitmap.draw_run(&run, y);
            }
        }
        bitmap
    }

    fn draw_run(&mut self, run: &TextRun, y: usize) {
        let mut x = run.column * CELL_WIDTH;
        for glyph in run.text.chars() {
            let columns = glyph.width().unwrap_or(0);
            if columns == 0 {
                continue;
            }
            if let Some(shape) = shape_of(glyph) {
                let colour = colour_index(run.ink, shape.shade);
                for rectangle in shape.rectangles {
                    self.fill(rectangle, x, y, colour);
                }
            } else {
                self.draw_letter(glyph, run, Point::new(x as i32, y as i32));
            }
            x += columns * CELL_WIDTH;
        }
    }

    /// Fills a rectangle of the cell whose corner is at `x` and `y`.
    fn fill(&mut self, rectangle: Rectangle, x: usize, y: usize, colour: u8) {
        let left = x + rectangle.left * CELL_WIDTH / GRID;
        let right = x + rectangle.right * CELL_WIDTH / GRID;
        let top = y + rectangle.top * CELL_HEIGHT / GRID;
        let bottom = y + rectangle.bottom * CELL_HEIGHT / GRID;
        for row in top..bottom {
            let start = row * self.width;
            self.pixels[start + left..start + right].fill(colour);
        }
    }

    fn draw_letter(&mut self, glyph: char, run: &TextRun, corner: Point) {
        let font = if run.is_bold {
            &FONT_9X18_BOLD
        } else {
            &FONT_9X18
        };
        let letter = if glyph <= LAST_IN_FONT {
            glyph
        } else {
            ascii(glyph)
        };
        let style = MonoTextStyle::new(font, Gray8::new(colour_index(run.ink, Shade::Solid)));
        let Ok(_) =
            Text::with_baseline(&letter.to_string(), corner, style, Baseline::Top).draw(self);
    }
}

impl OriginDimensions for Bitmap {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}

/// Lets the font draw here. Its level of grey is taken as the index of a colour.
impl DrawTarget for Bitmap {
    type Color = Gray8;
    type Error = Infallible;

    fn draw_iter<I>(&mut self, pixels: I) -> Result<(), Infallible>
    where
        I: IntoIterator<Item = Pixel<Gray8>>,
    {
        for Pixel(point, colour) in pixels {
            let index = point.y as usize * self.width + point.x as usize;
            if let Some(pixel) = self.pixels.get_mut(index) {
                *pixel = colour.luma();
            }
        }
        Ok(())
    }
}
