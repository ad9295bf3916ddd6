//! A page's pictures, as data that its script draws.
//!
//! Frames share most of their rows, and rows most of their runs of text, so each is listed once and named by number.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use ratatui::buffer::Buffer;
use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::export::glyph::{CELL_HEIGHT, CELL_WIDTH, shape_of};
use crate::export::palette::Palette;
use crate::export::svg::{escaped, outline};
use crate::export::text_run::{TextRun, text_runs};

const CONTROLS: &str = r#"<div class="controls"><button class="earlier" aria-label="One step back">←</button><button class="play">Play</button><button class="later" aria-label="One step on">→</button><input type="range" min="0" value="0" aria-label="Frame"><span class="count"></span></div>"#;

/// Numbers each distinct item, in the order in which they come.
struct Table<T> {
    numbers: HashMap<T, usize>,
    items: Vec<T>,
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn new() -> Table<T> {
        Table {
            numbers: HashMap::new(),
            items: Vec::new(),
        }
    }

    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Style {
    ink: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    paper: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bold: bool,
    /// Its half blocks are the data picture's pixels, which touch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pixels: bool,
}

/// The frames of a picture at one width.
#[derive(Default, Serialize)]
pub struct Reel {
    columns: u16,
    /// For each frame, the numbers of its rows.
    frames: Vec<Vec<usize>>,
}

impl Reel {
    pub fn push(&mut self, frame: &Buffer, figures: &mut Figures) {
        self.columns = frame.area.width;
        let rows = (0..frame.area.height).map(|y| figures.row(frame, y));
        self.frames.push(rows.collect());
    }
}

#[derive(Default, Serialize)]
pub struct Figure {
    pub wide: Reel,
    /// For a phone. It may have no frames.
    pub narrow: Reel,
    /// For each frame.
    pub seconds: Vec<f64>,
    /// For each frame, or for none.
    pub notes: Vec<String>,
}

pub struct Figures {
    palette: Palette,
    styles: Table<Style>,
    /// A style, a width in columns, and a text.
    runs: Table<(usize, usize, String)>,
    rows: Table<Vec<usize>>,
    /// The outline and the opacity of each character that is not left to the font: in text, and as pixels.
    shapes: [BTreeMap<char, (String, f64)>; 2],
    list: Vec<Figure>,
}

impl Figures {
    pub fn new(palette: Palette) -> Figures {
        Figures {
            palette,
            styles: Table::new(),
            runs: Table::new(),
            rows: Table::new(),
            shapes: Default::default(),
            list: Vec::new(),
        }
    }

    fn row(&mut self, frame: &Buffer, y: u16) -> usize {
        let runs = text_runs(frame, y)
            .into_iter()
            .map(|run| self.run(run))
            .collect();
        self.rows.number(runs)
    }

    fn run(&mut self, run: TextRun) -> usize {
        let shapes = &mut self.shapes[usize::from(run.ink.is_fixed())];
        for glyph in run.text.chars().filter(|glyph| !glyph.is_ascii()) {
            if !shapes.contains_key(&glyph)
                && let Some(shape) = shape_of(glyph, run.ink)
            {
                let path = shape
                    .rectangles
                    .iter()
                    .map(|each| outline(each, 0))
                    .collect();
                shapes.insert(glyph, (path, f64::from(shape.shade.percent()) / 100.0));
            }
        }
        let style = self.styles.number(Style {
            ink: self.palette.hex(run.ink),
            paper: run.paper.map(|paper| self.palette.hex(paper)),
            bold: run.is_bold,
            pixels: run.ink.is_fixed(),
        });
        let text = run.text.trim_end().to_string();
        self.runs.number((style, run.text.width(), text))
    }

    /// The HTML that the script draws `figure` into.
    pub fn element(&mut self, figure: Figure, caption: &str) -> String {
        let number = self.list.len();
        let controls = if figure.seconds.len() > 1 {
            CONTROLS
        } else {
            ""
        };
        self.list.push(figure);
        format!(
            r#"<figure data-number="{number}"><div class="screen"></div>{controls}<figcaption>{}</figcaption></figure>"#,
            escaped(caption)
        )
    }

    pub fn to_script(&self) -> String {
        let data = json!({
            "cell": [CELL_WIDTH, CELL_HEIGHT],
            "styles": self.styles.items,
            "runs": self.runs.items,
            "rows": self.rows.items,
            "shapes": self.shapes,
            "figures": self.list,
        });
        // A `</script>` in a kernel must not end the script that holds it.
        data.to_string().replace('<', "\\u003c")
    }
}
