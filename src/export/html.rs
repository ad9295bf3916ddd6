//! A page that steps and plays with no network. Each distinct row is drawn once, and frames only point at rows.

use std::collections::HashMap;

use super::{escaped, hex, seconds, svg};
use crate::source::printable;
use crate::tui::Film;

pub fn page(film: &Film, palette: &[[u8; 3]], with_notes: bool) -> String {
    let (mut numbers, mut definitions) = (HashMap::new(), String::new());
    let mut frames = Vec::new();
    for (index, frame) in film.frames.iter().enumerate() {
        let number = |y: u16| {
            let fresh = numbers.len();
            *numbers
                .entry(svg::row(&frame.buffer, y, palette))
                .or_insert_with_key(|row| {
                    definitions += &format!("<g id=\"r{fresh}\">{row}</g>\n");
                    fresh
                })
        };
        let rows: Vec<usize> = (0..frame.buffer.area.height).map(number).collect();
        frames.push(serde_json::json!({"rows": rows, "seconds": seconds(frame, index + 1 == film.frames.len()), "notes": if with_notes { &frame.notes } else { "" }}));
    }
    let parts = [
        ("title", escaped(&printable(&film.title))),
        ("background", hex(palette[0])),
        ("text", hex(palette[1])),
        (
            "picture",
            format!(
                "{}<defs>{definitions}</defs><g id=\"screen\"></g></svg>",
                svg::start(&film.frames[0].buffer, palette)
            ),
        ),
        (
            "frames",
            serde_json::Value::from(frames)
                .to_string()
                .replace('<', "\\u003c"),
        ),
        ("row", svg::CELL.1.to_string()),
    ];
    // One pass, so that nothing in a kernel's text is taken for a place to fill.
    let filled = include_str!("../../assets/player.html")
        .split("@@")
        .enumerate()
        .map(|(index, piece)| {
            parts
                .iter()
                .find(|(name, _)| index % 2 == 1 && *name == piece)
                .map_or(piece, |(_, part)| part)
        });
    filled.collect()
}
