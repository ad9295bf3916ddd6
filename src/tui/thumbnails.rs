//! Small pictures of what a run left in its matrices and images, for a command to print on a terminal.

use crossterm::style::{Attribute, ContentStyle};
use ratatui::backend::IntoCrossterm;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use super::gallery::{Exhibit, Gallery};
use super::theme::Theme;
use crate::engine::{Job, Run};
use crate::picture::{ArrayState, Colouring, Survey, Time};

const MOST_WIDTH: u16 = 120;
const HEIGHT: u16 = 14;
/// Copying more than this for a picture would be felt.
const MOST_BYTES: usize = 256 << 20;

/// It is empty unless the run has a matrix or an image, or a result is wrong.
pub fn thumbnails(job: &Job, run: &Run, theme: Theme, width: u16) -> String {
    if run.results.iter().map(Vec::len).sum::<usize>() > MOST_BYTES {
        return String::new();
    }
    let Ok(survey) = Survey::of_results(job, run) else {
        return String::new();
    };
    let exhibit = |array: usize| Exhibit {
        state: ArrayState::new(&survey, None, array, Time::End),
        shape: survey.arrays()[array].shape,
        marks: Vec::new(),
    };
    let is_worth_drawing =
        |each: &Exhibit| !each.shape.is_flat || survey.expected(each.state.index).is_some();
    let gallery = Gallery {
        exhibits: survey
            .used_arrays()
            .into_iter()
            .map(exhibit)
            .filter(is_worth_drawing)
            .collect(),
        colouring: Colouring::Difference,
        medium: theme.medium(),
        pick: None,
        zoom: None,
    };
    // A line that filled the terminal would wrap.
    let width = width.saturating_sub(1).clamp(1, MOST_WIDTH);
    let drawing = gallery.draw(width.into(), HEIGHT.into());
    let area = Rect::new(0, 0, width, drawing.lines.len() as u16);
    let mut buffer = Buffer::empty(area);
    Canvas::new(&mut buffer).draw(area, drawing);
    theme.apply(&mut buffer);
    buffer
        .content
        .chunks(width.into())
        .map(printed_row)
        .collect()
}

fn printed_row(cells: &[Cell]) -> String {
    let end = cells
        .iter()
        .rposition(|cell| cell.symbol() != " " || cell.bg != Color::Reset);
    let mut row = String::new();
    let mut column = 0;
    while Some(column) <= end {
        let cell = &cells[column];
        let colour = |colour: Color| (colour != Color::Reset).then(|| colour.into_crossterm());
        let mut style = ContentStyle {
            foreground_color: colour(cell.fg),
            background_color: colour(cell.bg),
            ..ContentStyle::default()
        };
        if cell.modifier.contains(Modifier::BOLD) && cell.fg != Color::Reset {
            style.attributes.set(Attribute::Bold);
        }
        row += &style.apply(cell.symbol()).to_string();
        // A wide character covers the cell after it.
        column += cell.symbol().width().max(1);
    }
    row + "\n"
}
