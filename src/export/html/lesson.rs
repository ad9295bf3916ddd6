//! A lesson as a page: a list of steps, and for each its prose, its question, its knob and its pictures.

use super::figures::{Figure, Figures};
use super::{fill_template, prose};
use crate::export::Options;
use crate::export::svg::escaped;
use crate::lesson::{Answer, Guess, Step};
use crate::tui::{Handout, Passage, Variant};

const SECONDS_PER_FRAME: f64 = 0.7;
const TURN_PAGE: &str = r#"<nav class="turn"><button id="back">Back</button><button id="next" class="main">Next</button></nav>"#;

pub fn lesson_page(handout: &Handout, options: Options) -> String {
    let lesson = &handout.lesson;
    let mut figures = Figures::new(options.palette());
    let mut links = String::new();
    let mut sections = String::new();
    for (number, (step, variants)) in (1..).zip(lesson.steps.iter().zip(&handout.steps)) {
        let title = prose::with_code(&step.title);
        links += &format!(r##"<li><a href="#{number}">{title}</a></li>"##);
        sections += &format!("<section><h2>{title}</h2>\n");
        sections += &knob(step);
        for variant in variants {
            sections += &variant_element(variant, &mut figures);
        }
        if options.notes && !step.notes.is_empty() {
            sections += &format!("<aside>{}</aside>", prose::blocks(&step.notes));
        }
        sections += "</section>\n";
    }
    let body = format!(
        r#"<div class="lesson"><header><h1>{}</h1><p>{}</p></header>
<details id="steps" open><summary>Steps</summary><ol>{links}</ol></details>
<main>{sections}{TURN_PAGE}</main></div>"#,
        prose::with_code(&lesson.title),
        prose::with_code(&lesson.question),
    );
    fill_template(&lesson.title, body, &figures, options.palette())
}

fn knob(step: &Step) -> String {
    // An exercise has the scene of the step before it, knob and all.
    let (Some(knob), None) = (&step.scene.knob, &step.exercise) else {
        return String::new();
    };
    let mut values = String::new();
    for value in &knob.values {
        let value = escaped(value.0.trim_end_matches(".cl"));
        values += &format!(r#"<button class="value">{value}</button>"#);
    }
    format!(
        r#"<div class="knob" data-first="{}"><code>{}</code><button class="less" aria-label="The value before">&lt;</button>{values}<button class="more" aria-label="The next value">&gt;</button></div>"#,
        knob.first(),
        escaped(&knob.name),
    )
}

fn variant_element(variant: &Variant, figures: &mut Figures) -> String {
    let mut html = String::from(r#"<div class="variant">"#);
    html += &prose::blocks(&variant.opening.text);
    let picture = figure(&variant.opening, figures);
    let Some(revealed) = &variant.revealed else {
        return html + &picture + "</div>\n";
    };
    let question = variant.answer.as_ref().map_or(String::new(), question);
    format!(
        r#"{html}{question}<div class="before">{picture}</div><div class="after" hidden><p class="verdict" role="status"></p>{}{}</div></div>
"#,
        prose::blocks(&revealed.text),
        figure(revealed, figures),
    )
}

fn figure(passage: &Passage, figures: &mut Figures) -> String {
    if passage.frames.is_empty() {
        return String::new();
    }
    let mut figure = Figure::default();
    for frame in &passage.frames {
        figure.wide.push(&frame.wide, figures);
        figure.narrow.push(&frame.narrow, figures);
        figure.seconds.push(SECONDS_PER_FRAME);
    }
    figures.element(figure, &passage.origin)
}

/// What is said of each answer comes with it, in an attribute that holds HTML.
fn question(answer: &Answer) -> String {
    let remark = |guess: Guess| escaped(&prose::with_code(&answer.judge(&guess).1));
    let mut options = String::new();
    match answer {
        Answer::Choice(choices) => {
            for (at, choice) in choices.iter().enumerate() {
                options += &format!(
                    r#"<button type="button" data-right="{}" data-remark="{}">{}</button>"#,
                    choice.is_right,
                    remark(Guess {
                        at,
                        ..Guess::default()
                    }),
                    prose::with_code(&choice.text),
                );
            }
            format!(r#"<form class="choices">{options}</form>"#)
        }
        Answer::Lanes(cursor) => {
            let active = cursor.step().map_or(0, |step| step.mask);
            for lane in 0..cursor.threads().len() {
                let mask = active ^ (1 << lane);
                options += &format!(
                    r#"<label><input type="checkbox" data-right="{}" data-remark="{}"><span>{lane}</span></label>"#,
                    active >> lane & 1 == 1,
                    remark(Guess {
                        mask,
                        ..Guess::default()
                    }),
                );
            }
            format!(
                r#"<form class="lanes"><div>{options}</div><button class="main">Answer</button></form>"#
            )
        }
        Answer::Number {
            value,
            shown,
            within,
        } => format!(
            r#"<form class="number" data-value="{value}" data-shown="{}" data-within="{within}"><input inputmode="decimal" pattern="[0-9.,]+" required placeholder="Your prediction" aria-label="Your prediction"><button class="main">Answer</button></form>"#,
            escaped(shown),
        ),
    }
}
