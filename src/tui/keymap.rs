//! The table of keys. It drives dispatch, the footer and the help, which list the keys in this order.

use crossterm::event::KeyCode::{
    self, BackTab, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right,
    Tab, Up,
};

use super::action::Direction::{Backward, Forward};
use super::action::{Action, RunOption};
use super::binding::KeyContext::{
    self, ChoiceQuestion, Exercise, Kernel, LanesQuestion, Lesson, ManualSchedule, Menu,
    NumberQuestion, Overlay, Picture, Program, Report,
};
use super::binding::{KeyBinding, VIEWING};
use super::pane;
use super::player::PictureAction::{CycleArray, CycleColouring, CycleShape, Move, MoveSlice, Zoom};
use super::view::VIEWS;
use crate::analysis::events::Event;

pub fn bindings(context: KeyContext) -> impl Iterator<Item = &'static KeyBinding> {
    LISTS
        .iter()
        .chain(PROGRAM)
        .chain(PICTURE)
        .chain(REPORT)
        .chain(COURSE)
        .chain(RUN)
        .chain(pane::bindings())
        .chain(GENERAL)
        .filter(move |binding| binding.contexts.contains(&context))
}

/// What a key does in the first of `contexts` that has a use for it.
pub fn action(contexts: &[KeyContext], key: KeyCode) -> Option<Action> {
    contexts.iter().find_map(|&context| action_in(context, key))
}

fn action_in(context: KeyContext, key: KeyCode) -> Option<Action> {
    if VIEWING.contains(&context)
        && let Some(view) = VIEWS.iter().position(|view| Char(view.key) == key)
    {
        return Some(Action::ShowView(view));
    }
    bindings(context)
        .flat_map(|binding| binding.keys)
        .find(|(code, _)| *code == key)
        .map(|&(_, action)| action)
}

const PAGES: &[KeyContext] = &[Lesson, Exercise];
const WITH_KERNEL: &[KeyContext] = &[Lesson, Kernel, Exercise];
const EVERY_SCREEN: &[KeyContext] = &[Menu, Lesson, Kernel, Exercise, Program];

const UP_DOWN: &[(KeyCode, Action)] = &[
    (Up, Action::MoveSelection(-1)),
    (Char('k'), Action::MoveSelection(-1)),
    (Down, Action::MoveSelection(1)),
    (Char('j'), Action::MoveSelection(1)),
];

/// The menu, the overlays, a lesson's questions and the choice of who runs next.
const LISTS: &[KeyBinding] = &[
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
const PROGRAM: &[KeyBinding] = &[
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

/// The data picture, while it is the view.
const PICTURE: &[KeyBinding] = &[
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

/// The report, while it is too long for the screen.
const REPORT: &[KeyBinding] = &[KeyBinding {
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

/// Exercises and the steps of lessons.
const COURSE: &[KeyBinding] = &[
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

/// Moving through a run, and running it another way.
const RUN: &[KeyBinding] = &[
    KeyBinding {
        contexts: VIEWING,
        label: "space",
        hint: "play",
        help: "play or pause",
        keys: &[(Char(' '), Action::TogglePlay)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "← →",
        hint: "step",
        help: "step back or on (also h l, and the wheel)",
        keys: &[
            (Left, Action::Step(-1)),
            (Char('h'), Action::Step(-1)),
            (Right, Action::Step(1)),
            (Char('l'), Action::Step(1)),
        ],
    },
    KeyBinding {
        contexts: &[Kernel],
        label: "PgUp PgDn",
        hint: "",
        help: "step by 50",
        keys: &[(PageUp, Action::Step(-50)), (PageDown, Action::Step(50))],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "Home End",
        hint: "",
        help: "go to the start or the end (also g G)",
        keys: &[
            (Home, Action::Step(isize::MIN)),
            (Char('g'), Action::Step(isize::MIN)),
            (End, Action::Step(isize::MAX)),
            (Char('G'), Action::Step(isize::MAX)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "- +",
        hint: "",
        help: "play slower or faster",
        keys: &[
            (Char('-'), Action::ChangeSpeed(-1)),
            (Char('+'), Action::ChangeSpeed(1)),
            (Char('='), Action::ChangeSpeed(1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "Tab",
        hint: "view",
        help: "the next view (also the key on its tab)",
        keys: &[
            (Tab, Action::CycleView(1)),
            (BackTab, Action::CycleView(-1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "e",
        hint: "edit",
        help: "edit the kernel, which runs as you type",
        keys: &[(Char('e'), Action::Edit)],
    },
    KeyBinding {
        contexts: WITH_KERNEL,
        label: "E",
        hint: "",
        help: "edit it in $EDITOR",
        keys: &[(Char('E'), Action::EditOutside)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "d",
        hint: "device",
        help: "switch between the simulator and real hardware",
        keys: &[(Char('d'), Action::ToggleDevice)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "↑ ↓",
        hint: "warp",
        help: "choose a warp (also k j)",
        keys: &[
            (Up, Action::MoveWarp(-1)),
            (Char('k'), Action::MoveWarp(-1)),
            (Down, Action::MoveWarp(1)),
            (Char('j'), Action::MoveWarp(1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "[ ]",
        hint: "block",
        help: "choose a block",
        keys: &[
            (Char('['), Action::MoveBlock(-1)),
            (Char(']'), Action::MoveBlock(1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: ", .",
        hint: "lane",
        help: "choose a lane",
        keys: &[
            (Char(','), Action::MoveLane(-1)),
            (Char('.'), Action::MoveLane(1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "{ }",
        hint: "launch",
        help: "choose a launch, if there are several",
        keys: &[
            (Char('{'), Action::MoveLaunch(-1)),
            (Char('}'), Action::MoveLaunch(1)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "z Z",
        hint: "",
        help: "zoom in or out: grid, block, warp, thread",
        keys: &[(Char('z'), Action::Zoom(1)), (Char('Z'), Action::Zoom(-1))],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "v V",
        hint: "divergence",
        help: "go to the next or last divergence",
        keys: &[
            (Char('v'), Action::FindEvent(Event::Divergence, Forward)),
            (Char('V'), Action::FindEvent(Event::Divergence, Backward)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "r R",
        hint: "",
        help: "go to the next or last rejoin",
        keys: &[
            (Char('r'), Action::FindEvent(Event::Rejoin, Forward)),
            (Char('R'), Action::FindEvent(Event::Rejoin, Backward)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "s S",
        hint: "",
        help: "go to the next or last barrier",
        keys: &[
            (Char('s'), Action::FindEvent(Event::Barrier, Forward)),
            (Char('S'), Action::FindEvent(Event::Barrier, Backward)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "f F",
        hint: "",
        help: "go to the next or last finding",
        keys: &[
            (Char('f'), Action::GoToFinding(Forward)),
            (Char('F'), Action::GoToFinding(Backward)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "w",
        hint: "",
        help: "go to the write that made one of the lane's values",
        keys: &[(Char('w'), Action::ListWriters)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "b B",
        hint: "breakpoint",
        help: "set or clear a breakpoint here, or on any line (also a click)",
        keys: &[
            (Char('b'), Action::ToggleBreakpoint(None)),
            (Char('B'), Action::AskBreakpoint),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "J K",
        hint: "",
        help: "go to the next or last breakpoint",
        keys: &[
            (Char('J'), Action::FindBreakpoint(Forward)),
            (Char('K'), Action::FindBreakpoint(Backward)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "t",
        hint: "schedule",
        help: "play scheduler, or stop",
        keys: &[(Char('t'), Action::ToggleManualSchedule)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "L",
        hint: "resize",
        help: "change the launch",
        keys: &[(Char('L'), Action::AskLaunch)],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "a W o",
        hint: "",
        help: "change the architecture, the warp's width or the schedule",
        keys: &[
            (Char('a'), Action::AskOption(RunOption::Arch)),
            (Char('W'), Action::AskOption(RunOption::WarpSize)),
            (Char('o'), Action::AskOption(RunOption::Schedule)),
        ],
    },
    KeyBinding {
        contexts: VIEWING,
        label: "x",
        hint: "beside",
        help: "show a second run beside this one",
        keys: &[(Char('x'), Action::AskComparison)],
    },
];

/// The help comes last, since the footer always keeps its last hint.
const GENERAL: &[KeyBinding] = &[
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_on_one_screen() {
        for &context in EVERY_SCREEN {
            let mut taken = HashSet::new();
            if VIEWING.contains(&context) {
                taken.extend(VIEWS.iter().map(|view| Char(view.key)));
                assert_eq!(taken.len(), VIEWS.len(), "two views share a key");
            }
            for (key, _) in bindings(context).flat_map(|binding| binding.keys) {
                assert!(taken.insert(*key), "{key} is bound twice");
            }
        }
    }
}
