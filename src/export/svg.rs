//! One frame as an SVG.

use ratatui::buffer::Buffer;
use unicode_width::UnicodeWidthChar;

use super::{escaped, hex, runs, shape};

pub const CELL: (f32, f32) = (9.0, 18.0);

/// One row, as if it were the first.
pub fn row(buffer: &Buffer, row: u16, palette: &[[u8; 3]]) -> String {
    let mut drawn = String::new();
    for run in runs(buffer, row) {
        let (mut column, mut letters, mut places, mut paths) = (
            run.column,
            String::new(),
            Vec::new(),
            [const { String::new() }; 5],
        );
        for glyph in run.text.chars() {
            let x = column as f32 * CELL.0;
            column += glyph.width().unwrap_or(0);
            let Some((rectangles, quarters)) = shape(glyph) else {
                letters.push(glyph);
                places.push(x.to_string());
                continue;
            };
            for [left, top, right, bottom] in rectangles
                .into_iter()
                .map(|edges| edges.map(|edge| f32::from(edge) / 16.0))
            {
                paths[usize::from(quarters)] += &format!(
                    "M{:.1} {:.1}H{:.1}V{:.1}H{:.1}z",
                    x + left * CELL.0,
                    top * CELL.1,
                    x + right * CELL.0,
                    bottom * CELL.1,
                    x + left * CELL.0
                );
            }
        }
        let (fill, letters) = (hex(palette[run.colour]), letters.trim_end());
        for (quarters, path) in paths
            .iter()
            .enumerate()
            .filter(|(_, path)| !path.is_empty())
        {
            drawn += &format!(
                r#"<path fill="{fill}" opacity="{}" d="{path}"/>"#,
                [0.0, 0.35, 0.6, 0.8, 1.0][quarters]
            );
        }
        if !letters.is_empty() {
            let (weight, places) = (
                if run.bold {
                    r#" font-weight="bold""#
                } else {
                    ""
                },
                places[..letters.chars().count()].join(" "),
            );
            drawn += &format!(
                r#"<text x="{places}" y="14" fill="{fill}"{weight} xml:space="preserve">{}</text>"#,
                escaped(letters)
            );
        }
    }
    drawn
}

/// The opening tag and the background.
pub fn start(buffer: &Buffer, palette: &[[u8; 3]]) -> String {
    let (width, height) = (
        f32::from(buffer.area.width) * CELL.0,
        f32::from(buffer.area.height + 1) * CELL.1,
    );
    let font = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace";
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -9 {width} {height}" width="{width}" height="{height}" font-family="{font}" font-size="14.5"><rect y="-9" width="100%" height="100%" fill="{}"/>"#,
        hex(palette[0])
    )
}

pub fn picture(buffer: &Buffer, title: &str, palette: &[[u8; 3]]) -> String {
    let rows = (0..buffer.area.height).map(|y| {
        format!(
            "<g transform=\"translate(0 {})\">{}</g>\n",
            f32::from(y) * CELL.1,
            row(buffer, y, palette)
        )
    });
    format!(
        "{}<title>{}</title>\n{}</svg>\n",
        start(buffer, palette),
        escaped(&crate::source::printable(title)),
        rows.collect::<String>()
    )
}
