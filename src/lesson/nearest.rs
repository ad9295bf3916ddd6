//! Finds the lesson that is nearest to pseudo-code which cannot run.

use std::collections::HashSet;

use super::{Course, Lesson};
use crate::source::Error;

/// Words of code, and the word that a lesson would use for each.
const MEANINGS: [(&str, &str); 5] = [
    (
        "if else switch case branch branches diverge diverges divergent odd even",
        "divergence",
    ),
    ("syncthreads barrier sync synchronize wait", "barrier"),
    ("syncwarp warpsize lane laneid wavefront", "warp"),
    ("shfl shuffle ballot vote", "shuffle"),
    ("blockidx griddim blockdim dim3", "grid"),
];

fn words(text: &str) -> Vec<String> {
    let meaning = |word: &str| {
        MEANINGS
            .iter()
            .find(|(words, _)| words.split(' ').any(|each| each == word))
            .map_or(word, |(_, meaning)| meaning)
            .trim_end_matches('s')
            .to_string()
    };
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 1)
        .map(meaning)
        .collect()
}

/// A word counts for a lesson by how much more that lesson uses it than the others, and most if it is in the title.
fn nearest<'a>(course: &'a Course, text: &str) -> Option<&'a Lesson> {
    let asked: HashSet<String> = words(text).into_iter().collect();
    let prose = |lesson: &Lesson| {
        words(
            &lesson
                .steps
                .iter()
                .map(|step| step.text.as_str())
                .collect::<String>(),
        )
    };
    let texts: Vec<Vec<String>> = course.lessons.iter().map(|lesson| prose(lesson)).collect();
    let uses =
        |text: &[String], word: &String| text.iter().filter(|each| *each == word).count() as f64;
    let score = |(lesson, own): &(&Lesson, &Vec<String>)| {
        let title = words(&lesson.title);
        let weight = |word: &String| {
            uses(&title, word) * (2.0 + 2.0 / title.len().max(1) as f64)
                + (uses(own, word) / (2.0 + texts.iter().map(|text| uses(text, word)).sum::<f64>()))
                    .powi(2)
        };
        (1000.0 * asked.iter().map(weight).sum::<f64>()) as u64
    };
    course
        .lessons
        .iter()
        .map(|lesson| &**lesson)
        .zip(&texts)
        .rev()
        .max_by_key(score)
        .map(|(lesson, _)| lesson)
}

/// Adds the nearest lesson to the error from a text that holds no kernel and cannot be made into one.
pub fn point_to_nearest(mut error: Error) -> Error {
    let Some(course) = error
        .is_pseudo_code
        .then(Course::built_in)
        .and_then(Result::ok)
    else {
        return error;
    };
    let text: String = error.sources.file(0).text.chars().take(4000).collect();
    if let (Some(lesson), Some(last)) = (nearest(&course, &text), error.diagnostics.last_mut()) {
        last.help.push(format!(
            "the nearest lesson is \"{}\": open it with `warpscope lesson {}`",
            lesson.title, lesson.id
        ));
    }
    error
}
