//! Makes small traces by hand, for unit tests.

use std::sync::Arc;

use crate::trace::{Block, Cursor, Ending, Launch, Mask, Origin, Site, SiteKind, Step, Trace};

pub const WARP_SIZE: u32 = 4;
pub const ALL_LANES: Mask = 0b1111;

/// The one site that is an `if`, and the one that is a barrier. Site `n` is on line `n`.
pub const IF_SITE: u32 = 0;
pub const BARRIER_SITE: u32 = 9;

/// A finished block whose warps take these steps, each a warp, a site and a mask.
pub fn block(steps: &[(u32, u32, Mask)]) -> Block {
    let step = |&(warp, site, mask): &(u32, u32, Mask)| Step {
        warp,
        site,
        mask,
        idle: 0,
    };
    let steps: Vec<Step> = steps.iter().map(step).collect();
    let last_warp = steps.iter().map(|step| step.warp).max().unwrap();
    let threads = |warp: u32| (warp * WARP_SIZE..(warp + 1) * WARP_SIZE).collect();
    Block {
        warps: (0..=last_warp).map(threads).collect(),
        steps,
        idle: vec![Vec::new()],
        ending: Ending::Finished,
        ..Block::default()
    }
}

/// One warp, whose even lanes take the first arm of an `if`, and whose odd lanes take the second.
pub fn if_else() -> Block {
    block(&[
        (0, IF_SITE, ALL_LANES),
        (0, 1, 0b0101),
        (0, 2, 0b1010),
        (0, 3, ALL_LANES),
    ])
}

pub fn trace(block: Block) -> Trace {
    let launch = Launch {
        warp_size: WARP_SIZE,
        blocks: vec![block],
        ..Launch::default()
    };
    Trace {
        origin: Origin::Simulated {
            arch: "test".into(),
            schedule: "in-order".into(),
        },
        files: Vec::new(),
        sites: (0..=BARRIER_SITE).map(site).collect(),
        variables: Vec::new(),
        launches: vec![launch],
        findings: Vec::new(),
        output: String::new(),
        notes: Vec::new(),
        is_lone_launch: false,
        host_calls: Vec::new(),
        is_partly_checked: false,
        defines: Vec::new(),
        results: None,
        buffers: Vec::new(),
    }
}

/// A cursor on one warp of `block`, at that warp's step with this number.
pub fn cursor(block: Block, warp: usize, position: usize) -> Cursor {
    let mut cursor = Cursor::new(Arc::new(trace(block)), 0, 0, warp).unwrap();
    cursor.seek(position);
    cursor
}

fn site(number: u32) -> Site {
    Site {
        file: 0,
        line: number,
        column: 0,
        kind: match number {
            IF_SITE => SiteKind::If,
            _ => SiteKind::Plain,
        },
        text: "i % 2 == 0".into(),
        body: 0..0,
        is_barrier: number == BARRIER_SITE,
    }
}
