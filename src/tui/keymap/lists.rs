//! The keys that choose from a list or scroll a page.

use crossterm::event::KeyCode::{
    Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Up,
};

use super::UP_DOWN;
use crate::tui::action::Action;
use crate::tui::action::Direction::{Backward, Forward};
use crate::tui::binding::KeyBinding;
use crate::tui::binding::KeyContext::{
    ChoiceQuestion, LanesQuestion, ManualSchedule, Menu, NumberQuestion, Overlay, Program, Report,
};

/// The menu, the overlays, a lesson's questions and the choice of who runs next.
pub const LISTS: &[KeyBinding] = &[
    KeyBinding {
        contexts: &[Menu],
        label: "↑ ↓",
        hint: "choose",
        help: "choose a lesson (also k j)",
        keys: UP_DOWN,
    },
    KeyBinding {
        contexts: &[Menu],
        label: "Enter",
        hint: "open",
        help: "open it where you left off",
        keys: &[
            (Enter, Action::Confirm),
            (Right, Action::Confirm),
            (PageDown, Action::Confirm),
            (Char('l'), Action::Confirm),
            (Char(' '), Action::Confirm),
        ],
    },
    KeyBinding {
        contexts: &[Overlay],
        label: "↑ ↓",
        hint: "move",
        help: "scroll, or choose",
        keys: UP_DOWN,
    },
    KeyBinding {
        contexts: &[Overlay],
        label: "PgUp PgDn",
        hint: "",
        help: "by a page",
        keys: &[
            (PageUp, Action::MoveSelection(-16)),
            (PageDown, Action::MoveSelection(16)),
        ],
    },
    KeyBinding {
        contexts: &[Overlay],
        label: "Enter",
        hint: "take",
        help: "take the choice",
        keys: &[(Enter, Action::Confirm)],
    },
    KeyBinding {
        contexts: &[Overlay],
        label: "Esc",
        hint: "close",
        help: "close",
        keys: &[
            (Esc, Action::Back),
            (Char('q'), Action::Back),
            (Char('?'), Action::Back),
            (Char('i'), Action::Back),
        ],
    },
    KeyBinding {
        contexts: &[LanesQuestion],
        label: "← →",
        hint: "move",
        help: "choose a lane to mark",
        keys: &[
            (Left, Action::MoveSelection(-1)),
            (Char('h'), Action::MoveSelection(-1)),
            (Right, Action::MoveSelection(1)),
            (Char('l'), Action::MoveSelection(1)),
        ],
    },
    KeyBinding {
        contexts: &[LanesQuestion],
        label: "space",
        hint: "mark",
        help: "mark it, or clear it",
        keys: &[(Char(' '), Action::MarkLane)],
    },
    KeyBinding {
        contexts: &[LanesQuestion],
        label: "x",
        hint: "mark and move",
        help: "the same, and go on to the next lane: hold it for a run of lanes",
        keys: &[(Char('x'), Action::MarkLaneAndMove)],
    },
    KeyBinding {
        contexts: &[ChoiceQuestion],
        label: "↑ ↓",
        hint: "choose",
        help: "choose an answer",
        keys: UP_DOWN,
    },
    KeyBinding {
        contexts: &[LanesQuestion, ChoiceQuestion, NumberQuestion],
        label: "Enter",
        hint: "answer",
        help: "commit to your answer",
        keys: &[(Enter, Action::Confirm)],
    },
    KeyBinding {
        contexts: &[ManualSchedule],
        label: "↑ ↓",
        hint: "choose",
        help: "choose who runs next",
        keys: UP_DOWN,
    },
    KeyBinding {
        contexts: &[ManualSchedule],
        label: "→",
        hint: "run it",
        help: "let it run one statement (also Enter, space)",
        keys: &[
            (Right, Action::Confirm),
            (Char('l'), Action::Confirm),
            (Enter, Action::Confirm),
            (Char(' '), Action::Confirm),
        ],
    },
    KeyBinding {
        contexts: &[ManualSchedule],
        label: "←",
        hint: "undo",
        help: "take that back (also u)",
        keys: &[
            (Left, Action::UndoPick),
            (Char('h'), Action::UndoPick),
            (Char('u'), Action::UndoPick),
        ],
    },
];

/// The timeline of a whole program's calls.
pub const PROGRAM: &[KeyBinding] = &[
    KeyBinding {
        contexts: &[Program],
        label: "↑ ↓",
        hint: "choose",
        help: "choose a call (also k j)",
        keys: UP_DOWN,
    },
    KeyBinding {
        contexts: &[Program],
        label: "Enter",
        hint: "step in",
        help: "step into the launch; Esc comes back",
        keys: &[(Enter, Action::Confirm), (Right, Action::Confirm)],
    },
    KeyBinding {
        contexts: &[Program],
        label: "{ }",
        hint: "launch",
        help: "the launch before or after",
        keys: &[
            (Char('}'), Action::MoveLaunch(1)),
            (Char('{'), Action::MoveLaunch(-1)),
        ],
    },
    KeyBinding {
        contexts: &[Program],
        label: "f F",
        hint: "finding",
        help: "the next or the last call with a finding",
        keys: &[
            (Char('f'), Action::GoToFinding(Forward)),
            (Char('F'), Action::GoToFinding(Backward)),
        ],
    },
    KeyBinding {
        contexts: &[Program],
        label: "PgUp PgDn",
        hint: "",
        help: "by a page (Home and End go to the ends)",
        keys: &[
            (PageUp, Action::MoveSelection(-16)),
            (PageDown, Action::MoveSelection(16)),
            (Home, Action::MoveSelection(isize::MIN)),
            (End, Action::MoveSelection(isize::MAX)),
        ],
    },
];

/// The report, while it is too long for the screen.
pub const REPORT: &[KeyBinding] = &[KeyBinding {
    contexts: &[Report],
    label: "↑ ↓",
    hint: "scroll",
    help: "scroll (also k j, PgUp PgDn, Home End, and the wheel)",
    keys: &[
        (Up, Action::Scroll(-1)),
        (Char('k'), Action::Scroll(-1)),
        (Down, Action::Scroll(1)),
        (Char('j'), Action::Scroll(1)),
        (PageUp, Action::Scroll(-16)),
        (PageDown, Action::Scroll(16)),
        (Home, Action::Scroll(isize::MIN)),
        (End, Action::Scroll(isize::MAX)),
    ],
}];
