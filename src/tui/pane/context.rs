//! What a pane is given to draw from: the run, the room, and what the panes of one frame work out once and share.

use std::cell::OnceCell;

use ratatui::layout::Size;
use ratatui::text::Line;

use crate::analysis::barrier::{Standing, standings};
use crate::analysis::profile::Profile;
use crate::picture::Medium;
use crate::trace::Cursor;
use crate::tui::action::Action;
use crate::tui::canvas::Drawing;
use crate::tui::lanes::LaneColumns;
use crate::tui::player::Player;
use crate::tui::text::{self, Lines};

/// What the other panes on the screen do.
#[derive(Clone, Copy)]
pub struct Neighbours {
    /// One of them has a sentence on the chosen lane, so that lane is worth pointing out.
    pub describe_lane: bool,
    pub has_source: bool,
    /// One of them is the main picture, and not the source.
    pub has_main_picture: bool,
}

pub struct PaneContext<'a> {
    pub player: &'a Player,
    /// The player's cursor.
    pub cursor: &'a Cursor,
    pub neighbours: Neighbours,
    pub width: usize,
    /// Of the whole column, which the panes share.
    pub height: usize,
    pub medium: Medium,
    pub columns: LaneColumns,
    /// Marks are drawn as large as the room allows.
    pub is_enlarged: bool,
    /// How many panes at the top of the column have their fill before the others grow.
    pub leading_panes: usize,
    standings: OnceCell<Vec<Standing>>,
    profile: OnceCell<Profile>,
}

impl<'a> PaneContext<'a> {
    pub fn new(player: &'a Player, neighbours: Neighbours, size: Size) -> PaneContext<'a> {
        let width = size.width.into();
        PaneContext {
            player,
            cursor: &player.cursor,
            neighbours,
            width,
            height: size.height.into(),
            medium: Medium::default(),
            columns: columns_beside_code(player, width, false),
            is_enlarged: false,
            leading_panes: 0,
            standings: OnceCell::new(),
            profile: OnceCell::new(),
        }
    }

    /// With lanes as large as they can be, for a lesson or a projector.
    pub fn enlarged(mut self) -> PaneContext<'a> {
        self.is_enlarged = true;
        self.columns = columns_beside_code(self.player, self.width, true);
        self
    }

    /// For a column that has no code to line its lanes up with.
    pub fn without_code(mut self) -> PaneContext<'a> {
        const LABEL_WIDTH: usize = 30;
        const TRAILER_WIDTH: usize = 8;
        const MOST_LANES_WIDTH: usize = 32;
        let room = self.width.saturating_sub(LABEL_WIDTH + TRAILER_WIDTH);
        self.columns = LaneColumns::within(room.min(MOST_LANES_WIDTH), self.warp_size());
        let most_left = self
            .width
            .saturating_sub(self.columns.width() + TRAILER_WIDTH);
        self.columns.left = most_left.min(LABEL_WIDTH);
        self
    }

    /// How many times its usual size a pane may draw its marks, in a room that is larger than a small terminal's.
    pub fn magnification(&self) -> usize {
        const ROWS_PER_STEP: usize = 13;
        const COLUMNS_PER_STEP: usize = 50;
        let by_height = self.height / ROWS_PER_STEP;
        by_height.min(self.width / COLUMNS_PER_STEP).max(1)
    }

    /// The columns for each of `count` marks that have `room` together: `usual` at least, and more if enlarged.
    pub fn pitch(&self, count: usize, room: usize, usual: usize) -> usize {
        const MOST_TIMES_AS_WIDE: usize = 4;
        if !self.is_enlarged {
            return usual;
        }
        (room / count.max(1)).clamp(usual, MOST_TIMES_AS_WIDE * usual)
    }

    pub fn warp_size(&self) -> usize {
        self.cursor.launch().warp_size as usize
    }

    /// The lanes of this warp that have a thread.
    pub fn lane_count(&self) -> usize {
        self.cursor.threads().len()
    }

    /// The chosen lane, if the screen says anything about it.
    pub fn highlighted_lane(&self) -> Option<usize> {
        self.neighbours.describe_lane.then_some(self.player.lane)
    }

    pub fn line_of(&self, site: u32) -> u32 {
        self.cursor.site(site).line
    }

    /// Where each warp of the block stands with the barrier.
    pub fn standings(&self) -> &[Standing] {
        self.standings.get_or_init(|| standings(self.cursor))
    }

    /// The costs of the launch that is on the screen.
    pub fn profile(&self) -> &Profile {
        self.profile.get_or_init(|| {
            let launches = std::slice::from_ref(self.cursor.launch());
            Profile::of_launches(&self.cursor.trace, launches)
        })
    }

    pub fn caption(&self, words: impl AsRef<str>) -> Line<'static> {
        text::fit_line([text::dim(words)], self.width)
    }

    /// A pane that has nothing to show but a remark.
    pub fn placeholder(&self, words: impl AsRef<str>) -> Drawing {
        vec![self.caption(words)].into()
    }

    /// Stands in for a pane whose part of the trace is missing.
    pub fn not_recorded(&self, what: &str) -> Drawing {
        if self.player.is_simulated() {
            self.placeholder(format!("{what}: not recorded"))
        } else {
            self.placeholder(format!("{what}: not recorded, since probes log only masks"))
        }
    }

    /// Stands in for a pane that needs a timetable.
    pub fn no_timetable(&self, what: &str) -> Drawing {
        if self.player.can_model_timetable() {
            self.placeholder(format!("{what}: the latency model has not run yet"))
        } else {
            self.not_recorded(what)
        }
    }

    /// Stands in for a pane that needs the survey of the launch.
    pub fn no_survey(&self, what: &str) -> Drawing {
        let player = self.player;
        if player.simulated_job().is_some() {
            self.placeholder(format!("{what}: {}", player.picture.survey.status()))
        } else if player.is_simulated() && player.job.is_none() {
            self.placeholder(format!(
                "{what}: a saved trace does not hold it, so open its kernel"
            ))
        } else {
            self.not_recorded(what)
        }
    }

    /// Cuts text that the details show in full, and says so.
    pub fn abridged(&self, mut lines: Lines, height: usize) -> Drawing {
        if lines.len() > height {
            lines.truncate(height.saturating_sub(1));
            lines.push(self.caption("… `i` shows all of it"));
        }
        lines.into()
    }

    /// Lets a click anywhere in a lane's column choose that lane.
    pub fn with_lane_targets(&self, drawing: impl Into<Drawing>, height: usize) -> Drawing {
        let mut drawing = drawing.into();
        for (lane, area) in self.columns.areas(0, height) {
            drawing.add_target(area, Action::ChooseLane(lane));
        }
        drawing
    }
}

fn columns_beside_code(player: &Player, width: usize, is_enlarged: bool) -> LaneColumns {
    let listing = &player.listing;
    let code_width = listing.gutter_width() + listing.code_width + 1;
    let lanes = player.cursor.launch().warp_size as usize;
    LaneColumns::beside_code(width, lanes, code_width, is_enlarged)
}
