//! The keys of the data picture.

use crossterm::event::KeyCode::{Char, Down, Enter, Left, Right, Up};

use crate::tui::action::Action;
use crate::tui::binding::KeyBinding;
use crate::tui::binding::KeyContext::Picture;
use crate::tui::player::PictureAction::{
    CycleArray, CycleColouring, CycleShape, Move, MoveSlice, Zoom,
};

/// The data picture, while it is the view.
pub const PICTURE: &[KeyBinding] = &[
    KeyBinding {
        contexts: &[Picture],
        label: "← ↑ ↓ →",
        hint: "cell",
        help: "pick a cell (faster with Shift; also a click)",
        keys: &[
            (Left, Action::Picture(Move(-1, 0))),
            (Up, Action::Picture(Move(0, -1))),
            (Down, Action::Picture(Move(0, 1))),
            (Right, Action::Picture(Move(1, 0))),
        ],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "Enter",
        hint: "its write",
        help: "go to the moment at which the cell is written",
        keys: &[(Enter, Action::GoToPickedWrite)],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "m M",
        hint: "colour",
        help: "colour by value, block, warp, touches or difference",
        keys: &[
            (Char('m'), Action::Picture(CycleColouring(1))),
            (Char('M'), Action::Picture(CycleColouring(-1))),
        ],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "z Z",
        hint: "zoom",
        help: "zoom in on the cell, or out",
        keys: &[
            (Char('z'), Action::Picture(Zoom(1))),
            (Char('Z'), Action::Picture(Zoom(-1))),
        ],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "h l",
        hint: "step",
        help: "step back or on (also the wheel)",
        keys: &[(Char('l'), Action::Step(1)), (Char('h'), Action::Step(-1))],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "n N",
        hint: "array",
        help: "go to the next or last array",
        keys: &[
            (Char('n'), Action::Picture(CycleArray(1))),
            (Char('N'), Action::Picture(CycleArray(-1))),
        ],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "u U",
        hint: "shape",
        help: "give the array another shape, or type one",
        keys: &[
            (Char('u'), Action::Picture(CycleShape)),
            (Char('U'), Action::AskShape),
        ],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "w",
        hint: "sources",
        help: "pick one of the cells that this one was made from",
        keys: &[(Char('w'), Action::ListSources)],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "@",
        hint: "",
        help: "pick a cell by its name",
        keys: &[(Char('@'), Action::AskCell)],
    },
    KeyBinding {
        contexts: &[Picture],
        label: "< >",
        hint: "",
        help: "another slice, or another member of each element",
        keys: &[
            (Char('<'), Action::Picture(MoveSlice(-1))),
            (Char('>'), Action::Picture(MoveSlice(1))),
        ],
    },
];
