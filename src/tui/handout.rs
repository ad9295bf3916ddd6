//! A lesson taken apart for a page that lays it out itself: each step's prose, its question, and its pictures.

use std::sync::Arc;
use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::style::Color;

use super::canvas::Canvas;
use super::screen::staged_viewer;
use super::text::{keys_in, without_sentences_on_keys};
use super::viewer::{DrawOptions, Viewer};
use crate::lesson::{Answer, Lesson, Pane, Scene, Settings, Stage};
use crate::picture::Medium;
use crate::source::Result;

/// At this width a phone shows type of about 14 pixels.
const PHONE: Size = Size::new(46, 34);
const MOST_FRAMES: usize = 200;
const MOST_FRAMES_PER_TIMETABLE: usize = 48;
const PATIENCE: Duration = Duration::from_secs(1);
/// A page has a button for each of these.
const PLAYING_KEYS: [&str; 3] = ["space", "←", "→"];
const KNOB_KEYS: [&str; 2] = ["<", ">"];

pub struct Handout {
    pub lesson: Arc<Lesson>,
    /// For each step, one for each value of its knob. There is at least one.
    pub steps: Vec<Vec<Variant>>,
}

pub struct Variant {
    pub opening: Passage,
    pub answer: Option<Answer>,
    /// What follows the answer.
    pub revealed: Option<Passage>,
}

#[derive(Default)]
pub struct Passage {
    /// Markdown.
    pub text: String,
    /// Where the picture's figures come from, unless it says so itself.
    pub origin: String,
    /// An exercise has none.
    pub frames: Vec<Frame>,
}

/// One moment, drawn for two widths of screen.
pub struct Frame {
    pub wide: Buffer,
    pub narrow: Buffer,
}

impl Handout {
    pub fn of(lesson: Arc<Lesson>, size: Size, cuda: bool) -> Result<Handout> {
        let mut steps = Vec::new();
        for (index, step) in lesson.steps.iter().enumerate() {
            if step.exercise.is_some() {
                steps.push(vec![exercise(&lesson, index, cuda)?]);
                continue;
            }
            let values = step.scene.knob.as_ref().map_or(1, |knob| knob.values.len());
            let mut variants = Vec::new();
            for value in 0..values {
                let knob = Some(value);
                let stage = lesson.stage(index, Settings { cuda, knob })?;
                variants.push(variant(&step.scene, stage, size));
            }
            steps.push(variants);
        }
        Ok(Handout { lesson, steps })
    }
}

fn exercise(lesson: &Lesson, step: usize, cuda: bool) -> Result<Variant> {
    let task = without_sentences_on_keys(lesson.steps[step].text(), &[]);
    let starter = lesson.starter(step, cuda)?.input.text;
    let indented: String = starter
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    let text = format!(
        "{task}\n\nStart from this kernel. To have your solution marked, open this lesson in \
         `warpscope`.\n\n{indented}"
    );
    Ok(Variant {
        opening: Passage {
            text,
            ..Passage::default()
        },
        answer: None,
        revealed: None,
    })
}

fn variant(scene: &Scene, stage: Stage, size: Size) -> Variant {
    let passage = |text: &str, is_revealed: bool| {
        let mut viewer = staged_viewer(scene, &stage, is_revealed);
        let is_holding_back = stage.reveal.is_some() && !is_revealed;
        let invites_playing = keys_in(text).iter().any(|key| PLAYING_KEYS.contains(key));
        let first = viewer.current_step();
        let last = match &stage.until {
            _ if is_holding_back => first,
            Some(until) => viewer.step_of(until).max(first),
            None if invites_playing => viewer.step_count(),
            None => first,
        };
        let steps = viewer.telling_steps(first..=last, MOST_FRAMES_PER_TIMETABLE);

        let mut keys = Vec::new();
        if steps.len() > 1 {
            keys.extend(PLAYING_KEYS);
        }
        if scene.knob.is_some() {
            keys.extend(KNOB_KEYS);
        }
        Passage {
            text: without_sentences_on_keys(text, &keys).replace("**space**", "**Play**"),
            origin: origin(&viewer),
            frames: frames(&mut viewer, &steps, size),
        }
    };
    Variant {
        opening: passage(&stage.text, false),
        revealed: stage.reveal.as_ref().map(|(text, _)| passage(text, true)),
        answer: stage.answer.clone(),
    }
}

fn origin(viewer: &Viewer) -> String {
    let shows_only_times = viewer.panes().iter().all(|pane| Pane::TIMED.contains(pane));
    if shows_only_times || viewer.versus().is_some() {
        return String::new();
    }
    viewer.cursor().trace.origin.label()
}

fn frames(viewer: &mut Viewer, steps: &[usize], size: Size) -> Vec<Frame> {
    let mut frames = Vec::new();
    for &step in steps.iter().take(MOST_FRAMES) {
        viewer.seek(step);
        while viewer.update(PATIENCE) {}
        frames.push(Frame {
            wide: picture(viewer, size),
            narrow: picture(viewer, PHONE),
        });
    }
    frames
}

/// Without the blank rows at its foot.
fn picture(viewer: &Viewer, size: Size) -> Buffer {
    let options = DrawOptions {
        is_enlarged: false,
        tells_difference: false,
        medium: Medium::Colour,
    };
    let mut area = Rect::new(0, 0, size.width, size.height);
    let mut buffer = Buffer::empty(area);
    viewer.draw(options, area, &mut Canvas::new(&mut buffer));
    let mut cells = buffer.content.iter();
    let last_drawn = cells.rposition(|cell| cell.symbol() != " " || cell.bg != Color::Reset);
    area.height = last_drawn.map_or(0, |index| buffer.pos_of(index).1) + 1;
    buffer.resize(area);
    buffer
}
