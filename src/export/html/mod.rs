//! Web pages that need no network: a run that steps and plays, or a lesson to read and answer.

mod figures;
mod lesson;
mod prose;

use std::collections::HashMap;

use super::palette::{BACKGROUND, INKS, Palette, TEXT};
use super::svg::escaped;
use crate::tui::Screencast;
use figures::{Figure, Figures};
pub use lesson::lesson_page;

/// The page, with holes written as `@@name@@`.
const TEMPLATE: &str = include_str!("../../../assets/player.html");

/// The whole screen, frame by frame.
pub fn page(screencast: &Screencast, palette: Palette, with_notes: bool) -> String {
    let mut figures = Figures::new(palette);
    let mut figure = Figure::default();
    for (frame, seconds) in screencast.timed_frames() {
        figure.wide.push(&frame.buffer, &mut figures);
        figure.seconds.push(seconds);
        if with_notes {
            figure.notes.push(frame.notes.clone());
        }
    }
    let body = format!(
        "<main class=\"film\">{}</main>",
        figures.element(figure, "")
    );
    fill_template(&screencast.title, body, &figures, palette)
}

/// Fills every hole in one pass, so that nothing in a kernel's text is taken for a hole.
fn fill_template(title: &str, body: String, figures: &Figures, palette: Palette) -> String {
    let [_, _, dim, accent, _, waiting, _, code, ..] = INKS.map(|ink| palette.hex(ink));
    let values = HashMap::from([
        ("title", escaped(title)),
        ("background", palette.hex(BACKGROUND)),
        ("text", palette.hex(TEXT)),
        ("dim", dim),
        ("accent", accent),
        ("waiting", waiting),
        ("code", code),
        ("body", body),
        ("figures", figures.to_script()),
    ]);
    let mut page = String::new();
    for (index, piece) in TEMPLATE.split("@@").enumerate() {
        let is_hole = index % 2 == 1;
        match values.get(piece) {
            Some(value) if is_hole => page += value,
            _ => page += piece,
        }
    }
    page
}
