//! Finds the lesson that is nearest in subject to pseudo-code which cannot run.

use std::collections::BTreeSet;

use super::content::Lesson;
use super::course::Course;
use crate::source::Error;

/// How much of the pseudo-code is read.
const MAX_CHARS: usize = 4000;
/// What a word in a lesson's title counts for. A word in its prose counts for less than 1.
const TITLE_WEIGHT: f64 = 2.0;
/// Added to the count of a word's uses in the course, so that one which is used just once proves little.
const SMOOTHING: f64 = 2.0;
/// Scores are compared in this many parts of 1.
const SCORE_RESOLUTION: f64 = 1000.0;

/// The word that lessons use for a subject, and the words that code uses for it.
const SUBJECTS: [(&str, &str); 5] = [
    (
        "divergence",
        "if else switch case branch branches diverge diverges divergent odd even",
    ),
    ("barrier", "syncthreads barrier sync synchronize wait"),
    ("warp", "syncwarp warpsize lane laneid wavefront"),
    ("shuffle", "shfl shuffle ballot vote"),
    ("grid", "blockidx griddim blockdim dim3"),
];

/// Adds the nearest lesson to the error from a text that holds no kernel and cannot be made into one.
pub fn point_to_nearest(mut error: Error) -> Error {
    if !error.is_pseudo_code {
        return error;
    }
    let text: String = error.sources.file(0).text.chars().take(MAX_CHARS).collect();
    if let Ok(course) = Course::built_in()
        && let Some(lesson) = nearest(&course, &text)
        && let Some(last) = error.diagnostics.last_mut()
    {
        last.help.push(format!(
            "the nearest lesson is \"{}\": open it with `warpscope lesson {}`",
            lesson.title, lesson.id
        ));
    }
    error
}

/// The terms of a lesson's title, and of its steps.
struct LessonTerms<'a> {
    lesson: &'a Lesson,
    title: Vec<String>,
    prose: Vec<String>,
}

fn nearest<'a>(course: &'a Course, text: &str) -> Option<&'a Lesson> {
    let query: BTreeSet<String> = terms(text).into_iter().collect();
    let lessons = course.lessons.iter().filter(|lesson| !lesson.is_problem);
    let lessons: Vec<LessonTerms> = lessons.map(|lesson| LessonTerms::of(lesson)).collect();
    let score = |lesson: &&LessonTerms| {
        let weights = query.iter().map(|term| lesson.weight(term, &lessons));
        (SCORE_RESOLUTION * weights.sum::<f64>()) as u64
    };
    // Of equals `max_by_key` takes the last, and the earliest lesson is wanted.
    let best = lessons.iter().rev().max_by_key(score)?;
    Some(best.lesson)
}

impl<'a> LessonTerms<'a> {
    fn of(lesson: &'a Lesson) -> LessonTerms<'a> {
        let prose: String = lesson.steps.iter().map(|step| step.text()).collect();
        LessonTerms {
            lesson,
            title: terms(&lesson.title),
            prose: terms(&prose),
        }
    }

    /// A term counts most if it is in the title, and the more so in a short one. Otherwise it counts by this lesson's
    /// share of its uses in the whole course.
    fn weight(&self, term: &str, course: &[LessonTerms]) -> f64 {
        let title_length = self.title.len().max(1) as f64;
        let in_title = uses(&self.title, term) * (TITLE_WEIGHT + TITLE_WEIGHT / title_length);
        let in_course: f64 = course.iter().map(|lesson| uses(&lesson.prose, term)).sum();
        let share = uses(&self.prose, term) / (SMOOTHING + in_course);
        in_title + share.powi(2)
    }
}

fn uses(terms: &[String], term: &str) -> f64 {
    terms.iter().filter(|each| *each == term).count() as f64
}

/// The words of a text, in a form in which those of code and of prose can be compared.
fn terms(text: &str) -> Vec<String> {
    let lowercase = text.to_lowercase();
    let words = lowercase.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| word.len() > 1).map(term).collect()
}

/// The subject that a word stands for, or else the word itself, without a plural's `s`.
fn term(word: &str) -> String {
    let has_word = |synonyms: &str| synonyms.split(' ').any(|synonym| synonym == word);
    let subject = SUBJECTS.iter().find(|(_, synonyms)| has_word(synonyms));
    let term = subject.map_or(word, |(subject, _)| subject);
    term.trim_end_matches('s').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_of_code_become_the_words_of_lessons() {
        let found = terms("if (x) __syncthreads(); Banks");
        assert_eq!(found, ["divergence", "barrier", "bank"]);
    }
}
