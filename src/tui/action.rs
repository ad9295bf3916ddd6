//! Everything that a key or a click can ask for.

use strum::IntoStaticStr;

use super::curriculum::StepId;
use super::player::{Bookmark, FileLine, PictureAction, Player};
use crate::analysis::events::Event;
use crate::lesson::Pane;

/// A signed number says how far to move from where things are, and an unsigned one says where to go.
#[derive(Clone, Copy)]
pub enum Action {
    // Moving through a run.
    TogglePlay,
    Step(isize),
    Seek(usize),
    ChangeSpeed(isize),
    MoveLane(isize),
    ChooseLane(usize),
    MoveWarp(isize),
    MoveBlock(isize),
    MoveLaunch(isize),
    GoTo {
        moment: Bookmark,
        lane: usize,
    },
    FindEvent(Event, Direction),
    FindBreakpoint(Direction),
    GoToFinding(Direction),
    /// On this line, or else on the one that is running.
    ToggleBreakpoint(Option<FileLine>),
    AskBreakpoint,
    ListWriters,
    ShowDetails,

    // Choosing what is drawn.
    CycleView(isize),
    /// An index into the table of views.
    ShowView(usize),
    Zoom(isize),
    /// By this many rows of the report.
    Scroll(isize),
    /// A key of one pane's own, which changes how the run is drawn.
    Adjust {
        change: fn(&mut Player),
        /// The pane to bring up, if the change cannot be seen without it.
        reveals: Option<Pane>,
    },

    // The data picture.
    Picture(PictureAction),
    GoToPickedWrite,
    ListSources,
    AskCell,
    AskShape,

    // Running the kernel another way.
    ToggleDevice,
    AskLaunch,
    AskOption(RunOption),
    SetOption(RunOption, &'static str),
    AskComparison,
    Compare(Counterpart),
    ToggleManualSchedule,
    UndoPick,
    Edit,
    EditOutside,

    // Lessons and exercises.
    TurnPage(Direction),
    OpenStep(StepId),
    ListSteps,
    TurnKnob(isize),
    MarkLane,
    MarkLaneAndMove,
    ToggleDialect,
    ShowHint,
    ResetExercise,
    RunProgram,

    // Whichever list is on the screen: the menu, a picker, a question's answers or the runnable paths.
    MoveSelection(isize),
    Choose(usize),
    Confirm,

    // Every screen.
    ShowHelp,
    ShowGlossary,
    Back,
    GoToMenu,
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Something about the simulated machine that is chosen from a list. As text, it is the name of its flag.
#[derive(Clone, Copy, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum RunOption {
    Arch,
    WarpSize,
    Schedule,
}

/// The run to show beside the one on the screen.
#[derive(Clone, Copy)]
pub enum Counterpart {
    None,
    /// Real hardware beside the simulator, or the other way round.
    Device,
    BeforeEdit,
    Arch(&'static str),
}
