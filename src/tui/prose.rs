//! The words above the picture: a step's text, its question and its knob, or an exercise and its mark.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::app::App;
use super::exercise::Work;
use super::keys::Action;
use super::lanes::Columns;
use super::page::Page;
use super::{text, theme};
use crate::lesson::{Answer, Step};
use crate::source::printable;

/// Prose is hard to read in longer lines than this.
const PROSE_WIDTH: usize = 100;

/// With what a click does, at places that count from the first line.
pub fn lines(app: &App, page: &Page, width: usize) -> (Vec<Line<'static>>, Vec<(Rect, Action)>) {
    let (step, width) = (
        &app.menu.course.lessons[page.lesson].steps[page.step],
        width.min(PROSE_WIDTH),
    );
    let title = vec![Span::styled(printable(&step.title), theme::BOLD)];
    let (mut lines, mut targets) = (
        vec![text::spread(title, knob(step, page, width / 2 + 8), width).into()],
        Vec::new(),
    );
    match (&page.stage, &page.work) {
        (Some(stage), _) => match stage.reveal.as_ref().filter(|_| page.is_revealed) {
            Some((reveal, _)) => {
                lines.extend(text::wrap(verdict(page), width));
                lines.extend(text::markdown(reveal, width));
            }
            None => lines.extend(text::markdown(&stage.text, width)),
        },
        (_, Some(work)) => lines.extend(exercise(app, step, work, width)),
        _ => {}
    }
    let prompt = || Span::styled("your prediction  ", theme::WAITING);
    match page.question() {
        Some(Answer::Choice(choices)) => {
            for (index, choice) in choices.iter().enumerate() {
                targets.push((
                    Rect::new(0, lines.len() as u16, width as u16, 1),
                    Action::Choose(index),
                ));
                let is_chosen = index == page.guess.at && !app.presenting;
                let marker = Span::styled(
                    format!(
                        "{} {} ",
                        if is_chosen { '▶' } else { ' ' },
                        char::from(b'A' + index as u8 % 26)
                    ),
                    if is_chosen {
                        theme::KEY
                    } else {
                        theme::WAITING
                    },
                );
                lines.extend(text::wrap(
                    [
                        vec![marker],
                        text::with_code(
                            &choice.text,
                            if is_chosen { theme::BOLD } else { theme::PLAIN },
                        ),
                    ]
                    .concat(),
                    width,
                ));
            }
        }
        _ if app.presenting => {}
        Some(Answer::Number { .. }) => lines.push(Line::from(vec![
            prompt(),
            Span::styled(page.guess.digits.clone(), theme::BOLD),
            Span::styled("▁", theme::KEY),
        ])),
        Some(Answer::Lanes(cursor)) => {
            let (start, columns) = (
                prompt().width(),
                Columns::within(width - prompt().width(), cursor.threads().len()),
            );
            targets.extend(columns.places().map(|(lane, x, pitch)| {
                (
                    Rect::new((start + x) as u16, lines.len() as u16 + 1, pitch as u16, 1),
                    Action::Choose(lane),
                )
            }));
            lines.push(text::indent(
                start,
                columns.ruler(Some(page.guess.at)).into(),
            ));
            lines.push(
                [
                    vec![prompt()],
                    columns.cells(|lane| {
                        if page.guess.mask >> lane & 1 == 1 {
                            ('█', theme::RUNNING)
                        } else {
                            ('░', theme::DIM)
                        }
                    }),
                ]
                .concat()
                .into(),
            );
        }
        None => {}
    }
    (lines, targets)
}

fn verdict(page: &Page) -> Vec<Span<'static>> {
    let Some((is_right, sentence)) = &page.verdict else {
        let Some(Answer::Choice(choices)) =
            page.stage.as_ref().and_then(|stage| stage.answer.as_ref())
        else {
            return Vec::new();
        };
        return choices
            .iter()
            .filter(|choice| choice.is_right)
            .flat_map(|choice| text::with_code(&format!("✓ {}", choice.text), theme::REJOIN))
            .collect();
    };
    let (word, style) = if *is_right {
        ("✓ Right. ", theme::REJOIN)
    } else {
        ("✗ Not quite. ", theme::WAITING)
    };
    [
        vec![Span::styled(word, style.patch(theme::BOLD))],
        text::with_code(sentence, theme::PLAIN),
    ]
    .concat()
}

fn knob(step: &Step, page: &Page, room: usize) -> Vec<Span<'static>> {
    let Some((knob, now)) = step
        .scene
        .knob
        .as_ref()
        .zip(page.stage.as_ref().and_then(|stage| stage.knob))
    else {
        return Vec::new();
    };
    let word = |index: usize| {
        knob.values.get(index).map_or(String::new(), |value| {
            printable(value.0.trim_end_matches(".cl"))
        })
    };
    let value = |index: usize| {
        if index == now {
            Span::styled(format!(" [{}]", word(index)), theme::KEY)
        } else {
            text::dim(format!(" {}", word(index)))
        }
    };
    let all: Vec<Span> = (0..knob.values.len()).map(value).collect();
    let fits = all.iter().map(Span::width).sum::<usize>() + knob.name.len() + 4 <= room;
    let values = if fits {
        all
    } else {
        vec![
            value(now),
            text::dim(format!(" {}/{}", now + 1, knob.values.len())),
        ]
    };
    [
        vec![
            Span::styled("< > ", theme::KEY),
            Span::raw(printable(&knob.name)),
        ],
        values,
    ]
    .concat()
}

fn exercise(app: &App, step: &Step, work: &Work, width: usize) -> Vec<Line<'static>> {
    let (mut lines, hints) = (
        text::markdown(step.text(), width),
        step.exercise
            .as_ref()
            .map_or(&[][..], |exercise| &exercise.hints),
    );
    let place = match app
        .document
        .as_ref()
        .and_then(|document| document.path.as_ref())
    {
        Some(path) => format!(
            "Press **e**, or edit `{}` anywhere. It is graded on save.",
            text::short_path(path)
        ),
        None => "Press **e** to edit it here. Its file could not be made.".into(),
    };
    lines.push(Line::default());
    lines.extend(text::markdown(&place, width));
    lines.push(Line::default());
    lines.extend(work.mark.iter().flat_map(|mark| goals(mark, width)));
    if work.hints > 0 {
        let shown = (work.hints - 1) % hints.len().max(1);
        lines.push(Line::default());
        lines.extend(text::markdown(
            &hints
                .get(shown)
                .map_or("This exercise has no hints.".into(), |hint| {
                    format!("**Hint {} of {}.** {hint}", shown + 1, hints.len())
                }),
            width,
        ));
    }
    lines
}

pub fn goals(mark: &crate::lesson::Mark, width: usize) -> Vec<Line<'static>> {
    let goal = |(index, goal): (usize, &crate::lesson::Goal)| {
        let is_judged = mark.is_judged(index);
        let (sign, style) = if goal.passed {
            ("✓ ", theme::REJOIN)
        } else if is_judged {
            ("✗ ", theme::ERROR)
        } else {
            ("· ", theme::DIM)
        };
        let remark = if goal.message.is_empty() || !is_judged {
            String::new()
        } else {
            format!(": {}", goal.message)
        };
        let words = text::with_code(
            &format!("{}{remark}", goal.description),
            if is_judged { theme::PLAIN } else { theme::DIM },
        );
        let wrapped = text::wrap(words, width.saturating_sub(2))
            .into_iter()
            .take(3)
            .enumerate();
        wrapped.map(move |(row, line)| {
            Line::from(
                [
                    vec![Span::styled(if row == 0 { sign } else { "  " }, style)],
                    line.spans,
                ]
                .concat(),
            )
        })
    };
    let solved = mark
        .passed()
        .then(|| Line::styled("Solved. PgDn goes on.", theme::REJOIN.patch(theme::BOLD)));
    mark.goals
        .iter()
        .enumerate()
        .flat_map(goal)
        .chain(solved)
        .collect()
}
