//! Draws a lesson's step: its title and knob, its text, its question, and the picture under them.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::LessonScreen;
use crate::lesson::{Answer, Scene};
use crate::source::printable;
use crate::tui::action::Action;
use crate::tui::canvas::{Canvas, Drawing};
use crate::tui::lanes::{Glyph, LaneColumns, LaneRow, has_lane};
use crate::tui::screen::prose;
use crate::tui::text::{self, Lines, Spans};
use crate::tui::theme;
use crate::tui::ui::Ui;

const PREDICTION_LABEL: &str = "your prediction ";
const KNOB_KEYS: &str = "< > ";
/// The knob may take this much more than half of the title's row.
const KNOB_EXTRA_WIDTH: usize = 8;

impl LessonScreen {
    pub(in crate::tui::screen) fn draw(&self, ui: &Ui, body: Rect, canvas: &mut Canvas) {
        if self.workbench.fills_body() {
            self.workbench.draw(ui, body, canvas);
            return;
        }
        let width = prose::width(body);
        let step = ui.curriculum.step(self.id);
        let mut knob = self.knob(&step.scene, width / 2 + KNOB_EXTRA_WIDTH);
        if ui.is_exporting {
            knob.retain(|span| span.content != KNOB_KEYS);
        }
        let mut drawing = match prose::banner(step, ui, body) {
            Some(mut lines) => {
                lines.push(text::spread(Vec::new(), knob, width).into());
                Drawing::from(lines)
            }
            None => Drawing::from(vec![prose::heading(step, knob, width)]),
        };
        drawing.lines.extend(self.text(ui, width));
        self.add_question(&mut drawing, ui, body);
        let rest = canvas.draw_at_top(body, drawing);
        self.workbench.draw_panes(ui, rest, canvas);
    }

    /// All of the knob's values if they fit in `room`, and otherwise only the chosen one.
    fn knob(&self, scene: &Scene, room: usize) -> Spans {
        let (Some(knob), Some(chosen)) = (&scene.knob, self.stage.knob) else {
            return Vec::new();
        };
        let value = |index: usize| {
            let value = knob.values.get(index).map_or("", |value| &value.0);
            let value = printable(value.trim_end_matches(".cl"));
            if index == chosen {
                Span::styled(format!(" [{value}]"), theme::KEY)
            } else {
                text::dim(format!(" {value}"))
            }
        };
        let count = knob.values.len();
        let all_values: Spans = (0..count).map(value).collect();
        let mut spans = vec![Span::styled(KNOB_KEYS, theme::KEY), text::plain(&knob.name)];
        if text::width(&spans) + text::width(&all_values) <= room {
            spans.extend(all_values);
        } else {
            spans.push(value(chosen));
            spans.push(text::dim(format!(" {}/{count}", chosen + 1)));
        }
        spans
    }

    fn text(&self, ui: &Ui, width: usize) -> Lines {
        let rendered = |markdown: &str| {
            if ui.is_exporting {
                return text::markdown(&text::without_sentences_on_keys(markdown, &[]), width);
            }
            text::markdown(markdown, width)
        };
        match &self.stage.reveal {
            Some((revealed_text, _)) if self.is_revealed => {
                let mut lines = text::wrap(self.feedback(), width);
                lines.extend(rendered(revealed_text));
                lines
            }
            _ => rendered(&self.stage.text),
        }
    }

    /// What is said of the learner's answer. If they skipped a choice, it names the right one, with no tick.
    fn feedback(&self) -> Spans {
        if let Some(judgement) = &self.judgement {
            let opening = if judgement.is_right {
                Span::styled("✓ Right. ", theme::REJOIN.patch(theme::BOLD))
            } else {
                Span::styled("✗ Not quite. ", theme::WAITING.patch(theme::BOLD))
            };
            return text::prefixed(opening, text::with_code(&judgement.sentence, theme::PLAIN));
        }
        if let Some(Answer::Choice(choices)) = &self.stage.answer
            && let Some(right) = choices.iter().find(|choice| choice.is_right)
        {
            let opening = Span::styled("The answer: ", theme::BOLD);
            return text::prefixed(opening, text::with_code(&right.text, theme::PLAIN));
        }
        Vec::new()
    }

    /// A presenter's audience answers aloud, so they see the choices but nothing to fill in.
    fn add_question(&self, drawing: &mut Drawing, ui: &Ui, body: Rect) {
        let width = prose::width(body);
        match self.question() {
            Some(Answer::Choice(choices)) => {
                for (index, choice) in choices.iter().enumerate() {
                    let is_chosen = index == self.guess.at && !ui.is_presenting;
                    let spans = choice_spans(index, &choice.text, is_chosen);
                    drawing.target_next_line(width, Action::Choose(index));
                    drawing.lines.extend(text::wrap(spans, width));
                }
            }
            Some(Answer::Number { .. }) if !ui.is_presenting => {
                drawing.lines.push(Line::from(vec![
                    prediction_label(),
                    Span::styled(self.guess.digits.clone(), theme::BOLD),
                    Span::styled("▁", theme::KEY),
                ]));
            }
            Some(Answer::Lanes(cursor)) if !ui.is_presenting => {
                let lanes = cursor.threads().len();
                let of_picture = self.workbench.lane_columns(ui, body);
                // Lanes that share a column could not be marked one by one.
                let columns = of_picture.filter(|columns| !columns.is_paired());
                let columns = columns.unwrap_or_else(|| own_columns(lanes, width));
                self.add_lanes_to_mark(drawing, lanes, columns);
            }
            _ => {}
        }
    }

    fn add_lanes_to_mark(&self, drawing: &mut Drawing, lanes: usize, columns: LaneColumns) {
        drawing.lines.push(columns.line(LaneRow {
            lanes: columns.ruler(Some(self.guess.at)),
            ..LaneRow::default()
        }));
        for (lane, area) in columns.areas(drawing.lines.len(), 1).take(lanes) {
            drawing.add_target(area, Action::Choose(lane));
        }
        let marks = columns.cells(|lane| {
            if lane >= lanes {
                Glyph::BLANK
            } else if has_lane(self.guess.mask, lane) {
                Glyph::RUNNING
            } else {
                Glyph::new('░', theme::DIM)
            }
        });
        drawing.lines.push(columns.line(LaneRow {
            label: vec![prediction_label()],
            lanes: marks,
            ..LaneRow::default()
        }));
    }
}

/// For a prediction that has no lanes below it to line up with.
fn own_columns(lanes: usize, width: usize) -> LaneColumns {
    let left = PREDICTION_LABEL.len() + 2;
    let mut columns = LaneColumns::within(width - left, lanes);
    columns.left = left;
    columns
}

fn prediction_label() -> Span<'static> {
    Span::styled(PREDICTION_LABEL, theme::WAITING)
}

fn choice_spans(index: usize, choice: &str, is_chosen: bool) -> Spans {
    let letter = char::from(b'A' + (index % 26) as u8);
    let style = if is_chosen {
        theme::KEY
    } else {
        theme::WAITING
    };
    let label = Span::styled(format!("{} {letter} ", text::pointer(is_chosen)), style);
    text::prefixed(label, text::with_code(choice, theme::bold_if(is_chosen)))
}
