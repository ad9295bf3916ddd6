//! An asciicast, version 2.

use serde_json::json;

use super::{INDEXED, runs, seconds};
use crate::tui::Film;

pub fn recording(film: &Film) -> String {
    let area = film.frames[0].buffer.area;
    let mut lines = vec![
        json!({"version": 2, "width": area.width, "height": area.height, "title": crate::source::printable(&film.title)}),
    ];
    let mut time = 0.0;
    for (index, frame) in film.frames.iter().enumerate() {
        let mut text = String::from("\x1b[?25l");
        for row in 0..area.height {
            text += &format!("\x1b[{};1H", row + 1);
            for run in runs(&frame.buffer, row) {
                let colour = run
                    .colour
                    .checked_sub(2)
                    .map_or(String::new(), |colour| format!(";38;5;{}", INDEXED[colour]));
                text += &format!(
                    "\x1b[0{}{colour}m{}",
                    if run.bold { ";1" } else { "" },
                    run.text
                );
            }
        }
        lines.push(json!([time, "o", text]));
        time += seconds(frame, index + 1 == film.frames.len());
    }
    lines.push(json!([time, "o", "\x1b[0m\x1b[?25h"]));
    lines.iter().map(|line| format!("{line}\n")).collect()
}
