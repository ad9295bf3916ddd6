//! Names a moment in a run, and finds it again in another run of the same kernel.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::listing::FileLine;
use crate::trace::{Cursor, Moment, Trace};

/// A moment in a run. Unlike a [`Cursor`], it may lie in a block that is not recorded yet.
#[derive(Clone, Copy, Default)]
pub struct Bookmark {
    pub launch: usize,
    pub block: u64,
    pub warp: usize,
    /// Among the warp's steps.
    pub position: usize,
    /// Among the block's steps. It overrides `position`.
    pub block_step: Option<u64>,
}

impl Bookmark {
    pub fn of(cursor: &Cursor) -> Bookmark {
        Bookmark {
            launch: cursor.launch_index(),
            block: cursor.block().index,
            warp: cursor.warp(),
            position: cursor.position(),
            block_step: None,
        }
    }

    /// `None` if the trace does not hold its block.
    pub fn find(self, trace: &Arc<Trace>) -> Option<Cursor> {
        let mut cursor = Cursor::new(trace.clone(), self.launch, self.block, self.warp)?;
        match self.block_step {
            Some(step) => cursor.seek_block_step(step),
            None => cursor.seek(self.position),
        }
        Some(cursor)
    }

    pub fn is_in_block_of(self, other: Bookmark) -> bool {
        self.launch == other.launch && self.block == other.block
    }
}

impl From<Moment> for Bookmark {
    fn from(moment: Moment) -> Bookmark {
        Bookmark {
            launch: moment.launch,
            block: moment.block,
            warp: moment.warp as usize,
            position: 0,
            block_step: Some(moment.step),
        }
    }
}

/// The start of the first block that the trace holds, if it holds any.
pub fn first_block(trace: &Arc<Trace>) -> Option<Cursor> {
    let launches = &trace.launches;
    let launch = launches.iter().position(|each| !each.blocks.is_empty())?;
    Cursor::new(trace.clone(), launch, launches[launch].blocks[0].index, 0)
}

/// Moves `new` to the same visit to the same statement as `old`, wherever an edit has moved that statement.
pub fn seek_same_statement(old: &Cursor, new: &mut Cursor) {
    let Some(statement) = statement_at(old, old.position()) else {
        new.seek(new.len());
        return;
    };
    let earlier_visits = (0..old.position())
        .filter(|&position| statement_at(old, position) == Some(statement))
        .count();
    let same_visit = (0..new.len())
        .filter(|&position| statement_at(new, position) == Some(statement))
        .nth(earlier_visits);
    new.seek(same_visit.unwrap_or(old.position()));
}

/// The text of the statement that the cursor's warp runs at one of its steps.
pub fn statement_at(cursor: &Cursor, position: usize) -> Option<&str> {
    let step = cursor.step_at(position)?;
    Some(&cursor.site(step.site).text)
}

/// Where an edit has moved the statement on `line`, if it is still there.
pub fn moved_line(old: &Trace, new: &Trace, line: FileLine) -> Option<FileLine> {
    let site = old.sites.iter().find(|site| FileLine::of(site) == line)?;
    let lines_alike = |trace: &Trace| -> BTreeSet<FileLine> {
        let sites_alike = trace.sites.iter().filter(|each| each.text == site.text);
        sites_alike.map(FileLine::of).collect()
    };
    let rank = lines_alike(old).range(..line).count();
    lines_alike(new).into_iter().nth(rank)
}
