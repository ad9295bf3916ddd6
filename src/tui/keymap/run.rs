//! The keys that move through a run, or change it.

use crossterm::event::KeyCode::{
    BackTab, Char, Down, End, Home, Left, PageDown, PageUp, Right, Tab, Up,
};

use super::WITH_KERNEL;
use crate::analysis::events::Event;
use crate::tui::action::Direction::{Backward, Forward};
use crate::tui::action::{Action, RunOption};
use crate::tui::binding::KeyContext::Kernel;
use crate::tui::binding::{KeyBinding, VIEWING};

/// Moving through a run, and running it another way.
pub const RUN: &[KeyBinding] = &[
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
