//! Predictions: what the learner may answer, and what is said of the answer.

use crate::analysis::idle::why;
use crate::trace::{Cursor, LaneState, Mask, lanes};

/// One of the answers to a multiple-choice question.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub text: String,
    pub is_right: bool,
    /// What is said to a learner who picks it.
    reason: String,
}

/// The right answer. It comes from the run, or for a choice from the author.
#[derive(Clone)]
pub enum Answer {
    /// The lanes that are active at this moment.
    Lanes(Cursor),
    Number {
        value: f64,
        /// As the lesson's text would show it.
        shown: String,
        /// How far off a guess may be, as a share of the value.
        within: f64,
    },
    Choice(Vec<Choice>),
}

/// What the learner has entered so far. Each kind of question uses its own part.
#[derive(Clone, Default)]
pub struct Guess {
    pub mask: Mask,
    pub digits: String,
    /// The lane or the choice that is selected.
    pub at: usize,
}

impl Choice {
    /// Reads a Markdown task list. `None` unless exactly one item is ticked.
    pub(super) fn from_task_list(source: &str) -> Option<Vec<Choice>> {
        let list = format!("\n{source}").replace("\n* [", "\n- [");
        let items = list.split("\n- [").skip(1);
        let choices: Vec<Choice> = items.map(Choice::from_item).collect::<Option<_>>()?;
        let right_count = choices.iter().filter(|choice| choice.is_right).count();
        (right_count == 1).then_some(choices)
    }

    /// `item` is what follows the `[`, as in `x] The text. (The reason.)`.
    fn from_item(item: &str) -> Option<Choice> {
        let (tick, rest) = item.split_once(']')?;
        let words = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        let with_reason = words
            .strip_suffix(')')
            .and_then(|open| open.split_once(" ("));
        let (text, reason) = with_reason.unwrap_or((&words, ""));
        Some(Choice {
            text: text.into(),
            is_right: !tick.trim().is_empty(),
            reason: reason.into(),
        })
    }
}

impl Answer {
    /// Whether the guess is right, and a sentence on it, which may be empty.
    pub fn judge(&self, guess: &Guess) -> (bool, String) {
        match self {
            Answer::Lanes(cursor) => {
                let active = cursor.step().map_or(0, |step| step.mask);
                match lanes(guess.mask ^ active).next() {
                    Some(wrong_lane) => (false, explain_lane(cursor, wrong_lane)),
                    None => (true, String::new()),
                }
            }
            Answer::Number {
                value,
                shown,
                within,
            } => {
                let said: Option<f64> = guess.digits.replace(',', "").parse().ok();
                if said == Some(*value) {
                    return (true, String::new());
                }
                let is_close =
                    said.is_some_and(|said| (said - value).abs() <= within * value.abs());
                let remark = format!("You said {}, and it is {shown}.", guess.digits);
                (is_close, remark)
            }
            Answer::Choice(choices) => match choices.get(guess.at) {
                Some(choice) => (choice.is_right, choice.reason.clone()),
                None => (false, String::new()),
            },
        }
    }
}

/// What is so of a lane that the learner got wrong.
fn explain_lane(cursor: &Cursor, lane: usize) -> String {
    match cursor.lane(lane) {
        LaneState::Running => format!("Lane {lane} is active there too."),
        LaneState::Idle(idle) => format!("Lane {lane} is off: it {}.", why(cursor, idle)),
        _ => format!("Lane {lane} has no thread."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choices_reason_is_in_parentheses_at_its_end() {
        let choices = Choice::from_task_list("* [ ] Both. (One at\n  a time.)\n* [x] f(x) first\n");
        let wrong = Choice {
            text: "Both.".into(),
            is_right: false,
            reason: "One at a time.".into(),
        };
        let right = Choice {
            text: "f(x) first".into(),
            is_right: true,
            reason: String::new(),
        };
        assert_eq!(choices.unwrap(), [wrong, right]);
    }

    #[test]
    fn exactly_one_choice_is_right() {
        assert_eq!(Choice::from_task_list("- [ ] a\n- [ ] b"), None);
        assert_eq!(Choice::from_task_list("- [x] a\n- [x] b"), None);
    }

    #[test]
    fn a_number_that_is_close_enough_is_right_and_is_told_the_exact_one() {
        let answer = Answer::Number {
            value: 1000.0,
            shown: "1,000".into(),
            within: 0.1,
        };
        let judge = |digits: &str| {
            answer.judge(&Guess {
                digits: digits.into(),
                ..Guess::default()
            })
        };
        assert_eq!(judge("1,000"), (true, String::new()));
        assert_eq!(
            judge("950"),
            (true, "You said 950, and it is 1,000.".into())
        );
        assert!(!judge("850").0);
    }
}
