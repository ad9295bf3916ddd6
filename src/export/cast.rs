//! A screencast as an asciicast (version 2), which asciinema plays.

use ratatui::buffer::Buffer;
use serde_json::json;

use super::text_run::{TextRun, text_runs};
use crate::source::printable;
use crate::tui::Screencast;

const HIDE_CURSOR: &str = "\x1b[?25l";
const RESET_AND_SHOW_CURSOR: &str = "\x1b[0m\x1b[?25h";

pub fn recording(screencast: &Screencast) -> String {
    let area = screencast.area();
    let header = json!({
        "version": 2,
        "width": area.width,
        "height": area.height,
        "title": printable(&screencast.title),
    });
    let mut lines = vec![header];
    let mut time = 0.0;
    for (frame, seconds) in screencast.timed_frames() {
        lines.push(json!([time, "o", repaint(&frame.buffer)]));
        time += seconds;
    }
    lines.push(json!([time, "o", RESET_AND_SHOW_CURSOR]));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// What a terminal must be sent to show the whole of `buffer`.
fn repaint(buffer: &Buffer) -> String {
    let mut output = String::from(HIDE_CURSOR);
    for row in 0..buffer.area.height {
        output += &move_to_row(row);
        for run in text_runs(buffer, row) {
            output += &set_style(&run);
            output += &run.text;
        }
    }
    output
}

fn move_to_row(row: u16) -> String {
    format!("\x1b[{};1H", row + 1)
}

fn set_style(run: &TextRun) -> String {
    let bold = if run.is_bold { ";1" } else { "" };
    let colour = match run.ink.terminal_index {
        Some(index) => format!(";38;5;{index}"),
        None => String::new(),
    };
    let paper = match run.paper.and_then(|paper| paper.terminal_index) {
        Some(index) => format!(";48;5;{index}"),
        None => String::new(),
    };
    format!("\x1b[0{bold}{colour}{paper}m")
}
