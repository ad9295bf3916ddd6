//! One set of styles, and what becomes of them on a terminal with fewer colours or characters.
//!
//! The colours are mid-tones that read on dark and light backgrounds. Running and waiting are blue and orange, which
//! colour-blind eyes tell apart, and every state has a glyph of its own as well.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier, Style};

use crate::picture::Medium;
use crate::picture::colour::Rgb;

const fn indexed(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = indexed(244);
pub const RUNNING: Style = indexed(32);
pub const RUNNING_ODD: Style = indexed(39);
pub const WAITING: Style = indexed(172);
pub const BLOCKED: Style = indexed(169);
pub const REJOIN: Style = indexed(36);
pub const ERROR: Style = indexed(167);
pub const KEYWORD: Style = indexed(104);
pub const CODE: Style = REJOIN;
/// For the name of a key, and for whatever is chosen.
pub const KEY: Style = RUNNING.add_modifier(Modifier::BOLD);

/// Tells neighbouring warps, or blocks, apart.
pub fn warp(index: usize) -> Style {
    const CYCLE: [Style; 4] = [RUNNING, WAITING, REJOIN, BLOCKED];
    CYCLE[index % CYCLE.len()]
}

pub fn key_or_dim(is_chosen: bool) -> Style {
    if is_chosen { KEY } else { DIM }
}

pub fn bold_or_dim(is_chosen: bool) -> Style {
    if is_chosen { BOLD } else { DIM }
}

pub fn severity(is_error: bool) -> Style {
    if is_error { ERROR } else { WAITING }
}

/// Leaves the colour alone, so it can be patched over any other style.
pub fn bold_if(is_chosen: bool) -> Style {
    if is_chosen { BOLD } else { PLAIN }
}

/// Each colour's stand-in on a terminal that has only sixteen.
const BASIC_COLOURS: [(Style, Color); 7] = [
    (DIM, Color::DarkGray),
    (RUNNING, Color::LightBlue),
    (RUNNING_ODD, Color::LightBlue),
    (WAITING, Color::Yellow),
    (BLOCKED, Color::Magenta),
    (REJOIN, Color::Cyan),
    (ERROR, Color::Red),
];

/// A terminal whose `TERM` holds one of these has at least 256 colours.
const RICH_TERMINALS: [&str; 5] = ["256", "direct", "kitty", "alacritty", "foot"];

#[derive(Clone, Copy)]
enum ColourDepth {
    None,
    Basic,
    Indexed,
    /// Any mix of red, green and blue.
    Direct,
}

impl ColourDepth {
    fn from_environment() -> ColourDepth {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        if variable("NO_COLOR").is_some() {
            return ColourDepth::None;
        }
        let is_rich = |term: String| RICH_TERMINALS.iter().any(|name| term.contains(name));
        if matches!(
            variable("COLORTERM").as_deref(),
            Some("truecolor" | "24bit")
        ) {
            ColourDepth::Direct
        } else if variable("COLORTERM").is_some() || variable("TERM").is_none_or(is_rich) {
            ColourDepth::Indexed
        } else {
            ColourDepth::Basic
        }
    }

    fn nearest(self, colour: Color) -> Color {
        match self {
            ColourDepth::None => Color::Reset,
            ColourDepth::Basic => BASIC_COLOURS
                .into_iter()
                .find(|(style, _)| style.fg == Some(colour))
                .map_or(Color::Reset, |(_, basic)| basic),
            ColourDepth::Indexed => match colour {
                Color::Rgb(red, green, blue) => {
                    Color::Indexed(nearest_indexed([red, green, blue]).0)
                }
                other => other,
            },
            ColourDepth::Direct => colour,
        }
    }
}

/// The nearest of a terminal's cube of colours and its ramp of greys: its number, and the colour that it is.
pub fn nearest_indexed(colour: Rgb) -> (u8, Rgb) {
    const CUBE_START: u8 = 16;
    const CUBE_LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    const GREY_START: u8 = 232;
    const LAST_GREY: u16 = 23;
    let nearest_level =
        |part: u8| (0..6).min_by_key(|&level| CUBE_LEVELS[usize::from(level)].abs_diff(part));
    let [red, green, blue]: [u8; 3] = colour.map(|part| nearest_level(part).unwrap_or(0));
    let in_cube = [red, green, blue].map(|level| CUBE_LEVELS[usize::from(level)]);
    let mean = colour.into_iter().map(u16::from).sum::<u16>() / 3;
    let step = (mean.saturating_sub(3) / 10).min(LAST_GREY) as u8;
    let grey = [8 + 10 * step; 3];
    let distance = |other: Rgb| -> u32 {
        let parts = colour.into_iter().zip(other);
        parts
            .map(|(own, other)| u32::from(own.abs_diff(other)).pow(2))
            .sum()
    };
    // A grey must be much the nearer, or a dull stretch of a scale would lose its hue.
    if 3 * distance(grey) < distance(in_cube) {
        return (GREY_START + step, grey);
    }
    (CUBE_START + 36 * red + 6 * green + blue, in_cube)
}

/// What the terminal can show. Everything is drawn in full colour first, and then reduced to this.
#[derive(Clone, Copy)]
pub struct Theme {
    depth: ColourDepth,
    pub(super) is_ascii: bool,
    /// For a projector, on which grey is lost.
    is_high_contrast: bool,
}

impl Theme {
    pub fn detect(is_ascii: bool, is_high_contrast: bool) -> Theme {
        Theme {
            depth: ColourDepth::from_environment(),
            is_ascii,
            is_high_contrast,
        }
    }

    /// What the data picture is drawn with.
    pub(super) fn medium(self) -> Medium {
        match self.depth {
            _ if self.is_ascii => Medium::Ascii,
            ColourDepth::None | ColourDepth::Basic => Medium::Bars,
            ColourDepth::Indexed | ColourDepth::Direct => Medium::Colour,
        }
    }

    pub(super) fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.is_high_contrast {
                raise_contrast(cell);
            }
            // The editor draws its text as it stands, and a control character must not reach the terminal.
            if cell.symbol().contains(char::is_control) {
                cell.set_char(char::REPLACEMENT_CHARACTER);
            }
            cell.fg = self.depth.nearest(cell.fg);
            cell.bg = self.depth.nearest(cell.bg);
            if self.is_ascii && !cell.symbol().is_ascii() {
                cell.set_char(cell.symbol().chars().next().map_or('?', ascii));
            }
        }
    }
}

/// Grey words become plain ones, and everything else that has a colour becomes bold.
fn raise_contrast(cell: &mut Cell) {
    if Some(cell.fg) == DIM.fg && cell.symbol().is_ascii() {
        cell.fg = Color::Reset;
    } else if cell.fg != Color::Reset {
        cell.modifier |= Modifier::BOLD;
    }
}

/// The ASCII character that stands in for a glyph.
pub fn ascii(glyph: char) -> char {
    match glyph {
        '█' | '▀' | '■' | '▇' | '▆' => '#',
        '▌' | '▘' => '[',
        '▐' | '▝' => ']',
        '░' | '▄' | '▖' | '▗' | '□' => 'o',
        '▒' | '▅' | '▃' => '=',
        '▂' | '▁' => '_',
        '·' | '…' => '.',
        '╌' | '─' | '–' | '━' => '-',
        '│' => '|',
        '┆' => ':',
        '▶' | '→' => '>',
        '←' => '<',
        '↑' | '▲' => '^',
        '↓' | '▼' => 'v',
        '×' | '✗' => 'x',
        'µ' => 'u',
        '✓' => '+',
        '•' | '◆' | '●' => '*',
        '┌' | '┐' | '└' | '┘' | '╭' | '╮' | '╰' | '╯' | '┬' => '+',
        _ => '?',
    }
}
