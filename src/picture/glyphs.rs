//! Turns a raster into characters: two pixels to each in colour, or one shade or sign to each without.

use super::colour::{self, Rgb};
use super::raster::{Bin, Mark, Raster};
use crate::lang::scalar::Value;

/// From this many pixels a cell has room for its number.
const NUMBERED_PIXELS: usize = 4;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const ASCII_SHADES: [char; 8] = ['_', '-', ':', '=', '+', '*', '%', '#'];

/// What the terminal can draw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Medium {
    /// At least 256 colours.
    #[default]
    Colour,
    /// Block characters, with few colours or none.
    Bars,
    Ascii,
}

/// One character. A colour that it lacks is the terminal's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glyph {
    pub symbol: char,
    pub ink: Option<Rgb>,
    pub paper: Option<Rgb>,
}

impl Glyph {
    fn new(symbol: char, ink: Option<Rgb>) -> Glyph {
        Glyph {
            symbol,
            ink,
            paper: None,
        }
    }

    pub fn on(symbol: char, paper: Rgb) -> Glyph {
        Glyph {
            symbol,
            ink: Some(colour::ink_on(paper)),
            paper: Some(paper),
        }
    }
}

impl Medium {
    /// How a level from 0 to 1 is drawn in a legend, where it would have this colour.
    pub fn shade(self, level: f64, colour: Rgb) -> Glyph {
        let shades = match self {
            Medium::Colour => return Glyph::new('━', Some(colour)),
            Medium::Bars => BARS,
            Medium::Ascii => ASCII_SHADES,
        };
        let index = (level * shades.len() as f64) as usize;
        Glyph::new(shades[index.min(shades.len() - 1)], None)
    }

    /// How a mark is drawn in a legend.
    pub fn key(self, mark: Mark) -> Glyph {
        let colour = match mark {
            Mark::Source => colour::SOURCE,
            Mark::Read => colour::READ,
            Mark::Written => colour::WRITTEN,
            Mark::Wrong => colour::error(0.0),
            Mark::Raced | Mark::UndefinedSource => colour::FAULT,
            _ => return Glyph::new('·', Some(colour::UNWRITTEN)),
        };
        match self {
            Medium::Colour => Glyph::new('■', Some(colour)),
            _ => Glyph::new(sign(mark).unwrap_or(' '), Some(colour)),
        }
    }
}

/// The character that stands for a mark where a colour cannot.
fn sign(mark: Mark) -> Option<char> {
    Some(match mark {
        Mark::Plain => return None,
        Mark::Outside => ' ',
        Mark::Unwritten => '·',
        Mark::PartlyWritten => ',',
        Mark::NotFinite => 'N',
        Mark::Wrong => 'X',
        Mark::Raced => '!',
        Mark::Source => 'o',
        Mark::Read => 'R',
        Mark::Written => 'W',
        Mark::UndefinedSource => '?',
    })
}

/// A picture as rows of characters.
pub struct Glyphs<'a> {
    raster: &'a Raster,
    medium: Medium,
    pub rows: Vec<Vec<Glyph>>,
}

impl<'a> Glyphs<'a> {
    pub fn new(raster: &'a Raster, medium: Medium) -> Self {
        let mut glyphs = Glyphs {
            raster,
            medium,
            rows: Vec::new(),
        };
        for y in 0..raster.viewport.height() {
            let row = (0..raster.viewport.width())
                .map(|x| glyphs.glyph(x, y))
                .collect();
            glyphs.rows.push(row);
        }
        if glyphs.size() >= NUMBERED_PIXELS {
            glyphs.add_numbers();
        }
        glyphs
    }

    fn size(&self) -> usize {
        self.raster.viewport.scale.bin_pixels()
    }

    /// The bins of a character's upper and lower half.
    fn halves(&self, x: usize, y: usize) -> [Bin; 2] {
        let size = self.size();
        [2 * y, 2 * y + 1].map(|pixel| self.raster.bin(x / size, pixel / size))
    }

    fn glyph(&self, x: usize, y: usize) -> Glyph {
        let [upper, lower] = self.halves(x, y);
        let chief = if lower.mark > upper.mark {
            lower
        } else {
            upper
        };
        let size = self.size();
        let is_bins_middle =
            x % size == (size - 1) / 2 && (size < 3 || 2 * y % size / 2 == (size - 1) / 4);
        if chief.mark <= Mark::Unwritten {
            let is_dot = chief.mark == Mark::Unwritten && is_bins_middle;
            return Glyph::new(if is_dot { '·' } else { ' ' }, Some(colour::UNWRITTEN));
        }
        if self.medium != Medium::Colour {
            return self.without_colour(chief);
        }
        let needs_sign = matches!(
            chief.mark,
            Mark::PartlyWritten | Mark::NotFinite | Mark::Raced | Mark::UndefinedSource
        );
        if needs_sign
            && is_bins_middle
            && (upper.mark == lower.mark || chief.mark == Mark::PartlyWritten)
        {
            return Glyph::on(sign(chief.mark).unwrap_or(' '), chief.colour);
        }
        let paint = |bin: Bin| (bin.mark > Mark::Unwritten).then_some(bin.colour);
        match (paint(upper), paint(lower)) {
            (None, ink) => Glyph::new('▄', ink),
            (Some(upper), Some(lower)) if upper == lower => Glyph::on(' ', upper),
            (ink, paper) => Glyph {
                symbol: '▀',
                ink,
                paper,
            },
        }
    }

    fn without_colour(&self, bin: Bin) -> Glyph {
        if let Some(sign) = sign(bin.mark) {
            return Glyph::new(sign, Some(bin.colour));
        }
        match bin.owner {
            Some(owner) => Glyph::new(
                char::from_digit((owner % 36) as u32, 36).unwrap_or('?'),
                None,
            ),
            None => self.medium.shade(bin.level, bin.colour),
        }
    }

    /// Writes over some characters, in an ink that reads on what was there.
    fn write(&mut self, x: usize, y: usize, text: &str) {
        for (x, symbol) in (x..self.raster.viewport.width()).zip(text.chars()) {
            let [upper, lower] = self.halves(x, y);
            let chief = if lower.mark > upper.mark {
                lower
            } else {
                upper
            };
            self.rows[y][x] = if self.medium == Medium::Colour && chief.mark > Mark::Unwritten {
                Glyph::on(symbol, chief.colour)
            } else {
                Glyph::new(symbol, None)
            };
        }
    }

    /// The row of characters in the middle of a row of bins.
    fn middle_row(&self, bin_row: usize) -> usize {
        (bin_row * self.size() + (self.size() - 1) / 2) / 2
    }

    /// Numbers are all or none, since a few among blanks would look like a difference in the data.
    fn add_numbers(&mut self) {
        let room = self.size() - 1;
        let text_of = |bin: &Bin| {
            bin.number
                .map_or(Some(String::new()), |number| within(number, room))
        };
        let Some(texts) = self
            .raster
            .bins()
            .iter()
            .map(text_of)
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let across = self.raster.viewport.columns.bins;
        for (index, text) in texts
            .iter()
            .enumerate()
            .filter(|(_, text)| !text.is_empty())
        {
            let left = index % across * self.size();
            let width = self.size();
            self.write(
                left,
                self.middle_row(index / across),
                &format!("{text:^width$}"),
            );
        }
    }

    /// Writes each owner's name once, in the first of its areas that has room.
    pub fn add_owners(&mut self, name_of: impl Fn(u64) -> String) {
        let mut named = rustc_hash::FxHashSet::default();
        for y in 0..self.rows.len() {
            let owner_at = |x: usize| match self.halves(x, y) {
                [upper, lower]
                    if upper.owner == lower.owner
                        && [upper.mark, lower.mark] == [Mark::Plain; 2] =>
                {
                    upper.owner
                }
                _ => None,
            };
            let owners: Vec<Option<u64>> = (0..self.rows[y].len()).map(owner_at).collect();
            let mut x = 0;
            for area in owners.chunk_by(|left, right| left == right) {
                if let Some(owner) = area[0]
                    && !named.contains(&owner)
                    && let name = name_of(owner)
                    && name.len() < area.len()
                {
                    named.insert(owner);
                    self.write(x + (area.len() - name.len()) / 2, y, &name);
                }
                x += area.len();
            }
        }
    }

    /// Points out the picked cell.
    pub fn add_pointer(&mut self, cell: usize) {
        let Some((column, row)) = self.raster.viewport.bin_of(cell) else {
            return;
        };
        let size = self.size();
        let y = self.middle_row(row);
        let left = column * size;
        let pointer = |symbol| match self.medium {
            Medium::Colour => Glyph::on(symbol, [255; 3]),
            _ => Glyph::new(symbol, Some(colour::WRITTEN)),
        };
        if size == 1 {
            self.rows[y][left] = pointer(if self.medium == Medium::Ascii {
                '@'
            } else {
                '◆'
            });
        } else if size < NUMBERED_PIXELS {
            self.rows[y][left] = pointer('[');
            self.rows[y][left + size - 1] = pointer(']');
        } else {
            // The last row of a large cell is free of its number.
            let bottom = ((row + 1) * size / 2 - 1).min(self.rows.len() - 1);
            self.rows[bottom][left..left + size].fill(pointer('^'));
        }
    }
}

/// A number in at most `room` characters, with as many of its digits as fit.
pub fn within(number: Value, room: usize) -> Option<String> {
    let whole = number.to_string();
    let whole = whole.strip_suffix(".0").unwrap_or(&whole);
    if whole.len() <= room {
        return Some(whole.into());
    }
    if !number.scalar.is_float() {
        return None;
    }
    let value = number.as_float();
    let fixed = (0..room).rev().map(|digits| format!("{value:.digits$}"));
    let fixed = fixed.map(|text| without_leading_zero(text, room));
    let keeps_a_digit = |text: &String| text.contains(|c| ('1'..='9').contains(&c));
    let scientific = (0..room).rev().map(|digits| format!("{value:.digits$e}"));
    let near_zero = "~0".to_string();
    let candidates = fixed.filter(keeps_a_digit).chain(scientific);
    let mut candidates = candidates.chain((value.abs() < 1.0).then_some(near_zero));
    candidates.find(|text| text.len() <= room)
}

/// In very little room, `.25` says more than `0.3`.
fn without_leading_zero(text: String, room: usize) -> String {
    if room < NUMBERED_PIXELS && text.trim_start_matches('-').starts_with("0.") {
        return text.replacen("0.", ".", 1);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::scalar::Scalar;

    #[test]
    fn a_float_is_rounded_to_fit_and_an_integer_never_is() {
        let float = |value, room| within(Value::float(Scalar::F32, value), room);
        assert_eq!(float(64.0, 3).unwrap(), "64");
        assert_eq!(float(0.256, 3).unwrap(), ".26");
        assert_eq!(float(-12.345, 5).unwrap(), "-12.3");
        assert_eq!(float(1234567.0, 5).unwrap(), "1.2e6");
        assert_eq!(float(-0.00001, 3).unwrap(), "~0");
        assert_eq!(within(Value::integer(Scalar::I32, 1234), 3), None);
    }
}
