//! One frame as an SVG.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use strum::VariantArray;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::glyph::{CELL_HEIGHT, CELL_WIDTH, GRID, Rectangle, Shade, shape_of};
use super::palette::{BACKGROUND, Palette};
use super::text_run::{TextRun, text_runs};
use crate::source::printable;
use crate::tui::Screencast;

const FONT: &str = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace";
/// The empty room above the first row and below the last.
const MARGIN: usize = CELL_HEIGHT / 2;
const BASELINE: usize = 14;

pub fn first_frame(screencast: &Screencast, palette: Palette) -> String {
    let buffer = &screencast.frames[0].buffer;
    let mut svg = opening(buffer.area, palette);
    svg += &format!("<title>{}</title>\n", escaped(&screencast.title));
    for y in 0..buffer.area.height {
        let top = usize::from(y) * CELL_HEIGHT;
        let row = row(buffer, y, palette);
        svg += &format!("<g transform=\"translate(0 {top})\">{row}</g>\n");
    }
    svg + "</svg>\n"
}

/// The opening tag and the background.
fn opening(area: Rect, palette: Palette) -> String {
    let width = usize::from(area.width) * CELL_WIDTH;
    let height = usize::from(area.height) * CELL_HEIGHT + 2 * MARGIN;
    let fill = palette.hex(BACKGROUND);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -{MARGIN} {width} {height}" width="{width}" height="{height}" font-family="{FONT}" font-size="14.5" shape-rendering="crispEdges"><rect y="-{MARGIN}" width="100%" height="100%" fill="{fill}"/>"#
    )
}

/// One row, drawn at the top. The caller moves it into place.
fn row(buffer: &Buffer, y: u16, palette: Palette) -> String {
    let mut svg = String::new();
    for run in text_runs(buffer, y) {
        if let Some(paper) = run.paper {
            let x = run.column * CELL_WIDTH;
            let width = run.text.width() * CELL_WIDTH;
            let fill = palette.hex(paper);
            svg += &format!(r#"<path fill="{fill}" d="M{x} 0h{width}v{CELL_HEIGHT}H{x}z"/>"#);
        }
        let fill = palette.hex(run.ink);
        for &shade in Shade::VARIANTS {
            svg += &path_element(&run, shade, &fill);
        }
        svg += &text_element(&run, &fill);
    }
    svg
}

/// Makes any text safe inside XML or HTML.
pub fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        // XML has no way to write these two.
        .replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

/// Each character of the run, with the x of its left edge.
fn placed_glyphs(run: &TextRun) -> Vec<(char, usize)> {
    let mut placed = Vec::new();
    let mut column = run.column;
    for glyph in run.text.chars() {
        placed.push((glyph, column * CELL_WIDTH));
        column += glyph.width().unwrap_or(0);
    }
    placed
}

/// The run's shapes of one shade, or nothing if it has none.
fn path_element(run: &TextRun, shade: Shade, fill: &str) -> String {
    let mut path = String::new();
    for (glyph, x) in placed_glyphs(run) {
        if let Some(shape) = shape_of(glyph, run.ink)
            && shape.shade == shade
        {
            path.extend(shape.rectangles.iter().map(|each| outline(each, x)));
        }
    }
    if path.is_empty() {
        return path;
    }
    let opacity = f64::from(shade.percent()) / 100.0;
    format!(r#"<path fill="{fill}" opacity="{opacity}" d="{path}"/>"#)
}

pub fn outline(rectangle: &Rectangle, cell_x: usize) -> String {
    let x = |edge: usize| cell_x as f32 + (edge * CELL_WIDTH) as f32 / GRID as f32;
    let y = |edge: usize| (edge * CELL_HEIGHT) as f32 / GRID as f32;
    let left = x(rectangle.left);
    let right = x(rectangle.right);
    let top = y(rectangle.top);
    let bottom = y(rectangle.bottom);
    format!("M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}z")
}

/// The run's letters, or nothing if it has none. Each is placed by itself, since fonts differ in width.
fn text_element(run: &TextRun, fill: &str) -> String {
    let mut letters = placed_glyphs(run);
    letters.retain(|&(glyph, _)| shape_of(glyph, run.ink).is_none());
    let Some(last) = letters
        .iter()
        .rposition(|(glyph, _)| !glyph.is_whitespace())
    else {
        return String::new();
    };
    letters.truncate(last + 1);
    let text: String = letters.iter().map(|(glyph, _)| glyph).collect();
    let xs: Vec<String> = letters.iter().map(|(_, x)| x.to_string()).collect();
    let weight = if run.is_bold {
        r#" font-weight="bold""#
    } else {
        ""
    };
    format!(
        r#"<text x="{}" y="{BASELINE}" fill="{fill}"{weight} xml:space="preserve">{}</text>"#,
        xs.join(" "),
        escaped(&text)
    )
}
