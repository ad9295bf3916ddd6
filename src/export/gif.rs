//! A screencast as an animated GIF, in a built-in bitmap font.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::{FONT_9X18, FONT_9X18_BOLD};
use embedded_graphics::pixelcolor::Gray8;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use gif::{Encoder, EncodingError, Repeat};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use unicode_width::UnicodeWidthChar;

use super::glyph::{CELL_HEIGHT, CELL_WIDTH, GRID, Rectangle, Shade, WHOLE, shape_of};
use super::palette::{BACKGROUND, INKS, Ink, Palette};
use super::text_run::{TextRun, text_runs};
use crate::picture::colour::{Rgb, mix};
use crate::tui::{Screencast, ascii};

/// The empty pixels above the first row and below the last.
const MARGIN: usize = CELL_HEIGHT / 2;
/// The font holds ISO 8859-1, which ends here.
const LAST_IN_FONT: char = 'ÿ';
/// The colour table holds each ink at these strengths, among which is every [`Shade`].
const PERCENTS: [u32; 4] = [100, 80, 60, 35];

/// What is left of a GIF's 256 colours for the data picture, after the theme's.
const PICTURE_COLOURS: usize = 256 - INKS.len() * PERCENTS.len();

pub fn animation(screencast: &Screencast, palette: Palette) -> Result<Vec<u8>, EncodingError> {
    let colours = ColourTable::of(screencast, palette);
    let size = Bitmap::blank(screencast.area(), &colours).size();
    let width = size.width as u16;
    let height = size.height as u16;
    let mut encoder = Encoder::new(Vec::new(), width, height, colours.entries.as_flattened())?;
    encoder.set_repeat(Repeat::Infinite)?;
    for (frame, seconds) in screencast.timed_frames() {
        let pixels = Bitmap::of(&frame.buffer, &colours).pixels;
        let mut image = gif::Frame::from_indexed_pixels(width, height, pixels, None);
        // A GIF counts in hundredths of a second.
        image.delay = (seconds * 100.0) as u16;
        encoder.write_frame(&image)?;
    }
    encoder.into_inner()
}

struct ColourTable {
    palette: Palette,
    /// The theme's inks at each strength, and then the data picture's colours.
    entries: Vec<Rgb>,
    /// Where the picture has too many colours, those that agree in all but this many low bits share an entry.
    dropped_bits: u32,
    picture_entries: BTreeMap<Rgb, u8>,
}

impl ColourTable {
    fn of(screencast: &Screencast, palette: Palette) -> ColourTable {
        let mut table = ColourTable {
            palette,
            entries: Vec::new(),
            dropped_bits: 0,
            picture_entries: BTreeMap::new(),
        };
        // A GIF has no partial transparency, so each ink is blended with the background beforehand.
        for ink in INKS {
            let blend = |percent| {
                mix(
                    palette.rgb(BACKGROUND),
                    palette.rgb(ink),
                    f64::from(percent) / 100.0,
                )
            };
            table.entries.extend(PERCENTS.map(blend));
        }
        let cells = screencast
            .frames
            .iter()
            .flat_map(|frame| &frame.buffer.content);
        let colours = cells
            .flat_map(|cell| [cell.fg, cell.bg])
            .filter_map(|colour| match colour {
                Color::Rgb(red, green, blue) => Some([red, green, blue]),
                _ => None,
            });
        table.add_picture_colours(&colours.collect());
        table
    }

    fn add_picture_colours(&mut self, colours: &BTreeSet<Rgb>) {
        loop {
            let groups: BTreeMap<Rgb, Rgb> = colours
                .iter()
                .map(|&colour| (self.group(colour), colour))
                .collect();
            if groups.len() > PICTURE_COLOURS {
                self.dropped_bits += 1;
                continue;
            }
            for (group, colour) in groups {
                self.picture_entries.insert(group, self.entries.len() as u8);
                self.entries.push(colour);
            }
            return;
        }
    }

    fn group(&self, colour: Rgb) -> Rgb {
        colour.map(|part| part >> self.dropped_bits)
    }

    fn index(&self, ink: Ink, shade: Shade) -> u8 {
        let Some(row) = INKS.iter().position(|&each| each == ink) else {
            let group = self.group(self.palette.rgb(ink));
            return self.picture_entries.get(&group).copied().unwrap_or(0);
        };
        let column = PERCENTS.iter().position(|&each| each == shade.percent());
        (row * PERCENTS.len() + column.unwrap_or(0)) as u8
    }
}

/// An image whose pixels are indices into the colour table.
struct Bitmap<'a> {
    colours: &'a ColourTable,
    width: usize,
    pixels: Vec<u8>,
}

impl<'a> Bitmap<'a> {
    fn blank(area: Rect, colours: &'a ColourTable) -> Self {
        let width = usize::from(area.width) * CELL_WIDTH;
        let height = usize::from(area.height) * CELL_HEIGHT + 2 * MARGIN;
        let pixels = vec![colours.index(BACKGROUND, Shade::Solid); width * height];
        Bitmap {
            colours,
            width,
            pixels,
        }
    }

    fn of(buffer: &Buffer, colours: &'a ColourTable) -> Self {
        let mut bitmap = Bitmap::blank(buffer.area, colours);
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
            if let Some(paper) = run.paper {
                self.fill(WHOLE, x, y, self.colours.index(paper, Shade::Solid));
            }
            if let Some(shape) = shape_of(glyph, run.ink) {
                let colour = self.colours.index(run.ink, shape.shade);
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
        let style = MonoTextStyle::new(font, Gray8::new(self.colours.index(run.ink, Shade::Solid)));
        let Ok(_) =
            Text::with_baseline(&letter.to_string(), corner, style, Baseline::Top).draw(self);
    }
}

impl OriginDimensions for Bitmap<'_> {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}

/// Lets the font draw here. Its level of grey is taken as the index of a colour.
impl DrawTarget for Bitmap<'_> {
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
