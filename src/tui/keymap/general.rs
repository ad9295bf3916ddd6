//! The keys that most screens have.

use crossterm::event::KeyCode::{Char, Esc};

use super::{EVERY_SCREEN, PAGES, WITH_KERNEL};
use crate::tui::action::Action;
use crate::tui::binding::KeyContext::{Exercise, Lesson, Menu};
use crate::tui::binding::{KeyBinding, VIEWING};

/// The help comes last, since the footer always keeps its last hint.
pub const GENERAL: &[KeyBinding] = &[
    KeyBinding {
        contexts: VIEWING,
        label: "i",
        hint: "",
        help: "the launch, findings and printed output in full",
        keys: &[(Char('i'), Action::ShowDetails)],
    },
    KeyBinding {
        contexts: &[Menu, Lesson, Exercise],
        label: "c",
        hint: "CUDA",
        help: "switch between OpenCL C and CUDA",
        keys: &[(Char('c'), Action::ToggleDialect)],
    },
    KeyBinding {
        contexts: PAGES,
        label: "/",
        hint: "",
        help: "jump to any step, or search for one",
        keys: &[(Char('/'), Action::ListSteps)],
    },
    KeyBinding {
        contexts: EVERY_SCREEN,
        label: "y",
        hint: "glossary",
        help: "the glossary",
        keys: &[(Char('y'), Action::ShowGlossary)],
    },
    KeyBinding {
        contexts: EVERY_SCREEN,
        label: "Esc",
        hint: "",
        help: "stop a run or a mode, return to the lesson, or leave it for the menu",
        keys: &[(Esc, Action::Back)],
    },
    KeyBinding {
        contexts: WITH_KERNEL,
        label: "m",
        hint: "",
        help: "the menu",
        keys: &[(Char('m'), Action::GoToMenu)],
    },
    KeyBinding {
        contexts: EVERY_SCREEN,
        label: "q",
        hint: "quit",
        help: "quit",
        keys: &[(Char('q'), Action::Quit)],
    },
    KeyBinding {
        contexts: EVERY_SCREEN,
        label: "?",
        hint: "keys",
        help: "this page",
        keys: &[(Char('?'), Action::ShowHelp)],
    },
];
