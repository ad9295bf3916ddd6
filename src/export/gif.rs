//! An animated GIF, in a built-in bitmap font.

use std::convert::Infallible;

use embedded_graphics::mono_font::{MonoTextStyle, iso_8859_1};
use embedded_graphics::pixelcolor::Gray8;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use ratatui::buffer::Buffer;
use unicode_width::UnicodeWidthChar;

use super::{runs, seconds, shape};
use crate::tui::Film;

const CELL: (usize, usize) = (9, 18);
const MARGIN: usize = 9;

/// A pixel's "grey" is its place in the palette.
struct Picture {
    width: usize,
    pixels: Vec<u8>,
}

impl OriginDimensions for Picture {
    fn size(&self) -> Size {
        Size::new(self.width as u32, (self.pixels.len() / self.width) as u32)
    }
}

impl DrawTarget for Picture {
    type Color = Gray8;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Gray8>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(point, colour) in pixels {
            self.pixels
                .get_mut(point.y as usize * self.width + point.x as usize)
                .into_iter()
                .for_each(|pixel| *pixel = colour.luma());
        }
        Ok(())
    }
}

fn draw(buffer: &Buffer) -> Picture {
    let width = usize::from(buffer.area.width) * CELL.0;
    let mut picture = Picture {
        width,
        pixels: vec![0; width * (usize::from(buffer.area.height) * CELL.1 + 2 * MARGIN)],
    };
    for (run, y) in (0..buffer.area.height).flat_map(|row| {
        runs(buffer, row)
            .into_iter()
            .map(move |run| (run, MARGIN + usize::from(row) * CELL.1))
    }) {
        let mut x = run.column * CELL.0;
        for glyph in run.text.chars().filter(|glyph| glyph.width() > Some(0)) {
            let (rectangles, quarters) = shape(glyph).unwrap_or_default();
            for [left, top, right, bottom] in rectangles.iter().map(|edges| edges.map(usize::from))
            {
                for row in y + top * CELL.1 / 16..y + bottom * CELL.1 / 16 {
                    picture.pixels[row * width + x..][left * CELL.0 / 16..right * CELL.0 / 16]
                        .fill(run.colour as u8 * 4 + 4 - quarters);
                }
            }
            if rectangles.is_empty() {
                let style = MonoTextStyle::new(
                    if run.bold {
                        &iso_8859_1::FONT_9X18_BOLD
                    } else {
                        &iso_8859_1::FONT_9X18
                    },
                    Gray8::new(run.colour as u8 * 4),
                );
                let letter = if glyph <= 'ÿ' {
                    glyph
                } else {
                    crate::tui::ascii(glyph)
                };
                let Ok(_) = Text::with_baseline(
                    letter.encode_utf8(&mut [0; 4]),
                    Point::new(x as i32, y as i32),
                    style,
                    Baseline::Top,
                )
                .draw(&mut picture);
            }
            x += CELL.0 * glyph.width().unwrap_or(1);
        }
    }
    picture
}

pub fn animation(film: &Film, palette: &[[u8; 3]]) -> Result<Vec<u8>, gif::EncodingError> {
    let blend = |colour: [u8; 3], percent: u32| {
        (0..3).map(move |part| {
            ((u32::from(colour[part]) * percent + u32::from(palette[0][part]) * (100 - percent))
                / 100) as u8
        })
    };
    let colours: Vec<u8> = palette
        .iter()
        .flat_map(|&colour| {
            [100, 80, 60, 35]
                .into_iter()
                .flat_map(move |percent| blend(colour, percent))
        })
        .collect();
    let size = draw(&film.frames[0].buffer).size();
    let mut encoder =
        gif::Encoder::new(Vec::new(), size.width as u16, size.height as u16, &colours)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for (index, frame) in film.frames.iter().enumerate() {
        let delay = (seconds(frame, index + 1 == film.frames.len()) * 100.0) as u16;
        encoder.write_frame(&gif::Frame {
            delay,
            ..gif::Frame::from_indexed_pixels(
                size.width as u16,
                size.height as u16,
                draw(&frame.buffer).pixels,
                None,
            )
        })?;
    }
    encoder.into_inner()
}
