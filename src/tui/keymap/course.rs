//! The keys of lessons and exercises.

use crossterm::event::KeyCode::{Backspace, Char, Enter, PageDown, PageUp};

use super::PAGES;
use crate::tui::action::Action;
use crate::tui::action::Direction::{Backward, Forward};
use crate::tui::binding::KeyBinding;
use crate::tui::binding::KeyContext::{Exercise, Lesson};

/// Exercises and the steps of lessons.
pub const COURSE: &[KeyBinding] = &[
    KeyBinding {
        contexts: &[Exercise],
        label: "e",
        hint: "edit",
        help: "edit your solution, which is graded when you save",
        keys: &[(Char('e'), Action::Edit)],
    },
    KeyBinding {
        contexts: &[Exercise],
        label: "f",
        hint: "see it run",
        help: "open the scope on the case that failed",
        keys: &[(Char('f'), Action::GoToFinding(Forward))],
    },
    KeyBinding {
        contexts: &[Exercise],
        label: "H",
        hint: "hint",
        help: "one more hint",
        keys: &[(Char('H'), Action::ShowHint), (Char('h'), Action::ShowHint)],
    },
    KeyBinding {
        contexts: &[Exercise],
        label: "X",
        hint: "",
        help: "start again, and keep a copy",
        keys: &[(Char('X'), Action::ResetExercise)],
    },
    KeyBinding {
        contexts: &[Exercise],
        label: "R",
        hint: "",
        help: "build and run a whole program",
        keys: &[(Char('R'), Action::RunProgram)],
    },
    KeyBinding {
        contexts: PAGES,
        label: "PgDn",
        hint: "next",
        help: "go on (also n, Enter)",
        keys: &[
            (PageDown, Action::TurnPage(Forward)),
            (Char('n'), Action::TurnPage(Forward)),
            (Enter, Action::TurnPage(Forward)),
        ],
    },
    KeyBinding {
        contexts: PAGES,
        label: "PgUp",
        hint: "",
        help: "go back (also p, Backspace)",
        keys: &[
            (PageUp, Action::TurnPage(Backward)),
            (Char('p'), Action::TurnPage(Backward)),
            (Backspace, Action::TurnPage(Backward)),
        ],
    },
    KeyBinding {
        contexts: &[Lesson],
        label: "< >",
        hint: "knob",
        help: "turn the step's knob",
        keys: &[
            (Char('<'), Action::TurnKnob(-1)),
            (Char('>'), Action::TurnKnob(1)),
        ],
    },
];
