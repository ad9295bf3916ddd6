//! Works out why lanes are idle in a device's recording, from what each lane ran last and runs next.

use super::block::{Block, Ending, Step};
use super::idle::{Idle, IdleTable, Reason};
use super::mask::{first_lanes, lanes};
use super::program::{Site, SiteKind};

/// The sites that one lane runs, and how far it has come.
#[derive(Clone, Default)]
struct LanePath {
    sites: Vec<u32>,
    done: usize,
}

/// Fills in the idle lanes of each of the block's steps.
pub fn infer_idle(block: &mut Block, sites: &[Site]) {
    let is_whole = block.ending == Ending::Finished;
    let mut table = IdleTable::default();
    for (warp, threads) in block.warps.iter().enumerate() {
        let is_own = |step: &Step| step.warp as usize == warp;
        let mut paths = vec![LanePath::default(); threads.len()];
        for step in block.steps.iter().filter(|step| is_own(step)) {
            for lane in lanes(step.mask) {
                paths[lane].sites.push(step.site);
            }
        }
        for step in block.steps.iter_mut().filter(|step| is_own(step)) {
            let idle_lanes = lanes(first_lanes(threads.len()) & !step.mask);
            let idle = idle_lanes.filter_map(|lane| paths[lane].idle(lane, sites, is_whole));
            step.idle = table.add(idle);
            for lane in lanes(step.mask) {
                paths[lane].done += 1;
            }
        }
    }
    block.idle = table.finish();
}

impl LanePath {
    /// Where the lane waits, and why. `None` if it has not started, or if a recording that is not whole ends here.
    fn idle(&self, lane: usize, sites: &[Site], is_whole: bool) -> Option<Idle> {
        let last = *self.sites[..self.done].last()?;
        let next = self.sites.get(self.done).copied();
        if next.is_none() && !is_whole {
            return None;
        }
        Some(Idle {
            lanes: 1 << lane,
            at: next,
            reason: reason(&sites[last as usize], next),
            cause: last,
        })
    }
}

fn reason(last: &Site, next: Option<u32>) -> Reason {
    let enters_body = next.is_some_and(|next| last.body.contains(&next));
    match last.kind {
        SiteKind::If | SiteKind::LoopTest if enters_body => Reason::ConditionTrue,
        SiteKind::If => Reason::ConditionFalse,
        SiteKind::LoopTest => Reason::LeftLoop,
        SiteKind::Switch => Reason::OtherCase,
        SiteKind::Break => Reason::Broke,
        SiteKind::Continue => Reason::Continued,
        SiteKind::Return if next.is_none() => Reason::Exited,
        SiteKind::Return => Reason::Returned,
        SiteKind::Plain => Reason::Ahead,
    }
}
