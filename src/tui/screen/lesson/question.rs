//! Takes the learner's prediction: some lanes, one of several choices, or a number.

use crossterm::event::KeyCode;

use super::LessonScreen;
use crate::lesson::Answer;
use crate::trace::Mask;
use crate::tui::binding::KeyContext;
use crate::tui::ui::Ui;

const MOST_DIGITS: usize = 12;

/// What is said of a prediction.
pub struct Judgement {
    pub is_right: bool,
    pub sentence: String,
}

impl LessonScreen {
    /// The answer that the learner is being asked for, if they are being asked.
    pub(super) fn question(&self) -> Option<&Answer> {
        if self.is_revealed || self.workbench.is_exploring {
            return None;
        }
        self.stage.answer.as_ref()
    }

    pub fn question_context(&self) -> Option<KeyContext> {
        Some(match self.question()? {
            Answer::Lanes(_) => KeyContext::LanesQuestion,
            Answer::Choice(_) => KeyContext::ChoiceQuestion,
            Answer::Number { .. } => KeyContext::NumberQuestion,
        })
    }

    fn asks_for_number(&self) -> bool {
        matches!(self.question(), Some(Answer::Number { .. }))
    }

    /// Says whether the key was part of a number that is being asked for.
    pub fn type_in_number(&mut self, key: KeyCode) -> bool {
        if !self.asks_for_number() {
            return false;
        }
        let digits = &mut self.guess.digits;
        match key {
            KeyCode::Char(digit @ ('0'..='9' | '.' | ',')) => {
                digits.push(digit);
                digits.truncate(MOST_DIGITS);
            }
            KeyCode::Backspace => {
                digits.pop();
            }
            _ => return false,
        }
        true
    }

    /// Points at a lane or a choice, or at the last if there are not so many.
    fn point_at(&mut self, index: usize) {
        let last = match self.question() {
            Some(Answer::Lanes(cursor)) => cursor.threads().len() - 1,
            Some(Answer::Choice(choices)) => choices.len() - 1,
            _ => 0,
        };
        self.guess.at = index.min(last);
    }

    pub(super) fn move_selection(&mut self, by: isize) {
        self.point_at(self.guess.at.saturating_add_signed(by));
    }

    /// A click points at a lane or a choice, and marks it. Only lanes show their marks.
    pub(super) fn choose(&mut self, index: usize) {
        self.point_at(index);
        self.guess.mask ^= 1 << (self.guess.at % Mask::BITS as usize);
    }

    pub(super) fn mark_lane(&mut self) {
        self.choose(self.guess.at);
    }

    /// Moves on afterwards, so that a run of lanes is marked by holding the key.
    pub(super) fn mark_lane_and_move(&mut self) {
        self.mark_lane();
        self.move_selection(1);
    }

    pub(super) fn commit(&mut self, ui: &mut Ui) {
        let Some(answer) = self.question() else {
            return;
        };
        if self.asks_for_number() && self.guess.digits.is_empty() {
            ui.say("Type a number, or press PgDn to skip.");
            return;
        }
        let (is_right, sentence) = answer.judge(&self.guess);
        self.judgement = Some(Judgement { is_right, sentence });
        self.set_picture(true, ui);
    }
}
