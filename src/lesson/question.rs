//! Predictions: what the learner may answer, and what is said of the answer.

use crate::analysis::idle::why;
use crate::trace::{Cursor, LaneState, Mask, lanes};

#[derive(Clone)]
pub struct Choice {
    pub text: String,
    pub is_right: bool,
    reason: String,
}

impl Choice {
    /// From a Markdown task list, in which a closing parenthesis holds the reason. `None` unless just one is right.
    pub(super) fn list(source: &str) -> Option<Vec<Choice>> {
        let source = format!("\n{source}").replace("\n* [", "\n- [");
        let choice = |item: &str| {
            let (mark, rest) = item.split_once(']')?;
            let words = rest.split_whitespace().collect::<Vec<_>>().join(" ");
            let (text, reason) = words
                .strip_suffix(')')
                .and_then(|words| words.split_once(" ("))
                .unwrap_or((&words, ""));
            Some(Choice {
                text: text.into(),
                is_right: !mark.trim().is_empty(),
                reason: reason.into(),
            })
        };
        let choices: Vec<Choice> = source
            .split("\n- [")
            .skip(1)
            .map(choice)
            .collect::<Option<_>>()?;
        (choices.iter().filter(|choice| choice.is_right).count() == 1).then_some(choices)
    }
}

/// What the run, or for a choice the author, says.
#[derive(Clone)]
pub enum Answer {
    /// The lanes that are active at this moment.
    Lanes(Cursor),
    Number {
        value: f64,
        shown: String,
        within: f64,
    },
    Choice(Vec<Choice>),
}

/// What the learner has entered so far. Each kind of question uses its own part.
#[derive(Clone, Default)]
pub struct Guess {
    pub mask: Mask,
    pub digits: String,
    /// The lane or the choice in hand.
    pub at: usize,
}

impl Answer {
    /// Whether the guess is right, and a sentence on it.
    pub fn judge(&self, guess: &Guess) -> (bool, String) {
        match self {
            Answer::Lanes(cursor) => {
                let Some(lane) =
                    lanes(guess.mask ^ cursor.step().map_or(0, |step| step.mask)).next()
                else {
                    return (true, String::new());
                };
                (
                    false,
                    match cursor.lane(lane) {
                        LaneState::Running => format!("Lane {lane} is active there too."),
                        LaneState::Idle(idle) => {
                            format!("Lane {lane} is off: it {}.", why(cursor, idle))
                        }
                        _ => format!("Lane {lane} has no thread."),
                    },
                )
            }
            Answer::Number {
                value,
                shown,
                within,
            } => match guess.digits.replace(',', "").parse::<f64>() {
                Ok(said) if said == *value => (true, String::new()),
                said => (
                    said.is_ok_and(|said| (said - value).abs() <= within * value.abs()),
                    format!("You said {}, and it is {shown}.", guess.digits),
                ),
            },
            Answer::Choice(choices) => choices
                .get(guess.at)
                .map_or_else(Default::default, |choice| {
                    (choice.is_right, choice.reason.clone())
                }),
        }
    }
}
