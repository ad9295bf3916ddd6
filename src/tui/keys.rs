//! The one table of keys. It drives dispatch, the footer and the help.

use crossterm::event::KeyCode::{
    self, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Play,
    Step(isize),
    Speed(isize),
    Lane(isize),
    Warp(isize),
    Block(isize),
    Launch(isize),
    Page(isize),
    Select(isize),
    Open,
    View,
    Device,
    Finding,
    Details,
    Help,
    Back,
    Quit,
}

/// What is on the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Menu,
    Lesson,
    Kernel,
    /// A page of text over one of the others.
    Sheet,
}

use Action as A;
use Place::{Kernel, Lesson, Menu, Sheet};

pub struct Binding {
    places: &'static [Place],
    keys: &'static [(KeyCode, Action)],
    pub shown: &'static str,
    /// Its word in the footer, if it is there.
    pub footer: Option<&'static str>,
    pub help: &'static str,
}

const SCOPE: &[Place] = &[Lesson, Kernel];

#[rustfmt::skip]
const TABLE: &[Binding] = &[
    Binding { places: &[Menu], shown: "↑ ↓", footer: Some("choose"), help: "choose a lesson (also k j)",
        keys: &[(Up, A::Select(-1)), (Char('k'), A::Select(-1)), (Down, A::Select(1)), (Char('j'), A::Select(1))] },
    Binding { places: &[Menu], shown: "Enter", footer: Some("open"), help: "open it",
        keys: &[(Enter, A::Open), (Right, A::Open), (PageDown, A::Open), (Char('l'), A::Open), (Char(' '), A::Open)] },
    Binding { places: &[Sheet], shown: "↑ ↓", footer: Some("scroll"), help: "scroll",
        keys: &[(Up, A::Select(-1)), (Char('k'), A::Select(-1)), (Down, A::Select(1)), (Char('j'), A::Select(1)),
                (PageUp, A::Select(-16)), (PageDown, A::Select(16))] },
    Binding { places: &[Sheet], shown: "Esc", footer: Some("close"), help: "close",
        keys: &[(Esc, A::Back), (Enter, A::Back), (Char('q'), A::Back), (Char('?'), A::Back), (Char('i'), A::Back)] },
    Binding { places: SCOPE, shown: "space", footer: Some("play"), help: "play or pause",
        keys: &[(Char(' '), A::Play)] },
    Binding { places: SCOPE, shown: "← →", footer: Some("step"), help: "step back or on by one statement (also h l)",
        keys: &[(Left, A::Step(-1)), (Char('h'), A::Step(-1)), (Right, A::Step(1)), (Char('l'), A::Step(1))] },
    Binding { places: &[Lesson], shown: "PgDn", footer: Some("next"), help: "the lesson's next page (also n, Enter)",
        keys: &[(PageDown, A::Page(1)), (Char('n'), A::Page(1)), (Enter, A::Page(1))] },
    Binding { places: &[Lesson], shown: "PgUp", footer: Some("back"), help: "the page before (also p, Backspace)",
        keys: &[(PageUp, A::Page(-1)), (Char('p'), A::Page(-1)), (Backspace, A::Page(-1))] },
    Binding { places: &[Kernel], shown: "PgUp PgDn", footer: None, help: "step by 50 statements",
        keys: &[(PageUp, A::Step(-50)), (PageDown, A::Step(50))] },
    Binding { places: SCOPE, shown: "Home End", footer: None, help: "go to the start or the end (also g G)",
        keys: &[(Home, A::Step(isize::MIN)), (Char('g'), A::Step(isize::MIN)), (End, A::Step(isize::MAX)), (Char('G'), A::Step(isize::MAX))] },
    Binding { places: SCOPE, shown: "- +", footer: None, help: "play slower or faster",
        keys: &[(Char('-'), A::Speed(-1)), (Char('+'), A::Speed(1)), (Char('='), A::Speed(1))] },
    Binding { places: SCOPE, shown: ", .", footer: Some("lane"), help: "choose a lane",
        keys: &[(Char(','), A::Lane(-1)), (Char('.'), A::Lane(1))] },
    Binding { places: SCOPE, shown: "↑ ↓", footer: Some("warp"), help: "choose a warp (also k j)",
        keys: &[(Up, A::Warp(-1)), (Char('k'), A::Warp(-1)), (Down, A::Warp(1)), (Char('j'), A::Warp(1))] },
    Binding { places: SCOPE, shown: "[ ]", footer: Some("block"), help: "choose a block",
        keys: &[(Char('['), A::Block(-1)), (Char(']'), A::Block(1))] },
    Binding { places: SCOPE, shown: "{ }", footer: None, help: "choose a launch, if there are several",
        keys: &[(Char('{'), A::Launch(-1)), (Char('}'), A::Launch(1))] },
    Binding { places: SCOPE, shown: "Tab", footer: Some("view"), help: "the next view: source, grid and block, all warps",
        keys: &[(Tab, A::View)] },
    Binding { places: SCOPE, shown: "d", footer: Some("device"), help: "switch between the simulator and real hardware",
        keys: &[(Char('d'), A::Device)] },
    Binding { places: SCOPE, shown: "f", footer: None, help: "go to the next finding",
        keys: &[(Char('f'), A::Finding)] },
    Binding { places: SCOPE, shown: "i", footer: None, help: "the launch, findings and printed output in full",
        keys: &[(Char('i'), A::Details)] },
    Binding { places: SCOPE, shown: "Esc", footer: None, help: "stop a run, or go to the menu",
        keys: &[(Esc, A::Back), (Char('m'), A::Back)] },
    Binding { places: &[Menu], shown: "Esc", footer: None, help: "stop a run",
        keys: &[(Esc, A::Back)] },
    Binding { places: &[Menu, Lesson, Kernel], shown: "q", footer: Some("quit"), help: "quit",
        keys: &[(Char('q'), A::Quit)] },
    Binding { places: &[Menu, Lesson, Kernel], shown: "?", footer: Some("keys"), help: "this page",
        keys: &[(Char('?'), A::Help)] },
];

pub fn bindings(place: Place) -> impl Iterator<Item = &'static Binding> {
    TABLE.iter().filter(move |binding| binding.places.contains(&place))
}

pub fn action(place: Place, key: KeyCode) -> Option<Action> {
    bindings(place).flat_map(|binding| binding.keys).find(|(code, _)| *code == key).map(|(_, action)| *action)
}

impl Binding {
    pub fn action(&self) -> Action {
        self.keys[0].1
    }
}
