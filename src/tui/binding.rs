//! A key binding: some keys, what they do, where they count, and the words for them.

use crossterm::event::KeyCode;

use super::action::Action;

/// A set of bindings. Several may be in force at once, and then the first that has a key takes it.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyContext {
    Menu,
    Lesson,
    Kernel,
    Exercise,
    /// The timeline of a whole program's calls.
    Program,
    /// A pager or a picker, which takes every key.
    Overlay,
    // These take a few keys, and leave the rest to the screen's own context.
    LanesQuestion,
    ChoiceQuestion,
    NumberQuestion,
    ManualSchedule,
    Picture,
    Report,
}

/// The contexts in which the learner can move freely through a run.
pub const VIEWING: &[KeyContext] = &[KeyContext::Lesson, KeyContext::Kernel];

pub struct KeyBinding {
    pub contexts: &'static [KeyContext],
    /// The keys, as the footer and the help name them.
    pub label: &'static str,
    /// Its word in the footer. It is empty for a key that only the help lists.
    pub hint: &'static str,
    pub help: &'static str,
    pub keys: &'static [(KeyCode, Action)],
}

impl KeyBinding {
    pub fn main_key(&self) -> KeyCode {
        self.keys[0].0
    }

    /// What a click on its hint does.
    pub fn main_action(&self) -> Action {
        self.keys[0].1
    }
}
