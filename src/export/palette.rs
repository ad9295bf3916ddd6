//! The colours of an export: what each of the terminal's colours becomes on a dark or a light page.

use ratatui::style::Color;

use crate::picture::colour::Rgb;
use crate::tui::nearest_indexed;

/// One colour of the theme, or of the data picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ink {
    /// Its number among a terminal's 256 colours. The background and plain text have none.
    pub terminal_index: Option<u8>,
    on_dark: Rgb,
    on_light: Rgb,
}

const fn ink(terminal_index: Option<u8>, on_dark: Rgb, on_light: Rgb) -> Ink {
    Ink {
        terminal_index,
        on_dark,
        on_light,
    }
}

pub const BACKGROUND: Ink = ink(None, [20, 22, 27], [255, 255, 255]);
pub const TEXT: Ink = ink(None, [222, 224, 228], [28, 30, 34]);

/// Every colour that `tui::theme` uses needs a row here, or it is exported as plain text.
pub const INKS: [Ink; 10] = [
    BACKGROUND,
    TEXT,
    ink(Some(244), [140, 144, 152], [108, 112, 120]),
    ink(Some(32), [44, 150, 230], [0, 112, 196]),
    ink(Some(39), [74, 184, 255], [24, 140, 226]),
    ink(Some(172), [232, 156, 40], [178, 102, 0]),
    ink(Some(169), [224, 110, 184], [184, 60, 140]),
    ink(Some(36), [30, 190, 150], [0, 132, 100]),
    ink(Some(167), [232, 104, 104], [196, 56, 56]),
    ink(Some(104), [150, 150, 232], [92, 92, 190]),
];

impl Ink {
    pub fn of(colour: Color) -> Ink {
        match colour {
            Color::Rgb(red, green, blue) => {
                let rgb = [red, green, blue];
                ink(Some(nearest_indexed(rgb).0), rgb, rgb)
            }
            Color::Indexed(index) => INKS
                .into_iter()
                .find(|ink| ink.terminal_index == Some(index))
                .unwrap_or(TEXT),
            _ => TEXT,
        }
    }

    /// Whether it is one of the data picture's, which are the same on a dark and a light page.
    pub fn is_fixed(self) -> bool {
        self.on_dark == self.on_light
    }
}

#[derive(Clone, Copy)]
pub enum Palette {
    Dark,
    Light,
}

impl Palette {
    pub fn rgb(self, ink: Ink) -> Rgb {
        match self {
            Palette::Dark => ink.on_dark,
            Palette::Light => ink.on_light,
        }
    }

    /// As CSS writes it.
    pub fn hex(self, ink: Ink) -> String {
        let [red, green, blue] = self.rgb(ink);
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}
