//! A screencast as a web page that steps and plays with no network.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::glyph::CELL_HEIGHT;
use super::palette::{BACKGROUND, Palette, TEXT};
use super::svg;
use crate::tui::Screencast;

/// The page, with holes written as `@@name@@`.
const TEMPLATE: &str = include_str!("../../assets/player.html");

/// Frames share most of their rows, so each distinct row is drawn once and frames refer to it by number.
#[derive(Default)]
struct RowTable {
    numbers: HashMap<String, usize>,
    definitions: String,
}

impl RowTable {
    fn intern(&mut self, row: String) -> usize {
        if let Some(&number) = self.numbers.get(&row) {
            return number;
        }
        let number = self.numbers.len();
        self.definitions += &format!("<g id=\"r{number}\">{row}</g>\n");
        self.numbers.insert(row, number);
        number
    }
}

pub fn page(screencast: &Screencast, palette: Palette, with_notes: bool) -> String {
    let mut table = RowTable::default();
    let mut frames = Vec::new();
    for (frame, seconds) in screencast.timed_frames() {
        let mut rows = Vec::new();
        for y in 0..frame.buffer.area.height {
            rows.push(table.intern(svg::row(&frame.buffer, y, palette)));
        }
        let notes = if with_notes { &frame.notes } else { "" };
        frames.push(json!({"rows": rows, "seconds": seconds, "notes": notes}));
    }
    let picture = format!(
        "{}<defs>{}</defs><g id=\"screen\"></g></svg>",
        svg::opening(screencast.area(), palette),
        table.definitions
    );
    // A `</script>` in the notes must not end the script that holds them.
    let frames = Value::from(frames).to_string().replace('<', "\\u003c");
    fill_template(&HashMap::from([
        ("title", svg::escaped(&screencast.title)),
        ("background", palette.hex(BACKGROUND)),
        ("text", palette.hex(TEXT)),
        ("picture", picture),
        ("frames", frames),
        ("row", CELL_HEIGHT.to_string()),
    ]))
}

/// Fills every hole in one pass, so that nothing in a kernel's text is taken for a hole.
fn fill_template(values: &HashMap<&str, String>) -> String {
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
