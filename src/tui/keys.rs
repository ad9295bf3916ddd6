//! The one table of keys. It drives dispatch, the footer and the help.

use crossterm::event::KeyCode::{
    self, BackTab, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right,
    Tab, Up,
};

use super::scope::Spot;
use crate::analysis::events::Event;

/// What a key or a click asks for.
#[derive(Clone, Copy)]
pub enum Action {
    Play,
    Step(isize),
    Seek(usize),
    Speed(isize),
    Lane(isize),
    ChooseLane(usize),
    Warp(isize),
    Block(isize),
    Launch(isize),
    GoTo(Spot, usize),
    /// With whether to look forwards.
    Find(Event, bool),
    FindBreakpoint(bool),
    /// At a file and line, or at the statement in hand.
    Breakpoint(Option<(u32, u32)>),
    Finding(isize),
    Writer,
    View(isize),
    Show(usize),
    Zoom(isize),
    Predicate,
    Hex,

    Device,
    Ask(Setting),
    Change(Setting, &'static str),
    PlayScheduler,
    Undo,
    Edit,
    EditOutside,

    Page(isize),
    Turn(usize, usize),
    Contents,
    Knob(isize),
    Dialect,
    Glossary,
    Hint,
    Reset,
    Mark,

    Select(isize),
    Choose(usize),
    Open,
    Details,
    Help,
    Back,
    Menu,
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Launch,
    Arch,
    WarpSize,
    Schedule,
    Versus,
    Breakpoint,
}

/// What is on the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Menu,
    Lesson,
    Kernel,
    Exercise,
    /// A page of text or a list, over one of the others.
    Sheet,
    // These take some keys, and leave the rest to the place beneath.
    MarkingLanes,
    Choosing,
    TypingNumber,
    Scheduling,
}

use Action as A;
use Place::{
    Choosing, Exercise, Kernel, Lesson, MarkingLanes, Menu, Scheduling, Sheet, TypingNumber,
};

pub struct Binding {
    places: &'static [Place],
    pub shown: &'static str,
    /// Its word in the footer, or nothing.
    pub footer: &'static str,
    pub help: &'static str,
    keys: &'static [(KeyCode, Action)],
}

const SCOPE: &[Place] = &[Lesson, Kernel];
const PAGE: &[Place] = &[Lesson, Exercise];
const ALL: &[Place] = &[Menu, Lesson, Kernel, Exercise];
const UP_DOWN: &[(KeyCode, Action)] = &[
    (Up, A::Select(-1)),
    (Char('k'), A::Select(-1)),
    (Down, A::Select(1)),
    (Char('j'), A::Select(1)),
];

const fn bind(
    places: &'static [Place],
    shown: &'static str,
    footer: &'static str,
    help: &'static str,
    keys: &'static [(KeyCode, Action)],
) -> Binding {
    Binding {
        places,
        shown,
        footer,
        help,
        keys,
    }
}

#[rustfmt::skip]
const TABLE: &[Binding] = &[
    bind(&[Menu], "↑ ↓", "choose", "choose a lesson (also k j)", UP_DOWN),
    bind(&[Menu], "Enter", "open", "open it where you left off",
        &[(Enter, A::Open), (Right, A::Open), (PageDown, A::Open), (Char('l'), A::Open), (Char(' '), A::Open)]),
    bind(&[Sheet], "↑ ↓", "move", "scroll, or choose", UP_DOWN),
    bind(&[Sheet], "PgUp PgDn", "", "by a page", &[(PageUp, A::Select(-16)), (PageDown, A::Select(16))]),
    bind(&[Sheet], "Enter", "take", "take the choice", &[(Enter, A::Open)]),
    bind(&[Sheet], "Esc", "close", "close", &[(Esc, A::Back), (Char('q'), A::Back), (Char('?'), A::Back), (Char('i'), A::Back)]),
    bind(&[MarkingLanes], "← →", "move", "choose a lane to mark",
        &[(Left, A::Select(-1)), (Char('h'), A::Select(-1)), (Right, A::Select(1)), (Char('l'), A::Select(1))]),
    bind(&[MarkingLanes], "space", "mark", "mark it, or clear it", &[(Char(' '), A::Mark)]),
    bind(&[Choosing], "↑ ↓", "choose", "choose an answer", UP_DOWN),
    bind(&[MarkingLanes, Choosing, TypingNumber], "Enter", "answer", "commit to your answer", &[(Enter, A::Open)]),
    bind(&[Scheduling], "↑ ↓", "choose", "choose who runs next", UP_DOWN),
    bind(&[Scheduling], "→", "run it", "let it run one statement (also Enter, space)",
        &[(Right, A::Open), (Char('l'), A::Open), (Enter, A::Open), (Char(' '), A::Open)]),
    bind(&[Scheduling], "←", "undo", "take that back (also u)", &[(Left, A::Undo), (Char('h'), A::Undo), (Char('u'), A::Undo)]),

    bind(&[Exercise], "e", "edit", "edit your solution, which is graded when you save", &[(Char('e'), A::Edit)]),
    bind(&[Exercise], "f", "see it run", "open the scope on the case that failed", &[(Char('f'), A::Finding(1))]),
    bind(&[Exercise], "H", "hint", "one more hint", &[(Char('H'), A::Hint), (Char('h'), A::Hint)]),
    bind(&[Exercise], "X", "", "start again, and keep a copy", &[(Char('X'), A::Reset)]),
    bind(PAGE, "PgDn", "next", "go on (also n, Enter)", &[(PageDown, A::Page(1)), (Char('n'), A::Page(1)), (Enter, A::Page(1))]),
    bind(PAGE, "PgUp", "", "go back (also p, Backspace)", &[(PageUp, A::Page(-1)), (Char('p'), A::Page(-1)), (Backspace, A::Page(-1))]),
    bind(&[Lesson], "< >", "knob", "turn the step's knob", &[(Char('<'), A::Knob(-1)), (Char('>'), A::Knob(1))]),
    bind(SCOPE, "space", "play", "play or pause", &[(Char(' '), A::Play)]),
    bind(SCOPE, "← →", "step", "step back or on (also h l, and the wheel)",
        &[(Left, A::Step(-1)), (Char('h'), A::Step(-1)), (Right, A::Step(1)), (Char('l'), A::Step(1))]),
    bind(&[Kernel], "PgUp PgDn", "", "step by 50", &[(PageUp, A::Step(-50)), (PageDown, A::Step(50))]),
    bind(SCOPE, "Home End", "", "go to the start or the end (also g G)",
        &[(Home, A::Step(isize::MIN)), (Char('g'), A::Step(isize::MIN)), (End, A::Step(isize::MAX)), (Char('G'), A::Step(isize::MAX))]),
    bind(SCOPE, "- +", "", "play slower or faster", &[(Char('-'), A::Speed(-1)), (Char('+'), A::Speed(1)), (Char('='), A::Speed(1))]),
    bind(SCOPE, "Tab", "view", "the next view (also 1 to 9 and 0)",
        &[(Tab, A::View(1)), (BackTab, A::View(-1)), (Char('1'), A::Show(0)), (Char('2'), A::Show(1)), (Char('3'), A::Show(2)), (Char('4'), A::Show(3)),
          (Char('5'), A::Show(4)), (Char('6'), A::Show(5)), (Char('7'), A::Show(6)), (Char('8'), A::Show(7)), (Char('9'), A::Show(8)), (Char('0'), A::Show(9))]),
    bind(SCOPE, "e", "edit", "edit the kernel, which runs as you type", &[(Char('e'), A::Edit)]),
    bind(&[Lesson, Kernel, Exercise], "E", "", "edit it in $EDITOR", &[(Char('E'), A::EditOutside)]),
    bind(SCOPE, "d", "device", "switch between the simulator and real hardware", &[(Char('d'), A::Device)]),
    bind(SCOPE, "↑ ↓", "warp", "choose a warp (also k j)",
        &[(Up, A::Warp(-1)), (Char('k'), A::Warp(-1)), (Down, A::Warp(1)), (Char('j'), A::Warp(1))]),
    bind(SCOPE, "[ ]", "block", "choose a block", &[(Char('['), A::Block(-1)), (Char(']'), A::Block(1))]),
    bind(SCOPE, ", .", "lane", "choose a lane", &[(Char(','), A::Lane(-1)), (Char('.'), A::Lane(1))]),
    bind(SCOPE, "{ }", "launch", "choose a launch, if there are several", &[(Char('{'), A::Launch(-1)), (Char('}'), A::Launch(1))]),
    bind(SCOPE, "z Z", "", "zoom in or out: grid, block, warp, thread", &[(Char('z'), A::Zoom(1)), (Char('Z'), A::Zoom(-1))]),
    bind(SCOPE, "v V", "divergence", "go to the next or last divergence", &[(Char('v'), A::Find(Event::Divergence, true)), (Char('V'), A::Find(Event::Divergence, false))]),
    bind(SCOPE, "r R", "", "go to the next or last rejoin", &[(Char('r'), A::Find(Event::Rejoin, true)), (Char('R'), A::Find(Event::Rejoin, false))]),
    bind(SCOPE, "s S", "", "go to the next or last barrier", &[(Char('s'), A::Find(Event::Barrier, true)), (Char('S'), A::Find(Event::Barrier, false))]),
    bind(SCOPE, "f F", "", "go to the next or last finding", &[(Char('f'), A::Finding(1)), (Char('F'), A::Finding(-1))]),
    bind(SCOPE, "w", "", "go to the write that made one of the lane's values", &[(Char('w'), A::Writer)]),
    bind(SCOPE, "b B", "breakpoint", "set or clear a breakpoint here, or on any line (also a click)", &[(Char('b'), A::Breakpoint(None)), (Char('B'), A::Ask(Setting::Breakpoint))]),
    bind(SCOPE, "J K", "", "go to the next or last breakpoint", &[(Char('J'), A::FindBreakpoint(true)), (Char('K'), A::FindBreakpoint(false))]),
    bind(SCOPE, "t", "schedule", "play scheduler, or stop", &[(Char('t'), A::PlayScheduler)]),
    bind(SCOPE, "L", "resize", "change the launch", &[(Char('L'), A::Ask(Setting::Launch))]),
    bind(SCOPE, "a W o", "", "change the architecture, the warp's width or the schedule",
        &[(Char('a'), A::Ask(Setting::Arch)), (Char('W'), A::Ask(Setting::WarpSize)), (Char('o'), A::Ask(Setting::Schedule))]),
    bind(SCOPE, "x", "beside", "show a second run beside this one", &[(Char('x'), A::Ask(Setting::Versus))]),
    bind(SCOPE, "P", "", "show short ifs predicated, or branched", &[(Char('P'), A::Predicate)]),
    bind(SCOPE, "#", "", "show masks in hex too", &[(Char('#'), A::Hex)]),
    bind(SCOPE, "i", "", "the launch, findings and printed output in full", &[(Char('i'), A::Details)]),
    bind(&[Menu, Lesson, Exercise], "c", "CUDA", "switch between OpenCL C and CUDA", &[(Char('c'), A::Dialect)]),
    bind(PAGE, "/", "", "jump to any step", &[(Char('/'), A::Contents)]),
    bind(ALL, "y", "glossary", "the glossary", &[(Char('y'), A::Glossary)]),
    bind(ALL, "Esc", "", "stop a run or a mode, return to the lesson, or leave it for the menu", &[(Esc, A::Back)]),
    bind(&[Lesson, Kernel, Exercise], "m", "", "the menu", &[(Char('m'), A::Menu)]),
    bind(ALL, "q", "quit", "quit", &[(Char('q'), A::Quit)]),
    bind(ALL, "?", "keys", "this page", &[(Char('?'), A::Help)]),
];

pub fn bindings(place: Place) -> impl Iterator<Item = &'static Binding> {
    TABLE
        .iter()
        .filter(move |binding| binding.places.contains(&place))
}

pub fn action(place: Place, key: KeyCode) -> Option<Action> {
    bindings(place)
        .flat_map(|binding| binding.keys)
        .find(|(code, _)| *code == key)
        .map(|(_, action)| *action)
}

impl Binding {
    pub fn action(&self) -> Action {
        self.keys[0].1
    }

    pub fn key(&self) -> KeyCode {
        self.keys[0].0
    }
}
