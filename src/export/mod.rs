//! Writes what the panes draw into files.

mod cast;
mod gif;
mod html;
mod svg;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use crate::source::{Error, Result};
use crate::tui::{Film, Frame};

/// The background, the text, and then the theme's colours.
const DARK: [[u8; 3]; 10] = [
    [20, 22, 27],
    [222, 224, 228],
    [140, 144, 152],
    [44, 150, 230],
    [74, 184, 255],
    [232, 156, 40],
    [224, 110, 184],
    [30, 190, 150],
    [232, 104, 104],
    [150, 150, 232],
];
const LIGHT: [[u8; 3]; 10] = [
    [255, 255, 255],
    [28, 30, 34],
    [108, 112, 120],
    [0, 112, 196],
    [24, 140, 226],
    [178, 102, 0],
    [184, 60, 140],
    [0, 132, 100],
    [196, 56, 56],
    [92, 92, 190],
];
/// The terminal's number for each of the theme's colours, in that order.
const INDEXED: [u8; 8] = [244, 32, 39, 172, 169, 36, 167, 104];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Html,
    Svg,
    Gif,
    Cast,
    /// A lesson's speaker notes.
    Notes,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub light: bool,
    pub notes: bool,
}

impl Format {
    pub fn of(path: &std::path::Path) -> Result<Format> {
        match path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .as_str()
        {
            "html" | "htm" => Ok(Format::Html),
            "svg" => Ok(Format::Svg),
            "gif" => Ok(Format::Gif),
            "cast" => Ok(Format::Cast),
            "txt" => Ok(Format::Notes),
            _ => Err(Error::new(
                format!("cannot tell what `{}` should hold", path.display()),
                "end its name in `.html`, `.svg`, `.gif` or `.cast`, or `.txt` for a lesson's speaker notes",
            )),
        }
    }
}

/// An SVG shows the film's first frame.
pub fn render(film: &Film, format: Format, options: Options) -> Result<Vec<u8>> {
    let palette = if options.light { &LIGHT } else { &DARK };
    Ok(match format {
        Format::Html => html::page(film, palette, options.notes).into_bytes(),
        Format::Svg => svg::picture(&film.frames[0].buffer, &film.title, palette).into_bytes(),
        Format::Cast => cast::recording(film).into_bytes(),
        _ => gif::animation(film, palette).map_err(|cause| {
            Error::new(
                format!("cannot make the GIF: {cause}"),
                "use a smaller `--size`",
            )
        })?,
    })
}

/// Cells of one row that look alike.
#[derive(Clone, PartialEq)]
struct Run {
    column: usize,
    text: String,
    /// An index into the palette.
    colour: usize,
    bold: bool,
}

fn runs(buffer: &Buffer, row: u16) -> Vec<Run> {
    let (mut runs, mut column): (Vec<Run>, u16) = (Vec::new(), 0);
    while column < buffer.area.width {
        let cell = &buffer[(column, row)];
        let colour = INDEXED
            .iter()
            .position(|&index| cell.fg == Color::Indexed(index))
            .map_or(1, |index| index + 2);
        let (text, bold) = (
            crate::source::printable(cell.symbol()),
            cell.modifier.contains(Modifier::BOLD),
        );
        column += text.width().max(1) as u16;
        match runs.last_mut() {
            Some(last) if (last.colour, last.bold) == (colour, bold) || text == " " => {
                last.text += &text
            }
            _ => runs.push(Run {
                column: usize::from(column) - text.width().max(1),
                text,
                colour,
                bold,
            }),
        }
    }
    runs
}

fn seconds(frame: &Frame, is_last: bool) -> f64 {
    if frame.is_new_page {
        5.0
    } else if is_last {
        2.0
    } else {
        0.7
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A glyph that is drawn as rectangles, so that lanes line up whatever the font: left, top, right and bottom in
/// sixteenths of the cell, and how solid it is in quarters.
fn shape(glyph: char) -> Option<(Vec<[u8; 4]>, u8)> {
    let solid = |rectangles: &[[u8; 4]]| Some((rectangles.into(), 4));
    // A triangle or a diamond is a stack of thin rectangles.
    let stack = |slice: fn(u8) -> [u8; 4], count: u8| Some(((0..count).map(slice).collect(), 4));
    match glyph {
        '█' => solid(&[[0, 1, 16, 15]]),
        '░' => Some((vec![[0, 1, 16, 15]], 1)),
        '▒' => Some((vec![[0, 1, 16, 15]], 2)),
        '▁'..='▇' => solid(&[[0, 15 - 2 * (glyph as u32 - 0x2580) as u8, 16, 15]]),
        '▀' => solid(&[[0, 1, 16, 8]]),
        '▌' => solid(&[[0, 1, 8, 15]]),
        '▐' => solid(&[[8, 1, 16, 15]]),
        '▘' => solid(&[[0, 1, 8, 8]]),
        '▝' => solid(&[[8, 1, 16, 8]]),
        '▖' => solid(&[[0, 8, 8, 15]]),
        '▗' => solid(&[[8, 8, 16, 15]]),
        '■' | '●' | '•' => solid(&[[2, 5, 14, 12]]),
        '□' => solid(&[
            [2, 5, 14, 6],
            [2, 11, 14, 12],
            [2, 5, 4, 12],
            [12, 5, 14, 12],
        ]),
        '·' => solid(&[[6, 8, 10, 10]]),
        '─' | '–' => solid(&[[0, 8, 16, 9]]),
        '━' => solid(&[[0, 7, 16, 10]]),
        '╌' => solid(&[[3, 8, 13, 9]]),
        '│' => solid(&[[7, 0, 9, 16]]),
        '┆' => solid(&[[7, 1, 9, 4], [7, 6, 9, 10], [7, 12, 9, 15]]),
        '╭' => solid(&[[7, 8, 9, 16], [7, 8, 16, 9]]),
        '╮' => solid(&[[7, 8, 9, 16], [0, 8, 9, 9]]),
        '╰' => solid(&[[7, 0, 9, 9], [7, 8, 16, 9]]),
        '╯' => solid(&[[7, 0, 9, 9], [0, 8, 9, 9]]),
        '▶' => stack(|step| [2 + 3 * step, 4 + step, 5 + 3 * step, 13 - step], 4),
        '▼' => stack(|step| [2 * step, 6 + step, 16 - 2 * step, 7 + step], 4),
        '◆' => stack(|step| [1 + 2 * step, 8 - step, 15 - 2 * step, 9 + step], 4),
        _ => None,
    }
}
