//! Pictures of an estimate, as rows of characters that the commands print and the scope colours.

mod hierarchy;
mod roofline;

pub use hierarchy::{hierarchy, hierarchy_list};
pub use roofline::{Point, roofline};

/// What a character stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Frame,
    Text,
    /// What the hardware can do.
    Capacity,
    /// What the launch asks of it.
    Use,
    /// What holds the launch back.
    Bottleneck,
}

/// Every character in it is one column wide.
pub struct Figure {
    pub rows: Vec<Vec<(char, Tone)>>,
    width: usize,
}

impl Figure {
    fn new(width: usize) -> Figure {
        Figure {
            rows: Vec::new(),
            width,
        }
    }

    /// What lies beyond the right edge is cut off.
    fn write(&mut self, row: usize, column: usize, text: &str, tone: Tone) {
        if self.rows.len() <= row {
            self.rows.resize(row + 1, Vec::new());
        }
        let cells = &mut self.rows[row];
        for (column, symbol) in (column..self.width).zip(text.chars()) {
            if cells.len() <= column {
                cells.resize(column + 1, (' ', Tone::Frame));
            }
            cells[column] = (symbol, tone);
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let text =
            |cells: &Vec<(char, Tone)>| String::from_iter(cells.iter().map(|&(symbol, _)| symbol));
        self.rows
            .iter()
            .map(|cells| text(cells).trim_end().into())
            .collect()
    }
}
