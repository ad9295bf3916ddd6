//! One set of styles, and what becomes of them on a terminal with fewer colours or characters.
//!
//! The colours are mid-tones that read on dark and light backgrounds. Running and waiting are blue and orange, which
//! colour-blind eyes tell apart, and every state has a glyph of its own as well.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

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
pub const KEY: Style = RUNNING.add_modifier(Modifier::BOLD);

pub fn warp(index: usize) -> Style {
    [RUNNING, WAITING, REJOIN, BLOCKED][index % 4]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Colours {
    None,
    Sixteen,
    Many,
}

#[derive(Clone, Copy)]
pub struct Theme {
    colours: Colours,
    pub ascii: bool,
    /// For a projector, on which grey is lost.
    high_contrast: bool,
}

impl Theme {
    pub fn detect(ascii: bool, high_contrast: bool) -> Theme {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let has_many = variable("COLORTERM").is_some()
            || variable("TERM").is_none_or(|term| {
                ["256", "direct", "kitty", "alacritty", "foot"]
                    .iter()
                    .any(|sign| term.contains(sign))
            });
        let colours = match variable("NO_COLOR") {
            Some(_) => Colours::None,
            None if has_many => Colours::Many,
            None => Colours::Sixteen,
        };
        Theme {
            colours,
            ascii,
            high_contrast,
        }
    }

    pub fn apply(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if self.high_contrast && Some(cell.fg) == DIM.fg && cell.symbol().is_ascii() {
                cell.fg = Color::Reset;
            } else if self.high_contrast && cell.fg != Color::Reset {
                cell.modifier |= Modifier::BOLD;
            }
            // The editor draws the text as it stands.
            if cell.symbol().contains(char::is_control) {
                cell.set_char(char::REPLACEMENT_CHARACTER);
            }
            cell.fg = match self.colours {
                Colours::None => Color::Reset,
                Colours::Sixteen => basic(cell.fg),
                Colours::Many => cell.fg,
            };
            if self.ascii && !cell.symbol().is_ascii() {
                cell.set_char(cell.symbol().chars().next().map_or('?', ascii));
            }
        }
    }
}

fn basic(colour: Color) -> Color {
    let nearest = [
        (DIM, Color::DarkGray),
        (RUNNING, Color::LightBlue),
        (RUNNING_ODD, Color::LightBlue),
        (WAITING, Color::Yellow),
        (BLOCKED, Color::Magenta),
        (REJOIN, Color::Cyan),
        (ERROR, Color::Red),
    ];
    nearest
        .into_iter()
        .find(|(style, _)| style.fg == Some(colour))
        .map_or(Color::Reset, |(_, basic)| basic)
}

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
        '✓' => '+',
        '•' | '◆' | '●' => '*',
        '┌' | '┐' | '└' | '┘' | '╭' | '╮' | '╰' | '╯' | '┬' => '+',
        _ => '?',
    }
}
