//! Works out why lanes are idle in a device's recording, from what each lane ran last and runs next.

use super::{Block, Ending, Idle, IdleTable, Reason, Site, SiteKind, first_lanes, lanes};

pub fn infer_idle(block: &mut Block, sites: &[Site]) {
    let mut table = IdleTable::default();
    for (warp, threads) in block.warps.iter().enumerate() {
        let mut paths = vec![Vec::new(); threads.len()];
        for step in block.steps.iter().filter(|step| step.warp as usize == warp) {
            lanes(step.mask).for_each(|lane| paths[lane].push(step.site));
        }
        let mut done = vec![0usize; threads.len()];
        for step in block
            .steps
            .iter_mut()
            .filter(|step| step.warp as usize == warp)
        {
            let idle = lanes(first_lanes(threads.len()) & !step.mask).filter_map(|lane| {
                let (cause, at) = (
                    paths[lane][done[lane].checked_sub(1)?],
                    paths[lane].get(done[lane]).copied(),
                );
                let is_known = at.is_some() || block.ending == Ending::Finished;
                is_known.then(|| Idle {
                    lanes: 1 << lane,
                    at,
                    reason: reason(&sites[cause as usize], at),
                    cause,
                })
            });
            step.idle = table.add(idle);
            lanes(step.mask).for_each(|lane| done[lane] += 1);
        }
    }
    block.idle = table.finish();
}

fn reason(last: &Site, next: Option<u32>) -> Reason {
    let entered = next.is_some_and(|next| last.body.contains(&next));
    match last.kind {
        SiteKind::If | SiteKind::LoopTest if entered => Reason::ConditionTrue,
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
