//! Works out who stands on each row of the source: the warp's lanes, the point where they rejoin, and other warps.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::text::Span;
use strum::IntoStaticStr;

use crate::analysis::barrier::Standing;
use crate::trace::{Ending, LaneState, Mask, Reason};
use crate::tui::lanes::{Glyph, has_lane};
use crate::tui::pane::context::PaneContext;
use crate::tui::player::StepUnit;
use crate::tui::text::Spans;
use crate::tui::theme;

/// What a lane is doing. As text, it is the word that follows the lanes.
#[derive(Clone, Copy, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum LaneStatus {
    Running,
    Waiting,
    Barrier,
    Sync,
    Spins,
    Done,
}

impl LaneStatus {
    /// Of the lanes on a row, the one that ranks highest gives the row its word.
    fn rank(self) -> u8 {
        match self {
            LaneStatus::Running => 2,
            LaneStatus::Done => 0,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy)]
struct PlacedLane {
    row: usize,
    status: LaneStatus,
    glyph: Glyph,
}

struct RejoinPoint {
    row: usize,
    mask: Mask,
}

struct OtherWarp {
    warp: usize,
    /// The lanes with which it waits at a barrier, if it does.
    waiting: Option<Mask>,
}

/// What is drawn beside one row of code.
pub struct RowLanes {
    pub cells: Spans,
    pub word: Span<'static>,
}

pub struct Occupants<'a> {
    context: &'a PaneContext<'a>,
    /// For each lane that has a thread. `None` where the trace does not say.
    lanes: Vec<Option<PlacedLane>>,
    rejoin: Option<RejoinPoint>,
    /// By row. They are there only while the animation follows the whole block.
    other_warps: BTreeMap<usize, Vec<OtherWarp>>,
}

impl<'a> Occupants<'a> {
    pub fn of(context: &'a PaneContext) -> Occupants<'a> {
        let rejoin = context.cursor.rejoin().map(|step| RejoinPoint {
            row: context.player.listing.index_of(step.site),
            mask: step.mask,
        });
        let lanes = 0..context.lane_count();
        Occupants {
            context,
            lanes: lanes.map(|lane| place_lane(context, lane)).collect(),
            rejoin,
            other_warps: other_warps(context),
        }
    }

    /// The rows that must stay in sight.
    pub fn rows(&self) -> BTreeSet<usize> {
        let placed = self.lanes.iter().flatten();
        let live = placed.filter(|lane| lane.status != LaneStatus::Done);
        let mut rows: BTreeSet<usize> = live.map(|lane| lane.row).collect();
        if let Some(rejoin) = &self.rejoin {
            rows.insert(rejoin.row);
        }
        rows.extend(self.other_warps.keys());
        rows
    }

    fn rejoin_on(&self, row: usize) -> bool {
        self.rejoining(row) != 0
    }

    fn rejoining(&self, row: usize) -> Mask {
        match &self.rejoin {
            Some(rejoin) if rejoin.row == row => rejoin.mask,
            _ => 0,
        }
    }

    fn lane_on(&self, row: usize, lane: usize) -> Option<PlacedLane> {
        let placed = (*self.lanes.get(lane)?)?;
        (placed.row == row).then_some(placed)
    }

    /// Other warps show only on a row where this one has nothing.
    pub fn lanes_on(&self, row: usize) -> RowLanes {
        let word = self.word(row);
        if word.is_none()
            && let Some(warps) = self.other_warps.get(&row)
        {
            return self.lanes_of_others(warps);
        }
        RowLanes {
            cells: self.context.columns.cells(|lane| self.glyph(row, lane)),
            word: word.unwrap_or_default(),
        }
    }

    fn glyph(&self, row: usize, lane: usize) -> Glyph {
        let is_highlighted = self.context.highlighted_lane() == Some(lane);
        match self.lane_on(row, lane) {
            Some(placed) if is_highlighted => Glyph::new(placed.glyph.symbol, theme::PLAIN),
            Some(placed) => placed.glyph,
            None if has_lane(self.rejoining(row), lane) => Glyph::REJOIN,
            None => Glyph::BLANK,
        }
    }

    fn word(&self, row: usize) -> Option<Span<'static>> {
        let on_row = (0..self.lanes.len()).filter_map(|lane| self.lane_on(row, lane));
        let leader = on_row.max_by_key(|lane| lane.status.rank());
        // Lanes that wait at the point of rejoining are better described by that.
        if self.rejoin_on(row) && leader.is_none_or(|lane| lane.status == LaneStatus::Waiting) {
            return Some(Span::styled("rejoin", theme::REJOIN));
        }
        let PlacedLane { status, glyph, .. } = leader?;
        if status == LaneStatus::Running && follows_block(self.context) {
            let warp = self.context.cursor.warp();
            return Some(Span::styled(format!("warp {warp}"), glyph.style));
        }
        Some(Span::styled(<&str>::from(status), glyph.style))
    }

    fn lanes_of_others(&self, warps: &[OtherWarp]) -> RowLanes {
        let waiting = warps.iter().find_map(|other| other.waiting);
        let glyph = match waiting {
            Some(_) => Glyph::BLOCKED,
            None => Glyph::new('─', theme::DIM),
        };
        let word = match warps {
            [only] => format!("warp {}", only.warp),
            several => format!("{} more", several.len()),
        };
        RowLanes {
            cells: self
                .context
                .columns
                .only(waiting.unwrap_or(Mask::MAX), glyph),
            word: Span::styled(word, glyph.style),
        }
    }
}

fn follows_block(context: &PaneContext) -> bool {
    context.player.unit() == StepUnit::BlockStatement
}

fn place_lane(context: &PaneContext, lane: usize) -> Option<PlacedLane> {
    let cursor = context.cursor;
    let listing = &context.player.listing;
    let (site, status) = match cursor.lane(lane) {
        LaneState::Running => (Some(cursor.step()?.site), LaneStatus::Running),
        LaneState::Idle(idle) if idle.at.is_some() => (idle.at, idle_status(idle.reason)),
        LaneState::Idle(_) => (None, LaneStatus::Done),
        LaneState::Ended if cursor.block().ending == Ending::Finished => (None, LaneStatus::Done),
        _ => return None,
    };
    let glyph = match status {
        LaneStatus::Running => context.columns.running(lane),
        LaneStatus::Waiting => Glyph::WAITING,
        LaneStatus::Barrier | LaneStatus::Sync => Glyph::BLOCKED,
        LaneStatus::Spins => Glyph::new('◆', theme::BLOCKED),
        LaneStatus::Done => Glyph::DOT,
    };
    // A lane that has nothing left to run stands on the last row.
    let last_row = listing.rows.len().saturating_sub(1);
    let row = site.map_or(last_row, |site| listing.index_of(site));
    Some(PlacedLane { row, status, glyph })
}

fn idle_status(reason: Reason) -> LaneStatus {
    match reason {
        Reason::Barrier => LaneStatus::Barrier,
        Reason::WarpSync => LaneStatus::Sync,
        Reason::Polling => LaneStatus::Spins,
        _ => LaneStatus::Waiting,
    }
}

fn other_warps(context: &PaneContext) -> BTreeMap<usize, Vec<OtherWarp>> {
    let mut rows: BTreeMap<usize, Vec<OtherWarp>> = BTreeMap::new();
    if !follows_block(context) {
        return rows;
    }
    for (warp, &standing) in context.standings().iter().enumerate() {
        if warp == context.cursor.warp() {
            continue;
        }
        let (site, waiting) = match standing {
            Standing::Arrived(site, mask) => (site, Some(mask)),
            Standing::Running(Some(site)) => (site, None),
            Standing::Running(None) | Standing::Ended => continue,
        };
        let row = context.player.listing.index_of(site);
        rows.entry(row)
            .or_default()
            .push(OtherWarp { warp, waiting });
    }
    rows
}
