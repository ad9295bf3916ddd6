//! What a pane says about itself, so that nothing else has to know one pane from another.

use super::context::PaneContext;
use crate::lesson::Pane;
use crate::tui::binding::KeyBinding;
use crate::tui::canvas::Drawing;
use crate::tui::player::StepUnit;

pub struct PaneSpec {
    /// What lessons and views call it.
    pub name: Pane,
    pub size: fn(&PaneContext) -> SizeHint,
    /// Draws it in this many rows. Any more that it gives are cut off.
    pub draw: fn(&PaneContext, usize) -> Drawing,
    /// What a step of the animation should be while it is on the screen.
    pub unit: StepUnit,
    /// It shows values, accesses or instructions, which only the simulator records.
    pub needs_simulator: bool,
    /// It draws from the survey of the whole launch, which takes a run of its own.
    pub needs_survey: bool,
    /// It is the main picture, and the source beside it only says where in the kernel the run is.
    pub is_main_picture: bool,
    /// Set if it is made higher as a whole where the room is large, to the rows at its top that stay as they are.
    pub heightens_below: Option<usize>,
    /// Its own keys, each with its line of help.
    pub bindings: &'static [KeyBinding],
}

impl PaneSpec {
    pub const fn new(
        name: Pane,
        size: fn(&PaneContext) -> SizeHint,
        draw: fn(&PaneContext, usize) -> Drawing,
    ) -> PaneSpec {
        PaneSpec {
            name,
            size,
            draw,
            unit: StepUnit::WarpStatement,
            needs_simulator: false,
            needs_survey: false,
            is_main_picture: false,
            heightens_below: None,
            bindings: &[],
        }
    }
}

/// The rows that a pane can use. It must not change from step to step, or the screen would jump.
#[derive(Clone, Copy)]
pub struct SizeHint {
    pub least: usize,
    /// A pane that has no use for any rows is left out.
    pub most: usize,
    pub growth: Growth,
}

/// How fast a pane gains spare rows, against the others in its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    /// It has its fill before any other grows.
    First,
    Double,
    Usual,
    TwoThirds,
    Quarter,
    /// It has no end to its wishes, so it takes only what the others leave.
    Leftovers,
}

impl SizeHint {
    pub fn between(least: usize, most: usize) -> SizeHint {
        SizeHint {
            least: least.min(most),
            most,
            growth: Growth::Usual,
        }
    }

    pub fn exactly(rows: usize) -> SizeHint {
        SizeHint::between(rows, rows)
    }

    /// For a pane of text, which is best shown whole and can be cut down to two rows.
    pub fn of_text(context: &PaneContext, draw: fn(&PaneContext, usize) -> Drawing) -> SizeHint {
        const TALLEST_SCREEN: usize = 200;
        SizeHint::between(2, draw(context, TALLEST_SCREEN).lines.len())
    }

    /// A pane that has no end to its wishes is content with a few rows.
    pub fn comfortable(self) -> usize {
        const FEW_ROWS: usize = 8;
        match self.growth {
            Growth::Leftovers => self.most.min(FEW_ROWS),
            _ => self.most,
        }
    }

    pub fn growing(self, growth: Growth) -> SizeHint {
        SizeHint { growth, ..self }
    }
}
